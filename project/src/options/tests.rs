//! Compile lines of public applications, with their build files' variables filled in, and what each means.

use std::ffi::OsString;
use std::path::Path;

use accinst_instrumentor::{Dialect, Form, Language, Model};

use super::Meaning;
use crate::arguments::{Goal, Invocation};
use crate::compilers::Toolchain;

fn invocation(line: &str) -> Invocation {
    let (compiler, rest) = line.split_once(' ').unwrap();
    Invocation::parse(
        &Vec::from_iter(rest.split_whitespace().map(OsString::from)),
        Toolchain::named(compiler),
    )
}

/// Such as `free cpp omp acc? -> mods`, where `?` is a model that may or may not be on.
#[track_caller]
fn reading(line: &str) -> String {
    let invocation = invocation(line);
    // The sources do not exist, so they count among the other inputs.
    let [source] = &invocation.other_inputs[..] else { panic!("{line}: {:?}", invocation.other_inputs) };
    assert_eq!(invocation.goal(), Goal::Objects, "{line}");
    assert!(!invocation.has(Meaning::Language), "{line}");
    assert_eq!(invocation.last_value(Meaning::Output).unwrap_or(Path::new("x.o")), "x.o", "{line}");
    let dialect = invocation.adjusted(source, Dialect::of_unit(source).unwrap());
    let mut words = vec![match dialect.language {
        Language::Fortran(Form::Free) => "free".to_owned(),
        Language::Fortran(Form::Fixed { last_column }) => format!("fixed{last_column}"),
        Language::C | Language::Cpp => "c".to_owned(),
    }];
    words.extend(dialect.preprocessed.then(|| "cpp".to_owned()));
    for model in [Model::OpenMp, Model::OpenAcc] {
        let doubt = if invocation.obeys(model).is_none() { "?" } else { "" };
        words
            .extend((invocation.obeys(model) != Some(false)).then(|| format!("{}{doubt}", model.sentinel())));
    }
    words.extend(invocation.last_value(Meaning::ModuleFolder).map(|it| format!("-> {}", it.display())));
    words.join(" ")
}

/// Each line of the table is `application | meaning | command`, and an indented line continues the one above.
#[track_caller]
fn check(table: &str) {
    for row in table.trim().replace("\n    ", " ").lines() {
        let [application, meaning, line] = row.split('|').map(str::trim).collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        assert_eq!(reading(line), meaning, "{application}");
    }
}

#[test]
fn nvhpc_lines() {
    check(
        "
WRF | free omp -> /wrf/main | pgf90 -o x.o -c -O3 -w -Mfree -byteswapio -mp -Minfo=mp -Mrecursive
    -module /wrf/main -r4 -i4 x.f90
MPAS | free cpp omp acc | nvfortran -D_MPI -DCPRPGI -gopt -O4 -byteswapio -Mfree -mp -Mnofma -acc
    -gpu=cc70,cc80 -Minfo=accel -r8 -c x.F
CLOUDSC | free cpp omp acc | nvfortran -fpic -Mframe -Mbyteswapio -Mstack_arrays -Mrecursive -Ktrap=fp -Kieee
    -Mdaz -O2 -gopt -mp -mp=gpu,bind,allcores,numa -acc=gpu -gpu=cc80,lineinfo,fastmath,gvmode -c x.F90
miniWeather | free cpp acc? | nvfortran -O3 -Mvect -Mextend -DNO_INFORM -stdpar=gpu -Minfo=stdpar
    -gpu=cc70,fastmath,loadcache:L1,ptxinfo -c x.F90
Quantum ESPRESSO | free cpp omp | nvfortran -fast -Mcache_align -Mpreprocess -Mlarge_arrays -mp
    -D__PGI -c x.f90
CloverLeaf | free omp | pgf90 -fastsse -Mipa=fast -Mlist -mp=nonuma -c x.f90
mkmf | free cpp omp | nvfortran -i4 -r8 -byteswapio -Mcray=pointer -Mflushz -Mdaz -D_F2000 -O3 -Mvect=nosse
    -Mnoscalarsse -Mallocatable=95 -mp -c x.F90
POT3D | free cpp omp acc | nvfortran -O3 -march=native -mp=gpu -acc=gpu -stdpar=gpu -gpu=ccnative,mem:separate
    -Minfo=accel -c x.F90",
    );
}

#[test]
fn cray_lines() {
    check(
        "
mkmf | free cpp acc? | crayftn -s real64 -s integer32 -h byteswapio -e m -h keepfiles -e0 -ez -N1023
    -O3 -O fp2 -G2 -h noomp -c x.F90
WRF | free omp acc? | crayftn -o x.o -c -N1023 -f free -h byteswapio -homp -s integer32 -s real32 x.f90
Quantum ESPRESSO | free omp acc? | crayftn -eF -O3,fp3 -f free -x dir -homp -D__CRAY -c x.f90
CLOUDSC | free cpp omp? | crayftn -hcontiguous -hbyteswapio -Ktrap=fp -Wl, --as-needed -emf -N 1023 -O3 -hfp1
    -hscalar3 -hvector3 -G2 -haggress -DNDEBUG -hnoacc -c x.F90
CloverLeaf | free omp? acc? | crayftn -em -ra -h acc_model=fast_addr:no_deep_copy:auto_async_all -c x.f90
MPAS | free cpp omp acc? | crayftn -D_MPI -Ofast -ffree -homp -sreal64 -c x.F
E3SM | free cpp omp? acc? | crayftn -DFORTRANUNDERSCORE -DNO_R16 -DCPRCRAY -f free -em -M1077 -c x.F90
BabelStream | free cpp omp? acc? | crayftn -e F -O3 -h thread_do_concurrent
    -DCRAY_THREAD_DOCONCURRENT -c x.F90",
    );
}

#[test]
fn amd_lines() {
    check(
        "
WRF | free omp | flang -o x.o -c -Ofast -ffast-math -march=znver3 -Mbyteswapio -Mstack_arrays -ftree-vectorize
    -funroll-loops -finline-aggressive -finline-hint-functions -fveclib=AMDLIBM -w -Mfreeform -fopenmp x.f90
CLOUDSC | free cpp omp | amdflang -fpic -O3 -fopenmp --offload-arch=gfx90a -c x.F90
POT3D | free cpp omp | amdflang -O3 -fopenmp -fdo-concurrent-to-openmp=device --offload-arch=gfx1030 -c x.F90
BabelStream | free cpp omp | flang -std=f2018 -O3 -Wall -Wno-unused-variable -march=native -fopenmp -c x.F90
Quantum ESPRESSO | free cpp | flang -O3 -cpp -D_AOCC -c x.f90
E3SM | free cpp omp | amdflang -fopenmp -DNO_R16 -DCPRAMD -DFORTRANUNDERSCORE -c x.F90
MPAS | free cpp omp | flang -D_MPI -O3 -g -Mbyteswapio -Mfreeform -mp -r8 -c x.F
miniWeather | c cpp omp | amdclang++ -Ofast -march=native -fopenmp -DNO_INFORM -c x.cpp",
    );
}

#[test]
fn intel_lines() {
    check(
        "
MPAS | free cpp omp | ifx -D_MPI -O3 -convert big_endian -free -align array64byte -qopenmp
    -real-size 64 -c x.F
mkmf | free cpp omp | ifx -fpp -Wp,-w -fno-alias -auto -safe-cray-ptr -ftz -assume byterecl -i4 -real-size 64
    -nowarn -traceback -O3 -debug minimal -fp-model source -march=core-avx-i -qopenmp -c x.F90
CLOUDSC | free cpp | ifort -g -qopenmp-threadprivate compat -assume byterecl -convert big_endian -traceback
    -align array64byte -warn nounused,nouncalled -march=core-avx2 -finline-functions
    -finline-limit=1500 -Winline -no-fma -assume realloc_lhs -fp-model precise -ftz
    -fp-speculation=safe -c x.F90
POT3D | free cpp omp | mpiifx -O3 -fp-model precise -heap-arrays -fopenmp-target-do-concurrent -fiopenmp
    -fopenmp-targets=spir64 -fopenmp-do-concurrent-maptype-modifier=present -c x.F90",
    );
}

#[test]
fn one_spelling_means_what_its_own_compiler_says() {
    check(
        "
-x | free | ifx -xHost -xCORE-AVX2 -c x.f90
-x | c cpp | icx -xCORE-AVX512 -xhost -c x.c
-x | free omp? acc? | unknown -xHost -c x.f90
-o | free | ifx -c -o x.o -onetrip -openmp-report0 x.f90
-u | free | ifx -c -u x.f90
-u | c cpp | gcc -u main -c x.c
-P | c cpp | gcc -P -c x.c
-free | fixed72 | gfortran -free -c x.f
-free | free | ifx -free -c x.f
.ftn | free omp? acc? | crayftn -c x.ftn
.ftn | fixed72 | ifx -c x.ftn
-d | free omp? acc? | crayftn -dynamic -c x.f90
-M | free | nvfortran -c -Werror x.f90
optional values | fixed132 | ifx -c -warn -check -heap-arrays -extend-source x.f
optional values | fixed80 | ifx -c -warn all -check bounds,uninit
    -heap-arrays 10 -extend_source 80 x.f
the last counts | fixed80 | ifx -FR -132 -nofree -80 -qopenmp -qno-openmp -c x.f90
the last counts | fixed132 cpp acc -> mods | crayftn -f fixed -N 132 -e T
    -h omp,acc -O noomp -J mods -c x.f90
the last counts | fixed132 | nvfortran -Mfreeform -Mnofreeform -Mextend -mp -nomp -c x.f90
any vendor's form | free cpp omp? acc? | ftn -f free -eZ -c x.f
any vendor's form | fixed132 omp? acc? | mpif90 -FI -N 132 -c x.f90",
    );
}

#[test]
fn what_makes_no_code_is_told_by_family() {
    for line in
        ["ifx -P x.F", "ifx -EP x.F", "icx -EP x.c", "nvfortran -F x.F", "nvc -P x.c", "crayftn -eP x.F"]
    {
        assert_eq!(invocation(&format!("{line} -c")).goal(), Goal::NoCode, "{line}");
    }
}

#[test]
fn dependency_files_are_found_in_each_spelling() {
    for line in ["ifx -gen-dep=a.d", "nvc -MDa.d", "nvc -MD -MF a.d", "gcc -Wp,-MMD,a.d", "gcc -MMD -MFa.d"] {
        assert_eq!(invocation(&format!("{line} -c x.c")).dependency_files(), [Path::new("a.d")], "{line}");
    }
}

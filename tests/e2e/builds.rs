//! The compiler wrapper under real build systems.

use crate::support::{SMALL_C, Sandbox, assert_contains, calls, expect};

const KERNEL_F90: &str = "module kernel
contains
  subroutine fill(n) bind(c)
    integer :: n
    n = 0
#ifdef WIDE
    !$omp parallel reduction(+:n) num_threads(3)
#else
    !$omp parallel reduction(+:n) num_threads(2)
#endif
    n = n + 1
    !$omp end parallel
  end subroutine
end module
";
const MAIN_F90: &str = "use kernel\ninterface\ninteger function shared() bind(c)\nend function\n\
    end interface\ncall fill(n)\nprint '(i0)', n + shared()\nend\n";
const HELPER_H: &str = "#pragma once\n#include \"../common/size.h\"\n\
    static inline int helper(void) {\n  int n = 0;\n\
    #pragma omp parallel reduction(+ : n) num_threads(SIZE)\n  n++;\n  return n;\n}\n";
const SHARED_C: &str =
    "#include <helper.h>\n#include \"local.h\"\nint shared(void) { return helper() + LOCAL; }\n";

fn mixed_project() -> Sandbox {
    let makefile = "CC = /usr/bin/gcc
FC = mpif90
app: main.o libkernel.a libshared.so
\t$(FC) -fopenmp main.o -L. -lkernel -lshared -Wl,-rpath,'$$ORIGIN' -o app
libkernel.a: kernel.o
\tar rcs $@ $<
libshared.so: shared.o
\t$(CC) -fopenmp -shared $< -o $@
shared.o: src/shared.c
\t$(CC) -fopenmp -fPIC -Iinclude -MMD -MP -c $<
kernel.o: src/kernel.F90
\t$(FC) -fopenmp -DWIDE -c $< -o $@
main.o: src/main.f90 kernel.o
\t$(FC) -fopenmp -c $<
-include shared.d
";
    let cmake = "cmake_minimum_required(VERSION 3.20)
project(mixed C Fortran)
find_package(OpenMP REQUIRED)
add_library(kernel STATIC src/kernel.F90)
target_compile_definitions(kernel PRIVATE WIDE)
target_link_libraries(kernel OpenMP::OpenMP_Fortran)
add_library(shared SHARED src/shared.c)
target_include_directories(shared PRIVATE include)
target_link_libraries(shared OpenMP::OpenMP_C)
add_executable(app src/main.f90)
target_link_libraries(app kernel shared)
";
    Sandbox::with(&[
        ("Makefile", makefile),
        ("CMakeLists.txt", cmake),
        ("src/kernel.F90", KERNEL_F90),
        ("src/main.f90", MAIN_F90),
        ("src/shared.c", SHARED_C),
        ("src/local.h", "#define LOCAL 10\n"),
        ("include/helper.h", HELPER_H),
        ("common/size.h", "#define SIZE 2\n"),
    ])
}

#[track_caller]
fn assert_mixed_profile(sandbox: &Sandbox, build: &str, program: &str) {
    assert_eq!(sandbox.run(&format!("accview --build '{build}' -- {program}")).stdout, "15\n");
    let report = sandbox.report();
    assert_eq!(calls(&report), expect(&[("helper.h", 5, 1), ("kernel.F90", 7, 1)]));
    assert!(
        report["regions"].as_array().unwrap().iter().any(|region| region["file"] == "src/kernel.F90"),
        "{report}"
    );
}

#[test]
fn parallel_make_with_mpi_wrappers_libraries_and_dependency_files() {
    let sandbox = mixed_project();
    let words = "tr -s ' \\\\\\n' '\\n' < shared.d | sort";
    let plain_dependencies = sandbox.run(&format!("make -s; {words}")).stdout;
    assert_mixed_profile(&sandbox, "make -B -j4", "./app");
    assert_eq!(sandbox.run(words).stdout, plain_dependencies);
    sandbox.run("make -q");
}

#[test]
fn a_plain_make_relinks_leftover_objects() {
    let sandbox = mixed_project();
    assert_mixed_profile(&sandbox, "make", "./app");
    assert_eq!(sandbox.run("rm app libshared.so; make -s; ./app").stdout, "15\n");
    sandbox.run("rm app");
    assert_mixed_profile(&sandbox, "make", "./app");
}

#[test]
fn cmake_that_was_configured_beforehand() {
    let sandbox = mixed_project();
    sandbox.run("cmake -B build");
    assert_mixed_profile(&sandbox, "cmake --build build -j 2", "build/app");
}

#[test]
fn cmake_with_ninja_records_nothing_of_ours() {
    let sandbox = mixed_project();
    assert_mixed_profile(&sandbox, "cmake -B build -G Ninja && ninja -C build", "build/app");
    assert_eq!(sandbox.try_run("grep -rIlE 'accinst[-/.;\"]' build").stdout, "");
    assert_contains(&sandbox.run("ninja -C build").stdout, "no work to do");
    assert_contains(&sandbox.run("sleep 1; touch common/size.h; ninja -C build").stdout, "shared.c.o");
}

#[test]
fn autotools_probes_give_the_same_answers() {
    let configure = "AC_INIT([a], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_OPENMP\n\
        AC_CHECK_HEADERS([omp.h absent.h])\nAC_CHECK_FUNCS([absent fork])\nAC_CONFIG_FILES([Makefile])\n\
        AC_OUTPUT\n";
    let sandbox = Sandbox::with(&[
        ("a.c", SMALL_C),
        ("configure.ac", configure),
        ("Makefile.am", "bin_PROGRAMS = a\na_SOURCES = a.c\nAM_CFLAGS = $(OPENMP_CFLAGS)\n"),
    ]);
    sandbox.run("autoreconf -i; ./configure > plain.txt");
    sandbox.run("accview --build './configure > wrapped.txt && make' -- ./a; diff plain.txt wrapped.txt");
    assert_eq!(calls(&sandbox.report()), expect(&[("a.c", 4, 3)]));
}

#[test]
fn unusual_command_lines() {
    let sandbox = Sandbox::with(&[
        ("a.c", SMALL_C),
        ("odd name.txt", SMALL_C),
        ("b.c", "int b;\n"),
        ("args", "-fopenmp\r\n@more"),
        ("more", "-x c \"odd name.txt\""),
    ]);
    for (arguments, file) in [
        ("gcc @args", "odd name.txt"),
        ("gcc -fopenmp -c a.c b.c && accinst cc gcc -fopenmp a.o b.o", "a.c"),
        ("gcc -fopenmp -flto -O2 -c a.c && accinst cc gcc -fopenmp -flto a.o", "a.c"),
        ("gcc -fopenmp -S a.c && accinst cc gcc -fopenmp a.s", "a.c"),
        ("gcc -fopenmp -fsanitize=address -g a.c", "a.c"),
        ("gcc -fopenmp -include a.c b.c", "a.c"),
        ("mpicc -fopenmp -Werror -Wall a.c", "a.c"),
        ("g++ -fopenmp a.c", "a.c"),
        ("clang-19 -fopenmp -Werror -Weverything -Wno-missing-prototypes -Wno-source-uses-openmp a.c", "a.c"),
        ("accinst cc gcc -fopenmp a.c", "a.c"),
    ] {
        sandbox.run(&format!("rm -f a.out; accinst cc {arguments}; accview run -- ./a.out"));
        assert_eq!(calls(&sandbox.report()), expect(&[(file, 4, 3)]), "{arguments}");
    }
    sandbox.run(
        "diff <(gcc -fopenmp -E a.c) <(accinst cc gcc -fopenmp -E a.c); diff <(gcc --version) \
        <(accinst cc gcc --version)",
    );
    sandbox.run("accview --build 'accinst cc gcc -fopenmp a.c' -- ./a.out");
    assert_eq!(calls(&sandbox.report()), expect(&[("a.c", 4, 3)]));
}

#[test]
fn fortran_flags_that_change_how_source_reads_or_links() {
    let body = "integer :: n\nn = 0\n!$omp parallel num_threads(2) shared(n)\n!$omp task\n!$omp atomic\n\
        n = n + 1\n!$omp end task\n!$omp end parallel\nprint '(i1)', n\nend\n";
    let sandbox = Sandbox::with(&[("free.f", body), ("a.f90", body)]);
    for (flags, file) in [
        ("-ffree-form", "free.f"),
        ("-std=f95 -pedantic-errors", "a.f90"),
        ("-cpp -pedantic -Werror", "a.f90"),
        ("-fno-underscoring -fdefault-integer-8", "a.f90"),
        ("-fsecond-underscore -Wimplicit-interface -Werror", "a.f90"),
        ("-flto -O2", "a.f90"),
        ("-fcheck=all", "a.f90"),
    ] {
        let build = format!(
            "accinst cc gfortran -fopenmp {flags} -c {file} -o a.o; gfortran -fopenmp a.o; ./a.out; accinst \
                cc gfortran -fopenmp a.o"
        );
        assert_eq!(sandbox.run(&format!("{build}; accview run -- ./a.out")).stdout, "2\n2\n");
        assert_eq!(calls(&sandbox.report()), expect(&[(file, 3, 1), (file, 4, 2)]), "{flags}");
    }
}

#[test]
fn paths_in_the_program_and_in_messages_are_the_originals() {
    let main = "#include <stdio.h>\n#include \"near.h\"\nint main(void) {\n\
        #pragma omp parallel\n  ;\n  int unused;\n  printf(\"%s %s %s\\n\", __FILE__, __BASE_FILE__, \
        near);\n}\n";
    let sandbox = Sandbox::with(&[
        ("src/a.c", main),
        ("src/near.h", "static const char *near = __FILE__;\nstatic int idle(void) { return 0; }\n"),
    ]);
    for (folder, compiler, file) in [
        (".", "gcc", "src/a.c"),
        ("src", "gcc", "a.c"),
        ("src", "clang-19", "a.c"),
        (".", "gcc", "\"$PWD/src/a.c\""),
    ] {
        let run = |prefix: &str| {
            sandbox.run(&format!("cd {folder}; {prefix} {compiler} -fopenmp -Wall -g {file}; ./a.out"))
        };
        let (plain, wrapped) = (run(""), run("accinst cc"));
        assert_eq!((wrapped.stdout, wrapped.stderr), (plain.stdout, plain.stderr));
    }
}

#[test]
fn a_failed_build_shows_the_compilers_own_message() {
    let sandbox = Sandbox::with(&[
        ("a.c", &SMALL_C.replace("n++", "m++")),
        ("a.f90", "!$omp parallel\nx = (\n!$omp end parallel\nend\n"),
    ]);
    for build in ["gcc -fopenmp a.c", "gfortran -fopenmp a.f90"] {
        let (plain, wrapped) = (sandbox.try_run(build), sandbox.try_run(&format!("accinst cc {build}")));
        assert_eq!((wrapped.code, &wrapped.stderr), (Some(1), &plain.stderr));
    }
    let ran = sandbox.try_run("accview --build 'gcc -fopenmp a.c' -- ./a.out");
    assert_contains(&ran.stderr, "a.c:5:3: error");
    assert!(ran.code == Some(1) && ran.stderr.ends_with("so nothing was run\n"));
}

#[test]
fn a_file_that_compiles_only_as_it_is_falls_back_alone_and_is_reported() {
    let hostile =
        "void other(void) {\n  int accinst_enter = 0;\n#pragma omp parallel\n  (void)accinst_enter;\n}\n";
    let sandbox = Sandbox::with(&[("a.c", SMALL_C), ("b.c", hostile)]);
    let ran = sandbox.try_run("accinst cc gcc -fopenmp a.c b.c; accview run -- ./a.out");
    assert_eq!((ran.code, ran.stdout.as_str()), (Some(0), "6\n"));
    assert_contains(&ran.stderr, "b.c is built without timers");
    assert_eq!(calls(&sandbox.report()), expect(&[("a.c", 4, 3)]));
    assert_contains(sandbox.report()["warnings"][0].as_str().unwrap(), "b.c was built without timers");
}

#[test]
fn many_compilers_fill_an_empty_cache_at_once() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C)]);
    let build = "seq 4 | xargs -P 4 -I N gcc -fopenmp a.c -o aN";
    sandbox.run(&format!("XDG_CACHE_HOME=\"$PWD/a cache\" accview --build '{build}' -- sh -c './a1; ./a4'"));
    assert_eq!(calls(&sandbox.report()), expect(&[("a.c", 4, 6)]));
}

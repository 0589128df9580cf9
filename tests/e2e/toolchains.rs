//! Recognising compilers, and `accinst doctor`. Vendors' compilers are scripts that note their flags.

use crate::support::{Sandbox, assert_contains};

#[test]
fn each_vendor_gets_its_own_flags_also_behind_wrappers() {
    let sandbox = Sandbox::with(&[
        ("a.c", "void f(void) {\n#pragma omp parallel\n;\n#pragma acc parallel\n;\n}\n"),
        ("a.f90", "!$omp parallel\n!$omp end parallel\n!$acc parallel\n!$acc end parallel\nend\n"),
        ("bin/mpicc", "#!/bin/sh\necho nvc -I/mpi"),
        ("bin/mpif90", "#!/bin/sh\necho ftn -lmpi"),
        ("bin/ftn", "#!/bin/sh\necho 'Cray Fortran : Version 17'"),
    ]);
    sandbox.run(
        "cd bin; for name in nvc nvfortran pgcc icx ifx amdclang craycc cc; do echo '#!/bin/sh' > \
        $name; done; chmod +x *",
    );
    for (setting, file, flags) in [
        ("CC=nvc", "a.c", "-acc -mp"),
        ("CC=pgcc", "a.c", "-acc -mp"),
        ("CC=mpicc", "a.c", "-acc -mp"),
        ("FC=nvfortran", "a.f90", "-acc -mp -module"),
        ("CC=icx", "a.c", "-qopenmp"),
        ("FC=ifx", "a.f90", "-qopenmp -module"),
        ("CC=craycc", "a.c", "-fopenmp"),
        ("FC=ftn", "a.f90", "-hacc -homp -J"),
        ("FC=mpif90", "a.f90", "-hacc -homp -J"),
        ("PE_ENV=NVIDIA FC=mpif90", "a.f90", "-acc -mp -module"),
        ("PE_ENV=INTEL CC=cc", "a.c", "-qopenmp"),
    ] {
        let commands =
            sandbox.run(&format!("PATH=$PWD/bin:$PATH {setting} accview run --dry-run {file}")).stdout;
        let mut given: Vec<&str> = commands
            .lines()
            .nth(2)
            .unwrap()
            .split(' ')
            .skip(2)
            .take_while(|word| word.starts_with('-') && *word != "-c")
            .collect();
        let mut wanted: Vec<&str> = flags.split(' ').collect();
        given.sort();
        wanted.sort();
        assert_eq!(given, wanted, "{setting}");
    }
}

#[test]
fn doctor_says_what_it_saw_work() {
    let sandbox = Sandbox::with(&[
        ("bin/pgcc", "#!/bin/sh\necho 'error: no licence' >&2; exit 1"),
        ("bin/nvc", "#!/bin/sh\necho 'error: no licence' >&2; exit 1"),
    ]);
    let said = sandbox.run("chmod +x bin/*; accinst doctor gcc gfortran clang-19 bin/pgcc bin/nvc").stdout;
    let section = |title: &str| {
        said.split(title)
            .nth(1)
            .unwrap()
            .lines()
            .skip(1)
            .take_while(|line| line.starts_with(' '))
            .flat_map(str::split_whitespace)
            .collect::<Vec<_>>()
            .join(" ")
    };
    ["yes OpenMP timed with -fopenmp", "yes OpenACC timed with -fopenacc"]
        .iter()
        .for_each(|text| assert_contains(&section("GNU: gcc, gfortran"), text));
    assert_contains(&section("LLVM: clang-19"), "no OpenACC this compiler lacks it");
    ["PGI: pgcc", "NVHPC: nvc"].iter().for_each(|title| {
        assert_contains(&section(title), "no OpenMP the build fails (exit status: 1): error: no licence")
    });
    assert_contains(&section("Other tools"), "yes OTF2");
    assert_eq!(sandbox.try_run("accinst doctor bin/nvc").code, Some(1));
}

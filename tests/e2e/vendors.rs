//! What the wrapper does and says with compilers that are not GCC's or LLVM's. These are scripts here, which
//! hand the work to GCC. `packaged/intel.rs` has real ones.

use crate::support::{SMALL_C, Sandbox, assert_contains, calls, expect};

const TASK: &str = "integer a
!$omp parallel num_threads(1)
!$omp task depend(out: a)
a = 1
!$omp end task
!$omp end parallel
!$acc parallel
a = 2
!$acc end parallel
end
";

/// Compiles its last argument as free form with OpenMP, and keeps the text.
const FORTRAN: &str = "#!/bin/bash
for word; do case $word in *.f | *.ftn) cp \"$word\" seen; words+=(-x f95 \"$word\" -x none);;
    -Wl,* | -[LlI]*) words+=(\"$word\");; esac; done
exec gfortran -fopenmp -ffree-form \"${words[@]}\"
";

fn warnings_of(sandbox: &Sandbox, build: &str) -> String {
    sandbox.try_run(&format!("PATH=$PWD/bin:$PATH accview run --build '{build}' -- ./a.out"));
    sandbox.report()["warnings"].to_string()
}

#[test]
fn each_family_has_its_own_form_models_and_cautions() {
    for (command, file, has_openacc, caution) in [
        ("nvfortran -Mfreeform -mp", "a.f", false, "only with -mp=ompt"),
        ("nvfortran -Mfree -mp=ompt -acc=gpu", "a.f", true, "[]"),
        ("crayftn -f free -N 132 -x dir -h omp,noacc", "a.f", false, "[]"),
        ("crayftn -homp", "a.ftn", true, "do not say whether OpenACC is on"),
        ("amdflang -Mfreeform -mp", "a.f", false, "[]"),
    ] {
        let name = command.split(' ').next().unwrap();
        let sandbox = Sandbox::with(&[(file, TASK), (&format!("bin/{name}"), FORTRAN)]);
        sandbox.run("chmod +x bin/*");
        assert_contains(&warnings_of(&sandbox, &format!("accinst cc {command} {file}")), caution);
        let regions = [(file, 2, 1), (file, 3, 1), (file, 7, 1)];
        assert_eq!(calls(&sandbox.report()), expect(&regions[..2 + usize::from(has_openacc)]), "{command}");
        assert!(!sandbox.read("seen").contains("block"), "{command}");
    }
}

#[test]
fn a_build_with_no_timers_is_told_its_true_cause() {
    let sandbox = Sandbox::with(&[
        ("a.c", SMALL_C),
        ("a.i", &SMALL_C.replace("#include <stdio.h>", "int printf(const char *, ...);")),
        ("empty.S", ""),
        ("acc.c", "int main(void) {\n#pragma acc parallel\n;\n}\n"),
        ("bin/odd", "#!/bin/sh\nshift; exec gcc -fopenmp \"$@\""),
    ]);
    sandbox.run("chmod +x bin/odd; ln -s \"$(command -v gcc)\" bin/vendorcc");
    for (build, cause) in [
        ("vendorcc -fopenmp a.c -o a.out", "compiles with `vendorcc`, which accinst does not know"),
        ("gcc -fopenmp -x cpp-output a.i", "a.i is compiled with `-x cpp-output`"),
        ("gcc -fopenmp -c a.i && gcc -fopenmp a.o", "a.i is not named as one of them"),
        ("accinst cc odd -u a.c -c -L. -lm && gcc -fopenmp a.o", "took a.c for the value of `-u`"),
        ("grep -c main a.c && cpp -P a.c -o a.text", "found nothing to rebuild"),
        ("gcc -c empty.S && gcc -r empty.o -o all.o", "found nothing to rebuild"),
        ("clang-19 acc.c", "`clang-19` has no OpenACC"),
    ] {
        assert_contains(&warnings_of(&sandbox, build), cause);
    }
    assert_contains(&warnings_of(&sandbox, "accinst cc odd -w a.c"), "does not know the compiler `odd`");
}

#[test]
fn giving_up_quotes_the_error_and_a_bug_report_has_the_command() {
    let refuses = "#!/bin/bash
[[ $1 != --version ]] || exec echo 'nvc 25.1'
if grep -qs -- ACCINST \"$@\"; then
    echo 'NVC++-W-0001-error_code is never used (a.c: 1)'; echo 'NVC++-S-0155-No such thing (a.c: 4)'; exit 2
fi >&2
";
    let sandbox = Sandbox::with(&[("a.c", SMALL_C), ("home/bin/nvc", refuses)]);
    let ran = sandbox.try_run("chmod +x home/bin/nvc; accinst cc home/bin/nvc -mp -c '-DNAME=a b' a.c");
    assert_eq!(ran.code, Some(0));
    assert_contains(
        &ran.stderr,
        "a.c is built without timers: it compiles only as it is. With timers: NVC++-S-0155",
    );

    let variables = r#"HOME=$PWD/home PATH=$PWD/home/bin:$PATH FFLAGS="-I$PWD/home -I/x$PWD/home""#;
    let doctor = format!("{variables} OMP_PLACES=cores TOKEN=secret accinst doctor --report nvc");
    let report = sandbox.try_run(&doctor).stdout;
    for wanted in [
        concat!("accinst ", env!("CARGO_PKG_VERSION")),
        "kernel: Linux",
        "~/bin/nvc: nvc 25.1 (NVHPC)",
        "OMP_PLACES=cores",
        "FFLAGS=-I~ -I/x/",
        "a.c: it compiles only as it is",
        " -mp -c '-DNAME=a b' a.c",
        "NVHPC: nvc",
    ] {
        assert_contains(&report, wanted);
    }
    assert!(!report.contains("secret"), "{report}");
}

#[test]
fn fortran_calls_mean_the_same_under_any_names_and_any_place_of_a_length() {
    let sandbox = Sandbox::with(&[("a.f90", TASK)]);
    for flags in ["-fno-underscoring", "-fsecond-underscore", "-ff2c", "-fdefault-integer-8"] {
        sandbox.run(&format!("accinst cc gfortran -fopenmp {flags} a.f90; accview run -- ./a.out"));
        assert_eq!(calls(&sandbox.report()), expect(&[("a.f90", 2, 1), ("a.f90", 3, 1)]), "{flags}");
    }
    // As a compiler would call them that writes names in capitals, and a length straight after its string.
    let capitals =
        "objcopy $(nm -u a.o | awk '/accinst_/ { print \"--redefine-sym\", $2 \"=\" toupper($2) }') a.o";
    sandbox.run(&format!(
        "accinst a.f90 -o copy; gfortran -fopenmp -c copy/a.f90 $(accinst flags --cflags); {capitals}; \
         nm -u a.o | grep ACCINST_START_TIMER_; accinst cc gfortran -fopenmp a.o; accview run -- ./a.out"
    ));
    assert_eq!(calls(&sandbox.report()).len(), 3);
    for call in sandbox.read("copy/a.f90").lines().filter(|line| line.contains("call accinst_")) {
        assert!(call.matches('\'').count() == 2 && call.ends_with("') ! accinst"), "{call}");
    }
}

#[test]
fn warnings_of_the_users_own_calls_stay_and_so_does_a_failure() {
    let sandbox = Sandbox::with(&[("a.f90", &TASK.replace("a = 1", "call own(a)"))]);
    for flags in ["-Wimplicit-interface", "-Werror=implicit-interface"] {
        let [plain, timed] = ["", "accinst cc"].map(|prefix| {
            let ran = sandbox.try_run(&format!("{prefix} gfortran -fopenmp {flags} -c a.f90"));
            (ran.code, ran.stderr)
        });
        assert_contains(&plain.1, "own");
        assert_eq!(plain, timed, "{flags}");
    }
}

//! Intel's ifx, icx and icpx.

use serde_json::json;

use super::installed;
use crate::cases::{check_copies, check_wrapped};
use crate::option_tables::{check_clangs_table, check_table};
use crate::support::{SMALL_C, Sandbox, assert_contains, calls, expect, region};

/// With the flags that find its own libraries, also when the program runs.
fn compiler(name: &str) -> String {
    let folder = installed(if name == "ifx" { "INTEL_FORTRAN" } else { "INTEL_C" });
    let quiet = if name == "ifx" { "" } else { "-Wno-recommended-option -Qunused-arguments" };
    format!("{folder}/bin/{name} -L{folder}/lib -Wl,--disable-new-dtags,-rpath,{folder}/lib {quiet}")
}

/// It has a region at lines 5, 6, 7, 10, 12 and 15, and prints 3.
const TASKS: &str = "program tasks
  implicit none
  integer :: a, b, i
  b = 0
  !$omp parallel num_threads(2) shared(a, b)
  !$omp single
  !$omp task depend(out: a)
  a = 1
  !$omp end task
  !$omp task depend(in: a) untied
  b = a + 1
  !$omp taskwait
  !$omp end task
  !$omp end single
  !$omp do reduction(+: b)
  do i = 1, 1
    b = b + i
  end do
  !$omp end parallel
  print '(i0)', b
end program
";

/// Builds in two steps, with and without timers. The compiler must say the same, and the program too.
#[track_caller]
fn check_tasks(file: &str, text: &str, flags: &str) {
    let (sandbox, ifx) = (Sandbox::with(&[(file, text)]), compiler("ifx"));
    let at_link = if ["-ipo", "-flto"].contains(&flags) { flags } else { "" };
    let build = |prefix: &str| {
        let ran = sandbox.run(&format!(
            "{prefix} {ifx} -qopenmp -c {flags} {file} -o a.o; {prefix} {ifx} -qopenmp {at_link} a.o; ./a.out"
        ));
        (ran.stdout, ran.stderr)
    };
    assert_eq!(build(""), build("accinst cc"), "{flags}");
    assert_eq!(sandbox.run("accview run -- ./a.out").stdout, "3\n", "{flags}");
    let counts = [(5, 1), (6, 2), (7, 1), (10, 1), (12, 1), (15, 2)].map(|(line, calls)| (file, line, calls));
    assert_eq!(calls(&sandbox.report()), expect(&counts), "{flags}");
    assert_eq!(sandbox.run(&format!("{ifx} -qopenmp a.o; ./a.out")).stdout, "3\n", "a plain link, {flags}");
}

#[test]
#[ignore = "needs Intel's compilers, which scripts/test-toolchains installs"]
fn every_case_runs_through_the_wrapper_and_as_a_copy() {
    let compilers = ["icx", "icpx", "ifx"].map(compiler);
    let compilers = compilers.each_ref().map(String::as_str);
    // The others have OpenACC, or a macro in place of a sentinel, which ifx does not expand.
    assert!(check_wrapped(compilers, "-latomic") >= 41);
    assert!(check_copies(compilers, "-latomic") >= 41);
}

#[test]
#[ignore = "needs Intel's compilers, which scripts/test-toolchains installs"]
fn no_everyday_flag_costs_the_timers_or_changes_what_is_said() {
    for flags in [
        "-xHost",
        "-u",
        "-names uppercase",
        "-assume nounderscore",
        "-assume 2underscores",
        "-mixed-str-len-arg",
        "-names uppercase -mixed-str-len-arg -i8",
        "-ipo",
        "-flto",
        "-warn all",
        "-warn all,errors",
        "-warn -warn errors -stand f18",
        "-O0 -g -traceback -check bounds,pointers",
        "-stand f03 -warn stderrors",
        "-stand f95",
        "-O2 -fp-model precise -heap-arrays 10",
    ] {
        check_tasks("a.f90", TASKS, flags);
    }
    check_tasks("a.f90", &TASKS.replace("shared(", "default(none) shared("), "");
}

#[test]
#[ignore = "needs Intel's compilers, which scripts/test-toolchains installs"]
fn the_source_form_and_the_line_length_come_from_the_flags() {
    for flags in ["-FR", "-nofixed", "-free"] {
        check_tasks("a.f", TASKS, flags);
    }
    check_tasks("a.text", TASKS, "-free -Tf");
    // The directive's name runs past column 72.
    let fixed = |line: &str| match line.trim().strip_prefix("!$omp ") {
        Some(rest) if rest.starts_with("parallel") => format!("!$omp {:63}parallel\n", ""),
        Some(rest) => format!("!$omp {rest}\n"),
        None => format!("      {}\n", line.trim()),
    };
    let long: String = TASKS.lines().map(fixed).collect();
    for flags in ["-80", "-132", "-extend-source", "-extend_source 80"] {
        check_tasks("a.f", &long, flags);
    }
}

#[test]
#[ignore = "needs Intel's compilers, which scripts/test-toolchains installs"]
fn preprocessed_text_and_dependencies_show_nothing_of_ours() {
    let includes =
        "  b = 0\n#include \"plain.h\"\n#include \"timed.h\"\ninclude 'plain.inc'\ninclude 'timed.inc'\n";
    let sandbox = Sandbox::with(&[("src/a.F90", &TASKS.replace("  b = 0\n", includes))]);
    for suffix in ["h", "inc"] {
        sandbox.write(&format!("src/plain.{suffix}"), "b = 0\n");
        sandbox.write(&format!("src/timed.{suffix}"), "!$omp barrier\nb = 0\n");
    }
    for (flags, shown) in [
        ("-E", ":"),
        ("-EP", ":"),
        ("-P", "cat a.i90"),
        ("-c -gen-dep", ":"),
        ("-c -gen-dep=a.dep", "cat a.dep"),
        ("-c -MD", "cat a.d"),
    ] {
        let output = |prefix: &str| {
            sandbox
                .run(&format!("rm -f a.*; {prefix} {} -qopenmp {flags} src/a.F90; {shown}", compiler("ifx")))
        };
        let words = |text: String| {
            text.split_whitespace()
                .filter(|it| *it != "\\")
                .map(|it| it.trim_start_matches("./"))
                .collect::<Vec<_>>()
                .join(" ")
        };
        let plain = words(output("").stdout);
        assert!(!plain.is_empty(), "{flags}");
        assert_eq!(words(output("accinst cc").stdout), plain, "{flags}");
    }
}

#[test]
#[ignore = "needs Intel's compilers, which scripts/test-toolchains installs"]
fn an_include_file_is_the_one_that_the_original_would_find() {
    let text = "include 'a.inc'\ninclude 'b.inc'\n!$omp barrier\nend\n";
    let says = |word: &str| format!("!$omp critical\nprint '(a)', '{word}'\n!$omp end critical\n");
    let sandbox = Sandbox::with(&[
        ("src/a.f90", text),
        ("src/a.inc", "print '(a)', 'beside'\n"),
        ("a.inc", &says("wrong")),
        ("b.inc", &says("here")),
        ("inc/b.inc", &says("wrong")),
    ]);
    for prefix in ["", "accinst cc"] {
        let ran = sandbox.run(&format!("{prefix} {} -qopenmp -Iinc src/a.f90; ./a.out", compiler("ifx")));
        assert_eq!(ran.stdout, "beside\nhere\n", "{prefix}");
    }
}

#[test]
#[ignore = "needs Intel's compilers, which scripts/test-toolchains installs"]
fn directives_that_the_compiler_ignores_are_not_timed() {
    let text = "!$acc parallel\nprint *, 1\n!$acc end parallel\nend\n";
    let sandbox = Sandbox::with(&[("acc.f90", text), ("omp.f90", TASKS)]);
    for (file, cause) in [("acc.f90", "`ifx` has no OpenACC"), ("omp.f90", "the build lacks -qopenmp")] {
        let ran = sandbox.run(&format!("accview run --build '{} {file}' -- ./a.out", compiler("ifx")));
        assert_contains(&ran.stderr, cause);
        assert_eq!(sandbox.report()["regions"], json!([]));
    }
    let build = format!("IFXCFG=site.cfg {} omp.f90", compiler("ifx"));
    sandbox.run(&format!("echo -qopenmp > site.cfg; accview run --build '{build}' -- ./a.out"));
    assert_eq!(region(&sandbox.report(), 5)["calls"], 1, "the site's settings switch OpenMP on");
}

#[test]
#[ignore = "needs Intel's compilers, which scripts/test-toolchains installs"]
fn what_the_wrapper_adds_changes_no_code() {
    let loop_in_c = "void f(double *a, int n) { for (int i = 0; i < n; i++) a[i] *= 2; }\n";
    let loop_in_fortran = "subroutine f(a, n)\nreal a(n)\na = 2 * a\nend\n";
    let sandbox = Sandbox::with(&[("a.c", loop_in_c), ("a.f90", loop_in_fortran)]);
    for (name, file) in [("icx", "a.c"), ("ifx", "a.f90")] {
        for flags in ["", "-O3"] {
            let code = |prefix: &str| {
                let ran =
                    sandbox.run(&format!("{prefix} {} {flags} -c {file}; objdump -d a.o", compiler(name)));
                (ran.stdout, ran.stderr)
            };
            assert_eq!(code(""), code("accinst cc"), "{name} {flags}");
        }
    }
}

#[test]
#[ignore = "needs Intel's compilers, which scripts/test-toolchains installs"]
fn icx_tells_a_processor_from_a_language() {
    let main = "int work(void);\nint main(void) { return work(); }\n";
    let sandbox = Sandbox::with(&[("a.c", SMALL_C), ("a.text", SMALL_C), ("main.c", main)]);
    for arguments in ["-xHost a.c", "-ipo a.c", "-xhost -xc a.text"] {
        // A `main` that was compiled for a processor runs only on Intel's own.
        let icx = format!("{} -qopenmp", compiler("icx"));
        let build = format!("{icx} -Dmain=work -c {arguments} -o a.o && {icx} -ipo main.c a.o");
        sandbox.run(&format!("accview run --build '{build}' -- ./a.out"));
        let report = sandbox.report();
        assert_eq!(json!([region(&report, 4)["calls"], report["warnings"]]), json!([3, []]), "{arguments}");
    }
}

#[test]
#[ignore = "needs Intel's compilers, which scripts/test-toolchains installs"]
fn the_tables_agree_with_the_compilers_help() {
    check_clangs_table("icx", &format!("{} --help", compiler("icx")));
    let options = |pattern: &str| {
        let positive = "sed -E 's/^-\\[no-?\\]/-/'";
        format!("{} -help | {positive} | sed -nE 's/^(-[A-Za-z][A-Za-z-]*){pattern}/\\1/p'", compiler("ifx"))
    };
    // These take only a number.
    let with_keyword = format!("{} | grep -vx -e -extend-source", options(" (\\[?<|\\[keyword|path).*"));
    // The help has `-L<dir>` and others again, as options of the linker, and two that stand for a group.
    let alone = format!("{} | grep -vxE -e '-(D|F|I|O)'", options("(  +[A-Za-z].*)?$"));
    check_table("ifx", &with_keyword, &alone);
}

#[test]
#[ignore = "needs Intel's compilers, which scripts/test-toolchains installs"]
fn preprocessed_fortran_keeps_its_file_names_in_the_program_its_messages_and_its_profile() {
    let text = "module m
contains
subroutine spin(a)
  real(8) :: a(1000)
  integer :: unused
  !$omp parallel do private(i)
  do j = 1, 1000
    do i = 1, 100000
      a(j) = sqrt(a(j) + i)
    end do
  end do
end subroutine
end module
use m
real(8) :: a(1000) = 1
#include \"timed.h\"
call spin(a)
print *, __FILE__, __LINE__, a(1)
end
";
    let header = "!$omp barrier\nprint *, __FILE__, __LINE__\n";
    let sandbox = Sandbox::with(&[("src/a.F90", text), ("src/timed.h", header)]);
    let build = format!("{} -O2 -qopenmp -warn unused src/a.F90", compiler("ifx"));
    let [plain, timed] = ["", "accinst cc"].map(|prefix| sandbox.run(&format!("{prefix} {build}; ./a.out")));
    assert_contains(&plain.stderr, "src/a.F90(5)");
    assert_eq!((plain.stdout, plain.stderr), (timed.stdout, timed.stderr));

    sandbox.run(&format!("accview run --build '{build}' -- ./a.out"));
    let report = sandbox.report();
    assert_eq!(
        json!([report["functions"][0]["name"], report["functions"][0]["file"]]),
        json!(["spin", "src/a.F90"])
    );
    assert_contains(&region(&report, 6)["vectorisation"].to_string(), "loop was");
}

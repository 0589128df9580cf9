//! What `accinst check --fix --unsafe-fixes` leaves must compile, and must compute what was meant.

use std::fs;

use rayon::prelude::*;

use crate::support::{ROOT, Sandbox, assert_contains};

const FIX: &str = "accinst check --fix --unsafe-fixes";

fn build(name: &str) -> String {
    let compiler = match name.rsplit('.').next().unwrap() {
        "c" => "gcc",
        "cpp" => "g++",
        _ => "gfortran -fcray-pointer",
    };
    format!("{compiler} -foffload=disable {name}")
}

#[test]
fn no_fix_of_any_case_breaks_its_build_or_changes_the_output_of_a_sound_program() {
    let folders =
        ["bad", "good"].map(|kind| fs::read_dir(format!("{ROOT}/checker/tests/cases/{kind}")).unwrap());
    let cases: Vec<_> = folders.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    let try_fixes = |path: &std::path::PathBuf| {
        let (name, text) = (path.file_name().unwrap().to_str().unwrap(), fs::read_to_string(path).unwrap());
        let sandbox = Sandbox::with(&[(name, &text), (&format!("old/{name}"), &text)]);
        let has_no_error = sandbox.try_run(&format!("{FIX} {name}")).code == Some(0);
        if sandbox.read(name) == text {
            return false;
        }
        let build = format!("{} -fopenmp -fopenacc", build(name));
        let [before, after] = ["old", "."].map(|folder| sandbox.try_run(&format!("cd {folder}; {build} -c")));
        // GCC 12 lacks some of what the cases use, and then says the same of both texts.
        let last_error = |said: &str| {
            said.lines()
                .rfind(|it| it.contains("rror: "))
                .map(|it| it.split("rror: ").last().unwrap().to_owned())
        };
        let fails_as_before = last_error(&before.stderr) == last_error(&after.stderr);
        let must_compile = before.code == Some(0) || (has_no_error && !fails_as_before);
        assert!(after.code == Some(0) || !must_compile, "{}\n{}", sandbox.read(name), after.stderr);

        let is_sound = sandbox.try_run(&format!("accinst check --deny-warnings old/{name}")).code == Some(0);
        let output = |folder: &str| sandbox.try_run(&format!("cd {folder}; {build}; ./a.out"));
        if let Some(old) = is_sound.then(|| output("old")).filter(|old| old.code == Some(0)) {
            assert_eq!(output(".").stdout, old.stdout, "{name}");
        }
        true
    };
    let fixed = cases.par_iter().filter(|path| try_fixes(path)).count();
    assert!(fixed >= 50, "only {fixed} cases have a fix");
}

/// Fixes a program, which must then print on four threads what it prints when its directives are ignored.
#[track_caller]
fn mended(name: &str, text: &str) -> String {
    let sandbox = Sandbox::with(&[(name, text)]);
    let serial = sandbox.run(&format!("{}; ./a.out", build(name))).stdout;
    sandbox.run(&format!("{FIX} --deny-warnings {name}; {} -fopenmp -fopenacc", build(name)));
    assert_eq!(sandbox.run("OMP_NUM_THREADS=4 ./a.out").stdout, serial, "{}", sandbox.read(name));
    sandbox.read(name)
}

fn in_c(directive: &str, body: &str) -> String {
    format!(
        "#include <stdio.h>\nint main(void) {{\n  long s = 0, u = 0, t = 0, a[999] = {{0}};\n\
            #pragma {directive}\n  for (int i = 0; i < 999; i++) {{ {body} }}\n  printf(\"%ld %ld %ld\\n\", \
            s, u, a[7]);\n}}\n"
    )
}

#[test]
fn a_variable_joins_the_clause_that_is_there_and_keeps_its_transfer_and_its_last_value() {
    for (directive, body, wanted) in [
        ("omp parallel for reduction(+ : u)", "s += i, u += 2;", "reduction(+ : u, s)\n"),
        (
            "omp parallel for reduction(max : u)",
            "s += i; if (i > u) u = i;",
            "reduction(max : u) reduction(+: s)\n",
        ),
        ("acc parallel loop copy(s)", "s += i;", "copy(s) reduction(+: s)\n"),
        ("omp target teams distribute parallel for map(s)", "s += i;", "map(s) reduction(+: s)\n"),
        ("omp parallel for default(none) shared(a, s, t)", "t = i; s += t; a[i] = t;", "shared(a) "),
        ("omp parallel for", "u = 2 * i; a[i] = u;", "lastprivate(u)\n"),
        ("omp target teams distribute parallel for copyout(a)", "a[i] = i;", "map(from: a)\n"),
        ("omp target teams distribute parallel for copyin( u) map(a)", "a[i] = u;", "map(to: u) map(a)\n"),
        ("acc parallel loop map(tofrom : a[0:999])", "a[i] += i;", "copy(a[0:999])\n"),
        ("omp parallel for reduction(- : s)", "s -= i;", "reduction(+ : s)\n"),
    ] {
        assert_contains(&mended("a.c", &in_c(directive, body)), wanted);
    }
}

#[test]
fn many_variables_continue_a_full_line_in_either_form() {
    let names: Vec<String> = (0..40).map(|number| format!("value_{number}")).collect();
    let body: String =
        names.windows(2).map(|pair| format!("      {} = {} + 1\n", pair[1], pair[0])).collect();
    let program = |directive: &str| {
        format!(
            "      implicit integer (a-z)\n      total = 0\n\
                {directive}\n      do i = 1, 999\n      value_0 = i\n\
                {body}      total = total + value_39\n      end do\n      print *, total\n      end\n"
        )
    };
    for (name, directive) in [
        ("a.f90", "!$omp parallel do".to_owned()),
        ("a.f90", format!("{:122}private(i)", "!$omp parallel do")),
        ("a.f90", format!("!$omp parallel do private(i) ! {}", "a long comment ".repeat(9))),
        ("a.f", format!("{:62}PRIVATE(I)", "C$OMP PARALLEL DO")),
        ("a.f", format!("{:72}SEQ00030", "C$OMP PARALLEL DO PRIVATE(I)")),
    ] {
        let text = mended(name, &program(&directive)).to_lowercase();
        assert!(text.matches("private(").count() <= 2 && text.matches("$omp").count() > 3, "{text}");
    }
}

#[test]
fn no_fix_is_offered_that_would_lose_something_or_not_compile() {
    let fortran = |declaration: &str, directive: &str, statement: &str| {
        format!(
            "subroutine f(a)\nreal :: a(9)\n{declaration}\n!${directive}\ndo i = 1, 9\n{statement}\nend do\n\
                end\n"
        )
    };
    for (name, text) in [
        ("a.c", in_c("omp target teams distribute parallel for async", "a[i] = i;")),
        ("a.c", in_c("omp parallel for map(a)", "a[i] = i;")),
        ("a.c", in_c("omp parallel for depend(in : s)", "a[i] = i;")),
        ("a.c", in_c("omp target teams distribute map(fromto : a)", "a[i]++;")),
        ("a.c", in_c("acc parallel loop copyinout(a)", "a[i]++;")),
        ("a.c", in_c("acc parallel loop sync", "a[i]++;")),
        ("a.c", in_c("omp parallel for", "if (i < 9) { u = i; a[i] = u; }")),
        ("a.c", in_c("omp target teams distribute parallel for copyin(a) copyout(a)", "a[i]++;")),
        ("a.c", in_c("omp for", "printf(\"%d\", i);")),
        ("a.c", in_c("omp for", "a[a[i]] = i;")),
        ("a.c", in_c("acc parallel loop async(1) async(2)", "a[i]++;")),
        ("a.c", in_c("acc parallel loop default(none) copy(a)", "if (a[i]) u = i;")),
        ("a.c", in_c("omp paralel for", "a[i + 1] = a[i] + 1;").replace("< 999", "< 998")),
        ("a.c", in_c("omp target simd safelen(4) map(a)", "if (i > 3) a[i] = a[i - 4];")),
        ("a.c", in_c("omp parallel\n#pragma omp scope private(t)", "a[i] = t;")),
        ("a.f90", "use other\n!omp target map(misspelt)\nprint *, 1\n!omp end target\nend\n".to_owned()),
        ("a.c", in_c("omp for", "if (i) a[i] = a[i - 1] + 1;")),
        (
            "a.cpp",
            in_c("omp parallel for", "z += i;")
                .replace("  long", "  std::complex<double> z; long")
                .replace("stdio.h", "complex"),
        ),
        ("a.f90", fortran("real, pointer :: s", "omp parallel do", "s = s + a(i)")),
        ("a.f90", fortran("real :: t\nnamelist /group/ t", "omp parallel do", "t = i\na(i) = t")),
        ("a.f90", fortran("real :: s(3)", "acc parallel loop", "s = s + a(i)")),
        ("a.f90", fortran("", "omp parallel do ordered(1)", "!$omp ordered depend(source)")),
    ] {
        let sandbox = Sandbox::with(&[(name, &text)]);
        let findings = sandbox.json(&format!("{FIX} {name} --format json || test $? = 1"));
        assert!(findings[0].is_object() && sandbox.read(name) == text, "{findings}\n{}", sandbox.read(name));
    }
}

#[test]
fn a_new_spelling_waits_for_a_compiler_that_knows_it() {
    let text = in_c("omp parallel for ordered(1)", "\n#pragma omp ordered depend(source)\n");
    let config = "[check]\ncompiler = 'clang'\nflags = ['-fopenmp-version=52']";
    let sandbox = Sandbox::with(&[("a.c", &text), ("accinst.toml", config)]);
    sandbox.run(&format!("{FIX} a.c; clang-19 -fopenmp -fopenmp-version=52 -c a.c"));
    assert_contains(&sandbox.read("a.c"), "doacross(source:)");
}

#[test]
fn a_fix_holds_for_commas_conditional_lines_and_values_that_outlive_the_function() {
    let fortran = |directive: &str| {
        format!(
            "integer :: a(99), t, u\n{directive}\ndo i = 1, 99\nt = i\na(i) = t\nend do\nprint *, sum(a)\n\
                end\n"
        )
    };
    for (directive, wanted) in [
        ("!$omp parallel do shared(t), schedule(static)", "do schedule(static) private(t)\n"),
        ("!$omp parallel do &\n!$omp shared(t)", "!$omp private(t)\n"),
        (
            "!$omp parallel do &\n#ifdef MORE\n!$omp private(u) &\n#endif\n!$omp shared(a)",
            "shared(a) private(t)\n",
        ),
    ] {
        assert_contains(&mended("a.F90", &fortran(directive)), wanted);
    }
    let global = "#include <stdio.h>\nint t, a[99];\nvoid fill(void) {\n\
        #pragma omp parallel for\n  for (int i = 0; i < 99; i++) { t = i; a[i] = t; }\n}\n\
        int main(void) { fill(); printf(\"%d\", t); }\n";
    assert_contains(&mended("a.c", global), "lastprivate(t)");
}

//! Code that tree-sitter's grammars would misread without masks, and on which timers and findings must agree.

use crate::support::Sandbox;

/// The rules of the findings, and the status of each directive.
fn read(name: &str, text: &str) -> (Vec<String>, Vec<String>) {
    let sandbox = Sandbox::with(&[(name, text)]);
    let column = |command: &str, key: &str| {
        let rows = sandbox.json(&format!("accinst {command} {name} --format json || test $? = 1"));
        rows.as_array().unwrap().iter().map(|row| row[key].as_str().unwrap().to_owned()).collect()
    };
    (column("check", "rule"), column("list", "status"))
}

fn assert_finds_the_sum(name: &str, text: &str) {
    assert_eq!(read(name, text), (vec!["missing-reduction".into()], vec!["timed".into()]), "{text}");
}

#[test]
fn what_the_fortran_grammar_lacks_spoils_no_other_statement() {
    for (declaration, action) in [
        ("character class", "class = 'a'"),
        ("integer function, use", "function = use"),
        ("real p, q, r; common // p, /b/ q, /c/ r", "p = q"),
        ("character name*(n)", "call other(name, *10)"),
        ("real late", "late = 1; data late /2/"),
        ("", "REPORT(n)"),
    ] {
        let text = format!(
            "subroutine f(n, a, s)\ninteger n, i\nreal a(n), s\n{declaration}\n{action}\n\
             !$omp parallel do\ndo i = 1, n\ns = s + a(i)\nend do\n10 continue\nend\n"
        );
        assert_finds_the_sum("a.f90", &text);
    }
}

#[test]
fn blanks_mean_nothing_in_fixed_form() {
    let text = "      SUBROUTINEF(N,A,S)\n      REAL*8A(N),S,D1\n      INTE\n     &GERN,I\n      \
        IF(N.EQ.0)G O TO20\nC$OMP PARALLELDO\n      DO10I=1,N\n   10 S=S+A(I)\n   20 END\n";
    assert_finds_the_sum("a.f", text);
}

#[test]
fn unknown_macros_in_c_spoil_no_other_statement() {
    for (heading, statement) in [
        ("EXPORT double f(int n, double *RESTRICT a)", ""),
        ("double API f(int n, double *a)", "double _Complex z = 1; int k __attribute__((aligned(8)));"),
        ("double f(int n, double *a)", "EACH(k, n) { a[k] = 0; }"),
        ("double f(int n, double *a)", "double *b = ALLOCATE(double, n);"),
        ("double f(int n, double *a)", "TRACE(\"f\") int k = 0;"),
    ] {
        let text = format!(
            "#include \"absent.h\"\n{heading} {{\n  double s = 0;\n  {statement}\n\
             #pragma omp parallel for\n  for (int i = 0; i < n; i++) s += a[i];\n  return s;\n}}\n"
        );
        ["a.c", "a.cpp"].into_iter().for_each(|name| assert_finds_the_sum(name, &text));
    }
}

#[test]
fn a_block_construct_needs_no_end_directive_even_before_one_that_has_it() {
    let region = "!$omp parallel\nblock\n!$omp atomic\nx = x + 1\nend block\n";
    let (rules, statuses) = read("a.f90", &format!("x = 0\n{region}{region}!$omp end parallel\nend\n"));
    assert_eq!((rules.len(), statuses.iter().filter(|it| *it == "timed").count()), (0, 2));
}

#[test]
fn no_timer_parts_a_combined_directive_from_its_loop() {
    let directive = "#pragma omp task parallel for\n  for (int i = 0; i < n; i++)";
    let sandbox =
        Sandbox::with(&[("a.c", &format!("void f(int n, double *a) {{\n{directive} a[i] = 1;\n}}\n"))]);
    sandbox.run("accinst a.c -o out");
    assert!(sandbox.read("out/a.c").contains(directive), "{}", sandbox.read("out/a.c"));
}

#[test]
fn a_task_that_calls_what_only_a_directive_has_named_still_compiles() {
    let text = "subroutine f(n)\n!$omp declare target (init)\n!$omp task depend(out: n)\ncall init(n)\n\
        !$omp end task\nend\n";
    let build = "gfortran -fopenmp -c a.f90 && accinst a.f90 -o out && gfortran -fopenmp $(accinst flags \
        --cflags) -c out/a.f90";
    Sandbox::with(&[("a.f90", text)]).run(build);
}

#[test]
fn a_timed_function_starts_before_its_first_directive_of_either_model() {
    let text =
        "subroutine f(a)\nreal a(9)\n!$omp parallel do\ndo i = 1, 9\na(i) = 0\nend do\n!$acc wait\nend\n";
    let build =
        "accinst --time-functions a.f90 -o out && gfortran -fopenmp $(accinst flags --cflags) -c out/a.f90";
    Sandbox::with(&[("a.f90", text)]).run(build);
}

#[test]
fn a_heading_or_a_condition_that_the_grammar_lacks_spoils_no_loop() {
    for (heading, action) in [
        ("subroutine f(n, a, s, *)", ""),
        ("REAL_T function f(n, a, s)", ""),
        ("subroutine f(n, a, s)", "if (%loc(n) > 0) then\nend if"),
    ] {
        let text = format!(
            "{heading}\ninteger n, i\nreal a(n), s\n{action}\n\
             !$omp parallel do\ndo i = 1, n\ns = s + a(i)\nend do\nend\n"
        );
        assert_finds_the_sum("a.F90", &text);
    }
}

#[test]
fn a_function_whose_start_or_return_has_no_safe_place_is_not_timed() {
    for (definition, code) in [
        ("#define CHECK(x) if (x /= 0) return", "CHECK(n)"),
        ("#define INIT real q; q = 0", "INIT"),
        ("", "do 20 i = 1, n\n20 if (i > 1) return"),
    ] {
        let text = format!("{definition}\nsubroutine f(n)\n{code}\n!$omp barrier\nend\n");
        let rows =
            Sandbox::with(&[("a.F90", &text)]).json("accinst list --time-functions a.F90 --format json");
        assert_eq!(
            (&rows[0]["directive"], &rows[0]["status"]),
            (&"function".into(), &"skipped".into()),
            "{text}"
        );
    }
}

#[test]
fn valid_cpp_that_the_grammar_misreads_is_no_fault() {
    for (test, statement) in [
        ("i < std::get<0>(t)", ""),
        ("i < n >> 1", ""),
        ("i < n", "auto l = KOKKOS_LAMBDA(int k) { if (k) return; };"),
        ("i < n", "auto l = [=] DEVICE (int k) { if (k) return; };"),
        ("i < n", "if UNLIKELY (n) { g(); } else { h(); }"),
    ] {
        let text = format!(
            "namespace q VISIBLE(default) {{\nauto f(int n, Pair t) -> void {{\n\
             #pragma omp parallel for\nfor (int i = 0; {test}; i++) {{ {statement} }}\n}}\n}}\n"
        );
        assert_eq!(read("a.cpp", &text), (vec![], vec!["timed".into()]), "{text}");
    }
}

#[test]
fn no_timer_goes_where_a_macro_hides_a_statements_end_or_device_code() {
    for (text, status) in [
        ("void f(int n) {\n#pragma omp parallel\nIF_N(n) { g(); } else { h(); }\n}\n", "skipped"),
        ("auto f(int n) -> void {\n#pragma omp parallel\nLOG(n)\ng(2);\n}\n", "skipped"),
        (
            "#pragma omp declare target\nvoid f() NOEXCEPT {\n#pragma omp parallel\ng();\n}\n#pragma omp end declare target\n",
            "not-timed",
        ),
    ] {
        assert_eq!(read("a.cpp", text).1.last().unwrap(), status, "{text}");
    }
}

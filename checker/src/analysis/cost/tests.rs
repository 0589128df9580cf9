use std::path::Path;

use accinst_grammars::program::Surroundings;
use accinst_grammars::{Dialect, Source};

use super::loop_costs;

/// The cost of a file's one loop, such as `a[0] 01, b[0] 01 both ways; 2 x 01`, where digits stand for loops.
fn cost(name: &str, text: &str) -> Option<String> {
    let source = Source::scan(text.into(), Dialect::of_unit(Path::new(name)).unwrap()).unwrap();
    let cost = loop_costs(&source, &Surroundings::default()).pop()?;
    let digits = |loops: &[usize]| loops.iter().map(usize::to_string).collect::<String>();
    let ways = |is_both| if is_both { " both ways" } else { "" };
    let streams = cost.streams.iter();
    let streams =
        streams.map(|it| format!("{} {}{}", it.element, digits(&it.loops), ways(it.is_read_and_written)));
    let operations = cost.operations.iter().map(|(loops, count)| format!("{count} x {}", digits(loops)));
    let list = |items: Vec<String>, omits| items.join(", ") + if omits { " or more" } else { "" };
    Some(format!(
        "{}; {}",
        list(streams.collect(), cost.omits_bytes),
        list(operations.collect(), cost.omits_operations)
    ))
}

fn in_c(nest: &str) -> Option<String> {
    let head = "struct grid { int n; double *u; };\ndouble f(double); int g(void);\n\
        void run(int n, double *a, double *b, int *at, float m[][99], struct grid *p, double s) {";
    cost("a.c", &format!("{head}\n#pragma omp parallel for\n{nest}\n}}\n"))
}

fn in_fortran(nest: &str) -> Option<String> {
    let head = "subroutine run(n, a, b, at)\ninteger :: n, i, j, at(n)\nreal(8) :: a(n, n), b(n, n, 2)";
    cost("a.f90", &format!("{head}\n{nest}\nend\n"))
}

#[test]
fn each_element_counts_once_for_each_way_that_it_travels() {
    for (body, expected) in [
        ("a[i] = b[i] + s * b[i];", "b[0] 0, a[0] 0; 2 x 0"),
        ("a[i] += 2.0 / 3.0 * s;", "a[0] 0 both ways; 2 x 0"),
        ("{ a[i] = 1; b[i] = a[i]; }", "a[0] 0, b[0] 0; "),
        ("at[i] = at[i] * 2 + i;", "at[0] 0 both ways; "),
        ("a[i] = b[i - 1] + b[i + 1] + b[0];", "b[0] 0, a[0] 0; 2 x 0"),
        ("a[i] = b[2 * i] + b[2 * i + 1];", "b[0] 0, b[0] 0, a[0] 0; 1 x 0"),
        ("a[i] = b[i] + b[i + n];", "b[0] 0, b[0] 0, a[0] 0; 1 x 0"),
        ("p->u[i] = sqrt(s);", "(*p).u[0] 0; 1 x 0"),
        ("for (int j = 0; j < n; j++) a[i*n+j] = b[(i+1)*n+j-1] - b[i*n+j];", "b[0] 01, a[0] 01; 1 x 01"),
        ("for (int j = 0; j < 99; j++) m[i][j] = m[i][j] * b[j];", "m[0][0] 01 both ways, b[0] 1; 1 x 01"),
        ("{ double t[4]; for (int j = 0; j < 4; j++) t[j] = b[i + j]; a[i] = t[1]; }", "b[0] 0, a[0] 0; "),
        ("if (b[i] * s > 0) a[i] = s * s;", "b[0] 0 or more; 1 x 0 or more"),
        ("{ a[i] = s; if (s > 0) a[i] = 0; }", "a[0] 0; "),
    ] {
        assert_eq!(in_c(&format!("for (int i = 0; i < n; i++) {body}")).as_deref(), Some(expected), "{body}");
    }
}

#[test]
fn a_loop_that_is_not_understood_has_no_cost() {
    for body in [
        "a[i] = f(b[i]);",
        "a[at[i]] = 0;",
        "if (s > 0) a[at[i]] = 0; else b[i] = 1;",
        "a[i * i] = 0;",
        "for (int j = 0; j < at[i]; j++) a[i] += s;",
        "for (int j = 0; j < i; j++) a[i] += s;",
        "for (int j = 0; j < g(); j++) a[i] += s;",
        "for (int j = 0; j < UNSEEN; j++) a[i] += s;",
        "for (int j = 0; j < n; j++) { a[i] += s; j += at[i]; }",
        "for (int j = 0; j < n; j++) { a[i] += s; if (a[i] > 1) break; }",
        "{ if (b[i] < 0) continue; a[i] = s; }",
        "while (a[i] < 1) a[i] += s;",
        "{ double *row = a + i; row[0] = b[i]; }",
        "{ b[i] = *(a + i); }",
        "{\n#ifdef MORE\nb[i] = 0;\n#endif\na[i] = s; }",
    ] {
        assert_eq!(in_c(&format!("for (int i = 0; i < n; i++) {body}")), None, "{body}");
    }
    assert!(in_c("for (int i = 0; i < p->n; i++) a[i] = s;").is_some());
    assert_eq!(in_c("for (int i = 0; i < g(); i++) a[i] = s;"), None);
}

#[test]
fn a_bound_whose_macro_calls_a_function_in_some_build_is_not_repeated() {
    let file = |other: &str| {
        format!(
            "int g(void);\n#ifdef OTHER\n#define N {other}\n#else\n#define N 99\n#endif\n\
             void run(double *a) {{\n#pragma omp parallel for\nfor (int i = 0; i < N; i++) a[i] = 0;\n}}\n"
        )
    };
    assert_eq!(cost("a.c", &file("7")).as_deref(), Some("a[0] 0; "));
    assert_eq!(cost("a.c", &file("g()")), None);
}

#[test]
fn cpp_has_containers_and_operators_of_its_own() {
    let in_cpp = |limit: &str, body: &str| {
        let head = "typedef double Real; struct Count { int n; operator int(); };\n\
            void run(std::vector<Real> &v, std::map<int, Real> &m, Count count, std::shared_ptr<Count> p) {";
        cost(
            "a.cpp",
            &format!("{head}\n#pragma omp parallel for\nfor (int i = 0; i < {limit}; i++) {body}\n}}\n"),
        )
    };
    let scale = "v[i] *= Real(2);";
    assert_eq!(in_cpp("v.size()", scale).as_deref(), Some("v[0] 0 both ways; 1 x 0"));
    assert!(in_cpp("count.n", scale).is_some());
    for (limit, body) in [("count", scale), ("p->n", scale), ("m.size()", scale), ("9", "m[i] = 0;")] {
        assert_eq!(in_cpp(limit, body), None, "{limit}: {body}");
    }
}

#[test]
fn fortran_has_planes_masks_and_whole_arrays() {
    let concurrent =
        |header: &str, body: &str| in_fortran(&format!("do concurrent ({header})\n{body}\nend do"));
    let planes =
        concurrent("j = 1:n, i = 2:size(a, 1)", "a(i, j) = b(i, j, 1) + b(i - 1, j, 1) * b(i, j, 2)");
    assert_eq!(planes.as_deref(), Some("b 01, b 01, a 01; 2 x 01"));
    let masked = concurrent("i = 1:n, at(i) > 0", "a(i, 1) = 2 * a(i, 2)");
    assert_eq!(masked.as_deref(), Some("at 0 or more;  or more"));
    assert_eq!(concurrent("j = 1:n", "a(:, j) = 0"), None);
    assert_eq!(concurrent("j = 1:n", "a(1, j) = sum(b)"), None);
    assert_eq!(concurrent("j = 1:n", "a(1, j) = unseen(j)"), None);
}

//! Which loops may get another schedule. Each has one thread's private values in it, and either keeps them to
//! an iteration or does not.

use std::path::Path;

use accinst_checker::freedom;
use accinst_grammars::{Dialect, Source};

/// Whether the first directive that has `loop_word` is refused its schedule for what a thread carries.
fn carries(name: &str, text: &str, loop_word: &str) -> bool {
    let source = Source::scan(text.into(), Dialect::of_unit(Path::new(name)).unwrap()).unwrap();
    let clauses = freedom(&source, &Default::default(), text.find(loop_word).unwrap()).unwrap().clauses;
    match clauses[0].1 {
        Ok(_) => false,
        Err(reason) => reason.contains("carries") || panic!("{reason}:\n{text}"),
    }
}

fn in_c(before: &str, clauses: &str, body: &str, after: &str) -> bool {
    let text = format!(
        "void f(int n, double *a, double *b) {{\ndouble x = 0, y;\n#pragma omp parallel\n{{\n{before}\n\
            #pragma omp for {clauses}\nfor (int i = 0; i < n; i++) {{ {body} }}\n{after}\n}}\n}}\n"
    );
    carries("a.c", &text, "#pragma omp for")
}

#[test]
fn a_value_that_outlives_an_iteration_is_carried() {
    for (before, clauses, body, after) in [
        ("unsigned seed = 1;", "", "seed = seed * 5 + 1; a[i] = seed;", ""),
        ("unsigned seed = 1;", "", "a[i] = rand_r(&seed);", ""),
        ("double last = 0;", "", "a[i] = last; last = b[i];", ""),
        ("double base;", "", "if (i % 4 == 0) base = b[i]; a[i] = base;", ""),
        ("double t;", "", "t = b[i];", "#pragma omp atomic\nx += t;"),
        ("double h[2] = {0};", "", "h[1] = b[i]; a[i] = h[0]; h[0] = h[1];", ""),
        ("double h[2] = {0};", "", "for (int k = 0; k < 1; k++) h[k] = i; a[i] = h[1]; h[1] = i;", ""),
        ("double ring[2] = {0};", "", "ring[i % 2] = b[i]; a[i] = ring[(i + 1) % 2];", ""),
        ("double *sums = calloc(9, 8);", "", "sums[i % 9] += b[i];", "free(sums);"),
        ("double t = 0; for (int step = 0; step < 9; step++) { b[0] = t;", "", "t = a[i];", "}"),
        ("", "lastprivate(y)", "if (a[i] > 0) y = i;", ""),
        ("", "reduction(+ : x)", "x += b[i]; a[i] = x;", ""),
    ] {
        assert!(in_c(before, clauses, body, after), "{body}");
    }
}

#[test]
fn a_temporary_is_not() {
    for (before, clauses, body, after) in [
        ("double t;", "", "t = b[i]; a[i] = t * t;", "t = 1; b[0] = t;"),
        ("double t;", "", "if (b[i] > 0) t = 1; else t = 2; a[i] = t;", ""),
        ("double t; int k;", "", "t = 0; for (k = 0; k < 3; k++) t += b[k]; a[i] = t;", ""),
        ("double w[4];", "", "for (int k = 0; k < 4; k++) w[k] = b[i + k]; a[i] = w[0] + w[3];", ""),
        ("double w[2];", "", "w[0] = b[i]; w[1] = 1; for (int k = 0; k < 2; k++) a[i] += w[k];", ""),
        ("double *w = malloc(32);", "", "for (int k = 0; k < 4; k++) w[k] = k; a[i] = w[i % 4];", "free(w);"),
        ("double t;", "", "compute(&t); a[i] = t;", ""),
        ("double scale = 2;", "", "double t = scale; t += b[i]; a[i] = t;", ""),
        ("", "lastprivate(y)", "y = b[i];", ""),
        ("", "reduction(max : x)", "if (b[i] > x) x = b[i];", ""),
        ("", "reduction(+ : x)", "x = x + b[i];", ""),
    ] {
        assert!(!in_c(before, clauses, body, after), "{body}");
    }
}

#[test]
fn fortran_locals_and_arguments_of_an_orphaned_loop_are_each_threads_own() {
    let orphan = |body: &str| {
        let text = format!(
            "subroutine f(n, a, seed)\ninteger, intent(in) :: n\ninteger :: seed, i, k\n\
                real :: a(n), t, w(3)\nt = 0\n!$omp do\ndo i = 1, n\n{body}\nend do\nend\n"
        );
        carries("a.f90", &text, "!$omp do")
    };
    let carrying = ["t = t + 1\na(i) = t", "seed = i\na(i) = seed", "call next(seed, a(i))"];
    let free =
        ["t = i\na(i) = t + seed", "w(:) = i\ndo k = 1, 3\na(i) = a(i) + w(k)\nend do", "call fill(n, a(i))"];
    assert_eq!((carrying.map(orphan), free.map(orphan)), ([true; 3], [false; 3]));
}

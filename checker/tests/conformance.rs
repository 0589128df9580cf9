//! Restrictions of the specifications, each as a snippet with its legal neighbour. The verdicts are
//! model-labelled.
//!
//! `restrictions.txt` lists them under their rules. `«wrong|right»` marks where the two sides differ, and
//! ` ¦ ` or an indented line stands for a line break. Those under `legal` have only a right side.

use std::path::Path;

use accinst_checker::{Options, Severity, check};
use accinst_grammars::program::Surroundings;
use accinst_grammars::summary::Summary;
use accinst_grammars::{Dialect, Source};

const C_START: &str = "int g; void f(int n, int m, double *a, double s) { int i, j, k; double t, u[8]; ¦ ";
const FORTRAN_START: &str = "subroutine f(n, m, a, z) ¦ implicit none ¦ integer :: n, m, i, j, k ¦ \
    real :: a(n), z(*), s, t, u(8, 8) ¦ logical :: ok ¦ ";

/// A whole file. `LOOP` and `NEST` stand for one loop and for two, `#` for `#pragma`, and `$` for `!$`.
fn file(snippet: &str) -> (&'static str, String) {
    let is_fortran = snippet.contains('$');
    let (name, text) = match () {
        _ if !is_fortran => ("a.c", format!("{C_START}{snippet} ¦ }}")),
        _ if snippet.contains("subroutine") => ("a.f90", snippet.to_owned()),
        _ => ("a.f90", format!("{FORTRAN_START}{snippet} ¦ end")),
    };
    let (one, two) = match is_fortran {
        true => ("do i = 1, n ¦ end do", "do i = 1, n ¦ do j = 1, m ¦ end do ¦ end do"),
        false => ("for (i = 0; i < n; i++) ;", "for (i = 0; i < n; i++) for (j = 0; j < m; j++) ;"),
    };
    let text = text.replace("LOOP", one).replace("NEST", two).replace('$', "!$").replace('#', "#pragma ");
    (name, text.replace(" ¦ ", "\n") + "\n")
}

fn source(name: &str, text: &str) -> Source {
    Source::scan(text.as_bytes().to_vec(), Dialect::of_unit(Path::new(name)).unwrap()).unwrap()
}

fn errors(snippet: &str) -> Vec<&'static str> {
    let (name, text) = file(snippet);
    let source = source(name, &text);
    let mut surroundings = Surroundings::default();
    surroundings.missing = source.includes().iter().collect();
    let findings = check(&source, &surroundings, &Options::default()).findings;
    let mut rules: Vec<_> =
        findings.iter().filter(|it| it.severity == Severity::Error).map(|it| it.rule).collect();
    rules.dedup();
    rules
}

/// A snippet's wrong side and its right side.
fn sides(snippet: &str) -> (String, String) {
    let (mut wrong, mut right) = (String::new(), String::new());
    for (at, piece) in snippet.split(['«', '»']).enumerate() {
        let (one, other) = if at % 2 == 1 { piece.split_once('|').unwrap() } else { (piece, piece) };
        wrong += one;
        right += other;
    }
    (wrong, right)
}

#[test]
fn each_restriction_is_enforced_and_its_neighbour_accepted() {
    let (mut rule, mut failures) = ("", Vec::new());
    for entry in include_str!("restrictions.txt").replace("\n    ", " ¦ ").lines() {
        if let Some(name) = entry.strip_prefix("== ") {
            rule = accinst_checker::RULES.iter().find(|it| it.name == name).map_or("", |it| it.name);
            assert!(!rule.is_empty() || name == "legal", "{name}");
        } else if !entry.is_empty() {
            let (wrong, right) =
                if rule.is_empty() { (String::new(), entry.to_owned()) } else { sides(entry) };
            let found = (errors(&wrong), errors(&right));
            if found != (Vec::from_iter((!rule.is_empty()).then_some(rule)), Vec::new()) {
                failures.push(format!("{rule}: {entry}\n  gives {found:?}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_level_of_a_routine_is_known_through_its_module() {
    let module = source("m.f90", "module m\ncontains\nsubroutine g\n!$acc routine worker\nend\nend\n");
    let summary = Summary::of(&module, &Surroundings::default());
    let mut surroundings = Surroundings::default();
    surroundings.modules = summary.modules.iter().collect();
    let rules = |level: &str| -> Vec<_> {
        let text = format!("use m\n!$acc parallel loop {level}\ndo i = 1, 9\ncall g\nend do\nend\n");
        let findings = check(&source("a.f90", &text), &surroundings, &Options::default()).findings;
        findings.iter().map(|it| it.rule).collect()
    };
    assert_eq!((rules("vector"), rules("gang")), (vec!["loop-level-order"], vec![]));

    let repeated = |level: &str| {
        let text = format!("use m\n!$acc routine(g) {level}\ncall g\nend\n");
        let findings = check(&source("a.f90", &text), &surroundings, &Options::default()).findings;
        findings.iter().any(|it| it.rule == "conflicting-routine")
    };
    assert!(repeated("seq") && !repeated("worker"));
}

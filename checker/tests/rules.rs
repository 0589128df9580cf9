//! Every rule on its own example, and on the files in `cases`, whose expectations are model-labelled.
//!
//! Line 1 of a file in `cases/bad` gives the least severity and the lines of its one mistake. A name that
//! starts with `RULE--` gives the rule too. A file in `cases/good` has no error and no warning.

use std::fs;
use std::path::{Path, PathBuf};

use accinst_checker::{
    Behaviour, Compiler, Finding, Options, RULES, Severity, add_program_findings, apply, check,
    check_program, suppress,
};
use accinst_grammars::program::Surroundings;
use accinst_grammars::tables::Version;
use accinst_grammars::{Dialect, Source};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

fn source(name: &str, text: &[u8]) -> Source {
    Source::scan(text.to_vec(), Dialect::of_unit(Path::new(name)).unwrap()).unwrap()
}

fn findings_with(name: &str, text: &[u8], options: &Options) -> Vec<Finding> {
    let source = source(name, text);
    let mut surroundings = Surroundings::default();
    surroundings.missing = source.includes().iter().collect();
    let (mut findings, behaviour) =
        (check(&source, &surroundings, options).findings, Behaviour::of(&source, &surroundings, options));
    add_program_findings(
        &source,
        options,
        &mut findings,
        check_program(&[(Path::new(name), &behaviour)], false),
    );
    findings
}

fn findings(name: &str, text: impl AsRef<[u8]>) -> Vec<Finding> {
    findings_with(name, text.as_ref(), &Options::default())
}

/// Each finding's rule and line.
fn summary(name: &str, text: impl AsRef<[u8]>) -> Vec<(&'static str, usize)> {
    let line = |finding: &Finding| text.as_ref()[..finding.span.start].split(|&byte| byte == b'\n').count();
    findings(name, &text).iter().map(|finding| (finding.rule, line(finding))).collect()
}

fn cases(kind: &str) -> Vec<(String, String)> {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(kind);
    let read = |path: PathBuf| {
        (path.file_name().unwrap().to_str().unwrap().to_owned(), fs::read_to_string(path).unwrap())
    };
    let mut cases: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| read(entry.unwrap().path())).collect();
    cases.sort();
    assert!(cases.len() > 10);
    cases
}

#[test]
fn each_rule_finds_its_example_and_accepts_the_mend() {
    for rule in RULES {
        let side = |dropped: char| {
            let lines = rule.example.lines().skip(1).filter(|line| !line.starts_with(dropped));
            let code: String = lines.map(|line| format!("{}\n", &line[1..])).collect();
            match () {
                _ if code.contains("SUBROUTINE") => ("a.f", code),
                _ if code.contains("!$") || code.contains("subroutine") => ("a.f90", code),
                _ if code.contains("main(") => ("a.c", code),
                _ => (
                    if code.contains("std::") || code.contains("throw") { "a.cpp" } else { "a.c" },
                    format!(
                        "void f(int n, int m, double *a, double *b, double s) {{\n\
                         int i, j; double t;\n{code}}}\n"
                    ),
                ),
            }
        };
        let mut options = Options::default();
        options.openmp = (rule.name == "too-new").then_some(Version(45));
        let rules = |(name, code): (&str, String)| -> Vec<_> {
            let found = findings_with(name, code.as_bytes(), &options).into_iter();
            found
                .filter(|it| it.severity > Severity::Hint || it.rule == rule.name)
                .map(|it| it.rule)
                .collect()
        };
        assert_eq!(rules(side('+')), [rule.name]);
        assert_eq!(rules(side('-')), [""; 0], "after mending {}", rule.name);
    }
}

#[test]
fn each_bad_case_is_found() {
    let is_found = |(name, text): &(String, String)| {
        let words: Vec<&str> = text.lines().next().unwrap().split([' ', '-']).skip(2).collect();
        let lines = words[1].parse::<usize>().unwrap()..=words[words.len() - 1].parse().unwrap();
        let least =
            [Severity::Hint, Severity::Warning, Severity::Error].into_iter().find(|it| it.name() == words[0]);
        findings(name, text).iter().zip(summary(name, text)).any(|(finding, (rule, line))| {
            Some(finding.severity) >= least
                && lines.contains(&line)
                && name.split_once("--").is_none_or(|it| it.0 == rule)
        })
    };
    let missed: Vec<_> = cases("bad")
        .into_iter()
        .filter(|case| !is_found(case))
        .map(|(name, text)| (summary(&name, text), name))
        .collect();
    assert!(missed.is_empty(), "{missed:?}");
}

#[test]
fn no_good_case_is_flagged() {
    let flagged = cases("good")
        .into_iter()
        .flat_map(|(name, text)| findings(&name, text).into_iter().map(move |it| (name.clone(), it)));
    let flagged: Vec<_> =
        flagged.filter(|(_, it)| it.severity > Severity::Hint).map(|(name, it)| (name, it.message)).collect();
    assert!(flagged.is_empty(), "{flagged:#?}");
}

#[test]
fn files_as_people_save_them_give_the_same_findings() {
    for (name, text) in cases("bad").into_iter().chain(cases("good")) {
        let (first, rest) = text.split_once('\n').unwrap();
        let mut variants = vec![
            text.replace('\n', "\r\n").into_bytes(),
            format!("\u{feff}{text}").into_bytes(),
            [first.as_bytes(), b" caf\xe9\n", rest.as_bytes()].concat(),
            text.trim_end().as_bytes().to_vec(),
        ];
        if name.ends_with(".f90") || name.ends_with(".f") {
            variants.extend([text.to_uppercase().into_bytes(), text.to_lowercase().into_bytes()]);
        }
        for variant in variants {
            assert_eq!(
                summary(&name, &variant),
                summary(&name, &text),
                "{}",
                String::from_utf8_lossy(&variant)
            );
        }
    }
}

#[test]
fn fixes_settle_and_bring_no_new_error() {
    let mut mended = 0;
    for (name, original) in cases("bad") {
        let mut text = original.clone().into_bytes();
        let settles = (0..5).any(|_| {
            let found = findings(&name, &text);
            let applied;
            (text, applied) = apply(&text, found.iter().filter_map(|it| Some(&it.fix.as_ref()?.edit)));
            applied == 0
        });
        let errors =
            |text: &[u8]| findings(&name, text).iter().filter(|it| it.severity == Severity::Error).count();
        assert!(
            settles && errors(&text) <= errors(original.as_bytes()),
            "{name}:\n{}",
            String::from_utf8_lossy(&text)
        );
        mended += usize::from(text != original.as_bytes() && findings(&name, &text).is_empty());
    }
    assert!(mended >= 15, "{mended}");
}

#[test]
fn a_suppression_silences_any_finding_and_nothing_else() {
    for (name, text) in cases("bad") {
        let found = findings(&name, &text);
        let (suppressed, _) = apply(text.as_bytes(), [&suppress(&source(&name, text.as_bytes()), &found[0])]);
        let others = |found: &[Finding], rule| found.iter().filter(|it| it.rule != rule).count();
        let after = findings(&name, &suppressed);
        assert!(after.len() < found.len(), "{}", String::from_utf8_lossy(&suppressed));
        assert_eq!(others(&after, found[0].rule), others(&found, found[0].rule), "{name}");
    }
}

#[test]
fn half_typed_code_hides_nothing_in_the_next_function() {
    let later_c = "\nvoid later(int n, double *a, double s)\n{\n\
        #pragma omp parallel for\n  for (int i = 0; i < n; i++) s += a[i];\n#pragma omp barier\n}\n";
    let later_fortran = "\nsubroutine later(n, a, s)\n  real :: a(n)\n  !$omp parallel do\n  do i = 1, \
        n\n    s = s + a(i)\n  end do\n  !$omp barier\nend subroutine\n";
    let shared = cases("bad")
        .into_iter()
        .chain(cases("good"))
        .filter(|(name, text)| !name.contains("--") && !name.ends_with(".f") && !text.contains("#if"));
    for (name, text) in shared {
        let lines: Vec<&str> = text.lines().collect();
        for (at, line) in lines.iter().enumerate().take(lines.len() - 1).skip(1) {
            for kept in [0, line.len() / 2, line.len().saturating_sub(1)] {
                let edited = [&lines[..at], &[&line[..kept]], &lines[at + 1..]].concat().join("\n");
                let whole = edited.clone() + if name.ends_with(".f90") { later_fortran } else { later_c };
                let later: Vec<_> = findings(&name, &whole)
                    .into_iter()
                    .filter(|it| it.span.start > edited.len())
                    .map(|it| it.rule)
                    .collect();
                assert_eq!(later, ["missing-reduction", "unknown-directive"], "{whole}");
            }
        }
    }
}

#[test]
fn no_splice_of_cases_makes_a_rule_panic_or_point_outside_the_file() {
    let all: Vec<_> = cases("bad").into_iter().chain(cases("good")).collect();
    let pieces = prop::collection::vec((0..all.len(), 0..900usize, 0..400usize), 1..8);
    let run = |pieces: Vec<(usize, usize, usize)>| {
        let piece = |&(case, from, length): &(usize, usize, usize)| {
            all[case].1.bytes().skip(from % all[case].1.len()).take(length)
        };
        let text: Vec<u8> = pieces.iter().flat_map(piece).collect();
        for name in ["a.c", "a.cpp", "a.F90", "a.f"] {
            for finding in findings(name, &text) {
                let related = finding.related.iter().map(|it| &it.span);
                for span in related.chain([&finding.span]).chain(finding.fix.as_ref().map(|it| &it.edit.span))
                {
                    prop_assert!(text.get(span.clone()).is_some(), "{finding:?}");
                }
            }
        }
        Ok(())
    };
    TestRunner::deterministic().run(&pieces, run).unwrap();
}

#[test]
fn deep_and_long_code_is_passed_over_without_a_crash() {
    let many = |text: &str| text.repeat(5000);
    let c = [
        many("{") + &many("}"),
        format!("a = {}1{};", many("("), many(")")),
        format!("a = 1{};", many("+a")),
        many("if (a) ") + ";",
        many("#pragma omp task\n") + ";",
    ];
    for body in c {
        let text = format!("void f(int a) {{\n{body}\n}}\nvoid g(void) {{\n#pragma omp barier\n}}\n");
        assert_eq!(findings("a.cpp", text).last().unwrap().rule, "unknown-directive");
    }
    for body in [
        many("do\n") + &many("end do\n"),
        format!("a = {}1{}\n", many("-("), many(")")),
        many("if (a) ") + "stop\n",
    ] {
        let text = format!("subroutine f\n{body}end\nsubroutine g\n!$omp barier\nend\n");
        assert_eq!(findings("a.f90", text).last().unwrap().rule, "unknown-directive");
    }
}

#[test]
fn a_finding_must_hold_in_every_branch_that_has_it() {
    let with = |declaration: &str| {
        let text = format!(
            "void f(void) {{\n{declaration}\n#ifdef WIDE\n#pragma omp parallel private(t)\n;\n#endif\n}}\n"
        );
        findings("a.c", text).len()
    };
    assert_eq!((with("int u;"), with("#ifdef BIG\nint t;\n#endif")), (1, 0));
    assert_eq!(summary("a.c", "#if 0\n#pragma omp barier\n#pragma opm barrier\n#endif\n"), []);
    assert_eq!(summary("a.c", "#define N 2\nvoid f(void) {\n#if N > 2\n#pragma omp barier\n#endif\n}\n"), []);
}

#[test]
fn checking_the_edited_procedure_alone_gives_the_findings_of_the_whole() {
    let whole =
        |name: &str, text: &[u8]| check(&source(name, text), &Surroundings::default(), &Options::default());
    let pieces = [
        "",
        "\n",
        "x",
        "(",
        "}",
        "{",
        "end\n",
        "end do\n",
        "s = s + 1\n",
        "!$omp barrier\n",
        "#pragma omp single\n",
        "contains\n",
        "/*",
        "&\n",
    ];
    let edits =
        prop::collection::vec((0..100_000usize, 0..10usize, prop::sample::select(pieces.to_vec())), 1..4);
    let in_part = std::cell::Cell::new(0);
    for (name, extension) in [("a.c", ".c"), ("a.f90", ".f90")] {
        let shared = cases("bad").into_iter().filter(|(name, _)| {
            name.ends_with(extension) && name.starts_with("omp-") && !name.contains("--")
        });
        let rename = |(at, (_, text)): (usize, (String, String))| {
            ["stage", "relax", "evolve", "smooth"]
                .iter()
                .fold(text, |text, it| text.replace(it, &format!("{it}{at}")))
        };
        let original: String = shared.take(6).enumerate().map(rename).collect();
        let run = |edits: Vec<(usize, usize, &str)>| {
            let (mut old, mut checked) = (original.clone(), whole(name, original.as_bytes()));
            for (at, length, piece) in edits {
                // Every other edit is on a procedure's first line.
                let headings: Vec<usize> = old
                    .match_indices("subroutine ")
                    .chain(old.match_indices("void "))
                    .map(|it| it.0)
                    .collect();
                let aimed = headings.get(at / 64 % headings.len().max(1)).filter(|_| at % 2 == 0);
                let (mut new, start) =
                    (old.clone(), aimed.map_or(at, |heading| heading + at / 2 % 32) % old.len());
                new.replace_range(start..old.len().min(start + length), piece);
                let updated =
                    checked.updated(old.as_bytes(), new.as_bytes(), |text| Some(whole(name, &text)));
                (checked, old) = (whole(name, new.as_bytes()), new);
                in_part.set(in_part.get() + usize::from(updated.is_some()));
                prop_assert!(updated.is_none_or(|it| it.findings == checked.findings), "{old}");
            }
            Ok(())
        };
        TestRunner::deterministic().run(&edits, run).unwrap();
    }
    assert!(in_part.get() > 200, "{in_part:?}");
}

#[test]
fn a_reduction_is_offered_for_what_a_function_does_and_not_for_its_name() {
    let offered = |definition: &str, function: &str| {
        let text = format!(
            "{definition}\nvoid f(int n, double *a, double s) {{\n#pragma omp parallel for\n\
             for (int i = 0; i < n; i++) s = {function}(s, a[i]);\n}}\n"
        );
        findings("a.c", text).remove(0).fix.map(|fix| fix.edit.text)
    };
    let least = Some(" reduction(min: s)".to_owned());
    assert_eq!(offered("", "fmin"), least);
    assert_eq!(offered("double lower(double a, double b) { return a > b ? b : a; }", "lower"), least);
    assert_eq!(offered("double minus(double a, double b);", "minus"), None);
    assert_eq!(offered("double min(double a, double b) { return a - b; }", "min"), None);
}

#[test]
fn what_excuses_an_access_counts_however_far_away_it_is() {
    let rules = |before: &str, after: &str| {
        let text = format!(
            "void f(int n, double *a, double s) {{\n#pragma omp parallel for\n\
             for (int i = 0; i < n; i++) {{\n{before} s += a[i]; {after}\n}}\n}}\n"
        );
        findings("a.c", text).iter().map(|it| it.rule).collect::<Vec<_>>()
    };
    let work = "a[i] += 1;\n".repeat(1000);
    assert_eq!(rules(&work, ""), ["missing-reduction"]);
    assert_eq!(rules(&format!("omp_set_lock(0);\n{work}"), "omp_unset_lock(0);"), [""; 0]);
    let arms = "else if (n < 0) {}\n".repeat(20);
    assert_eq!(rules(&format!("if (i == 0) {{}}\n{arms}else"), ""), rules("if (i == 0) {} else", ""));
}

#[test]
fn a_directive_with_many_clauses_is_read_as_one_with_few() {
    let each = |text: &str| (0..50).map(|at| text.replace('@', &at.to_string())).collect::<String>();
    let text = format!(
        "void f(int n) {{\n{}\n#pragma omp parallel {} default(none)\nv0 = n;\n}}\n",
        each("int v@; "),
        each("private(v@) ")
    );
    assert_eq!(summary("a.c", text), [("default-none", 4)]);
}

#[test]
fn the_legal_neighbour_of_a_hint_has_no_such_hint() {
    for (name, text) in cases("good") {
        let Some((rule @ ("strided-access" | "line-too-long"), _)) = name.split_once("--") else { continue };
        assert!(findings(&name, text).iter().all(|it| it.rule != rule), "{name}");
    }
}

#[test]
fn the_line_limit_follows_the_compiler_and_its_flags() {
    let text = format!("subroutine s(a)\nreal :: a(9)\n!$acc update{}self(a)\nend\n", " ".repeat(130));
    let level = |compiler, flags: &[&str]| {
        let mut options = Options::default();
        (options.compiler, options.flags) = (compiler, flags.iter().map(|it| it.to_string()).collect());
        let found = findings_with("a.f90", text.as_bytes(), &options);
        found.iter().find(|it| it.rule == "line-too-long").map(|it| it.severity)
    };
    assert_eq!(level(None, &[]), Some(Severity::Hint));
    assert_eq!(level(Some(Compiler::Gcc), &["-std=f2008"]), Some(Severity::Warning));
    assert_eq!(level(None, &["-ffree-line-length-none", "-ffree-line-length-140"]), Some(Severity::Warning));
    assert_eq!(level(None, &["-std=f2008", "-ffree-line-length-none"]), None);
    assert_eq!(level(None, &["-ffree-line-length-0"]), None);
    assert_eq!(level(None, &["-ffree-line-length-200"]), None);
    assert_eq!(level(Some(Compiler::Nvhpc), &[]), None);
}

#[test]
fn a_private_fix_depends_on_what_contained_procedures_name() {
    let has_fix = |statement: &str| {
        let text = format!(
            "program p\nreal :: x, y, a(9)\n!$omp parallel do\ndo i = 1, 9\nx = i\ncall g()\na(i) = x\n\
             end do\ncontains\nsubroutine g()\n{statement}\nend subroutine\nend\n"
        );
        findings("a.f90", text).iter().find(|it| it.rule == "missing-private").unwrap().fix.is_some()
    };
    assert!(has_fix("print *, y"));
    assert!(!has_fix("print *, x"));
}

//! Compilers as oracles for the tables: every clause is tried on every executable directive.

use std::collections::BTreeSet;

use accinst_grammars::tables::{ClauseSpec, Items, Leaf, Presence, Version, clauses_of, name_of};
use accinst_grammars::{Association, Class, Language, Model};

use crate::support::Sandbox;

/// Pairs that a compiler takes and the specification does not, as the starts or ends of `directive: clause`.
const LAXITIES: &[&str] = &[
    "distribute simd: copyin",
    "distribute simd: default",
    "distribute simd: num_threads",
    "distribute simd: ordered",
    "distribute simd: proc_bind",
    "distribute simd: schedule",
    "target simd: num_threads",
    "target simd: proc_bind",
    "target simd: schedule",
    "target simd: shared",
    "target parallel loop: copyin",
    "distribute parallel for: copyin",
    "distribute parallel for simd: copyin",
];

/// Pairs that the specification allows and no compiler here takes, at least with no other clause beside them.
const GAPS: &[&str] = &[
    ": device_type",
    "critical: hint",
    "atomic: fail",
    "atomic: weak",
    "task: affinity",
    "target loop:",
    "distribute parallel for: linear",
];

fn sample(clause: &ClauseSpec, directive: &str) -> String {
    let argument = match (clause.name, clause.takes.items) {
        ("map", _) if directive.contains("exit") => "from: x",
        ("map", _) => "to: x",
        ("depend", _) if directive != "ordered" => "in: x",
        ("reduction" | "in_reduction" | "task_reduction", _) => "+: x",
        ("copyin" | "copyprivate", _) => "own",
        (
            "aligned" | "is_device_ptr" | "use_device_ptr" | "deviceptr" | "attach" | "detach" | "use_device",
            _,
        ) => "p",
        ("defaultmap", _) => "tofrom: scalar",
        ("device_type" | "dtype", Items::Free) => "*",
        _ if clause.takes.presence != Presence::Required => return clause.name.to_owned(),
        (_, Items::Variables) => "x",
        (_, Items::Keyword(words)) => words.iter().next().unwrap(),
        _ => "1",
    };
    format!("{}({argument})", clause.name)
}

/// One function for each pair, each four lines long, and whether the tables allow the pair by `version`.
fn matrix(model: Model, version: Version) -> (String, Vec<(String, bool)>) {
    let (mut code, mut pairs) = ("int own;\n#pragma omp threadprivate(own)\n".to_owned(), Vec::new());
    let is_tried = |chain: &Vec<&Leaf>| {
        chain.iter().all(|leaf| leaf.since <= version && leaf.association != Association::Declaration)
            && !matches!(
                chain[0].class,
                Class::Information | Class::Variant | Class::Cancellation | Class::Device
            )
            && !matches!(chain[0].name, "cache" | "ordered")
    };
    let chains: Vec<_> = model.chains(Language::C).into_iter().filter(is_tried).collect();
    // Clang 19 loops for ever on some clauses of the other directives.
    let known: BTreeSet<&str> = chains.iter().flat_map(|chain| clauses_of(chain)).map(|it| it.0).collect();
    for chain in chains {
        let name = name_of(&chain);
        let is_plain = |row: &&ClauseSpec| {
            model.clause(row.name, &chain) == Some(*row)
                && known.contains(row.name)
                && row.since <= version
                && row.stands_for.is_none()
                && !matches!(
                    row.name,
                    "allocate"
                        | "detach"
                        | "for"
                        | "do"
                        | "parallel"
                        | "sections"
                        | "taskgroup"
                        | "simd"
                        | "uses_allocators"
                )
        };
        for row in model.clauses().iter().filter(is_plain) {
            let needed = chain[0].needs.iter().next().filter(|_| !chain[0].needs.contains(row.name));
            let needed = needed
                .map(|it| sample(model.clause(it, &chain).unwrap(), &name).replace('x', "y"))
                .unwrap_or_default();
            let body = match (chain[chain.len() - 1].name, row.name) {
                ("sections", _) => "{ y++; }",
                ("atomic", "read" | "write") => "y = x;",
                ("atomic", "capture") => "y = x++;",
                ("atomic", "compare") => "x = x < y ? y : x;",
                ("atomic", _) => "x++;",
                _ => "for (int i = 0; i < 9; i++) ;",
            };
            let directive = format!("#pragma {} {name} {needed} {}", model.sentinel(), sample(row, &name));
            code += &format!("void f{}(int x, int y, int *p) {{\n{directive}\n{body}\n}}\n", pairs.len());
            let is_allowed =
                clauses_of(&chain).any(|(clause, since, _)| clause == row.name && since <= version);
            pairs.push((format!("{name}: {}", row.name), is_allowed));
        }
    }
    (code, pairs)
}

/// The pairs for which a command's output has an error that `pattern` matches.
fn rejected(sandbox: &Sandbox, command: &str, pattern: &str) -> BTreeSet<usize> {
    let output = sandbox
        .run(&format!("{{  {command} 2>&1 || true; }} | grep -E '^a.c:[0-9]+:.*{pattern}' | cut -d: -f2"))
        .stdout;
    output.lines().map(|line| (line.parse::<usize>().unwrap() - 3) / 4).collect()
}

fn compare(model: Model, version: Version, compilers: &[&str]) {
    let (code, pairs) = matrix(model, version);

    let sandbox = Sandbox::with(&[("a.c", &code)]);
    // These rules judge a sample's variable and its surroundings, of which the tables say nothing.
    let check = "accinst check a.c --format gcc 2>&1 | grep -vE 'unmet-requirement|bad-list-item'";
    let ours = rejected(&sandbox, check, "error");
    let theirs: Vec<_> = compilers
        .iter()
        .map(|it| rejected(&sandbox, &format!("{it} -fsyntax-only a.c"), "(error|extra tokens)"))
        .collect();
    let listed = |list: &[&str], pair: &str| list.iter().any(|it| pair.ends_with(it) || pair.starts_with(it));
    let (mut false_errors, mut unconfirmed) = (Vec::new(), Vec::new());
    for (index, (pair, is_allowed)) in pairs.iter().enumerate() {
        let is_taken = theirs.iter().any(|rejected| !rejected.contains(&index));
        false_errors.extend(
            (ours.contains(&index) && (is_taken || *is_allowed) && !listed(LAXITIES, pair)).then_some(pair),
        );
        unconfirmed.extend((*is_allowed && !is_taken && !listed(GAPS, pair)).then_some(pair));
    }
    assert!(ours.len() > pairs.len() / 2);
    assert!(false_errors.is_empty() && unconfirmed.is_empty(), "{false_errors:?}\n{unconfirmed:?}");
}

#[test]
fn the_openmp_tables_agree_with_gcc_and_clang() {
    let newest = std::env::var("NEWEST_GCC").map_or("gcc".to_owned(), |folder| format!("{folder}/gcc"));
    compare(
        Model::OpenMp,
        Version(51),
        &[&format!("{newest} -fopenmp"), "clang-19 -fopenmp -fopenmp-version=51 -ferror-limit=0"],
    );
}

#[test]
fn the_openacc_tables_agree_with_gcc() {
    compare(Model::OpenAcc, Version(26), &["gcc -fopenacc"]);
}

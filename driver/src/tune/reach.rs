//! Finds the code that asks which thread it is on, or that has a `nowait`, through calls and macros in all the sources.

use std::collections::HashSet;

use accinst_grammars::{Source, Span};
use bstr::ByteSlice;

use crate::check::Prepared;

const THREAD_WORDS: [&str; 13] = [
    "omp_get_thread_num",
    "omp_get_num_threads",
    "omp_get_team_num",
    "omp_get_num_teams",
    "omp_get_ancestor_thread_num",
    "omp_get_team_size",
    "pthread_self",
    "gettid",
    "thread_local",
    "_Thread_local",
    "__thread",
    "threadprivate",
    "__pgi_gangidx",
];

/// All that share a name count as one, so it errs on the side of caution.
pub(super) struct Reach {
    knows_thread: HashSet<String>,
    has_nowait: HashSet<String>,
}

fn words(text: &[u8]) -> impl Iterator<Item = String> {
    text.split(|it| !it.is_ascii_alphanumeric() && *it != b'_')
        .filter(|it| !it.is_empty())
        .map(|it| it.to_str_lossy().into_owned())
}

fn spellings(name: &str, source: &Source) -> Vec<String> {
    [name.to_owned()]
        .into_iter()
        .chain(source.dialect().language.is_fortran().then(|| name.to_lowercase()))
        .collect()
}

/// The identifiers of some code, and `nowait` if it has that.
fn mentions(source: &Source, span: Span) -> HashSet<String> {
    let has_nowait = source.text()[span.clone()].to_ascii_lowercase().contains_str("nowait");
    source.identifiers(span).into_iter().chain(has_nowait.then(|| "nowait".to_owned())).collect()
}

/// A file's lines, each with its continuations. Fortran's are in lower case.
fn statements(source: &Source) -> Vec<Vec<u8>> {
    let (mut all, mut is_open) = (Vec::<Vec<u8>>::new(), false);
    let text = if source.dialect().language.is_fortran() {
        source.text().to_ascii_lowercase()
    } else {
        source.text().to_vec()
    };
    for line in text.lines() {
        let is_fixed_continuation = (line.starts_with(b"     ") || line.get(1..5) == Some(b"$omp"))
            && line.get(5).is_some_and(|it| !b" 0".contains(it));
        match all
            .last_mut()
            .filter(|_| is_open || (is_fixed_continuation && source.dialect().language.is_fortran()))
        {
            Some(last) => last.extend([b" ", line].concat()),
            None => all.push(line.to_vec()),
        }
        is_open = [b'&', b'\\'].iter().any(|end| line.trim_ascii_end().ends_with(&[*end]));
    }
    all
}

/// The variables that each thread has its own of, with the members of such common blocks.
fn per_thread(statements: &[Vec<u8>]) -> HashSet<String> {
    let listed = |it: &Vec<u8>| {
        it.split_once_str("threadprivate")
            .or_else(|| it.split_once_str("hread_local"))
            .or_else(|| it.split_once_str("__thread"))
            .map(|(_, rest)| {
                words(rest.split(|it| b"=[".contains(it)).next().unwrap_or_default()).collect::<Vec<_>>()
            })
    };
    let types = [
        "omp", "static", "extern", "const", "int", "long", "unsigned", "char", "float", "double", "struct",
        "std", "common",
    ];
    let mut names: HashSet<String> = statements.iter().filter_map(listed).flatten().collect();
    let blocks = statements.iter().filter(|it| it.trim_ascii_start().starts_with(b"common"));
    let members: Vec<String> = blocks
        .filter(|it| words(it).nth(1).is_some_and(|block| names.contains(&block)))
        .flat_map(|it| words(it))
        .collect();
    names.extend(members);
    names.retain(|name| !types.contains(&name.as_str()));
    names
}

impl Reach {
    pub(super) fn new(files: &[&Prepared]) -> Reach {
        // The names that each function or macro goes by, and those that it mentions.
        let (mut definitions, mut all_statements) =
            (Vec::<(Vec<String>, HashSet<String>)>::new(), Vec::new());
        let mut seen = HashSet::new();
        for prepared in files {
            let headers = prepared.surroundings().headers;
            for source in headers
                .iter()
                .copied()
                .chain([prepared.source()])
                .filter(|it| seen.insert(xxhash_rust::xxh3::xxh3_64(it.text())))
            {
                let functions = source.outline(&headers).map(|it| it.functions).unwrap_or_default();
                definitions.extend(functions.into_iter().map(|it| {
                    (
                        it.called_as
                            .iter()
                            .flat_map(|name| [name.clone(), name.trim_end_matches('_').to_owned()])
                            .collect(),
                        mentions(source, it.span),
                    )
                }));
                definitions.extend(source.macros().map(|(name, text)| {
                    (spellings(name, source), words(text).flat_map(|it| spellings(&it, source)).collect())
                }));
                all_statements.extend(statements(source));
            }
        }
        let closure = |mut names: HashSet<String>| loop {
            let reached = definitions.iter().filter(|(_, mentioned)| !mentioned.is_disjoint(&names));
            let new: Vec<String> =
                reached.flat_map(|(own, _)| own).filter(|it| !names.contains(*it)).cloned().collect();
            if new.is_empty() {
                return names;
            }
            names.extend(new);
        };
        Reach {
            knows_thread: closure(
                THREAD_WORDS.into_iter().map(str::to_owned).chain(per_thread(&all_statements)).collect(),
            ),
            has_nowait: closure(["nowait".to_owned()].into()),
        }
    }

    /// A name in the code by which it may depend on which thread runs it.
    pub(super) fn thread_sign(&self, source: &Source, span: Span) -> Option<String> {
        // A callee that asks for the most threads is only sizing something.
        let is_sign = |name: &String| self.knows_thread.contains(name) || name == "omp_get_max_threads";
        mentions(source, span)
            .into_iter()
            .filter(is_sign)
            .min_by_key(|name| (!name.starts_with("omp_"), name.clone()))
    }

    /// Whether the code calls a function that has a `nowait`, or with `counts_own` has one itself.
    pub(super) fn reaches_nowait(&self, source: &Source, span: Span, counts_own: bool) -> bool {
        mentions(source, span).intersection(&self.has_nowait).any(|name| counts_own || name != "nowait")
    }
}

//! Finds the code that asks which thread it is on, or that has a `nowait`, through calls and macros in all
//! the sources.

use accinst_grammars::program::Readings;
use accinst_grammars::{Source, Span};
use accinst_project::{Calls, Prepared};

/// The functions whose result depends on the thread that calls them, or on the size of its team.
const THREAD_FUNCTIONS: [&str; 9] = [
    "omp_get_thread_num",
    "omp_get_num_threads",
    "omp_get_team_num",
    "omp_get_num_teams",
    "omp_get_ancestor_thread_num",
    "omp_get_team_size",
    "pthread_self",
    "gettid",
    "__pgi_gangidx",
];

/// A name in the code by which it may depend on which thread runs it.
pub(super) fn thread_sign(calls: &Calls, source: &Source, span: Span) -> Option<String> {
    let knows_thread = |name: &str| THREAD_FUNCTIONS.contains(&name) || calls.is_thread_private(name);
    // A callee that asks for the most threads is only sizing something.
    let is_sign = |name: &String| {
        name == "omp_get_max_threads"
            || calls.reached_from([name.as_str()]).names.iter().any(|it| knows_thread(it))
    };
    source
        .identifiers(span)
        .into_iter()
        .filter(is_sign)
        .min_by_key(|name| (!name.starts_with("omp_"), name.clone()))
}

/// Whether the code calls a function that has a `nowait`, or with `counts_own` has one itself.
pub(super) fn reaches_nowait(calls: &Calls, file: &Prepared, span: Span, counts_own: bool) -> bool {
    let has_own = || {
        let programs =
            Readings::new(file.source(), &file.surroundings()).flat_map(|reading| reading.programs);
        programs.flat_map(|program| program.nowaits()).any(|directive| span.contains(&directive.start))
    };
    calls.reached_from(file.source().identifiers(span.clone())).has_nowait || counts_own && has_own()
}

//! Whether the nearest known word is so surely what was meant that a fix may write it.

/// The words on which it depends what is copied, or in which order things run.
const WEIGHTY: [&str; 20] = [
    "to",
    "from",
    "tofrom",
    "alloc",
    "release",
    "delete",
    "copy",
    "copyin",
    "copyout",
    "create",
    "present",
    "in",
    "out",
    "inout",
    "inoutset",
    "async",
    "nowait",
    "independent",
    "untied",
    "always",
];

pub(crate) fn is_sure_guess<'a>(
    written: &str,
    meant: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> bool {
    let written = written.to_ascii_lowercase();
    let distance = |word: &str| strsim::osa_distance(&written, word);
    // `sync` is one letter from `async`, and `tied` two from `untied`.
    let negates = |long: &str, short: &str| {
        long.strip_suffix(short).is_some_and(|it| ["a", "in", "no", "non", "not", "un"].contains(&it))
    };
    let has_rival = known.into_iter().any(|other| other != meant && distance(other) <= distance(meant));
    // `fromto` and `copyinout` are two letters from words that lack one direction.
    let is_far_for_its_weight = WEIGHTY.contains(&meant) && distance(meant) > 1;
    !(negates(meant, &written) || negates(&written, meant) || has_rival || is_far_for_its_weight)
}

//! The names of timers, and the tags that stand for them in the code.

/// Something that may keep a timer's stop from running on the thread of its start. The runtime knows whether it
/// can happen in a run, and then only counts the region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hazard {
    Migration,
    Cancellation,
}

#[derive(Clone, Debug)]
pub(crate) struct Timer {
    /// The last digits of the line, then letters from a hash of the name: eight characters in all.
    pub(crate) tag: String,
    pub(crate) name: String,
}

impl Timer {
    /// The name is `function: directive [{file} {line}]`, whose brackets TAU reads as a source location.
    /// `serial` tells apart the directives of one line.
    pub(crate) fn new(
        function: &str,
        directive: &str,
        file: &str,
        line: usize,
        serial: usize,
        hazards: &[Hazard],
    ) -> Timer {
        const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
        let prefix = |hazard, text| if hazards.contains(&hazard) { text } else { "" };
        let (untied, cancellable) =
            (prefix(Hazard::Migration, "(untied) "), prefix(Hazard::Cancellation, "(cancellable) "));
        let name = format!("{untied}{cancellable}{function}: {directive} [{{{file}}} {{{line}}}]");
        let mut hash = xxhash_rust::xxh3::xxh3_64_with_seed(name.as_bytes(), serial as u64) as usize;
        let mut tag = (line % 1000).to_string();
        while tag.len() < 8 {
            tag.push(char::from(LETTERS[hash % LETTERS.len()]));
            hash /= LETTERS.len();
        }
        Timer { tag, name }
    }
}

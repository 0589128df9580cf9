//! The names of timers, and the tags that stand for them in the code.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Something that may keep a timer's stop from running on the thread of its start. The runtime knows whether
/// it can happen in a run, and then only counts the region.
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
    /// As the name has it.
    pub(crate) file: String,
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
        let prefix = |hazard, text| if hazards.contains(&hazard) { text } else { "" };
        let (untied, cancellable) =
            (prefix(Hazard::Migration, "(untied) "), prefix(Hazard::Cancellation, "(cancellable) "));
        let name = format!("{untied}{cancellable}{function}: {directive} [{{{file}}} {{{line}}}]");
        let tag = tag((line % 1000).to_string(), xxh3_64_with_seed(name.as_bytes(), serial as u64));
        Timer { tag, name, file: file.to_owned() }
    }

    /// Starts the name with the digest of its file's text. The probes take that off again, so no other tool
    /// sees it.
    pub(crate) fn stamp(&mut self, digest: u64) {
        let digits = self.tag.chars().take_while(char::is_ascii_digit).collect();
        self.tag = tag(digits, xxh3_64_with_seed(self.tag.as_bytes(), digest));
        self.name = format!("(text {digest:x}) {}", self.name);
    }
}

fn tag(mut digits: String, mut hash: u64) -> String {
    const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    while digits.len() < 8 {
        digits.push(char::from(LETTERS[hash as usize % LETTERS.len()]));
        hash /= LETTERS.len() as u64;
    }
    digits
}

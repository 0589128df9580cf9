//! The two small types that keep the tables readable.

use std::fmt;

/// A version of a specification, in tenths: `Version(52)` is 5.2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u8);

impl Version {
    pub const FIRST: Version = Version(10);
}

impl fmt::Display for Version {
    fn fmt(&self, output: &mut fmt::Formatter) -> fmt::Result {
        write!(output, "{}.{}", self.0 / 10, self.0 % 10)
    }
}

/// Names with blanks between them. One that came later than its row has a version, as in `if@50`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Words(pub(crate) &'static str);

impl Words {
    pub(crate) const NONE: Words = Words("");

    pub fn dated(self) -> impl Iterator<Item = (&'static str, Version)> {
        self.0.split_ascii_whitespace().map(|word| match word.as_bytes() {
            [.., b'@', major, minor] => {
                (&word[..word.len() - 3], Version((major - b'0') * 10 + minor - b'0'))
            }
            _ => (word, Version::FIRST),
        })
    }

    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        self.dated().map(|(word, _)| word)
    }

    pub fn since(self, word: &str) -> Option<Version> {
        self.dated().find(|(it, _)| *it == word).map(|(_, since)| since)
    }

    pub fn contains(self, word: &str) -> bool {
        self.since(word).is_some()
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }
}

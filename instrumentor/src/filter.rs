//! The user's choice of what to time: by file, function and kind, and with comments in the source.

use std::path::Path;

use accinst_grammars::{Class, Span};
use bstr::ByteSlice;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

/// A kind of construct. A combined construct has the kind of its first word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    Compute,
    Data,
    Device,
    Parallel,
    Worksharing,
    Sync,
    Task,
    Variant,
    Simd,
    Atomic,
    Flush,
    /// Fortran's DO CONCURRENT.
    #[doc(hidden)]
    #[serde(alias = "do-concurrent")]
    Concurrent,
}

impl Kind {
    pub fn of(class: Class) -> Option<Kind> {
        Some(match class {
            Class::Compute => Kind::Compute,
            Class::Data => Kind::Data,
            Class::Device => Kind::Device,
            Class::Parallel => Kind::Parallel,
            Class::Worksharing => Kind::Worksharing,
            Class::Synchronisation => Kind::Sync,
            Class::Task => Kind::Task,
            Class::Variant => Kind::Variant,
            Class::Simd => Kind::Simd,
            Class::Atomic => Kind::Atomic,
            Class::Flush => Kind::Flush,
            _ => return None,
        })
    }

    /// These often cost less than a timer does, and sit in inner loops.
    pub(crate) fn is_opt_in(self) -> bool {
        matches!(self, Kind::Simd | Kind::Atomic | Kind::Flush)
    }
}

impl std::str::FromStr for Kind {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Kind, Self::Err> {
        Kind::deserialize(serde::de::value::StrDeserializer::new(name))
    }
}

/// Shell patterns to include and to exclude. With none to include, everything is included.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    include: GlobSet,
    exclude: GlobSet,
}

impl Patterns {
    /// Patterns for paths, each of which matches the end of a file's path or of one of its folders' paths.
    pub fn for_paths(include: &[String], exclude: &[String]) -> Result<Patterns, globset::Error> {
        Patterns::new(include, exclude, |pattern| {
            let pattern = pattern.trim_start_matches("./").trim_matches('/');
            vec![format!("**/{pattern}"), format!("**/{pattern}/**")]
        })
    }

    /// Patterns for functions, in any letter case, with or without their classes and namespaces.
    pub fn for_functions(include: &[String], exclude: &[String]) -> Result<Patterns, globset::Error> {
        Patterns::new(include, exclude, |pattern| {
            let pattern = pattern.to_lowercase();
            vec![format!("*::{pattern}"), format!("{pattern}::lambda"), pattern]
        })
    }

    fn new(
        include: &[String],
        exclude: &[String],
        widen: impl Fn(&str) -> Vec<String>,
    ) -> Result<Patterns, globset::Error> {
        let compile = |patterns: &[String]| {
            let mut set = GlobSetBuilder::new();
            for pattern in patterns {
                // The error should quote the pattern as the user wrote it.
                GlobBuilder::new(pattern).build()?;
                for wider in widen(pattern) {
                    set.add(GlobBuilder::new(&wider).build()?);
                }
            }
            set.build()
        };
        Ok(Patterns { include: compile(include)?, exclude: compile(exclude)? })
    }

    pub fn admit(&self, name: impl AsRef<Path>) -> bool {
        (self.include.is_empty() || self.include.is_match(&name)) && !self.exclude.is_match(&name)
    }
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    pub files: Patterns,
    pub functions: Patterns,
    /// When empty, every kind that is not opt-in.
    pub kinds: Vec<Kind>,
    pub excluded_kinds: Vec<Kind>,
    /// Whether the functions that hold timed regions get timers too.
    pub times_functions: bool,
}

impl Filter {
    pub(crate) fn admits_kind(&self, kind: Kind) -> bool {
        let is_chosen = if self.kinds.is_empty() { !kind.is_opt_in() } else { self.kinds.contains(&kind) };
        is_chosen && !self.excluded_kinds.contains(&kind)
    }
}

/// The stretches from each `accinst: off` comment to the next `accinst: on`, or to the end of the file.
pub(crate) fn switched_off(text: &[u8]) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    for colon in
        text.find_iter(":").filter(|&at| at >= 7 && text[at - 7..at].eq_ignore_ascii_case(b"accinst"))
    {
        let line_start = text[..colon].rfind_byte(b'\n').map_or(0, |at| at + 1);
        let opener = text[line_start..colon - 7].trim_ascii();
        let is_comment = [&b"//"[..], b"/*", b"!"].iter().any(|it| opener.ends_with(it))
            || matches!(opener, b"c" | b"C" | b"*");
        let word = text[colon + 1..]
            .trim_ascii_start()
            .split(|byte| !byte.is_ascii_alphabetic())
            .next()
            .unwrap_or_default();
        let open = spans.last_mut().filter(|span| span.end == usize::MAX);
        match (word.to_ascii_lowercase().as_slice(), open) {
            (b"off", None) if is_comment => spans.push(colon..usize::MAX),
            (b"on", Some(span)) if is_comment => span.end = colon,
            _ => {}
        }
    }
    spans
}

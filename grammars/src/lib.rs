//! Turns the bytes of a C, C++ or Fortran file into its directives and the code that each governs.
//! Opens no files, and knows nothing of timers.
//!
//! [`Source::scan`] is one cheap pass that finds includes and macros. [`Source::outline`] does the rest,
//! once for each choice of `#if` branches that matters, and merges the results. [`program`] reads a file
//! in depth, down to its symbols and expressions, for the checks.

mod c;
mod directive;
mod fortran;
mod language;
mod lines;
mod outline;
mod pass;
mod preprocessor;
pub mod program;
mod source;
mod syntax;
pub mod tables;

pub use directive::{Clause, Directive, split_arguments};
pub use language::{Dialect, Form, Language};
pub use lines::{LineIndex, Location};
pub use outline::{Body, Exit, Extent, Function, MacroBody, Obstacle, Outline, Region};
pub use source::{Include, Refusal, Source};
pub use tables::{Association, Class, Model};

/// A range of byte offsets in the original file.
pub type Span = std::ops::Range<usize>;

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The identifier or number that `text` starts with, which may be empty.
fn leading_word(text: &[u8]) -> &[u8] {
    &text[..text.iter().position(|&byte| !is_word_byte(byte)).unwrap_or(text.len())]
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_word_byte(byte)).filter(|word| !word.is_empty())
}

fn lossy(text: &[u8]) -> String {
    String::from_utf8_lossy(text).into_owned()
}

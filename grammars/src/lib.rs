//! Turns the bytes of a C, C++ or Fortran file into its directives and the code that each governs.
//! Opens no files, and knows nothing of timers.
//!
//! [`Source::scan`] is one cheap pass that finds includes and macros. [`program`] does the rest, once for
//! each choice of `#if` branches that matters: it joins, preprocesses and masks the text, has tree-sitter
//! parse it, and lowers the trees. [`Source::outline`] is a query on those programs that finds the places for
//! timers.

mod c;
mod fortran;
mod highlights;
mod language;
mod lines;
mod loop_cost;
mod outline;
mod preprocessor;
pub mod program;
mod source;
#[doc(hidden)]
pub mod summary;
mod syntax;
pub mod tables;
mod text;

#[doc(hidden)]
pub use fortran::MacroBodies;
#[doc(hidden)]
pub use highlights::Highlight;
pub use language::{Dialect, Form, Language};
pub use lines::{LineIndex, Location};
#[doc(hidden)]
pub use loop_cost::{LoopBounds, LoopCost, Loops, Stream};
pub use outline::{
    Body, Clause, Directive, Exit, Extent, Function, MacroBody, Obstacle, Outline, Region, split_arguments,
};
#[doc(hidden)]
pub use outline::{ConcurrentLoop, Hindrance};
#[doc(hidden)]
pub use source::ModuleNames;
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

#[doc(hidden)]
pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_word_byte(byte)).filter(|word| !word.is_empty())
}

fn lossy(text: &[u8]) -> String {
    String::from_utf8_lossy(text).into_owned()
}

//! Preprocessor lines. Nothing is evaluated: the compiler's macros are unknown, so every branch counts.

mod condition;
mod conditionals;
mod configurations;
mod macros;

pub(crate) use condition::Assignment;
pub(crate) use conditionals::{BranchId, Conditionals, TOP};
pub(crate) use configurations::{Configuration, Goal, Planner};
pub(crate) use macros::{Definition, Expander, Expansion, Macros, Preprocessor};

use crate::{Span, leading_word, lossy};

/// One logical preprocessor line. Its span runs from the `#` to past the line end.
#[derive(Debug)]
pub(crate) struct CommandLine {
    pub(crate) span: Span,
    pub(crate) command: Command,
}

#[derive(Debug)]
pub(crate) enum Command {
    /// Holds the condition as `#if` would spell it.
    If(String),
    Elif(String),
    Else,
    Endif,
    Define(Definition),
    Undefine(String),
    Include,
    /// A line of a template that puts out unknown text, or that repeats the lines up to its end.
    Generate,
    Line {
        number: usize,
        file: Option<String>,
    },
    Pragma(Vec<u8>),
    Error,
    Other,
}

impl Command {
    /// Parses what follows the `#`, with continuation lines joined and comments removed.
    pub(crate) fn parse(text: &[u8]) -> Command {
        let text = text.trim_ascii();
        let word = leading_word(text);
        let rest = &text[word.len()..];
        let name = || lossy(leading_word(rest.trim_ascii_start()));
        match word {
            b"if" => Command::If(lossy(rest.trim_ascii())),
            b"ifdef" => Command::If(format!("defined({})", name())),
            b"ifndef" => Command::If(format!("!defined({})", name())),
            b"elif" => Command::Elif(lossy(rest.trim_ascii())),
            b"elifdef" => Command::Elif(format!("defined({})", name())),
            b"elifndef" => Command::Elif(format!("!defined({})", name())),
            b"else" => Command::Else,
            b"endif" => Command::Endif,
            b"define" => Command::Define(Definition::parse(rest.trim_ascii_start())),
            b"undef" => Command::Undefine(name()),
            b"include" | b"include_next" => Command::Include,
            b"pragma" => Command::Pragma(rest.trim_ascii().to_vec()),
            b"error" => Command::Error,
            b"line" => line_marker(rest.trim_ascii_start()).unwrap_or(Command::Other),
            _ => line_marker(text).unwrap_or(Command::Other),
        }
    }
}

fn line_marker(text: &[u8]) -> Option<Command> {
    let number = lossy(leading_word(text)).parse().ok()?;
    let quotes = memchr::memchr(b'"', text).zip(memchr::memrchr(b'"', text));
    let file = quotes.and_then(|(open, close)| text.get(open + 1..close)).map(|name| lossy(&unescape(name)));
    Some(Command::Line { number, file })
}

/// Undoes the escaping of quotes and backslashes in a string literal.
pub(crate) fn unescape(literal: &[u8]) -> Vec<u8> {
    let mut bytes = literal.iter().copied().peekable();
    std::iter::from_fn(|| match bytes.next()? {
        b'\\' => bytes.next_if(|next| matches!(next, b'\\' | b'"')).or(Some(b'\\')),
        byte => Some(byte),
    })
    .collect()
}

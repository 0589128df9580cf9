//! What the lines of a Fypp template mean to its Fortran. No Python is evaluated, so what it computes is
//! unknown.

use bstr::ByteSlice;

use crate::preprocessor::Command;
use crate::{Span, is_word_byte, leading_word, lossy};

/// Starts the name that stands in for a substitution.
pub(crate) const STAND_IN: &[u8] = b"q__";

/// Whether a line, without its indentation, is Fypp's as a whole.
pub(super) fn starts_line(line: &[u8]) -> bool {
    matches!(line, [b'#' | b'$' | b'@', b':', ..])
}

/// What such a line amounts to, with its continuation lines. The bodies of `#:def` and `#:mute` put out
/// nothing where they stand, like those of `#if 0`.
pub(super) fn command(line: &[u8]) -> Command {
    let Some(text) = line.trim_ascii().strip_prefix(b"#:").map(<[u8]>::trim_ascii) else {
        return Command::Generate;
    };
    let (word, rest) = text.split_at(leading_word(text).len());
    match word {
        b"if" => Command::If(condition(rest)),
        b"elif" => Command::Elif(condition(rest)),
        b"else" => Command::Else,
        b"def" | b"mute" => Command::If("0".to_owned()),
        b"endif" | b"enddef" | b"endmute" => Command::Endif,
        // The same test may have another result from here on.
        b"set" | b"del" => Command::Undefine(lossy(leading_word(rest.trim_ascii_start()))),
        b"stop" => Command::Error,
        b"assert" | b"global" => Command::Other,
        _ => Command::Generate,
    }
}

/// A Python condition as `#if` would spell it.
fn condition(python: &[u8]) -> String {
    let text = lossy(python).replace('(', "( ").replace(')', " )");
    let tokens = text.split_whitespace().map(|token| token.trim_matches('&')).filter(|it| !it.is_empty());
    let mut spelt: Vec<&str> = Vec::new();
    for token in tokens {
        let starts_operand = matches!(spelt.last(), None | Some(&("&&" | "||" | "(" | "!")));
        spelt.push(match token {
            "and" => "&&",
            "or" => "||",
            "not" if starts_operand => "!",
            "True" => "1",
            "False" => "0",
            other => other,
        });
    }
    spelt.join(" ")
}

/// The first `${...}$` or `@{...}@` of a line from an offset on, or else all from a `#{` to the last `}#`.
pub(super) fn substitution(line: &[u8], from: usize) -> Option<Span> {
    memchr::memchr_iter(b'{', &line[from..]).filter(|&brace| brace > 0).find_map(|brace| {
        let (start, inside) = (from + brace - 1, &line[from + brace + 1..]);
        let length = match line[start] {
            b'$' => inside.find("}$")?,
            b'@' => inside.find("}@")?,
            b'#' => inside.rfind("}#")?,
            _ => return None,
        };
        Some(start..start + length + "${}$".len())
    })
}

/// Whether a substitution may make a directive of a comment, as in `!$${model}$ parallel`.
pub(super) fn has_computed_sentinel(line: &[u8]) -> bool {
    let word = line.trim_ascii_start().split(u8::is_ascii_whitespace).next().unwrap_or_default();
    let reach = word.len().min("!$omp$".len());
    word.starts_with(b"!$") && substitution(line.trim_ascii_start(), 0).is_some_and(|it| it.start < reach)
}

/// The template with a name of the same length for each substitution, such as `q__k_` for `${k}$`.
pub(super) fn with_stand_ins(text: &[u8]) -> Vec<u8> {
    let mut output = text.to_vec();
    for line in output.split_mut(|&byte| byte == b'\n') {
        let whole = || line.len() - line.trim_ascii_start().len()..line.trim_ascii_end().len();
        let mut next = if has_computed_sentinel(line) { Some(whole()) } else { substitution(line, 0) };
        while let Some(span) = next {
            let name = &mut line[span.clone()];
            name.copy_within(2..name.len() - 1, STAND_IN.len());
            name[..STAND_IN.len()].copy_from_slice(STAND_IN);
            name.iter_mut().filter(|byte| !byte.is_ascii_alphanumeric()).for_each(|byte| *byte = b'_');
            next = substitution(line, span.end);
        }
    }
    output
}

pub(crate) fn has_stand_in(text: &[u8]) -> bool {
    text.contains_str(STAND_IN)
}

/// Whether a statement, without blanks, has a substitution that is more than the kind of a type or a number.
pub(super) fn obscures(statement: &[u8]) -> bool {
    let is_kind = |before: &[u8]| {
        let selector = before.strip_suffix(b"kind=").unwrap_or(before);
        let is_of_type = matches!(selector, b"real(" | b"integer(" | b"complex(" | b"logical(");
        let token = before.rsplit(|&byte| !is_word_byte(byte)).next().unwrap_or_default();
        is_of_type || token.ends_with(b"_") && (token[0].is_ascii_digit() || before.ends_with(b"._"))
    };
    statement.find_iter(STAND_IN).any(|at| !is_kind(&statement[..at]))
}

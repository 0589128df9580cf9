//! Recognises our macros and preprocessor lines in C and C++, wherever a formatter has broken or joined
//! lines.

use std::ops::Range;

use bstr::ByteSlice;

use super::{Doubt, Marked, Note, Output, without_blanks};

const PREFIX: &str = "ACCINST_";
/// The macros whose arguments are only words and strings.
const PLAIN_MACROS: [&str; 11] = [
    "BEGIN",
    "END",
    "WAIT",
    "BLOCK",
    "LAUNCH",
    "TASK",
    "CREATE",
    "RUN",
    "CREATE_AND_RUN",
    "PAUSE",
    "FUNCTION",
];
/// Those that repeat an expression from a clause.
const ORDER_MACROS: [&str; 7] =
    ["IN", "OUT", "INOUTSET", "MUTEXINOUTSET", "ON_QUEUE", "AFTER_QUEUE", "AFTER_QUEUES"];

pub(super) fn strip(text: &[u8], output: &mut Output) -> Result<(), Doubt> {
    let (mut at, mut commands) = (0, Commands::default());
    // Whether the last thing so far is one of our macros, whose comment may have been moved to the next line.
    let mut ends_with_macro = false;
    while at < text.len() {
        let is_command = text[at..line_end(text, at)].trim_ascii_start().starts_with(b"#");
        let command_end =
            if is_command { with_wrapped_comment(text, at..continued_end(text, at)) } else { at };
        let end = match Marked::parse(&text[at..command_end]).filter(|it| !it.is_fortran) {
            Some(marked) => {
                commands.accept(marked.code, at)?;
                rejoin(marked.note, output, at)?;
                ends_with_macro = false;
                command_end
            }
            None => strip_code(text, at, &mut ends_with_macro, output)?,
        };
        at = end;
    }
    commands.open.pop().map_or(Ok(()), |(offset, _)| Err(Doubt(offset)))
}

pub(super) fn starts_timer(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"#line ") && Marked::parse(line).is_some()
}

fn line_end(text: &[u8], at: usize) -> usize {
    text[at..].find_byte(b'\n').map_or(text.len(), |length| at + length + 1)
}

/// The end of a line and of those that backslashes join to it.
fn continued_end(text: &[u8], at: usize) -> usize {
    let mut end = line_end(text, at);
    while end < text.len()
        && text[at..end].trim_ascii_end().ends_with(b"\\")
        && text[at..end].ends_with(b"\n")
    {
        let next = line_end(text, end);
        if text[end..next].trim_ascii().is_empty() {
            return next;
        }
        end = next;
    }
    end
}

/// The end of some lines, or of the comment of ours that starts in them, if a formatter has wrapped that.
fn with_wrapped_comment(text: &[u8], lines: Range<usize>) -> usize {
    const LONGEST_COMMENT: usize = 400;
    let wrapped_end = || {
        let start = lines.start + text[lines.clone()].rfind("/*")?;
        let length = text[start..text.len().min(start + LONGEST_COMMENT)].find("*/")?;
        let end = line_end(text, start + length);
        // After a banner such as `//****`, the next `*/` may end a comment of ours that starts later.
        Marked::parse(&text[start..end]).filter(|it| it.code.is_empty()).map(|_| end.max(lines.end))
    };
    wrapped_end().unwrap_or(lines.end)
}

fn rejoin(note: Note, output: &mut Output, at: usize) -> Result<(), Doubt> {
    match note {
        Note::Joins(join) if join.added > 0 || !output.reopen_line(join) => Err(Doubt(at)),
        _ => Ok(()),
    }
}

/// Follows our preprocessor lines, of which some must come in pairs.
#[derive(Default)]
struct Commands {
    /// The offset of each `#if` and `push_macro` that has not been closed, with the latter's macro.
    open: Vec<(usize, Option<Vec<u8>>)>,
}

impl Commands {
    fn accept(&mut self, code: &[u8], at: usize) -> Result<(), Doubt> {
        let command = without_blanks(code).replace("\\", "");
        let argument =
            |start: &str, end: &str| command.strip_prefix(start.as_bytes())?.strip_suffix(end.as_bytes());
        let redefined = argument("#define", "").or(argument("#undef", ""));
        let is_pushed =
            |name: &[u8]| self.open.iter().flat_map(|it| &it.1).any(|pushed| name.starts_with(pushed));
        let is_ours = if let Some(name) = argument("#pragmapush_macro(\"", "\")") {
            self.open.push((at, Some(name.to_vec())));
            true
        } else if let Some(name) = argument("#pragmapop_macro(\"", "\")") {
            self.close(Some(name))
        } else if command.starts_with(b"#if") {
            self.open.push((at, None));
            true
        } else if command == b"#endif" {
            self.close(None)
        } else {
            command == b"#include<accinst.h>"
                || argument("#line", "").is_some_and(|number| number.iter().all(u8::is_ascii_digit))
                || redefined.is_some_and(|name| name.starts_with(b"ACCINST_OPEN_") || is_pushed(name))
        };
        if is_ours { Ok(()) } else { Err(Doubt(at)) }
    }

    fn close(&mut self, name: Option<&[u8]>) -> bool {
        self.open
            .iter()
            .rposition(|it| it.1.as_deref() == name)
            .map(|index| self.open.remove(index))
            .is_some()
    }
}

/// Copies the user's part of the line at `start`, and of the next lines that a macro runs into. Returns where
/// they end.
fn strip_code(
    text: &[u8],
    start: usize,
    ends_with_macro: &mut bool,
    output: &mut Output,
) -> Result<usize, Doubt> {
    let (mut kept, mut copied, mut end) = (Vec::new(), start, line_end(text, start));
    while let Some(span) = next_macro(text, copied..end)? {
        kept.extend(&text[copied..span.start]);
        let parts_words =
            kept.iter().nth_back(1).is_some_and(is_in_word) && text.get(span.end).is_some_and(is_in_word);
        if kept.ends_with(b" ") && !parts_words {
            kept.pop();
        }
        (copied, end, *ends_with_macro) = (span.end, line_end(text, span.end), true);
    }
    let end = with_wrapped_comment(text, copied..end);
    let rest = &text[copied..end];
    let Some(marked) = Marked::parse(rest).filter(|it| !it.is_fortran) else {
        *ends_with_macro &= rest.trim_ascii().is_empty();
        let line = [&kept, rest].concat();
        let had_only_macros = copied > start && line.trim_ascii().is_empty();
        let ends_definition = text[..start].trim_ascii_end().ends_with(b"\\");
        if !had_only_macros || ends_definition {
            output.push(&line);
        }
        return Ok(end);
    };
    if !std::mem::take(ends_with_macro) || !marked.code.trim_ascii().is_empty() {
        return Err(Doubt(copied));
    }
    // A formatter may have pulled our line up behind the user's `if (...)` or `else`.
    if !kept.trim_ascii().is_empty() {
        output.push(
            &[kept.trim_ascii_end(), &rest[rest.trim_end_with(|it| matches!(it, '\r' | '\n')).len()..]]
                .concat(),
        );
    }
    rejoin(marked.note, output, copied)?;
    Ok(end)
}

/// The first of our macros that starts in a part of one line.
fn next_macro(text: &[u8], line: Range<usize>) -> Result<Option<Range<usize>>, Doubt> {
    for start in text[line.clone()].find_iter(PREFIX).map(|at| line.start + at) {
        let name_start = start + PREFIX.len();
        let name_end = name_start + text[name_start..].iter().take_while(|byte| is_in_word(byte)).count();
        let name = text[name_start..name_end].to_str().unwrap_or_default();
        let is_order = ORDER_MACROS.contains(&name);
        let is_quoted = [&text[line.start..start], &text[start..line.end]].into_iter().all(has_open_string);
        let is_called = text[name_end..].trim_ascii_start().starts_with(b"(");
        let is_own_word = !text[..start].last().is_some_and(is_in_word);
        let is_code = !is_quoted && !ends_in_line_comment(&text[line.start..start]);
        if (is_order || PLAIN_MACROS.contains(&name)) && is_called && is_own_word && is_code {
            return Ok(Some(start..arguments_end(text, name_end, is_order).ok_or(Doubt(start))?));
        }
    }
    Ok(None)
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

fn ends_in_line_comment(text: &[u8]) -> bool {
    text.find_iter("//").any(|at| !has_open_string(&text[..at]) && !text[at..].contains_str("*/"))
}

fn has_open_string(text: &[u8]) -> bool {
    let quotes = text.replace("\\\\", "").replace("\\\"", "").replace("'\"'", "");
    !quotes.find_iter("\"").count().is_multiple_of(2)
}

/// Where the brackets after `at` close, if they hold no more than our macros' arguments do.
fn arguments_end(text: &[u8], mut at: usize, takes_expression: bool) -> Option<usize> {
    let (mut depth, mut in_string) = (0, false);
    loop {
        match (*text.get(at)?, in_string) {
            (b'\\', _) => at += 1,
            (b'"', _) => in_string = !in_string,
            (b'\n', true) => return None,
            (_, true) => {}
            (b')', _) if depth == 1 => return Some(at + 1),
            (b')', _) => depth -= 1,
            (b'(', _) if depth == 0 || takes_expression => depth += 1,
            (b';' | b'#', _) => return None,
            (byte, _)
                if takes_expression
                    || byte == b','
                    || byte.is_ascii_alphanumeric()
                    || byte.is_ascii_whitespace() => {}
            _ => return None,
        }
        at += 1;
    }
}

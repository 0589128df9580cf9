//! Recognises our statements in Fortran, whatever a formatter has done to their blanks and their letter case.

use bstr::ByteSlice;

use super::{Doubt, Marked, Note, Output, lines_of, without_blanks};

/// Those of every format. The longer of two names that start alike comes first.
const SUBROUTINES: [&str; 17] = [
    "start_timer",
    "start",
    "stop",
    "wait",
    "launch",
    "create_and_run",
    "create",
    "new_task",
    "run_new_task",
    "run",
    "pause",
    "resume",
    "depend_on",
    "depend",
    "on_queue",
    "after_queues",
    "after_queue",
];
const HEADING: &str = "!instrumented;`accinststrip`undoesit.";

pub(super) fn strip(text: &[u8], output: &mut Output) -> Result<(), Doubt> {
    let mut ours = Ours::default();
    let mut follows_ours = false;
    for (at, line) in lines_of(text) {
        if let Some(marked) = Marked::parse(line).filter(|it| it.is_fortran) {
            follows_ours = !marked.code.starts_with(b"#line");
            ours.add(&marked, at, output)?;
        } else if let Some(marked) =
            Marked::parse(line).filter(|it| it.code.trim_ascii_start().starts_with(b"#"))
        {
            follows_ours = !marked.code.starts_with(b"#line");
            ours.add_command(&marked, at, output)?;
        } else if follows_ours && is_line_number(line) {
            follows_ours = false;
        } else {
            follows_ours &= line.trim_ascii().is_empty();
            ours.meet_users_line(line, at)?;
            output.push(line);
        }
    }
    ours.check_statements()?;
    ours.open.pop().map_or(Ok(()), |(at, _)| Err(Doubt(at)))
}

pub(super) fn starts_timer(line: &[u8]) -> bool {
    line.contains_str("accinst_") && statement_text(line).starts_with(b"callaccinst_")
}

fn is_line_number(line: &[u8]) -> bool {
    let number = line.trim_ascii().strip_prefix(b"# ").unwrap_or_default().trim_ascii();
    !number.is_empty() && number.iter().all(u8::is_ascii_digit)
}

/// In lower case, with no blank, sentinel or mark of continuation.
fn statement_text(code: &[u8]) -> Vec<u8> {
    let text = without_blanks(code).to_ascii_lowercase().replace("&", "");
    text.strip_prefix(b"!$").map(<[u8]>::to_vec).unwrap_or(text)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Construct {
    Block,
    /// A one-line `if (...) return` that became a construct, and whether its RETURN has been seen.
    If {
        has_return: bool,
    },
    Conditional,
}

#[derive(Default)]
struct Ours {
    /// The marked lines since the user's last, as one [`statement_text`], and where they start.
    unchecked: Option<(usize, Vec<u8>)>,
    /// What we have opened and not yet closed, after its offset.
    open: Vec<(usize, Construct)>,
    /// Whether the user's last line of code ends with `&`.
    is_continued: bool,
}

impl Ours {
    fn add(&mut self, marked: &Marked, at: usize, output: &mut Output) -> Result<(), Doubt> {
        self.rejoin(marked.note, at, output)?;
        self.unchecked.get_or_insert((at, Vec::new())).1.extend(statement_text(marked.code));
        Ok(())
    }

    fn add_command(&mut self, marked: &Marked, at: usize, output: &mut Output) -> Result<(), Doubt> {
        self.rejoin(marked.note, at, output)?;
        let command = without_blanks(marked.code);
        let is_ours = if command.starts_with(b"#if") {
            self.open.push((at, Construct::Conditional));
            true
        } else if command == b"#endif" {
            self.close(Construct::Conditional)
        } else {
            ["#line", "#defineACCINST_OPEN_", "#undefACCINST_OPEN_"]
                .iter()
                .any(|it| command.starts_with_str(it))
        };
        if is_ours { Ok(()) } else { Err(Doubt(at)) }
    }

    fn rejoin(&mut self, note: Note, at: usize, output: &mut Output) -> Result<(), Doubt> {
        let Note::Joins(join) = note else { return Ok(()) };
        if join.added == "then".len() {
            self.open.push((at, Construct::If { has_return: false }));
        }
        if output.reopen_line(join) { Ok(()) } else { Err(Doubt(at)) }
    }

    /// A one-line IF has room for its RETURN alone, so the user must have added nothing to the construct.
    fn meet_users_line(&mut self, line: &[u8], at: usize) -> Result<(), Doubt> {
        self.check_statements()?;
        let text = || statement_text(line);
        let code = line.split_str("!").next().unwrap_or_default().trim_ascii();
        let is_continuation = self.is_continued || code.starts_with(b"&");
        if !code.is_empty() {
            self.is_continued = code.ends_with(b"&");
        }
        let is_in_order = match self.open.last_mut() {
            Some((_, Construct::If { has_return: true })) => is_continuation || text().is_empty(),
            Some((_, Construct::If { has_return })) => {
                *has_return = true;
                text().starts_with(b"return")
            }
            _ => !starts_timer(line),
        };
        if is_in_order { Ok(()) } else { Err(Doubt(at)) }
    }

    fn check_statements(&mut self) -> Result<(), Doubt> {
        let Some((at, text)) = self.unchecked.take() else { return Ok(()) };
        let mut rest = &text[..];
        while !rest.is_empty() {
            rest = self.after_statement(rest, at).ok_or(Doubt(at))?;
        }
        Ok(())
    }

    /// What follows the first statement of a text, if that is one of ours.
    fn after_statement<'a>(&mut self, text: &'a [u8], at: usize) -> Option<&'a [u8]> {
        const TAG_LENGTH: usize = 8;
        let after = |start: &str| text.strip_prefix(start.as_bytes());
        let after_name =
            |rest: &'a [u8]| SUBROUTINES.iter().find_map(|name| rest.strip_prefix(name.as_bytes()));
        if let Some(rest) = after("continue;block;").or(after("block")) {
            self.open.push((at, Construct::Block));
            Some(rest)
        } else if let Some(rest) = after("endblock") {
            self.close(Construct::Block).then_some(rest)
        } else if let Some(rest) = after("endif") {
            self.close(Construct::If { has_return: true }).then_some(rest)
        } else if let Some(rest) = after("integer(8)::accinst_task_").or(after("integer(8)::accinst_paused_"))
        {
            rest.get(TAG_LENGTH..)
        } else if let Some(rest) = after("externalaccinst_") {
            after_name(rest)
        } else if let Some(rest) = after("callaccinst_") {
            after_brackets(after_name(rest)?)
        } else {
            ["include'accinst_depend_on.inc'", "include'accinst_depend.inc'", HEADING]
                .into_iter()
                .find_map(after)
        }
    }

    /// A BLOCK that has its end in several `#if` branches is closed more often than it is opened.
    fn close(&mut self, construct: Construct) -> bool {
        let last = self.open.iter().rposition(|it| it.1 == construct);
        last.map(|index| self.open.remove(index)).is_some() || construct == Construct::Block
    }
}

fn after_brackets(text: &[u8]) -> Option<&[u8]> {
    let (mut depth, mut in_string) = (0, false);
    for (at, byte) in text.strip_prefix(b"(")?.iter().enumerate() {
        match (byte, in_string) {
            (b'\'', _) => in_string = !in_string,
            (b')', false) if depth == 0 => return Some(&text[at + 2..]),
            (b')', false) => depth -= 1,
            (b'(', false) => depth += 1,
            _ => {}
        }
    }
    None
}

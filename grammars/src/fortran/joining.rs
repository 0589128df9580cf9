//! Joins the lines of one configuration into statements and directives.

use super::lines::{self, Line, Lines};
use super::roles::{Role, Roles, leading_number};
use super::{fypp, spacing};
use crate::preprocessor::{Command, Expansion, Preprocessor};
use crate::text::{DirectiveText, Place, Placed};
use crate::{Form, Model, Source, Span, leading_word, words};

/// The length of `!$omp`.
const SENTINEL: usize = 5;

/// A file as a list of statements and directives.
#[derive(Default)]
pub(crate) struct Rows {
    /// A line for each row: in lower case, without its label, and with every character constant made `'0'`.
    /// A directive's line is empty.
    pub(crate) text: Placed,
    pub(crate) rows: Vec<Row>,
    pub(crate) directives: Vec<DirectiveText>,
    /// The continuation lines that continue nothing: the model, the sentinel, and the foreign directive
    /// before.
    pub(crate) orphans: Vec<(Model, Span, Option<Span>)>,
}

#[derive(Clone)]
pub(crate) struct Row {
    pub(crate) role: Role,
    /// Its line in [`Rows::text`], with the line end.
    pub(crate) range: Span,
    /// From its first token in the file to its last, without a label.
    pub(crate) span: Span,
    /// Its whole lines in the file, except where a semicolon parts two statements.
    pub(crate) lines: Span,
    pub(crate) label: Option<u32>,
    /// Whether its last line starts with `!$`.
    pub(crate) is_conditional: bool,
}

/// The statement being joined.
#[derive(Default)]
struct Statement {
    /// Where it starts in the text.
    start: usize,
    lines: Span,
    label: Option<u32>,
    is_conditional: bool,
    quote: Option<u8>,
    is_continued: bool,
}

struct PendingDirective {
    directive: DirectiveText,
    /// Whether it starts with a continuation line.
    is_orphan: bool,
    /// Whether a template computes whole lines of it, so that even where it ends is unknown.
    is_computed: bool,
    is_continued: bool,
}

/// The part of a line that counts.
struct Content<'a> {
    bytes: &'a [u8],
    start: usize,
    /// The bytes that macros have changed, and how long they were before.
    changed: Span,
    length_before: usize,
}

impl Content<'_> {
    fn plain(bytes: &[u8], start: usize) -> Content<'_> {
        Content { bytes, start, changed: usize::MAX..usize::MAX, length_before: 0 }
    }

    fn expanded<'a>(bytes: &'a [u8], original: &[u8], start: usize) -> Content<'a> {
        let same_head = bytes.iter().zip(original).take_while(|(a, b)| a == b).count();
        let tails = bytes[same_head..].iter().rev().zip(original[same_head..].iter().rev());
        let same_tail = tails.take_while(|(a, b)| a == b).count();
        let length_before = original.len() - same_head - same_tail;
        Content { bytes, start, changed: same_head..bytes.len() - same_tail, length_before }
    }

    fn offset(&self, at: usize) -> usize {
        match at.checked_sub(self.changed.end) {
            Some(past) => self.start + self.changed.start + self.length_before + past,
            None => self.start + at.min(self.changed.start),
        }
    }

    /// Adds `byte` to `text`, with the place of the byte at `at`.
    fn put(&self, byte: u8, at: usize, text: &mut Placed) {
        let offset = self.offset(at);
        let place = if self.changed.contains(&at) {
            text.call(offset..offset + self.length_before)
        } else {
            Place::at(offset)
        };
        text.push(byte, place);
    }
}

struct Joiner<'a> {
    file: &'a [u8],
    form: Form,
    is_template: bool,
    preprocessor: Preprocessor<'a>,
    output: Rows,
    roles: Roles,
    statement: Statement,
    directive: Option<PendingDirective>,
    /// The last statement without blanks, kept for its memory.
    squeezed: Vec<u8>,
}

impl Rows {
    pub(crate) fn join(source: &Source, form: Form, preprocessor: Preprocessor) -> Rows {
        let (file, is_template) = (source.masked_text(), source.is_template());
        let (output, roles, statement, directive, squeezed) = Default::default();
        let mut joiner =
            Joiner { file, form, is_template, preprocessor, output, roles, statement, directive, squeezed };
        for (span, line) in Lines::new(file, 0..file.len(), form) {
            if preprocessor.configuration.is_active(span.start) && !joiner.directive_macro(&span) {
                joiner.line(span, line);
            }
        }
        joiner.finish_statement();
        joiner.finish_directive(file.len().saturating_sub(1)..file.len());
        joiner.output
    }

    pub(crate) fn bytes(&self, row: &Row) -> &[u8] {
        &self.text.bytes[row.range.clone()]
    }
}

impl Joiner<'_> {
    /// Deals with a line that starts with a macro for a sentinel, and returns whether it is one.
    fn directive_macro(&mut self, span: &Span) -> bool {
        let (macros, line) = (self.preprocessor.macros, &self.file[span.clone()]);
        if !macros.any_makes_directive() || !macros.may_make_directive(leading_word(line.trim_ascii_start()))
        {
            return false;
        }
        let expander = self.preprocessor.at(span.start);
        let expanded = expander.expand(line);
        match lines::classify(&expanded, 0..expanded.len(), self.form) {
            Line::Directive { model, content, continues } => {
                let content = Content::expanded(&expanded[content], line.trim_ascii_end(), span.start);
                self.directive_line(model, &content, continues, span.clone(), expander.condition());
                true
            }
            other => other == Line::Comment,
        }
    }

    fn line(&mut self, span: Span, line: Line) {
        let may_continue = line == Line::Comment && self.awaits_directive_line();
        let line =
            may_continue.then(|| lines::as_continuation(self.file, span.clone())).flatten().unwrap_or(line);
        let own = match &line {
            Line::Directive { content, .. } | Line::Code { content, .. } => content.clone(),
            Line::Comment | Line::Command => 0..0,
        };
        let (written, preprocessor) = (&self.file[own.clone()], self.preprocessor);
        let has_macro =
            !preprocessor.macros.is_empty() && words(written).any(|word| preprocessor.expands(word));
        let expansion = has_macro.then(|| preprocessor.at(own.start).expand(written));
        let content = match &expansion {
            Some(bytes) => Content::expanded(bytes, written, own.start),
            None => Content::plain(written, own.start),
        };
        match line {
            Line::Comment if self.starts_kernel(&span) => self.hidden_code(span),
            Line::Comment => {}
            Line::Command => self.command(span),
            Line::Code { .. } if self.may_continue_directive(written) => self.computed_line(span),
            Line::Directive { model, continues, .. } => {
                self.directive_line(model, &content, continues, span, None)
            }
            Line::Code { label, continues, is_conditional, .. } => {
                self.finish_directive(span.clone());
                if !continues && !self.statement.is_continued {
                    self.finish_statement();
                    self.statement.lines.start = span.start;
                    self.statement.label =
                        leading_number(self.file[label].iter().copied().filter(|&byte| byte != b' '));
                }
                self.statement.is_conditional = is_conditional;
                self.code_line(&content, span.end);
            }
        }
    }

    fn command(&mut self, span: Span) {
        match super::command(&self.file[span.clone()]) {
            Command::Include => self.hidden_code(span),
            Command::Generate => self.computed_line(span),
            _ => {}
        }
    }

    fn awaits_directive_line(&self) -> bool {
        self.directive.as_ref().is_some_and(|pending| pending.is_continued)
    }

    fn may_continue_directive(&self, code: &[u8]) -> bool {
        self.is_template
            && self.awaits_directive_line()
            && code.trim_ascii_start().starts_with(fypp::STAND_IN)
    }

    /// Whether a line is CUDA Fortran's `!$cuf kernel do`, whose loop rules must not take for host code.
    fn starts_kernel(&self, line: &Span) -> bool {
        let start = self.file[line.clone()].trim_ascii_start().get(..SENTINEL);
        start.is_some_and(|it| it.eq_ignore_ascii_case(b"!$cuf"))
            && self.preprocessor.expansion == Expansion::All
    }

    /// A line in whose place a template puts unknown text, which may be part of what is being joined.
    fn computed_line(&mut self, span: Span) {
        match &mut self.directive {
            Some(pending) if pending.is_continued => pending.is_computed = true,
            _ if self.statement.is_continued && self.statement.quote.is_none() => {
                self.output.text.separate(b' ');
                self.output.text.extend(fypp::STAND_IN, Place::at(span.start));
            }
            _ => self.hidden_code(span),
        }
    }

    fn hidden_code(&mut self, span: Span) {
        if !self.statement.is_continued && !self.awaits_directive_line() {
            self.finish_statement();
            self.finish_directive(span.clone());
            self.add_empty_row(Role::Include, span.clone(), span);
        }
    }

    fn add_empty_row(&mut self, role: Role, span: Span, lines: Span) {
        let start = self.output.text.len();
        self.output.text.separate(b'\n');
        self.output.rows.push(Row {
            role,
            range: start..start + 1,
            span,
            lines,
            label: None,
            is_conditional: false,
        });
        self.statement.start = start + 1;
    }

    fn code_line(&mut self, content: &Content, line_end: usize) {
        let (mut quote, mut quote_at_end) = (self.statement.quote, self.statement.quote);
        let (line, is_continued) = lines::without_comment(content.bytes, &mut quote_at_end, self.form);
        let indent = line.len() - line.trim_ascii_start().len();
        let has_ampersand = self.statement.is_continued && line.get(indent) == Some(&b'&');
        let mut needs_blank = !has_ampersand;
        for (at, &byte) in line.iter().enumerate().skip(indent + usize::from(has_ampersand)) {
            let text = &mut self.output.text;
            let is_first = text.len() == self.statement.start;
            match (byte, quote) {
                (_, Some(open)) => {
                    if byte == open {
                        content.put(b'\'', at, text);
                        quote = None;
                    }
                }
                (b' ' | b'\t' | b'\x0c' | b'\r', _) => needs_blank = true,
                (b';', _) if !line[at + 1..].trim_ascii().is_empty() || is_continued => {
                    self.statement.lines.end = content.offset(at) + 1;
                    self.finish_statement();
                    self.statement.lines.start = content.offset(at) + 1;
                }
                (b';', _) => {}
                (b'0'..=b'9', _) if is_first => {
                    let tens = self.statement.label.unwrap_or(0).wrapping_mul(10);
                    self.statement.label = Some(tens.wrapping_add(u32::from(byte - b'0')));
                }
                _ => {
                    if needs_blank && !is_first {
                        text.separate(b' ');
                    }
                    if matches!(byte, b'"' | b'\'') {
                        quote = Some(byte);
                        content.put(b'\'', at, text);
                    }
                    content.put(if quote.is_some() { b'0' } else { byte.to_ascii_lowercase() }, at, text);
                    needs_blank = false;
                }
            }
        }
        if needs_blank && is_continued && quote.is_none() && self.output.text.len() > self.statement.start {
            self.output.text.separate(b' ');
        }
        self.statement.lines.end = line_end;
        (self.statement.quote, self.statement.is_continued) = (quote, is_continued);
    }

    fn finish_statement(&mut self) {
        let Statement { start, ref lines, label, is_conditional, .. } = self.statement;
        let text = &mut self.output.text;
        if text.len() > start {
            self.squeezed.clear();
            self.squeezed.extend(text.bytes[start..].iter().filter(|&&byte| byte != b' '));
            let (role, span) = (self.roles.of(&self.squeezed), text.span(&(start..text.len())));
            if self.form != Form::Free {
                text.respace(start, &spacing::blanks(&self.squeezed, role, &self.roles));
            }
            text.separate(b'\n');
            let row =
                Row { role, range: start..text.len(), span, lines: lines.clone(), label, is_conditional };
            match self.is_template && fypp::obscures(&self.squeezed) {
                true => self.add_computed_row(row),
                false => self.output.rows.push(row),
            }
        }
        self.statement = Statement { start: self.output.text.len(), is_conditional, ..Statement::default() };
    }

    /// A row that nests keeps its role. What it may hide, such as a test of the thread's number, comes after
    /// it.
    fn add_computed_row(&mut self, mut row: Row) {
        let (nests, span, lines) =
            (matches!(row.role, Role::Do { .. } | Role::Nesting(_)), row.span.end, row.lines.end);
        if matches!(row.role, Role::Assignment | Role::Simple { .. }) {
            row.role = Role::Computed;
        }
        self.output.rows.push(row);
        if nests {
            self.add_empty_row(Role::Include, span..span, lines..lines);
        }
    }

    fn trimmed(&self, span: Span) -> Span {
        let line = &self.file[span.clone()];
        let start = span.end - line.trim_ascii_start().len();
        start..start + line.trim_ascii().len()
    }

    fn directive_line(
        &mut self,
        model: Model,
        content: &Content,
        continues: bool,
        span: Span,
        condition: Option<String>,
    ) {
        if !self.preprocessor.configuration.enables(model) {
            return;
        }
        self.finish_statement();
        let (line, is_continued) = lines::without_comment(content.bytes, &mut None, self.form);
        let indent = line.len() - line.trim_ascii_start().len();
        let has_ampersand = self.form == Form::Free && line.get(indent) == Some(&b'&');
        let is_awaited = self.awaits_directive_line();
        let goes_on =
            |pending: &PendingDirective| pending.directive.model == model && (continues || is_awaited);
        if !self.directive.as_ref().is_some_and(goes_on) {
            self.finish_directive(span.clone());
            let written = self.trimmed(span.clone());
            let sentinel = written.start..written.end.min(written.start + SENTINEL);
            let is_expanded = !self.file[sentinel.clone()].contains(&b'$');
            let (text, whole) = (Placed::default(), span.clone());
            let directive =
                DirectiveText { model, text, sentinel, whole, is_expanded, cut_off_by: None, condition };
            let is_orphan = continues || has_ampersand || is_awaited;
            self.directive =
                Some(PendingDirective { directive, is_orphan, is_computed: false, is_continued });
        }
        let pending = self.directive.as_mut().expect("one was pending, or has just started");
        // Compilers pad a fixed-form line with blanks, which they then ignore.
        if continues {
            pending.directive.text.separate(b' ');
        }
        for (at, &byte) in line.iter().enumerate().skip(if has_ampersand { indent + 1 } else { 0 }) {
            content.put(byte, at, &mut pending.directive.text);
        }
        (pending.directive.whole.end, pending.is_continued) = (span.end, is_continued);
    }

    fn finish_directive(&mut self, next_line: Span) {
        let Some(PendingDirective { mut directive, is_orphan, is_computed, is_continued }) =
            self.directive.take()
        else {
            return;
        };
        let (span, lines) = (directive.span(), directive.whole.clone());
        if is_computed
            || self.may_follow_computed_ampersand() && (is_orphan || starts_with_clause(&directive))
        {
            return self.add_empty_row(Role::Include, span, lines);
        }
        if is_orphan {
            self.note_orphan(&directive);
            return self.add_empty_row(Role::Orphan, span, lines);
        }
        directive.cut_off_by = is_continued.then(|| self.trimmed(next_line));
        self.add_empty_row(Role::Directive(self.output.directives.len()), span, lines);
        self.output.directives.push(directive);
    }

    fn may_follow_computed_ampersand(&self) -> bool {
        self.is_template
            && self.output.rows.last().is_some_and(|row| match row.role {
                Role::Directive(index) => fypp::has_stand_in(&self.output.directives[index].text.bytes),
                role => matches!(role, Role::Include | Role::Computed),
            })
    }

    fn note_orphan(&mut self, orphan: &DirectiveText) {
        let before = match self.output.rows.iter().rfind(|row| row.role != Role::Orphan) {
            Some(Row { role: Role::Directive(index), .. }) => Some(&self.output.directives[*index]),
            _ => None,
        };
        // A directive that was cut off is reported for that.
        if before.is_none_or(|directive| directive.cut_off_by.is_none()) {
            let after = before.filter(|it| it.model != orphan.model).map(DirectiveText::span);
            let letters = (orphan.sentinel.start + 2).min(orphan.sentinel.end)..orphan.sentinel.end;
            self.output.orphans.push((orphan.model, letters, after));
        }
    }
}

/// As a continuation line without an `&` of its own does.
fn starts_with_clause(directive: &DirectiveText) -> bool {
    let word = crate::lossy(leading_word(directive.text.bytes.trim_ascii_start())).to_ascii_lowercase();
    let starts_name = directive.model.leaves().iter().any(|leaf| leaf.name.split(' ').next() == Some(&word));
    directive.model.clause(&word, &[]).is_some() && !starts_name
}

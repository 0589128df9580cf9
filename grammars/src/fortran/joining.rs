//! Joins the lines of one configuration into statements and directives.

use super::lines::{self, Line, Lines};
use crate::preprocessor::{Command, Configuration, Expander, Macros};
use crate::{Form, Model, Source, Span, leading_word, words};

pub(crate) struct Joiner<'a> {
    pub(crate) source: &'a Source,
    pub(crate) form: Form,
    pub(crate) macros: &'a Macros<'a>,
    pub(crate) configuration: &'a Configuration<'a>,
    /// Whether to expand every macro, and to keep the place of every byte.
    pub(crate) is_detailed: bool,
}

pub(crate) enum Joined<'a> {
    Code(&'a Code),
    Directive(DirectiveLines),
    Include(Span),
}

/// Text from several lines.
#[derive(Default)]
pub(crate) struct Placed {
    pub(crate) bytes: Vec<u8>,
    /// The offset of each byte in the file, with [`EXPANDED`] added if it comes from a macro there.
    pub(crate) places: Vec<u32>,
}

pub(crate) const EXPANDED: u32 = 1 << 31;

#[derive(Default)]
pub(crate) struct Code {
    /// In lower case, without blanks, and with each character constant reduced to a quote.
    pub(crate) squeezed: Placed,
    /// Whole lines, except where a semicolon parts two statements.
    pub(crate) span: Span,
    pub(crate) text_start: usize,
    pub(crate) label: Option<u32>,
    pub(crate) is_conditional: bool,
    quote: Option<u8>,
    is_continued: bool,
}

pub(crate) struct DirectiveLines {
    pub(crate) model: Model,
    /// What follows the sentinel.
    pub(crate) text: Placed,
    pub(crate) span: Span,
    /// The `#if` expression under which a macro expands to it.
    pub(crate) condition: Option<String>,
    /// The line that should have continued it after an `&`, and does not.
    pub(crate) cut_off_by: Option<Span>,
    /// Whether it starts with a continuation line.
    pub(crate) is_orphan: bool,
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

    fn place(&self, at: usize) -> u32 {
        match at.checked_sub(self.changed.end) {
            _ if at < self.changed.start => (self.start + at) as u32,
            Some(past) => (self.start + self.changed.start + self.length_before + past) as u32,
            None => (self.start + self.changed.start) as u32 | EXPANDED,
        }
    }

    fn offset(&self, at: usize) -> usize {
        (self.place(at) & !EXPANDED) as usize
    }
}

struct State<'a> {
    joiner: &'a Joiner<'a>,
    emit: &'a mut dyn FnMut(Joined),
    code: Code,
    directive: Option<DirectiveLines>,
}

impl Joiner<'_> {
    pub(crate) fn join(&self, emit: &mut dyn FnMut(Joined)) {
        let text = self.source.text();
        let mut state = State { joiner: self, emit, code: Code::default(), directive: None };
        for (span, line) in Lines::new(text, 0..text.len(), self.form) {
            if self.configuration.is_active(span.start) && !state.directive_macro(&span) {
                state.line(span, line);
            }
        }
        state.finish_code();
        state.finish_directive(text.len().saturating_sub(1)..text.len());
    }

    /// The text with its macros expanded, if that is wanted and it has any.
    fn expansion(&self, span: &Span) -> Option<Vec<u8>> {
        let text = &self.source.text()[span.clone()];
        let has_macro =
            self.is_detailed && !self.macros.is_empty() && words(text).any(|it| self.macros.is_known(it));
        has_macro.then(|| Expander::new(self.macros, self.configuration, span.start).expand(text))
    }
}

pub(crate) fn leading_number(bytes: impl Iterator<Item = u8>) -> Option<u32> {
    bytes
        .take_while(u8::is_ascii_digit)
        .take(9)
        .map(|digit| u32::from(digit - b'0'))
        .reduce(|sum, digit| sum * 10 + digit)
}

impl State<'_> {
    /// Deals with a line that starts with a macro for a sentinel, and returns whether it is one.
    fn directive_macro(&mut self, span: &Span) -> bool {
        let Joiner { source, macros, configuration, form, .. } = *self.joiner;
        let line = &source.text()[span.clone()];
        if !macros.any_makes_directive() || !macros.may_make_directive(leading_word(line.trim_ascii_start()))
        {
            return false;
        }
        let expander = Expander::new(macros, configuration, span.start);
        let expanded = expander.expand(line);
        match lines::classify(&expanded, 0..expanded.len(), form) {
            Line::Directive { model, content, continues } => {
                let content = Content::expanded(&expanded[content], line.trim_ascii_end(), span.start);
                self.directive_line(model, &content, continues, span.clone(), expander.condition());
                true
            }
            other => other == Line::Comment,
        }
    }

    fn line(&mut self, span: Span, line: Line) {
        let text = self.joiner.source.text();
        let own = match &line {
            Line::Directive { content, .. } | Line::Code { content, .. } => content.clone(),
            Line::Comment | Line::Command => 0..0,
        };
        let expansion = self.joiner.expansion(&own);
        let content = match &expansion {
            Some(bytes) => Content::expanded(bytes, &text[own.clone()], own.start),
            None => Content::plain(&text[own.clone()], own.start),
        };
        match line {
            Line::Comment => {}
            Line::Command
                if self.code.is_continued || self.directive.as_ref().is_some_and(|it| it.is_continued) => {}
            Line::Command => {
                if matches!(Command::parse(&crate::c::command_text(&text[span.clone()])), Command::Include) {
                    self.finish_code();
                    self.finish_directive(span.clone());
                    (self.emit)(Joined::Include(span));
                }
            }
            Line::Directive { model, continues, .. } => {
                self.directive_line(model, &content, continues, span, None)
            }
            Line::Code { label, continues, is_conditional, .. } => {
                self.finish_directive(span.clone());
                if !continues && !self.code.is_continued {
                    self.finish_code();
                    self.code.span.start = span.start;
                    self.code.label =
                        leading_number(text[label].iter().copied().filter(|&byte| byte != b' '));
                }
                self.code.is_conditional = is_conditional;
                self.code_line(&content, span.end);
            }
        }
    }

    fn code_line(&mut self, content: &Content, line_end: usize) {
        let mut quote = self.code.quote;
        let (line, is_continued) =
            lines::without_comment(content.bytes, &mut self.code.quote, self.joiner.form);
        let indent = line.len() - line.trim_ascii_start().len();
        let skipped = indent + usize::from(self.code.is_continued && line.get(indent) == Some(&b'&'));
        for (at, &byte) in line.iter().enumerate().skip(skipped) {
            let is_first = self.code.squeezed.bytes.is_empty();
            match (byte, quote) {
                (_, Some(open)) => quote = quote.filter(|_| byte != open),
                (b' ' | b'\t', _) => {}
                (b';', _) if !line[at + 1..].trim_ascii().is_empty() || is_continued => {
                    let open_quote = self.code.quote;
                    self.code.span.end = content.offset(at) + 1;
                    self.finish_code();
                    self.code.quote = open_quote;
                    self.code.span.start = content.offset(at) + 1;
                }
                (b';', _) => {}
                (b'0'..=b'9', _) if is_first => {
                    let tens = self.code.label.unwrap_or(0).wrapping_mul(10);
                    self.code.label = Some(tens.wrapping_add(u32::from(byte - b'0')));
                }
                _ => {
                    if is_first {
                        self.code.text_start = content.offset(at);
                    }
                    quote = matches!(byte, b'"' | b'\'').then_some(byte);
                    self.code.squeezed.bytes.push(byte.to_ascii_lowercase());
                    if self.joiner.is_detailed {
                        self.code.squeezed.places.push(content.place(at));
                    }
                }
            }
        }
        self.code.span.end = line_end;
        self.code.is_continued = is_continued;
    }

    fn finish_code(&mut self) {
        if !self.code.squeezed.bytes.is_empty() {
            (self.emit)(Joined::Code(&self.code));
        }
        let code = &mut self.code;
        code.squeezed.bytes.clear();
        code.squeezed.places.clear();
        (code.label, code.quote, code.is_continued) = (None, None, false);
    }

    fn directive_line(
        &mut self,
        model: Model,
        content: &Content,
        continues: bool,
        span: Span,
        condition: Option<String>,
    ) {
        let Joiner { form, configuration, is_detailed, .. } = *self.joiner;
        if !configuration.enables(model) {
            return;
        }
        self.finish_code();
        let (line, is_continued) = lines::without_comment(content.bytes, &mut None, form);
        let indent = line.len() - line.trim_ascii_start().len();
        let has_ampersand = form == Form::Free && line.get(indent) == Some(&b'&');
        let is_awaited = self.directive.as_ref().is_some_and(|pending| pending.is_continued);
        if self.directive.as_ref().is_none_or(|pending| pending.model != model || !continues && !is_awaited) {
            self.finish_directive(span.clone());
            let (text, is_orphan) = (Placed::default(), continues || has_ampersand || is_awaited);
            let span = span.clone();
            self.directive = Some(DirectiveLines {
                model,
                text,
                span,
                condition,
                cut_off_by: None,
                is_orphan,
                is_continued,
            });
        }
        let pending = self.directive.as_mut().expect("one was pending, or has just started");
        let from = if has_ampersand { indent + 1 } else { 0 };
        // Compilers pad a fixed-form line with blanks, which they then ignore.
        pending.text.bytes.extend(continues.then_some(b' ').iter().chain(&line[from..]));
        if is_detailed {
            pending.text.places.extend(
                continues.then_some(0).into_iter().chain(from..line.len()).map(|at| content.place(at)),
            );
        }
        (pending.span.end, pending.is_continued) = (span.end, is_continued);
    }

    fn finish_directive(&mut self, next_line: Span) {
        if let Some(mut directive) = self.directive.take() {
            directive.cut_off_by = directive.is_continued.then_some(next_line);
            (self.emit)(Joined::Directive(directive));
        }
    }
}

//! Joins the lines of one configuration into statements and directives.

use super::classify::{Classifier, Kind};
use super::lines::{self, Line, Lines};
use crate::preprocessor::{Command, Configuration, Expander, Macros};
use crate::{Directive, Form, Language, Model, Source, Span, leading_word};

#[derive(Debug)]
pub(super) struct Statement {
    /// Whole lines, except where a semicolon parts two statements.
    pub(super) span: Span,
    /// Where its text starts, after any label.
    pub(super) text_start: usize,
    pub(super) label: Option<u32>,
    /// The name of the construct that it opens.
    pub(super) name: Option<Box<[u8]>>,
    pub(super) kind: Kind,
    /// Whether its last line starts with `!$`.
    pub(super) is_conditional: bool,
}

pub(super) fn read(
    source: &Source,
    form: Form,
    macros: &Macros,
    configuration: &Configuration,
) -> Vec<Statement> {
    let text = source.text();
    let mut reader = Reader {
        form,
        configuration,
        statements: Vec::new(),
        classifier: Classifier::default(),
        code: Code::default(),
        directive: None,
    };
    for (span, line) in
        Lines::new(text, 0..text.len(), form).filter(|(span, _)| configuration.is_active(span.start))
    {
        if macros.any_makes_directive()
            && macros.may_make_directive(leading_word(text[span.clone()].trim_ascii_start()))
        {
            let expander = Expander::new(macros, configuration, span.start);
            let expanded = expander.expand(&text[span.clone()]);
            match lines::classify(&expanded, 0..expanded.len(), form) {
                Line::Directive { model, content, continues } => {
                    reader.directive_line(model, &expanded[content], continues, span, expander.condition());
                    continue;
                }
                Line::Comment => continue,
                _ => {}
            }
        }
        match line {
            Line::Comment => {}
            Line::Command
                if reader.code.is_continued
                    || reader.directive.as_ref().is_some_and(|it| it.is_continued) => {}
            Line::Command => {
                if matches!(Command::parse(&crate::c::command_text(&text[span.clone()])), Command::Include) {
                    reader.finish_code();
                    reader.finish_directive();
                    reader.push(span, Kind::Include);
                }
            }
            Line::Directive { model, content, continues } => {
                reader.directive_line(model, &text[content], continues, span, None)
            }
            Line::Code { label, content, continues, is_conditional } => {
                reader.finish_directive();
                if !continues && !reader.code.is_continued {
                    reader.finish_code();
                    reader.code.span.start = span.start;
                    reader.code.label =
                        leading_number(text[label].iter().copied().filter(|&byte| byte != b' '));
                }
                reader.code.is_conditional = is_conditional;
                reader.code_line(text, content, span.end);
            }
        }
    }
    reader.finish_code();
    reader.finish_directive();
    reader.statements
}

pub(super) fn leading_number(bytes: impl Iterator<Item = u8>) -> Option<u32> {
    bytes
        .take_while(u8::is_ascii_digit)
        .take(9)
        .map(|digit| u32::from(digit - b'0'))
        .reduce(|sum, digit| sum * 10 + digit)
}

/// The statement being joined.
#[derive(Default)]
struct Code {
    /// In lower case, without blanks, and with each character constant reduced to a quote.
    squeezed: Vec<u8>,
    span: Span,
    text_start: usize,
    label: Option<u32>,
    quote: Option<u8>,
    is_continued: bool,
    is_conditional: bool,
}

/// The directive being joined.
struct PendingDirective {
    model: Model,
    text: Vec<u8>,
    span: Span,
    condition: Option<String>,
    is_continued: bool,
}

struct Reader<'a> {
    form: Form,
    configuration: &'a Configuration<'a>,
    statements: Vec<Statement>,
    classifier: Classifier,
    code: Code,
    directive: Option<PendingDirective>,
}

impl Reader<'_> {
    fn push(&mut self, span: Span, kind: Kind) {
        self.statements.push(Statement {
            text_start: span.start,
            span,
            label: None,
            name: None,
            kind,
            is_conditional: false,
        });
    }

    fn code_line(&mut self, text: &[u8], content: Span, line_end: usize) {
        let mut quote = self.code.quote;
        let (line, is_continued) =
            lines::without_comment(&text[content.clone()], &mut self.code.quote, self.form);
        let indent = line.len() - line.trim_ascii_start().len();
        let skipped = indent + usize::from(self.code.is_continued && line.get(indent) == Some(&b'&'));
        for (at, &byte) in line.iter().enumerate().skip(skipped) {
            match (byte, quote) {
                (_, Some(open)) => quote = quote.filter(|_| byte != open),
                (b' ' | b'\t', _) => {}
                (b';', _) if !line[at + 1..].trim_ascii().is_empty() || is_continued => {
                    let open_quote = self.code.quote;
                    self.code.span.end = content.start + at + 1;
                    self.finish_code();
                    self.code.quote = open_quote;
                    self.code.span.start = content.start + at + 1;
                }
                (b';', _) => {}
                (b'0'..=b'9', _) if self.code.squeezed.is_empty() => {
                    self.code.label = Some(
                        self.code.label.unwrap_or(0).wrapping_mul(10).wrapping_add(u32::from(byte - b'0')),
                    );
                }
                _ => {
                    if self.code.squeezed.is_empty() {
                        self.code.text_start = content.start + at;
                    }
                    quote = matches!(byte, b'"' | b'\'').then_some(byte);
                    self.code.squeezed.push(byte.to_ascii_lowercase());
                }
            }
        }
        self.code.span.end = line_end;
        self.code.is_continued = is_continued;
    }

    fn finish_code(&mut self) {
        let code = &mut self.code;
        if !code.squeezed.is_empty() {
            let (name, kind) = self.classifier.classify(&code.squeezed);
            let Code { text_start, label, is_conditional, .. } = *code;
            self.statements.push(Statement {
                span: code.span.clone(),
                text_start,
                label,
                name,
                kind,
                is_conditional,
            });
        }
        code.squeezed.clear();
        (code.label, code.quote, code.is_continued) = (None, None, false);
    }

    fn directive_line(
        &mut self,
        model: Model,
        content: &[u8],
        continues: bool,
        span: Span,
        condition: Option<String>,
    ) {
        if !self.configuration.enables(model) {
            return;
        }
        self.finish_code();
        let (line, is_continued) = lines::without_comment(content, &mut None, self.form);
        match self
            .directive
            .as_mut()
            .filter(|pending| pending.model == model && (continues || pending.is_continued))
        {
            Some(pending) => {
                let after_ampersand =
                    line.trim_ascii_start().strip_prefix(b"&").filter(|_| self.form == Form::Free);
                // Compilers pad a fixed-form line with blanks, which they then ignore.
                pending.text.extend(continues.then_some(b' '));
                pending.text.extend(after_ampersand.unwrap_or(line));
                (pending.span.end, pending.is_continued) = (span.end, is_continued);
            }
            None => {
                self.finish_directive();
                self.directive =
                    Some(PendingDirective { model, text: line.to_vec(), span, condition, is_continued });
            }
        }
    }

    fn finish_directive(&mut self) {
        if let Some(PendingDirective { model, text, span, condition, .. }) = self.directive.take() {
            let directive = Directive::parse(model, &text, Language::Fortran(self.form), span.clone());
            self.push(span, Kind::Directive(Box::new((directive, condition))));
        }
    }
}

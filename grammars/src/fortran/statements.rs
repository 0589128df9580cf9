//! The statements and directives of one configuration, each with its kind.

use super::classify::{Classifier, Kind};
use super::joining::{Joined, Joiner};
use crate::preprocessor::{Configuration, Macros};
use crate::{Directive, Form, Language, Source, Span};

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
    let (mut statements, mut classifier) = (Vec::new(), Classifier::default());
    let plain = |span: Span, kind| Statement {
        text_start: span.start,
        span,
        label: None,
        name: None,
        kind,
        is_conditional: false,
    };
    Joiner { source, form, macros, configuration, is_detailed: false }.join(&mut |joined| {
        statements.push(match joined {
            Joined::Code(code) => {
                let (name, kind) = classifier.classify(&code.squeezed.bytes);
                Statement {
                    span: code.span.clone(),
                    text_start: code.text_start,
                    label: code.label,
                    name,
                    kind,
                    is_conditional: code.is_conditional,
                }
            }
            Joined::Directive(lines) => {
                let directive = Directive::parse(
                    lines.model,
                    &lines.text.bytes,
                    Language::Fortran(form),
                    lines.span.clone(),
                );
                plain(lines.span, Kind::Directive(Box::new((directive, lines.condition))))
            }
            Joined::Include(span) => plain(span, Kind::Include),
        })
    });
    statements
}

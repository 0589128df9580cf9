//! The front end for Fortran, in fixed and free form.
//!
//! Lines are joined into statements, tree-sitter nests the statements that open and close something, and
//! directives are then paired with their loops and END directives.

mod block_hazards;
pub(crate) mod classify;
mod constructs;
pub(crate) mod joining;
pub(crate) mod lines;
mod nesting;
mod procedures;
mod statements;

use std::collections::HashSet;

use lines::{Line, Lines};

use crate::pass::{Pass, Site};
use crate::preprocessor::{Configuration, Macros};
use crate::source::Scan;
use crate::{Form, Refusal, Source, Span, leading_word, lossy, words};

pub(crate) fn scan(text: &[u8], form: Form) -> Scan {
    let mut scan = Scan::default();
    for (span, line) in Lines::new(text, 0..text.len(), form) {
        match line {
            Line::Command => {
                let hash = span.end - text[span.clone()].trim_ascii_start().len();
                scan.add_command(text, hash..span.end, &crate::c::command_text(&text[span]));
            }
            Line::Directive { .. } => scan.has_sentinel = true,
            Line::Code { content, .. } if is_include(&text[content.clone()]) => {
                scan.add_include(text, content, true);
            }
            Line::Code { .. } | Line::Comment => {}
        }
    }
    scan
}

fn is_include(content: &[u8]) -> bool {
    content.trim_ascii_start().split_at_checked(7).is_some_and(|(keyword, rest)| {
        keyword.eq_ignore_ascii_case(b"include")
            && matches!(rest.trim_ascii_start().first(), Some(b'"' | b'\''))
    })
}

pub(crate) fn sites<'a>(source: &'a Source, form: Form, macros: &Macros) -> Vec<Site<'a>> {
    let text = source.text();
    if source.conditionals.branches.len() == 1 && !macros.any_makes_directive() {
        return Vec::new();
    }
    let site = |(span, line): (Span, Line)| match line {
        Line::Directive { model, .. } => Some((span.start, Some(model), None)),
        _ => {
            let word = leading_word(text[span.clone()].trim_ascii_start());
            macros.may_make_directive(word).then_some((span.start, None, Some(word)))
        }
    };
    Lines::new(text, 0..text.len(), form).filter_map(site).collect()
}

pub(crate) fn pass(
    source: &Source,
    form: Form,
    macros: &Macros,
    configuration: &Configuration,
) -> Result<Pass, Refusal> {
    let statements = statements::read(source, form, macros, configuration);
    let closers = nesting::closers(&statements)?;
    let mut pass = procedures::find(source.text(), &statements, &closers);
    pass.found = constructs::pair(source.text(), form, &statements, &closers);
    Ok(pass)
}

pub(crate) fn identifiers(text: &[u8], span: Span, form: Form) -> HashSet<String> {
    words(lines::code_of(text, span, form).as_bytes()).map(lossy).collect()
}

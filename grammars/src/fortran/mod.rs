//! Turns Fortran, in fixed or free form, into the text that tree-sitter parses: joined into statements,
//! preprocessed, cut into units, and masked where the grammar would be lost.

mod joining;
pub(crate) mod lines;
pub(crate) mod roles;
mod segments;
mod spacing;

use std::collections::HashSet;

pub(crate) use joining::{Row, Rows};
use lines::{Line, Lines};
pub(crate) use roles::Role;
pub(crate) use segments::{Attempt, Depth, Handling, Segment};

use crate::preprocessor::Macros;
use crate::source::{Scan, Site};
use crate::{Form, Source, Span, leading_word, lossy, words};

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

pub(crate) fn identifiers(text: &[u8], span: Span, form: Form) -> HashSet<String> {
    words(lines::code_of(text, span, form).as_bytes()).map(lossy).collect()
}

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
use crate::source::{ModuleNames, Scan, Site};
use crate::{Form, Source, Span, leading_word, lossy, words};

pub(crate) fn scan(text: &[u8], form: Form) -> Scan {
    let mut scan = Scan::default();
    for (span, line) in Lines::new(text, 0..text.len(), form) {
        match line {
            Line::Command => {
                let hash = span.end - text[span.clone()].trim_ascii_start().len();
                scan.add_command(text, hash..span.end, &crate::c::command_text(&text[span]));
            }
            Line::Directive { model, .. } => _ = scan.models.insert(model),
            Line::Code { content, .. } if is_include(&text[content.clone()]) => {
                scan.add_include(text, content, true);
            }
            Line::Code { content, continues: false, .. } => {
                note_module(&text[content], &mut scan.module_names)
            }
            Line::Code { .. } | Line::Comment => {}
        }
    }
    scan
}

/// Notes the module that a line starts to define or to use.
fn note_module(content: &[u8], names: &mut ModuleNames) {
    let keyword = leading_word(content.trim_ascii_start());
    if ![&b"use"[..], b"module", b"submodule"].iter().any(|known| keyword.eq_ignore_ascii_case(known)) {
        return;
    }
    let code = lines::without_comment(content, &mut None, Form::Free).0;
    let statement = code.split(|&byte| byte == b';').next().unwrap_or_default().to_ascii_lowercase();
    let words: Vec<String> = words(&statement).take(4).map(lossy).collect();
    let (defined, used) = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["module", name] => (Some(name.to_owned()), None),
        ["use", "intrinsic", ..] => (None, None),
        ["use", "non_intrinsic", name, ..] | ["use", name, ..] => (None, Some(name.to_owned())),
        ["submodule", module, name] => (Some(format!("{module}:{name}")), Some(module.to_owned())),
        ["submodule", module, parent, name] => {
            (Some(format!("{module}:{name}")), Some(format!("{module}:{parent}")))
        }
        _ => (None, None),
    };
    names.defined.extend(defined.map(Into::into));
    names.used.extend(used.map(Into::into));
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

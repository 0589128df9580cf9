//! Turns Fortran, in fixed or free form, into the text that tree-sitter parses: joined into statements,
//! preprocessed, cut into units, and masked where the grammar would be lost.

mod concurrent;
pub(crate) mod fypp;
mod fypp_macros;
mod joining;
pub(crate) mod lines;
pub(crate) mod roles;
mod segments;
mod spacing;

use std::collections::HashSet;

use bstr::ByteSlice;

pub use fypp_macros::MacroBodies;
pub(crate) use joining::{Row, Rows};
use lines::{Line, Lines};
pub(crate) use roles::Role;
pub(crate) use segments::{Attempt, Depth, Handling, Segment};

use crate::preprocessor::{Command, CommandLine, Macros};
use crate::source::{ModuleNames, Scan, Site};
use crate::{Form, Source, Span, leading_word, lossy, words};

/// What sets a Fypp template apart from other Fortran.
pub(crate) struct Template {
    /// Its text with a name for each substitution. Every offset stays as it is.
    pub(crate) text: Vec<u8>,
    /// Whether it has no module or main program, so that it may well be included in one.
    pub(crate) may_be_included: bool,
}

impl Template {
    /// Projects give templates the names of plain sources too, so only the text tells.
    pub(crate) fn of(text: &[u8], form: Form) -> Option<Template> {
        ["#:", "$:", "@:", "#!", "}$", "}@", "}#"].iter().find(|mark| text.contains_str(mark))?;
        let lines = || Lines::new(text, 0..text.len(), form);
        let mut quote = None;
        let is_of_fypp = |(span, line): (Span, Line)| match line {
            Line::Command => {
                let line = text[span].trim_ascii_start();
                fypp::starts_line(line) || line.starts_with(b"#!") || line.starts_with(b"#{")
            }
            // Plain Fortran may have `${HOME}${PATH}` in a character constant, which may be a continued one.
            Line::Code { content, .. } | Line::Directive { content, .. } => {
                let starts_in_string = quote.is_some();
                let (code, _) = lines::without_comment(&text[content], &mut quote, form);
                let strings_start = code.find_byteset(b"'\"").unwrap_or(code.len());
                !starts_in_string && fypp::substitution(code, 0).is_some_and(|it| it.start < strings_start)
            }
            Line::Comment => fypp::has_computed_sentinel(&text[span]),
        };
        let starts_unit = |(span, _): (Span, Line)| {
            let word = leading_word(text[span].trim_ascii_start());
            ["module", "submodule", "program"].iter().any(|unit| word.eq_ignore_ascii_case(unit.as_bytes()))
        };
        lines().any(is_of_fypp).then(|| Template {
            text: fypp::with_stand_ins(text),
            may_be_included: !lines().any(starts_unit),
        })
    }
}

/// What a [`Line::Command`] says.
fn command(line: &[u8]) -> Command {
    match fypp::starts_line(line.trim_ascii_start()) {
        true => fypp::command(line),
        false => Command::parse(&crate::c::command_text(line)),
    }
}

pub(crate) fn scan(text: &[u8], form: Form) -> Scan {
    let mut scan = Scan { concurrent_keywords: concurrent::keywords(text, form), ..Scan::default() };
    for (span, line) in Lines::new(text, 0..text.len(), form) {
        match line {
            Line::Command => {
                let hash = span.end - text[span.clone()].trim_ascii_start().len();
                scan.add_line(text, CommandLine { span: hash..span.end, command: command(&text[span]) });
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
    let text = source.masked_text();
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
    let loops = source.concurrent_keywords.iter().map(|&offset| (offset, None, None));
    Lines::new(text, 0..text.len(), form).filter_map(site).chain(loops).collect()
}

pub(crate) fn identifiers(text: &[u8], span: Span, form: Form) -> HashSet<String> {
    words(lines::code_of(text, span, form).as_bytes()).map(lossy).collect()
}

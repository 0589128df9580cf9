//! The bodies of a template's `#:def` macros as Fortran, so that a mistake shows where it is written.

use std::collections::HashMap;

use bstr::ByteSlice;

use super::fypp;
use super::lines::{Line, Lines};
use crate::{Form, Language, Source, Span, leading_word, lossy, words};

/// A template with nothing but its macros, each a program unit with no heading. Every offset stays as it is.
#[doc(hidden)]
pub struct MacroBodies {
    pub source: Source,
    /// The names that stand for substitutions, each with the text that the template has in its place.
    pub placeholders: Vec<(String, String)>,
}

struct Rewriter<'a> {
    template: &'a [u8],
    output: Vec<u8>,
    /// How many `#:def` lines are open.
    depth: usize,
    /// The index in `placeholders` of each substitution that still puts out what it did before.
    current: HashMap<&'a [u8], usize>,
    placeholders: Vec<(String, String)>,
}

impl Source {
    /// `None` unless it is a Fypp template that has macros and directives.
    #[doc(hidden)]
    pub fn macro_bodies(&self) -> Option<MacroBodies> {
        let Language::Fortran(form) = self.dialect().language else { return None };
        let template = self.text();
        if !self.is_template() || !template.contains_str("enddef") || !self.may_hold_directives(&[]) {
            return None;
        }
        let (depth, current, placeholders) = Default::default();
        let mut rewriter = Rewriter { template, output: template.to_vec(), depth, current, placeholders };
        Lines::new(template, 0..template.len(), form)
            .for_each(|(span, line)| rewriter.line(span, line, form));
        let source = Source::scan(rewriter.output, self.dialect()).ok()?;
        Some(MacroBodies { source, placeholders: rewriter.placeholders })
    }
}

impl Rewriter<'_> {
    fn line(&mut self, span: Span, line: Line, form: Form) {
        let text = self.template[span.clone()].trim_ascii_start();
        let command = text.strip_prefix(b"#:").map_or(&[][..], <[u8]>::trim_ascii_start);
        let (keyword, rest) = command.split_at(leading_word(command).len());
        self.depth += usize::from(keyword == b"def");
        match (keyword, self.depth) {
            (_, 0) | (b"def", 1) => self.blank(span),
            (b"enddef", 1) => self.end_unit(span, form),
            (b"set" | b"del" | b"for", _) => self.forget_targets(rest),
            _ if line == Line::Command => {}
            _ => self.name_substitutions(span),
        }
        self.depth = self.depth.saturating_sub(usize::from(keyword == b"enddef"));
    }

    fn blank(&mut self, span: Span) {
        self.output[span].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }

    fn end_unit(&mut self, span: Span, form: Form) {
        // A tab leads to column 7 of fixed form, for which `#:enddef` is too short.
        let end: &[u8] = if form == Form::Free { b"end" } else { b"\tend" };
        self.blank(span.clone());
        self.output[span.start..][..end.len()].copy_from_slice(end);
        self.current.clear();
    }

    /// After `#:set name = ...` or `#:for name in ...`, `${name}$` is something else.
    fn forget_targets(&mut self, command: &[u8]) {
        let before_value = command.split(|&byte| byte == b'=').next().unwrap_or_default();
        let targets: Vec<&[u8]> = words(before_value).take_while(|&word| word != b"in").collect();
        self.current.retain(|substitution, _| !words(substitution).any(|word| targets.contains(&word)));
    }

    fn name_substitutions(&mut self, span: Span) {
        let (line, mut from) = (&self.template[span.clone()], 0);
        while let Some(found) = fypp::substitution(line, from) {
            from = found.end;
            let written = &line[found.clone()];
            let index = self.current.get(written).copied().unwrap_or(self.placeholders.len());
            let name = format!("z{index:_>width$}", width = written.len() - 1);
            if !is_repeatable(written) || name.len() != written.len() {
                continue;
            }
            self.output[span.start + found.start..][..name.len()].copy_from_slice(name.as_bytes());
            if self.current.insert(written, index).is_none() {
                self.placeholders.push((name, lossy(written)));
            }
        }
    }
}

/// Whether a substitution puts out the same text each time, as it calls nothing but `join`.
fn is_repeatable(substitution: &[u8]) -> bool {
    let is_join = |bracket: usize| substitution[..bracket].ends_with(b".join");
    substitution.starts_with(b"$") && substitution.find_iter("(").all(is_join)
}

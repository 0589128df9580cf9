//! Comments that switch rules off: `accinst: ignore[rule, ...]` and `accinst: ignore-file[rule, ...]`.

use accinst_grammars::{Form, Language, Source, Span};
use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::analysis::File;
use crate::edits::{line_at, line_end};
use crate::{Edit, Finding};

const MARKER: &str = "accinst:";

pub(crate) struct Suppression<'a> {
    /// The text whose findings it silences.
    covers: Span,
    /// Its line, if it silences the whole file.
    pub(crate) whole_file_comment: Option<Span>,
    /// Each with its place. With none, it silences all.
    pub(crate) rules: Vec<(&'a [u8], Span)>,
}

pub(crate) fn find(source: &Source) -> Vec<Suppression<'_>> {
    let text = source.text();
    let read = |at: usize| {
        let line = line_at(text, at);
        let before = text[line.start..at].trim_ascii();
        let code = ["//", "/*", "!"].iter().find_map(|opener| before.strip_suffix(opener.as_bytes()));
        let code = code.or(matches!(before, b"c" | b"C" | b"*").then_some(b""))?;
        let rest = text[at + MARKER.len()..line.end].trim_ascii_start().strip_prefix(b"ignore")?;
        let (covers, rest) = match rest.strip_prefix(b"-file") {
            Some(rest) => (0..text.len() + 1, rest),
            None if code.is_empty() => (next_code_line(text, line.end), rest),
            None => (line.start..line.end + 1, rest),
        };
        let list = rest.trim_ascii_start().strip_prefix(b"[").unwrap_or_default();
        let mut start = line.end - list.len();
        let mut rules = Vec::new();
        for part in list[..list.find_byte(b']').unwrap_or(list.len())].split_str(",") {
            let (name, from) = (part.trim_ascii(), start + part.len() - part.trim_ascii_start().len());
            rules.extend((!name.is_empty()).then_some((name, from..from + name.len())));
            start += part.len() + 1;
        }
        Some(Suppression {
            whole_file_comment: (covers.end > text.len() && covers.start == 0).then_some(line),
            covers,
            rules,
        })
    };
    text.find_iter(MARKER).filter_map(read).collect()
}

/// The next line that is not another suppression.
fn next_code_line(text: &[u8], mut end: usize) -> Span {
    loop {
        let Some(newline) = text[end..].find_byte(b'\n') else { return 0..0 };
        let line = line_at(text, end + newline + 1);
        if text[line.clone()].trim_ascii_start().find(MARKER).is_none_or(|at| at > 3) {
            return line.start..line.end + 1;
        }
        end = line.end;
    }
}

pub(crate) fn filter(file: &File, findings: &mut Vec<Finding>) {
    let mut by_rule: FxHashMap<&str, Vec<Span>> = FxHashMap::default();
    findings.retain(|finding| {
        let covered = by_rule.entry(finding.rule).or_insert_with(|| covered(file, finding.rule));
        let touches = |span: &Span| {
            let next = covered.get(covered.partition_point(|it| it.end <= span.start));
            next.is_some_and(|it| it.start < span.end.max(span.start + 1))
        };
        !touches(&finding.span) && !finding.directive.as_ref().is_some_and(touches)
    });
}

/// The stretches of text in which a rule is off, in order and apart from each other.
fn covered(file: &File, rule: &str) -> Vec<Span> {
    let silences = |it: &&Suppression| {
        it.rules.is_empty() || it.rules.iter().any(|(name, _)| name.eq_ignore_ascii_case(rule.as_bytes()))
    };
    let mut spans: Vec<Span> =
        file.suppressions.iter().filter(silences).map(|it| it.covers.clone()).collect();
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    spans
}

/// The edit that puts a suppression comment above a finding.
pub fn suppress(source: &Source, finding: &Finding) -> Edit {
    let text = source.text();
    // A comment cannot go between the lines of a `#pragma`, nor between the lines of a macro.
    let mut line = line_at(text, finding.directive.as_ref().unwrap_or(&finding.span).start);
    while line.start > 0 && text[..line.start].trim_ascii_end().ends_with(b"\\") {
        line = line_at(text, line.start - 1);
    }
    let start = line.start.max(source.start());
    let indent =
        text[start..line.end].iter().take_while(|byte| b" \t".contains(byte)).map(|&byte| char::from(byte));
    let opener = match source.dialect().language {
        Language::Fortran(Form::Fixed { .. }) => "!".to_owned(),
        Language::Fortran(Form::Free) => indent.chain(['!']).collect(),
        Language::C | Language::Cpp => indent.chain(['/', '/']).collect(),
    };
    Edit { span: start..start, text: format!("{opener} {MARKER} ignore[{}]{}", finding.rule, line_end(text)) }
}

//! Checks a large file again after an edit, by reading only the procedures that the edit can bear on.
//!
//! The others are blanked, so that every offset stays as it is, and their findings are kept.

use accinst_grammars::program::{FunctionKind, Program};
use accinst_grammars::{Source, Span};
use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::Finding;
use crate::edits::line_at;

/// Text with one of these words, in any case, can change the findings of procedures that do not name it.
const FAR_REACHING: &[&str] = &[
    "declare",
    "routine",
    "requires",
    "threadprivate",
    "omp_set_",
    "atomic<",
    "_atomic",
    "atomic_",
    "ignore-file",
    "_pragma",
];

/// A file's findings, with what it takes to update them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Checked {
    pub findings: Vec<Finding>,
    /// Those that lie in no other, in source order.
    pub(crate) procedures: Vec<Procedure>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Procedure {
    /// Without its class, and in lower case.
    name: String,
    span: Span,
    is_far_reaching: bool,
}

pub(crate) fn procedures(source: &Source, program: &Program) -> Vec<Procedure> {
    let (mut found, text): (Vec<Procedure>, _) = (Vec::new(), source.text());
    for function in
        program.functions.iter().filter(|it| matches!(it.kind, FunctionKind::Procedure | FunctionKind::Main))
    {
        let previous_end = found.last().map_or(0, |it| it.span.end);
        // An interface body is part of the declarations of its module.
        if function.span.start >= previous_end && !function.is_interface {
            let above = line_at(text, line_at(text, function.span.start).start.saturating_sub(1))
                .start
                .max(previous_end);
            found.push(Procedure {
                name: function.name.rsplit("::").next().unwrap_or_default().to_ascii_lowercase(),
                span: function.span.clone(),
                is_far_reaching: function.is_broken
                    || is_far_reaching(&text[above.min(function.span.start)..function.span.end]),
            });
        }
    }
    found
}

fn is_far_reaching(text: &[u8]) -> bool {
    let lower = text.to_ascii_lowercase().replace("subroutine", "");
    let is_command = |line: &[u8]| {
        line.trim_ascii_start()
            .strip_prefix(b"#")
            .is_some_and(|it| !it.trim_ascii_start().starts_with(b"pragma"))
    };
    FAR_REACHING.iter().any(|word| lower.contains_str(word)) || lower.lines().any(is_command)
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_')
}

fn has_directive(text: &[u8]) -> bool {
    let is_directive = |line: &[u8]| {
        let line = line.trim_ascii_start().to_ascii_lowercase();
        ["!$omp ", "!$acc ", "c$omp ", "c$acc ", "#pragma omp ", "#pragma acc "]
            .iter()
            .any(|start| line.starts_with_str(start))
    };
    text.lines().any(is_directive)
}

impl Checked {
    /// The text with no more than it takes to read the procedure at `offset`.
    pub fn focus(&self, text: &[u8], offset: usize) -> Vec<u8> {
        let wanted: Vec<usize> =
            self.procedures.iter().position(|it| it.span.contains(&offset)).into_iter().collect();
        self.blanked(text, &wanted)
    }

    /// Keeps the procedures in `wanted`, those that they name, and those that reach far.
    fn blanked(&self, text: &[u8], wanted: &[usize]) -> Vec<u8> {
        let own: Vec<u8> = wanted
            .iter()
            .flat_map(|&at| text[self.procedures[at].span.clone()].to_ascii_lowercase())
            .collect();
        let named: FxHashSet<&[u8]> = words(&own).collect();
        let mut output = text.to_vec();
        for (at, procedure) in self.procedures.iter().enumerate() {
            if !wanted.contains(&at)
                && !procedure.is_far_reaching
                && !named.contains(procedure.name.as_bytes())
            {
                output[procedure.span.clone()].fill(b' ');
            }
        }
        output
    }

    /// The result for `new`, given that this is the result for `old`. `None` if the edit may reach beyond one
    /// procedure and its callers. `check` checks a text whole.
    pub fn after_edit(
        &self,
        old: &[u8],
        new: &[u8],
        check: impl FnOnce(Vec<u8>) -> Option<Checked>,
    ) -> Option<Checked> {
        let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        let lines = |text: &[u8]| line_at(text, head).start..line_at(text, text.len() - tail).end;
        let (before, after) = (lines(old), lines(new));
        let holds =
            |it: &Procedure| line_at(old, it.span.start).start <= before.start && before.end < it.span.end;
        let edited = self.procedures.iter().position(holds)?;
        // Its first line may change what it is called and where it starts, unless it shares that line.
        let is_heading = self.procedures[edited].span.start >= before.start;
        if is_heading && !old[before.start..self.procedures[edited].span.start].trim_ascii().is_empty() {
            return None;
        }
        if is_far_reaching(&old[before.clone()]) || is_far_reaching(&new[after]) {
            return None;
        }
        let shift = |offset: &mut usize| {
            *offset = if *offset >= old.len() - tail { *offset + new.len() - old.len() } else { *offset }
        };
        let mut next = self.clone();
        next.procedures.iter_mut().flat_map(|it| [&mut it.span.start, &mut it.span.end]).for_each(shift);

        if is_heading {
            next.procedures[edited].span.start = new.len() - new[before.start..].trim_ascii_start().len();
        }

        // Callers only learn from a procedure's heading, unless it has no directives.
        let Procedure { name, span, .. } = &next.procedures[edited];
        let matters_to_callers = is_heading
            || !has_directive(&old[self.procedures[edited].span.clone()])
            || !has_directive(&new[span.clone()]);
        let lower = if matters_to_callers { new.to_ascii_lowercase() } else { Vec::new() };
        let calls_it = |it: &Procedure| matters_to_callers && lower[it.span.clone()].contains_str(name);
        let wanted: Vec<usize> =
            (0..next.procedures.len()).filter(|&at| at == edited || calls_it(&next.procedures[at])).collect();

        let part = check(next.blanked(new, &wanted))?;
        let is_in_step = |it: &Procedure| {
            next.procedures
                .binary_search_by_key(&it.span.start, |known| known.span.start)
                .is_ok_and(|at| next.procedures[at].span == it.span)
        };
        let is_unused = |name: &str| {
            [&lower[..span.start], &lower[span.end..]].iter().all(|text| !text.contains_str(name))
        };
        let again = part
            .procedures
            .iter()
            .find(|it| it.span == *span && (it.name == *name || (is_heading && is_unused(&it.name))))
            .filter(|_| part.procedures.iter().all(is_in_step))?
            .clone();
        let is_in = |procedures: &[Procedure], finding: &Finding| {
            wanted.iter().any(|&at| procedures[at].span.contains(&finding.span.start))
        };
        next.findings.retain(|finding| !is_in(&self.procedures, finding));
        next.findings
            .iter_mut()
            .flat_map(Finding::spans_mut)
            .flat_map(|span| [&mut span.start, &mut span.end])
            .for_each(shift);
        next.findings.extend(part.findings.into_iter().filter(|finding| is_in(&next.procedures, finding)));
        next.findings.sort_by(Finding::order);
        next.procedures[edited] = again;
        Some(next)
    }
}

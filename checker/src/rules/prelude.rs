//! The names that rules are written with, and the few questions that several of them ask.

pub(super) use accinst_grammars::program::*;
pub(super) use accinst_grammars::tables::{ClauseName, LeafName};
pub(super) use accinst_grammars::tables::{Items, Layout, Leaf, Presence, Takes, Version, clauses_of};
pub(super) use accinst_grammars::{Association, Class, Form, Language, Model, Span};
pub(super) use bstr::ByteSlice;
pub(super) use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use super::{Check, RULES, Rule, rule};
pub(super) use crate::analysis::*;
pub(super) use crate::finding::Report;
pub(super) use crate::{Compiler, Fix, Severity, fixes};

/// `a, b or c`.
pub(super) fn either(choices: &[String]) -> String {
    match choices {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => choices.concat(),
    }
}

/// Whether the directive, or the END directive, takes the clause.
pub(super) fn takes(directive: &Directive, clause: &Clause) -> bool {
    clauses_of(&directive.leaves).any(|(name, ..)| name == clause.name)
        && (!directive.is_end || directive.leaves.iter().any(|leaf| leaf.on_end.contains(&clause.name)))
}

/// The construct's clauses, split at each `device_type`. There are none for an END directive, as its clauses
/// count with those of its construct.
pub(super) fn groups<'a>(site: Site<'_, 'a>, directive: &Directive) -> Vec<Vec<&'a Clause>> {
    if directive.is_end || site.clauses().nth(1).is_none() {
        return Vec::new();
    }
    let clauses: Vec<&Clause> = site.clauses().collect();
    clauses
        .split(|clause| clause.name == ClauseName::DeviceType && directive.has_device_groups())
        .map(<[_]>::to_vec)
        .collect()
}

/// Whether a statement is a name or a call that may be a macro for other statements.
pub(super) fn may_be_macro(body: &Body, statement: &Statement) -> bool {
    let StatementKind::Expression(expr) = &statement.kind else { return false };
    match &expr.kind {
        ExprKind::Call(callee, _) => !body.is_fortran() && body.may_be_macro(callee),
        _ => body.may_be_macro(expr),
    }
}

pub(super) fn first_line(site: Site, span: &Span) -> Span {
    let line = site.file().source.text()[span.clone()].lines().next().unwrap_or_default();
    span.start..span.start + line.len()
}

/// The parts of a directive, each with a description and the version that brought it.
pub(super) fn features(site: Site) -> Vec<(Span, String, Version)> {
    let directive = site.directive;
    let is_new_spelling =
        directive.has_underscores || accinst_grammars::tables::is_new_combination(&directive.leaves);
    let own = directive
        .leaves
        .iter()
        .map(|leaf| leaf.since)
        .chain((is_new_spelling && !site.is_acc()).then_some(Version(60)))
        .max();
    let least = site.body.options().version(directive.model).unwrap_or(Version(52));
    let mut found = Vec::new();
    let mut add = |span: &Span, since: Option<Version>| {
        found.extend(
            since
                .filter(|&it| it > least)
                .map(|it| (span.clone(), format!("`{}`", site.file().quote(span)), it)),
        );
    };
    add(&directive.name_span, own);
    for (clause, spec) in directive.clauses.iter().filter_map(|it| Some((it, it.spec?))) {
        let here = clauses_of(&directive.leaves)
            .filter(|(name, ..)| *name == clause.name)
            .map(|(_, since, _)| since)
            .min();
        add(&clause.name_span, here.map(|it| it.max(spec.since)).filter(|&it| Some(it) > own));
        clause.modifiers().iter().for_each(|it| add(&it.span, spec.takes.modifiers.since(&it.word)));
        clause
            .items()
            .iter()
            .filter_map(|it| it.label.as_ref())
            .for_each(|(label, span)| add(span, spec.takes.modifiers.since(label)));
        if let (Items::Keyword(words), Some(item)) = (spec.takes.items, clause.items().first()) {
            let is_new_in_c = clause.name == ClauseName::Default
                && item.word.ends_with("private")
                && !site.body.is_fortran();
            add(&item.span, if is_new_in_c { Some(Version(51)) } else { words.since(&item.word) });
        }
        if clause.items().len() > 1 && matches!(spec.name, "num_threads" | "num_gangs") {
            add(&clause.span, Some(Version(if site.is_acc() { 33 } else { 60 })));
        }
    }
    found
}

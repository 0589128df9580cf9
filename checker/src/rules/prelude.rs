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
        let is_exit_only =
            |it: &&Item| clause.name == ClauseName::Map && matches!(&*it.word, "release" | "delete");
        for item in clause.modifiers().iter().filter(is_exit_only) {
            add(&item.span, (directive.association() != Association::Standalone).then_some(Version(60)));
        }
        if clause.items().len() > 1 && matches!(spec.name, "num_threads" | "num_gangs") {
            add(&clause.span, Some(Version(if site.is_acc() { 33 } else { 60 })));
        }
    }
    found
}

/// Whether a clause is there and in force, unlike `nowait(.false.)` or perhaps `nowait(late)`.
pub(super) fn is_switched_on(site: Site, name: &str) -> bool {
    let is_on = |item: &Item| site.file().quote(&item.span).eq_ignore_ascii_case(".true.");
    site.clauses().any(|clause| clause.name == name && clause.items().iter().all(is_on))
}

/// Whether every item in the construct's lists is understood, and none may be a macro for others.
pub(super) fn has_clear_lists(site: Site) -> bool {
    let is_clear = |expr: &Expr| expr.is_understood() && !site.body.may_be_macro(expr);
    let mut items = site.directive.clauses.iter().flat_map(Clause::items);
    site.directive.is_whole() && items.all(|item| item.expr.as_ref().is_none_or(is_clear))
}

/// Whether the file, or something that it takes from elsewhere, may have a `requires` with this clause.
pub(super) fn may_require(site: Site, clause: ClauseName) -> bool {
    let is_required = |it: &&Directive| it.has_clause(clause) || !it.is_whole();
    site.body.function.sees_hidden
        || site.body.function.kind == FunctionKind::Fragment
        || site.body.unit.requirements.iter().any(is_required)
}

/// `loop`, or a loop with `order(concurrent)`.
pub(super) fn is_concurrent(site: Site) -> bool {
    let directive = site.directive;
    !site.is_acc()
        && (directive.has(LeafName::Loop) || directive.keyword(ClauseName::Order) == Some("concurrent"))
}

/// Whether a directive such as `tile` stands among a construct's loops, which are then not those written.
pub(super) fn has_transformation(site: Site) -> bool {
    let Some((innermost, _)) = site.loops().last() else { return false };
    let mut around = site.body.sites_around(innermost).take_while(|it| it.id > site.id);
    let is_variant = |it: Site| it.directive.class() == Some(Class::Variant);
    around.next().is_some() || site.body.sites_in(site.id).any(is_variant)
}

/// Whether it is a transformation that reorders the iterations of nested loops.
pub(super) fn needs_tight_nest(site: Site) -> bool {
    !site.is_acc() && site.directive.has_any(&[LeafName::Tile, LeafName::Stripe, LeafName::Interchange])
}

pub(super) fn loop_index(repeated: &Loop) -> Option<SymbolId> {
    match &repeated.header {
        Header::Do { index, .. } => index.symbol(),
        other => for_index(other),
    }
}

/// The runs of tokens between each `separator` and the next.
pub(super) fn split_at<'a>(tokens: &'a [Token], separator: &'a str) -> impl Iterator<Item = &'a [Token]> {
    tokens.split(move |token| token.text == separator)
}

pub(super) fn span_of(tokens: &[Token]) -> Span {
    tokens.first().zip(tokens.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end)
}

/// A type as the end of "it is ...".
pub(super) fn type_name(element: Type) -> &'static str {
    match element {
        Type::Integer => "an integer",
        Type::Real => "a floating-point number",
        Type::Complex => "complex",
        Type::Logical => "logical",
        Type::Character => "a string",
        Type::Record => "of a derived type",
        Type::Unknown => "of an unknown type",
    }
}

/// `target device(ancestor: 1)`, which runs back on the host.
pub(super) fn is_reverse_offload(site: Site) -> bool {
    site.directive.has(LeafName::Target)
        && site.clause(ClauseName::Device).is_some_and(|it| it.has_modifier("ancestor"))
}

/// The stand-alone `ordered` directives of a loop.
pub(super) fn doacross_directives<'b, 'a>(site: Site<'b, 'a>) -> impl Iterator<Item = Site<'b, 'a>> {
    let is_ordered = site.directive.has_clause(ClauseName::Ordered);
    site.body.sites_in(site.id).take_while(move |_| is_ordered).filter(move |it| {
        it.directive.is(LeafName::Ordered)
            && it.directive.association() == Association::Standalone
            && it.parent().is_some_and(|parent| parent.id == site.id)
    })
}

/// A Fortran procedure that is no pointer. The `x` of a coarray's `x[2]` is taken for a procedure too.
pub(super) fn is_plain_procedure(body: &Body, id: SymbolId) -> bool {
    let symbol = &body.program[id];
    symbol.kind == SymbolKind::Procedure
        && body.is_fortran()
        && body.is_fully_declared(id)
        && !symbol.is_fortran_pointer
        && !symbol.is_coarray
}

pub(super) fn as_directive(statement: &Statement) -> Option<&Directive> {
    if let StatementKind::Construct(it) = &statement.kind { Some(&it.directive) } else { None }
}

/// An `error` directive that acts while the file is compiled.
pub(super) fn is_error_at_compilation(directive: &Directive) -> bool {
    directive.is(LeafName::Error)
        && directive.is_whole()
        && directive.keyword(ClauseName::At).is_none_or(|it| it == "compilation")
}

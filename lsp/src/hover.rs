//! What a directive or a clause means, and how a variable is shared where it stands.

use accinst_checker::describe_variable;
use accinst_grammars::program::Directive;
use accinst_grammars::tables::{ClauseSpec, Leaf, Version, clauses_of, name_of};
use accinst_grammars::{Model, Span};
use tower_lsp::lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind};

use crate::document::{Snapshot, ask_at};
use crate::outline::directive_before;

pub(crate) fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

/// `timing` describes the directive that starts at an offset, if it was measured.
pub(crate) fn hover(
    snapshot: &Snapshot,
    offset: usize,
    timing: impl Fn(usize) -> Option<String>,
) -> Option<Hover> {
    let prepared = snapshot.prepare(snapshot.focus(offset)).ok()?;
    let (span, text) = ask_at(&prepared, offset, |program| {
        let directive = directive_before(program, offset).filter(|it| it.span.contains(&offset));
        let on_keyword = directive.and_then(|directive| keyword(directive, offset, &timing));
        on_keyword.or_else(|| describe_variable(prepared.source(), program, offset))
    })?;
    Some(Hover {
        contents: HoverContents::Markup(markdown(text)),
        range: Some(snapshot.document.range(&span)),
    })
}

/// Adds what a run measured on a line to what there is to say of a word on it.
pub(crate) fn with_figures(of_word: Option<Hover>, figures: Option<String>) -> Option<Hover> {
    let Some(figures) = figures else { return of_word };
    let (text, range) = match of_word {
        Some(Hover { contents: HoverContents::Markup(text), range }) => {
            (format!("{}\n\n---\n\n{figures}", text.value), range)
        }
        _ => (figures, None),
    };
    Some(Hover { contents: HoverContents::Markup(markdown(text)), range })
}

fn keyword(
    directive: &Directive,
    offset: usize,
    timing: impl Fn(usize) -> Option<String>,
) -> Option<(Span, String)> {
    let head = directive.span.start..directive.name_span.end;
    if head.contains(&offset) && !directive.leaves.is_empty() && directive.misspelling.is_none() {
        let text = of_directive(directive.model, &directive.leaves);
        return Some((
            head,
            timing(directive.span.start).map_or(text.clone(), |timing| format!("{text}\n\n---\n\n{timing}")),
        ));
    }
    let is_on_variable =
        |item: &accinst_grammars::program::Item| item.expr.is_some() && item.span.contains(&offset);
    let clause = directive
        .clauses
        .iter()
        .find(|it| it.span.contains(&offset) && !it.items().iter().any(is_on_variable))?;
    Some((clause.name_span.clone(), of_clause(directive.model, &directive.leaves, clause.spec?)))
}

fn origin(model: Model, since: Version) -> String {
    format!("{}, since {since}", model.title())
}

pub(crate) fn of_directive(model: Model, leaves: &[&'static Leaf]) -> String {
    let name = name_of(leaves);
    let since = leaves.iter().map(|leaf| leaf.since).max().unwrap_or(Version::FIRST);
    let parts = match leaves {
        [only] => only.summary.to_owned(),
        _ => leaves.iter().map(|leaf| format!("- `{}`: {}\n", leaf.name, leaf.summary)).collect(),
    };
    format!("**{} {name}** ({})\n\n{}", model.sentinel(), origin(model, since), parts.trim_end())
}

pub(crate) fn of_clause(model: Model, leaves: &[&'static Leaf], clause: &ClauseSpec) -> String {
    let name = clause.stands_for.unwrap_or(clause.name);
    let here = clauses_of(leaves).filter(|(it, ..)| *it == name).map(|(_, since, _)| since).min();
    let spelling =
        clause.stands_for.map(|usual| format!(" Another spelling of `{usual}`.")).unwrap_or_default();
    format!(
        "**{}** ({})\n\n{}{spelling}",
        clause.name,
        origin(model, here.unwrap_or(clause.since).max(clause.since)),
        clause.summary
    )
}

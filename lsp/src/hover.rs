//! What a directive or a clause means, and how a variable is shared where it stands.

use accinst_checker::describe_variable;
use accinst_grammars::program::{Directive, Program};
use accinst_grammars::tables::{ClauseSpec, Leaf, Version, clauses_of, name_of};
use accinst_grammars::{Model, Span};
use tower_lsp::lsp_types::{Hover, HoverContents, Location, MarkupContent, MarkupKind};

use crate::declarations::Finder;
use crate::document::{Snapshot, ask_at};
use crate::outline::{directive_before, is_in_region};
use crate::state::Shared;
use crate::timings::as_text;

pub(crate) fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

/// `timing` describes the directive that starts at an offset, if it was measured.
pub(crate) fn hover(
    shared: &Shared,
    snapshot: &Snapshot,
    offset: usize,
    timing: impl Fn(usize) -> Option<String>,
) -> Option<Hover> {
    let prepared = snapshot.prepare(snapshot.focus(offset)).ok()?;
    let (span, text) = ask_at(&prepared, offset, |program| {
        let directive = directive_before(program, offset).filter(|it| it.span.contains(&offset));
        let on_keyword = directive.and_then(|directive| keyword(directive, offset, &timing));
        on_keyword.or_else(|| {
            let finder = Finder::new(shared, snapshot, &prepared, program);
            let sharing = describe_variable(prepared.source(), program, offset);
            let declared =
                is_in_region(program, offset).then(|| declared(&finder, program, offset)).flatten();
            match (sharing, declared) {
                (Some((span, sharing)), Some((_, declared))) => {
                    Some((span, format!("{sharing}\n\n{declared}")))
                }
                (sharing, declared) => sharing.or(declared),
            }
        })
    })?;
    Some(Hover {
        contents: HoverContents::Markup(markdown(text)),
        range: Some(snapshot.document.range(&span)),
    })
}

/// Shows the declaration of a component, or of a name that comes from another file.
fn declared(finder: &Finder, program: &Program, offset: usize) -> Option<(Span, String)> {
    let (declaration, span) = finder.declaration_at(offset)?;
    let is_out_of_sight = declaration.is_in_other_file() || program.component_at(offset).is_some();
    let Location { uri, range } = finder.location(&declaration).filter(|_| is_out_of_sight)?;
    let file = as_text(&uri.to_file_path().ok()?.file_name()?.to_string_lossy());
    let (name, line) = (&declaration.name, range.start.line + 1);
    Some((span, format!("`{name}` is declared on line {line} of {file}:\n\n{}", finder.quoted(&declaration))))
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

//! The outline. A region is named for its function and for what it does, so that no two rows read the same.

use std::collections::HashMap;

use accinst_grammars::Span;
use accinst_grammars::program::{Expr, ExprKind, Program, Shape, Statement, StatementKind};
use tower_lsp::lsp_types::{DocumentSymbol, SymbolKind};

use crate::document::Snapshot;
use crate::outline::Region;

const MOST_NAMES: usize = 3;

/// What a region does, in a few names: the arrays that it writes, or else the procedures that it calls, or
/// else the scalars that it sets. For a directive that only moves data, they are the variables that it lists.
pub(crate) fn subject(program: &Program, region: &Statement) -> String {
    let (mut arrays, mut callees, mut scalars, mut listed) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let name = |expr: &Expr| Some(program[expr.root()?].name.to_string());
    region.visit(&mut |statement| match &statement.kind {
        StatementKind::Expression(Expr { kind: ExprKind::Assign(_, target, _), .. }) => {
            let is_scalar = target.symbol().is_some_and(|id| program[id].shape != Shape::Array);
            if is_scalar { &mut scalars } else { &mut arrays }.extend(last_name(program, target));
        }
        StatementKind::Expression(Expr { kind: ExprKind::Call(callee, _), .. }) => {
            callees.extend(last_name(program, callee).map(|name| name + "()"));
        }
        _ => {}
    });
    if let StatementKind::Construct(construct) = &region.kind {
        let items = construct.directive.clauses.iter().flat_map(|clause| clause.items());
        listed.extend(items.filter_map(|item| name(item.expr.as_ref()?)));
        let reduced = construct.directive.clauses.iter().filter(|clause| clause.name == "reduction");
        arrays.splice(0..0, reduced.flat_map(|it| it.items()).filter_map(|it| name(it.expr.as_ref()?)));
    }
    let names = [arrays, callees, scalars, listed].into_iter().find(|names| !names.is_empty());
    let mut shown: Vec<String> = Vec::new();
    for name in names.into_iter().flatten() {
        if !shown.contains(&name) {
            if shown.len() == MOST_NAMES {
                return shown.join(", ") + ", …";
            }
            shown.push(name);
        }
    }
    shown.join(", ")
}

/// The `c` of `a%b(i)%c(j)`, and the `x` of `domain.x(i)`.
fn last_name(program: &Program, expr: &Expr) -> Option<String> {
    match &expr.kind {
        ExprKind::Name(id) => Some(program[*id].name.to_string()),
        ExprKind::Member(_, name) => Some(name.to_string()),
        _ => last_name(program, expr.children().next()?),
    }
}

fn name_of(region: &Region) -> String {
    let function =
        if region.function.is_empty() { String::new() } else { format!(" in {}", region.function) };
    let subject = if region.subject.is_empty() { String::new() } else { format!(": {}", region.subject) };
    format!("{}{function}{subject}", region.title)
}

/// The regions as a tree.
pub(crate) fn symbols(snapshot: &Snapshot) -> Vec<DocumentSymbol> {
    let mut regions = &snapshot.outline().regions[..];
    let mut namesakes = HashMap::new();
    regions.iter().for_each(|region| *namesakes.entry(name_of(region)).or_default() += 1);
    children(snapshot, &namesakes, &mut regions, &(0..usize::MAX))
}

/// Takes those at the start of `regions` that lie in a span.
fn children(
    snapshot: &Snapshot,
    namesakes: &HashMap<String, usize>,
    regions: &mut &[Region],
    within: &Span,
) -> Vec<DocumentSymbol> {
    let mut symbols = Vec::new();
    while let Some((region, rest)) = regions.split_first().filter(|(it, _)| it.extent.end <= within.end) {
        *regions = rest;
        let (name, range) = (name_of(region), snapshot.document.range(&region.extent));
        #[expect(deprecated, reason = "the type has no default for its deprecated field")]
        symbols.push(DocumentSymbol {
            name: if namesakes[&name] > 1 { format!("{name} (line {})", range.start.line + 1) } else { name },
            detail: None,
            kind: SymbolKind::NAMESPACE,
            tags: None,
            deprecated: None,
            range,
            selection_range: snapshot.document.range(&region.directive),
            children: Some(children(snapshot, namesakes, regions, &region.extent)),
        });
    }
    symbols
}

//! The outline, folding, matching of END directives, and go-to-definition.

use accinst_grammars::Span;
use accinst_grammars::program::SymbolKind as Meaning;
use tower_lsp::lsp_types::{
    DocumentHighlight, DocumentHighlightKind, DocumentSymbol, FoldingRange, FoldingRangeKind, Location,
    SymbolKind,
};

use crate::document::{Snapshot, ask_at};
use crate::outline::{Region, directive_before};

fn touches(span: &Span, offset: usize) -> bool {
    (span.start..=span.end).contains(&offset)
}

/// The regions as a tree.
pub(crate) fn symbols(snapshot: &Snapshot) -> Vec<DocumentSymbol> {
    fn children(snapshot: &Snapshot, regions: &mut &[Region], within: &Span) -> Vec<DocumentSymbol> {
        let mut symbols = Vec::new();
        while let Some((region, rest)) = regions.split_first().filter(|(it, _)| it.extent.end <= within.end) {
            *regions = rest;
            #[expect(deprecated, reason = "the type has no default for its deprecated field")]
            symbols.push(DocumentSymbol {
                name: region.title.clone(),
                detail: Some(region.function.clone()).filter(|name| !name.is_empty()),
                kind: SymbolKind::NAMESPACE,
                tags: None,
                deprecated: None,
                range: snapshot.document.range(&region.extent),
                selection_range: snapshot.document.range(&region.directive),
                children: Some(children(snapshot, regions, &region.extent)),
            });
        }
        symbols
    }
    children(snapshot, &mut &snapshot.outline().regions[..], &(0..usize::MAX))
}

pub(crate) fn folds(snapshot: &Snapshot) -> Vec<FoldingRange> {
    let fold = |region: &Region| {
        let range = snapshot.document.range(&region.extent);
        let (start_line, end_line) = (range.start.line, range.end.line);
        (end_line > start_line).then(|| FoldingRange {
            start_line,
            end_line,
            kind: Some(FoldingRangeKind::Region),
            ..FoldingRange::default()
        })
    };
    snapshot.outline().regions.iter().filter_map(fold).collect()
}

/// The name at an offset and that of its partner, if one is a directive and the other its END.
fn pair(snapshot: &Snapshot, offset: usize) -> Option<[&Span; 2]> {
    snapshot.outline().regions.iter().find_map(|region| {
        let end = region.end_name.as_ref()?;
        [[&region.name, end], [end, &region.name]].into_iter().find(|[own, _]| touches(own, offset))
    })
}

pub(crate) fn highlights(snapshot: &Snapshot, offset: usize) -> Option<Vec<DocumentHighlight>> {
    let highlight = |span| DocumentHighlight {
        range: snapshot.document.range(span),
        kind: Some(DocumentHighlightKind::TEXT),
    };
    Some(pair(snapshot, offset)?.map(highlight).into())
}

/// From a variable in a directive to its declaration, and between a directive and its END.
pub(crate) fn definition(snapshot: &Snapshot, offset: usize) -> Option<Location> {
    let declaration = ask_at(&snapshot.prepare(snapshot.focus(offset)).ok()?, offset, |program| {
        directive_before(program, offset).filter(|directive| touches(&directive.span, offset))?;
        let symbol = &program[program.name_at(offset)?.0];
        (symbol.kind != Meaning::Unseen).then(|| symbol.span.clone())
    });
    let span = declaration.or_else(|| pair(snapshot, offset).map(|[_, partner]| partner.clone()))?;
    Some(Location::new(snapshot.document.uri.clone(), snapshot.document.range(&span)))
}

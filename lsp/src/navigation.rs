//! Folding, matching of END directives, and go-to-definition.

use accinst_grammars::Span;
use tower_lsp::lsp_types::{
    DocumentHighlight, DocumentHighlightKind, FoldingRange, FoldingRangeKind, Location,
};

use crate::declarations::Finder;
use crate::document::{Snapshot, ask_at};
use crate::outline::{Region, is_in_region};
use crate::state::Shared;

fn touches(span: &Span, offset: usize) -> bool {
    (span.start..=span.end).contains(&offset)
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

/// From a name in a directive or its region to its declaration, and between a directive and its END.
pub(crate) fn definition(shared: &Shared, snapshot: &Snapshot, offset: usize) -> Option<Location> {
    let prepared = snapshot.prepare(snapshot.focus(offset)).ok()?;
    let declaration = ask_at(&prepared, offset, |program| {
        let finder =
            is_in_region(program, offset).then(|| Finder::new(shared, snapshot, &prepared, program))?;
        finder.location(&finder.declaration_at(offset)?.0)
    });
    declaration.or_else(|| {
        let [_, partner] = pair(snapshot, offset)?;
        Some(Location::new(snapshot.document.uri.clone(), snapshot.document.range(partner)))
    })
}

//! Finds, in the text as it is now, the directives that a run measured.

use std::collections::HashMap;
use std::sync::Arc;

use accinst_grammars::Span;
use accinst_profile::matching::{Mark, pair};

use crate::document::Snapshot;
use crate::drift::{Drift, Lines};
use crate::outline::Outline;

/// A file as it was when a run started. Each part is `None` if its text is no longer known.
pub(super) struct Baseline {
    regions: Option<Vec<Place>>,
    lines: Option<Arc<Lines>>,
}

struct Place {
    line: usize,
    directive: Span,
    title: String,
    mark: Mark,
}

fn places(text: &[u8], outline: &Outline) -> Vec<Place> {
    let (mut line, mut counted) = (1, 0);
    let place = |region: &crate::outline::Region| {
        let directive = region.directive.clone();
        line += text[std::mem::replace(&mut counted, directive.start)..directive.start]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count();
        let code = &text[directive.end..region.extent.end];
        let mark = Mark::new(&region.title, &region.function, &text[directive.clone()], code);
        Place { line, directive, title: region.title.clone(), mark }
    };
    outline.regions.iter().map(place).collect()
}

impl Baseline {
    pub(super) fn new(snapshot: &Snapshot, text: Option<String>) -> Baseline {
        let text = text.and_then(|text| accinst_project::original(text.into_bytes()).ok());
        let lines = text.as_deref().map(Lines::of).map(Arc::new);
        let prepared = text.and_then(|text| snapshot.prepare(text).ok());
        let regions = prepared.map(|prepared| places(prepared.source().text(), &Outline::new(&prepared)));
        Baseline { regions, lines }
    }

    pub(super) fn drift(&self, snapshot: &Snapshot) -> Option<Drift> {
        Some(Drift::new(self.lines.clone()?, Lines::of(&snapshot.bytes)))
    }

    /// For the line and the title of each directive of the run, where it is now and whether its region has
    /// changed.
    pub(super) fn places(&self, snapshot: &Snapshot) -> HashMap<(usize, String), (Span, bool)> {
        let now = places(&snapshot.bytes, snapshot.outline());
        let entry = |old: &Place, new: &Place, is_stale| {
            ((old.line, old.title.clone()), (new.directive.clone(), is_stale))
        };
        let Some(then) = &self.regions else {
            return now.iter().map(|place| entry(place, place, true)).collect();
        };
        let [old, new] =
            [then, &now].map(|places| places.iter().map(|place| &place.mark).collect::<Vec<_>>());
        pair(&old, &new)
            .into_iter()
            .map(|(a, b)| entry(&then[a], &now[b], !old[a].has_same_text(new[b])))
            .collect()
    }
}

//! Finds, in the text as it is now, the directives that a run measured.

use std::collections::HashMap;

use accinst_grammars::Span;
use accinst_profile::matching::{Mark, pair};

use crate::document::Snapshot;
use crate::outline::Outline;

/// A file's regions as they were when a run started, or `None` if its text is no longer known.
pub(super) struct Baseline(Option<Vec<Place>>);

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
        let prepared =
            text.and_then(|text| snapshot.prepare(accinst_project::original(text.into_bytes()).ok()?).ok());
        Baseline(prepared.map(|prepared| places(prepared.source().text(), &Outline::new(&prepared))))
    }

    /// For the line and the title of each directive of the run, where it is now and whether its region has
    /// changed.
    pub(super) fn places(&self, snapshot: &Snapshot) -> HashMap<(usize, String), (Span, bool)> {
        let now = places(&snapshot.bytes, snapshot.outline());
        let entry = |old: &Place, new: &Place, is_stale| {
            ((old.line, old.title.clone()), (new.directive.clone(), is_stale))
        };
        let Some(then) = &self.0 else { return now.iter().map(|place| entry(place, place, true)).collect() };
        let [old, new] =
            [then, &now].map(|places| places.iter().map(|place| &place.mark).collect::<Vec<_>>());
        pair(&old, &new)
            .into_iter()
            .map(|(a, b)| entry(&then[a], &now[b], !old[a].has_same_text(new[b])))
            .collect()
    }
}

//! What the flame view has selected and zoomed into.

use accinst_profile::flame::Subject;

use crate::sample::{Id, Tiles};

#[derive(Default)]
pub(crate) struct FlameState {
    selection: Option<Id>,
    zoom: Option<Id>,
}

impl FlameState {
    /// The chosen tile, or else the widest of the selected region, or else the first.
    pub(super) fn selected(&self, tiles: &Tiles, region: Option<usize>) -> Option<usize> {
        let chosen = tiles.ids.iter().position(|&id| Some(id) == self.selection);
        chosen.or_else(|| tiles.widest_of(Subject::Region(region?))).or((!tiles.ids.is_empty()).then_some(0))
    }

    pub(super) fn select(&mut self, id: Option<Id>) {
        self.selection = id;
    }

    /// The tile that fills the view, as long as the selected one is that or inside it.
    pub(crate) fn zoomed(&self, tiles: &Tiles, selected: Option<usize>) -> Option<usize> {
        let mut path = std::iter::successors(selected, |&at| tiles.parents[at]);
        path.find(|&at| Some(tiles.ids[at]) == self.zoom)
    }

    pub(super) fn zoom(&mut self, id: Option<Id>) {
        self.zoom = id;
    }
}

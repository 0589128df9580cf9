//! The views, their keys, and which of them a run opens on.

use crate::sample::Sample;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum View {
    #[default]
    Regions,
    Source,
    Tree,
    Flame,
    Threads,
    Tasks,
    Notes,
    Output,
    Runs,
    Functions,
    Mpi,
}

impl View {
    pub(crate) const ALL: [View; 11] = {
        use View::*;
        [Regions, Source, Tree, Flame, Threads, Tasks, Notes, Output, Runs, Functions, Mpi]
    };

    pub(crate) fn key(self) -> char {
        ['1', '2', '3', '4', '5', '6', '7', '8', '9', '0', 'm'][self as usize]
    }

    pub(super) fn with_key(key: char) -> Option<View> {
        View::ALL.into_iter().find(|view| view.key() == key)
    }

    /// The first of the three tables that has rows.
    pub(super) fn first_for(sample: &Sample) -> View {
        let tables = [
            (View::Regions, sample.ids.len()),
            (View::Functions, sample.functions.rows.len()),
            (View::Mpi, sample.call_sites.rows.len()),
        ];
        tables.into_iter().find(|&(_, rows)| rows > 0).map_or(View::Regions, |(view, _)| view)
    }
}

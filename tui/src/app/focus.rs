//! What each view has selected, and the source line that this points to.

use accinst_profile::flame::Subject;

use super::{App, SheetState, View};
use crate::listing::{ListingKey, Place};
use crate::sample::{Row, Sheet};

impl App {
    /// An index into the profile's regions.
    pub(crate) fn selected(&self) -> Option<usize> {
        self.rows.selected(self.sample.as_ref()?)
    }

    pub(crate) fn selected_call(&self) -> Option<usize> {
        self.calls.selected(self.sample.as_ref()?, self.selected())
    }

    pub(crate) fn selected_tile(&self) -> Option<usize> {
        self.flame.selected(&self.sample.as_ref()?.tiles, self.selected())
    }

    /// The calls that the tree shows, and which of them is the selected one or hides it.
    pub(crate) fn tree(&self) -> (Vec<usize>, usize) {
        let visible = self.sample.as_ref().map(|sample| self.calls.visible(sample)).unwrap_or_default();
        let selected = self.selected_call().unwrap_or(0);
        let position = visible.iter().rposition(|&at| at <= selected).unwrap_or(0);
        (visible, position)
    }

    /// The table of this view, if it is that of functions or of MPI's calls.
    pub(crate) fn sheet(&self) -> Option<(&Sheet, &SheetState)> {
        let sample = self.sample.as_ref()?;
        match self.view {
            View::Functions => Some((&sample.functions, &self.functions)),
            View::Mpi => Some((&sample.call_sites, &self.call_sites)),
            _ => None,
        }
    }

    pub(super) fn sheet_mut(&mut self) -> Option<(&Sheet, &mut SheetState)> {
        let sample = self.sample.as_ref()?;
        match self.view {
            View::Functions => Some((&sample.functions, &mut self.functions)),
            View::Mpi => Some((&sample.call_sites, &mut self.call_sites)),
            _ => None,
        }
    }

    pub(super) fn selected_row(&self) -> Option<&Row> {
        let (sheet, state) = self.sheet()?;
        state.selected(sheet)
    }

    /// The region, function or call site that this view has selected.
    pub(crate) fn subject(&self) -> Option<Subject> {
        match self.view {
            View::Functions | View::Mpi => self.selected_row()?.subject,
            View::Flame => Some(self.sample.as_ref()?.tiles.flame.tiles[self.selected_tile()?].subject),
            _ => self.selected().map(Subject::Region),
        }
    }

    /// The line that the view points to, which a source pane shows and the editor opens.
    pub(crate) fn focus(&self) -> Option<(ListingKey, usize)> {
        let problem = self.problems().get(self.cursor()).filter(|_| self.view == View::Output);
        let Place { file, line } = match (problem, self.view) {
            (Some(problem), _) => problem.place.clone(),
            (_, View::Tasks | View::Notes) => self.entries().get(self.cursor())?.place.clone()?,
            (_, View::Functions | View::Mpi) => self.selected_row()?.place.clone()?,
            (_, View::Source) if self.place.is_some() => self.place.clone()?,
            (_, View::Source) if self.selected().is_none() => self.sample.as_ref()?.costliest_line()?,
            _ => Place::of_subject(&self.sample.as_ref()?.profile, self.subject()?)?,
        };
        Some((ListingKey { file, is_of_run: problem.is_none() }, line))
    }
}

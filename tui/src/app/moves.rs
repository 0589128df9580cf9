//! Moves the selection of each view.

use accinst_profile::flame::Subject;

use super::calls::parent;
use super::{App, View};
use crate::listing::Place;

const PAN_STEP: usize = 16;

fn step(at: usize, by: isize, length: usize) -> usize {
    at.saturating_add_signed(by).min(length.saturating_sub(1))
}

/// The nearest of some lines after one, or with a negative `by` before it.
fn nearest(lines: impl Iterator<Item = usize>, line: usize, by: isize) -> Option<usize> {
    if by > 0 { lines.filter(|&it| it > line).min() } else { lines.filter(|&it| it < line).max() }
}

impl App {
    pub(super) fn go_to(&mut self, place: Place) {
        if let Some(sample) = &self.sample {
            let is_there =
                |&index: &usize| Place::of(&sample.profile.regions[index]).as_ref() == Some(&place);
            let region = self.selected().into_iter().chain(0..sample.ids.len()).find(is_there);
            if let Some(index) = region.filter(|_| self.view_before_source != Some(View::Flame)) {
                self.rows.reveal(sample, index);
                self.flame.select(None);
            }
        }
        self.place = Some(place);
    }

    pub(super) fn pick(&mut self, at: usize) -> Option<()> {
        match self.view {
            View::Regions | View::Threads => {
                self.rows.select(self.sample.as_ref()?, *self.rows.order.get(at)?);
                self.flame.select(None);
            }
            View::Functions | View::Mpi => {
                let (sheet, state) = self.sheet_mut()?;
                state.select(sheet, at)?;
            }
            View::Source => self.go_to(Place { file: self.focus()?.0.file, line: at }),
            View::Tree => {
                let sample = self.sample.as_ref()?;
                self.rows.reveal(sample, sample.profile.calls.get(at)?.region);
                self.calls.select(sample, at);
                self.flame.select(None);
            }
            View::Flame => {
                let sample = self.sample.as_ref()?;
                if let Subject::Region(index) = sample.tiles.flame.tiles.get(at)?.subject {
                    self.rows.reveal(sample, index);
                }
                self.flame.select(Some(sample.tiles.ids[at]));
            }
            View::Tasks | View::Notes | View::Runs => self.cursors[self.view as usize] = at,
            View::Output => {
                self.cursors[View::Output as usize] = at;
                self.log_top = self.problems().get(at).map(|problem| problem.row.saturating_sub(1));
            }
        }
        Some(())
    }

    pub(super) fn move_by(&mut self, by: isize, page: usize) -> Option<()> {
        let at = match self.view {
            View::Regions | View::Threads => {
                step(self.rows.position(self.sample.as_ref()?), by, self.rows.order.len())
            }
            View::Source => {
                let (key, line) = self.focus()?;
                step(line, by, self.listing(&key)?.as_ref().ok()?.lines.len() + 1).max(1)
            }
            View::Tree => {
                let (visible, position) = self.tree();
                *visible.get(step(position, by, visible.len()))?
            }
            View::Flame => {
                let (tiles, at) = (&self.sample.as_ref()?.tiles, self.selected_tile()?);
                if by > 0 { tiles.flame.inside(at).next()? } else { tiles.parents[at]? }
            }
            View::Functions | View::Mpi => {
                let (sheet, state) = self.sheet()?;
                step(state.position(sheet), by, state.order.len())
            }
            View::Tasks | View::Notes | View::Runs => step(self.cursor(), by, self.list_length()),
            View::Output => {
                let (first, last) = (self.log().numbers().start, self.log().last_page(page));
                let top =
                    self.log_top.unwrap_or(last).clamp(first, last).saturating_add_signed(by).max(first);
                self.log_top = (top < last).then_some(top);
                return Some(());
            }
        };
        self.pick(at)
    }

    pub(super) fn side(&mut self, by: isize) -> Option<()> {
        let distance = match self.view {
            View::Tree => return self.fold(by > 0),
            View::Flame => return self.pick(self.tile_beside(by)?),
            View::Threads => 1,
            _ => PAN_STEP,
        };
        self.pan = self.pan.saturating_add_signed(by * distance as isize);
        Some(())
    }

    fn tile_beside(&self, by: isize) -> Option<usize> {
        let (tiles, at) = (&self.sample.as_ref()?.tiles.flame.tiles, self.selected_tile()?);
        let is_beside = |&other: &usize| tiles[other].depth == tiles[at].depth;
        if by > 0 { (at + 1..tiles.len()).find(is_beside) } else { (0..at).rfind(is_beside) }
    }

    /// Closing a call that shows nothing inside it goes to its parent.
    fn fold(&mut self, opens: bool) -> Option<()> {
        let (visible, position) = self.tree();
        let (sample, at) = (self.sample.as_ref()?, *visible.get(position)?);
        let is_closed = self.calls.is_folded(sample, at) || sample.profile.calls_inside(at).is_empty();
        if is_closed && !opens {
            return self.pick(parent(&sample.profile.calls, at)?);
        }
        self.calls.fold(sample, at, !opens);
        self.pick(at)
    }

    pub(super) fn next(&mut self, by: isize) -> Option<()> {
        if self.view != View::Source && !self.problems().is_empty() {
            self.view = View::Output;
            return self
                .pick((self.cursor() as isize + by).rem_euclid(self.problems().len() as isize) as usize);
        }
        let (key, line) = self.focus().filter(|_| self.view == View::Source)?;
        let timed = self
            .sample
            .as_ref()?
            .profile
            .regions
            .iter()
            .filter_map(Place::of)
            .filter(|it| it.file == key.file);
        let remarks = self.listing(&key).into_iter().flatten().flat_map(|listing| &listing.remarks);
        let verified = self.verified_remarks(&key);
        let lines = timed.map(|place| place.line).chain(remarks.chain(&verified).map(|remark| remark.line));
        self.pick(nearest(lines, line, by)?)
    }

    pub(super) fn next_mark(&mut self, by: isize) -> Option<()> {
        let (key, line) = self.focus().filter(|_| self.view == View::Source)?;
        let lines = self.sample.as_ref()?.marks.get(&key.file)?.keys().map(|&line| line as usize);
        self.pick(nearest(lines, line, by)?)
    }
}

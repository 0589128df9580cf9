//! What the user can ask for, with a key or with the mouse, and what that does in each view.

use super::calls::parent;
use super::{App, Effect, Frozen, SortKey, View};
use crate::listing::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Quit,
    Suspend,
    Rerun,
    Stop,
    Freeze,
    Watch,
    Edit,
    Pin,
    Help,
    Show(View),
    NextView(isize),
    /// Down by so many rows.
    Move(isize),
    /// To the right, or with -1 to the left.
    Side(isize),
    /// To the next region in the source or the next build error, or with -1 to the one before.
    Next(isize),
    /// A row, a line or a call, as the view counts them.
    Pick(usize),
    Enter,
    Back,
    /// By the next key, if none is given. The same key again reverses the order.
    Sort(Option<SortKey>),
    Filter,
    Type(char),
    Erase,
}

const PAN_STEP: usize = 16;

fn step(at: usize, by: isize, length: usize) -> usize {
    at.saturating_add_signed(by).min(length.saturating_sub(1))
}

impl App {
    pub(super) fn act(&mut self, action: Action, page: usize) -> Option<Effect> {
        self.notice = None;
        if std::mem::take(&mut self.shows_help) && matches!(action, Action::Help | Action::Back) {
            return None;
        }
        match action {
            Action::Quit => return Some(self.interrupt(Effect::Quit)),
            Action::Suspend => return Some(Effect::Suspend),
            Action::Rerun | Action::Stop | Action::Watch if self.command.is_none() => {
                return self.refuse(
                    "this run was started elsewhere, so it cannot be stopped or run again from here",
                );
            }
            Action::Rerun => return Some(self.interrupt(Effect::Rerun)),
            Action::Stop if self.is_busy() => return Some(self.interrupt(Effect::Stop)),
            Action::Stop => return self.refuse("nothing is running"),
            Action::Edit => return self.edit(),
            Action::Pin => return self.pin(),
            Action::Enter | Action::Back if self.is_typing => {
                self.is_typing = false;
                self.rearrange(|filter| filter.retain(|_| action == Action::Enter));
            }
            Action::Enter => return self.enter(),
            Action::Back => self.back(),
            Action::Freeze if self.is_frozen() => self.thaw(),
            Action::Freeze => self.frozen = Some(Frozen { log: self.log.clone(), held: None }),
            Action::Watch => self.is_watching = !self.is_watching,
            Action::Help => self.shows_help = true,
            Action::Show(view) => self.switch(view),
            Action::NextView(by) => self
                .switch(View::ALL[(self.view as isize + by).rem_euclid(View::ALL.len() as isize) as usize]),
            Action::Move(by) => _ = self.move_by(by, page),
            Action::Side(by) => _ = self.side(by),
            Action::Next(by) => _ = self.next(by),
            Action::Pick(at) => _ = self.pick(at),
            Action::Sort(key) => {
                self.rows.is_reversed = key == Some(self.rows.sort) && !self.rows.is_reversed;
                self.rows.sort = key.unwrap_or(self.rows.sort.next(self.is_simulated()));
                self.rearrange(|_| ());
            }
            Action::Filter => {
                self.switch(if self.view == View::Threads { View::Threads } else { View::Regions });
                self.is_typing = true;
            }
            Action::Type(letter) => self.rearrange(|filter| filter.push(letter)),
            Action::Erase => self.rearrange(|filter| _ = filter.pop()),
        }
        None
    }

    fn refuse(&mut self, reason: &str) -> Option<Effect> {
        self.notice = Some(reason.to_owned());
        None
    }

    pub(super) fn interrupt(&mut self, effect: Effect) -> Effect {
        self.was_stopped |= self.is_busy();
        effect
    }

    fn switch(&mut self, view: View) {
        (self.view, self.pan, self.place, self.is_typing) = (view, 0, None, false);
    }

    fn rearrange(&mut self, change_filter: impl FnOnce(&mut String)) {
        change_filter(&mut self.rows.filter);
        self.sample.iter().for_each(|sample| self.rows.arrange(sample));
    }

    fn edit(&mut self) -> Option<Effect> {
        let Some((key, line)) = self.focus() else {
            return self.refuse("nothing that is selected has a source line");
        };
        match self.listing(&key)? {
            Ok(listing) => Some(Effect::Edit(listing.clone(), line)),
            Err(cause) => self.refuse(&cause.clone()),
        }
    }

    fn pin(&mut self) -> Option<Effect> {
        let folder = match self.view {
            View::Runs => &self.runs.get(self.cursor())?.folder,
            _ => &self.sample.as_ref()?.folder,
        };
        let is_pinned = self.runs.iter().any(|run| run.is_pinned && run.folder == *folder);
        Some(Effect::Pin((!is_pinned).then(|| folder.clone())))
    }

    pub(crate) fn selected_call(&self) -> Option<usize> {
        self.calls.selected(self.sample.as_ref()?, self.selected())
    }

    /// The calls that the tree shows, and which of them is the selected one or hides it.
    pub(crate) fn tree(&self) -> (Vec<usize>, usize) {
        let visible = self.sample.as_ref().map(|sample| self.calls.visible(sample)).unwrap_or_default();
        let selected = self.selected_call().unwrap_or(0);
        let position = visible.iter().rposition(|&at| at <= selected).unwrap_or(0);
        (visible, position)
    }

    fn enter(&mut self) -> Option<Effect> {
        match self.view {
            View::Runs if self.is_busy() => return self.refuse("stop this run first, with x"),
            View::Runs => {
                let folder = self.runs.get(self.cursor())?.folder.clone();
                (self.frozen, self.log, self.log_top, self.problems, self.was_stopped) = Default::default();
                self.switch(View::Regions);
                return Some(Effect::Show(folder));
            }
            View::Output | View::Source => return self.edit(),
            View::Flame => self.calls.zoom(Some(self.sample.as_ref()?.call_ids[self.selected_call()?])),
            _ => {
                let (key, line) = self.focus()?;
                self.switch(View::Source);
                self.go_to(Place { file: key.file, line });
            }
        }
        None
    }

    fn back(&mut self) {
        let is_zoomed =
            self.sample.as_ref().is_some_and(|it| self.calls.zoomed(it, self.selected_call()).is_some());
        match self.view {
            View::Flame if is_zoomed => self.calls.zoom(None),
            View::Regions => self.rearrange(String::clear),
            _ => self.switch(View::Regions),
        }
    }

    fn go_to(&mut self, place: Place) {
        if let Some(sample) = &self.sample {
            let is_there =
                |&index: &usize| Place::of(&sample.profile.regions[index]).as_ref() == Some(&place);
            let region = self.selected().into_iter().chain(0..sample.ids.len()).find(is_there);
            region.into_iter().for_each(|index| self.rows.reveal(sample, index));
        }
        self.place = Some(place);
    }

    pub(super) fn pick(&mut self, at: usize) -> Option<()> {
        match self.view {
            View::Regions | View::Threads => {
                self.rows.select(self.sample.as_ref()?, *self.rows.order.get(at)?)
            }
            View::Source => self.go_to(Place { file: self.focus()?.0.file, line: at }),
            View::Tree | View::Flame => {
                let sample = self.sample.as_ref()?;
                self.rows.reveal(sample, sample.profile.calls.get(at)?.region);
                self.calls.select(sample, at);
            }
            View::Tasks | View::Notes | View::Runs => self.cursors[self.view as usize] = at,
            View::Output => {
                self.cursors[View::Output as usize] = at;
                self.log_top = self.problems().get(at).map(|problem| problem.row.saturating_sub(1));
            }
        }
        Some(())
    }

    fn move_by(&mut self, by: isize, page: usize) -> Option<()> {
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
                let (profile, at) = (&self.sample.as_ref()?.profile, self.selected_call()?);
                if by > 0 { profile.calls_inside(at).next()? } else { parent(&profile.calls, at)? }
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

    fn side(&mut self, by: isize) -> Option<()> {
        if !matches!(self.view, View::Tree | View::Flame) {
            let distance = if self.view == View::Threads { 1 } else { PAN_STEP };
            self.pan = self.pan.saturating_add_signed(by * distance as isize);
            return Some(());
        }
        let (visible, position) = self.tree();
        let at = if self.view == View::Tree { *visible.get(position)? } else { self.selected_call()? };
        let sample = self.sample.as_ref()?;
        let calls = &sample.profile.calls;
        let is_beside = |&other: &usize| calls[other].depth == calls[at].depth;
        let next = match (self.view, by > 0) {
            (View::Flame, true) => (at + 1..calls.len()).find(is_beside)?,
            (View::Flame, false) => (0..at).rfind(is_beside)?,
            (_, false) if self.calls.is_folded(sample, at) || sample.profile.calls_inside(at).is_empty() => {
                parent(calls, at)?
            }
            (_, opens) => {
                self.calls.fold(sample, at, !opens);
                at
            }
        };
        self.pick(next)
    }

    fn next(&mut self, by: isize) -> Option<()> {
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
        let next =
            if by > 0 { lines.filter(|&it| it > line).min() } else { lines.filter(|&it| it < line).max() };
        self.pick(next?)
    }
}

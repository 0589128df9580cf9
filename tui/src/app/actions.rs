//! What the user can ask for, with a key or with the mouse, and what that does in each view.

use accinst_profile::flame::Subject;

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
    /// The same for the hot lines and the calls of MPI in the source.
    NextMark(isize),
    /// A row, a line, a call or a tile, as the view counts them.
    Pick(usize),
    Enter,
    Back,
    /// By the next key, if none is given. The same key again reverses the order.
    Sort(Option<SortKey>),
    /// The same for a column of the table of functions or of MPI's calls.
    SortSheet(Option<usize>),
    Filter,
    Type(char),
    Erase,
}

const NO_SOURCE: &str = "nothing that is selected has a source line";

impl Action {
    /// Whether it is about the run or the whole screen, and not about what a view shows.
    fn is_about_run(self) -> bool {
        use Action::*;
        matches!(self, Quit | Suspend | Rerun | Stop | Freeze | Watch | Pin | Help)
    }
}

impl App {
    pub(super) fn act(&mut self, action: Action, page: usize) -> Option<Effect> {
        self.notice = None;
        if std::mem::take(&mut self.shows_help) && matches!(action, Action::Help | Action::Back) {
            return None;
        }
        self.follows_run &= action.is_about_run();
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
            Action::NextMark(by) => _ = self.next_mark(by),
            Action::Pick(at) => _ = self.pick(at),
            Action::Sort(key) => {
                self.rows.is_reversed = key == Some(self.rows.sort) && !self.rows.is_reversed;
                self.rows.sort = key.unwrap_or(self.rows.sort.next(self.is_simulated()));
                self.rearrange(|_| ());
            }
            Action::SortSheet(column) => {
                let (sheet, state) = self.sheet_mut()?;
                state.sort_by(sheet, column);
            }
            Action::Filter => {
                let has_table = self.view == View::Threads || self.sheet().is_some();
                self.switch(if has_table { self.view } else { self.first_view() });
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

    fn first_view(&self) -> View {
        self.sample.as_deref().map_or(View::Regions, View::first_for)
    }

    /// A selected function or call of MPI is carried over to the source and to the flame.
    fn switch(&mut self, view: View) {
        let subject = self.subject().filter(|it| !matches!(it, Subject::Region(_)));
        let has_own_place = subject.is_some() || self.sheet().is_some();
        let focus = self.focus().filter(|_| has_own_place && view == View::Source);
        if let Some(sample) = self.sample.as_ref().filter(|_| view == View::Flame && self.view != View::Flame)
        {
            let tile = subject.and_then(|subject| sample.tiles.widest_of(subject));
            tile.into_iter().for_each(|at| self.flame.select(Some(sample.tiles.ids[at])));
        }
        self.view_before_source = focus.is_some().then_some(self.view);
        self.place = focus.map(|(key, line)| Place { file: key.file, line });
        (self.view, self.pan, self.is_typing) = (view, 0, false);
    }

    fn rearrange(&mut self, change_filter: impl FnOnce(&mut String)) {
        if let Some((sheet, state)) = self.sheet_mut() {
            change_filter(&mut state.filter);
            return state.arrange(sheet);
        }
        change_filter(&mut self.rows.filter);
        self.sample.iter().for_each(|sample| self.rows.arrange(sample));
    }

    fn edit(&mut self) -> Option<Effect> {
        let Some((key, line)) = self.focus() else {
            return self.refuse(NO_SOURCE);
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
            View::Flame => {
                let id = self.sample.as_ref()?.tiles.ids[self.selected_tile()?];
                self.flame.select(Some(id));
                self.flame.zoom(Some(id));
            }
            View::Functions | View::Mpi if self.focus().is_none() => return self.refuse(NO_SOURCE),
            _ => {
                let (key, line) = self.focus()?;
                self.switch(View::Source);
                self.go_to(Place { file: key.file, line });
            }
        }
        None
    }

    fn back(&mut self) {
        let zoomed = self.sample.as_ref().and_then(|it| self.flame.zoomed(&it.tiles, self.selected_tile()));
        let has_filter_to_end = self.sheet().is_some() && !self.filter().is_empty();
        match self.view {
            View::Flame if zoomed.is_some() => self.flame.zoom(None),
            View::Regions => self.rearrange(String::clear),
            _ if has_filter_to_end => self.rearrange(String::clear),
            _ => self.switch(self.view_before_source.unwrap_or(self.first_view())),
        }
    }
}

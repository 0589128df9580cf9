//! The dashboard's state, which only [`App::update`] changes. It does no I/O, and asks for that with an
//! [`Effect`].

mod actions;
mod calls;
mod flame;
mod focus;
pub(crate) mod keys;
mod moves;
mod rows;
mod sheets;
mod views;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use accinst_driver::run::{Event, Outcome};
use accinst_profile::{Ending, RunInfo};
pub(crate) use actions::Action;
use calls::Calls;
use flame::FlameState;
use rows::Rows;
pub(crate) use rows::SortKey;
pub(crate) use sheets::SheetState;
pub(crate) use views::View;

use crate::findings;
use crate::listing::{Listing, ListingKey, Place, Remark};
use crate::log::Log;
use crate::problems::{Problem, Problems};
use crate::sample::{Entry, Sample, name_of};

pub(crate) enum Message {
    /// The job has been started, for the first time or again.
    Started,
    Job(Event),
    Ended(Result<Outcome, String>),
    /// With the time since the job was started.
    Tick(Duration),
    Sample(Arc<Sample>),
    Unreadable(String),
    Listing(ListingKey, Result<Listing, String>),
    Runs(Vec<PastRun>),
    Saved(PathBuf),
    Notice(String),
    /// With how many rows the view has on the screen.
    Action(Action, usize),
}

pub(crate) enum Effect {
    Rerun,
    Stop,
    Quit,
    Suspend,
    Edit(Listing, usize),
    Show(PathBuf),
    Pin(Option<PathBuf>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Building,
    Baseline,
    Checking,
    Running,
    Stopping,
    Stopped,
    Finished,
    Failed,
}

/// How far the job has come. The rest is in the sample.
#[derive(Default, PartialEq)]
enum Stage {
    #[default]
    Idle,
    Building,
    Baseline,
    Checking,
    Running,
}

pub(crate) struct PastRun {
    pub(crate) folder: PathBuf,
    pub(crate) info: RunInfo,
    pub(crate) age_s: f64,
    pub(crate) is_pinned: bool,
}

/// The display as it was, and the newest sample that it does not show.
struct Frozen {
    log: Log,
    held: Option<Arc<Sample>>,
}

#[derive(Default)]
pub(crate) struct App {
    /// The job's command line. A run that was only opened has no job.
    pub(crate) command: Option<String>,
    pub(crate) elapsed: Duration,
    pub(crate) sample: Option<Arc<Sample>>,
    /// Why there is no new run to show.
    pub(crate) failure: Option<String>,
    /// Shown in place of the keys until the next action.
    pub(crate) notice: Option<String>,
    pub(crate) view: View,
    pub(crate) rows: Rows,
    pub(crate) calls: Calls,
    pub(crate) flame: FlameState,
    functions: SheetState,
    call_sites: SheetState,
    pub(crate) runs: Vec<PastRun>,
    pub(crate) is_watching: bool,
    pub(crate) is_typing: bool,
    pub(crate) shows_help: bool,
    /// How far the view has been moved to the right.
    pub(crate) pan: usize,
    /// The first line of the output on the screen, unless that follows its end.
    pub(crate) log_top: Option<usize>,
    /// Where the source view is, if it has left the selected region.
    place: Option<Place>,
    /// The view that Esc goes back to from the source, if that is not the first.
    view_before_source: Option<View>,
    /// Whether the view is the table that suits the run, and may still change as the run goes on.
    follows_run: bool,
    /// For the views that are plain lists.
    cursors: [usize; View::ALL.len()],
    stage: Stage,
    was_stopped: bool,
    /// Whether the sample is from before the job was last started.
    is_stale: bool,
    log: Log,
    frozen: Option<Frozen>,
    problems: Problems,
    /// The view that a failed build interrupted.
    view_before_failure: Option<View>,
    listings: HashMap<ListingKey, Result<Listing, String>>,
}

impl App {
    pub(crate) fn new(command: Option<String>, is_watching: bool) -> App {
        App { command, is_watching, ..App::default() }
    }

    pub(crate) fn update(&mut self, message: Message) -> Option<Effect> {
        match message {
            Message::Started => self.start(),
            Message::Job(Event::Output(bytes)) => self.log.append(&bytes, |log, number| {
                if self.stage == Stage::Building {
                    self.problems.read(number, &log.line(number));
                }
            }),
            Message::Job(Event::Building) => self.stage = Stage::Building,
            Message::Job(Event::Baseline) => self.stage = Stage::Baseline,
            Message::Job(Event::Checking) => self.stage = Stage::Checking,
            Message::Job(Event::Running(_)) => {
                (self.stage, self.problems, self.notice) = (Stage::Running, Problems::default(), None)
            }
            Message::Job(_) => {}
            Message::Ended(result) => self.end(result),
            Message::Tick(elapsed) => self.elapsed = elapsed,
            Message::Sample(sample) => match &mut self.frozen {
                Some(frozen) => frozen.held = Some(sample),
                None => self.show(sample),
            },
            Message::Unreadable(cause) => self.failure = Some(cause),
            Message::Listing(key, listing) => _ = self.listings.insert(key, listing),
            Message::Runs(runs) => self.runs = runs,
            Message::Saved(path) => {
                self.notice = Some(format!("{} was saved", name_of(&path)));
                return Some(self.interrupt(Effect::Rerun));
            }
            Message::Notice(text) => self.notice = Some(text),
            Message::Action(action, page) => return self.act(action, page),
        }
        None
    }

    fn start(&mut self) {
        self.thaw();
        (self.stage, self.was_stopped, self.is_stale) = (Stage::Building, false, true);
        (self.log, self.log_top, self.problems, self.failure) = Default::default();
        self.elapsed = Duration::ZERO;
        self.listings.retain(|key, _| key.is_of_run);
        if let Some(view) = self.view_before_failure.take().filter(|_| self.view == View::Output) {
            self.view = view;
        }
    }

    fn end(&mut self, result: Result<Outcome, String>) {
        (self.stage, self.notice) = (Stage::Idle, None);
        self.failure = match result {
            Ok(Outcome::Ran { .. }) => return,
            Ok(Outcome::BuildFailed(_)) if self.was_stopped => Some("the build was stopped".to_owned()),
            Ok(Outcome::BuildFailed(status)) => Some(format!("the build failed ({status})")),
            Err(error) => Some(error),
        };
        if !self.was_stopped {
            self.thaw();
            self.view_before_failure = Some(std::mem::replace(&mut self.view, View::Output));
            self.pick(0);
        }
    }

    fn show(&mut self, sample: Arc<Sample>) {
        if !self.sample.as_ref().is_some_and(|old| old.is_same_run(&sample)) {
            self.rows.carry_over(self.sample.as_deref());
            (self.calls, self.flame, self.place) = Default::default();
            self.follows_run |= self.view == View::Regions && !self.is_typing;
            self.listings.clear();
        }
        if self.follows_run && matches!(self.view, View::Regions | View::Functions | View::Mpi) {
            self.view = View::first_for(&sample);
        }
        let has_new_findings = sample.findings().is_some_and(|count| count > 0)
            && !self.sample.as_ref().is_some_and(|old| old.is_same_run(&sample) && old.findings().is_some());
        if has_new_findings {
            let first = sample.notes.iter().position(|it| it.place.is_some());
            (self.view, self.cursors[View::Notes as usize]) = (View::Notes, first.unwrap_or(0));
        }
        self.rows.keep_sort_that_suits(&sample);
        self.rows.arrange(&sample);
        self.functions.arrange(&sample.functions);
        self.call_sites.arrange(&sample.call_sites);
        (self.sample, self.is_stale, self.failure) = (Some(sample), false, None);
    }

    fn thaw(&mut self) {
        if let Some(sample) = self.frozen.take().and_then(|frozen| frozen.held) {
            self.show(sample);
        }
    }

    pub(crate) fn phase(&self) -> Phase {
        let sample = self.sample.as_deref().filter(|_| !self.is_stale);
        let is_live = self.is_busy() || (self.failure.is_none() && sample.is_none_or(Sample::is_live));
        let has_succeeded = sample.is_some_and(|it| it.profile.info.ending == Some(Ending::Exit(0)));
        match self.stage {
            _ if is_live && self.was_stopped => Phase::Stopping,
            Stage::Building => Phase::Building,
            Stage::Baseline => Phase::Baseline,
            Stage::Checking => Phase::Checking,
            _ if is_live => Phase::Running,
            _ if self.was_stopped => Phase::Stopped,
            _ if has_succeeded && self.failure.is_none() => Phase::Finished,
            _ => Phase::Failed,
        }
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.stage != Stage::Idle
    }

    pub(crate) fn is_stale(&self) -> bool {
        self.is_stale
    }

    /// Whether the run that is shown is one of `accview verify`.
    pub(crate) fn is_simulated(&self) -> bool {
        self.sample.as_ref().is_some_and(|it| it.profile.is_simulated())
    }

    /// What `accview verify` has to say under the lines of a file.
    pub(crate) fn verified_remarks(&self, key: &ListingKey) -> Vec<Remark> {
        let verification = self.sample.as_ref().and_then(|it| it.profile.verification.as_deref());
        verification.filter(|_| key.is_of_run).map(|it| findings::remarks(it, &key.file)).unwrap_or_default()
    }

    pub(crate) fn is_frozen(&self) -> bool {
        self.frozen.is_some()
    }

    pub(crate) fn log(&self) -> &Log {
        self.frozen.as_ref().map_or(&self.log, |frozen| &frozen.log)
    }

    pub(crate) fn into_output(self) -> Vec<String> {
        self.log.numbers().map(|number| self.log.line(number)).collect()
    }

    /// The errors of a build that has failed.
    pub(crate) fn problems(&self) -> &[Problem] {
        if self.failure.is_some() { &self.problems.found } else { &[] }
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        match (&self.sample, self.view) {
            (Some(sample), View::Tasks) => &sample.tasks,
            (Some(sample), View::Notes) => &sample.notes,
            _ => &[],
        }
    }

    fn list_length(&self) -> usize {
        match self.view {
            View::Output => self.problems().len(),
            View::Runs => self.runs.len(),
            _ => self.entries().len(),
        }
    }

    /// The selected one of the view's entries, problems or runs.
    pub(crate) fn cursor(&self) -> usize {
        self.cursors[self.view as usize].min(self.list_length().saturating_sub(1))
    }

    /// That of the view's table.
    pub(crate) fn filter(&self) -> &str {
        self.sheet().map_or(&self.rows.filter, |(_, state)| &state.filter)
    }

    pub(crate) fn listing(&self, key: &ListingKey) -> Option<&Result<Listing, String>> {
        self.listings.get(key)
    }
}

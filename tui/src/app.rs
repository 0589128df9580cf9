//! The dashboard's state, which only [`App::update`] changes.

use std::path::PathBuf;

use accinst_driver::run::{Event, Outcome};
use accinst_profile::{Profile, Region};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::log::Log;

pub(crate) enum Message {
    Job(Event),
    Sample(Box<Profile>),
    Ended(Outcome),
    Key(KeyEvent),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Building,
    Running,
    Finished,
    Failed,
    Stopping,
}

#[derive(Default)]
pub(crate) struct App {
    pub(crate) command: String,
    pub(crate) folder: Option<PathBuf>,
    pub(crate) profile: Option<Profile>,
    pub(crate) outcome: Option<Outcome>,
    pub(crate) log: Log,
    pub(crate) wants_to_quit: bool,
    /// The first row of the table that is on the screen.
    pub(crate) scroll: usize,
    /// The place and the directive of the selected region, so that it stays selected when the rows move.
    selection: Option<(String, String)>,
}

fn identity(region: &Region) -> (String, String) {
    (region.place(), region.directive.clone())
}

impl App {
    pub(crate) fn new(command: String) -> App {
        App { command, ..App::default() }
    }

    pub(crate) fn update(&mut self, message: Message) {
        match message {
            Message::Job(Event::Output(bytes)) => self.log.append(&bytes),
            Message::Job(Event::Running(folder)) => self.folder = Some(folder),
            Message::Job(_) => {}
            Message::Sample(profile) => self.profile = Some(*profile),
            Message::Ended(outcome) => self.outcome = Some(outcome),
            Message::Key(key) => match key.code {
                KeyCode::Char('q') | KeyCode::Esc => self.wants_to_quit = true,
                KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => {
                    self.wants_to_quit = true
                }
                KeyCode::Down | KeyCode::Char('j') => self.move_selection(1),
                KeyCode::Up | KeyCode::Char('k') => self.move_selection(-1),
                KeyCode::PageDown => self.move_selection(10),
                KeyCode::PageUp => self.move_selection(-10),
                KeyCode::End | KeyCode::Char('G') => self.move_selection(isize::MAX),
                KeyCode::Home | KeyCode::Char('g') => self.move_selection(isize::MIN),
                _ => {}
            },
        }
    }

    pub(crate) fn phase(&self) -> Phase {
        match &self.outcome {
            Some(Outcome::Ran { status, .. }) if status.success() => Phase::Finished,
            Some(_) => Phase::Failed,
            None if self.wants_to_quit => Phase::Stopping,
            None if self.folder.is_some() => Phase::Running,
            None => Phase::Building,
        }
    }

    pub(crate) fn regions(&self) -> &[Region] {
        self.profile.as_ref().map_or(&[], |profile| &profile.regions)
    }

    /// Until the user moves it, the selection is on the costliest region.
    pub(crate) fn selected(&self) -> usize {
        self.selection
            .as_ref()
            .and_then(|wanted| self.regions().iter().position(|it| identity(it) == *wanted))
            .unwrap_or(0)
    }

    fn move_selection(&mut self, rows: isize) {
        let row = self.selected().saturating_add_signed(rows).min(self.regions().len().saturating_sub(1));
        self.selection = self.regions().get(row).map(identity);
    }
}

//! The dashboard: builds and runs a job, and shows its regions live.
//! Measures nothing itself. `app` holds the state, `view` draws it, and this file feeds one from the world.

mod app;
mod log;
mod view;

use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use accinst_driver::run::{Console, Event, Job, Outcome, Remote};
use accinst_profile::Profile;
use anyhow::Result;
use app::{App, Message};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

const REFRESH: Duration = Duration::from_millis(200);

/// What is left when the user has quit.
#[non_exhaustive]
pub struct Session {
    pub outcome: Outcome,
    /// The last lines that the build and the program wrote.
    pub output: Vec<String>,
}

/// A job on a thread of its own. Dropping it stops the job, so that a panic leaves no program running.
struct Worker {
    events: Receiver<Event>,
    remote: Remote,
    thread: Option<JoinHandle<Result<Outcome>>>,
}

impl Worker {
    fn start(job: &Job) -> Worker {
        let (sender, events) = mpsc::sync_channel(1024);
        let (job, remote) = (job.clone(), Remote::default());
        let console = Console::Captured { events: sender, remote: remote.clone() };
        Worker { events, remote, thread: Some(std::thread::spawn(move || job.execute(&console))) }
    }

    /// The job's result, the first time that it is there.
    fn result(&mut self) -> Option<Result<Outcome>> {
        let thread = self.thread.take_if(|thread| thread.is_finished())?;
        Some(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.remote.stop();
        while self.thread.as_ref().is_some_and(|thread| !thread.is_finished()) {
            let _ = self.events.recv_timeout(REFRESH);
        }
    }
}

/// Takes over the terminal until the user quits, which stops the job if it is still going.
pub fn watch(job: &Job) -> Result<Session> {
    let is_signalled = Arc::new(AtomicBool::new(false));
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&is_signalled))?;
    }
    let mut terminal = ratatui::try_init()?;
    let session = event_loop(&mut terminal, job, &is_signalled);
    ratatui::restore();
    session
}

fn event_loop(terminal: &mut DefaultTerminal, job: &Job, is_signalled: &AtomicBool) -> Result<Session> {
    let mut app = App::new(job.command.join(" ".as_ref()).to_string_lossy().into_owned());
    let mut worker = Worker::start(job);
    let mut drawn: Option<Instant> = None;
    // crossterm never returns from a read of a terminal that has been closed, so it gets a thread of its own.
    let (sender, inputs) = mpsc::sync_channel(0);
    std::thread::spawn(move || while sender.send(event::read()).is_ok() {});
    loop {
        let result = worker.result().transpose()?;
        let is_live = app.outcome.is_none();
        worker.events.try_iter().take(2048).for_each(|event| app.update(Message::Job(event)));
        if result.is_some() || drawn.is_none_or(|time| is_live && time.elapsed() >= REFRESH) {
            // While the run starts, its folder may hold nothing to read yet.
            if let Some(profile) = app.folder.as_deref().and_then(|folder| Profile::read(folder).ok()) {
                app.update(Message::Sample(Box::new(profile)));
            }
            result.into_iter().for_each(|outcome| app.update(Message::Ended(outcome)));
            terminal.draw(|frame| view::draw(frame, &mut app))?;
            drawn = Some(Instant::now());
        }
        if let Ok(input) = inputs.recv_timeout(REFRESH / 4) {
            if let event::Event::Key(key) = input? {
                app.update(Message::Key(key));
            }
            drawn = None;
        }
        app.wants_to_quit |= is_signalled.load(Ordering::Relaxed) || !std::io::stdout().is_terminal();
        if app.wants_to_quit {
            worker.remote.stop();
            if let Some(outcome) = app.outcome.take() {
                return Ok(Session { outcome, output: app.log.tail(usize::MAX) });
            }
        }
    }
}

pub fn run(job: &Job, _: bool) -> Result<Session> {
    watch(job)
}
pub fn open(_: &std::path::Path) -> Result<()> {
    Ok(())
}

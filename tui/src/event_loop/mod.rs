//! Feeds the state from the job, the run's folder, the files and the user, and carries out what it asks for.
//! Each of those has a thread, and all send to one channel.

mod editor;
mod sampler;
mod signals;
mod sources;
mod terminal;
mod watcher;
mod worker;

use std::collections::HashSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant, SystemTime};

use accinst_driver::run::{self, Event, Job, Outcome};
use accinst_profile::RunInfo;
use anyhow::Result;
use ratatui::crossterm::event;
use sampler::Sampler;
use signal_hook::consts::{SIGINT, SIGQUIT};
use terminal::Terminal;
use watcher::{Save, Watcher};
use worker::Worker;

use crate::Session;
use crate::app::{Action, App, Effect, Message, PastRun};
use crate::listing::ListingKey;
use crate::sample::{Baseline, name_of};
use crate::view::Screen;

const REFRESH: Duration = Duration::from_millis(240);

enum Input {
    Terminal(std::io::Result<event::Event>),
    Signal(i32),
    Job(Event),
    Ended(Result<Outcome>),
    /// Something read for a run, with the number of that run's turn on the screen.
    OfRun(u64, Message),
    Saved(Save),
    EditorEnded(Result<()>),
}

type Post = SyncSender<Input>;

pub(crate) fn run(job: &Job, reruns_on_save: bool) -> Result<Session> {
    let command = job.command.join(" ".as_ref()).to_string_lossy().into_owned();
    let mut event_loop = EventLoop::new(App::new(Some(command), reruns_on_save), Some(job.clone()))?;
    event_loop.start();
    event_loop.run()?;
    let outcome = event_loop.outcome.take().expect("the loop ends after the job")?;
    Ok(Session { outcome, output: std::mem::take(&mut event_loop.app).into_output() })
}

pub(crate) fn open(folder: &Path) -> Result<()> {
    let mut event_loop = EventLoop::new(App::new(None, false), None)?;
    event_loop.follow(folder.to_owned(), true);
    event_loop.run()
}

/// The fields are dropped in this order, so that no thread waits for the inbox while the worker is being
/// stopped.
struct EventLoop {
    inbox: Receiver<Input>,
    terminal: Terminal,
    worker: Option<Worker>,
    post: Post,
    app: App,
    screen: Screen,
    job: Option<Job>,
    outcome: Option<Result<Outcome>>,
    started: Instant,
    starts: usize,
    sampler: Option<Sampler>,
    watcher: Option<Watcher>,
    /// Counts the runs and builds that have been shown, so that late news of an earlier one is dropped.
    turn: u64,
    loading: HashSet<ListingKey>,
    /// What to do once the job has stopped.
    wants_rerun: bool,
    wants_to_quit: bool,
}

impl EventLoop {
    fn new(app: App, job: Option<Job>) -> Result<EventLoop> {
        let (post, inbox) = mpsc::sync_channel(256);
        signals::forward(&post)?;
        Ok(EventLoop {
            inbox,
            terminal: Terminal::open(&post)?,
            worker: None,
            post,
            app,
            screen: Screen::default(),
            job,
            outcome: None,
            started: Instant::now(),
            starts: 0,
            sampler: None,
            watcher: None,
            turn: 0,
            loading: HashSet::new(),
            wants_rerun: false,
            wants_to_quit: false,
        })
    }

    fn run(&mut self) -> Result<()> {
        let (mut drawn, mut is_due, mut has_news) = (Instant::now(), true, true);
        while !self.wants_to_quit || self.worker.is_some() {
            // Output and the clock wait for the next sample, so that a chatty program costs no more frames.
            let is_late = (has_news || self.app.is_busy()) && drawn.elapsed() >= REFRESH * 5 / 4;
            if is_due || is_late {
                self.app.update(Message::Tick(self.started.elapsed()));
                self.attend();
                if self.terminal.draw(&self.app, &mut self.screen).is_err() {
                    self.act(Action::Quit);
                }
                (drawn, is_due, has_news) = (Instant::now(), false, false);
            }
            let wait = (REFRESH * 5 / 4).checked_sub(drawn.elapsed()).unwrap_or(REFRESH);
            if let Ok(input) = self.inbox.recv_timeout(wait) {
                is_due = !matches!(input, Input::Job(Event::Output(_)));
                has_news = true;
                self.receive(input);
            }
            if !std::io::stdout().is_terminal() {
                self.act(Action::Quit);
            }
        }
        Ok(())
    }

    fn receive(&mut self, input: Input) {
        match input {
            Input::Terminal(event) => {
                let action = event.map_or(Some(Action::Quit), |event| self.screen.action(&event, &self.app));
                action.into_iter().for_each(|action| self.act(action));
                self.terminal.read_on();
            }
            // An editor that leaves Ctrl-C to the terminal shares that signal with us.
            Input::Signal(SIGINT | SIGQUIT) if self.terminal.is_lent() => {}
            Input::Signal(_) => self.act(Action::Quit),
            Input::Job(event) => {
                if let Event::Running(folder) = &event {
                    self.watcher.iter_mut().for_each(Watcher::build_ended);
                    self.follow(folder.clone(), false);
                }
                self.update(Message::Job(event));
            }
            Input::Ended(result) => self.end(result),
            Input::OfRun(turn, _) if turn != self.turn => {}
            Input::OfRun(_, message) => {
                if let Message::Listing(key, _) = &message {
                    self.loading.remove(key);
                }
                self.update(message);
            }
            Input::Saved(save) => {
                let path = self.watcher.as_mut().and_then(|watcher| watcher.accept(save));
                path.into_iter().for_each(|path| self.update(Message::Saved(path)));
            }
            Input::EditorEnded(result) => {
                self.terminal.take_back();
                self.report(result);
            }
        }
    }

    fn act(&mut self, action: Action) {
        self.update(Message::Action(action, self.screen.page));
    }

    fn report(&mut self, result: Result<()>) {
        result.err().into_iter().for_each(|error| self.update(Message::Notice(format!("{error:#}"))));
    }

    fn update(&mut self, message: Message) {
        match self.app.update(message) {
            None => {}
            Some(Effect::Rerun) if self.worker.is_none() => self.start(),
            Some(effect @ (Effect::Rerun | Effect::Stop | Effect::Quit)) => {
                self.wants_rerun = matches!(effect, Effect::Rerun);
                self.wants_to_quit |= matches!(effect, Effect::Quit);
                self.worker.iter().for_each(Worker::stop);
            }
            Some(Effect::Suspend) => self.terminal.suspend(),
            Some(Effect::Edit(listing, line)) => {
                self.terminal.lend();
                let post = self.post.clone();
                std::thread::spawn(move || post.send(Input::EditorEnded(editor::edit(&listing, line))).ok());
            }
            Some(Effect::Show(folder)) => self.follow(folder, true),
            Some(Effect::Pin(folder)) => {
                let notice =
                    folder.as_deref().map_or("runs are compared with the one before".to_owned(), |folder| {
                        format!("runs are compared with {}", name_of(folder))
                    });
                self.update(Message::Notice(notice));
                self.report(run::pin(folder.as_deref()));
                self.sampler.iter().for_each(Sampler::compare_anew);
                self.list_runs();
            }
        }
    }

    /// Starts what the state now needs: the watcher, and the reading of a source file.
    fn attend(&mut self) {
        match (&self.watcher, self.app.is_watching) {
            (None, true) => {
                self.watcher =
                    Some(Watcher::start(&self.post, self.app.phase() == crate::app::Phase::Building))
            }
            (Some(_), false) => self.watcher = None,
            _ => {}
        }
        self.watcher.iter_mut().for_each(|watcher| watcher.include(sources::named_by(&self.app)));
        let Some((key, _)) = self.app.focus() else { return };
        if self.app.listing(&key).is_none() && self.loading.insert(key.clone()) {
            let (post, turn) = (self.post.clone(), self.turn);
            let run = self.app.sample.as_ref().map(|it| (it.folder.clone(), Arc::clone(&it.profile)));
            let send = move |message| _ = post.send(Input::OfRun(turn, message));
            std::thread::spawn(move || sources::load(&key, run, send));
        }
    }

    fn next_turn(&mut self) {
        self.turn += 1;
        self.loading.clear();
        self.sampler = None;
    }

    fn start(&mut self) {
        self.next_turn();
        self.watcher.iter_mut().for_each(Watcher::build_started);
        self.worker = self.job.as_ref().map(|job| Worker::start(job, &self.post));
        (self.started, self.starts) = (Instant::now(), self.starts + 1);
        self.update(Message::Started);
        self.list_runs();
    }

    fn end(&mut self, result: Result<Outcome>) {
        self.worker = None;
        self.watcher.iter_mut().for_each(Watcher::build_ended);
        self.sampler.iter().for_each(Sampler::read_now);
        // A job that cannot start at all has a fault in its command line, which the dashboard cannot mend.
        self.wants_to_quit |= result.is_err() && self.starts == 1;
        self.update(Message::Ended(result.as_ref().cloned().map_err(|error| format!("{error:#}"))));
        self.outcome = Some(result);
        self.list_runs();
        if std::mem::take(&mut self.wants_rerun) && !self.wants_to_quit {
            self.start();
        }
    }

    fn follow(&mut self, folder: PathBuf, reads_output: bool) {
        self.next_turn();
        // Under -o each run takes the place of the last, which is then only in memory.
        let replaced = self.app.sample.as_ref().filter(|it| it.folder == folder && !reads_output);
        let replaced =
            replaced.map(|it| Baseline { name: "the last run".to_owned(), profile: Arc::clone(&it.profile) });
        let (post, turn) = (self.post.clone(), self.turn);
        let send = move |message| _ = post.send(Input::OfRun(turn, message));
        self.sampler = Some(Sampler::start(folder, replaced, reads_output, send));
        self.list_runs();
    }

    fn list_runs(&mut self) {
        let (pinned, now) =
            (run::pinned(), SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64());
        let read = |folder: PathBuf| {
            let info = RunInfo::read(&folder).ok()?;
            Some(PastRun {
                is_pinned: pinned.as_ref() == Some(&folder),
                age_s: now - info.started,
                folder,
                info,
            })
        };
        let mut folders: Vec<PathBuf> = run::history().into_iter().take(200).collect();
        folders.extend(pinned.clone().filter(|it| !folders.contains(it)));
        self.update(Message::Runs(folders.into_iter().filter_map(read).collect()));
    }
}

//! A run's figures, summed over its processes, threads and call paths.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use crate::names::Name;
use crate::process::{Process, Tally};
use crate::{Ending, Error, RunInfo, run};

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    pub info: RunInfo,
    pub state: State,
    /// Why the collector lost data, if it did. Every figure is then a lower bound.
    pub loss: Option<String>,
    pub wall_s: f64,
    pub ranks: usize,
    /// How many threads, in all processes, entered a region.
    pub threads: usize,
    /// The most time that any one thread spent inside regions.
    pub in_regions_s: f64,
    /// The most costly first.
    pub regions: Vec<Region>,
    pub tasks: Tasks,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Running,
    Finished,
    /// The program, or one of its processes, was killed. The figures hold up to that moment.
    Interrupted,
}

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Region {
    pub file: Option<String>,
    pub line: Option<u64>,
    pub directive: String,
    pub function: Option<String>,
    pub calls: u64,
    pub threads: usize,
    /// `None` for a region that could only be counted.
    pub times: Option<Times>,
    /// The longest that a thread had been inside it when the profile was read, or when the program ended.
    pub open_for_s: Option<f64>,
    place: String,
}

/// In seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Times {
    pub inclusive: f64,
    pub exclusive: f64,
    /// The exclusive time of the thread that has the most, which is what the region can cost the run.
    pub busiest_exclusive: f64,
    /// The shortest and the longest call, of those that have ended.
    pub range: Option<(f64, f64)>,
}

/// The tasks that `task` constructs created.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Tasks {
    pub count: u64,
    /// The sum of their times, less their waits. `None` if some were only counted.
    pub work_s: Option<f64>,
}

impl Profile {
    pub fn read(folder: &Path) -> Result<Profile, Error> {
        // The order matters: a run that ends between the two is still shown as running.
        let is_recording = run::is_being_recorded(folder);
        let info = RunInfo::read(folder)?;
        let files = run::process_files(folder)?;
        let processes: Vec<Process> =
            files.iter().filter_map(|path| Process::read(path).transpose()).collect::<Result<_, _>>()?;

        let is_live = is_recording && info.ending.is_none();
        let ended_well = |process: &Process| {
            process.has_finished
                || info.ending == Some(Ending::Exit(0))
                || info.pid.map(u64::from) == Some(process.pid)
        };
        let state = match info.ending {
            _ if is_live || processes.iter().any(|process| process.is_alive) => State::Running,
            Some(Ending::Exit(_)) if processes.iter().all(ended_well) => State::Finished,
            _ => State::Interrupted,
        };
        let elapsed = if is_live { run::unix_now() - info.started } else { info.wall_s };
        let errno = processes.iter().find_map(|process| process.loss).or_else(|| run::reported_loss(folder));
        let mut profile = Profile {
            state,
            loss: errno.map(describe_loss),
            wall_s: processes.iter().map(|process| process.seconds).fold(elapsed, f64::max),
            ranks: processes.iter().filter_map(|process| process.rank).collect::<BTreeSet<_>>().len().max(1),
            info,
            ..Profile::default()
        };
        profile.sum(&processes);
        Ok(profile)
    }

    /// Whether the program ran to its end and nothing was lost.
    pub fn is_complete(&self) -> bool {
        self.state == State::Finished && self.loss.is_none()
    }

    /// The part of the run's time that a region took on its busiest thread, without the regions inside it.
    pub fn share(&self, region: &Region) -> Option<f64> {
        region
            .times
            .filter(|_| self.wall_s > 0.0)
            .map(|times| (times.busiest_exclusive / self.wall_s).min(1.0))
    }

    fn sum(&mut self, processes: &[Process]) {
        let mut regions: BTreeMap<_, Region> = BTreeMap::new();
        let mut by_thread: HashMap<(usize, u32), f64> = HashMap::new();
        self.tasks.work_s = Some(0.0);
        for (index, process) in processes.iter().enumerate() {
            for tallies in process.tallies.chunk_by(|a, b| a.name == b.name) {
                let name = Name::parse(&process.names[&tallies[0].name]);
                let region = regions.entry((name.place, name.directive)).or_insert_with(|| Region {
                    file: name.place.map(|(file, _)| self.info.shorten(file).to_owned()),
                    line: name.place.map(|(_, line)| line),
                    place: name
                        .place
                        .map(|(file, line)| format!("{}:{line}", nearby(&self.info, file)))
                        .unwrap_or_default(),
                    directive: name.directive.to_owned(),
                    function: name.function.map(str::to_owned),
                    times: Some(Times::default()),
                    ..Region::default()
                });
                let sum = |count: fn(&Tally) -> u64| tallies.iter().map(count).fold(0, u64::saturating_add);
                let created = sum(|tally| tally.tasks_created);
                region.calls = region.calls.saturating_add(if created > 0 {
                    created
                } else {
                    sum(|tally| tally.entries)
                });
                region.times = region.times.filter(|_| !name.is_count_only);
                self.tasks.count = self.tasks.count.saturating_add(created);
                let work: f64 = tallies.iter().map(|tally| tally.task_work).sum();
                self.tasks.work_s =
                    self.tasks.work_s.filter(|_| created == 0 || !name.is_count_only).map(|sum| sum + work);
                for tally in tallies.iter().filter(|tally| tally.entries > 0 || tally.inclusive > 0.0) {
                    region.add(tally);
                    *by_thread.entry((index, tally.thread)).or_default() += tally.exclusive;
                }
            }
        }
        self.threads = by_thread.len();
        self.in_regions_s = by_thread.into_values().fold(0.0, f64::max);
        self.regions = regions.into_values().collect();
        let cost = |region: &Region| region.times.map_or(-1.0, |times| times.busiest_exclusive);
        self.regions.sort_by(|a, b| cost(b).total_cmp(&cost(a)));
    }
}

impl Region {
    fn add(&mut self, tally: &Tally) {
        self.threads += 1;
        self.open_for_s = self.open_for_s.into_iter().chain(tally.open_for).reduce(f64::max);
        if let Some(times) = &mut self.times {
            times.inclusive += tally.inclusive;
            times.exclusive += tally.exclusive;
            times.busiest_exclusive = times.busiest_exclusive.max(tally.exclusive);
            times.range =
                times.range.into_iter().chain(tally.range).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        }
    }

    /// `file:line`, or nothing for a timer that names no place.
    pub fn place(&self) -> String {
        self.place.clone()
    }
}

/// A path for people, who often run a program in a build folder beside its sources.
fn nearby(info: &RunInfo, file: &str) -> String {
    let from_above = |(levels, folder): (usize, &Path)| {
        Some("../".repeat(levels) + Path::new(file).strip_prefix(folder).ok()?.to_str()?)
    };
    let folders = Path::new(&info.directory).ancestors().filter(|folder| folder.parent().is_some());
    folders.take(3).enumerate().find_map(from_above).unwrap_or(file.to_owned())
}

fn describe_loss(errno: i32) -> String {
    match nix::errno::Errno::from_raw(errno) {
        nix::errno::Errno::ENOBUFS => "the profile reached its size limit; raise ACCVIEW_LIMIT_KB".to_owned(),
        other => other.desc().to_owned(),
    }
}

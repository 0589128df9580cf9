//! Reads a run's folder into a profile, and decides how the run stands.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use nix::errno::Errno;
use rustc_hash::FxHashMap;

use crate::merge::Merger;
use crate::process::Process;
use crate::sampled::Stacks;
use crate::samples::{Places, Samples};
use crate::wording::{count, duration, plural};
use crate::{Directive, Ending, Error, Launch, Profile, RunInfo, State, process, run};

/// Locks do not reach other hosts. There, a run whose `run.json` is this old has been killed.
const SILENCE_S: f64 = 15.0;

/// The folder of one accview: the whole run, or one rank of it.
pub(crate) struct Part {
    folder: PathBuf,
    info: RunInfo,
    pub(crate) is_live: bool,
}

impl Part {
    fn read(folder: &Path) -> Result<Part, Error> {
        // The order matters: a run that ends between the two is still shown as running.
        let is_locked = run::is_being_recorded(folder);
        let info = RunInfo::read(folder)?;
        let is_elsewhere = info.host.as_ref().is_some_and(|host| *host != crate::this_host());
        let is_fresh = run::unix_now() - (info.started + info.wall_s) < SILENCE_S;
        let is_live = info.ending.is_none() && (is_locked || (is_elsewhere && is_fresh));
        Ok(Part { folder: folder.to_owned(), info, is_live })
    }

    /// There is at least one, and they are in the order of their ranks.
    pub(crate) fn read_all(folder: &Path) -> Result<Vec<Part>, Error> {
        let first = Part::read(folder);
        if first.as_ref().is_ok_and(|part| part.info.launch.is_none()) {
            return Ok(vec![first?]);
        }
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let ranks: BTreeSet<u64> = entries
            .filter_map(|entry| entry.file_name().to_str()?.strip_prefix("rank-")?.parse().ok())
            .collect();
        let others =
            ranks.into_iter().filter_map(|rank| Part::read(&Launch { rank, ranks: 0 }.folder(folder)).ok());
        let mut parts: Vec<Part> = others.collect();
        match first {
            Err(Error::NoRun(_)) if !parts.is_empty() => {}
            first => parts.insert(0, first?),
        }
        // An earlier run in this folder may have had more ranks.
        let launch_of = |part: &Part| (part.info.launch.map(|it| it.ranks), part.info.launch_id.clone());
        let latest = launch_of(&parts[0]);
        parts.retain(|part| launch_of(part) == latest);
        Ok(parts)
    }

    /// Whether a file only happens to be named like a process's, as `heat-64-64.profile` is.
    fn is_users_file(&self, path: &Path) -> bool {
        let hosts = run::named_process(path).zip(self.info.host.as_deref());
        hosts.is_some_and(|((named, _), own)| named != own) && process::writer_of(path).is_none()
    }

    fn ended_well(&self, process: &Process) -> bool {
        let is_own = self.info.pid.map(u64::from) == Some(process.pid);
        process.has_finished || (!process.is_behind && (self.info.ending == Some(Ending::Exit(0)) || is_own))
    }
}

/// What the processes say of the run as a whole.
#[derive(Default)]
struct Survey {
    processes: usize,
    is_alive: bool,
    is_cut_short: bool,
    has_ranks: bool,
    behind: usize,
    seconds: f64,
    errno: Option<i32>,
    damage: Vec<Error>,
    /// The events that the trace lacks, and of the first of them the time and the errno.
    dropped: u64,
    first_drop: Option<(i64, i32)>,
    /// The processes that have only allocated. Beside ranks they are the launcher's.
    bystanders: Vec<Process>,
    stacks: Stacks,
    places: Places,
}

impl Survey {
    fn add(&mut self, part: &Part, merger: &mut Merger) -> Result<(), Error> {
        let elapsed = if part.is_live { run::unix_now() - part.info.started } else { part.info.wall_s };
        self.seconds = self.seconds.max(elapsed);
        self.is_alive |= part.is_live;
        self.is_cut_short |= !matches!(part.info.ending, Some(Ending::Exit(_)));
        let mut samples = match Samples::read(&part.folder) {
            Err(error @ Error::Damaged { .. }) => {
                self.damage.push(error);
                None
            }
            other => other?,
        };
        self.places.extend(samples.iter_mut().flat_map(|it| std::mem::take(&mut it.places)));
        // By the id of each process on this part's host.
        let mut ranks = FxHashMap::default();
        for path in run::process_files(&part.folder)? {
            match Process::read(&path) {
                Ok(None) => {}
                Ok(Some(process)) if process.has_only_allocated() => self.bystanders.push(process),
                Ok(Some(process)) => {
                    merger.add(&process, &self.places);
                    if part.info.host.as_ref() == Some(&process.host) {
                        ranks.insert(process.pid, process.rank);
                    }
                    self.has_ranks |= process.rank.is_some();
                    self.processes += 1;
                    self.is_alive |= process.is_alive;
                    self.is_cut_short |= !part.ended_well(&process);
                    self.behind += usize::from(process.is_behind);
                    self.seconds = self.seconds.max(process.seconds);
                    self.errno = self.errno.or(process.loss);
                    for it in &process.records.dropped {
                        self.dropped = self.dropped.saturating_add(it.events);
                        self.first_drop = self
                            .first_drop
                            .into_iter()
                            .chain([(process.axis.time(it.since), it.errno)])
                            .min();
                    }
                }
                Err(error @ Error::NewerFormat { .. }) => return Err(error),
                Err(_) if part.is_users_file(&path) => {}
                Err(error) => self.damage.push(error),
            }
        }
        if let Some(samples) = samples {
            self.stacks.add(samples, &ranks, self.has_ranks, &part.info);
        }
        self.errno = self.errno.or_else(|| run::reported_loss(&part.folder));
        Ok(())
    }
}

impl Profile {
    pub fn read(folder: &Path) -> Result<Profile, Error> {
        Profile::read_after(folder, None)
    }

    /// The same, but quicker if there is an `earlier` reading of the same run.
    pub fn read_after(folder: &Path, earlier: Option<&Profile>) -> Result<Profile, Error> {
        let parts = Part::read_all(folder)?;
        let (mut merger, mut survey) = (Merger::new(parts[0].info.clone()), Survey::default());
        parts.iter().try_for_each(|part| survey.add(part, &mut merger))?;
        if survey.processes == 0 && !survey.damage.is_empty() {
            return Err(survey.damage.swap_remove(0));
        }
        for process in &survey.bystanders {
            if survey.processes == 0 {
                merger.add(process, &survey.places);
            } else if !survey.has_ranks {
                merger.add_memory(process, &survey.places);
            }
        }
        merger.add_serial_programs(survey.stacks.other_programs_s);
        let mut profile = merger.finish(survey.seconds);
        // The directives are written before the program starts, and again when it has ended.
        let known = earlier.filter(|it| survey.is_alive && it.info.started == profile.info.started);
        profile.directives =
            known.map_or_else(|| Directive::read_all(&parts[0].folder).into(), |it| it.directives.clone());
        profile.sampled = std::mem::take(&mut survey.stacks).finish(&profile).map(Into::into);
        if survey.processes == 0 && survey.errno.is_none() {
            profile.account = crate::account::of_samples_alone(&profile);
        }
        if profile.has_threads_of_its_own() {
            profile.account.iter_mut().for_each(|account| account.efficiency = None);
        }
        profile.state = match survey {
            Survey { is_alive: true, .. } => State::Running,
            Survey { is_cut_short: true, .. } => State::Interrupted,
            _ => State::Finished,
        };
        let unreadable = || format!("{} could not be read", plural(survey.damage.len(), "file"));
        profile.loss = survey.errno.map(describe_loss).or((!survey.damage.is_empty()).then(unreadable));
        let failure = parts.iter().filter_map(|part| part.info.ending).find(|&it| it != Ending::Exit(0));
        profile.info.ending =
            failure.or(profile.info.ending).filter(|_| parts.iter().all(|part| !part.is_live));

        let started = profile.info.started;
        let warnings = &mut profile.info.warnings;
        warnings.extend(survey.first_drop.map(|(time, errno)| {
            let cause = match Errno::from_raw(errno) {
                Errno::ENOBUFS => "it reached its size limit; raise --trace-limit",
                other => other.desc(),
            };
            let (events, time) = (count(survey.dropped), duration((time as f64 / 1e9 - started).max(0.0)));
            format!(
                "the trace dropped {events} events, from {time} into the run ({cause}). The profile is whole"
            )
        }));
        warnings.extend(survey.damage.iter().take(3).map(Error::to_string));
        if profile.state != State::Running {
            let expected = profile.info.launch.map_or(0, |launch| launch.ranks);
            let missing = expected.saturating_sub(parts.len() as u64);
            warnings.extend(
                (missing > 0).then(|| format!("{missing} of the {expected} ranks left no record here")),
            );
            warnings.extend((survey.behind > 0).then(|| {
                format!(
                    "the last snapshot of {} of the processes is from up to 2 s before their end, so \
                     counts are lower bounds",
                    survey.behind
                )
            }));
        }
        profile.add_verification(&parts[0].folder)?;
        Ok(profile)
    }
}

/// A process's file, and where it comes among the run's.
pub(crate) struct Listed {
    pub(crate) path: PathBuf,
    /// Its rank, or its position if the run has no ranks.
    pub(crate) rank: u64,
    /// In nanoseconds since 1970.
    pub(crate) started: i64,
    /// Those that the accview beside it took.
    pub(crate) samples: Option<Rc<Samples>>,
}

/// The processes that can be read, by rank and then by their start.
pub(crate) fn list_processes(folder: &Path) -> Result<Vec<Listed>, Error> {
    let mut all = Vec::new();
    for part in Part::read_all(folder)? {
        let samples = Samples::read(&part.folder).ok().flatten().map(Rc::new);
        let read = |path: PathBuf| {
            let process = Process::read(&path).ok()?.filter(|it| !it.has_only_allocated())?;
            Some((
                process.rank,
                Listed { path, rank: 0, started: process.axis.started, samples: samples.clone() },
            ))
        };
        all.extend(run::process_files(&part.folder)?.into_iter().filter_map(read));
    }
    all.sort_by(|(a, one), (b, other)| (a, one.started, &one.path).cmp(&(b, other.started, &other.path)));
    let has_ranks = all.iter().any(|(rank, _)| rank.is_some());
    let list = |(position, (rank, listed)): (u64, (Option<u64>, Listed))| Listed {
        rank: if has_ranks { rank.unwrap_or(0) } else { position },
        ..listed
    };
    Ok((0..).zip(all).map(list).collect())
}

impl Listed {
    /// Its calls of MPI are named as timers in the source would be, which is what other tools expect.
    pub(crate) fn read(&self) -> Result<Process, Error> {
        let mut process = Process::read(&self.path)?.ok_or_else(|| Error::NoRun(self.path.clone()))?;
        let records = &mut process.records;
        for (name, address) in records.names.iter_mut().zip(&records.call_addresses) {
            let Some(address) = address else { continue };
            let place = self.samples.as_ref().and_then(|it| it.places.get(address));
            *name = crate::mpi::timer_name(address, place);
        }
        Ok(process)
    }
}

fn describe_loss(errno: i32) -> String {
    match Errno::from_raw(errno) {
        Errno::ENOBUFS => "the profile reached its size limit; raise ACCVIEW_LIMIT_KB".to_owned(),
        Errno::ELIBACC => {
            "a process with timers did not load the collector; if the command sets LD_PRELOAD, \
                           make it add to the old value"
                .to_owned()
        }
        other => format!("a process could not write its profile: {}", other.desc()),
    }
}

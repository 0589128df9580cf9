//! The numbered runs under `.accview`.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use accinst_profile::{Ending, Error, Profile, RunInfo};
use accinst_project::history::{HOME, folder, numbers};
use anyhow::{Context, Result};

/// A link to the run that others are compared with.
const PIN: &str = ".accview/pinned";

/// Makes `.accview`, which git then ignores.
pub(crate) fn home() -> Result<&'static Path> {
    let home = Path::new(HOME);
    fs::create_dir_all(home)
        .and_then(|()| fs::write(home.join(".gitignore"), "*\n"))
        .context("cannot write to .accview in this folder (choose another for the run with -o)")?;
    Ok(home)
}

/// The next free folder for a `kind` of run, which is `run` or the name of another tool.
pub(super) fn next_folder(kind: &str) -> PathBuf {
    Path::new(HOME).join(format!("{kind}-{:04}", numbers(Path::new("."), kind).max().unwrap_or(0) + 1))
}

pub(super) fn new_folder(kind: &str) -> Result<PathBuf> {
    home()?;
    loop {
        let folder = next_folder(kind);
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            result => return result.map(|()| folder).context("cannot make a folder in .accview"),
        }
    }
}

/// A folder to build loose files in, which is this process's own for as long as the file is open. It is
/// `.accview/build`, unless another accview has that.
pub(super) fn take_build_folder() -> Result<(PathBuf, File)> {
    for number in 1.. {
        let mut folder =
            home()?.join(if number == 1 { "build".to_owned() } else { format!("build-{number}") });
        let lock = File::create(folder.with_extension("lock")).context("cannot write to .accview")?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => continue,
            // Some shared file systems have no locks.
            Err(TryLockError::Error(_)) => folder = new_folder("unlocked-build")?,
        }
        fs::create_dir_all(&folder).context("cannot make a folder in .accview")?;
        // The module of an earlier program would stand in for one whose source was left out.
        let is_module = |path: &PathBuf| path.extension().is_some_and(|it| it == "mod" || it == "smod");
        let files = fs::read_dir(&folder)?.flatten().map(|entry| entry.path());
        files.filter(is_module).try_for_each(fs::remove_file)?;
        return Ok((folder, lock));
    }
    unreachable!("there are fewer processes than numbers")
}

/// The newest run in the working directory.
pub fn latest() -> Result<PathBuf> {
    latest_in(Path::new("")).context(
        "there is no run under .accview here; record one with `accview run -- \
        PROGRAM`, or name a run's folder",
    )
}

/// The same, but it passes over the runs of `accview verify` if there is any other.
#[doc(hidden)]
pub fn latest_profile() -> Result<PathBuf> {
    history().into_iter().find(|run| !is_simulated(run)).map_or_else(latest, Ok)
}

fn is_simulated(run: &Path) -> bool {
    RunInfo::read(run).is_ok_and(|info| info.simulated_device)
}

/// The newest run that was started in a directory.
pub fn latest_in(directory: &Path) -> Option<PathBuf> {
    accinst_project::history::latest_in(directory)
}

/// The runs in the working directory, the newest first.
pub fn history() -> Vec<PathBuf> {
    let numbers: std::collections::BTreeSet<u64> = numbers(Path::new("."), "run").collect();
    numbers.into_iter().rev().map(folder).collect()
}

/// A run's folder, from its path, or from its number or name under `.accview`.
pub fn named(name: PathBuf) -> PathBuf {
    let numbered = name.to_str().and_then(|name| name.parse().ok()).map(folder);
    [Some(name.clone()), numbered, Some(Path::new(HOME).join(&name))]
        .into_iter()
        .flatten()
        .find(|it| it.is_dir())
        .unwrap_or(name)
}

pub fn pinned() -> Option<PathBuf> {
    Some(Path::new(HOME).join(fs::read_link(PIN).ok()?)).filter(|folder| folder.is_dir())
}

/// Makes a run the one that others are compared with, or with `None` the one before each again.
pub fn pin(run: Option<&Path>) -> Result<()> {
    if let Some(run) = run.filter(|run| is_simulated(run)) {
        return Err(Error::Simulated(run.to_owned()).into());
    }
    home()?;
    let _ = fs::remove_file(PIN);
    let Some(run) = run else { return Ok(()) };
    let target =
        run.strip_prefix(HOME).map_or_else(|_| std::path::absolute(run), |name| Ok(name.to_owned()))?;
    std::os::unix::fs::symlink(target, PIN).with_context(|| format!("cannot make the link {PIN}"))
}

/// The run to compare one with: the pinned one, or else the last before it that ran to its end. A run of
/// another program is never chosen, and a run of `accview verify` neither has one nor is one.
pub fn baseline(run: &Path) -> Option<PathBuf> {
    Some(comparable_run(run, &Profile::read(run).ok()?)?.0)
}

/// The same for a run that has been read, with the profile of the other.
#[doc(hidden)]
pub fn comparable_run(run: &Path, profile: &Profile) -> Option<(PathBuf, Profile)> {
    const MOST_TRIED: usize = 20;
    if profile.is_simulated() {
        return None;
    }
    let is_same_run = |other: &PathBuf| other.canonicalize().ok() == run.canonicalize().ok();
    let before = history().into_iter().skip_while(|it| !is_same_run(it)).skip(1);
    let mut earlier: Vec<PathBuf> = before.filter(|it| !is_simulated(it)).take(MOST_TRIED).collect();
    earlier.sort_by_cached_key(|folder| {
        let info = RunInfo::read(folder).unwrap_or_default();
        let has_failed = info.ending != Some(Ending::Exit(0));
        let has_other_name = info.command.first() != profile.info.command.first();
        (has_failed, has_other_name)
    });
    let is_same_program = |other: &Profile| match profile.regions.is_empty() || other.regions.is_empty() {
        true => other.info.command == profile.info.command,
        false => !other.is_of_other_program(profile),
    };
    let candidates = pinned().filter(|it| !is_same_run(it)).into_iter().chain(earlier);
    candidates
        .filter_map(|folder| Profile::read(&folder).ok().map(|it| (folder, it)))
        .find(|(_, it)| !it.is_simulated() && is_same_program(it))
}

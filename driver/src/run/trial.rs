//! Runs a program that has been built, out of the user's sight, as often as a search or a baseline needs.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use accinst_profile::Recording;
use anyhow::{Context, Result};

use super::environment::{forward_to_ranks, preload};
use super::{Console, Remote, ending};
use crate::cache::Builder;

/// A file can be read again from its start. Other input is left for the run that the user sees.
pub(super) fn repeated_input() -> Stdio {
    let file = std::fs::metadata("/dev/stdin")
        .ok()
        .filter(|it| it.is_file())
        .and_then(|_| File::open("/dev/stdin").ok());
    file.map_or(Stdio::null(), Stdio::from)
}

/// Records `words` in a folder. `stops` is asked several times a second, with the seconds so far.
pub(crate) fn measure(
    words: &[OsString],
    variables: &[(String, String)],
    has_collector: bool,
    folder: &Path,
    output: File,
    stops: impl Fn(f64) -> bool,
) -> Result<ExitStatus> {
    let (collector, remote) = (Builder::native()?.collector()?, Remote::default());
    let mut recording =
        Recording::start(folder, vec![words[0].to_string_lossy().into_owned()], &std::env::current_dir()?)?;
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command.envs(variables.iter().map(|(name, value)| (name, value))).envs(recording.environment());
    if has_collector {
        preload(&mut command, &collector);
    }
    forward_to_ranks(&mut command, &collector)?;
    command.stdin(repeated_input()).stdout(output.try_clone()?).stderr(output);
    recording.start_clock();
    let (start, console) = (
        Instant::now(),
        Console::Captured { events: std::sync::mpsc::sync_channel(0).0, remote: remote.clone() },
    );
    let child =
        console.spawn_quietly(command).with_context(|| format!("cannot run {}", words[0].display()))?;
    recording.info.pid = Some(child.id());
    let (status, _) = child.wait(|| {
        recording.heartbeat();
        if stops(start.elapsed().as_secs_f64()) {
            remote.stop();
        }
    })?;
    recording.end(ending(status));
    recording.save()?;
    Ok(status)
}

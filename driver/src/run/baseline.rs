//! Builds and times the program without timers, so that a report can give their true cost.

use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::{Console, Event, Job, diagnosis, find_program};
use crate::wrapper::calls_timers;

impl Job {
    /// The seconds of each run, or the status of a build that failed.
    pub(super) fn run_baselines(&self, console: &Console) -> Result<Result<Vec<f64>, ExitStatus>> {
        let Some(script) = self.build.as_deref().filter(|_| self.baselines > 0) else {
            return Ok(Ok(Vec::new()));
        };
        console.tell(Event::Building);
        let mut build = Command::new("/bin/sh");
        build.args(["-c", script]);
        let (status, rest) = console.spawn(build, None).context("cannot run /bin/sh")?.wait(|| ())?;
        rest.drain();
        if !status.success() {
            return Ok(Err(status));
        }
        find_program(&self.command[0])?;
        ensure!(
            !calls_timers(&self.executable()),
            "there can be no baseline, because {} still has timers after a plain build; {}",
            self.command[self.program_position()].display(),
            diagnosis::rebuild_advice(script)
        );
        console.tell(Event::Baseline);
        (0..self.baselines).map(|_| self.time_plainly(console)).collect::<Result<_>>().map(Ok)
    }

    /// The program's output is that of the measured run alone.
    fn time_plainly(&self, console: &Console) -> Result<f64> {
        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .stdin(super::trial::repeated_input())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let start = Instant::now();
        let (status, _) = console.spawn_quietly(command)?.wait(|| ())?;
        ensure!(
            status.success(),
            "the program failed without timers ({status}), so there is no baseline; run it by hand to see why"
        );
        Ok(start.elapsed().as_secs_f64())
    }
}

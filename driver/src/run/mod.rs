//! Builds a program with its compilers wrapped, runs it under the collector, and records the run.

mod console;
mod diagnosis;
mod history;
mod loose;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::SystemTime;

use accinst_profile::runtime::FOLDER_VARIABLE;
use accinst_profile::{Ending, Profile, Recording};
use anyhow::{Context, Result, anyhow, ensure};
pub use console::{Console, Event, Remote, exit_as};
use diagnosis::BuildFacts;
pub use history::{latest, latest_in};

use crate::Settings;
use crate::cache::Builder;
use crate::config::SETTINGS_VARIABLE;
use crate::notes::{LOG_VARIABLE, Step};
use crate::toolchain::COMPILER_PATTERN;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Job {
    /// A shell command.
    pub build: Option<String>,
    /// The program and its arguments.
    pub command: Vec<OsString>,
    /// Where to keep the run, if not under `.accview`.
    pub folder: Option<PathBuf>,
    pub settings: Settings,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    BuildFailed(ExitStatus),
    Ran { folder: PathBuf, status: ExitStatus },
}

impl Job {
    pub fn execute(&self, console: &Console) -> Result<Outcome> {
        self.settings.options()?;
        let program = self.command.first().context("there is no program to run; name it after `--`")?;
        let collector = Builder::native()?.collector()?;
        let build = self.build.as_deref().map(|script| self.build(script, console)).transpose()?;
        if let Some((status, _)) = build.as_ref().filter(|(status, _)| !status.success()) {
            return Ok(Outcome::BuildFailed(*status));
        }
        let executable = find_program(program)?;
        let folder = self.folder.clone().map_or_else(history::new_folder, Ok)?;
        let words = self.command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        let mut recording = Recording::start(&folder, words, &std::env::current_dir()?)?;

        let mut command = Command::new(program);
        command.args(&self.command[1..]).env(FOLDER_VARIABLE, recording.folder());
        preload(&mut command, &collector);
        console.tell(Event::Running(folder.clone()));
        recording.start_clock();
        let child = console
            .spawn(command, Some(&folder.join("output.log")))
            .with_context(|| format!("cannot run {}", program.display()))?;
        recording.info.pid = Some(child.id());
        let (status, rest) = child.wait(|| recording.heartbeat())?;
        recording
            .end(status.code().map_or_else(|| Ending::Signal(status.signal().unwrap_or(0)), Ending::Exit));
        rest.drain();

        let profile = Profile::read(&folder).unwrap_or_default();
        diagnosis::annotate(
            &mut recording.info,
            &profile,
            build.as_ref().map(|(_, facts)| facts),
            &executable,
        );
        if let Err(error) = profile.save_sources(&folder).and(recording.save()) {
            console.warn(&error.to_string());
        }
        Ok(Outcome::Ran { folder, status })
    }

    fn build<'a>(&self, script: &'a str, console: &Console) -> Result<(ExitStatus, BuildFacts<'a>)> {
        let wrapper = std::env::current_exe()?.with_file_name("accinst");
        ensure!(wrapper.is_file(), "{} is missing; install accinst beside accview", wrapper.display());
        let log = tempfile::NamedTempFile::new().context("cannot make a temporary file (check TMPDIR)")?;
        let started = log.as_file().metadata()?.modified().unwrap_or(SystemTime::now());
        let mut command = Command::new("/bin/sh");
        command
            .arg("-c")
            .arg(script)
            .env("ACCINST_WRAPPER", wrapper)
            .env("ACCINST_COMPILERS", COMPILER_PATTERN);
        command.env(LOG_VARIABLE, log.path()).env(SETTINGS_VARIABLE, serde_json::to_string(&self.settings)?);
        // A compiler cache would serve objects that lack timers, or keep ours for a plain build.
        command.env("CCACHE_DISABLE", "1");
        preload(&mut command, &Builder::native()?.interceptor()?);
        console.tell(Event::Building);
        let (status, rest) = console.spawn(command, None).context("cannot run /bin/sh")?.wait(|| ())?;
        rest.drain();
        Ok((status, BuildFacts { script, started, steps: Step::read_all(log.path()) }))
    }
}

fn find_program(program: &OsStr) -> Result<PathBuf> {
    which::which(program).map_err(|_| {
        let name = program.display();
        match (Path::new(program).exists(), program.as_bytes().contains(&b'/')) {
            (true, false) => {
                anyhow!("`{name}` is not on the path; write ./{name} for the file in this folder")
            }
            (true, true) => {
                anyhow!("`{name}` is not an executable file; name the program that the build makes")
            }
            (false, _) => anyhow!("there is no program `{name}`; check its name, or build it with --build"),
        }
    })
}

fn preload(command: &mut Command, library: &Path) {
    let mut append = |variable: &str, value: &OsStr| {
        let old = std::env::var_os(variable).filter(|old| !old.is_empty());
        command.env(variable, old.map_or(value.to_owned(), |old| [&old, value].join(OsStr::new(":"))));
    };
    // The loader splits LD_PRELOAD at blanks too, but not LD_LIBRARY_PATH.
    match library.parent().zip(library.file_name()).filter(|_| library.as_os_str().as_bytes().contains(&b' '))
    {
        Some((folder, name)) => {
            append("LD_LIBRARY_PATH", folder.as_os_str());
            append("LD_PRELOAD", name);
        }
        None => append("LD_PRELOAD", library.as_os_str()),
    }
    // AddressSanitizer refuses to start after another library, although ours replaces none of its functions.
    append("ASAN_OPTIONS", "verify_asan_link_order=0".as_ref());
}

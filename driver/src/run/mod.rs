//! Builds a program with its compilers wrapped, runs it under the collector, and records the run.

mod application;
mod baseline;
mod console;
mod diagnosis;
mod environment;
mod events;
mod history;
mod loose;
mod mpi_lines;
mod mpirun;
mod recognition;
mod repeating;
mod roofs;
#[doc(hidden)]
pub mod scaling;
mod survey;
mod tools;
mod trial;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, SystemTime};

use accinst_profile::{Control, Ending, Launch, Profile, Recording};
use accinst_sampler::{MOST_HERTZ, Sampler, USUAL_HERTZ};
use anyhow::{Context, Result, anyhow, ensure};
pub use console::{Console, Event, Remote, exit_as};
pub(crate) use diagnosis::{BuildFacts, hidden_failures, rebuild_advice, stale_objects};
use environment::{forward_to_ranks, preload};
use events::Events;
pub(crate) use history::home;
pub use history::{baseline, history, latest, latest_in, named, pin, pinned};
#[doc(hidden)]
pub use history::{comparable_run, latest_profile};
use mpi_lines::MpiLines;
use survey::Survey;
pub use tools::Tool;
pub(crate) use tools::find_nvtx;
pub(crate) use trial::measure;

use crate::Settings;
use crate::cache::Builder;
use crate::notes::{LOG_VARIABLE, OVERLAY_VARIABLE, Step};
use crate::settings::SETTINGS_VARIABLE;
use crate::toolchain::COMPILER_PATTERN;

/// For the real path of a source, the file that is compiled in its place.
type Overlay = std::collections::BTreeMap<PathBuf, PathBuf>;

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
    pub control: Control,
    /// Set if each rank of a launcher runs this job, and all record in `folder`.
    pub launch: Option<Launch>,
    pub tool: Tool,
    /// Replaces the options that the tool would be given.
    pub tool_options: Option<String>,
    /// Whether to refuse an application or a compiler that has no OpenACC to measure.
    pub needs_openacc: bool,
    /// How often to run the program built without timers first.
    pub baselines: usize,
    /// How often to run the program. Both 0 and 1 mean once.
    #[doc(hidden)]
    pub repeats: usize,
    /// Set if it has been found already, for an earlier repeat.
    provenance: Option<accinst_profile::provenance::Provenance>,
    /// How often a second each thread is sampled, or 0 for never. `None` is the usual rate.
    pub sample_hertz: Option<u32>,
    /// What is counted in each region, by perf's names or PAPI's.
    pub events: Vec<String>,
    /// Whether the bytes that it allocates are counted.
    pub counts_allocations: bool,
    /// The loose files that it is built from, if it is.
    sources: Vec<PathBuf>,
    /// The lock on the folder that those are built in.
    _build_lock: Option<std::sync::Arc<std::fs::File>>,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    BuildFailed(ExitStatus),
    Ran { folder: PathBuf, status: ExitStatus },
}

impl Job {
    /// What `--throttle` takes for a tiny region, in seconds a call. A timer is a fiftieth of that or more.
    pub const TINY_S: f64 = 2e-6;

    /// The most that a process's trace takes, unless the user says otherwise. It holds four million calls.
    pub const TRACE_MB: f64 = 64.0;

    pub fn execute(&self, console: &Console) -> Result<Outcome> {
        Ok(self.build_and_record(console)?.0)
    }

    /// With what the build's compilers did.
    pub(crate) fn build_and_record(&self, console: &Console) -> Result<(Outcome, Vec<Step>)> {
        self.check()?;
        let baseline_s = match self.run_baselines(console)? {
            Ok(seconds) => seconds,
            Err(status) => return Ok((Outcome::BuildFailed(status), Vec::new())),
        };
        let build = self.build.as_deref().map(|script| self.build(script, &[], console)).transpose()?;
        let outcome = match &build {
            Some((status, _)) if !status.success() => Outcome::BuildFailed(*status),
            _ if self.tool != Tool::Accview => self.run_under_tool(console)?,
            _ if self.is_repeated() => {
                self.record_repeats(console, build.as_ref().map(|(_, facts)| facts), baseline_s)?
            }
            _ => self.record(console, build.as_ref().map(|(_, facts)| facts), baseline_s)?,
        };
        Ok((outcome, build.map(|(_, facts)| facts.steps).unwrap_or_default()))
    }

    pub(crate) fn build_with(&self, overlay: &Overlay, console: &Console) -> Result<ExitStatus> {
        let variable = (OVERLAY_VARIABLE, serde_json::to_string(overlay)?);
        let variables = Vec::from_iter((!overlay.is_empty()).then_some(variable));
        Ok(self.build(self.build.as_deref().unwrap_or_default(), &variables, console)?.0)
    }

    /// Refuses what cannot work, before anything is built.
    pub fn check(&self) -> Result<()> {
        self.settings.options()?;
        ensure!(!self.command.is_empty(), "there is no program to run; name it after `--`");
        let control = self.control;
        ensure!(
            control.trace_mb.is_none() || control.throttle_s.is_none(),
            "a trace needs every call's time, so choose between --trace and --throttle"
        );
        ensure!(
            self.sample_hertz.is_none_or(|hertz| hertz <= MOST_HERTZ),
            "the kernel cannot keep up with more than {MOST_HERTZ} samples a second; ask for fewer"
        );
        ensure!(
            self.events.is_empty() || !control.has_window(),
            "events are read only where regions begin and end, so leave out --delay and --duration with \
             --events"
        );
        ensure!(
            self.baselines == 0 || self.build.is_some(),
            "a baseline is built without timers, so it needs --build or source files"
        );
        ensure!(
            self.baselines == 0 || !self.launch.is_some_and(Launch::has_other_ranks),
            "a baseline needs one accview for all ranks, as in `accview run --baseline -- mpirun ...`"
        );
        self.check_repeats()?;
        if self.needs_openacc {
            application::Application::of(self).check_openacc()?;
        }
        match self.tool {
            Tool::Accview => Events::check(&self.events).and_then(|_| self.collector()).map(drop),
            _ => self.check_tool(),
        }
    }

    /// Claims the run's folder, once it is clear that the program exists.
    pub(crate) fn start_recording(&self, build: Option<&BuildFacts>) -> Result<(PathBuf, Recording)> {
        let program = &self.command[0];
        find_program(program).map_err(|error| {
            match build.map(BuildFacts::programs).filter(|it| !it.is_empty() && !Path::new(program).exists())
            {
                Some(programs) => anyhow!(
                    "there is no program `{}`; the build made {}",
                    program.display(),
                    programs.join(", ")
                ),
                None => error,
            }
        })?;
        let folder = self.folder.clone().map_or_else(|| history::new_folder("run"), Ok)?;
        let words = self.command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        let mut recording = Recording::start_rank(&folder, words, &std::env::current_dir()?, self.launch)?;
        if self.launch.is_none_or(|it| it.rank == 0) {
            self.folder.as_deref().and_then(accinst_project::history::announce);
            let gather = || crate::provenance::gather(self, build);
            recording.info.provenance = Some(self.provenance.clone().unwrap_or_else(gather));
        }
        Ok((folder, recording))
    }

    /// Runs the program to its end, with a library in each of its processes and that library's variables.
    pub(crate) fn run_program(
        &self,
        recording: &mut Recording,
        folder: &Path,
        (library, variables): (&Path, Vec<(&str, OsString)>),
        log: &Path,
        console: &Console,
    ) -> Result<ExitStatus> {
        let program = &self.command[0];
        let mut command = Command::new(program);
        command.args(&self.command[1..]).envs(variables);
        preload(&mut command, library);
        forward_to_ranks(&mut command, library)?;
        let _ = recording.save();
        console.tell(Event::Running(folder.to_owned()));
        let child =
            console.spawn(command, Some(log)).with_context(|| format!("cannot run {}", program.display()))?;
        recording.info.pid = Some(child.id());
        let (status, usage, rest) = child.wait_for_usage(|| recording.heartbeat())?;
        recording.info.usage = Some(usage);
        recording.end(ending(status));
        rest.drain();
        Ok(status)
    }

    fn record(&self, console: &Console, build: Option<&BuildFacts>, baseline_s: Vec<f64>) -> Result<Outcome> {
        let (collector, events) = (self.collector()?, Events::check(&self.events)?);
        let executable = self.executable();
        ensure!(
            !(self.counts_allocations && has_sanitizer(&executable)),
            "a sanitizer has an allocator of its own, which --memory would break; build without -fsanitize"
        );
        let (folder, mut recording) = self.start_recording(build)?;
        (recording.info.control, recording.info.baseline_s) = (self.control, baseline_s);
        (recording.info.events, recording.info.events_exclude_kernel) =
            (self.events.clone(), events.exclude_kernel);
        recording.info.counts_allocations = self.counts_allocations;
        recording.info.built = diagnosis::time_of_building(&executable);
        let log = matches!(console, Console::Captured { .. }).then(|| recording.create_log()).transpose()?;
        let is_first_rank = self.launch.is_none_or(|it| it.rank == 0);
        let mut survey = Survey::default();
        if let Some(build) = build.filter(|_| is_first_rank) {
            console.tell(Event::Checking);
            let files = build.steps.iter().flat_map(|step| &step.files);
            let files = files.map(|file| recording.info.shorten(file).to_owned()).collect();
            recording.info.warnings.extend(diagnosis::hidden_failures(build, &recording.info));
            // The same is tried again at the end, which reports a failure.
            let _ = survey.begin(&mut recording.info, &folder, files);
            diagnosis::add_untimed(&mut recording.info, &Profile::default(), Some(build));
        }

        let sampler = self.start_sampler(&recording)?;
        recording.info.sampling_refusal = sampler.refusal.as_ref().map(ToString::to_string);
        recording.start_clock();
        let variables = [recording.environment(), events.variables].concat();
        let log = log.as_deref().unwrap_or(Path::new("/dev/null"));
        let status = self.run_program(&mut recording, &folder, (&collector, variables), log, console);
        let unsaved = sampler.finish().err().map(|cause| format!("samples were lost: {cause}"));
        recording.info.warnings.extend(unsaved);
        let status = status?;

        let mut saved = Ok(());
        if is_first_rank {
            recording.wait_for_ranks();
            let profile = Profile::read(&folder).unwrap_or_default();
            diagnosis::annotate(
                &mut recording.info,
                &profile,
                build,
                &executable,
                &self.command[self.program_position()].to_string_lossy(),
            );
            saved = survey.finish(&mut recording.info, &folder, &profile);
        }
        if let Err(error) = saved.and(recording.save()) {
            console.warn(&error.to_string());
        }
        Ok(Outcome::Ran { folder, status })
    }

    fn collector(&self) -> Result<PathBuf> {
        let builder = Builder::native()?;
        if self.counts_allocations { builder.collector_of_memory() } else { builder.collector() }
    }

    fn start_sampler(&self, recording: &Recording) -> Result<Sampler> {
        let seconds = |seconds: f64| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        let from = self.control.delay_s.unwrap_or(0.0);
        let settings = accinst_sampler::Settings {
            hertz: Some(self.sample_hertz.unwrap_or(USUAL_HERTZ)).filter(|&hertz| hertz > 0),
            window: seconds(from)..seconds(from + self.control.duration_s.unwrap_or(f64::INFINITY)),
            is_one_rank: self.launch.is_some(),
        };
        let mut lines = MpiLines::default();
        Sampler::start(&settings, recording.folder(), move |calls| lines.correct(calls))
            .context("cannot start the sampler's threads")
    }

    /// `variables` are for the wrapper.
    pub(crate) fn build<'a>(
        &self,
        script: &'a str,
        variables: &[(&str, String)],
        console: &Console,
    ) -> Result<(ExitStatus, BuildFacts<'a>)> {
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
        command.envs(variables.iter().cloned());
        // A compiler cache would serve objects that lack timers, or keep ours for a plain build.
        command.env("CCACHE_DISABLE", "1");
        preload(&mut command, &Builder::native()?.interceptor()?);
        console.tell(Event::Building);
        let (status, rest) = console.spawn(command, None).context("cannot run /bin/sh")?.wait(|| ())?;
        rest.drain();
        Ok((status, BuildFacts { script, started, steps: Step::read_all(log.path()) }))
    }
}

fn has_sanitizer(program: &Path) -> bool {
    crate::wrapper::contains_any(
        program,
        &["__asan_init", "__tsan_init", "__msan_init", "__lsan_init", "liblsan.so"],
    )
}

fn ending(status: ExitStatus) -> Ending {
    status.code().map_or_else(|| Ending::Signal(status.signal().unwrap_or(0)), Ending::Exit)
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

//! Runs the program under another tool, which takes the place of the collector.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::application::Application;
use super::environment::{forward_to_ranks, preload};
use super::{Console, Job, Outcome, find_program, history};
use crate::cache::Builder;
use crate::toolchain::Vendor;
use crate::wrapper::contains_any;

/// What measures a program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Tool {
    #[default]
    Accview,
    Tau,
    Apex,
    Scorep,
    /// Whatever records NVTX ranges, such as Nsight Systems.
    Nvtx,
}

impl std::str::FromStr for Tool {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Tool, Self::Err> {
        Tool::deserialize(serde::de::value::StrDeserializer::new(&name.to_lowercase().replace('-', "")))
    }
}

impl Tool {
    /// The command that the tool comes with, and how to get it.
    pub(crate) fn launcher(self) -> Option<(&'static str, &'static str)> {
        match self {
            Tool::Tau => Some((
                "tau_exec",
                "load TAU's module, or build it from github.com/UO-OACISS/tau2 with -pthread",
            )),
            Tool::Apex => {
                Some(("apex_exec", "load APEX's module, or build it from github.com/UO-OACISS/apex"))
            }
            Tool::Scorep => Some((
                "scorep-preload-init",
                "load Score-P's module, or build it from score-p.org with --enable-shared",
            )),
            Tool::Accview | Tool::Nvtx => None,
        }
    }

    fn folder_name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// What to tell the user after a run under the tool.
    pub fn epilogue(self, folder: &Path) -> Option<String> {
        let name = shlex::try_quote(&folder.to_string_lossy()).unwrap_or_default().into_owned();
        let (title, next) = match self {
            Tool::Accview | Tool::Nvtx => return None,
            Tool::Tau => ("TAU", format!("; see it with `pprof -a -f {name}/profile` or `paraprof {name}`")),
            Tool::Apex => ("APEX", String::new()),
            Tool::Scorep => ("Score-P", format!("; see it with `cube {name}/scorep/profile.cubex`")),
        };
        Some(match folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            true => format!("{title}'s measurement is in {name}{next}."),
            false => format!(
                "accview: warning: {title} wrote nothing; it does so only when the program ends by itself"
            ),
        })
    }
}

/// The NVTX library that has the functions themselves, which version 3 has only in its headers.
pub(crate) fn find_nvtx() -> Result<PathBuf> {
    let folders = [
        "".into(),
        Path::new(&std::env::var_os("CUDA_HOME").unwrap_or("/usr/local/cuda".into())).join("lib64"),
    ];
    let usual = folders.iter().flat_map(|folder: &PathBuf| {
        ["libnvtx3interop.so.1", "libnvToolsExt.so.1"].map(|name| folder.join(name))
    });
    let paths =
        std::env::var_os("ACCVIEW_NVTX").map_or_else(|| usual.collect(), |path| vec![PathBuf::from(path)]);
    // SAFETY: an NVTX library does nothing until one of its functions is called.
    let found = paths.into_iter().find(|path| unsafe { libloading::Library::new(path) }.is_ok());
    let found = found.context(
        "there is no NVTX library; load CUDA's module, or set ACCVIEW_NVTX to \
        libnvtx3interop.so.1 or libnvToolsExt.so.1",
    )?;
    Ok(if found.components().count() > 1 { std::path::absolute(found)? } else { found })
}

fn quote(words: &[OsString]) -> String {
    // A comma or an equals sign needs no quotes, although shlex would give them.
    let is_plain = |word: &OsString| {
        !word.is_empty()
            && word.as_bytes().iter().all(|it| it.is_ascii_alphanumeric() || b",=:./_+-".contains(it))
    };
    let quoted = |word: &OsString| match word.to_string_lossy() {
        text if is_plain(word) => text.into_owned(),
        text => shlex::try_quote(&text).unwrap_or_default().into_owned(),
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

impl Job {
    /// The tool's launcher with its options.
    fn tool_words(&self) -> Result<Vec<OsString>> {
        let Some((launcher, _)) = self.tool.launcher() else { return Ok(Vec::new()) };
        let application = Application::of(self);
        // The tools' own OpenACC support works only with NVIDIA's runtime. With others they get our regions.
        let tag = [(Vendor::Nvhpc, "nvhpc"), (Vendor::Pgi, "pgi")]
            .into_iter()
            .find(|it| Some(it.0) == application.vendor());
        let tag = tag.map(|it| it.1).filter(|_| application.has_openacc.unwrap_or(self.needs_openacc));
        let (ranks, traces) =
            (if self.uses_mpi() { "mpi" } else { "serial" }, self.control.trace_mb.is_some());
        let usual = match (self.tool, tag) {
            (Tool::Tau, Some(tag)) if application.has_cuda => {
                format!("-T {ranks},acc,{tag},cupti -openacc -cupti")
            }
            (Tool::Tau, Some(tag)) => format!("-T {ranks},acc,{tag} -openacc"),
            (Tool::Tau, None) => format!("-T {ranks},pthread"),
            (Tool::Apex, _) => {
                let more = [
                    (traces, " --apex:gtrace"),
                    (tag.is_some(), " --apex:openacc"),
                    (tag.is_some() && application.has_cuda, " --apex:cuda"),
                ];
                "--apex:csv --apex:tasktree".to_owned()
                    + &more.iter().filter(|it| it.0).map(|it| it.1).collect::<String>()
            }
            _ => "--user --thread=pthread".to_owned(),
        };
        let options = shlex::split(self.tool_options.as_ref().unwrap_or(&usual))
            .context("the tool's options have an unclosed quote")?;
        Ok([launcher.to_owned()].into_iter().chain(options).map(OsString::from).collect())
    }

    fn tool_variables(&self, folder: &Path) -> Vec<(&'static str, OsString)> {
        let traces = self.control.trace_mb.is_some();
        let all: Vec<(_, Option<OsString>)> = match self.tool {
            // TAU would otherwise stop counting a short region at 100,001 calls.
            Tool::Tau => vec![
                ("PROFILEDIR", Some(folder.into())),
                ("TAU_THROTTLE", std::env::var_os("TAU_THROTTLE").is_none().then(|| "0".into())),
                ("TRACEDIR", traces.then(|| folder.into())),
                ("TAU_TRACE", traces.then(|| "1".into())),
                ("TAU_PROFILE", traces.then(|| "1".into())),
            ],
            Tool::Apex => vec![("APEX_OUTPUT_FILE_PATH", Some(folder.into()))],
            Tool::Scorep => vec![
                ("ACCVIEW_HANDOFF", Some("scorep".into())),
                ("SCOREP_EXPERIMENT_DIRECTORY", Some(folder.join("scorep").into())),
                ("SCOREP_ENABLE_TRACING", traces.then(|| "true".into())),
            ],
            Tool::Nvtx => vec![
                ("ACCVIEW_HANDOFF", Some("nvtx".into())),
                ("ACCVIEW_NVTX", find_nvtx().ok().map(Into::into)),
            ],
            Tool::Accview => Vec::new(),
        };
        all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    /// The command with some words between its launcher and its program.
    fn with_prefix(&self, prefix: Vec<OsString>) -> Vec<OsString> {
        let (launcher, program) = self.command.split_at(self.program_position());
        [launcher, &prefix, program].concat()
    }

    /// The script's usage line shows a `--` before the program, but it takes that for an option.
    fn scorep_preparation(&self, program: &Path) -> Result<Vec<OsString>> {
        Ok([self.tool_words()?, vec!["--value-only".into(), program.into()]].concat())
    }

    pub(super) fn check_tool(&self) -> Result<()> {
        let control = self.control;
        ensure!(
            !control.has_window() && control.throttle_s.is_none() && self.baselines == 0,
            "--delay, --duration, --throttle and --baseline are for accview's own measurement; leave them \
                out with --tool"
        );
        ensure!(
            self.events.is_empty() && !self.counts_allocations,
            "--events and --memory are for accview's own measurement; leave them out with --tool"
        );
        let Some((launcher, advice)) = self.tool.launcher() else { return find_nvtx().map(drop) };
        ensure!(which::which(launcher).is_ok(), "{launcher} is not on the path; {advice}");
        let is_split =
            |word: &&OsString| self.tool == Tool::Apex && word.as_bytes().iter().any(u8::is_ascii_whitespace);
        if let Some(word) = self.command[self.program_position()..].iter().find(is_split) {
            bail!(
                "apex_exec would split `{}` at its blanks; give it in a form that has none",
                word.display()
            );
        }
        let words = self.tool_words()?;
        // With -s, tau_exec only looks for a build of TAU that has these tags.
        let trial = (self.tool == Tool::Tau).then(|| {
            Command::new(launcher).args(&words[1..]).args(["-s", "true"]).stdin(Stdio::null()).output()
        });
        let said = trial
            .transpose()?
            .map(|it| String::from_utf8_lossy(&[it.stdout, it.stderr].concat()).into_owned());
        if let Some(said) = said.filter(|said| said.contains("No matching binding")) {
            bail!(
                "this TAU was not built for `{}`; choose its tags with --tool-options. It says:\n{}",
                quote(&words),
                said.trim()
            );
        }
        Ok(())
    }

    /// The commands that the job would run, as a shell takes them.
    pub fn describe(&self) -> Result<String> {
        ensure!(!self.command.is_empty(), "there is no program to run; name it after `--`");
        let folder = self.folder.clone().unwrap_or_else(|| history::next_folder(&self.tool.folder_name()));
        let mut lines = Vec::from_iter(
            self.build.iter().map(|script| format!("# With its compilers wrapped:\n{script}\n# Then:")),
        );
        let variables = self
            .tool_variables(&folder)
            .into_iter()
            .map(|(name, value)| format!("export {name}={}", quote(&[value])));
        lines.extend(variables);
        let handoff = || Ok::<_, anyhow::Error>(quote(&[Builder::native()?.handoff()?.into()]));
        lines.push(match self.tool {
            Tool::Accview => format!("{}    # with accview's collector preloaded", quote(&self.command)),
            Tool::Tau | Tool::Apex => quote(&self.with_prefix(self.tool_words()?)),
            Tool::Nvtx => format!("LD_PRELOAD={} {}", handoff()?, quote(&self.command)),
            Tool::Scorep => {
                let preparation = self.scorep_preparation(&self.executable())?;
                let prefix = format!("env LD_PRELOAD={}:$({})", handoff()?, quote(&preparation));
                let (launcher, program) = self.command.split_at(self.program_position());
                format!("{} {prefix} {}", quote(launcher), quote(program)).trim_start().to_owned()
            }
        });
        Ok(lines.join("\n").lines().map(|line| accinst_profile::report::printable(line) + "\n").collect())
    }

    pub(super) fn run_under_tool(&self, console: &Console) -> Result<Outcome> {
        find_program(&self.command[0])?;
        find_program(&self.command[self.program_position()])?;
        let folder = match (&self.folder, self.tool) {
            (_, Tool::Nvtx) => PathBuf::from("."),
            (Some(folder), _) => std::fs::create_dir_all(folder)
                .map(|()| folder.clone())
                .with_context(|| format!("cannot make {}", folder.display()))?,
            (None, _) => history::new_folder(&self.tool.folder_name())?,
        };
        if !contains_any(&self.executable(), &["accinst_", "ps_timer_", "ps_start_", "tasktimer_"]) {
            console.warn(&format!(
                "{} has no timers of its own; build it with --build",
                self.executable().display()
            ));
        }
        let (place, handoff) = (std::path::absolute(&folder)?, Builder::native()?.handoff()?);
        let mut settings = Command::new("env");
        settings.envs(self.tool_variables(&place));
        if matches!(self.tool, Tool::Nvtx | Tool::Scorep) {
            preload(&mut settings, &handoff);
        }
        let variables: Vec<_> =
            settings.get_envs().filter_map(|(name, value)| Some((name, value?))).collect();
        let scorep = (self.tool == Tool::Scorep).then(|| self.prepare_scorep(&handoff)).transpose()?;
        let words = self.with_prefix(match &scorep {
            // Score-P must be in the program alone, or it would measure the launcher too.
            Some(scorep) => {
                let ours = variables.iter().find(|(name, _)| *name == "LD_PRELOAD").map(|it| it.1);
                let mut setting = OsString::from("LD_PRELOAD=");
                setting.extend([ours.unwrap_or_default(), ":".as_ref(), &scorep.libraries]);
                vec!["env".into(), setting]
            }
            None => self.tool_words()?,
        });
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).envs(variables);
        forward_to_ranks(&mut command, &handoff)?;
        let child = console
            .spawn(command, Some(Path::new("/dev/null")))
            .with_context(|| format!("cannot run {}", words[0].display()))?;
        let (status, rest) = child.wait(|| ())?;
        rest.drain();
        Ok(Outcome::Ran { folder, status })
    }

    /// Score-P's script links a library beside the program that it is given, and splits paths at blanks. So
    /// it gets a link to the program, in a new folder that other hosts see as they see the `handoff`.
    fn prepare_scorep(&self, handoff: &Path) -> Result<ScorepPreload> {
        let cache = handoff.parent().expect("the library is in a folder");
        ensure!(
            !cache.as_os_str().as_bytes().iter().any(u8::is_ascii_whitespace),
            "scorep-preload-init cannot work in {}, which has a blank; set XDG_CACHE_HOME to a folder that \
             has none",
            cache.display()
        );
        let folder =
            tempfile::tempdir_in(cache).with_context(|| format!("cannot write in {}", cache.display()))?;
        let link = folder.path().join("program");
        std::os::unix::fs::symlink(std::path::absolute(self.executable())?, &link)?;
        let words = self.scorep_preparation(&link)?;
        let output = Command::new(&words[0]).args(&words[1..]).stdin(Stdio::null()).output()?;
        ensure!(
            output.status.success(),
            "`{}` failed:\n{}",
            quote(&words),
            String::from_utf8_lossy(&output.stderr).trim()
        );
        // libtool may have had something to say before it.
        let value = output.stdout.trim_ascii().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        Ok(ScorepPreload { libraries: OsString::from_vec(value.to_vec()), _folder: folder })
    }
}

struct ScorepPreload {
    /// As LD_PRELOAD takes them.
    libraries: OsString,
    /// It holds the first of them, and is removed after the run.
    _folder: tempfile::TempDir,
}

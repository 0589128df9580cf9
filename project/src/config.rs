//! `accinst.toml`.

use std::fs;
use std::path::{Path, PathBuf};

use accinst_instrumentor::{Filter, Kind, Options, Patterns};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::check_settings::CheckSettings;

const FILE_NAME: &str = "accinst.toml";
const VERSION: u32 = 1;

/// `Tool` is the type of `tool` under `[run]`, whose values only those who start a run know.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config<Tool: Default = String> {
    #[serde(rename = "version")]
    _version: Option<u32>,
    instrument: InstrumentSettings,
    pub(crate) check: CheckSettings,
    run: Option<RunSettings<Tool>>,
}

/// The `[run]` table.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RunSettings<Tool: Default> {
    pub build: Option<String>,
    pub command: Option<CommandLine>,
    pub delay: Option<f64>,
    pub duration: Option<f64>,
    pub throttle: bool,
    /// Samples a second, or 0 for none.
    pub sample: Option<u32>,
    pub events: Vec<String>,
    pub memory: bool,
    pub trace: bool,
    pub trace_limit: Option<f64>,
    pub tool: Option<Tool>,
    pub tool_options: Option<String>,
    pub openacc: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`command` must be a string, or an array of strings")]
pub enum CommandLine {
    /// Split as a shell would, with nothing expanded.
    Text(String),
    Words(Vec<String>),
}

impl CommandLine {
    pub fn words(self) -> Result<Vec<std::ffi::OsString>> {
        let words = match self {
            CommandLine::Text(text) => {
                shlex::split(&text).context("`command` under [run] has an unclosed quote")?
            }
            CommandLine::Words(words) => words,
        };
        ensure!(!words.is_empty(), "`command` under [run] is empty; name the program there");
        Ok(words.into_iter().map(Into::into).collect())
    }
}

/// The places at or above `start`, and then those at or above the working directory.
pub(crate) fn candidates(start: &Path) -> Vec<PathBuf> {
    let starts = [start, Path::new(".")].map(|path| path.canonicalize().unwrap_or_default());
    starts.iter().flat_map(|start| start.ancestors()).map(|folder| folder.join(FILE_NAME)).collect()
}

impl<Tool: Default + DeserializeOwned> Config<Tool> {
    /// The `[run]` table of the nearest file, with that file's path.
    pub fn nearest_run() -> Result<Option<(PathBuf, RunSettings<Tool>)>> {
        let Some(path) = candidates(Path::new(".")).into_iter().find(|path| path.is_file()) else {
            return Ok(None);
        };
        Ok(Self::read(&path)?.run.map(|run| (path, run)))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::parse(&String::from_utf8_lossy(&bytes))
            .with_context(|| format!("cannot use {}", path.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        let version = text.parse::<toml::Table>()?.get("version").and_then(toml::Value::as_integer);
        if let Some(version) = version.filter(|&version| version > i64::from(VERSION)) {
            bail!("it has version {version}, and this accinst knows only {VERSION}; upgrade accinst");
        }
        let config: Self = toml::from_str(text).map_err(with_nearest_name)?;
        config.instrument.options()?;
        config.check.options()?;
        config.check.files()?;
        let mut times =
            config.run.iter().flat_map(|run| [run.delay, run.duration, run.trace_limit]).flatten();
        ensure!(
            times.all(|it| it.is_finite() && it >= 0.0),
            "`delay` and `duration` are seconds and `trace-limit` is megabytes, and none can be negative"
        );
        Ok(config)
    }
}

/// serde quotes an unknown name, and then all that it knows.
fn with_nearest_name(error: toml::de::Error) -> anyhow::Error {
    let mut quoted = error.message().split('`').skip(1).step_by(2);
    let written = quoted.next().filter(|_| error.message().starts_with("unknown"));
    match written
        .and_then(|written| quoted.max_by_key(|name| (strsim::jaro_winkler(written, name) * 1e6) as u32))
    {
        Some(nearest) => anyhow!("{error}did you mean `{nearest}`?"),
        None => error.into(),
    }
}

/// The `[instrument]` table.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct InstrumentSettings {
    pub files: Vec<String>,
    pub exclude_files: Vec<String>,
    pub functions: Vec<String>,
    pub exclude_functions: Vec<String>,
    pub kinds: Vec<Kind>,
    pub exclude_kinds: Vec<Kind>,
    pub time_functions: bool,
}

impl InstrumentSettings {
    /// Reads the nearest `accinst.toml` at or above `start`, or else at or above the working directory.
    pub fn discover(start: &Path) -> Result<InstrumentSettings> {
        let path = candidates(start).into_iter().find(|path| path.is_file());
        Ok(path.as_deref().map(<Config>::read).transpose()?.unwrap_or_default().instrument)
    }

    pub fn options(&self) -> Result<Options> {
        let mut filter = Filter::default();
        filter.files = Patterns::for_paths(&self.files, &self.exclude_files)?;
        filter.functions = Patterns::for_functions(&self.functions, &self.exclude_functions)?;
        filter.kinds.clone_from(&self.kinds);
        filter.excluded_kinds.clone_from(&self.exclude_kinds);
        filter.times_functions = self.time_functions;
        let mut options = Options::default();
        options.filter = filter;
        Ok(options)
    }
}

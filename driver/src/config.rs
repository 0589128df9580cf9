//! `accinst.toml`, and the settings that it shares with the command line.

use std::fs;
use std::path::{Path, PathBuf};

use accinst_instrumentor::{Filter, Kind, Options, Patterns};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::check::CheckSettings;

const FILE_NAME: &str = "accinst.toml";
const VERSION: u32 = 1;

/// How accview passes its settings down to the wrapped compilers, as JSON.
pub(crate) const SETTINGS_VARIABLE: &str = "ACCINST_SETTINGS";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    #[serde(rename = "version")]
    _version: Option<u32>,
    instrument: Settings,
    pub(crate) check: CheckSettings,
    run: Option<RunSettings>,
}

/// The `[run]` table.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct RunSettings {
    pub(crate) build: Option<String>,
    pub(crate) command: Option<CommandLine>,
    pub(crate) delay: Option<f64>,
    pub(crate) duration: Option<f64>,
    pub(crate) throttle: bool,
    pub(crate) trace: bool,
    pub(crate) trace_limit: Option<f64>,
    pub(crate) tool: Option<crate::run::Tool>,
    pub(crate) tool_options: Option<String>,
    pub(crate) openacc: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`command` must be a string, or an array of strings")]
pub(crate) enum CommandLine {
    /// Split as a shell would, with nothing expanded.
    Text(String),
    Words(Vec<String>),
}

impl CommandLine {
    pub(crate) fn words(self) -> Result<Vec<std::ffi::OsString>> {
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

impl Config {
    /// The places at or above `start`, and then those at or above the working directory.
    pub(crate) fn candidates(start: &Path) -> Vec<PathBuf> {
        let starts = [start, Path::new(".")].map(|path| path.canonicalize().unwrap_or_default());
        starts.iter().flat_map(|start| start.ancestors()).map(|folder| folder.join(FILE_NAME)).collect()
    }

    /// The `[run]` table of the nearest file, with that file's path.
    pub(crate) fn nearest_run() -> Result<Option<(PathBuf, RunSettings)>> {
        let Some(path) = Config::candidates(Path::new(".")).into_iter().find(|path| path.is_file()) else {
            return Ok(None);
        };
        Ok(Config::read(&path)?.run.map(|run| (path, run)))
    }

    pub(crate) fn read(path: &Path) -> Result<Config> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Config::parse(&String::from_utf8_lossy(&bytes))
            .with_context(|| format!("cannot use {}", path.display()))
    }

    fn parse(text: &str) -> Result<Config> {
        let version = text.parse::<toml::Table>()?.get("version").and_then(toml::Value::as_integer);
        if let Some(version) = version.filter(|&version| version > i64::from(VERSION)) {
            bail!("it has version {version}, and this accinst knows only {VERSION}; upgrade accinst");
        }
        let config: Config = toml::from_str(text).map_err(with_nearest_name)?;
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
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Settings {
    pub files: Vec<String>,
    pub exclude_files: Vec<String>,
    pub functions: Vec<String>,
    pub exclude_functions: Vec<String>,
    pub kinds: Vec<Kind>,
    pub exclude_kinds: Vec<Kind>,
    pub time_functions: bool,
}

impl Settings {
    /// Reads the nearest `accinst.toml` at or above `start`, or else at or above the working directory.
    pub fn discover(start: &Path) -> Result<Settings> {
        let path = Config::candidates(start).into_iter().find(|path| path.is_file());
        Ok(path.as_deref().map(Config::read).transpose()?.unwrap_or_default().instrument)
    }

    /// The settings of the accview that runs this build, if one does.
    pub(crate) fn for_compiler(source: &Path) -> Result<Settings> {
        match std::env::var(SETTINGS_VARIABLE) {
            Ok(json) => serde_json::from_str(&json)
                .with_context(|| format!("{SETTINGS_VARIABLE} is not from this accview")),
            Err(_) => Settings::discover(source),
        }
    }

    /// Applies the command line: its choices replace the file's, and its exclusions add to them.
    pub fn overridden_by(mut self, other: Settings) -> Settings {
        fn choose<T>(chosen: Vec<T>, otherwise: Vec<T>) -> Vec<T> {
            if chosen.is_empty() { otherwise } else { chosen }
        }
        self.files = choose(other.files, self.files);
        self.functions = choose(other.functions, self.functions);
        self.kinds = choose(other.kinds, self.kinds);
        self.exclude_files.extend(other.exclude_files);
        self.exclude_functions.extend(other.exclude_functions);
        self.exclude_kinds.extend(other.exclude_kinds);
        self.time_functions |= other.time_functions;
        self
    }

    pub(crate) fn options(&self) -> Result<Options> {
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

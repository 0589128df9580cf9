//! `accinst.toml`, and the settings that it shares with the command line.

use std::fs;
use std::path::Path;

use accinst_instrumentor::{Filter, Kind, Options, Patterns};
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

const FILE_NAME: &str = "accinst.toml";
const VERSION: u32 = 1;

/// How accview passes its settings down to the wrapped compilers, as JSON.
pub(crate) const SETTINGS_VARIABLE: &str = "ACCINST_SETTINGS";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(default)]
    instrument: Settings,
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
        let starts = [start, Path::new(".")].map(|path| path.canonicalize().unwrap_or_default());
        let mut candidates =
            starts.iter().flat_map(|start| start.ancestors()).map(|folder| folder.join(FILE_NAME));
        let Some(path) = candidates.find(|path| path.is_file()) else { return Ok(Settings::default()) };
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Settings::parse(&String::from_utf8_lossy(&bytes))
            .with_context(|| format!("cannot use {}", path.display()))
    }

    fn parse(text: &str) -> Result<Settings> {
        let version = text.parse::<toml::Table>()?.get("version").and_then(toml::Value::as_integer);
        if let Some(version) = version.filter(|&version| version > i64::from(VERSION)) {
            bail!("it has version {version}, and this accinst knows only {VERSION}; upgrade accinst");
        }
        let settings = toml::from_str::<Config>(text)?.instrument;
        settings.options()?;
        Ok(settings)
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

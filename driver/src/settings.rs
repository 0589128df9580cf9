//! What to instrument, as the command line and the library's callers say it.

use std::path::Path;

use accinst_instrumentor::{Kind, Options};
use accinst_project::config::InstrumentSettings;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// How accview passes its settings down to the wrapped compilers, as JSON.
pub(crate) const SETTINGS_VARIABLE: &str = "ACCINST_SETTINGS";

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
        let InstrumentSettings {
            files,
            exclude_files,
            functions,
            exclude_functions,
            kinds,
            exclude_kinds,
            time_functions,
        } = InstrumentSettings::discover(start)?;
        Ok(Settings {
            files,
            exclude_files,
            functions,
            exclude_functions,
            kinds,
            exclude_kinds,
            time_functions,
        })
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
        let Settings {
            files,
            exclude_files,
            functions,
            exclude_functions,
            kinds,
            exclude_kinds,
            time_functions,
        } = self.clone();
        InstrumentSettings {
            files,
            exclude_files,
            functions,
            exclude_functions,
            kinds,
            exclude_kinds,
            time_functions,
        }
        .options()
    }
}

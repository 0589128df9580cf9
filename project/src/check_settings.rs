//! The `[check]` table of `accinst.toml`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use accinst_checker::{Compiler, Options, Severity, rule};
use accinst_grammars::Model;
use accinst_grammars::tables::Version;
use accinst_instrumentor::Patterns;
use anyhow::{Context, Result, anyhow};
use serde::Deserialize;

use crate::arguments::Invocation;
use crate::compilers::Toolchain;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct CheckSettings {
    /// A string or a number.
    openacc: Option<toml::Value>,
    openmp: Option<toml::Value>,
    compiler: Option<Compiler>,
    pub(crate) flags: Vec<String>,
    pub(crate) defines: Vec<String>,
    exclude: Vec<String>,
    pub(crate) compile_commands: Option<PathBuf>,
    pub(crate) deny_warnings: bool,
    rules: BTreeMap<String, Level>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Off,
    Hint,
    Warning,
    Error,
}

impl CheckSettings {
    pub(crate) fn options(&self) -> Result<Options> {
        let mut options = Options::default();
        for (name, level) in &self.rules {
            let severity = match level {
                Level::Off => None,
                Level::Hint => Some(Severity::Hint),
                Level::Warning => Some(Severity::Warning),
                Level::Error => Some(Severity::Error),
            };
            options.levels.insert(rule(name).map_err(|message| anyhow!(message))?.name, severity);
        }
        options.openacc = self.openacc.as_ref().map(|value| version(Model::OpenAcc, value)).transpose()?;
        options.openmp = self.openmp.as_ref().map(|value| version(Model::OpenMp, value)).transpose()?;
        options.compiler = self.compiler;
        Ok(options)
    }

    /// The flags may be any vendor's. Cray's single letters are read as well only if it is named.
    pub(crate) fn invocations(&self) -> impl Iterator<Item = Invocation> {
        let flags = Vec::from_iter(self.flags.iter().map(Into::into));
        let cray = (self.compiler == Some(Compiler::Cray)).then(|| Toolchain::named("crayftn"));
        [None].into_iter().chain(cray).map(move |toolchain| Invocation::parse(&flags, toolchain))
    }

    pub(crate) fn files(&self) -> Result<Patterns> {
        Ok(Patterns::for_paths(&[], &self.exclude)?)
    }
}

fn version(model: Model, value: &toml::Value) -> Result<Version> {
    let written = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    model.versions().find(|known| known.to_string() == written).with_context(|| {
        let known: Vec<_> = model.versions().map(|version| version.to_string()).collect();
        format!("{written} is not a version of {}; choose among {}", model.title(), known.join(", "))
    })
}

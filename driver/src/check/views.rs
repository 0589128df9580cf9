//! The library's views of a project's workspace and of a file in it.

use std::path::{Path, PathBuf};

use accinst_checker::{Checked, Finding, Options};
use accinst_grammars::program::Surroundings;
use accinst_grammars::{Dialect, Source};
use anyhow::Result;

use super::Fixing;

/// Finds what a file needs to be checked: its settings, its flags, its headers and its modules.
#[derive(Default)]
pub struct Workspace(pub(super) accinst_project::Workspace);

/// A file with all that bears on its findings.
pub struct Prepared(accinst_project::Prepared);

impl Workspace {
    /// `defines` are `NAME` or `NAME=VALUE`.
    pub fn new(defines: Vec<String>) -> Workspace {
        Workspace(accinst_project::Workspace::new(defines))
    }

    /// Whether a file that it has read, or looked for, has changed since.
    pub fn is_outdated(&self) -> bool {
        self.0.is_outdated()
    }

    pub fn excludes(&self, file: &Path) -> Result<bool> {
        self.0.excludes(file)
    }

    /// `fallback` is the dialect to use if the file's name and flags give none.
    pub fn prepare(&self, path: &Path, text: Vec<u8>, fallback: Option<Dialect>) -> Result<Prepared> {
        self.0.prepare(path, text, fallback).map(Prepared)
    }

    /// The same with default settings, for when the project's own are broken.
    pub fn prepare_alone(&self, path: &Path, text: Vec<u8>, fallback: Option<Dialect>) -> Result<Prepared> {
        self.0.prepare_alone(path, text, fallback).map(Prepared)
    }
}

impl Prepared {
    pub fn source(&self) -> &Source {
        self.0.source()
    }

    pub fn options(&self) -> &Options {
        self.0.options()
    }

    pub fn surroundings(&self) -> Surroundings<'_> {
        self.0.surroundings()
    }

    pub fn checked(&self) -> Checked {
        self.0.checked()
    }

    /// The text with timers, as `accinst` would write it.
    pub fn instrumented(&self, path: &Path) -> Result<Vec<u8>> {
        self.0.instrumented(path)
    }

    /// The same file with a clause of the directive at an offset set to an argument, or with `None` removed.
    pub fn with_clause(&self, offset: usize, keyword: &str, argument: Option<&str>) -> Option<Prepared> {
        self.0.with_clause(offset, keyword, argument).map(Prepared)
    }

    /// The same file after an edit that leaves its includes alone.
    pub fn with_text(&self, text: Vec<u8>) -> Result<Prepared> {
        self.0.with_text(text).map(Prepared)
    }
}

/// A text without the timers that `accinst --in-place` put in it, if it has any.
pub fn original(text: Vec<u8>) -> Result<Vec<u8>> {
    accinst_project::original(text)
}

/// Applies fixes until none is left. Returns the new text, its findings and the number of fixes.
pub fn fix(
    prepared: Prepared,
    findings: Vec<Finding>,
    fixing: Fixing,
) -> Result<(Prepared, Vec<Finding>, usize)> {
    let (fixed, findings, count) = prepared.0.fixed(findings, |fix| fix.is_safe || fixing == Fixing::All)?;
    Ok((Prepared(fixed), findings, count))
}

#[non_exhaustive]
pub struct Flagged {
    pub path: PathBuf,
    pub source: Source,
    pub findings: Vec<Finding>,
    /// Whether its project makes warnings fail.
    pub denies_warnings: bool,
}

impl Flagged {
    pub(super) fn of(file: accinst_project::Flagged) -> Flagged {
        let accinst_project::Flagged { path, source, findings, denies_warnings, .. } = file;
        Flagged { path, source, findings, denies_warnings }
    }
}

//! One file, with what the project knows about it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use accinst_checker::{Checked, Finding, Fix, Options};
use accinst_grammars::program::Surroundings;
use accinst_grammars::{Include, Source};
use accinst_instrumentor::{File, Target, plan, rewrite};
use anyhow::Result;

use crate::Store;
use crate::config::InstrumentSettings;
use crate::modules::Declarations;

/// A round makes one change to each line, so a directive that lacks a hundred private variables takes as
/// many.
const MOST_ROUNDS: usize = 500;

/// A file with all that bears on its findings.
pub struct Prepared {
    pub(crate) source: Source,
    pub(crate) headers: Vec<Arc<Source>>,
    /// Those of the headers that are files.
    pub(crate) header_paths: Vec<PathBuf>,
    pub(crate) missing: Vec<Include>,
    /// What its headers, or the modules of other files that it can reach, declare.
    pub(crate) declarations: Declarations,
    pub(crate) is_included: bool,
    pub(crate) options: Options,
    pub(crate) denies_warnings: bool,
    pub(crate) store: Store,
}

/// A text without the timers that `accinst --in-place` put in it, if it has any.
pub fn original(text: Vec<u8>) -> Result<Vec<u8>> {
    Ok(accinst_instrumentor::strip(&text)?.unwrap_or(text))
}

impl Prepared {
    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn surroundings(&self) -> Surroundings<'_> {
        let mut surroundings = Surroundings::default();
        surroundings.headers = self.headers.iter().map(|header| &**header).collect();
        surroundings.missing = self.missing.iter().collect();
        surroundings.modules = self.declarations.modules.iter().map(|module| &**module).collect();
        surroundings.is_included = self.is_included;
        surroundings
    }

    /// The files that it includes, at any depth, and that were found.
    pub fn header_paths(&self) -> &[PathBuf] {
        &self.header_paths
    }

    /// It changes with anything that bears on the file's own findings.
    pub fn digest(&self) -> u128 {
        crate::summaries::file_key("findings", self)
    }

    pub fn checked(&self) -> Checked {
        accinst_checker::check(&self.source, &self.surroundings(), &self.options)
    }

    /// The same findings, from the cache if they are there.
    pub fn findings(&self) -> Vec<Finding> {
        if self.has_regions() { crate::summaries::findings(self) } else { self.checked().findings }
    }

    pub(crate) fn has_directives(&self) -> bool {
        self.source.may_hold_directives(&self.surroundings().headers)
    }

    /// Whether it may have directives or DO CONCURRENT loops, and so is parsed when it is checked.
    pub(crate) fn has_regions(&self) -> bool {
        self.source.may_hold_regions(&self.surroundings().headers)
    }

    /// The text with timers, as `accinst` would write it.
    pub fn instrumented(&self, path: &Path) -> Result<Vec<u8>> {
        let file = |source: &Source, others: std::ops::Range<usize>| {
            let includes = source.includes().iter().map(|_| None).chain(others.map(Some)).collect();
            let (name, source) =
                (path.display().to_string(), Source::scan(source.text().to_vec(), source.dialect())?);
            anyhow::Ok(File { name, source, includes })
        };
        let headers = self.headers.iter().map(|header| file(header, 0..0));
        let files: Vec<File> = [file(&self.source, 1..self.headers.len() + 1)]
            .into_iter()
            .chain(headers)
            .collect::<Result<_>>()?;
        let plan = plan(&files, &InstrumentSettings::discover(path)?.options()?).swap_remove(0)?;
        Ok(if plan.is_empty() {
            self.source.text().to_vec()
        } else {
            rewrite(&self.source, &plan, &Target::Lasting)
        })
    }

    /// The same file with a clause of the directive at an offset set to an argument, or with `None` removed.
    pub fn with_clause(&self, offset: usize, keyword: &str, argument: Option<&str>) -> Option<Prepared> {
        let edit =
            accinst_checker::set_clause(&self.source, &self.surroundings(), offset, keyword, argument)?;
        self.with_text(accinst_checker::apply(self.source.text(), [&edit]).0).ok()
    }

    /// The same file after an edit that leaves its includes alone.
    pub fn with_text(&self, text: Vec<u8>) -> Result<Prepared> {
        let (headers, missing, options) = (self.headers.clone(), self.missing.clone(), self.options.clone());
        Ok(Prepared {
            source: Source::scan(text, self.source.dialect())?,
            headers,
            missing,
            declarations: self.declarations.clone(),
            options,
            header_paths: self.header_paths.clone(),
            store: self.store.clone(),
            ..*self
        })
    }

    /// Applies the wanted fixes until none is left. Returns the new text, its findings and the number of
    /// fixes.
    pub fn fixed(
        mut self,
        mut findings: Vec<Finding>,
        is_wanted: impl Fn(&Fix) -> bool,
    ) -> Result<(Prepared, Vec<Finding>, usize)> {
        let mut total = 0;
        for _ in 0..MOST_ROUNDS {
            let fixes =
                findings.iter().filter_map(|finding| finding.fix.as_ref()).filter(|fix| is_wanted(fix));
            let (text, applied) = accinst_checker::apply(self.source.text(), fixes.map(|fix| &fix.edit));
            if applied == 0 {
                break;
            }
            self = self.with_text(text)?;
            (findings, total) = (self.checked().findings, total + applied);
        }
        Ok((self, findings, total))
    }

    pub fn denies_warnings(&self) -> bool {
        self.denies_warnings
    }

    pub fn into_source(self) -> Source {
        self.source
    }
}

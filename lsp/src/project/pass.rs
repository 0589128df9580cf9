//! One check of the whole project: each file alone, in batches that are published at once, and then the
//! programs that they make up.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use accinst_checker::Finding;
use accinst_project::files::tidy;
use accinst_project::{Findings, Flagged, Workspace, generated, original};
use anyhow::Result;
use rayon::ThreadPool;
use rayon::prelude::*;
use serde::Serialize;
use tower_lsp::lsp_types::{Diagnostic, Location, PublishDiagnosticsParams, Url};

use super::ledger::{self, Listed, Wider};
use super::survey::Survey;
use crate::diagnostics::{diagnostic_in, guarded, settings_problem};
use crate::document::{Encoding, FileText, prepare, real_path};
use crate::drift::LineMap;
use crate::progress::Progress;
use crate::state::Shared;

const FILES_IN_A_BATCH: usize = 16;

/// A shorter pass shows no progress, so that the status bar does not flash at each pause in typing.
const NOTICEABLE: Duration = Duration::from_millis(1000);

const LONGEST_WAIT: Duration = Duration::from_secs(3);

/// The answer to the command that checks the project.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Summary {
    files_checked: usize,
    /// Those with findings.
    files: Vec<PublishDiagnosticsParams>,
    /// What could not be checked, and why.
    problems: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    All,
    /// Only the files that had findings, so that none stays on show after it has been mended.
    Flagged,
}

/// What one pass leaves for the next.
#[derive(Default)]
pub(super) struct LastPass {
    programs_time: Duration,
    flagged: HashSet<PathBuf>,
}

pub(super) struct Pass<'a> {
    shared: &'a Shared,
    workspace: &'a Workspace,
    threads: &'a ThreadPool,
    encoding: Encoding,
    summary: Summary,
}

impl<'a> Pass<'a> {
    pub(super) fn new(shared: &'a Shared, workspace: &'a Workspace, threads: &'a ThreadPool) -> Pass<'a> {
        Pass { shared, workspace, threads, encoding: shared.lock().encoding, summary: Summary::default() }
    }

    /// `None` if an edit has overtaken it.
    pub(super) fn run(mut self, survey: &Survey, scope: Scope, last: &mut LastPass) -> Option<Summary> {
        self.summary.problems.extend(survey.obstacle());
        let is_first = self.shared.lock().ledger.is_blank();
        let due = Instant::now() + if is_first { Duration::ZERO } else { NOTICEABLE };
        let mut progress = Progress::new(self.shared, "Checking directives", due);
        let sources = survey.sources.iter().map(|source| source.path.as_path());
        let sources = sources.filter(|path| scope == Scope::All || last.flagged.contains(&tidy(path)));
        let sources: Vec<&Path> = sources.filter(|path| !self.is_excluded(path)).collect();
        let mut flagged = Vec::new();
        for (index, batch) in sources.chunks(FILES_IN_A_BATCH).enumerate() {
            if self.is_overtaken() {
                return None;
            }
            let done = index * FILES_IN_A_BATCH;
            // The programs take about as long as the files.
            progress.report(format!("{done} of {} files", sources.len()), 50 * done / sources.len());
            flagged.extend(self.check_batch(batch));
        }
        let own: HashMap<_, _> =
            flagged.iter().map(|file| (file.path.clone(), file.findings.clone())).collect();
        let all = if scope == Scope::All || self.shared.lock().ledger.has_wider() {
            self.wait_for_a_pause(last.programs_time)?;
            if !sources.is_empty() {
                progress.report_step("following calls from file to file".to_owned(), 50);
            }
            let start = Instant::now();
            let all = self.threads.install(|| self.workspace.all_findings(&sources, flagged));
            last.programs_time = start.elapsed();
            all
        } else {
            Findings { files: flagged, related: Vec::new(), warning: None }
        };
        last.flagged = own.keys().chain(all.files.iter().map(|file| &file.path)).cloned().collect();
        self.publish_all(&all, &own);
        Some(self.summary)
    }

    /// The check of programs cannot be broken off, so the longer it takes, the longer a pause in typing it
    /// waits for. `None` if an edit comes first.
    fn wait_for_a_pause(&self, programs_time: Duration) -> Option<()> {
        let end = Instant::now() + LONGEST_WAIT.min(programs_time);
        while !self.workspace.unsaved().is_empty() && Instant::now() < end {
            if self.is_overtaken() {
                return None;
            }
            std::thread::sleep(LONGEST_WAIT / 100);
        }
        Some(())
    }

    fn is_overtaken(&self) -> bool {
        self.shared.lock().workspace.unsaved() != self.workspace.unsaved()
    }

    fn is_excluded(&mut self, path: &Path) -> bool {
        self.workspace.excludes(path).unwrap_or_else(|error| {
            self.warn(settings_problem(&error));
            false
        })
    }

    fn warn(&mut self, problem: String) {
        if !self.summary.problems.contains(&problem) {
            self.shared.warn_once(problem.clone());
            self.summary.problems.push(problem);
        }
    }

    /// Returns those with findings.
    fn check_batch(&mut self, paths: &[&Path]) -> Vec<Flagged> {
        let check = |path: &&Path| guarded(|| check_file(self.workspace, path));
        let results: Vec<_> = self.threads.install(|| paths.par_iter().with_max_len(1).map(check).collect());
        let (mut flagged, mut listed) = (Vec::new(), Vec::new());
        for (path, result) in paths.iter().zip(results) {
            self.summary.files_checked += usize::from(result.is_ok());
            let problem = |error| self.summary.problems.push(format!("{}: {error:#}", path.display()));
            let file = result.map_err(problem).ok().filter(|file| !file.findings.is_empty());
            // The findings of a generated file go to its template in the end.
            let shown = file.as_ref().filter(|file| !generated::is_generated(path, &file.source));
            listed.push((real_path(path), shown.and_then(|file| self.listed(file, &file.findings, &[]))));
            flagged.extend(file);
        }
        ledger::update_files(self.shared, listed);
        flagged
    }

    /// `own` has what was found in each file alone.
    fn publish_all(&mut self, all: &Findings, own: &HashMap<PathBuf, Vec<Finding>>) {
        all.warning.into_iter().for_each(|warning| self.warn(warning.to_owned()));
        let (mut of_files, mut of_programs) = (HashMap::new(), HashMap::new());
        for file in &all.files {
            let is_own = |finding: &Finding| own.get(&file.path).is_some_and(|own| own.contains(finding));
            let (alone, findings): (Vec<_>, Vec<_>) = file.findings.iter().cloned().partition(is_own);
            let listed = |findings| self.listed(file, findings, &all.related);
            let Some((alone, wider)) = listed(&alone).zip(listed(&findings)) else { continue };
            let diagnostics = [&alone.diagnostics[..], &wider.diagnostics].concat();
            self.summary.files.push(PublishDiagnosticsParams::new(alone.uri.clone(), diagnostics, None));
            of_files.insert(real_path(&file.path), alone);
            if !findings.is_empty() {
                let is_as_checked = *wider.text == *file.source.text();
                let findings = if is_as_checked { findings } else { Vec::new() };
                of_programs.insert(real_path(&file.path), Wider { listed: wider, findings });
            }
        }
        ledger::replace(self.shared, of_files, of_programs);
    }

    /// `others` are the files that the findings point into.
    fn listed(&self, file: &Flagged, findings: &[Finding], others: &[Flagged]) -> Option<Listed> {
        let text_of = |file: &Flagged| FileText::new(&file.path, file.source.text(), self.encoding);
        let own = text_of(file)?;
        let locate = |path: Option<&Path>, span: &_| -> Option<Location> {
            let Some(path) = path else { return Some(own.location(span)) };
            Some(text_of(others.iter().find(|other| other.path == path)?)?.location(span))
        };
        let diagnostics = findings.iter().filter_map(|finding| diagnostic_in(finding, locate));
        let mut diagnostics: Vec<Diagnostic> = diagnostics.collect();
        // A file that is instrumented in place was checked without its timers.
        let (uri, text): (Url, _) = (own.uri().clone(), self.workspace.read(&file.path).ok()?);
        if text != file.source.text() {
            let lines = LineMap::between(file.source.text(), &text);
            diagnostics.iter_mut().for_each(|diagnostic| _ = lines.shift(diagnostic, &uri));
        }
        Some(Listed { uri, text: text.into(), diagnostics })
    }
}

fn check_file(workspace: &Workspace, path: &Path) -> Result<Flagged> {
    let prepared = prepare(workspace, path, original(workspace.read(path)?)?, None)?;
    let findings = prepared.findings();
    Ok(prepared.into_flagged(path, findings))
}

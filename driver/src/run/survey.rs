//! Checks a run's source files, and keeps what they say beside its figures.

use std::collections::BTreeSet;
use std::path::Path;

use accinst_grammars::{LineIndex, Model, Region};
use accinst_instrumentor::Kind;
use accinst_profile::matching::Mark;
use accinst_profile::{Directive, Finding, RunInfo};
use rayon::prelude::*;

use crate::check::{Workspace, original};

#[derive(Default)]
pub(super) struct Survey {
    files: BTreeSet<String>,
    directives: Vec<Directive>,
}

impl Survey {
    /// Reads those of `files` that it has not yet. They are named as in the report.
    pub(super) fn extend<'a>(
        &mut self,
        info: &RunInfo,
        folder: &Path,
        files: impl Iterator<Item = &'a str>,
    ) -> Result<(), accinst_profile::Error> {
        let new: Vec<&str> = files.filter(|&file| self.files.insert(file.to_owned())).collect();
        let workspace = Workspace::new(Vec::new());
        // The run matters more than its advice, so a file that cannot be read is left out.
        let read = |file: &&str| {
            let read = std::panic::AssertUnwindSafe(|| directives(&workspace, info, file));
            std::panic::catch_unwind(read).ok().flatten().unwrap_or_default()
        };
        self.directives.par_extend(new.par_iter().flat_map_iter(read));
        crate::tune::attach_winners(&mut self.directives);
        Directive::save_all(&self.directives, folder)?;
        info.save_sources(folder, self.directives.iter().map(|directive| directive.file.as_str()))
    }
}

fn directives(workspace: &Workspace, info: &RunInfo, file: &str) -> Option<Vec<Directive>> {
    let text = original(info.unchanged_text(file)?.into_bytes()).ok()?;
    let prepared = workspace.prepare(&Path::new(&info.directory).join(file), text, None).ok()?;
    let (source, headers) = (prepared.source(), prepared.surroundings().headers);
    let outline = source.may_hold_directives(&headers).then(|| source.outline(&headers).ok())??;
    let (text, lines) = (source.text(), LineIndex::new(source));
    let describe = |region: &Region| {
        let own = &region.directive;
        let function = region.function.map_or("", |index| &outline.functions[index].name);

        let code = text.get(own.span.end..region.span.end).unwrap_or_default();
        let mut directive = Directive::default();
        (directive.file, directive.line) = (file.to_owned(), lines.line(own.span.start) as u64);
        directive.mark = Mark::new(&own.name(), function, &text[own.span.clone()], code);
        directive.kind = own
            .class()
            .and_then(Kind::of)
            .and_then(|kind| Some(serde_json::to_value(kind).ok()?.as_str()?.to_owned()));
        directive.schedule = schedule(own);
        directive
    };
    let mut directives: Vec<Directive> = outline.regions.iter().map(describe).collect();
    for finding in prepared.checked().findings {
        let at = finding.directive.as_ref().unwrap_or(&finding.span).start;
        let Some(innermost) = outline.regions.iter().rposition(|region| region.span.contains(&at)) else {
            continue;
        };
        let line = lines.line(finding.span.start) as u64;
        directives[innermost].findings.push(Finding {
            rule: finding.rule.to_owned(),
            line,
            message: finding.message,
        });
    }
    Some(directives)
}

fn schedule(directive: &accinst_grammars::Directive) -> Option<String> {
    let argument =
        directive.clause("schedule").and_then(|clause| clause.argument.as_deref()).unwrap_or_default();
    let kind = argument.to_lowercase();
    let mut words = kind.split(|it: char| !it.is_alphabetic());
    let kind = words.find(|word| ["static", "dynamic", "guided", "runtime", "auto"].contains(word));
    (directive.model == Model::OpenMp && (directive.has("for") || directive.has("do")))
        .then(|| kind.unwrap_or_default().to_owned())
}

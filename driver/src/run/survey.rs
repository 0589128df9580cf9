//! Finds the texts that a run's program was compiled from, checks them, and keeps both beside its figures.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use accinst_grammars::{ConcurrentLoop, Dialect, LineIndex, Model, Region, Source};
use accinst_instrumentor::Kind;
use accinst_profile::matching::Mark;
use accinst_profile::{Directive, Error, Finding, Profile, RunInfo, Sketch};
use rayon::prelude::*;

use crate::{texts, vectorisation};
use accinst_project::{Workspace, original};

/// Files are named as in the report.
#[derive(Default)]
pub(super) struct Survey {
    texts: BTreeMap<String, String>,
    /// Of each text that has been checked.
    directives: BTreeMap<String, Vec<Directive>>,
}

impl Survey {
    /// Before the program starts, takes the files that the build compiled as they are now.
    pub(super) fn begin(
        &mut self,
        info: &mut RunInfo,
        folder: &Path,
        files: BTreeSet<String>,
    ) -> Result<(), Error> {
        self.texts = files
            .into_iter()
            .filter_map(|file| info.unchanged_text(&file).map(|text| (file, text)))
            .collect();
        self.check(info);
        self.texts.retain(|file, _| !self.directives[file].is_empty());
        self.directives.retain(|_, directives| !directives.is_empty());
        self.save(info, folder)
    }

    /// Once it has ended, its timers have told which texts they were really compiled from.
    pub(super) fn finish(
        &mut self,
        info: &mut RunInfo,
        folder: &Path,
        profile: &Profile,
    ) -> Result<(), Error> {
        let files: BTreeSet<&str> =
            profile.regions.iter().filter_map(|region| region.file.as_deref()).collect();
        let edited: Vec<&str> =
            files.iter().copied().filter(|file| self.take_compiled_text(info, profile, file)).collect();
        self.check(info);
        for file in files.iter().filter(|file| profile.digest(file).is_none()) {
            self.drop_if_lines_disagree(info, profile, file);
        }
        let (mixed, unknown): (Vec<&str>, Vec<&str>) = files
            .iter()
            .filter(|&&file| !self.texts.contains_key(file) && timed_lines(profile, file).next().is_some())
            .partition(|file| profile.mixes_texts_of(file));
        info.warnings.extend(warnings(&edited, &mixed, &unknown));
        for file in profile.files_with_hot_lines().into_iter().filter(|file| !files.contains(file)) {
            let assumed = self.texts.remove(file);
            self.texts.extend(profile.compiled_text(file, assumed).map(|text| (file.to_owned(), text)));
        }
        for (file, directives) in &mut self.directives {
            self.texts
                .get(file)
                .into_iter()
                .for_each(|text| vectorisation::attach(directives, info, file, text));
        }
        super::roofs::add_roofs(info, profile);
        texts::remove_old();
        vectorisation::remove_old();
        accinst_project::compiled_modules::remove_old();
        self.save(info, folder)
    }

    /// Returns whether the file had been edited between its build and the program's start.
    fn take_compiled_text(&mut self, info: &RunInfo, profile: &Profile, file: &str) -> bool {
        let assumed = self.texts.remove(file);
        let compiled =
            profile.compiled_text(file, assumed.clone()).or_else(|| texts::find(profile.digest(file)?));
        if compiled != assumed {
            self.directives.remove(file);
        }
        let Some(compiled) = compiled else { return false };
        let was_edited = assumed.or_else(|| info.text_at_start(file)).is_some_and(|text| text != compiled);
        self.texts.insert(file.to_owned(), compiled);
        was_edited
    }

    /// An instrumented copy has no digest, and its original may have been edited before the copy was
    /// compiled.
    fn drop_if_lines_disagree(&mut self, info: &mut RunInfo, profile: &Profile, file: &str) {
        let Some(directives) = self.directives.get(file).filter(|it| !it.is_empty()) else { return };
        // The macros of a template may put out any number of directives.
        if self.texts.get(file).is_some_and(|text| is_template(file, text)) {
            return;
        }
        let lines: BTreeSet<u64> = directives.iter().map(|it| it.line).collect();
        let (found, missed): (Vec<u64>, Vec<u64>) =
            timed_lines(profile, file).partition(|it| lines.contains(it));
        // A few directives may come from macros that only the build knows.
        if missed.len() > found.len() {
            info.edited_files.push(file.to_owned());
            self.texts.remove(file);
            self.directives.remove(file);
        }
    }

    fn check(&mut self, info: &RunInfo) {
        let workspace = Workspace::new(Vec::new());
        // The run matters more than its advice, so a text that cannot be read is left out.
        let check = |(file, text): (&String, &String)| {
            let read = std::panic::AssertUnwindSafe(|| directives(&workspace, info, file, text));
            (file.clone(), std::panic::catch_unwind(read).ok().flatten().unwrap_or_default())
        };
        let unchecked = self.texts.par_iter().filter(|(file, _)| !self.directives.contains_key(*file));
        let checked: Vec<_> = unchecked.map(check).collect();
        self.directives.extend(checked);
    }

    fn save(&self, info: &mut RunInfo, folder: &Path) -> Result<(), Error> {
        info.sketch = Sketch::of(self.texts.values().map(String::as_str));
        let mut directives: Vec<Directive> = self.directives.values().flatten().cloned().collect();
        crate::winners::attach_winners(&mut directives);
        Directive::save_all(&directives, folder)?;
        RunInfo::replace_sources(folder, &self.texts)
    }
}

fn is_template(file: &str, text: &str) -> bool {
    let source = Dialect::of_unit(Path::new(file)).and_then(|it| Source::scan(text.into(), it).ok());
    source.is_some_and(|source| source.is_template())
}

/// The lines of a file's directives that ran. Timers that were written by hand may name any path, and do not
/// count.
fn timed_lines<'a>(profile: &'a Profile, file: &'a str) -> impl Iterator<Item = u64> + 'a {
    let regions = profile.regions.iter().filter(move |it| it.file.as_deref() == Some(file));
    regions.filter(|it| it.kind.construct().is_some()).filter_map(|it| it.line)
}

fn warnings(edited: &[&str], mixed: &[&str], unknown: &[&str]) -> impl Iterator<Item = String> {
    let edited = list(edited).map(|files| {
        format!(
            "the program is older than {files}, so the run has the text that was compiled, and not the \
                present one; build it again"
        )
    });
    let mixed = list(mixed).map(|files| {
        format!(
            "parts of the program were compiled from different texts of {files}, so lines may be wrong and \
                no text is shown; build all of it again"
        )
    });
    let unknown = list(unknown).map(|files| {
        format!(
            "the text that {files} had when it was compiled is not at hand, so none is shown; build the \
                program again with --build"
        )
    });
    [edited, mixed, unknown].into_iter().flatten()
}

/// The first of some files, and how many more there are.
pub(super) fn list(files: &[&str]) -> Option<String> {
    let others = if files.len() > 1 { format!(" and {} more", files.len() - 1) } else { String::new() };
    Some(format!("{}{others}", files.first()?))
}

fn directives(workspace: &Workspace, info: &RunInfo, file: &str, text: &str) -> Option<Vec<Directive>> {
    let text = original(text.into()).ok()?;
    let prepared = workspace.prepare(&Path::new(&info.directory).join(file), text, None).ok()?;
    let (source, headers) = (prepared.source(), prepared.surroundings().headers);
    let outline = source.may_hold_regions(&headers).then(|| source.outline(&headers).ok())??;
    let (text, lines) = (source.text(), LineIndex::new(source));
    let describe = |region: &Region| {
        let own = &region.directive;
        let function = region.function.map_or("", |index| &outline.functions[index].name);

        let code = text.get(own.span.end..region.span.end).unwrap_or_default();
        let mut directive = Directive::default();
        (directive.file, directive.line) = (file.to_owned(), lines.line(own.span.start) as u64);
        directive.mark = Mark::new(&own.name(), function, &text[own.span.clone()], code);
        directive.kind = own.class().and_then(Kind::of).and_then(name_of);
        directive.schedule = schedule(own);
        directive
    };
    let describe_loop = |found: &ConcurrentLoop| {
        let function = found.function.map_or("", |index| &outline.functions[index].name);
        let code = text.get(found.header.end..found.span.end).unwrap_or_default();
        let mut directive = Directive::default();
        (directive.file, directive.line) = (file.to_owned(), lines.line(found.span.start) as u64);
        directive.mark = Mark::new("do concurrent", function, &text[found.header.clone()], code);
        directive.kind = name_of(Kind::Concurrent);
        (found.span.clone(), directive)
    };
    // A finding in a loop that can have no row of its own belongs to the region around it.
    let loops = outline.concurrent_loops.iter().filter(|it| it.hindrance.is_none()).map(describe_loop);
    let regions = outline.regions.iter().map(|region| (region.span.clone(), describe(region)));
    let mut all: Vec<_> = regions.chain(loops).collect();
    all.sort_by_key(|(span, _)| span.start);
    for (span, directive) in &mut all {
        directive.last_line = Some(lines.line(span.end.saturating_sub(1).max(span.start)) as u64);
    }
    let (spans, mut directives): (Vec<_>, Vec<Directive>) = all.into_iter().unzip();
    for finding in prepared.checked().findings {
        let at = finding.directive.as_ref().unwrap_or(&finding.span).start;
        let Some(innermost) = spans.iter().rposition(|span| span.contains(&at)) else {
            continue;
        };
        let line = lines.line(finding.span.start) as u64;
        directives[innermost].severities.insert(finding.rule.to_owned(), finding.severity.name().to_owned());
        directives[innermost].findings.push(Finding {
            rule: finding.rule.to_owned(),
            line,
            message: finding.message,
        });
    }
    Some(directives)
}

fn name_of(kind: Kind) -> Option<String> {
    Some(serde_json::to_value(kind).ok()?.as_str()?.to_owned())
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

//! Asks the compiler's preprocessor which directives a build leaves out. Plans cover every `#if` branch,
//! since marks must be right in all of them, but only what is compiled can be reached or ignored.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::process::Stdio;

use accinst_grammars::{LineIndex, Source};
use accinst_instrumentor::{Entry, File, Plan, Status};
use accinst_project::arguments::Unit;
use accinst_project::options::{Family, Given, Meaning};
use accinst_project::units::{Locator, Units};
use bstr::ByteSlice;

use super::Compiler;
use super::staging::IncludePath;

/// The lines that are not blank after preprocessing, by the name of their file.
type CompiledLines = HashMap<String, BTreeSet<usize>>;

impl Compiler<'_> {
    /// Takes those directives out of the plans' entries. If the preprocessor cannot tell, all of them stay.
    pub(super) fn forget_left_out(&self, project: &Units, plans: &mut [Plan]) {
        if self.invocation.family != Family::Gnu || plans.iter().all(|plan| plan.entries.is_empty()) {
            return;
        }
        let Some(compiled) = self.compiled_lines() else { return };
        for (file, plan) in project.files.iter().zip(plans).filter(|(it, _)| can_be_judged(it, &compiled)) {
            plan.entries.retain(|it| compiled.get(&file.name).is_some_and(|lines| lines.contains(&it.line)));
            let is_ignored = |it: &&Entry| it.status == Status::NotTimed;
            let ignored: Vec<&Entry> = plan.entries.iter().filter(is_ignored).collect();
            plan.ignored_models
                .retain(|model| ignored.iter().any(|it| it.directive.starts_with(model.sentinel())));
        }
    }

    fn compiled_lines(&self) -> Option<CompiledLines> {
        let invocation = &self.invocation;
        let is_forced_include =
            |unit: &Unit| invocation.options.iter().any(|given| given.positions.contains(&unit.position));
        let mut compiled = CompiledLines::new();
        for unit in invocation.units.iter().filter(|it| it.dialect.preprocessed && !is_forced_include(it)) {
            for (file, lines) in lines_with_code(&self.preprocess(unit)?) {
                let name = IncludePath { invocation }.name(Path::new(&file));
                compiled.entry(name).or_default().extend(lines);
            }
        }
        Some(compiled)
    }

    fn preprocess(&self, unit: &Unit) -> Option<Source> {
        // GCC's options about dependencies all start with -M, and it refuses some without the others.
        let is_about_outputs = |given: &Given| {
            matches!(given.meaning, Meaning::StopsAt(_) | Meaning::Output)
                || self.invocation.arguments[given.positions.start].as_encoded_bytes().starts_with(b"-M")
        };
        let kept = self.invocation.options.iter().filter(|given| !is_about_outputs(given));
        let positions: BTreeSet<usize> =
            kept.flat_map(|given| given.positions.clone()).chain([unit.position]).collect();
        let arguments = positions.iter().map(|&at| &self.invocation.arguments[at]);
        let output = self.command().arg("-E").args(arguments).stdin(Stdio::null()).output().ok()?;
        let source = Source::scan(output.stdout, unit.dialect).ok()?;
        (output.status.success() && source.is_preprocessor_output()).then_some(source)
    }
}

fn lines_with_code(output: &Source) -> CompiledLines {
    let (index, mut offset, mut lines) = (LineIndex::new(output), 0, CompiledLines::new());
    for line in output.text().lines_with_terminator() {
        let is_line_marker = line.starts_with(b"# ");
        if !is_line_marker && !line.trim_ascii().is_empty() {
            let place = index.presumed(offset);
            lines.entry(place.file.unwrap_or_default().to_owned()).or_default().insert(place.line);
        }
        offset += line.len();
    }
    lines
}

/// The preprocessor does not follow Fortran's INCLUDE, and after a `#line` it gives other places.
fn can_be_judged(file: &File, compiled: &CompiledLines) -> bool {
    let (index, end) = (LineIndex::new(&file.source), file.source.text().len());
    let last = index.presumed(end);
    let has_own_numbers = last.file.is_none() && last.line == index.line(end);
    has_own_numbers && (compiled.contains_key(&file.name) || !file.source.dialect().language.is_fortran())
}

//! Writes a plan into the source text. Nothing of the original is changed or moved, and the compiler sees
//! every line under its old number.

mod c;
mod fortran;
mod splice;
mod work;

use std::collections::BTreeSet;

use accinst_grammars::{Language, Model, Source};
use splice::{Line, Splicer};

use crate::Plan;
use crate::insertions::{Guard, Insertion};
use crate::strip::FORMAT;

/// Where the text is going.
pub enum Target<'a> {
    /// A file that takes the original's place, in its own tree or in a copy. [`crate::strip`] can undo it.
    Lasting,
    /// A file elsewhere that the compiler reads instead of the original.
    Temporary {
        /// The original's path, as the compiler would have spelt it.
        original: &'a str,
        /// For each of the source's includes, the name to put in its place.
        includes: &'a [Option<String>],
    },
}

enum Edit<'a> {
    Insert(&'a [Insertion]),
    Renumber,
    Redirect { end: usize, name: &'a str },
}

pub fn rewrite(source: &Source, plan: &Plan, target: &Target) -> Vec<u8> {
    let language = source.dialect().language;
    let mut edits: Vec<(usize, Edit)> = Vec::new();
    edits.extend(
        plan.insertions
            .chunk_by(|a, b| a.offset == b.offset)
            .map(|group| (group[0].offset, Edit::Insert(group))),
    );
    edits.extend(places_to_renumber(source, plan).into_iter().map(|offset| (offset, Edit::Renumber)));
    let mut splicer = Splicer::new(source);
    let header = match language {
        Language::Fortran(_) => Line::Code("! Instrumented; `accinst strip` undoes it.".to_owned()),
        Language::C | Language::Cpp => Line::Preprocessor("#include <accinst.h>".to_owned()),
    };
    match target {
        Target::Lasting => splicer.begin(Some((header, &format!(" format {FORMAT}"))), None),
        Target::Temporary { original, includes } => {
            let needs_header = !language.is_fortran() && !plan.is_empty() && !plan.has_only_marks;
            splicer.begin(needs_header.then_some((header, "")), Some(original));
            let redirected = source
                .includes()
                .iter()
                .zip(*includes)
                .filter_map(|(include, name)| Some((include, name.as_deref()?)));
            edits.extend(
                redirected.map(|(include, name)| {
                    (include.span.start, Edit::Redirect { end: include.span.end, name })
                }),
            );
        }
    }
    edits.sort_by_key(|(offset, _)| *offset);

    let fortran = match language {
        Language::Fortran(form) => Some(fortran::Writer::new(source.text(), form)),
        Language::C | Language::Cpp => None,
    };
    for (offset, edit) in edits {
        match edit {
            Edit::Renumber => splicer.renumber(offset),
            Edit::Redirect { end, name } => splicer.replace(offset..end, &format!("\"{name}\"")),
            Edit::Insert(group) => {
                let mut lines = Vec::new();
                for insertion in group {
                    let indent = splicer.indent_at(insertion.anchor);
                    let code = match &fortran {
                        Some(writer) => writer.lines(insertion, indent).into_iter().map(Line::Code).collect(),
                        None => c::lines(insertion, indent),
                    };
                    // Fortran has a sentinel for OpenMP's conditional lines, but only the preprocessor for
                    // OpenACC's.
                    let needs_model = fortran.is_some()
                        && source.dialect().preprocessed
                        && insertion.model == Some(Model::OpenAcc);
                    lines.extend(guarded(insertion, needs_model, code));
                }
                splicer.insert(offset, group.iter().map(|it| it.completion).max().unwrap_or_default(), lines);
            }
        }
    }
    splicer.finish()
}

/// A `#line` in a branch that is skipped has no effect, while the lines added there still count.
fn places_to_renumber(source: &Source, plan: &Plan) -> BTreeSet<usize> {
    let mut places = BTreeSet::new();
    let mut pending: Vec<usize> = plan.insertions.iter().map(|insertion| insertion.offset).collect();
    while let Some(offset) = pending.pop() {
        pending.extend(source.places_after_skipping(offset).filter(|&place| places.insert(place)));
    }
    places
}

fn guarded(insertion: &Insertion, needs_model: bool, code: Vec<Line>) -> Vec<Line> {
    let marker = format!("ACCINST_OPEN_{}", insertion.timer.tag);
    let model = needs_model.then(|| format!("defined({})", Model::OpenAcc.feature_macro()));
    let (condition, last) = match &insertion.guard {
        Guard::None => (model, None),
        Guard::Define(condition) => {
            let both = model.into_iter().chain(condition.clone()).reduce(|a, b| format!("{a} && {b}"));
            (both, Some(format!("#define {marker}")))
        }
        Guard::Test => (Some(format!("defined({marker})")), None),
        Guard::TestAndUndefine => (Some(format!("defined({marker})")), Some(format!("#undef {marker}"))),
    };
    let endif = condition.as_ref().map(|_| "#endif".to_owned());
    let before = condition.map(|condition| Line::Preprocessor(format!("#if {condition}")));
    before.into_iter().chain(code).chain(last.into_iter().chain(endif).map(Line::Preprocessor)).collect()
}

//! The changed sources: those that take their clauses' values at run time, and those with the winners written
//! in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use accinst_checker::{Edit, Severity, apply};
use accinst_grammars::{Form, Language, LineIndex, Region};
use accinst_profile::Profile;
use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use super::space::{Setting, schedule_numbers};
use super::targets::{Target, cost};
use accinst_project::Prepared;

pub(super) struct Variant {
    pub(super) texts: BTreeMap<PathBuf, Vec<u8>>,
    /// Where each target's directive now is.
    lines: Vec<u64>,
}

fn region(file: &Prepared, index: usize) -> Option<Region> {
    file.source().outline(&file.surroundings().headers).ok()?.regions.into_iter().nth(index)
}

fn with_clause(file: &Prepared, index: usize, keyword: &str, argument: Option<&str>) -> Option<Prepared> {
    file.with_clause(region(file, index)?.directive.span.start, keyword, argument)
}

pub(super) fn can_set(file: &Prepared, index: usize, keyword: &str) -> bool {
    let errors =
        |file: &Prepared| file.checked().findings.iter().filter(|it| it.severity == Severity::Error).count();
    let longest = with_clause(
        file,
        index,
        keyword,
        Some(if keyword == "schedule" { "dynamic, 8192" } else { "1234567890" }),
    );
    longest.is_some_and(|it| errors(&it) <= errors(file))
        && (keyword != "num_threads" || with_clause(file, index, keyword, None).is_some())
}

impl Variant {
    /// `change` is given each target's number, with its file as the targets before it left it.
    fn new(targets: &[Target], change: impl Fn(usize, Prepared) -> Option<Prepared>) -> Result<Variant> {
        let mut files: BTreeMap<&Path, Prepared> = BTreeMap::new();
        for (number, target) in targets.iter().enumerate() {
            let file = files
                .remove(target.path.as_path())
                .map_or_else(|| target.file.with_text(target.file.source().text().to_vec()), Ok)?;
            let changed = change(number, file).with_context(|| {
                format!(
                    "cannot change the clauses at {}; name other regions with --region",
                    target.region.place()
                )
            })?;
            files.insert(&target.path, changed);
        }
        let line = |target: &Target| {
            let file = &files[target.path.as_path()];
            region(file, target.index)
                .map_or(0, |it| LineIndex::new(file.source()).line(it.directive.span.start) as u64)
        };
        let changed = targets
            .iter()
            .map(|it| (it, files[it.path.as_path()].source().text()))
            .filter(|(it, text)| *text != it.file.source().text());
        Ok(Variant {
            lines: targets.iter().map(line).collect(),
            texts: changed.map(|(it, text)| (it.path.clone(), text.to_vec())).collect(),
        })
    }

    pub(super) fn original(targets: &[Target]) -> Result<Variant> {
        Variant::new(targets, |_, file| Some(file))
    }

    /// What each target cost in a run of this variant.
    pub(super) fn costs(&self, targets: &[Target], profile: &Profile) -> Vec<Option<f64>> {
        let find = |(target, &line): (&Target, &u64)| {
            cost(profile.regions.iter().find(|it| it.line == Some(line) && it.file == target.region.file)?)
        };
        targets.iter().zip(&self.lines).map(find).collect()
    }

    /// The variables that give the tunable variant these settings.
    pub(super) fn environment(&self, targets: &[Target], settings: &[Setting]) -> Vec<(String, String)> {
        let mut variables = Vec::new();
        for (number, (target, setting)) in targets.iter().zip(settings).enumerate() {
            let value =
                |keyword: &str| setting.get(keyword).map(String::as_str).or(target.space.original(keyword));
            let (kind, chunk) = value("schedule").map_or((0, "0"), schedule_numbers);
            let place = accinst_profile::record::place_in_name(target.path.display(), self.lines[number]);
            variables.push((
                format!("ACCVIEW_TUNE_{number}"),
                format!("{kind} {chunk} {} {place}", value("num_threads").unwrap_or("0")),
            ));
            variables.extend(knobs(number, target).filter_map(|(knob, keyword)| {
                Some((format!("ACCVIEW_KNOB_{knob}"), value(keyword)?.to_owned()))
            }));
        }
        variables
    }

    /// A unified diff from the originals, and the folder that its paths start from.
    pub(super) fn patch(&self, targets: &[Target]) -> Result<(Vec<u8>, PathBuf)> {
        let here = std::env::current_dir()?;
        let root = here
            .ancestors()
            .find(|folder| self.texts.keys().all(|path| path.starts_with(folder)))
            .unwrap_or(&here);
        let mut patch = Vec::new();
        for (path, text) in &self.texts {
            let old =
                targets.iter().find(|it| it.path == *path).expect("only targets change").file.source().text();
            ensure!(
                std::fs::read(path).is_ok_and(|now| now == old),
                "{} has changed while it was tuned; tune it again",
                path.display()
            );
            crate::tree::write_patch(&mut patch, path.strip_prefix(root)?, old, text)?;
        }
        Ok((patch, root.to_owned()))
    }
}

/// A device's clauses take their values from variables, since no setting of the host's thread reaches it.
/// Each has a number.
fn knobs(number: usize, target: &Target) -> impl Iterator<Item = (usize, &'static str)> {
    let keywords =
        target.space.written.iter().map(|it| it.0).filter(|it| !["schedule", "num_threads"].contains(it));
    (3 * number..).zip(keywords)
}

pub(super) fn tunable(targets: &[Target]) -> Result<Variant> {
    Variant::new(targets, |number, mut file| {
        let target = &targets[number];
        for (keyword, argument) in [("schedule", Some("runtime")), ("num_threads", None)]
            .into_iter()
            .filter(|it| target.space.has(it.0))
        {
            file = with_clause(&file, target.index, keyword, argument)?;
        }
        let knobs: Vec<(usize, &str)> = knobs(number, target).collect();
        for (knob, keyword) in &knobs {
            file = with_clause(&file, target.index, keyword, Some(&format!("accinst_{knob}")))?;
        }
        if knobs.is_empty() { Some(file) } else { declare(&file, target.index, &knobs) }
    })
}

/// Puts a block around a region, which declares and fills its knobs' variables.
fn declare(file: &Prepared, index: usize, knobs: &[(usize, &str)]) -> Option<Prepared> {
    let (region, source) = (region(file, index)?, file.source());
    let [end] = region.extent.ok()?.end[..] else { return None };
    let each = |line: &dyn Fn(usize) -> String| knobs.iter().map(|it| line(it.0)).collect::<String>();
    let (opening, closing) = match source.dialect().language {
        Language::Fortran(form) => {
            let indent = if form == Form::Free { "" } else { "      " };
            let declarations = each(&|it| format!("{indent}integer(4) accinst_{it}\n"));
            let calls = each(&|it| format!("{indent}call accinst_knob({it}_4, accinst_{it})\n"));
            (format!("{indent}block\n{declarations}{calls}"), format!("\n{indent}end block\n"))
        }
        _ => (
            format!("{{{}\n", each(&|it| format!(" int accinst_{it} = ACCINST_KNOB({it});"))),
            "\n}\n".to_owned(),
        ),
    };
    let start = source.text()[..region.directive.span.start].rfind_byte(b'\n').map_or(0, |at| at + 1);
    let edits = [(start, opening), (end, closing)].map(|(at, text)| Edit { span: at..at, text });
    file.with_text(apply(source.text(), &edits).0).ok()
}

pub(super) fn patched(targets: &[Target], settings: &[Setting]) -> Result<Variant> {
    Variant::new(targets, |number, file| {
        settings[number].iter().rev().try_fold(file, |file, (keyword, argument)| {
            with_clause(&file, targets[number].index, keyword, Some(argument))
        })
    })
}

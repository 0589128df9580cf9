//! Plans a set of files together.

use std::collections::BTreeSet;

use accinst_grammars::{Model, Outline, Refusal, Source};
use bstr::ByteSlice;
use rayon::prelude::*;

use crate::device::{self, DeviceCode, DeviceMap};
use crate::{Filter, Plan, is_instrumented};

pub struct File {
    /// The path that timers and reports give for it.
    pub name: String,
    pub source: Source,
    /// For each of the source's includes, the index of the file that it names, if that is among the files.
    pub includes: Vec<Option<usize>>,
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    pub filter: Filter,
    /// The models that the compiler is told to obey, when that is known.
    pub models: Option<Vec<Model>>,
    /// Whether Fortran must do without the BLOCK constructs that pass on handles and dependences.
    pub lacks_block: bool,
    /// Whether the compiler is known to take a variable that a Fortran BLOCK declares under `default(none)`.
    /// Intel's asks for a clause that names it.
    #[doc(hidden)]
    pub knows_block_variables_are_private: bool,
}

/// Returns a plan for each file, in order. A file that is instrumented already gets an empty one.
pub fn plan(files: &[File], options: &Options) -> Vec<Result<Plan, Refusal>> {
    let units: Vec<Vec<usize>> =
        (0..files.len()).into_par_iter().map(|root| with_headers(files, root)).collect();
    let headers_of =
        |index: usize| units[index][1..].iter().map(|&header| &files[header].source).collect::<Vec<_>>();
    let outline = |index: usize| {
        let (source, headers) = (&files[index].source, headers_of(index));
        (!is_instrumented(source.text()) && source.may_hold_regions(&headers)).then(|| {
            if options.filter.times_functions {
                source.outline(&headers)
            } else {
                source.outline_of_regions(&headers)
            }
        })
    };
    let mut outlines: Vec<Option<Result<Outline, Refusal>>> =
        (0..files.len()).into_par_iter().with_max_len(1).map(outline).collect();

    let links: BTreeSet<usize> =
        units.iter().flat_map(|unit| links_to_device_code(files, &outlines, unit)).collect();
    for index in links {
        outlines[index] = files[index].source.outline_of_regions(&headers_of(index)).ok().map(Ok);
    }
    let parsed: Vec<Option<&Outline>> =
        outlines.iter().map(|outline| outline.as_ref()?.as_ref().ok()).collect();
    let mut on_device: Vec<Vec<DeviceCode>> = vec![Vec::new(); files.len()];
    let found: Vec<_> = units.par_iter().flat_map_iter(|unit| device::find(files, &parsed, unit)).collect();
    found.into_iter().for_each(|(file, code)| on_device[file].push(code));

    let on_device: Vec<DeviceMap> = on_device.into_iter().map(DeviceMap::new).collect();
    let plan_file = |index: usize| match &outlines[index] {
        Some(Ok(outline)) => Ok(Plan::new(&files[index], outline, &on_device[index], options)),
        Some(Err(refusal)) => Err(refusal.clone()),
        None => Ok(Plan::default()),
    };
    let mut plans: Vec<_> = (0..files.len()).into_par_iter().map(plan_file).collect();
    for (index, unit) in units.iter().enumerate() {
        let holds_fragment = unit.iter().any(|&file| plans[file].as_ref().is_ok_and(|plan| plan.is_fragment));
        if let Ok(plan) = &mut plans[index] {
            plan.needs_header |= holds_fragment && !files[index].source.dialect().language.is_fortran();
        }
    }
    plans
}

/// Everything that a file includes, at any depth.
pub fn headers_of(files: &[File], index: usize) -> Vec<&Source> {
    with_headers(files, index)[1..].iter().map(|&header| &files[header].source).collect()
}

/// `root`, followed by everything that it includes.
fn with_headers(files: &[File], root: usize) -> Vec<usize> {
    let (mut unit, mut seen) = (vec![root], BTreeSet::from([root]));
    let mut next = 0;
    while let Some(&file) = unit.get(next) {
        unit.extend(files[file].includes.iter().flatten().filter(|&&header| seen.insert(header)));
        next += 1;
    }
    unit
}

/// The files with no directive through whose functions device code might reach a function that has one.
fn links_to_device_code(
    files: &[File],
    outlines: &[Option<Result<Outline, Refusal>>],
    unit: &[usize],
) -> Vec<usize> {
    let parsed = || unit.iter().filter_map(|&file| outlines[file].as_ref()?.as_ref().ok());
    if unit.len() == 1 || !parsed().any(device::has_device_code) {
        return Vec::new();
    }
    let names: BTreeSet<&String> = parsed()
        .flat_map(|outline| {
            device::functions_with_host_regions(outline).flat_map(|function| &function.called_as)
        })
        .collect();
    let mentions_one =
        |&&file: &&usize| names.iter().any(|name| files[file].source.text().contains_str(name));
    unit.iter().filter(|&&file| outlines[file].is_none()).filter(mentions_one).copied().collect()
}

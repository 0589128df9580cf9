//! Estimates the bytes and the floating-point operations of the loops that run on the host.
//!
//! `nest` finds a loop's bounds, `operations` counts its arithmetic, and `streams` finds the arrays that it
//! goes through. Each gives up at the first thing that it does not understand, and the loop then has no cost.

mod nest;
mod operations;
mod spelling;
mod streams;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use accinst_grammars::program::{Program, Readings, Surroundings, SymbolKind};
use accinst_grammars::tables::LeafName;
use accinst_grammars::{LoopCost, Model, Source, Span};
use nest::Nest;

use super::{Body, File, NodeId, Site, Unit, is_among};
use crate::Options;

/// The Fortran intrinsics in which the instrumentor writes a cost.
const NEEDED_INTRINSICS: &str = "int mod storage_size";

/// The costs of the loops that are understood, and that are the same in every choice of `#if` branches.
pub fn loop_costs(source: &Source, surroundings: &Surroundings) -> Vec<LoopCost> {
    let options = Options::default();
    let (file, mut readings) = (File::new(source, &options), Readings::new(source, surroundings));
    let mut agreed: BTreeMap<usize, Option<LoopCost>> = BTreeMap::new();
    let mut number = 0;
    while let Some(reading) = readings.next() {
        for program in &reading.programs {
            let skipped = readings.skipped(number, program.model);
            for (span, cost) in costs_in(&file, program) {
                let lacks_text = skipped.iter().any(|part| span.contains(&part.start));
                let cost = cost.filter(|_| !lacks_text);
                let known = agreed.entry(span.start).or_insert_with(|| {
                    cost.iter().for_each(|_| readings.doubt(span.start, program));
                    cost.clone()
                });
                if *known != cost {
                    *known = None;
                }
            }
        }
        number += 1;
    }
    agreed.into_values().flatten().collect()
}

/// The place of each loop that might have a cost, with that cost.
fn costs_in(file: &File, program: &Program) -> Vec<(Span, Option<LoopCost>)> {
    let (unit, mut found) = (Unit::new(file, program), Vec::new());
    let can_be_written = !hides_intrinsics(&unit);
    for index in 0..program.functions.len() {
        if !unit.has_directives(index) && !unit.has_concurrent_loops(index) {
            continue;
        }
        let body = Body::new(&unit, index);
        let directives = body.sites().filter(|&site| is_host_loop(site));
        let directives = directives.map(|site| (site.id, site.directive.span.start, !site.starts_team()));
        let concurrent = body.concurrent_loops().map(|it| (it.id, body.nodes[it.id].span.start, false));
        for (region, start, is_shared_out) in directives.chain(concurrent) {
            let cost = (can_be_written && !body.function.is_broken).then(|| cost_of(&body, region)).flatten();
            let cost = cost.map(|cost| LoopCost { start, is_shared_out, ..cost });
            found.push((start..body.nodes[region].span.end, cost));
        }
    }
    found
}

/// `integer :: int`, or a function of the file's own that is named `mod`.
fn hides_intrinsics(unit: &Unit) -> bool {
    let program = unit.program;
    let data = program.symbols.iter().filter(|it| it.kind != SymbolKind::Procedure && it.is_typed);
    let mut names = data.map(|it| &it.name).chain(program.functions.iter().map(|it| &it.name));
    program.language.is_fortran() && names.any(|name| is_among(NEEDED_INTRINSICS, name))
}

/// `omp for`, `omp parallel do` or `omp parallel loop`, with or without `simd`.
fn is_host_loop(site: Site) -> bool {
    let directive = site.directive;
    let shares_loop = directive.has_any(&[LeafName::For, LeafName::Do])
        || directive.has(LeafName::Parallel) && directive.has(LeafName::Loop);
    let is_for_device = directive.has_any(&[LeafName::Target, LeafName::Teams, LeafName::Distribute]);
    directive.model == Model::OpenMp && shares_loop && !is_for_device
}

fn cost_of(body: &Body, region: NodeId) -> Option<LoopCost> {
    let nest = Nest::of(body, region)?;
    let (operations, omits_operations) = operations::count(&nest)?;
    let (streams, omits_bytes) = streams::find(&nest)?;
    let has_work = !streams.is_empty() || !operations.is_empty();
    let loops = nest.bounds();
    has_work.then(|| LoopCost {
        loops,
        streams,
        operations,
        omits_bytes,
        omits_operations,
        ..LoopCost::default()
    })
}

//! Plans the marks of a verifying build, which has no timers. Marks tell the simulated device what the
//! compiler's own calls leave out: the names of a directive's variables, and where an iteration begins.
//!
//! Marked code must behave as the original does, so a mark that might not is left out.

mod c;
mod fortran;
mod loops;
mod mark;
mod placing;
mod site;
mod spelling;
mod variables;

use accinst_grammars::program::{Readings, Surroundings};
use accinst_grammars::summary::Modules;
use accinst_grammars::tables::{ClauseName, LeafName};
use accinst_grammars::{Association, Directive, LineIndex, Model, Obstacle, Outline, Refusal, Region};
pub(crate) use mark::Mark;
use placing::Marks;
use rayon::prelude::*;
use site::{Declarations, Site};

use crate::project::headers_of;
use crate::{Entry, File, Options, Plan, Status};

/// Returns a plan for each file, in order. `modules` has for each file what its headers and the modules of
/// other files declare, and may be shorter than `files`. Of the options, only the models count.
///
/// The entries are the directives that use a device. `Timed` there means that marks can stand before it.
pub fn plan_marks(files: &[File], modules: &[Modules], options: &Options) -> Vec<Result<Plan, Refusal>> {
    let plan_file = |index: usize| {
        let mut surroundings = Surroundings::default();
        surroundings.headers = headers_of(files, index);
        surroundings.modules = modules.get(index).cloned().unwrap_or_default();
        let file = &files[index];
        if !file.source.may_hold_directives(&surroundings.headers) {
            return Ok(Plan::default());
        }
        let outline = file.source.outline_of_regions(&surroundings.headers)?;
        Ok(Marker { file, outline: &outline, options, lines: LineIndex::new(&file.source) }
            .plan(&surroundings))
    };
    (0..files.len()).into_par_iter().with_max_len(1).map(plan_file).collect()
}

/// Why nothing can be put around a directive.
#[derive(Clone, Copy, Debug, thiserror::Error)]
enum Unmarked {
    #[error("the compiler is not told to obey it")]
    Ignored,
    #[error("it is outside any function of its file")]
    NoFunction,
    #[error("PURE, ELEMENTAL and constexpr code and DO CONCURRENT loops admit no call")]
    Pure,
    #[error(transparent)]
    Obstacle(Obstacle),
}

struct Marker<'a> {
    file: &'a File,
    /// It knows where a statement can go in every build. The programs know what the names mean.
    outline: &'a Outline,
    options: &'a Options,
    lines: LineIndex<'a>,
}

impl Marker<'_> {
    fn plan(&self, surroundings: &Surroundings) -> Plan {
        let (source, regions) = (&self.file.source, &self.outline.regions);
        let mut plan = Plan { has_only_marks: true, ..Plan::default() };
        for region in regions.iter().filter(|region| uses_device(&region.directive)) {
            let obstacle = self.obstacle(region);
            plan.ignored_models
                .extend(matches!(obstacle, Some(Unmarked::Ignored)).then_some(region.directive.model));
            plan.entries.push(self.entry(region, obstacle));
        }
        let mut is_done: Vec<bool> = regions.iter().map(|region| self.obstacle(region).is_some()).collect();
        let mut readings = Readings::new(source, surroundings);
        while is_done.contains(&false)
            && let Some(reading) = readings.next()
        {
            for program in &reading.programs {
                let declarations = Declarations::of(program);
                Site::visit(source, program, &declarations, &mut |site| {
                    if let Some(index) = self.region_of(site).filter(|&index| !is_done[index]) {
                        is_done[index] = true;
                        let region = &regions[index];
                        self.marks(site, region).add(source, index, region, &mut plan.insertions);
                    }
                });
            }
        }
        plan.insertions.sort_by_key(|insertion| (insertion.offset, insertion.rank));
        plan
    }

    fn obstacle(&self, region: &Region) -> Option<Unmarked> {
        if self.options.models.as_ref().is_some_and(|models| !models.contains(&region.directive.model)) {
            return Some(Unmarked::Ignored);
        }
        let Some(function) = region.function else { return Some(Unmarked::NoFunction) };
        if self.outline.functions[function].is_pure || region.in_concurrent_loop {
            return Some(Unmarked::Pure);
        }
        match &region.extent {
            Ok(extent) => extent.in_macro.as_ref().map(|_| Unmarked::Obstacle(Obstacle::InsideMacro)),
            Err(obstacle) => Some(Unmarked::Obstacle(*obstacle)),
        }
    }

    /// The region that is this directive. A macro may stand for several, and then for none that is certain.
    fn region_of(&self, site: &Site) -> Option<usize> {
        let (regions, directive) = (&self.outline.regions, site.directive());
        let first = regions.partition_point(|region| region.directive.span.end <= directive.span.start);
        let name = format!("{} {}", directive.model.sentinel(), directive.name());
        let mut candidates = (first..regions.len())
            .take_while(|&index| regions[index].directive.span.start <= directive.span.start)
            .filter(|&index| regions[index].directive.name() == name);
        candidates.next().filter(|_| candidates.next().is_none())
    }

    fn marks(&self, site: &Site, region: &Region) -> Marks {
        let variables = variables::of(site);
        let name = if site.is_fortran() { fortran::name } else { c::name };
        let names = variables.iter().flat_map(|variable| name(site, variable).unwrap_or_default());
        // gfortran 12 and 16 drop this clause from a combined `target` construct.
        let may_lose_depend =
            site.is_fortran() && site.is_kernel() && site.directive().has_clause(ClauseName::Depend);
        let names = names.chain(may_lose_depend.then(|| mark::Mark::Call("fdepends", Vec::new()))).collect();
        // Builds that put different constructs around a loop may differ on whether it is parallel.
        let has_one_parent = region.parents.iter().flatten().count() <= 1;
        let parallel_loop = loops::parallel(site).filter(|_| has_one_parent);
        Marks { names, parallel_loop, line: self.lines.presumed(region.directive.span.start).line }
    }

    fn entry(&self, region: &Region, obstacle: Option<Unmarked>) -> Entry {
        let offset = region.directive.span.start;
        let presumed =
            Some(self.lines.presumed(offset)).filter(|_| self.file.source.is_preprocessor_output());
        Entry {
            file: presumed.and_then(|place| place.file).unwrap_or(&self.file.name).to_owned(),
            line: presumed.map_or(self.lines.line(offset), |place| place.line),
            directive: region.directive.name(),
            status: match obstacle {
                None => Status::Timed,
                Some(Unmarked::Ignored) => Status::NotTimed,
                Some(_) => Status::Skipped,
            },
            reason: obstacle.map(|obstacle| obstacle.to_string()),
            function: region.function.map(|function| self.outline.functions[function].name.clone()),
        }
    }
}

fn uses_device(directive: &Directive) -> bool {
    use LeafName::*;
    let leaves: &[LeafName] = match directive.model {
        Model::OpenAcc => &[Data, EnterData, ExitData, Update, HostData, Wait],
        Model::OpenMp => &[TargetData, TargetEnterData, TargetExitData, TargetUpdate],
    };
    let is_executed = directive.association() != Association::Declaration;
    is_executed && (directive.offloads() || leaves.iter().any(|leaf| directive.has(leaf)))
}

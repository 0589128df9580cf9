//! Decides for each directive of a file whether it is timed, and where its steps go.

use std::collections::BTreeSet;

use accinst_grammars::tables::{ClauseName, LeafName};
use accinst_grammars::{
    Association, Class, Extent, Function, LineIndex, Model, Obstacle, Outline, Region, Source, Span,
};
use serde::{Deserialize, Serialize};

use crate::clauses::OrderReader;
use crate::context::{self, Context};
use crate::decline::Decline;
use crate::device::DeviceMap;
use crate::insertions::{self, Insertion, Placement};
use crate::names::{Hazard, Timer};
use crate::probes::{self, Probes, Setting};
use crate::{File, Kind, Options, filter};

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// One for each directive and DO CONCURRENT, and for each function that is to be timed, in source order.
    pub entries: Vec<Entry>,
    /// The models whose directives are left alone because the compiler will ignore them.
    pub ignored_models: BTreeSet<Model>,
    pub(crate) insertions: Vec<Insertion>,
    pub(crate) needs_header: bool,
    /// Whether it times statements outside any function, so that a file that includes it needs the header
    /// first.
    pub(crate) is_fragment: bool,
    /// Whether it is for a verifying build, which gets its declarations from the command line.
    pub(crate) has_only_marks: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    pub file: String,
    pub line: usize,
    pub directive: String,
    pub status: Status,
    pub reason: Option<String>,
    pub function: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Timed,
    /// It should be timed, but could not be safely.
    Skipped,
    /// No timer belongs there, or the user asked for none.
    NotTimed,
}

/// A region that is timed.
struct Accepted<'a> {
    extent: &'a Extent,
    condition: Option<String>,
}

pub(crate) struct Planner<'a> {
    file: &'a File,
    pub(crate) source: &'a Source,
    pub(crate) outline: &'a Outline,
    pub(crate) on_device: &'a DeviceMap,
    options: &'a Options,
    pub(crate) contexts: Vec<Context>,
    switched_off: Vec<Span>,
    lines: LineIndex<'a>,
    is_fortran: bool,
}

impl Plan {
    /// Whether the file stays as it is.
    pub fn is_empty(&self) -> bool {
        self.insertions.is_empty() && !self.needs_header
    }

    /// Makes each timer carry the digest of its file's text, by which a run can tell what was compiled.
    #[doc(hidden)]
    pub fn stamp(&mut self, mut digest_of: impl FnMut(&str) -> Option<u64>) {
        self.insertions.iter_mut().for_each(|insertion| insertion.stamp(&mut digest_of));
    }

    pub(crate) fn new(file: &File, outline: &Outline, on_device: &DeviceMap, options: &Options) -> Plan {
        let source = &file.source;
        let planner = Planner {
            file,
            source,
            outline,
            on_device,
            options,
            contexts: context::contexts(&outline.regions),
            switched_off: filter::switched_off(source.text()),
            lines: LineIndex::new(source),
            is_fortran: source.dialect().language.is_fortran(),
        };
        let mut plan = Plan::default();
        let mut timed_functions = planner.add_regions(&mut plan);
        timed_functions.extend(planner.add_concurrent_loops(&mut plan));
        for index in timed_functions.into_iter().filter(|_| options.filter.times_functions) {
            planner.add_function(&mut plan, &outline.functions[index]);
        }
        plan.entries.sort_by_key(|entry| entry.line);
        plan.insertions.sort_by_key(|insertion| (insertion.offset, insertion.rank));
        plan
    }
}

impl<'a> Planner<'a> {
    /// Returns the functions that hold timed regions.
    fn add_regions(&self, plan: &mut Plan) -> BTreeSet<usize> {
        let regions = &self.outline.regions;
        let decisions: Vec<_> = regions
            .iter()
            .zip(&self.contexts)
            .map(|(region, context)| self.decide(region, context))
            .collect();
        // An untied task cannot be followed from thread to thread through a scheduling point that has no
        // steps.
        let untracked_tasks: BTreeSet<usize> = (0..regions.len())
            .filter(|&index| {
                !decisions[index].as_ref().is_ok_and(|it| self.has_block(it, &self.contexts[index]))
                    && context::is_scheduling_point(&regions[index].directive)
            })
            .filter_map(|index| self.contexts[index].untied_task)
            .collect();
        let is_tracked = |task: usize| decisions[task].is_ok() && !untracked_tasks.contains(&task);
        let order_reader = OrderReader::new(self.source);
        let mut timed_functions = BTreeSet::new();
        for (index, (region, decision)) in regions.iter().zip(&decisions).enumerate() {
            let (directive, context) = (&region.directive, &self.contexts[index]);
            let function = region.function.map(|function| &self.outline.functions[function]);
            let entry = self.entry(
                directive.span.start,
                directive.name(),
                function,
                decision.as_ref().err().copied(),
            );
            plan.ignored_models.extend(matches!(decision, Err(Decline::Ignored)).then_some(directive.model));
            if let Ok(accepted) = decision {
                let may_migrate =
                    if directive.has(LeafName::Task) { !is_tracked(index) } else { context.may_migrate };
                let hazards = [
                    may_migrate.then_some(Hazard::Migration),
                    self.may_be_cancelled(index).then_some(Hazard::Cancellation),
                ];
                let timer = self.timer(&entry, index, &hazards.into_iter().flatten().collect::<Vec<_>>());
                let setting = Setting {
                    is_fortran: self.is_fortran,
                    has_block: self.has_block(accepted, context),
                    is_in_timed_untied_task: context.untied_task.is_some_and(is_tracked),
                    orders: order_reader.orders(directive),
                };
                let probes = Probes::new(directive, accepted.extent, setting);
                let placement = Placement {
                    index,
                    region,
                    extent: accepted.extent,
                    condition: accepted.condition.clone(),
                };
                placement.add(self.source, &probes, &timer, &mut plan.insertions);
                timed_functions.extend(region.function);
                plan.is_fragment |= function.is_none();
            }
            plan.entries.push(entry);
        }
        timed_functions
    }

    fn has_block(&self, accepted: &Accepted, context: &Context) -> bool {
        let may_need_clause =
            context.is_under_default_none && !self.options.knows_block_variables_are_private;
        !(self.is_fortran && (self.options.lacks_block || may_need_clause) || accepted.extent.resists_block)
    }

    fn decide(&self, region: &'a Region, context: &Context) -> Result<Accepted<'a>, Decline> {
        let directive = &region.directive;
        let function = region.function.map(|function| &self.outline.functions[function]);
        if directive.class().is_none() {
            return Err(Decline::Unknown);
        }
        let conditions = self.host_conditions(region, context)?;
        let kind = directive
            .class()
            .and_then(Kind::of)
            .filter(|_| directive.association() != Association::Declaration);
        self.apply_filters(region.span.start, kind.ok_or(Decline::NoWork)?, function)?;
        if self.options.models.as_ref().is_some_and(|models| !models.contains(&directive.model)) {
            return Err(Decline::Ignored);
        }
        if self.is_template() {
            return Err(Decline::Template);
        }

        // Only Fortran's OpenACC calls are compiled even when their model is switched off.
        let is_unguarded = self.is_fortran
            && directive.model == Model::OpenAcc
            && !self.source.dialect().preprocessed
            && self.options.models.is_none();
        let is_on_device = |is_called_by_host| {
            let mut models = Model::ALL.into_iter().filter(|&model| model == directive.model || is_unguarded);
            models.any(|model| self.on_device.holds(directive.span.start, model, is_called_by_host))
        };
        let fails = |condition: bool, why: Decline| if condition { Err(why) } else { Ok(()) };
        fails(is_on_device(true), Decline::SharedWithDevice)?;
        fails(is_on_device(false), Decline::DeviceCode)?;
        fails(
            context.is_in_simd
                || directive.has(LeafName::Ordered) && directive.clause(ClauseName::Simd).is_some(),
            Decline::InsideSimd,
        )?;
        fails(region.in_concurrent_loop || function.is_some_and(|function| function.is_pure), Decline::Pure)?;
        fails(directive.has(LeafName::Task) && directive.name() != "omp task", Decline::CombinedTask)?;
        fails(context.is_in_workshare, Decline::InsideWorkshare)?;
        fails(is_unguarded && context.disturbs_other_model, Decline::OtherModel)?;

        let extent = region.extent.as_ref().map_err(|&obstacle| Decline::Obstacle(obstacle))?;
        fails(
            directive.has(LeafName::Task) && !probes::has_inside(extent),
            Decline::Obstacle(Obstacle::AmbiguousEnd),
        )?;
        if !extent.next_iterations.is_empty() {
            let ends_with_it = |&parent: &usize| self.outline.regions[parent].span.end == region.span.end;
            let is_in_parallel_loop =
                region.parents.iter().flatten().chain(&region.foreign_parents).any(ends_with_it);
            fails(
                is_in_parallel_loop || function.is_some_and(|function| function.is_recursive),
                Decline::SharedLabel,
            )?;
        }
        Ok(Accepted { extent, condition: (!conditions.is_empty()).then(|| conditions.join(" && ")) })
    }

    /// The `#if` expressions under which the directive exists and is host code.
    fn host_conditions(&self, region: &Region, context: &Context) -> Result<Vec<String>, Decline> {
        let is_acc_loop =
            region.directive.model == Model::OpenAcc && region.directive.class() == Some(Class::Subsidiary);
        if !context.is_on_host || is_acc_loop {
            return Err(Decline::DeviceCode);
        }
        Ok(region.condition.iter().cloned().chain(self.outside_device_regions(context)?).collect())
    }

    /// The `#if` expressions under which the device regions around some code are left out.
    pub(crate) fn outside_device_regions(&self, context: &Context) -> Result<Vec<String>, Decline> {
        let mut conditions = Vec::new();
        for ancestor in context.device_ancestors.iter().map(|&index| &self.outline.regions[index]) {
            let present: Vec<String> = self
                .source
                .condition_at(ancestor.span.start)
                .into_iter()
                .chain(ancestor.condition.clone())
                .collect();
            if present.is_empty() {
                return Err(Decline::SharedWithDevice);
            }
            conditions.push(format!("!({})", present.join(" && ")));
        }
        Ok(conditions)
    }

    pub(crate) fn is_template(&self) -> bool {
        self.source.is_template() || self.file.name.ends_with(".fypp")
    }

    pub(crate) fn apply_filters(
        &self,
        start: usize,
        kind: Kind,
        function: Option<&Function>,
    ) -> Result<(), Decline> {
        let filter = &self.options.filter;
        let function = function.map(|function| function.name.to_lowercase()).unwrap_or_default();
        let later = self.switched_off.partition_point(|span| span.end <= start);
        if !filter.admits_kind(kind) && kind.is_opt_in() {
            Err(Decline::OptIn)
        } else if !filter.admits_kind(kind)
            || !filter.files.admit(&self.file.name)
            || !filter.functions.admit(function)
        {
            Err(Decline::Filtered)
        } else if self.switched_off.get(later).is_some_and(|span| span.contains(&start)) {
            Err(Decline::SwitchedOff)
        } else {
            Ok(())
        }
    }

    /// Cancellation jumps from a barrier to the end of the team's code, and from a `cancel` to the end of a
    /// task. C runs the stop as a cleanup on the way, but Fortran has none.
    fn may_be_cancelled(&self, index: usize) -> bool {
        let region = &self.outline.regions[index];
        let has_barrier =
            region.directive.class() == Some(Class::Worksharing) || region.directive.has(LeafName::Barrier);
        let team_cancels = region.parents.iter().flatten().any(|&parent| self.contexts[parent].holds_cancel);
        self.is_fortran
            && (has_barrier && team_cancels
                || region.directive.has(LeafName::Task) && self.contexts[index].holds_cancel)
    }

    pub(crate) fn entry(
        &self,
        offset: usize,
        directive: String,
        function: Option<&Function>,
        decline: Option<Decline>,
    ) -> Entry {
        let presumed = Some(self.lines.presumed(offset)).filter(|_| self.source.is_preprocessor_output());
        Entry {
            file: presumed.and_then(|place| place.file).unwrap_or(&self.file.name).to_owned(),
            line: presumed.map_or(self.lines.line(offset), |place| place.line),
            directive,
            status: decline.map_or(Status::Timed, Decline::status),
            reason: decline.map(|decline| decline.to_string()),
            function: function.map(|function| function.name.clone()),
        }
    }

    pub(crate) fn timer(&self, entry: &Entry, serial: usize, hazards: &[Hazard]) -> Timer {
        let function = entry.function.as_deref().unwrap_or("(included)");
        Timer::new(function, &entry.directive, &entry.file, entry.line, serial, hazards)
    }

    fn add_function(&self, plan: &mut Plan, function: &Function) {
        let body = function
            .body
            .as_ref()
            .filter(|body| self.source.is_compiled_with(body.entry, function.span.start));
        let entry = self.entry(
            function.span.start,
            "function".to_owned(),
            Some(function),
            body.is_none().then_some(Decline::UncertainBody),
        );
        let timer = self.timer(&entry, 0, &[]);
        plan.entries.push(entry);
        plan.insertions.extend(body.into_iter().flat_map(|body| insertions::for_function(body, &timer)));
    }
}

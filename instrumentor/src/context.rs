//! What the constructs around a region, and inside it, mean for its timer.

use std::collections::BTreeSet;

use accinst_grammars::tables::{ClauseName, LeafName};
use accinst_grammars::{Association, Class, Directive, Region};

use crate::clauses;
use crate::device::runs_on_device;

#[derive(Clone, Default)]
pub(crate) struct Context {
    /// Whether it is host code in some configuration.
    pub(crate) is_on_host: bool,
    /// The constructs that make it device code in some configuration.
    pub(crate) device_ancestors: BTreeSet<usize>,
    pub(crate) is_in_simd: bool,
    pub(crate) is_in_workshare: bool,
    pub(crate) is_under_default_none: bool,
    /// Whether a call here would break a construct of the other model.
    pub(crate) disturbs_other_model: bool,
    /// The untied task whose own text it is part of.
    pub(crate) untied_task: Option<usize>,
    /// Whether such a task may leave the thread between the region's start and its end.
    pub(crate) may_migrate: bool,
    /// Whether it directly holds a directive that cancels it.
    pub(crate) holds_cancel: bool,
}

/// Clang's code for an untied task gives up the thread at these directives.
pub(crate) fn is_scheduling_point(directive: &Directive) -> bool {
    let is_deferred =
        directive.clause(ClauseName::Nowait).is_some() || directive.clause(ClauseName::Depend).is_some();
    ["task", "taskwait", "taskyield"].iter().any(|name| directive.has(name))
        || directive.name().starts_with("omp target") && is_deferred
}

pub(crate) fn contexts(regions: &[Region]) -> Vec<Context> {
    let mut all: Vec<Context> = Vec::with_capacity(regions.len());
    for region in regions {
        let mut context = Context { is_on_host: region.parents.contains(&None), ..Context::default() };
        for &index in region.parents.iter().flatten() {
            context.inherit(region, index, &regions[index], &all[index]);
        }
        context.disturbs_other_model = region.foreign_parents.iter().any(|&index| {
            let (mut inside, parent) = (Context::default(), &regions[index].directive);
            inside.inherit(region, index, &regions[index], &all[index]);
            let binds_nest =
                ["collapse", "ordered", "sizes"].iter().any(|name| parent.clause(name).is_some());
            !inside.device_ancestors.is_empty() || inside.is_in_simd || inside.is_in_workshare || binds_nest
        });
        all.push(context);
    }
    for (index, region) in regions.iter().enumerate().rev() {
        let directive = &region.directive;
        all[index].may_migrate |= all[index].untied_task.is_some() && is_scheduling_point(directive);
        for &parent in region.parents.iter().flatten() {
            all[parent].may_migrate |= all[index].may_migrate && all[index].untied_task != Some(parent);
            all[parent].holds_cancel |= directive.class() == Some(Class::Cancellation)
                && ["parallel", "taskgroup"].iter().any(|name| directive.clause(name).is_some());
        }
    }
    all
}

impl Context {
    /// What holds for code that is inside each of some regions in one configuration or another.
    pub(crate) fn inside(parents: &[usize], regions: &[Region], all: &[Context]) -> Context {
        let mut context = Context::default();
        for &index in parents {
            let mut inner = Context::default();
            inner.inherit(&regions[index], index, &regions[index], &all[index]);
            context.device_ancestors.extend(inner.device_ancestors);
            context.is_in_simd |= inner.is_in_simd;
            context.is_in_workshare |= inner.is_in_workshare;
        }
        context
    }

    fn inherit(&mut self, region: &Region, index: usize, parent: &Region, outer: &Context) {
        let directive = &parent.directive;
        self.device_ancestors.extend(&outer.device_ancestors);
        // One that holds it in every configuration makes the outer ones irrelevant, and keeps this set small.
        if runs_on_device(parent) && (outer.is_on_host || self.device_ancestors.is_empty()) {
            self.device_ancestors.insert(index);
        }
        self.is_on_host |= outer.is_on_host && !runs_on_device(parent);
        self.is_in_simd |= outer.is_in_simd
            || directive.has(LeafName::Simd)
            || directive.association() == Association::Statement;
        let admits_no_call = directive.has(LeafName::Workshare) || directive.has(LeafName::Workdistribute);
        self.is_in_workshare |= admits_no_call || outer.is_in_workshare && !directive.has(LeafName::Parallel);
        self.is_under_default_none |= outer.is_under_default_none || clauses::has_default_none(directive);
        if parent.function == region.function {
            self.untied_task = self.untied_task.or(match directive.class() {
                Some(Class::Task) if directive.has(LeafName::Task) => {
                    clauses::may_be_untied(directive).then_some(index)
                }
                Some(Class::Task | Class::Parallel | Class::Compute) => None,
                _ => outer.untied_task,
            });
        }
    }
}

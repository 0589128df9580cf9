//! Decides for each DO CONCURRENT loop whether it is timed. Its calls belong to no model, so every build has
//! them, and they must suit the directives of both models.

use std::collections::BTreeSet;

use accinst_grammars::tables::{ClauseName, LeafName};
use accinst_grammars::{ConcurrentLoop, Directive, Extent, Hindrance, Model};

use crate::context::Context;
use crate::decline::Decline;
use crate::insertions;
use crate::plan::Planner;
use crate::{Kind, Plan};

const TITLE: &str = "do concurrent";

impl<'a> Planner<'a> {
    /// Returns the functions that hold timed loops.
    pub(crate) fn add_concurrent_loops(&self, plan: &mut Plan) -> Vec<usize> {
        let mut timed_functions = Vec::new();
        let declarations = self.outline.regions.iter().filter(|it| it.directive.has(LeafName::DeclareSimd));
        let simd_functions: BTreeSet<Option<usize>> = declarations.map(|it| it.function).collect();
        for (index, found) in self.outline.concurrent_loops.iter().enumerate() {
            let function = found.function.map(|function| &self.outline.functions[function]);
            let decision = self.decide_on_loop(found, simd_functions.contains(&found.function));
            let decline = decision.as_ref().err().copied();
            let entry = self.entry(found.span.start, TITLE.to_owned(), function, decline);
            if let Ok((extent, condition)) = decision {
                let timer = self.timer(&entry, index, &[]);
                plan.insertions.extend(insertions::for_loop(self.source, found, extent, condition, &timer));
                timed_functions.extend(found.function);
            }
            plan.entries.push(entry);
        }
        timed_functions
    }

    /// Where it ends, and the `#if` expression under which it is timed.
    fn decide_on_loop(
        &self,
        found: &'a ConcurrentLoop,
        is_in_simd_function: bool,
    ) -> Result<(&'a Extent, Option<String>), Decline> {
        let fails = |condition: bool, why: Decline| if condition { Err(why) } else { Ok(()) };
        let (start, regions) = (found.span.start, &self.outline.regions);
        let function = found.function.map(|function| &self.outline.functions[function]);
        self.apply_filters(start, Kind::Concurrent, function)?;
        fails(self.is_template(), Decline::Template)?;

        let context = Context::inside(&found.parents, regions, &self.contexts);
        let is_always_around = |&region: &usize| {
            regions[region].condition.is_none()
                && self.source.is_compiled_with(regions[region].span.start, start)
        };
        fails(context.device_ancestors.iter().any(is_always_around), Decline::DeviceCode)?;
        let conditions = self.outside_device_regions(&context)?;
        let is_on_device = |is_called_by_host| {
            Model::ALL.into_iter().any(|model| self.on_device.holds(start, model, is_called_by_host))
        };
        fails(is_on_device(true), Decline::SharedWithDevice)?;
        fails(is_on_device(false), Decline::DeviceCode)?;
        found.hindrance.map_or(Ok(()), |hindrance| Err(Decline::Hindrance(hindrance)))?;
        let is_in_lanes = found.parents.iter().any(|&parent| may_run_in_lanes(&regions[parent].directive));
        fails(context.is_in_simd || is_in_lanes || is_in_simd_function, Decline::InsideSimd)?;
        fails(context.is_in_workshare, Decline::InsideWorkshare)?;

        let extent = found.extent.as_ref().map_err(|&obstacle| Decline::Obstacle(obstacle))?;
        fails(
            !extent.next_iterations.is_empty() && function.is_some_and(|function| function.is_recursive),
            Decline::Hindrance(Hindrance::SharedLabel),
        )?;
        Ok((extent, (!conditions.is_empty()).then(|| conditions.join(" && "))))
    }
}

/// Compilers make a simd loop of OpenMP's `loop`, and of a loop with `order(concurrent)`.
fn may_run_in_lanes(directive: &Directive) -> bool {
    directive.model == Model::OpenMp
        && (directive.has(LeafName::Loop) || directive.clause(ClauseName::Order).is_some())
}

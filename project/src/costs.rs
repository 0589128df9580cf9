//! Has the checker work out the costs of the loops that a compiler's command times.

use std::panic::{AssertUnwindSafe, catch_unwind};

use accinst_checker::loop_costs;
use accinst_grammars::program::Surroundings;
use accinst_instrumentor::{Plan, headers_of};

use crate::arguments::Invocation;
use crate::options::Meaning;
use crate::units::Units;
use crate::workspace::definitions;
use crate::{Workspace, compiled_modules};

impl Units {
    /// `plans` has one for each file.
    pub fn add_costs(&self, plans: &mut [Plan], invocation: &Invocation) {
        for (file, path) in self.files.iter().zip(&self.paths) {
            for module in &file.source.module_names().defined {
                compiled_modules::remember(module, path, invocation);
            }
        }
        let workspace = Workspace::default();
        let defines: Vec<String> =
            invocation.values(Meaning::Define).map(|it| it.display().to_string()).collect();
        let Ok(defines) = definitions(&defines) else { return };
        for (index, plan) in plans.iter_mut().enumerate().filter(|(_, plan)| plan.may_time_host_loops()) {
            let (file, path) = (&self.files[index], &self.paths[index]);
            let headers = headers_of(&self.files, index);
            let declarations = match file.source.dialect().language.is_fortran() {
                true => {
                    workspace.modules_from(&file.source, |name| compiled_modules::source_of(name, invocation))
                }
                false => workspace.declarations_at(path, &file.source, &headers),
            };
            let mut surroundings = Surroundings::default();
            surroundings.headers.extend(file.source.dialect().preprocessed.then_some(&defines));
            surroundings.headers.extend(headers);
            surroundings.modules = declarations.modules.iter().map(|module| &**module).collect();
            surroundings.is_included = !invocation.units.iter().any(|unit| unit.path == *path);
            // The build matters more than an estimate.
            let costs = catch_unwind(AssertUnwindSafe(|| loop_costs(&file.source, &surroundings)));
            plan.add_costs(&file.source, costs.unwrap_or_default());
        }
    }
}

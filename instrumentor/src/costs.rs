//! Adds to a plan the calls that tell what its loops cost. Only the compiler wrapper asks for them, because
//! only it knows the build's macros. So they are never in a text that `strip` has to undo.

use accinst_grammars::{LoopCost, Model, Source};

use crate::Plan;
use crate::insertions::Insertion;
use crate::probes::Step;

#[doc(hidden)]
impl Plan {
    /// Whether it times anything that may be a loop on the host.
    pub fn may_time_host_loops(&self) -> bool {
        let is_loop =
            |directive: &str| directive.split(' ').any(|word| ["for", "do", "loop"].contains(&word));
        let mut timed = self.entries.iter().filter(|entry| entry.status == crate::Status::Timed);
        timed.any(|entry| is_loop(&entry.directive) && !entry.directive.starts_with("acc "))
    }

    /// A cost whose loop has no timer is left out.
    pub fn add_costs(&mut self, source: &Source, costs: Vec<LoopCost>) {
        // The place of a Fortran directive may or may not take in its indentation.
        let text = source.text();
        let after_blanks = |offset: usize| text.len() - text[offset..].trim_ascii_start().len();
        for cost in costs {
            let starts_timer = |it: &&mut Insertion| {
                let is_on_host = it.model != Some(Model::OpenAcc);
                it.steps == [Step::Start] && is_on_host && after_blanks(it.anchor) == after_blanks(cost.start)
            };
            if let Some(insertion) = self.insertions.iter_mut().find(starts_timer) {
                insertion.steps.push(Step::Work(Box::new(cost)));
            }
        }
    }

    pub fn has_costs(&self) -> bool {
        self.insertions.iter().flat_map(|it| &it.steps).any(|step| matches!(step, Step::Work(_)))
    }

    pub fn without_costs(&self) -> Plan {
        let mut plan = self.clone();
        plan.insertions.iter_mut().for_each(|it| it.steps.retain(|step| !matches!(step, Step::Work(_))));
        plan
    }
}

//! The time that threads spent on the program's own work, which other programs on the machine hardly change.

use super::{Extents, Sampled};
use crate::Profile;
use crate::samples::Role;

/// Sums over threads and ranks.
pub(crate) struct Work {
    pub(crate) seconds: f64,
    /// In the profile's order, without the regions inside. `None` for one that samples cannot be placed in.
    pub(crate) by_region: Vec<Option<f64>>,
}

impl Sampled {
    /// Work is time on a processor, and the time that first threads slept or waited for input or output.
    /// Time in the OpenMP runtime or in MPI is not work, because a thread spins there while another waits
    /// for a core.
    pub(crate) fn work(&self, profile: &Profile) -> Work {
        let extents = Extents::of(profile, &self.files);
        let mut work = Work { seconds: 0.0, by_region: vec![None; profile.regions.len()] };
        extents.regions().for_each(|region| work.by_region[region] = Some(0.0));
        let is_not_work = |role| matches!(role, Role::Mpi | Role::OpenMpRuntime | Role::Accview);
        for stack in self.stacks.iter().filter(|stack| !self.passes_through(stack, is_not_work)) {
            work.seconds += stack.seconds();
            if let Some(region) = stack.regions(&extents).last() {
                *work.by_region[region].get_or_insert(0.0) += stack.seconds();
            }
        }
        work
    }
}

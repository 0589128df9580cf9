//! What is kept of each repeat of `accview run --repeat`. Each takes the place of the one before it in the
//! run's folder, so the profile there is that of the last, and `run.json` has these figures of them all.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::exact::Counts;
use crate::{Error, Profile, Region, RunInfo};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Repeats {
    pub asked: usize,
    /// Those that succeeded, in the order in which they ran.
    pub finished: Vec<Repeat>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Repeat {
    #[serde(flatten)]
    pub(crate) whole: Figures,
    /// What all its processes took of the processors, by the kernel's accounts.
    pub(crate) processor_s: f64,
    /// The longest that one of its threads waited for a core. Only the threads of teams tell.
    pub(crate) queued_s: Option<f64>,
    /// How long anything on the machine waited for a core meanwhile, if the kernel tells.
    pub(crate) machine_queued_s: Option<f64>,
    /// By the names of their timers.
    pub(crate) regions: BTreeMap<String, Figures>,
}

/// Of the whole run, or of one region without those inside it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Figures {
    /// For a region, that of its busiest thread. `None` if it was only counted.
    pub(crate) wall_s: Option<f64>,
    /// As `Sampled::work` defines it. `None` if the run has no samples, or they cannot be placed.
    pub(crate) work_s: Option<f64>,
    pub(crate) counts: Counts,
}

impl Repeat {
    pub fn of(profile: &Profile, machine_queued_s: Option<f64>) -> Repeat {
        let work = profile.sampled.as_ref().map(|sampled| sampled.work(profile));
        let region = |(index, region): (usize, &Region)| {
            let figures = Figures {
                wall_s: region.times.map(|times| times.busiest_exclusive),
                work_s: work.as_ref().and_then(|work| work.by_region[index]),
                counts: Counts::of_region(region),
            };
            (region.name.clone(), figures)
        };
        Repeat {
            whole: Figures {
                wall_s: Some(profile.measured_s()),
                work_s: work.as_ref().map(|work| work.seconds),
                counts: Counts::of_run(profile),
            },
            processor_s: profile.info.usage.and_then(|usage| usage.processor_s).unwrap_or_default(),
            queued_s: profile.cores.map(|cores| cores.queued_s),
            machine_queued_s,
            regions: profile.regions.iter().enumerate().map(region).collect(),
        }
    }
}

impl Repeats {
    /// Adds them to the run that has just been recorded in a folder.
    pub fn save(&self, folder: &Path) -> Result<(), Error> {
        RunInfo { repeats: Some(self.clone()), ..RunInfo::read(folder)? }.save(folder)
    }

    pub(crate) fn were_cut_short(&self) -> bool {
        self.finished.len() < self.asked
    }
}

impl Profile {
    pub(crate) fn has_several_repeats(&self) -> bool {
        self.repeats().len() > 1
    }

    /// It is empty for a run that was not repeated.
    pub(crate) fn repeats(&self) -> &[Repeat] {
        self.info.repeats.as_ref().map_or(&[], |repeats| &repeats.finished)
    }
}

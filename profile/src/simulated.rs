//! The profile of a run on a simulated device. Its regions have counts and bytes, and no times.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use crate::merge::nearby;
use crate::record::{Record, place_in_name};
use crate::verification::{Directive, Traffic, Verification};
use crate::{Device, Error, Profile, Region, RunInfo, State, Transfers};

impl Profile {
    /// Whether `accview verify` made the run, so that its times say nothing of the program's speed.
    #[doc(hidden)]
    pub fn is_simulated(&self) -> bool {
        self.info.simulated_device
    }

    /// For all that needs times. `folder` is the run's.
    #[doc(hidden)]
    pub fn refuse_if_simulated(&self, folder: &Path) -> Result<(), Error> {
        if self.is_simulated() { Err(Error::Simulated(folder.to_owned())) } else { Ok(()) }
    }

    /// What a region would move, array by array.
    #[doc(hidden)]
    pub fn simulated_directive(&self, region: &Region) -> Option<&Directive> {
        self.verification.as_ref()?.directives.iter().find(|it| {
            (it.line, &it.file, &it.directive, &it.function)
                == (region.line, &region.file, &region.directive, &region.function)
        })
    }

    /// Leaves a profile alone unless its run is simulated.
    pub(crate) fn add_verification(&mut self, folder: &Path) -> Result<(), Error> {
        let verification = Verification::read(folder)?;
        self.info.simulated_device |= verification.is_some();
        if !self.is_simulated() {
            return Ok(());
        }
        let (info, state, wall_s, loss) = (self.info.clone(), self.state, self.wall_s, self.loss.take());
        *self = Profile { info, state, wall_s, loss, ranks: 1, ..Profile::default() };
        let Some(verification) = verification else {
            let has_ended = state != State::Running;
            self.loss = has_ended.then(|| "accview verify ended before it stored its results".to_owned());
            return Ok(());
        };
        let mut reached: Vec<&Directive> = verification.directives.iter().filter(|it| it.calls > 0).collect();
        reached.sort_by_key(|it| (Reverse(it.both_ways().bytes), &it.file, it.line));
        self.regions = reached.into_iter().map(|it| region(&self.info, it)).collect();
        self.ranks = verification.ranks.max(1);
        self.verification = Some(Arc::new(verification));
        Ok(())
    }
}

fn region(info: &RunInfo, directive: &Directive) -> Region {
    let place = directive.file.as_deref().zip(directive.line);
    let transfers =
        |it: Traffic| Transfers { count: it.transfers, bytes: it.bytes, repeated_bytes: 0, seconds: None };
    let in_name = place.map(|(file, line)| format!(" {}", place_in_name(file, line))).unwrap_or_default();
    let name = format!("{}{in_name}", directive.directive);
    Region {
        file: directive.file.clone(),
        line: directive.line,
        place: place.map(|(file, line)| format!("{}:{line}", nearby(info, file))).unwrap_or_default(),
        kind: Record::of_timer(&name).0.kind,
        name,
        directive: directive.directive.clone(),
        function: directive.function.clone(),
        calls: directive.calls,
        device: Some(Device {
            launches: directive.launches,
            kernel_s: None,
            transfers: Some([directive.to_device(), directive.from_device()].map(transfers)),
            ..Device::NONE
        }),
        ..Region::default()
    }
}

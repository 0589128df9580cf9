//! The figures that are counted and not timed, so that no noise of the machine changes them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Profile, Region};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ExactFigure {
    Calls,
    BytesToDevice,
    BytesFromDevice,
    MpiCalls,
    MpiBytes,
}

impl ExactFigure {
    pub(crate) const ALL: [ExactFigure; 5] =
        [Self::Calls, Self::BytesToDevice, Self::BytesFromDevice, Self::MpiCalls, Self::MpiBytes];

    /// As the command line, the reports and a run's files spell it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Calls => "calls",
            Self::BytesToDevice => "bytes-to-device",
            Self::BytesFromDevice => "bytes-from-device",
            Self::MpiCalls => "mpi-calls",
            Self::MpiBytes => "mpi-bytes",
        }
    }

    /// What to do about a run that lacks it.
    pub(crate) fn way_to_measure(self) -> &'static str {
        match self {
            Self::BytesToDevice | Self::BytesFromDevice => {
                "its runtime tells of no transfers, so compare two runs of `accview verify`"
            }
            Self::MpiBytes => "record it again with `accview run`, or limit mpi-calls instead",
            Self::Calls | Self::MpiCalls => "record it again with `accview run`",
        }
    }

    /// `None` if it was not measured. MPI's figures are those of the whole run alone.
    fn in_region(self, region: &Region) -> Option<u64> {
        let moved = |direction: usize| match region.device {
            Some(device) => Some(device.transfers?[direction].bytes),
            None => Some(0),
        };
        match self {
            Self::Calls => Some(region.calls),
            Self::BytesToDevice => moved(0),
            Self::BytesFromDevice => moved(1),
            Self::MpiCalls | Self::MpiBytes => None,
        }
    }

    fn in_run(self, profile: &Profile) -> Option<u64> {
        let has_timed_mpi = profile.account.is_some();
        match self {
            Self::MpiCalls | Self::MpiBytes if !has_timed_mpi => None,
            Self::MpiCalls => total(profile.mpi.iter().map(|site| Some(site.calls))),
            Self::MpiBytes => total(profile.mpi.iter().map(|site| site.bytes)),
            _ => total(profile.regions.iter().map(|region| self.in_region(region))),
        }
    }
}

fn total(mut counts: impl Iterator<Item = Option<u64>>) -> Option<u64> {
    counts.try_fold(0, |sum: u64, count| Some(sum.saturating_add(count?)))
}

/// The exact figures that were measured, by their names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Counts(BTreeMap<String, u64>);

impl Counts {
    pub(crate) fn of_run(profile: &Profile) -> Counts {
        Counts::from_each(|figure| figure.in_run(profile))
    }

    pub(crate) fn of_region(region: &Region) -> Counts {
        Counts::from_each(|figure| figure.in_region(region))
    }

    fn from_each(count: impl Fn(ExactFigure) -> Option<u64>) -> Counts {
        Counts(
            ExactFigure::ALL.into_iter().filter_map(|it| Some((it.name().to_owned(), count(it)?))).collect(),
        )
    }

    pub(crate) fn get(&self, figure: ExactFigure) -> Option<u64> {
        self.0.get(figure.name()).copied()
    }
}

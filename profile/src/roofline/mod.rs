//! Sets the estimated bytes and operations of a loop against what the machine can do. docs/roofline.md
//! explains the figures.

mod work;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
pub(crate) use work::{CountedCalls, Work};

use crate::{Profile, Region};

/// A loop is hot if it takes this part of the run, and so many seconds.
const HOT_PART: f64 = 0.01;
const HOT_SECONDS: f64 = 0.01;
/// A loop is bound by a roof if it reaches this part of it. A store also reads its cache line, which no
/// estimate counts, so a loop that mostly stores saturates memory at about this part of a triad's rate.
const NEAR_ROOF: f64 = 0.6;
/// If a thread waits for a core for this part of the run, a low rate is not the fault of a loop.
const CROWDED: f64 = 0.1;

/// What so many threads of a machine can do together.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Roof {
    pub threads: usize,
    /// Of STREAM's triad, on arrays much larger than the cache.
    pub bytes_per_s: f64,
    /// In double precision, with the widest vectors.
    pub flops_per_s: f64,
    /// The size of the last-level caches that those threads can use, if the kernel tells.
    pub cache_bytes: Option<u64>,
    /// Whether other programs took the cores as it was measured, so that it is too low.
    pub disturbed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bound {
    Memory,
    /// Its data fit in the cache.
    Cache,
    Arithmetic,
    /// It is far below both roofs.
    Neither,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub bytes: f64,
    pub flops: f64,
    pub bytes_are_lower_bound: bool,
    pub flops_are_lower_bound: bool,
    /// The size of the data that one call goes through. Calls that move more count for more.
    pub data_bytes: f64,
    /// Summed over processes, so the rates are those of one.
    pub seconds: f64,
    /// One rank's part of the machine's roof, if that was measured for this many threads.
    pub roof: Option<Roof>,
    /// Whether the run's threads had to share their cores.
    pub was_crowded: bool,
}

impl Estimate {
    pub fn bytes_per_s(&self) -> f64 {
        self.bytes / self.seconds
    }

    pub fn flops_per_s(&self) -> f64 {
        self.flops / self.seconds
    }

    pub fn flops_per_byte(&self) -> Option<f64> {
        (self.bytes > 0.0).then(|| self.flops / self.bytes)
    }

    pub fn part_of_bandwidth(&self) -> Option<f64> {
        Some(self.bytes_per_s() / self.roof?.bytes_per_s)
    }

    /// `None` if the figures do not tell.
    pub fn bound(&self) -> Option<Bound> {
        let roof = self.roof?;
        let seconds_for_arithmetic = self.flops / roof.flops_per_s;
        let is_under_flat_roof = seconds_for_arithmetic > self.bytes / roof.bytes_per_s;
        let is_near_peak = seconds_for_arithmetic >= NEAR_ROOF * self.seconds;
        if is_under_flat_roof && (is_near_peak || !self.bytes_are_lower_bound) {
            return Some(Bound::Arithmetic);
        }
        let fits_in_cache = self.data_bytes <= roof.cache_bytes? as f64;
        if !fits_in_cache && !is_under_flat_roof && self.part_of_bandwidth()? >= NEAR_ROOF {
            return Some(Bound::Memory);
        }
        match fits_in_cache {
            _ if self.bytes_are_lower_bound => None,
            true => Some(Bound::Cache),
            false => (!self.was_crowded).then_some(Bound::Neither),
        }
    }
}

impl Profile {
    /// `None` for a region that is no loop, is not understood, or used a device.
    #[doc(hidden)]
    pub fn estimate(&self, region: &Region) -> Option<Estimate> {
        let is_sound =
            |it: &Work| it.seconds > 0.0 && (it.bytes + it.operations + it.weighted_data).is_finite();
        let work = region.work.filter(|work| is_sound(work) && region.device.is_none())?;
        let (threads, ranks) = (self.threads_on_machine(region), self.ranks_on_machine());
        let part_of_rank = |roof: &Roof| Roof {
            threads: roof.threads / ranks,
            bytes_per_s: roof.bytes_per_s / ranks as f64,
            flops_per_s: roof.flops_per_s / ranks as f64,
            cache_bytes: roof.cache_bytes.map(|bytes| bytes / ranks as u64),
            disturbed: roof.disturbed,
        };
        Some(Estimate {
            bytes: work.bytes,
            flops: work.operations,
            bytes_are_lower_bound: work.omits_bytes,
            flops_are_lower_bound: work.omits_operations,
            data_bytes: if work.bytes > 0.0 { work.weighted_data / work.bytes } else { 0.0 },
            seconds: work.seconds,
            roof: self.info.roofs.iter().find(|roof| roof.threads == threads).map(part_of_rank),
            was_crowded: self.cores.and_then(|it| self.part(it.queued_s)).is_some_and(|it| it >= CROWDED),
        })
    }

    pub(crate) fn is_hot(&self, region: &Region) -> bool {
        let seconds = region.times.map_or(0.0, |times| times.busiest_exclusive);
        seconds >= HOT_SECONDS && self.share(region).is_some_and(|share| share >= HOT_PART)
    }

    /// The hot loops that have an estimate, the most costly first.
    pub(crate) fn hot_estimates(&self) -> Vec<(&Region, Estimate)> {
        let hot = self.regions.iter().filter(|region| self.is_hot(region));
        hot.filter_map(|region| Some((region, self.estimate(region)?))).collect()
    }

    /// The numbers of threads that the hot loops need a roof for. There are none if the program ran only on
    /// other machines.
    #[doc(hidden)]
    pub fn wanted_roofs(&self) -> BTreeSet<usize> {
        let ran_here = self.by_rank.is_empty() || self.by_rank.iter().any(|it| self.is_own_host(&it.host));
        let hot = self.hot_estimates().into_iter().filter(|_| ran_here);
        hot.map(|(region, _)| self.threads_on_machine(region)).collect()
    }

    fn is_own_host(&self, host: &str) -> bool {
        self.info.host.as_deref() == Some(host)
    }

    /// The ranks that share the memory of accview's machine.
    fn ranks_on_machine(&self) -> usize {
        self.by_rank.iter().filter(|rank| self.is_own_host(&rank.host)).count().max(1)
    }

    fn threads_on_machine(&self, region: &Region) -> usize {
        region.by_thread.len().max(1) * self.ranks_on_machine()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A second's work on a machine of 10 GB/s, 50 Gflop/s and 32 MB of cache.
    fn estimate(gigabytes: f64, gigaflops: f64, megabytes_of_data: f64, is_lower_bound: bool) -> Estimate {
        let roof = Roof {
            threads: 2,
            bytes_per_s: 10e9,
            flops_per_s: 50e9,
            cache_bytes: Some(32_000_000),
            disturbed: false,
        };
        Estimate {
            bytes: gigabytes * 1e9,
            flops: gigaflops * 1e9,
            bytes_are_lower_bound: is_lower_bound,
            flops_are_lower_bound: false,
            data_bytes: megabytes_of_data * 1e6,
            seconds: 1.0,
            roof: Some(roof),
            was_crowded: false,
        }
    }

    fn bound(gigabytes: f64, gigaflops: f64, megabytes_of_data: f64, is_lower_bound: bool) -> Option<Bound> {
        estimate(gigabytes, gigaflops, megabytes_of_data, is_lower_bound).bound()
    }

    #[test]
    fn a_low_rate_on_shared_cores_proves_nothing() {
        assert_eq!(Estimate { was_crowded: true, ..estimate(2.0, 1.0, 200.0, false) }.bound(), None);
    }

    #[test]
    fn only_a_fast_sweep_over_more_than_the_cache_is_bound_by_memory() {
        assert_eq!(bound(9.0, 1.0, 200.0, false), Some(Bound::Memory));
        assert_eq!(bound(9.0, 1.0, 20.0, false), Some(Bound::Cache));
        assert_eq!(bound(2.0, 1.0, 200.0, false), Some(Bound::Neither));
        assert_eq!(bound(7.0, 45.0, 200.0, false), Some(Bound::Arithmetic));
        assert_eq!(bound(0.0, 1.0, 0.0, false), Some(Bound::Arithmetic));
    }

    #[test]
    fn too_few_bytes_prove_only_that_a_roof_is_reached() {
        assert_eq!(bound(9.0, 1.0, 200.0, true), Some(Bound::Memory));
        assert_eq!(bound(0.1, 45.0, 200.0, true), Some(Bound::Arithmetic));
        for (gigabytes, gigaflops, data) in [(2.0, 1.0, 200.0), (9.0, 1.0, 20.0), (0.1, 5.0, 200.0)] {
            assert_eq!(bound(gigabytes, gigaflops, data, true), None);
        }
    }
}

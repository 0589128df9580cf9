//! The advice for a loop that is bound by memory.

use super::Advice;
use crate::report::roofline::bandwidth;
use crate::roofline::Bound;
use crate::wording::{bytes, plural};
use crate::{Profile, Region};

/// The part of such a loop's time that is taken to be at stake. Fusing it with a neighbour saves about one
/// array in four.
const AT_STAKE: f64 = 0.25;

pub(super) fn memory_bound(profile: &Profile, region: &Region) -> Option<Advice> {
    let estimate = profile.estimate(region).filter(|it| it.bound() == Some(Bound::Memory))?;
    let roof = estimate.roof?;
    let evidence = format!(
        "It is bound by memory: by an estimate from its source, it goes through {} of data at {}{}, and a \
         triad on {} reached {} here",
        bytes(estimate.data_bytes as u64),
        if estimate.bytes_are_lower_bound { "at least " } else { "" },
        bandwidth(estimate.bytes_per_s()),
        plural(roof.threads, "thread"),
        bandwidth(roof.bytes_per_s)
    );
    let remedy = "Faster arithmetic will not help. Move fewer bytes: fuse it with loops over the same \
        arrays, work in blocks that fit in the cache, or use a narrower type";
    Some(Advice::new("memory-bound", AT_STAKE * region.times?.busiest_exclusive, evidence, remedy))
}

//! The advice for ranks that wait for each other.

use super::Advice;
use crate::mpi::CallSite;
use crate::wording::{bytes, count, duration, percent, plural};
use crate::{Profile, Spread};

/// Ranks are called uneven from this imbalance on.
const UNEVEN: f64 = 0.15;

fn excess(spread: Spread) -> f64 {
    spread.max - spread.mean
}

/// It goes by work alone, since a rank that waits for another takes just as long.
pub(super) fn uneven_ranks(profile: &Profile) -> Option<Advice> {
    let is_uneven = |spread: &Spread| excess(*spread) >= UNEVEN * spread.max;
    let in_region = most_uneven_region(profile).filter(|(_, spread)| is_uneven(spread));
    let ranks = profile.account.as_ref().filter(|_| !profile.mpi.is_empty()).map(|account| &account.ranks);
    let overall = ranks.and_then(|ranks| profile.spread_of(ranks.iter().map(|rank| rank.parts.computing())));
    // A region is named if it explains at least half of what the whole run loses.
    let overall = overall
        .filter(is_uneven)
        .filter(|it| in_region.is_none_or(|(_, own)| excess(*it) > 2.0 * excess(own)));
    let (region, spread) =
        overall.map(|spread| (None, spread)).or(in_region.map(|(at, spread)| (Some(at), spread)))?;
    let evidence = format!(
        "Ranks are uneven: rank {} took {} for its work {}, against a mean of {}",
        spread.slowest,
        duration(spread.max),
        if region.is_some() { "here" } else { "outside MPI" },
        duration(spread.mean)
    );
    let remedy = "Divide the domain by its cost, and check that every rank has cores of its own";
    Some(Advice { region, ..Advice::new("uneven-ranks", excess(spread), evidence, remedy) })
}

/// Of the regions that lose about as much as any, the innermost.
fn most_uneven_region(profile: &Profile) -> Option<(usize, Spread)> {
    const ABOUT_AS_MUCH: f64 = 0.9;
    let spreads: Vec<Option<Spread>> =
        profile.regions.iter().map(|region| profile.spread_of(region.work_by_rank.iter().copied())).collect();
    let most = spreads.iter().flatten().copied().map(excess).reduce(f64::max)?;
    let called = profile.calls.iter().filter_map(|call| Some((call, spreads[call.region]?)));
    let innermost = called
        .filter(|(_, spread)| excess(*spread) >= ABOUT_AS_MUCH * most)
        .max_by(|a, b| a.0.depth.cmp(&b.0.depth).then(excess(a.1).total_cmp(&excess(b.1))));
    innermost.map(|(call, spread)| (call.region, spread))
}

pub(super) fn small_collectives(profile: &Profile) -> Option<Advice> {
    /// A collective of this size takes hardly longer than an empty one.
    const SMALL_BYTES: u64 = 1024;
    /// One that takes longer on average mostly waits for a slower rank.
    const LONGEST_CALL_S: f64 = 100e-6;
    const MANY_CALLS: u64 = 1000;
    let ranks = Some(profile.ranks as u64).filter(|&ranks| ranks > 1)?;
    let is_small = |site: &&CallSite| {
        let bytes_each = site.bytes.and_then(|bytes| bytes.checked_div(site.calls));
        site.is_collective()
            && site.least_s * ranks as f64 <= LONGEST_CALL_S * site.calls as f64
            && site.calls / ranks >= MANY_CALLS
            && bytes_each.is_some_and(|it| it <= SMALL_BYTES)
    };
    let sites: Vec<&CallSite> = profile.mpi.iter().filter(is_small).collect();
    // The rank that spends least in a collective has waited least for the others.
    let stake: f64 = sites.iter().map(|site| site.least_s).sum();
    let worst = sites.iter().max_by(|a, b| a.least_s.total_cmp(&b.least_s))?;
    let others = match sites.len() - 1 {
        0 => String::new(),
        others => {
            format!(". With {} like it, they take {}", plural(others, "more call site"), duration(stake))
        }
    };
    let evidence = format!(
        "Many small collectives: each rank calls {} at {} {} times with {} each, and none spends less than \
         {} ({}) there{others}",
        worst.call,
        worst.place,
        count(worst.calls / ranks),
        bytes(worst.bytes? / worst.calls),
        duration(worst.least_s),
        percent(profile.part(worst.least_s)?)
    );
    let remedy =
        "Put several values into one call, call it less often, or start it early in its nonblocking form";
    let source_line = worst.file.clone().zip(worst.line);
    Some(Advice { source_line, ..Advice::new("small-collectives", stake, evidence, remedy) })
}

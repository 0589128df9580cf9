//! The advice for threads that wait for each other. A wait is charged to the innermost region that has it,
//! and once.

use std::collections::BTreeSet;

use super::regions::short_region;
use super::{Advice, busiest, is_team};
use crate::record::{Construct, Kind};
use crate::wording::{duration, percent};
use crate::{Phases, Profile, Region};

/// Threads are called uneven from this imbalance on.
const UNEVEN: f64 = 0.15;

/// For each region, those that ran inside it and the teams that it ran in.
pub(super) struct Nesting {
    inside: Vec<BTreeSet<usize>>,
    teams: Vec<BTreeSet<usize>>,
}

impl Nesting {
    pub(super) fn of(profile: &Profile) -> Nesting {
        let empty = vec![BTreeSet::new(); profile.regions.len()];
        let (mut nesting, mut path) = (Nesting { inside: empty.clone(), teams: empty }, Vec::new());
        for call in &profile.calls {
            path.truncate(call.depth);
            path.iter().for_each(|&outer: &usize| _ = nesting.inside[outer].insert(call.region));
            path.push(call.region);
            nesting.teams[call.region].extend(path.iter().rfind(|&&index| is_team(&profile.regions[index])));
        }
        nesting
    }
}

/// What would be saved if the region's busy times were even over the whole run, in the mean of the ranks.
fn lasting_loss(profile: &Profile, region: &Region) -> f64 {
    region.imbalance.unwrap_or(0.0) * busiest(profile, region)
}

/// A run from before phases were measured has only each team's busy times over all its calls.
fn phases_of(profile: &Profile, region: &Region) -> Option<Phases> {
    let ranks = profile.ranks as f64;
    let (slowest_s, lost_s) = (busiest(profile, region) * ranks, lasting_loss(profile, region) * ranks);
    region.phases.or(is_team(region).then_some(Phases { slowest_s, lost_s, lost_inside_s: 0.0 }))
}

/// Whether a region's busy times over the whole run are uneven enough to explain a good part of a loss.
fn lasting_loss_explains(profile: &Profile, region: &Region, lost: f64) -> bool {
    lasting_loss(profile, region) >= lost / 2.0
}

/// A barrier shows what was lost since the one before. This is whether too little ran outside the region to
/// explain that.
fn is_own_loss(profile: &Profile, region: &Region, phases: Phases, lost: f64) -> bool {
    let threads = region.by_thread.len() as f64;
    let inside = region.by_thread.iter().map(|thread| thread.busy).sum::<f64>() / threads;
    let outside = (phases.slowest_s - phases.lost_s - inside) / profile.ranks as f64;
    // At worst one thread did all of that, while the others had nothing to do.
    outside * (threads - 1.0) < lost / 2.0
}

/// A `nowait` loop has no barrier, so what it loses shows at the next one. This finds such a loop in the same
/// team as `waiting`, if one is uneven by about the time that was lost there.
fn nowait_cause(profile: &Profile, nesting: &Nesting, waiting: usize, lost: f64) -> Option<usize> {
    let regions = &profile.regions;
    if !is_team(&regions[waiting]) && lasting_loss_explains(profile, &regions[waiting], lost) {
        return None;
    }
    let loss = |index: usize| lasting_loss(profile, &regions[index]);
    let has_no_barrier = |&index: &usize| regions[index].phases.is_none() && !is_team(&regions[index]);
    let lost_about_as_much =
        |&index: &usize| lasting_loss_explains(profile, &regions[index], lost) && loss(index) <= 2.0 * lost;
    let neighbours = nesting.teams[waiting].iter().flat_map(|&team| &nesting.inside[team]).copied();
    neighbours.filter(has_no_barrier).filter(lost_about_as_much).max_by(|&a, &b| loss(a).total_cmp(&loss(b)))
}

pub(super) fn uneven_threads(profile: &Profile, nesting: &Nesting, waiting: usize) -> Option<Advice> {
    let phases = phases_of(profile, &profile.regions[waiting])?;
    let own = Phases { lost_s: phases.lost_s - phases.lost_inside_s, ..phases };
    let is_short = |&team: &usize| short_region(profile, &profile.regions[team]).is_some();
    if own.imbalance() < UNEVEN || nesting.teams[waiting].iter().any(is_short) {
        return None;
    }
    let lost = (own.lost_s / profile.ranks as f64).min(profile.measured_s());
    let blamed = nowait_cause(profile, nesting, waiting, lost).unwrap_or(waiting);
    let region = &profile.regions[blamed];
    let (how, is_cause) = if lasting_loss_explains(profile, region, lost) {
        let least = region.by_thread.iter().map(|it| it.busy).fold(f64::INFINITY, f64::min);
        let (least, most) = (duration(least / profile.ranks as f64), duration(busiest(profile, region)));
        (format!("they were busy for {least} to {most}"), true)
    } else if region.imbalance.is_some() && is_own_loss(profile, region, phases, lost) {
        ("the slowest changes from one barrier to the next".to_owned(), true)
    } else {
        ("they reach this barrier at different times".to_owned(), false)
    };
    let (cause, remedy) = match profile.directive_of(region).and_then(|it| it.schedule.as_deref()) {
        Some("" | "static") if is_cause => {
            (" under a static schedule", "Try schedule(dynamic) with a chunk size, or schedule(guided)")
        }
        Some("runtime") if is_cause => ("", "Try another OMP_SCHEDULE, such as dynamic or guided"),
        Some(_) if is_cause => {
            ("", "Try a smaller chunk, or collapse the loop with an inner one to get more iterations")
        }
        _ if profile.tasks.count > 0 => return None,
        _ if is_cause => ("", "Share the work more evenly, and look for parts that only one thread runs"),
        _ => ("", "Since the previous barrier, look for nowait loops and parts that only one thread runs"),
    };
    // A loop with no barrier has only its figure over the whole run.
    let imbalance = region.imbalance.filter(|_| blamed != waiting).unwrap_or(own.imbalance());
    let evidence = format!(
        "Threads are uneven{cause}: {how}, an imbalance of {} that lost {}",
        percent(imbalance),
        duration(lost)
    );
    Some(Advice { region: Some(blamed), ..Advice::new("uneven-threads", lost, evidence, remedy) })
}

pub(super) fn lock_contention(profile: &Profile, nesting: &Nesting, index: usize) -> Option<Advice> {
    let region = &profile.regions[index];
    // A team's figure holds the waits of the regions inside it, and no other's does.
    let inner = nesting.inside[index].iter().filter(|_| is_team(region)).map(|&it| &profile.regions[it]);
    let total = region.waits?.lock - inner.filter_map(|it| Some(it.waits?.lock)).sum::<f64>();
    if region.by_thread.len() < 2 || total <= 0.0 {
        return None;
    }
    let mean = total / (region.by_thread.len() * profile.ranks) as f64;
    let waits = format!("they waited {} in all, and {} each", duration(total), duration(mean));
    Some(if region.kind == Kind::OpenMp(Construct::Ordered) {
        let remedy = "Let each iteration release the next as early as it can. If neighbours go to one \
                      thread, part them with schedule(static, 1)";
        Advice::new("ordered-wait", mean, format!("Threads wait for earlier iterations: {waits}"), remedy)
    } else {
        let remedy =
            "Use a reduction or an atomic, or move work out of the part that one thread runs at a time";
        Advice::new("lock-contention", mean, format!("Threads queue for a lock: {waits}"), remedy)
    })
}

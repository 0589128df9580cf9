//! The advice that one region can earn by its own figures.

use super::{Advice, busiest, is_team};
use crate::record::{Construct, Kind};
use crate::wording::{bytes, count, duration, percent};
use crate::{Finding, Profile, Region};

pub(super) fn tuned(profile: &Profile, region: &Region) -> Option<Advice> {
    let tuned = profile.directive_of(region)?.tuned.as_ref()?;
    let [gain, least, most] = [tuned.gain, tuned.interval.0, tuned.interval.1].map(percent);
    let evidence =
        format!("accview tune measured it to take {gain} less time ({least} to {most}) with other clauses");
    let seconds = region.times?.inclusive / region.threads.max(1) as f64;
    Some(Advice::new("tuned", tuned.gain * seconds, evidence, format!("Write {}", tuned.text())))
}

pub(super) fn short_region(profile: &Profile, region: &Region) -> Option<Advice> {
    let calls = region.calls as f64 / profile.ranks as f64;
    let (elapsed, busy) = (region.times?.inclusive / profile.ranks as f64, busiest(profile, region));
    let cost = elapsed - busy;
    let has_many_short_calls = calls >= 100.0 && busy / calls <= 50e-6;
    if !is_team(region) || !has_many_short_calls || cost < busy / 2.0 {
        return None;
    }
    let evidence = format!(
        "It is too short to pay for its threads: each of {} calls works for {}, and spends {} on starting \
         and waiting",
        count(region.calls),
        duration(busy / calls),
        duration(cost / calls)
    );
    let remedy = "Open the parallel region outside the loop that calls it, or keep small cases serial with \
        an if clause";
    Some(Advice::new("short-region", cost, evidence, remedy))
}

pub(super) fn fine_tasks(profile: &Profile, region: &Region) -> Option<Advice> {
    /// About what a runtime spends on creating and scheduling one task.
    const TASK_COST: f64 = 1e-6;
    let mean = region.times?.exclusive / region.calls as f64;
    let stake = TASK_COST * region.calls as f64 / region.threads.max(1) as f64;
    if !region.is_task || region.calls < 1000 || mean > 5.0 * TASK_COST {
        return None;
    }
    let evidence = format!(
        "Its tasks are too fine: {} of them ran for {} on average",
        count(region.calls),
        duration(mean)
    );
    let remedy = "Give each task more work, by a cut-off in the recursion or by a block of iterations";
    Some(Advice::new("fine-tasks", stake.min(profile.measured_s()), evidence, remedy))
}

pub(super) fn repeated_transfers(profile: &Profile, region: &Region) -> Option<Advice> {
    let (device, finding) = (region.device?, finding(profile, region, &["transfer-in-loop"]));
    let calls = region.calls / profile.ranks as u64;
    let (stake, evidence) = match device.transfers {
        _ if calls < 5 => return None,
        Some([to, from]) => {
            let (all, repeated) =
                (to.bytes as f64 + from.bytes as f64, to.repeated_bytes as f64 + from.repeated_bytes as f64);
            // A few scalars, such as a reduction's result, have to move at every step.
            if repeated < all / 2.0 || repeated < 1024.0 * region.calls as f64 {
                return None;
            }
            let time =
                to.seconds.zip(from.seconds).map_or(region.times?.exclusive / 2.0, |(to, from)| to + from);
            let evidence = format!(
                "The same data moves at every step: {} calls sent {} to the device and {} back, \
                 {} of it again",
                count(region.calls),
                bytes(to.bytes),
                bytes(from.bytes),
                percent(repeated / all)
            );
            (time * repeated / all / profile.ranks as f64, evidence)
        }
        None if finding.is_some() => (
            0.0,
            format!("It was reached {} times, and on a device each moves the same data", count(region.calls)),
        ),
        None => return None,
    };
    let remedy = match region.kind {
        kind if kind.construct() == Some(Construct::Update) => {
            "Update only the part that the other side needs, or do so less often"
        }
        Kind::OpenAcc(_) => "Keep it on the device with an acc data region around the loop",
        _ => "Keep it on the device with an omp target data region around the loop",
    };
    Some(Advice { finding, ..Advice::new("repeated-transfers", stake, evidence, remedy) })
}

pub(super) fn repeated_work(profile: &Profile, region: &Region) -> Option<Advice> {
    let seconds = region.times?.busiest_exclusive;
    let finding = finding(
        profile,
        region,
        &["parallel-without-loop", "nested-parallel-loop", "loop-without-parallel"],
    )?;
    let evidence = format!("It took {}, and its iterations are not shared out", duration(seconds));
    let advice = Advice::new(
        "unshared-loop",
        seconds / 2.0,
        evidence,
        format!("See `accinst explain {}`", finding.rule),
    );
    Some(Advice { finding: Some(finding), ..advice })
}

pub(super) fn overhead(profile: &Profile, region: &Region) -> Option<Advice> {
    let evidence = format!(
        "accview's own timer matters here: {} calls cost at least {}",
        count(region.calls),
        duration(region.overhead_s)
    );
    let kind = profile.directive_of(region).and_then(|it| it.kind.as_deref());
    let is_plain = |name: &&str| name.chars().all(|it| it.is_alphanumeric() || "_:".contains(it));
    let filter = match (kind, region.function.as_deref().filter(is_plain)) {
        (Some(kind), None) | (Some(kind @ ("sync" | "task" | "atomic" | "simd" | "flush")), _) => {
            format!("Rebuild with --exclude-kind {kind}")
        }
        (_, Some(function)) => format!("Rebuild with --exclude-function {function}"),
        (None, None) => "Remove its timer".to_owned(),
    };
    let can_throttle = !region.is_task && profile.info.control.throttle_s.is_none();
    let remedy = filter + if can_throttle { ", or run with --throttle" } else { "" };
    Some(Advice::new("timer-overhead", region.overhead_s, evidence, remedy))
}

fn finding(profile: &Profile, region: &Region, rules: &[&str]) -> Option<Finding> {
    profile.directive_of(region)?.findings.iter().find(|it| rules.contains(&it.rule.as_str())).cloned()
}

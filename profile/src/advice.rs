//! Says what to change. Each rule needs measured evidence, and estimates the time at stake, by which all are ranked.

use crate::report::{bytes, count, duration, percent};
use crate::{Finding, Profile, Region};

/// Advice must concern this part of the run, unless its rule says otherwise.
const WORTHWHILE: f64 = 0.03;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Advice {
    pub rule: &'static str,
    /// An index into the profile's regions, unless it is about the whole run.
    pub region: Option<usize>,
    /// Roughly how much of the run's time is at stake.
    pub stake_s: f64,
    /// What was measured.
    pub evidence: String,
    pub remedy: String,
    /// The finding of `accinst check` that agrees.
    pub finding: Option<Finding>,
}

impl Advice {
    fn new(rule: &'static str, stake_s: f64, evidence: String, remedy: impl Into<String>) -> Advice {
        Advice { rule, region: None, stake_s, evidence, remedy: remedy.into(), finding: None }
    }

    /// The text, after the place and the directive that it is about.
    pub fn placed_text(&self, profile: &Profile) -> String {
        let about = self
            .region
            .iter()
            .flat_map(|&index| [profile.regions[index].place(), profile.regions[index].directive.clone()]);
        about.filter(|it| !it.is_empty()).chain([self.text()]).collect::<Vec<_>>().join(": ")
    }

    /// The evidence, the remedy and the finding, as sentences.
    pub fn text(&self) -> String {
        let finding = self.finding.as_ref();
        let agreement = finding
            .map(|it| format!(" accinst check agrees ({}, line {}): {}.", it.rule, it.line, it.message));
        format!("{}. {}.{}", self.evidence, self.remedy, agreement.unwrap_or_default())
    }
}

/// All that the run earns, the most valuable first.
pub fn advise(profile: &Profile) -> Vec<Advice> {
    let rules = [
        uneven_threads,
        short_region,
        lock_contention,
        fine_tasks,
        repeated_transfers,
        repeated_work,
        overhead,
    ];
    let mut all: Vec<Advice> = Vec::new();
    let has_tuning = profile.directives.iter().any(|it| it.tuned.is_some());
    for (index, region) in profile.regions.iter().enumerate() {
        let earned = rules.iter().filter_map(|rule| rule(profile, region));
        // What has been measured to help takes the place of a guess at the same.
        let measured = has_tuning.then(|| tuned(profile, region)).flatten();
        let is_tuned = measured.is_some();
        let earned = earned.filter(|it| !is_tuned || !["uneven-threads", "short-region"].contains(&it.rule));
        all.extend(measured.into_iter().chain(earned).map(|advice| Advice { region: Some(index), ..advice }));
    }
    all.extend([long_chain, uneven_ranks, outside_regions].iter().filter_map(|rule| rule(profile)));
    // A parallel region has the waits of the constructs inside it, and those are the better place to look.
    let is_said_inside = |outer: &Advice| {
        let inside = outer.region.map(|region| regions_inside(profile, region)).unwrap_or_default();
        ["uneven-threads", "lock-contention"].contains(&outer.rule)
            && all.iter().any(|it| it.rule == outer.rule && it.region.is_some_and(|it| inside.contains(&it)))
    };
    let mut kept: Vec<Advice> = all.iter().filter(|advice| !is_said_inside(advice)).cloned().collect();
    kept.sort_by(|a, b| b.stake_s.total_cmp(&a.stake_s));
    kept
}

fn regions_inside(profile: &Profile, region: usize) -> Vec<usize> {
    let starts = profile.calls.iter().enumerate().filter(|(_, call)| call.region == region);
    starts.flat_map(|(at, _)| &profile.calls[profile.calls_inside(at)]).map(|call| call.region).collect()
}

fn is_worthwhile(profile: &Profile, seconds: f64) -> bool {
    profile.part(seconds).is_some_and(|part| part >= WORTHWHILE)
}

fn finding(profile: &Profile, region: &Region, rules: &[&str]) -> Option<Finding> {
    profile.directive_of(region)?.findings.iter().find(|it| rules.contains(&it.rule.as_str())).cloned()
}

/// The busy time of its busiest thread, in the mean of the ranks.
fn busiest(profile: &Profile, region: &Region) -> f64 {
    region.by_thread.iter().map(|thread| thread.busy).fold(0.0, f64::max) / profile.ranks as f64
}

fn is_team(region: &Region) -> bool {
    region.imbalance.is_some() && region.directive.contains("parallel") && region.by_thread.len() > 1
}

fn tuned(profile: &Profile, region: &Region) -> Option<Advice> {
    let tuned = profile.directive_of(region)?.tuned.as_ref()?;
    let [gain, least, most] = [tuned.gain, tuned.interval.0, tuned.interval.1].map(percent);
    let evidence =
        format!("accview tune measured it to take {gain} less time ({least} to {most}) with other clauses");
    let seconds = region.times?.inclusive / region.threads.max(1) as f64;
    Some(Advice::new("tuned", tuned.gain * seconds, evidence, format!("Write {}", tuned.text())))
}

fn uneven_threads(profile: &Profile, region: &Region) -> Option<Advice> {
    let imbalance = region.imbalance.filter(|&imbalance| imbalance >= 0.15)?;
    let stake = imbalance * busiest(profile, region);
    if !is_worthwhile(profile, stake) || short_region(profile, region).is_some() {
        return None;
    }
    let schedule = profile.directive_of(region).and_then(|it| it.schedule.as_deref());
    let (cause, remedy) = match schedule {
        Some("" | "static") => {
            (" under a static schedule", "Try schedule(dynamic) with a chunk size, or schedule(guided)")
        }
        Some("runtime") => ("", "Try another OMP_SCHEDULE, such as dynamic or guided"),
        Some(_) => ("", "Try a smaller chunk, or collapse the loop with an inner one to get more iterations"),
        None if profile.tasks.count > 0 => return None,
        None => ("", "Share the work more evenly, and look for parts that only one thread runs"),
    };
    let least =
        region.by_thread.iter().map(|it| it.busy).fold(f64::INFINITY, f64::min) / profile.ranks as f64;
    let evidence = format!(
        "Threads are uneven{cause}: they were busy for {} to {}, an imbalance of {}",
        duration(least),
        duration(busiest(profile, region)),
        percent(imbalance)
    );
    Some(Advice::new("uneven-threads", stake, evidence, remedy))
}

fn short_region(profile: &Profile, region: &Region) -> Option<Advice> {
    let calls = region.calls as f64 / profile.ranks as f64;
    let (elapsed, busy) = (region.times?.inclusive / profile.ranks as f64, busiest(profile, region));
    let cost = elapsed - busy;
    if !is_team(region)
        || calls < 100.0
        || busy / calls > 50e-6
        || cost < busy / 2.0
        || !is_worthwhile(profile, cost)
    {
        return None;
    }
    let evidence = format!(
        "It is too short to pay for its threads: each of {} calls works for {}, and spends {} on starting and waiting",
        count(region.calls),
        duration(busy / calls),
        duration(cost / calls)
    );
    let remedy = "Open the parallel region outside the loop that calls it, or keep small cases serial with an if clause";
    Some(Advice::new("short-region", cost, evidence, remedy))
}

fn lock_contention(profile: &Profile, region: &Region) -> Option<Advice> {
    let total = region.waits?.lock;
    let mean = total / (region.by_thread.len().max(1) * profile.ranks) as f64;
    // Taking a lock that nobody holds takes time too.
    if region.by_thread.len() < 2 || !is_worthwhile(profile, mean / 2.0) {
        return None;
    }
    let evidence = format!(
        "Threads queue for a lock: they waited {} in all, and {} each",
        duration(total),
        duration(mean)
    );
    let remedy = "Use a reduction or an atomic, or move work out of the part that one thread runs at a time";
    Some(Advice::new("lock-contention", mean, evidence, remedy))
}

fn fine_tasks(profile: &Profile, region: &Region) -> Option<Advice> {
    /// About what a runtime spends on creating and scheduling one task.
    const TASK_COST: f64 = 1e-6;
    let mean = region.times?.exclusive / region.calls as f64;
    let stake = TASK_COST * region.calls as f64 / region.threads.max(1) as f64;
    if !region.is_task || region.calls < 1000 || mean > 5.0 * TASK_COST || !is_worthwhile(profile, stake) {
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

fn repeated_transfers(profile: &Profile, region: &Region) -> Option<Advice> {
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
                "The same data moves at every step: {} calls sent {} to the device and {} back, {} of it again",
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
    let remedy = match region.directive.split(' ').collect::<Vec<_>>()[..] {
        [.., "update"] => "Update only the part that the other side needs, or do so less often",
        ["acc", ..] => "Keep it on the device with an acc data region around the loop",
        _ => "Keep it on the device with an omp target data region around the loop",
    };
    Some(Advice { finding, ..Advice::new("repeated-transfers", stake, evidence, remedy) })
}

fn repeated_work(profile: &Profile, region: &Region) -> Option<Advice> {
    let seconds = region.times?.busiest_exclusive;
    if !is_worthwhile(profile, seconds) {
        return None;
    }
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

fn overhead(profile: &Profile, region: &Region) -> Option<Advice> {
    profile.part(region.overhead_s).filter(|&part| part >= 0.01)?;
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

fn long_chain(profile: &Profile) -> Option<Advice> {
    let span = profile.graph.span.as_ref()?;
    let (parallelism, threads) = (profile.parallelism()?, profile.working_threads as f64);
    let stake = span.seconds - profile.tasks.work_s? / threads;
    let &(region, seconds) = span.path.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    if parallelism > 0.75 * threads || !is_worthwhile(profile, stake) {
        return None;
    }
    let evidence = format!(
        "The tasks can keep only {parallelism:.1} of {threads} threads busy: their longest chain takes {}, {} of it here",
        duration(span.seconds),
        duration(seconds)
    );
    let remedy = "Split this task, or drop dependences and waits that it does not need";
    Some(Advice { region: Some(region), ..Advice::new("long-task-chain", stake, evidence, remedy) })
}

fn uneven_ranks(profile: &Profile) -> Option<Advice> {
    let spreads =
        profile.regions.iter().enumerate().filter_map(|(at, region)| Some((at, profile.spread(region)?)));
    let (region, spread) = spreads.max_by(|(_, a), (_, b)| (a.max - a.mean).total_cmp(&(b.max - b.mean)))?;
    let stake = spread.max - spread.mean;
    if stake < 0.15 * spread.max || !is_worthwhile(profile, stake) {
        return None;
    }
    let evidence = format!(
        "Ranks are uneven: rank {} took {}, against a mean of {}",
        spread.slowest,
        duration(spread.max),
        duration(spread.mean)
    );
    let remedy = "Divide the domain by its cost, and check that every rank has cores of its own";
    Some(Advice { region: Some(region), ..Advice::new("uneven-ranks", stake, evidence, remedy) })
}

fn outside_regions(profile: &Profile) -> Option<Advice> {
    let outside = profile.measured_s() - profile.in_regions_s;
    let part =
        profile.part(outside).filter(|&part| part > 0.5 && outside > 0.25 && !profile.regions.is_empty())?;
    let evidence =
        format!("Most of the run is outside any region: {} ({})", duration(outside), percent(part));
    let remedy = "No directive can speed that up; look for serial code, input and output, or MPI with a sampling profiler";
    Some(Advice::new("outside-regions", outside, evidence, remedy))
}

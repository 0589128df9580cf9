//! The report for scripts. A figure that was not measured is null.

use serde_json::{Value, json};

use super::json_whole_run;
use super::text::fallback;
use crate::advice::{Advice, advise};
use crate::verification::{Array, Directive, Finding, Verification};
use crate::{Device, Phases, Profile, Region, Spread, State};

pub fn json(profile: &Profile) -> String {
    let rank =
        |it: &crate::Rank| json!({"rank": it.number, "host": it.host, "in_regions_s": it.in_regions_s});
    let mut report = json!({
        "version": 1,
        "command": profile.info.command,
        "complete": profile.is_complete(),
        "state": match profile.state {
            State::Running => "running",
            State::Finished => "finished",
            State::Interrupted => "interrupted",
        },
        "ending": profile.info.ending,
        "loss": profile.loss,
        "wall_s": profile.wall_s,
        "measured_s": if_timed(profile, profile.measured_s()),
        "in_regions_s": if_timed(profile, profile.in_regions_s),
        "in_regions_estimated": profile.is_split_estimated(),
        "cores": profile.cores.map(|it| json!({
            "threads": it.threads,
            "allowed": it.allowed,
            "queued_s": it.queued_s,
        })),
        "control": profile.info.control,
        "ranks": profile.ranks,
        "by_rank": profile.by_rank.iter().map(rank).collect::<Value>(),
        "threads": if_timed(profile, profile.threads),
        "working_threads": if_timed(profile, profile.working_threads),
        "regions": profile.regions.iter().map(|it| region(profile, it)).collect::<Value>(),
        "tasks": tasks(profile),
        "counters": profile.counters.iter().map(counter).collect::<Value>(),
        "metadata": profile.metadata,
        "baseline_s": profile.info.baseline_s,
        "overhead": profile.overhead(),
        "advice": advise(profile).iter().map(|it| advice(profile, it)).collect::<Value>(),
        "skipped": profile.info.skipped,
        "warnings": Value::from_iter(profile.info.warnings.iter().cloned().chain(fallback(profile))),
        "simulated_device": profile.is_simulated(),
        "findings": profile.verification.as_deref().map(findings),
        "verification": profile.verification.as_deref().map(verification),
    });
    report["provenance"] = super::provenance::json(profile);
    report["repeats"] = super::repeats::json(profile);
    json_whole_run::add_keys(profile, &mut report);
    super::resources::add_keys(profile, &mut report);
    format!("{report:#}\n")
}

/// For a figure that only timers measure, which a simulated run lacks.
fn if_timed<T>(profile: &Profile, figure: T) -> Option<T> {
    (!profile.is_simulated()).then_some(figure)
}

fn findings(verification: &Verification) -> Value {
    let with_no_fix = |it: &Finding| {
        let mut finding = json!(it);
        finding["fix"] = Value::Null;
        finding
    };
    verification.findings.iter().map(with_no_fix).collect()
}

fn directive(it: &Directive) -> Value {
    json!({"file": it.file, "line": it.line, "directive": it.directive, "function": it.function})
}

fn verification(it: &Verification) -> Value {
    let (reached, all) = it.reach();
    let traffic = |(mover, array): (&Directive, &Array)| {
        let mut row = directive(mover);
        row["array"] = json!(array.name);
        row["to_device"] = json!(array.to_device);
        row["from_device"] = json!(array.from_device);
        row
    };
    json!({
        "directives": all,
        "directives_reached": reached,
        "unreached": it.unreached().map(directive).collect::<Value>(),
        "traffic": it.arrays().into_iter().map(traffic).collect::<Value>(),
        "peak_bytes": it.peak_bytes,
        "launches": it.launches,
        "watched_launches": it.watched_launches,
    })
}

fn region(profile: &Profile, region: &Region) -> Value {
    let (range, transfers) =
        (region.times.and_then(|it| it.range), region.device.and_then(|it| it.transfers));
    let thread = |it: &crate::ThreadTimes| {
        let known = |seconds: f64| region.waits.map(|_| seconds);
        json!({
            "thread": it.number,
            "busy_s": it.busy,
            "barrier_wait_s": known(it.waits.barrier),
            "lock_wait_s": known(it.waits.lock),
            "mpi_s": profile.account.as_ref().map(|_| it.in_mpi),
        })
    };
    let rank = |(rank, threads): &(u64, Vec<crate::ThreadTimes>)| {
        let threads: Value = threads.iter().map(thread).collect();
        json!({"rank": rank, "threads": threads})
    };
    json!({
        "file": region.file,
        "line": region.line,
        "directive": region.directive,
        "function": region.function,
        "calls": region.calls,
        "threads": if_timed(profile, region.threads),
        "inclusive_s": region.times.map(|times| times.inclusive),
        "exclusive_s": region.times.map(|times| times.exclusive),
        "min_s": range.map(|(shortest, _)| shortest),
        "max_s": range.map(|(_, longest)| longest),
        "estimated": region.is_estimate,
        "share": profile.share(region),
        "open_for_s": region.open_for_s,
        "imbalance": region.imbalance,
        "imbalance_by_barrier": region.phases.map(Phases::imbalance),
        "imbalance_lost_s": region.phases.map(|phases| phases.lost_s),
        "barrier_wait_s": region.waits.map(|waits| waits.barrier),
        "lock_wait_s": region.waits.map(|waits| waits.lock),
        "by_thread": region.by_thread.iter().map(thread).collect::<Value>(),
        "by_rank": region.threads_by_rank.iter().map(rank).collect::<Value>(),
        "over_ranks": profile.spread(region).map(spread),
        "roofline": super::roofline::json(profile, region),
        "vectorisation": super::vectorisation::json(profile, region),
        "bytes_to_device": transfers.map(|[to, _]| to.bytes),
        "bytes_from_device": transfers.map(|[_, from]| from.bytes),
        "device": region.device.map(|it| device(profile, it)),
    })
}

fn counter(it: &crate::Counter) -> Value {
    json!({
        "name": it.name,
        "kind": it.kind,
        "samples": it.samples,
        "sum": it.sum,
        "min": it.min,
        "mean": it.mean(),
        "max": it.max,
    })
}

fn spread(it: Spread) -> Value {
    json!({"min_s": it.min, "mean_s": it.mean, "max_s": it.max, "slowest_rank": it.slowest})
}

fn device(profile: &Profile, it: Device) -> Value {
    json!({
        "launches": it.launches,
        "calls_on_host": if_timed(profile, it.calls_on_host),
        "asynchronous": if_timed(profile, it.is_deferred),
        "kernel_s": it.kernel_s.filter(|_| it.launches > 0),
        "transfer_s": it.transfers.and_then(|[to, from]| Some(to.seconds? + from.seconds?)),
        "transfers_to_device": it.transfers.map(|[to, _]| to.count),
        "transfers_from_device": it.transfers.map(|[_, from]| from.count),
    })
}

fn tasks(profile: &Profile) -> Value {
    let place =
        |index: usize| json!({"file": profile.regions[index].file, "line": profile.regions[index].line});
    let span = profile.graph.span.as_ref();
    let step = |&(index, seconds): &(usize, f64)| {
        json!({
            "file": profile.regions[index].file,
            "line": profile.regions[index].line,
            "time_s": seconds,
        })
    };
    let edge = |it: &crate::Edge| {
        let kind = if it.is_dependence { "dependence" } else { "creation" };
        json!({"parent": place(it.parent), "child": place(it.child), "kind": kind, "count": it.count})
    };
    json!({
        "count": if_timed(profile, profile.tasks.count),
        "work_s": profile.tasks.work_s,
        "span_s": span.map(|span| span.seconds),
        "span_is_lower_bound": span.map(|span| span.is_lower_bound),
        "parallelism": profile.parallelism(),
        "critical_path": span.map(|span| span.path.iter().map(step).collect::<Value>()),
        "edges": profile.graph.edges.iter().map(edge).collect::<Value>(),
    })
}

fn advice(profile: &Profile, it: &Advice) -> Value {
    let line = it.line(profile);
    let place =
        |&index: &usize| json!({"file": profile.regions[index].file, "line": profile.regions[index].line});
    json!({
        "rule": it.rule,
        "file": line.map(|(file, _)| file),
        "line": line.map(|(_, line)| line),
        "also_at": it.other_regions.iter().map(place).collect::<Value>(),
        "stake_s": it.stake_s,
        "estimated": it.is_estimate,
        "evidence": it.evidence,
        "remedy": it.remedy,
        "finding": it.finding,
    })
}

//! The keys of the JSON report that account for the whole run.

use serde_json::{Value, json};

use crate::Profile;
use crate::account::{Account, Efficiency, Part, Parts};
use crate::gaps::Gap;
use crate::mpi::{CallSite, InRegion};
use crate::sampled::{Function, Line, Sampled};

pub(super) fn add_keys(profile: &Profile, report: &mut Value) {
    let (account, sampled) = (profile.account.as_ref(), profile.sampled.as_deref());
    // A run that has no account did not watch MPI either.
    let is_watched = account.is_some() || !profile.mpi.is_empty();
    report["time"] = json!(account.map(|it| parts(it, &it.parts)));
    report["efficiency"] = json!(account.and_then(|it| it.efficiency).map(efficiency));
    report["mpi"] =
        json!(is_watched.then(|| Value::from_iter(profile.mpi.iter().map(|it| call_site(profile, it)))));
    report["gaps"] =
        json!(is_watched.then(|| Value::from_iter(profile.gaps.iter().map(|it| gap(profile, it)))));
    report["sampling"] = json!(sampled.map(sampling));
    report["sampling_refusal"] = json!(profile.info.sampling_refusal);
    report["functions"] =
        json!(sampled.map(|it| Value::from_iter(it.listed_functions().map(|(_, it)| function(it)))));
    report["lines"] =
        json!(sampled.map(|all| Value::from_iter(all.lines.iter().map(|it| line(profile, all, it)))));
    for (index, row) in report["by_rank"].as_array_mut().into_iter().flatten().enumerate() {
        let rank = account.and_then(|account| Some((account, account.ranks.get(index)?)));
        row["time"] = json!(rank.map(|(account, rank)| parts(account, &rank.parts)));
        row["useful_s"] =
            json!(rank.filter(|(account, _)| account.knows_waits).map(|(_, rank)| &rank.useful_s));
    }
}

pub(super) fn parts(account: &Account, parts: &Parts) -> Value {
    json!({
        "parallel_s": parts[Part::ParallelWork],
        "serial_s": parts[Part::SerialWork],
        "openmp_wait_s": account.knows_waits.then_some(parts[Part::OpenMpWaits]),
        "mpi_s": parts[Part::Mpi],
        "device_s": parts[Part::Device],
        "start_up_s": parts[Part::StartUp],
    })
}

pub(super) fn efficiency(it: Efficiency) -> Value {
    json!({
        "parallel": it.parallel(),
        "load_balance": it.load_balance,
        "communication": it.communication,
        "mpi_parallel": it.mpi_parallel(),
        "mpi_load_balance": it.mpi_load_balance,
        "mpi_communication": it.mpi_communication,
        "openmp_parallel": it.openmp_parallel(),
    })
}

fn region(profile: &Profile, index: Option<usize>) -> Value {
    let region = index.map(|index| &profile.regions[index]);
    json!(region.map(|it| json!({"file": it.file, "line": it.line, "directive": it.directive})))
}

fn call_site(profile: &Profile, it: &CallSite) -> Value {
    let in_region = |it: &InRegion| {
        let own = region(profile, it.region);
        json!({"region": own, "calls": it.calls, "time_s": it.seconds})
    };
    json!({
        "call": it.call,
        "file": it.file,
        "line": it.line,
        "function": it.function,
        "place": it.place,
        "calls": it.calls,
        "time_s": it.seconds,
        "bytes": it.bytes,
        "min_rank_s": it.least_s,
        "max_rank_s": it.most_s,
        "region": region(profile, it.region()),
        "by_region": it.regions.iter().map(in_region).collect::<Value>(),
    })
}

fn gap(profile: &Profile, it: &Gap) -> Value {
    let (after, before) = (region(profile, it.after), region(profile, it.before));
    json!({"after": after, "before": before, "count": it.count, "time_s": it.seconds})
}

fn sampling(it: &Sampled) -> Value {
    json!({
        "hz": it.method.hertz,
        "samples": it.count(),
        "lost": it.lost,
        "ranks": it.ranks,
        "includes_kernel": it.method.sees_kernel,
        "running_s": it.running_s,
        "asleep_s": it.blocked_s,
        "named": it.named(),
    })
}

fn function(it: &Function) -> Value {
    json!({
        "name": it.name,
        "file": it.file,
        "line": it.line,
        "binary": Some(&it.binary).filter(|name| !name.is_empty()),
        "self_s": it.self_s,
        "total_s": it.total_s,
        "asleep_s": it.blocked_s,
        "estimated": true,
    })
}

fn line(profile: &Profile, sampled: &Sampled, it: &Line) -> Value {
    json!({
        "file": it.file,
        "line": it.line,
        "function": sampled.functions[it.function].name,
        "region": region(profile, it.region),
        "time_s": it.seconds,
        "estimated": true,
    })
}

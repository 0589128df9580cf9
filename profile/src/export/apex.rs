//! APEX's `apex_profiles.csv` and `apex_tasktree.csv`, with rows for each rank.

use std::collections::BTreeSet;
use std::path::Path;

use csv::QuoteStyle;

use super::spreadsheet::{figure, table, text};
use crate::folder::list_processes;
use crate::merge::Merger;
use crate::mpi::CallSite;
use crate::samples::Places;
use crate::{Counter, Error, Profile, Region};

const ROOT: &str = "APEX MAIN";
const PROFILE_HEADINGS: [&str; 13] = [
    "rank",
    "name",
    "type",
    "num samples/calls",
    "yields",
    "minimum",
    "mean",
    "maximum",
    "stddev",
    "total",
    "inclusive (ns)",
    "num threads",
    "total per thread",
];
const TREE_HEADINGS: [&str; 13] = [
    "process rank",
    "node index",
    "parent index",
    "depth",
    "name",
    "calls",
    "threads",
    "total time(s)",
    "inclusive time(s)",
    "minimum time(s)",
    "mean time(s)",
    "maximum time(s)",
    "stddev time(s)",
];

type Row = [String; 13];

pub(super) fn write(run: &Path, whole: &Profile, output: &Path) -> Result<(), Error> {
    let (mut profiles, mut trees) = (Vec::new(), Vec::new());
    for processes in list_processes(run)?.chunk_by(|a, b| a.rank == b.rank) {
        let mut merger = Merger::new(whole.info.clone());
        for listed in processes {
            merger.add(&listed.read()?, listed.samples.as_ref().map_or(&Places::default(), |it| &it.places));
        }
        let profile = merger.finish(whole.wall_s);
        profiles.extend(profile_rows(processes[0].rank, &profile));
        trees.extend(tree_rows(processes[0].rank, &profile));
    }
    super::write_file(output, "apex_profiles.csv", quoted(PROFILE_HEADINGS, profiles))?;
    super::write_file(output, "apex_tasktree.csv", quoted(TREE_HEADINGS, trees))
}

fn quoted(headings: [&str; 13], rows: Vec<Row>) -> Vec<u8> {
    table(QuoteStyle::NonNumeric, headings, rows)
}

/// Yields and the deviation of a timer's calls are not measured.
fn profile_rows(rank: u64, profile: &Profile) -> Vec<Row> {
    let timer = |name: &str, calls: u64, threads: usize, total: Option<f64>, range: Option<(f64, f64)>| {
        let over = |seconds: Option<f64>, parts: u64| {
            figure(seconds.map(|it| (it * 1e9 / parts.max(1) as f64).round()))
        };
        let (least, most) = (over(range.map(|it| it.0), 1), over(range.map(|it| it.1), 1));
        let [rank, calls_text, threads_text] = [rank, calls, threads as u64].map(|it| it.to_string());
        let (all, each, none) = (over(total, 1), over(total, threads as u64), String::new);
        [
            rank,
            text(name),
            "timer".into(),
            calls_text,
            none(),
            least,
            over(total, calls),
            most,
            none(),
            all.clone(),
            all,
            threads_text,
            each,
        ]
    };
    let region = |it: &Region| {
        timer(
            &it.name,
            it.calls,
            it.threads,
            it.times.map(|times| times.inclusive),
            it.times.and_then(|times| times.range),
        )
    };
    let call_site = |it: &CallSite| timer(&it.label(), it.calls, 1, Some(it.seconds), None);
    let counter = |it: &Counter| {
        let deviation = (it.sum_of_squares / it.samples as f64 - it.mean().powi(2)).max(0.0).sqrt();
        let [min, mean, max, deviation, sum] =
            [it.min, it.mean(), it.max, deviation, it.sum].map(|it| it.to_string());
        let none = String::new;
        [
            rank.to_string(),
            text(&it.name),
            "counter".into(),
            it.samples.to_string(),
            none(),
            min,
            mean,
            max,
            deviation,
            sum,
            none(),
            none(),
            none(),
        ]
    };
    let seconds = profile.measured_s();
    let root = timer(ROOT, 1, 1, Some(seconds), Some((seconds, seconds)));
    [root]
        .into_iter()
        .chain(profile.regions.iter().map(region))
        .chain(profile.mpi.iter().map(call_site))
        .chain(profile.counters.iter().map(counter))
        .collect()
}

/// The parents of each node. The root is node 0, and each call follows. A task hangs from the tasks that
/// created it and from those that it depends on.
fn parents(profile: &Profile) -> Vec<BTreeSet<usize>> {
    let node_of_task =
        |region: usize| Some(1 + profile.calls.iter().position(|it| it.depth == 0 && it.region == region)?);
    let (mut all, mut path) = (vec![BTreeSet::new()], vec![0]);
    for (node, call) in (1..).zip(&profile.calls) {
        path.truncate(call.depth + 1);
        let edges = profile
            .graph
            .edges
            .iter()
            .filter(|it| call.depth == 0 && it.child == call.region && it.parent != it.child);
        let tasks: BTreeSet<usize> = edges.filter_map(|edge| node_of_task(edge.parent)).collect();
        all.push(if tasks.is_empty() { [path[call.depth]].into() } else { tasks });
        path.push(node);
    }
    all
}

fn tree_rows(rank: u64, profile: &Profile) -> Vec<Row> {
    let mut parents = parents(profile);
    let (mut depths, mut order) = (vec![None::<usize>; parents.len()], Vec::new());
    // A node comes after its parents. Tasks that follow each other in a loop have the loop cut where it
    // closes.
    for start in 0..parents.len() {
        let mut path = vec![start];
        while let Some(&node) = path.last().filter(|_| depths[start].is_none()) {
            parents[node].retain(|parent| !path.contains(parent));
            if node > 0 && parents[node].is_empty() {
                parents[node].insert(0);
            }
            match parents[node].iter().find(|&&parent| depths[parent].is_none()) {
                Some(&parent) => path.push(parent),
                None => {
                    depths[node] =
                        Some(parents[node].iter().filter_map(|&it| depths[it]).max().map_or(0, |it| it + 1));
                    order.extend(path.pop());
                }
            }
        }
    }
    let row = |node: usize| {
        let (name, calls, threads, total, range) = match node.checked_sub(1).map(|at| profile.calls[at]) {
            None => (ROOT, 1, 1, Some(profile.measured_s()), None),
            Some(call) => {
                let region = &profile.regions[call.region];
                // A region's own figures hold for its only path, and include the tasks that ran inside it.
                let own = region.times.filter(|_| call.calls == region.calls);
                let total = region.times.map(|_| own.map_or(call.inclusive_sum, |it| it.inclusive));
                (region.name.as_str(), call.calls, call.threads, total, own.and_then(|it| it.range))
            }
        };
        let seconds = |value: Option<f64>| figure(value.map(|it| format!("{it:.9}")));
        let list = format!("[{}]", parents[node].iter().map(usize::to_string).collect::<Vec<_>>().join(","));
        let times = [
            total,
            total,
            range.map(|it| it.0),
            total.map(|it| it / calls.max(1) as f64),
            range.map(|it| it.1),
            None,
        ];
        let [total, inclusive, least, mean, most, deviation] = times.map(seconds);
        let [rank, node, depth, calls, threads] =
            [rank, node as u64, depths[node].unwrap_or(0) as u64, calls, threads as u64]
                .map(|it| it.to_string());
        [rank, node, list, depth, text(name), calls, threads, total, inclusive, least, mean, most, deviation]
    };
    order.into_iter().map(row).collect()
}

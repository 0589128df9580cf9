//! A CUBE4 file, as Score-P writes. It is a tar archive. `anchor.xml` names the metrics, the call paths and
//! the threads, which Cube calls locations. For metric N, `N.index` lists the call paths that have values,
//! and `N.data` has a row for each of those, with one value for each location.

mod anchor;
mod metrics;
mod paths;
mod teams;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use metrics::{Metric, Owner, Unit};
use paths::{CallPaths, PathsOfProcess};

use crate::folder::list_processes;
use crate::process::Process;
use crate::{Error, Profile, io_error};

/// A process, which Cube calls a location group.
struct Group {
    host: String,
    rank: u64,
    threads: usize,
}

/// One metric's values, by call path. Each has the index of its group, and that of its thread in the group.
type Values = BTreeMap<usize, Vec<(usize, usize, f64)>>;

pub(super) fn write<W: Write>(
    run: &Path,
    profile: &Profile,
    name: &Path,
    open: impl FnOnce() -> std::io::Result<W>,
) -> Result<(), Error> {
    let mut metrics: Vec<(Metric, Values)> =
        metrics::all(profile).into_iter().map(|it| (it, Values::new())).collect();
    let (mut paths, mut groups) = (CallPaths::default(), Vec::new());
    for listed in list_processes(run)? {
        let process = listed.read()?;
        let (own_paths, threads) = (paths.add(&process.records), threads_of(&process));
        for (metric, values) in &mut metrics {
            for (path, thread, value) in cells(metric, &process, &own_paths, threads[0]) {
                let position = threads.binary_search(&thread).unwrap_or(0);
                values.entry(path).or_default().push((groups.len(), position, value));
            }
        }
        groups.push(Group { host: process.host, rank: listed.rank, threads: threads.len() });
    }
    if groups.is_empty() {
        return Err(Error::NothingTimed(run.to_owned()));
    }
    // Cube has no mark for what was not measured, and would show it as 0.
    metrics.retain(|(_, values)| !values.is_empty());
    open()
        .and_then(|output| write_archive(output, profile, &metrics, &paths, &groups))
        .map_err(io_error(name))
}

/// The collector's numbers, in order. The first is the thread that runs the serial code.
fn threads_of(process: &Process) -> Vec<u32> {
    let with_regions = process.records.nodes.iter().map(|node| node.thread);
    let in_teams = process.records.members.iter().map(|member| member.thread);
    let threads: BTreeSet<u32> = with_regions.chain(in_teams).collect();
    if threads.is_empty() { vec![0] } else { threads.into_iter().collect() }
}

/// One process's values of a metric, each with its call path and its thread.
fn cells(metric: &Metric, process: &Process, paths: &PathsOfProcess, first: u32) -> Vec<(usize, u32, f64)> {
    let (nodes, mut cells) = (&process.records.nodes, Vec::new());
    for (owner, value) in (metric.values)(process).into_iter().filter(|(_, value)| *value > 0.0) {
        match owner {
            Owner::Program => cells.push((paths::ROOT, first, value)),
            Owner::Node(index) => cells.push((paths.of_node[index], nodes[index].thread, value)),
            Owner::Region { name, thread } => {
                let shares = &paths.of_name[name];
                let parts = divide(value, shares.iter().map(|share| share.weight), metric.unit);
                let cell = |(share, part): (&paths::Share, f64)| {
                    (share.path, thread.or(share.thread).unwrap_or(first), part)
                };
                cells.extend(shares.iter().zip(parts).map(cell));
            }
        }
    }
    cells
}

/// Divides a value in proportion to the weights. The parts of a count are whole, and still add up to it.
fn divide(value: f64, weights: impl Iterator<Item = f64> + Clone, unit: Unit) -> impl Iterator<Item = f64> {
    let total: f64 = weights.clone().sum();
    let (mut weight_so_far, mut given) = (0.0, 0.0);
    weights.map(move |weight| {
        weight_so_far += weight;
        let due = value * (weight_so_far / total);
        let due = if unit.is_whole() { due.round() } else { due };
        due - std::mem::replace(&mut given, due)
    })
}

fn write_archive(
    output: impl Write,
    profile: &Profile,
    metrics: &[(Metric, Values)],
    paths: &CallPaths,
    groups: &[Group],
) -> std::io::Result<()> {
    let mut archive = tar::Builder::new(output);
    let mut add = |name: &str, bytes: &[u8]| {
        let mut header = tar::Header::new_ustar();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_mode(0o644);
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, bytes)
    };
    let (order, hosts) = (paths.depth_first(), by_host(groups));
    // Locations are numbered in the order in which the anchor lists them.
    let (mut first_locations, mut locations) = (vec![0; groups.len()], 0);
    for &group in hosts.iter().flatten() {
        first_locations[group] = locations;
        locations += groups[group].threads;
    }
    let listed = metrics.iter().map(|(metric, _)| metric);
    add("anchor.xml", anchor::xml(profile, listed, paths, groups, &hosts).as_bytes())?;
    for (number, (metric, values)) in metrics.iter().enumerate() {
        let (mut rows, mut data) = (Vec::new(), b"CUBEX.DATA".to_vec());
        for (position, (path, _)) in (0..).zip(&order) {
            let Some(cells) = values.get(path) else { continue };
            let mut row = vec![0.0; locations];
            cells.iter().for_each(|&(group, thread, value)| row[first_locations[group] + thread] += value);
            data.extend(row.into_iter().flat_map(|value| metric.unit.encode(value)));
            rows.push(position);
        }
        add(&format!("{number}.index"), &index(&rows))?;
        add(&format!("{number}.data"), &data)?;
    }
    archive.into_inner()?.flush()
}

/// The indices of each host's groups.
fn by_host(groups: &[Group]) -> Vec<Vec<usize>> {
    let mut hosts = indexmap::IndexMap::<&str, Vec<usize>>::new();
    groups.iter().enumerate().for_each(|(index, group)| hosts.entry(&group.host).or_default().push(index));
    hosts.into_values().collect()
}

/// `rows` are positions in the depth-first order, which is how Cube counts the paths of an exclusive metric.
fn index(rows: &[u32]) -> Vec<u8> {
    const BYTE_ORDER_MARK: u32 = 1;
    const VERSION: u16 = 0;
    const SPARSE: u8 = 1;
    let mut bytes = b"CUBEX.INDEX".to_vec();
    bytes.extend(BYTE_ORDER_MARK.to_le_bytes());
    bytes.extend(VERSION.to_le_bytes());
    bytes.push(SPARSE);
    bytes.extend((rows.len() as u32).to_le_bytes());
    bytes.extend(rows.iter().flat_map(|row| row.to_le_bytes()));
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_of_a_count_are_whole_and_add_up() {
        assert_eq!(Vec::from_iter(divide(100.0, [1.0; 3].into_iter(), Unit::Bytes)), [33.0, 34.0, 33.0]);
        assert_eq!(Vec::from_iter(divide(1.0, [1.0, 3.0].into_iter(), Unit::Seconds)), [0.25, 0.75]);
    }

    #[test]
    fn ranks_that_alternate_between_hosts_are_listed_by_host() {
        let groups = ["b", "a", "b"].map(|host| Group { host: host.to_owned(), rank: 0, threads: 1 });
        assert_eq!(by_host(&groups), [vec![0, 2], vec![1]]);
    }
}

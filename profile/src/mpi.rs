//! The calls of MPI, summed for each line that makes them.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;

use crate::RunInfo;
use crate::merge::nearby;
use crate::process::Process;
use crate::record::{CallAddress, Record, place_in_name};
use crate::samples::{Place, Places};

/// Figures are sums over threads and ranks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CallSite {
    /// Such as `MPI_Send`.
    pub call: String,
    pub file: Option<String>,
    pub line: Option<u64>,
    pub function: Option<String>,
    /// For people. It is an address in code that has no debug information.
    pub place: String,
    pub calls: u64,
    pub seconds: f64,
    /// `None` if those of some call are not known.
    pub bytes: Option<u64>,
    /// The time of the rank that has least, and of the one that has most.
    pub least_s: f64,
    pub most_s: f64,
    /// The innermost regions that it ran in, the most costly first.
    pub regions: Vec<InRegion>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InRegion {
    /// An index into the profile's regions, or `None` for the calls outside them all.
    pub region: Option<usize>,
    pub calls: u64,
    pub seconds: f64,
}

impl CallSite {
    pub fn label(&self) -> String {
        format!("{} {}", self.call, self.place)
    }

    /// The region that has most of its time.
    pub fn region(&self) -> Option<usize> {
        self.regions.first()?.region
    }

    /// Whether it is a collective that blocks.
    pub(crate) fn is_collective(&self) -> bool {
        const COLLECTIVES: [&str; 17] = [
            "barrier",
            "bcast",
            "reduce",
            "allreduce",
            "scan",
            "exscan",
            "reduce_scatter",
            "reduce_scatter_block",
            "gather",
            "gatherv",
            "allgather",
            "allgatherv",
            "scatter",
            "scatterv",
            "alltoall",
            "alltoallv",
            "alltoallw",
        ];
        self.call.to_lowercase().strip_prefix("mpi_").is_some_and(|name| COLLECTIVES.contains(&name))
    }
}

pub(crate) fn starts_or_ends_mpi(call: &str) -> bool {
    ["MPI_Init", "MPI_Init_thread", "MPI_Finalize"].contains(&call)
}

pub(crate) fn address_for_people(address: &CallAddress) -> String {
    format!("{}+{:#x}", Path::new(&address.binary).file_name().unwrap_or_default().display(), address.address)
}

/// The name that a timer around the call would have.
pub(crate) fn timer_name(address: &CallAddress, place: Option<&Place>) -> String {
    match place.and_then(|place| place.line.as_ref()) {
        Some((file, line)) => format!("{} {}", address.call, place_in_name(file, *line)),
        None => format!("{} from {}", address.call, address_for_people(address)),
    }
}

/// A call that is the last thing in a parallel region returns straight to whatever started the team's threads.
fn ends_a_team_body(address: &CallAddress) -> bool {
    const STARTERS: [&str; 4] = ["libaccinst-", "libgomp.", "libomp.", "libiomp5."];
    let binary = address.binary.rsplit('/').next().unwrap_or_default();
    STARTERS.iter().any(|starter| binary.starts_with(starter))
}

fn near(timer: &str) -> Place {
    let (record, _) = Record::of_timer(timer);
    Place { function: record.function, line: record.place, is_only_near: true }
}

struct Sum {
    site: CallSite,
    by_rank: FxHashMap<u64, f64>,
    by_region: BTreeMap<Option<usize>, (u64, f64)>,
}

#[derive(Default)]
pub(crate) struct CallSites {
    sums: Vec<Sum>,
    /// A compiler may make several calls of one line, and each is a timer of its own.
    by_name: FxHashMap<String, usize>,
}

impl CallSites {
    /// `regions` has the region of each of the process's names.
    pub(crate) fn add(&mut self, process: &Process, regions: &[usize], places: &Places, info: &RunInfo) {
        let records = &process.records;
        for node in records.nodes.iter().filter(|node| node.calls > 0 || node.exclusive > 0.0) {
            let Some(address) = node.name.and_then(|name| records.call_addresses[name].as_ref()) else {
                continue;
            };
            let around = records.names_around(node).next();
            let in_body = around.filter(|_| ends_a_team_body(address)).map(|name| near(&records.names[name]));
            let sum = self.sum_for(address, in_body.as_ref().or(places.get(address)), info);
            let site = &mut sum.site;
            site.calls = site.calls.saturating_add(node.calls);
            site.seconds += node.exclusive;
            site.bytes = site.bytes.zip(node.bytes).map(|(sum, own)| sum.saturating_add(own));
            *sum.by_rank.entry(process.rank.unwrap_or(0)).or_default() += node.exclusive;
            let region = around.map(|name| regions[name]);
            let (calls, seconds) = sum.by_region.entry(region).or_default();
            (*calls, *seconds) = (calls.saturating_add(node.calls), *seconds + node.exclusive);
        }
    }

    fn sum_for(&mut self, address: &CallAddress, place: Option<&Place>, info: &RunInfo) -> &mut Sum {
        let index = *self.by_name.entry(timer_name(address, place)).or_insert(self.sums.len());
        if index == self.sums.len() {
            let line = place.and_then(|place| place.line.as_ref());
            let is_only_near = place.is_some_and(|place| place.is_only_near);
            let near = if is_only_near { "near " } else { "" };
            let for_people = line.map(|(file, line)| format!("{near}{}:{line}", nearby(info, file)));
            let site = CallSite {
                call: address.call.clone(),
                file: line.map(|(file, _)| info.shorten(file).to_owned()),
                line: line.map(|(_, line)| *line).filter(|_| !is_only_near),
                function: place.and_then(|place| place.function.clone()),
                place: for_people.unwrap_or_else(|| address_for_people(address)),
                bytes: Some(0),
                ..CallSite::default()
            };
            self.sums.push(Sum { site, by_rank: FxHashMap::default(), by_region: BTreeMap::new() });
        }
        &mut self.sums[index]
    }

    /// `positions` has the final index of each region that is kept.
    pub(crate) fn finish(self, positions: &[Option<usize>], ranks: usize) -> Vec<CallSite> {
        let finish = |sum: Sum| {
            let in_region = |(region, (calls, seconds)): (Option<usize>, _)| InRegion {
                region: region.and_then(|region| positions[region]),
                calls,
                seconds,
            };
            let mut regions: Vec<InRegion> = sum.by_region.into_iter().map(in_region).collect();
            regions.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
            let most_s = sum.by_rank.values().copied().fold(0.0, f64::max);
            let is_on_every_rank = sum.by_rank.len() >= ranks;
            let least_s =
                if is_on_every_rank { sum.by_rank.into_values().fold(most_s, f64::min) } else { 0.0 };
            CallSite { regions, least_s, most_s, ..sum.site }
        };
        let mut sites: Vec<CallSite> = self.sums.into_iter().map(finish).collect();
        sites.sort_by(|a, b| b.seconds.total_cmp(&a.seconds).then_with(|| a.label().cmp(&b.label())));
        sites
    }
}

//! The counts of events and the use of memory, for people and for scripts.

use serde_json::{Map, Value, json};

use super::text::or_dash;
use super::whole_run::titled;
use super::{bytes, count, percent};
use crate::events::{Derived, Unit};
use crate::memory::{AllocationSite, RankMemory, Usage};
use crate::{Profile, Region};

fn text_of(derived: &Derived) -> String {
    match derived.unit {
        Unit::Ratio => format!("{:.2}", derived.value),
        Unit::Part => percent(derived.value),
        Unit::BytesPerSecond => format!("{}/s", bytes(derived.value as u64)),
        Unit::OperationsPerSecond => format!("{:.2} Gflop/s", derived.value / 1e9),
    }
}

fn event_count(profile: &Profile, number: u64) -> String {
    format!("{}{}", if profile.events_were_scaled { "~" } else { "" }, count(number))
}

/// Each has its title first, or is empty.
pub(super) fn tables(profile: &Profile, most: usize) -> [Vec<String>; 4] {
    [events(profile, most), allocating_regions(profile, most), sites(profile, most), ranks(profile, most)]
}

fn events(profile: &Profile, most: usize) -> Vec<String> {
    let counted: Vec<_> = (profile.regions.iter())
        .filter_map(|region| Some((region, profile.events_of(region)?, profile.derived_from_events(region))))
        .collect();
    let derived = counted.iter().map(|(.., derived)| derived).max_by_key(|it| it.len());
    let derived: Vec<&str> = derived.into_iter().flatten().map(|it| it.heading).collect();
    let row = |(region, events, own): &(&Region, Vec<(&str, u64)>, Vec<Derived>)| {
        let figures =
            derived.iter().map(|heading| or_dash(own.iter().find(|it| it.heading == *heading), text_of));
        let counts = events.iter().map(|(_, number)| event_count(profile, *number));
        counts.chain(figures).chain([region.title(), region.place()]).collect()
    };
    let mut headings: Vec<&str> =
        profile.info.events.iter().map(String::as_str).chain(derived.clone()).collect();
    let numeric = headings.len();
    headings.extend(["directive", "place"]);
    let title = "Events (of a region's whole team, with all that ran inside it)";
    titled(title, &headings, numeric, counted.iter().map(row).collect(), most)
}

fn allocating_regions(profile: &Profile, most: usize) -> Vec<String> {
    let mut regions: Vec<&Region> = profile.regions.iter().filter(|it| it.counts.allocations > 0).collect();
    regions.sort_by_key(|it| std::cmp::Reverse(it.counts.allocated_bytes));
    let row = |it: &Region| {
        vec![bytes(it.counts.allocated_bytes), count(it.counts.allocations), it.title(), it.place()]
    };
    let title = "Allocated in regions (by the whole team, with all that ran inside)";
    titled(title, &["bytes", "blocks", "directive", "place"], 2, regions.into_iter().map(row).collect(), most)
}

fn sites(profile: &Profile, most: usize) -> Vec<String> {
    let row = |it: &AllocationSite| {
        let each = it.bytes.checked_div(it.calls);
        vec![
            bytes(it.bytes),
            count(it.calls),
            or_dash(each, bytes),
            it.function.clone().unwrap_or_default(),
            it.place.clone(),
        ]
    };
    let headings = ["bytes", "blocks", "each", "function", "place"];
    titled(
        "Allocation sites (sums over threads and ranks)",
        &headings,
        3,
        profile.memory.sites.iter().map(row).collect(),
        most,
    )
}

fn ranks(profile: &Profile, most: usize) -> Vec<String> {
    let row = |it: &RankMemory| {
        let (resident, faults) = it.usage.map(|usage| (usage.peak_resident_bytes, usage.faults())).unzip();
        vec![
            it.number.to_string(),
            or_dash(it.peak_heap_bytes, bytes),
            or_dash(resident, bytes),
            or_dash(faults, count),
        ]
    };
    let rows =
        profile.memory.ranks.iter().filter(|_| profile.ranks > 1 && profile.info.counts_allocations).map(row);
    titled(
        "Memory of each rank",
        &["rank", "peak heap", "peak resident", "page faults"],
        4,
        rows.collect(),
        most,
    )
}

/// The peak and the page faults, once the program has ended.
pub fn memory_line(profile: &Profile) -> Option<String> {
    let usage = profile.memory.usage?;
    let bound = if usage.is_upper_bound { "at most " } else { "" };
    let heap = profile.memory.peak_heap_bytes().map(|peak| format!(" and {} allocated", bytes(peak)));
    Some(format!(
        "Memory: a peak of {bound}{} resident{}{}, and {} page faults.",
        bytes(usage.peak_resident_bytes),
        heap.unwrap_or_default(),
        if profile.ranks > 1 { " on the largest rank" } else { "" },
        count(usage.faults())
    ))
}

/// One line for its events and one for its allocations, if it has any.
pub(super) fn details(profile: &Profile, region: &Region) -> impl Iterator<Item = String> {
    let events = profile.events_of(region).map(|events| {
        let counts = events.iter().map(|(name, number)| format!("{} {name}", event_count(profile, *number)));
        let derived = profile
            .derived_from_events(region)
            .into_iter()
            .map(|it| format!("{} {}", it.heading, text_of(&it)));
        format!("events: {}", counts.chain(derived).collect::<Vec<_>>().join(", "))
    });
    let counts = Some(&region.counts).filter(|it| it.allocations > 0);
    events.into_iter().chain(
        counts.map(|it| {
            format!("allocated: {} in {} blocks", bytes(it.allocated_bytes), count(it.allocations))
        }),
    )
}

/// What a reader must know to trust the events, without the word `note`.
pub(super) fn remarks(profile: &Profile) -> impl Iterator<Item = &'static str> {
    let remarks = [
        (
            profile.events_failed,
            "the events are left out, because some thread could not count them. Each takes a descriptor on \
             each thread, so raise `ulimit -n`, or ask for fewer. PAPI cannot count in a forked child",
        ),
        (
            profile.events_were_scaled,
            "~ marks counts that are scaled up, because the processor took turns with the events. Ask for \
             fewer to get exact ones",
        ),
        (profile.info.events_exclude_kernel, "the events leave out what the kernel did for the program"),
    ];
    remarks.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text)
}

pub(super) fn add_keys(profile: &Profile, report: &mut Value) {
    let counts_allocations = profile.info.counts_allocations;
    for (region, row) in profile.regions.iter().zip(report["regions"].as_array_mut().into_iter().flatten()) {
        let events = profile.events_of(region);
        let derived =
            profile.derived_from_events(region).into_iter().map(|it| (it.key.to_owned(), it.value.into()));
        let allocated = Some(&region.counts).filter(|_| counts_allocations && region.times.is_some());
        row["derived"] = json!(events.is_some().then(|| derived.collect::<Map<_, _>>()));
        row["events"] = json!(
            events.map(|all| Map::from_iter(all.into_iter().map(|(name, it)| (name.to_owned(), it.into()))))
        );
        row["allocated_bytes"] = json!(allocated.map(|it| it.allocated_bytes));
        row["allocations"] = json!(allocated.map(|it| it.allocations));
    }
    let site = |it: &AllocationSite| {
        json!({
            "file": it.file,
            "line": it.line,
            "function": it.function,
            "place": it.place,
            "calls": it.calls,
            "bytes": it.bytes,
        })
    };
    let rank = |it: &RankMemory| {
        let mut row = usage(it.usage, it.peak_heap_bytes);
        row["rank"] = json!(it.number);
        row
    };
    let memory = &profile.memory;
    report["events_scaled"] = json!((!profile.info.events.is_empty()).then_some(profile.events_were_scaled));
    report["allocation_sites"] =
        json!(counts_allocations.then(|| Value::from_iter(memory.sites.iter().map(site))));
    report["memory"] = usage(memory.usage, memory.peak_heap_bytes());
    report["memory"]["by_rank"] = memory.ranks.iter().map(rank).collect();
}

fn usage(usage: Option<Usage>, peak_heap_bytes: Option<u64>) -> Value {
    json!({
        "peak_resident_bytes": usage.map(|it| it.peak_resident_bytes),
        "peak_is_upper_bound": usage.map(|it| it.is_upper_bound),
        "page_faults": usage.map(|it| it.faults()),
        "major_page_faults": usage.map(|it| it.major_faults),
        "system_s": usage.map(|it| it.system_s),
        "peak_heap_bytes": peak_heap_bytes,
    })
}

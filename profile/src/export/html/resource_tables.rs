//! The tables of `--events` and `--memory`.

use std::cmp::Reverse;

use maud::html;

use super::document::Section;
use super::region_tables::{of_regions, subject};
use super::sources::Sources;
use super::table::{Cell, table};
use crate::events::{Derived, Unit};
use crate::memory::{AllocationSite, RankMemory};
use crate::report::roofline::{bandwidth, flop_rate};
use crate::report::{count, percent, printable};
use crate::{Profile, Region};

pub(super) fn events(profile: &Profile, sources: &Sources) -> Option<Section> {
    let mark = if profile.events_were_scaled { "~" } else { "" };
    let fullest = profile.regions.iter().map(|it| profile.derived_from_events(it)).max_by_key(Vec::len)?;
    let names = profile.info.events.iter().map(String::as_str);
    let headings: Vec<&str> = names.chain(fullest.iter().map(|it| it.heading)).collect();
    let rows = of_regions(profile, sources, &headings, |region| {
        let counts = profile.events_of(region)?.into_iter();
        let counts =
            counts.map(|(_, number)| Cell::integer(Some(number), |it| format!("{mark}{}", count(it))));
        let own = profile.derived_from_events(region);
        let derived = |column: &Derived| {
            let value = own.iter().find(|it| it.heading == column.heading).map(|it| it.value);
            Cell::figure(value, |it| format!("{mark}{}", with_unit(it, &column.unit)))
        };
        Some(counts.chain(fullest.iter().map(derived)).collect())
    });
    Section::with_legend("Events", "The counts of a region's whole team, with all that ran inside it.", rows)
}

fn with_unit(value: f64, unit: &Unit) -> String {
    match unit {
        Unit::Ratio => format!("{value:.2}"),
        Unit::Part => percent(value),
        Unit::BytesPerSecond => bandwidth(value),
        Unit::OperationsPerSecond => flop_rate(value),
    }
}

pub(super) fn memory(profile: &Profile, sources: &Sources) -> Option<Section> {
    let mut regions: Vec<&Region> = profile.regions.iter().filter(|it| it.counts.allocations > 0).collect();
    regions.sort_by_key(|it| Reverse(it.counts.allocated_bytes));
    let region = |it: &Region| {
        vec![subject(sources, it), Cell::bytes(it.counts.allocated_bytes), Cell::count(it.counts.allocations)]
    };
    let site = |it: &AllocationSite| {
        let function = html! { (printable(it.function.as_deref().unwrap_or_default())) };
        vec![
            Cell::subject(sources.place(&it.place, it.file.as_deref(), it.line), function),
            Cell::bytes(it.bytes),
            Cell::count(it.calls),
            Cell::bytes(it.bytes.checked_div(it.calls)),
        ]
    };
    let rank = |it: &RankMemory| {
        vec![
            Cell::integer(Some(it.number), |number| number.to_string()),
            Cell::bytes(it.peak_heap_bytes),
            Cell::bytes(it.usage.map(|usage| usage.peak_resident_bytes)),
            Cell::count(it.usage.map(|usage| usage.faults())),
        ]
    };
    let ranks = profile.memory.ranks.iter().filter(|_| profile.ranks > 1 && profile.info.counts_allocations);
    let tables = html! {
        (table(&["allocated at", "bytes", "blocks", "each"], profile.memory.sites.iter().map(site)))
        (table(&["allocated in region", "bytes", "blocks"], regions.into_iter().map(region)))
        (table(&["rank", "peak heap", "peak resident", "page faults"], ranks.map(rank)))
    };
    let legend = "Allocations are sums over threads and ranks. A region's include all that ran inside it.";
    Section::with_legend("Memory", legend, tables)
}

//! The tables that have a row for each region.

use maud::{Markup, html};

use super::document::Section;
use super::sources::Sources;
use super::table::{Cell, table};
use crate::report::{percent, printable, time_of};
use crate::{Phases, Profile, Region};

/// Its place, above its directive and its function.
pub(super) fn subject(sources: &Sources, region: &Region) -> Cell {
    let title = region.title();
    let function = region.function.as_ref().filter(|&name| title != format!("function {name}"));
    let description = html! {
        @if !region.place.is_empty() { (printable(&title)) @if function.is_some() { ", " } }
        @if let Some(name) = function { "in " (printable(name)) }
    };
    Cell::subject(sources.place_of(region), description)
}

/// A table of the regions that have `figures`.
pub(super) fn of_regions(
    profile: &Profile,
    sources: &Sources,
    headings: &[&str],
    figures: impl Fn(&Region) -> Option<Vec<Cell>>,
) -> Markup {
    let row = |region: &Region| {
        let mut cells = figures(region)?;
        cells.insert(0, subject(sources, region));
        Some(cells)
    };
    table(&[&["region"], headings].concat(), profile.regions.iter().filter_map(row))
}

/// One of a region's times, which is marked if it is an estimate.
fn time(region: &Region, seconds: Option<f64>) -> Cell {
    Cell::figure(seconds, |it| time_of(region, it))
}

pub(super) fn regions(profile: &Profile, sources: &Sources) -> Option<Section> {
    let headings = ["share", "exclusive", "inclusive", "calls", "imbalance"];
    let rows = of_regions(profile, sources, &headings, |region| {
        Some(vec![
            Cell::share(profile.share(region), region.is_estimate),
            time(region, region.times.map(|it| it.exclusive)),
            time(region, region.times.map(|it| it.inclusive)),
            Cell::count(region.calls),
            Cell::figure(region.imbalance, percent),
        ])
    });
    let legend = "Exclusive time leaves out the regions inside, and inclusive time has them. Both are sums \
        over threads. Share is the busiest thread's exclusive time, as a part of the run. A dash was not \
        measured.";
    Section::with_legend("Regions", legend, rows)
}

pub(super) fn threads(profile: &Profile, sources: &Sources) -> Option<Section> {
    let headings =
        ["threads", "least busy", "most busy", "imbalance", "by barrier", "at barriers", "for locks"];
    let rows = of_regions(profile, sources, &headings, |region| {
        let waits = region.waits.filter(|waits| region.imbalance.is_some() || waits.total() > 0.0)?;
        let busy = region.each_thread().into_iter().map(|(_, thread)| thread.busy);
        Some(vec![
            Cell::count(region.by_thread.len() as u64),
            Cell::seconds(busy.clone().reduce(f64::min)),
            Cell::seconds(busy.reduce(f64::max)),
            Cell::figure(region.imbalance, percent),
            Cell::figure(region.phases.map(Phases::imbalance), percent),
            Cell::seconds(waits.barrier),
            Cell::seconds(waits.lock),
        ])
    });
    let legend = "The least and the most busy thread of any rank, and their imbalance over the whole run \
        and from barrier to barrier. The waits at barriers and for locks are sums over all threads.";
    Section::with_legend("Threads", legend, rows)
}

pub(super) fn over_ranks(profile: &Profile, sources: &Sources) -> Option<Section> {
    let rows = of_regions(profile, sources, &["min", "mean", "max", "slowest rank"], |region| {
        let spread = profile.spread(region)?;
        let times = [spread.min, spread.mean, spread.max].map(|seconds| time(region, Some(seconds)));
        Some(times.into_iter().chain([Cell::integer(Some(spread.slowest), |it| it.to_string())]).collect())
    });
    let legend = "The inclusive time of each rank's busiest thread, less its time in MPI.";
    Section::with_legend("Regions by rank", legend, rows)
}

pub(super) fn devices(profile: &Profile, sources: &Sources) -> Option<Section> {
    let headings = ["launches", "on host", "host time", "kernels", "transfers", "to device", "from device"];
    let rows = of_regions(profile, sources, &headings, |region| {
        let device = region.device?;
        Some(vec![
            Cell::count(device.launches),
            Cell::count(Some(device.calls_on_host).filter(|&calls| calls > 0)),
            time(region, region.times.map(|it| it.exclusive)),
            Cell::seconds(device.kernel_s.filter(|_| device.launches > 0)),
            Cell::seconds(device.transfers.and_then(|[to, from]| Some(to.seconds? + from.seconds?))),
            Cell::bytes(device.transfers.map(|[to, _]| to.bytes)),
            Cell::bytes(device.transfers.map(|[_, from]| from.bytes)),
        ])
    });
    Section::with_legend("Devices", "What each directive had a device do. A dash was not measured.", rows)
}

pub(super) fn vectorisation(profile: &Profile, sources: &Sources) -> Option<Section> {
    let rows = of_regions(profile, sources, &["remarks"], |region| {
        let directive = profile.is_hot(region).then(|| profile.directive_of(region))??;
        let remarks = directive.vectorisation.as_deref().filter(|it| !it.is_empty())?;
        let list = html! { ul.remarks { @for it in remarks { li {
            a href=[sources.link(Some((&directive.file, it.line)))] { "line " (it.line) } ": "
            @if it.vectorised { strong { (printable(&it.message)) } } @else { (printable(&it.message)) }
        } } } };
        Some(vec![Cell::markup(list)])
    });
    let legend = "What the compiler said about the hot loops. Those that it vectorised are in bold.";
    Section::with_legend("Vectorisation", legend, rows)
}

//! Adds up what a device would have moved at each directive, and gives hints where much of it is needless.

use std::collections::BTreeMap;

use accinst_profile::RunInfo;
use accinst_profile::report::{bytes, count};
use accinst_profile::verification::{Array, Directive, Traffic};

use super::build::Built;
use super::findings::Draft;
use super::places::{Origin, Places};
use super::records::{Amount, Moved, Process};

/// Less than a page in all is not worth a change.
const LEAST_NEEDLESS_BYTES: u64 = 4096;

#[derive(Default)]
struct Totals {
    function: Option<String>,
    calls: u64,
    launches: u64,
    /// To the device, and to the host.
    arrays: BTreeMap<Option<String>, [Moved; 2]>,
}

pub(super) fn tally(
    processes: &[Process],
    places: &Places,
    built: &Built,
    info: &RunInfo,
) -> (Vec<Directive>, Vec<Draft>) {
    let unreached = |it: &crate::notes::WrittenDirective| {
        (Origin::of(it), Totals { function: it.function.clone(), ..Totals::default() })
    };
    let mut totals: BTreeMap<Origin, Totals> = built.directives.iter().map(unreached).collect();
    for process in processes {
        let origins: Vec<Origin> = process.sites.iter().map(|site| places.origin_of(site)).collect();
        for (site, origin) in process.sites.iter().zip(&origins) {
            let total = totals.entry(origin.clone()).or_default();
            total.calls += site.calls;
            total.launches += site.launches;
        }
        for it in process.uses.iter().filter(|it| it.to_device.all.transfers + it.to_host.all.transfers > 0) {
            let Some(total) = origins.get(it.site).and_then(|origin| totals.get_mut(origin)) else {
                continue;
            };
            let [to_device, to_host] = total.arrays.entry(it.name.clone()).or_default();
            let unread = if built.has_unseen_readers { Amount::default() } else { it.to_host.unread };
            to_device.add(it.to_device);
            to_host.add(Moved { unread, ..it.to_host });
        }
    }
    let hints = totals.iter().flat_map(|(origin, totals)| hints(origin, totals)).collect();
    (totals.into_iter().map(|(origin, totals)| directive(origin, totals, info)).collect(), hints)
}

impl Moved {
    fn add(&mut self, other: Moved) {
        for (sum, part) in [
            (&mut self.all, other.all),
            (&mut self.unchanged, other.unchanged),
            (&mut self.unread, other.unread),
        ] {
            sum.transfers += part.transfers;
            sum.bytes += part.bytes;
        }
    }

    fn traffic(&self) -> Traffic {
        Traffic {
            transfers: self.all.transfers,
            bytes: self.all.bytes,
            needless_transfers: self.unchanged.transfers + self.unread.transfers,
            needless_bytes: self.unchanged.bytes + self.unread.bytes,
        }
    }
}

fn directive(origin: Origin, totals: Totals, info: &RunInfo) -> Directive {
    let array = |(name, [to_device, to_host]): (_, [Moved; 2])| Array {
        name,
        to_device: to_device.traffic(),
        from_device: to_host.traffic(),
    };
    let mut arrays: Vec<Array> = totals.arrays.into_iter().map(array).collect();
    arrays.sort_by_key(|it| std::cmp::Reverse(it.to_device.bytes + it.from_device.bytes));
    Directive {
        file: origin.line.as_ref().map(|(file, _)| info.shorten(&file.to_string_lossy()).to_owned()),
        line: origin.line.as_ref().map(|(_, line)| *line as u64),
        directive: origin.name,
        is_routine: origin.is_routine,
        function: totals.function,
        calls: totals.calls,
        launches: totals.launches,
        arrays,
    }
}

fn hints(origin: &Origin, totals: &Totals) -> Vec<Draft> {
    let of_array = |(name, [to_device, to_host]): (&Option<String>, &[Moved; 2])| {
        [hint(origin, name.as_deref(), to_device, true), hint(origin, name.as_deref(), to_host, false)]
    };
    totals.arrays.iter().flat_map(of_array).flatten().collect()
}

fn hint(origin: &Origin, name: Option<&str>, moved: &Moved, goes_to_device: bool) -> Option<Draft> {
    let Traffic { transfers, needless_transfers, needless_bytes, .. } = moved.traffic();
    if needless_bytes < LEAST_NEEDLESS_BYTES || 2 * needless_transfers < transfers {
        return None;
    }
    let variable = name.map_or("this data".to_owned(), |name| format!("`{name}`"));
    let (direction, reader) =
        if goes_to_device { ("to", "no kernel") } else { ("from", "nothing on the host") };
    let is_mostly_unchanged = moved.unchanged.transfers > moved.unread.transfers;
    let reason =
        if is_mostly_unchanged { "it had not changed".to_owned() } else { format!("{reader} read it") };
    let share = match transfers {
        1 => format!("the transfer of {variable} {direction} the device was"),
        _ => format!(
            "{} of {} transfers of {variable} {direction} the device were",
            count(needless_transfers),
            count(transfers)
        ),
    };
    let is_repeated = transfers > 1 && (is_mostly_unchanged || needless_transfers < transfers);
    let help = match (origin.name.contains("update"), is_repeated) {
        (true, true) => "update it only when it has changed and is needed",
        (true, false) => "take it out of this update, unless other input needs it",
        (false, true) => "keep it on the device, with a data region around the loop that comes here",
        (false, false) if is_mostly_unchanged => "keep it on the device, with a data region around its uses",
        (false, false) => "use a clause that does not copy in this direction, unless other input needs it",
    };
    Some(Draft {
        rule: if is_repeated { "transfer-in-loop" } else { "unused-data" },
        is_hint: true,
        spot: origin.spot(name)?,
        message: format!("{share} needless, as {reason} ({}, simulated)", bytes(needless_bytes)),
        help: Some(help.to_owned()),
        related: Vec::new(),
    })
}

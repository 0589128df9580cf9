//! Merges the faults of all processes, and finds the places that each one shows.

use std::collections::BTreeMap;

use accinst_profile::report::count as separated;

use super::build::Built;
use super::findings::{Draft, Spot};
use super::places::{Origin, Places};
use super::records::{Fault, FaultKind, Process};

pub(super) fn drafts(
    processes: &[Process],
    places: &Places,
    built: &Built,
    has_ended_well: bool,
) -> Vec<Draft> {
    let is_wanted = |fault: &&Fault| match fault.kind {
        FaultKind::Race | FaultKind::Pending => true,
        // A program that stops on an error has no time to tidy up.
        FaultKind::LeftMapped => has_ended_well,
        _ => !built.shares_memory,
    };
    let mut merged: BTreeMap<_, (Case, u64)> = BTreeMap::new();
    for process in processes {
        for case in process.faults.iter().filter(is_wanted).filter_map(|it| Case::new(it, process, places)) {
            let count = case.fault.count;
            merged.entry(case.key()).or_insert((case, 0)).1 += count;
        }
    }
    merged.into_values().map(|(case, count)| case.draft(count)).collect()
}

/// A fault, with its addresses and sites looked up.
pub(super) struct Case<'a> {
    pub(super) fault: &'a Fault,
    pub(super) spot: Spot,
    pub(super) name: Option<String>,
    earlier_access: Option<Spot>,
    pub(super) launch: Option<Origin>,
    pub(super) other: Option<Origin>,
    pub(super) mapped_at: Option<Origin>,
    pub(super) culprit: Option<Origin>,
}

impl<'a> Case<'a> {
    /// `None` if the fault has no place in the source, or is none of the user's.
    fn new(fault: &'a Fault, process: &Process, places: &Places) -> Option<Case<'a>> {
        let origin = |site: Option<usize>| Some(places.origin_of(process.sites.get(site?)?));
        let name = match fault.kind {
            FaultKind::Undeclared => Some(places.global_at(fault.data.as_ref()?)?),
            _ => fault.name.clone(),
        };
        let (launch, mapped_at) = (origin(fault.launch), origin(fault.mapped_at));
        let at_directive =
            origin(process.sites.iter().position(|it| it.code.is_some() && it.code == fault.code));
        let spot = at_directive
            .and_then(|it| it.spot(None))
            .or_else(|| places.spot_of(fault.code.as_ref()?))
            .or_else(|| [&launch, &mapped_at].into_iter().flatten().find_map(|it| it.spot(None)))?;
        let earlier_access = fault.other_code.as_ref().and_then(|code| places.spot_of(code));
        Some(Case {
            fault,
            spot: Spot { word: name.clone(), ..spot },
            earlier_access: earlier_access.map(|spot| Spot { word: name.clone(), ..spot }),
            name,
            launch,
            other: origin(fault.other_site),
            mapped_at,
            culprit: origin(fault.culprit),
        })
    }

    /// All reads of one stale array in one kernel have one cause and one cure.
    fn key(&self) -> impl Ord + use<> {
        let is_one_for_kernel =
            self.launch.is_some() && self.name.is_some() && self.fault.kind != FaultKind::Race;
        let line = (!is_one_for_kernel).then(|| (self.spot.file.clone(), self.spot.line));
        (self.fault.kind, self.name.clone(), self.launch.clone().filter(|_| is_one_for_kernel), line)
    }

    fn draft(self, count: u64) -> Draft {
        let wording = self.wording();
        let word = self.name.as_deref();
        let at = |origin: &Option<Origin>| origin.as_ref()?.spot(word);
        let is_pointers_fault = matches!(self.fault.kind, FaultKind::Unmapped | FaultKind::Unattached);
        let culprits_word = self.fault.culprit_name.as_deref().filter(|_| is_pointers_fault).or(word);
        let loop_spot =
            self.fault.loop_line.map(|line| Spot { line, column: None, word: None, ..self.spot.clone() });
        let is_mapped =
            !matches!(self.fault.kind, FaultKind::Unmapped | FaultKind::Race | FaultKind::Pending);
        let candidates = [
            (self.earlier_access.clone(), wording.earlier_access),
            (self.culprit.as_ref().and_then(|it| it.spot(culprits_word)), wording.culprit),
            (at(&self.other), wording.other),
            (at(&self.mapped_at).filter(|_| is_mapped), "it is put on the device here"),
            (loop_spot, "this declares the iterations independent"),
            (self.launch.as_ref().and_then(|it| it.spot(None)), "in this kernel"),
        ];
        let mut related: Vec<(Spot, String)> = Vec::new();
        for (spot, message) in candidates.into_iter().filter(|(_, message)| !message.is_empty()) {
            let Some(spot) = spot else { continue };
            let is_alike = |other: &Spot| {
                (&other.file, other.line, other.column) == (&spot.file, spot.line, spot.column)
            };
            if !is_alike(&self.spot) && !related.iter().any(|(other, _)| is_alike(other)) {
                related.push((spot, message.to_owned()));
            }
        }
        let times = if count > 1 { format!(" ({} times)", separated(count)) } else { String::new() };
        Draft {
            rule: wording.rule,
            is_hint: self.fault.kind == FaultKind::LeftMapped,
            spot: self.spot,
            message: wording.message + &times,
            help: Some(wording.help),
            related,
        }
    }
}

//! Merges the faults of all processes, and puts each into words with its cure.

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
struct Case<'a> {
    fault: &'a Fault,
    spot: Spot,
    name: Option<String>,
    earlier_access: Option<Spot>,
    launch: Option<Origin>,
    other: Option<Origin>,
    mapped_at: Option<Origin>,
    culprit: Option<Origin>,
}

struct Wording {
    rule: &'static str,
    message: String,
    help: String,
    /// What the earlier access, the culprit and the other site are to this fault.
    earlier_access: &'static str,
    culprit: &'static str,
    other: &'static str,
}

impl Wording {
    fn new(rule: &'static str, message: String, help: String) -> Wording {
        Wording { rule, message, help, earlier_access: "", culprit: "", other: "" }
    }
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
    fn key(&self) -> (FaultKind, Option<String>, Option<Origin>, Option<(std::path::PathBuf, usize)>) {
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

    fn variable(&self) -> String {
        self.name.as_ref().map_or("data".to_owned(), |name| format!("`{name}`"))
    }

    fn element(&self) -> String {
        self.name.as_ref().map_or("data".to_owned(), |name| format!("`{name}{}`", self.fault.subscripts))
    }

    /// A clause or directive for this variable, in the model that the program uses for it.
    fn spelt(&self, openacc: &str, openmp: &str) -> String {
        let origins = [&self.launch, &self.mapped_at, &self.culprit, &self.other];
        let is_openmp = origins.into_iter().flatten().next().is_some_and(Origin::is_openmp);
        let pattern = if is_openmp { openmp } else { openacc };
        format!("`{}`", pattern.replace('@', self.name.as_deref().unwrap_or("...")))
    }

    fn wording(&self) -> Wording {
        match self.fault.kind {
            FaultKind::ReadsStale
            | FaultKind::ReadsUnset
            | FaultKind::ReadsOverwritten
            | FaultKind::ReadsGarbage
            | FaultKind::ReadsDropped => self.bad_read(),
            FaultKind::PastSection | FaultKind::Unmapped | FaultKind::Undeclared | FaultKind::Unattached => {
                self.stray_access()
            }
            FaultKind::Pending | FaultKind::Race => self.conflict(),
            _ => self.bad_mapping(),
        }
    }

    fn bad_read(&self) -> Wording {
        let is_on_device = self.fault.is_on_device;
        let reader = match (is_on_device, &self.launch) {
            (false, _) => "the host",
            (true, Some(_)) => "the kernel",
            (true, None) => "the device",
        };
        let reads = format!("{reader} reads {}", self.element());
        let update_device = self.spelt("update device(@)", "target update to(@)");
        let update_host = self.spelt("update self(@)", "target update from(@)");
        let copy_in = self.spelt("copyin(@)", "map(to: @)");
        let copy_out = self.spelt("copyout(@)", "map(from: @)");
        match self.fault.kind {
            FaultKind::ReadsStale if is_on_device => Wording {
                earlier_access: "the host writes it here",
                ..Wording::new(
                    "stale-device-data",
                    format!("{reads}, which the host has changed since it went to the device"),
                    format!("add {update_device} after the host's write"),
                )
            },
            FaultKind::ReadsStale => Wording {
                earlier_access: "the device writes it here",
                ..Wording::new(
                    "stale-host-data",
                    format!("{reads}, whose newest value is on the device"),
                    format!("add {update_host} before this read"),
                )
            },
            FaultKind::ReadsUnset if is_on_device => Wording {
                earlier_access: "only the host's copy is set here",
                ..Wording::new(
                    "wrong-data-direction",
                    format!("{reads}, which has no value on the device"),
                    format!("map it with {copy_in}, or add {update_device} after the host has set it"),
                )
            },
            FaultKind::ReadsUnset => Wording::new(
                "stale-host-data",
                "the host reads memory that was allocated on the device".to_owned(),
                "copy it to the host's memory first".to_owned(),
            ),
            FaultKind::ReadsOverwritten => Wording {
                earlier_access: "the newest value was written here",
                culprit: "this transfer puts the older value over it",
                ..Wording::new(
                    "overwritten-data",
                    format!("{reads}, whose newest value a transfer has overwritten"),
                    "reverse that transfer, narrow it, or bring its source up to date before it".to_owned(),
                )
            },
            FaultKind::ReadsGarbage => Wording {
                earlier_access: "the host's value was set here",
                culprit: "this copies it from the device, where nothing has set it",
                ..Wording::new(
                    "overwritten-data",
                    format!("{reads}, which a transfer has filled with unset values"),
                    format!("send it first with {copy_in}, or copy back only the part that the kernels set"),
                )
            },
            _ => Wording {
                earlier_access: "the device writes it here",
                culprit: "it leaves the device here, and is not copied",
                ..Wording::new(
                    "wrong-data-direction",
                    format!("{reads}, whose newest value was lost when it left the device"),
                    format!("use {copy_out} where it leaves the device, or {update_host} before that"),
                )
            },
        }
    }

    fn stray_access(&self) -> Wording {
        let (verb, element) = (verb(self.fault.is_write), self.element());
        let holder = self.fault.culprit_name.as_ref().map(|name| format!(" through a pointer in `{name}`"));
        let holder = holder.unwrap_or_default();
        let culprit = "this maps the pointer, but not what it points to";
        match self.fault.kind {
            FaultKind::PastSection => Wording::new(
                "wrong-extent",
                format!("the kernel {verb} {element}, outside the section that is on the device"),
                "widen the section, or correct the loop's bounds".to_owned(),
            ),
            FaultKind::Undeclared => Wording::new(
                "missing-declare",
                format!("the kernel {verb} the global {}, which is not on the device", self.variable()),
                format!("add {} where it is defined", self.spelt("declare create(@)", "declare target(@)")),
            ),
            FaultKind::Unattached => Wording {
                culprit: "the pointer is mapped here",
                ..Wording::new(
                    "pointer-not-mapped",
                    format!(
                        "the kernel {verb} {element}{}, which holds the host's address on the device",
                        if holder.is_empty() { " through a pointer" } else { &holder }
                    ),
                    "map the structure first and its member afterwards, so that the pointer is attached"
                        .to_owned(),
                )
            },
            _ => Wording {
                culprit,
                ..Wording::new(
                    "pointer-not-mapped",
                    match self.name {
                        Some(_) => format!("the kernel {verb} {element}, which is not on the device"),
                        None => format!("the kernel {verb} memory that is not on the device{holder}"),
                    },
                    "name what the pointer points to in a data clause, with its bounds".to_owned(),
                )
            },
        }
    }

    fn bad_mapping(&self) -> Wording {
        let (variable, element) = (self.variable(), self.element());
        let exit_data = self.spelt("exit data delete(@)", "target exit data map(delete: @)");
        let last = if self.fault.subscripts.is_empty() || self.name.is_none() {
            String::new()
        } else {
            format!(", at {element}")
        };
        match self.fault.kind {
            FaultKind::NotPresent => Wording::new(
                "not-present",
                format!("{variable} is not on the device"),
                format!(
                    "put it there first, as with {}",
                    self.spelt("enter data copyin(@)", "target enter data map(to: @)")
                ),
            ),
            FaultKind::PartlyPresent => Wording {
                other: "this maps the part that is present",
                ..Wording::new(
                    "wrong-extent",
                    format!("{variable} is only partly on the device{last}"),
                    "map the whole of it the first time, or name only the part that is there".to_owned(),
                )
            },
            FaultKind::SectionTooLong => Wording::new(
                "wrong-extent",
                format!("the section of {variable} runs past the end of its memory{last}"),
                "shorten the section; in C and C++ its second number is a length, and not the last index"
                    .to_owned(),
            ),
            FaultKind::FreedWhileMapped => Wording::new(
                "exit-after-free",
                format!("{variable} is freed while it is on the device"),
                format!(
                    "put {exit_data} before this, or a later allocation at its address will count as present"
                ),
            ),
            _ => Wording::new(
                "unbalanced-data",
                format!("{variable} is still on the device when the program ends"),
                format!("add {exit_data} after its last use"),
            ),
        }
    }

    fn conflict(&self) -> Wording {
        let Fault { is_write, other_is_write, .. } = *self.fault;
        let (element, others_verb) = (self.element(), verb(other_is_write));
        let earlier_access = if other_is_write { "the other write" } else { "the other read" };
        if self.fault.kind == FaultKind::Race {
            let message = format!("this iteration {} {element}, which another {others_verb}", verb(is_write));
            let help =
                "use a reduction or an atomic, give each iteration its own copy, or run the loop in order";
            return Wording {
                earlier_access,
                ..Wording::new("loop-carried-dependence", message, help.to_owned())
            };
        }
        let is_transfer = self.spot.column.is_none() && self.launch.is_none();
        let access = match (is_transfer, self.fault.is_on_device) {
            (true, _) => "this transfer moves".to_owned(),
            (false, true) => format!("the kernel {}", verb(is_write)),
            (false, false) => format!("the host {}", verb(is_write)),
        };
        Wording {
            earlier_access,
            other: "this may still be running",
            ..Wording::new(
                "async-without-wait",
                format!("{access} {element} while pending work {others_verb} it"),
                self.spelt("wait", "taskwait") + " first, or order the two with a queue or a dependence",
            )
        }
    }
}

fn verb(is_write: bool) -> &'static str {
    if is_write { "writes" } else { "reads" }
}

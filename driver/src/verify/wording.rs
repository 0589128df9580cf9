//! Puts each kind of fault into words, with its rule and its cure.

use super::faults::Case;
use super::places::Origin;
use super::records::{Fault, FaultKind};

pub(super) struct Wording {
    pub(super) rule: &'static str,
    pub(super) message: String,
    pub(super) help: String,
    /// What the earlier access, the culprit and the other site are to this fault.
    pub(super) earlier_access: &'static str,
    pub(super) culprit: &'static str,
    pub(super) other: &'static str,
}

impl Wording {
    fn new(rule: &'static str, message: String, help: String) -> Wording {
        Wording { rule, message, help, earlier_access: "", culprit: "", other: "" }
    }
}

impl Case<'_> {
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
        let section = if self.fault.needs_section { "[start:length]" } else { "" };
        let variable = self.name.as_ref().map_or("...".to_owned(), |name| format!("{name}{section}"));
        format!("`{}`", pattern.replace('@', &variable))
    }

    /// `addition` is the cure if the program has no update that is too short.
    fn widen_or(&self, addition: String) -> String {
        if self.other.is_some() { format!("widen that update, or {addition}") } else { addition }
    }

    pub(super) fn wording(&self) -> Wording {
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
            FaultKind::RemovedWhilePending => self.early_removal(),
            _ => self.bad_mapping(),
        }
    }

    fn bad_read(&self) -> Wording {
        const TOO_SHORT: &str = "this update left that element out";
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
                other: TOO_SHORT,
                ..Wording::new(
                    "stale-device-data",
                    format!("{reads}, which the host has changed since it went to the device"),
                    self.widen_or(format!("add {update_device} after the host's write")),
                )
            },
            FaultKind::ReadsStale => Wording {
                earlier_access: "the device writes it here",
                other: TOO_SHORT,
                ..Wording::new(
                    "stale-host-data",
                    format!("{reads}, whose newest value is on the device"),
                    self.widen_or(format!("add {update_host} before this read")),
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
                other: "this maps only one element, past the end of the array",
                ..Wording::new(
                    "pointer-not-mapped",
                    match self.name {
                        Some(_) => format!("the kernel {verb} {element}, which is not on the device"),
                        None => format!("the kernel {verb} memory that is not on the device{holder}"),
                    },
                    match self.other {
                        Some(_) => "give that clause a section, such as `[0:n]` in place of `[n]`",
                        None => "name what the pointer points to in a data clause, with its bounds",
                    }
                    .to_owned(),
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

    fn early_removal(&self) -> Wording {
        let (variable, others_verb) = (self.variable(), verb(self.fault.other_is_write));
        Wording {
            earlier_access: "it is used here",
            other: "this may still be running",
            ..Wording::new(
                "async-without-wait",
                format!("{variable} leaves the device while a pending kernel {others_verb} it"),
                "`wait` before the data region ends, or give `exit data` the kernel's queue".to_owned(),
            )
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

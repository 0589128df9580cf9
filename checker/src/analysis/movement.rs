//! What a data clause does, in the same terms for both models.

use accinst_grammars::Model;
use accinst_grammars::program::{Clause, Directive};
use accinst_grammars::tables::LeafName;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Movement {
    pub(crate) to_device: bool,
    pub(crate) to_host: bool,
    /// Whether it copies even when the data is on the device already.
    pub(crate) is_always: bool,
    /// Whether it makes no copy of its own, but relies on one.
    pub(crate) needs_present: bool,
    pub(crate) is_zeroed: bool,
    /// Whether it deals in addresses, so that what the name stands for is unknown.
    pub(crate) is_address: bool,
    /// Whether it gives the host code in its region the address on the device.
    pub(crate) uses_device_address: bool,
}

pub(crate) fn movement(directive: &Directive, clause: &Clause) -> Option<Movement> {
    let is_update = directive.is(LeafName::Update) || directive.is(LeafName::TargetUpdate);
    let is_always =
        is_update || clause.modifiers().iter().any(|modifier| modifier.word.starts_with("always"));
    let needs_present = is_update || clause.has_modifier("present");
    let base =
        Movement { is_always, needs_present, is_zeroed: clause.has_modifier("zero"), ..Movement::default() };
    let moves = |to_device, to_host| Some(Movement { to_device, to_host, ..base });
    match (directive.model, clause.name.as_str()) {
        (Model::OpenAcc, "copy") => moves(true, true),
        (Model::OpenAcc, "copyin" | "device") => moves(true, false),
        (Model::OpenAcc, "copyout" | "host") => moves(false, true),
        (Model::OpenAcc, "self") if is_update => moves(false, true),
        (Model::OpenAcc, "create" | "delete") => moves(false, false),
        (Model::OpenAcc, "present") => Some(Movement { needs_present: true, ..base }),
        (Model::OpenMp, "to") if is_update => moves(true, false),
        (Model::OpenMp, "from") => moves(false, true),
        (Model::OpenMp, "map") if clause.has_modifier("to") => moves(true, false),
        (Model::OpenMp, "map") if clause.has_modifier("from") => moves(false, true),
        (Model::OpenMp, "map")
            if ["alloc", "release", "delete", "storage"].iter().any(|it| clause.has_modifier(it)) =>
        {
            moves(false, false)
        }
        (Model::OpenMp, "map") => {
            moves(!directive.is(LeafName::TargetExitData), !directive.is(LeafName::TargetEnterData))
        }
        (_, "use_device" | "use_device_ptr" | "use_device_addr") => {
            Some(Movement { is_address: true, uses_device_address: true, ..base })
        }
        (
            _,
            "no_create" | "deviceptr" | "attach" | "detach" | "device_resident" | "link" | "is_device_ptr"
            | "has_device_addr",
        ) => Some(Movement { is_address: true, ..base }),
        _ => None,
    }
}

impl Movement {
    pub(crate) fn describe(self) -> &'static str {
        match (self.to_device, self.to_host) {
            _ if self.is_address => "used through its device address",
            (true, true) => "copied to the device and back",
            (true, false) => "copied to the device, and not back",
            (false, true) => "copied back from the device, and not to it",
            (false, false) if self.needs_present => "on the device already",
            (false, false) => "allocated on the device, and never copied",
        }
    }
}

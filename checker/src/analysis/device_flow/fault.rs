//! What a walk finds, and which of that is sure enough to report.

use accinst_grammars::program::Name;
use rustc_hash::FxHashSet;

use super::objects::ObjectId;
use super::{Satisfied, Time, Walk};
use crate::analysis::whole::{ProcedureId, Spot};

#[derive(Clone)]
pub(crate) struct Fault<'a> {
    pub(crate) kind: FaultKind<'a>,
    /// The variable, as the procedure of `at` names it.
    pub(crate) name: String,
    pub(crate) at: Spot<'a>,
    /// The write, the clause or the directive that leads to it.
    pub(crate) cause: Option<Spot<'a>>,
    pub(crate) mapped_at: Option<Spot<'a>>,
    /// The calls on the way to it, from the innermost.
    pub(crate) calls: Vec<Spot<'a>>,
    pub(crate) is_acc: bool,
    /// The time of the innermost condition on it.
    pub(super) guard: Time,
    pub(super) procedure: ProcedureId,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum FaultKind<'a> {
    StaleOnHost,
    StaleOnDevice,
    /// With the clause that brings nothing back, or `None` for a scalar that no clause names.
    NotCopiedBack(Option<Spot<'a>>),
    NotCopiedIn,
    /// A copy from the device replaces what only the host has.
    OverwritesHost,
    /// The same for the elements that a kernel has left out.
    OverwritesRest,
    OverwritesDevice,
    /// With the directive that would wait.
    StillQueued(&'a Name),
    /// A data region ends, and copies back what a queue still writes.
    EndsTooSoon(&'a Name),
    AfterShutdown,
    NotPresent,
    /// A kernel goes through a pointer to data that is not on the device.
    PointerNotMapped,
    PastSection,
    PastArray,
    ElementPastArray,
    PartlyPresent,
    ExitAfterFree,
    FreedWhileMapped,
    /// A loop's callee copies it on each pass.
    CopiedEachPass,
    NeverUsed,
    /// With the number of iterations.
    FewGangs(i64),
}

#[derive(Default)]
pub(super) struct Log<'a> {
    pub(super) faults: Vec<Fault<'a>>,
    pub(super) satisfied: Satisfied<'a>,
    /// The procedures that test which copy they see, and so rely on the copies differing.
    pub(super) probing: FxHashSet<ProcedureId>,
    /// The copies that were made only because nothing held the data on the device.
    pub(super) transfers: Vec<Transfer<'a>>,
}

pub(super) struct Transfer<'a> {
    pub(super) object: ObjectId,
    pub(super) fault: Fault<'a>,
}

impl<'a> Fault<'a> {
    pub(super) fn identity(&self) -> (FaultKind<'a>, Spot<'a>) {
        (self.kind, self.at)
    }

    /// Whether it would be none if the host and the device had one memory.
    fn is_about_copies(&self) -> bool {
        use FaultKind::*;
        !matches!(self.kind, StillQueued(_) | NotCopiedBack(None) | FewGangs(_))
    }
}

impl<'a> Walk<'_, 'a> {
    pub(super) fn new_fault(&self, kind: FaultKind<'a>, name: String, at: Spot<'a>) -> Fault<'a> {
        Fault {
            kind,
            name,
            at,
            cause: None,
            mapped_at: None,
            calls: self.frames.iter().rev().filter_map(|frame| frame.call).collect(),
            is_acc: self.part().is_acc,
            guard: self.guard,
            procedure: self.frame().procedure,
        }
    }

    pub(super) fn report(&mut self, fault: Fault<'a>) {
        let has_one_memory = self.frames.iter().any(|frame| self.whole.part(frame.file).has_unified_memory);
        if !(has_one_memory && fault.is_about_copies()) {
            self.log.faults.push(fault);
        }
    }
}

/// The faults of all the walks, each once.
pub(super) fn sifted(logs: Vec<Log>) -> Vec<Fault> {
    use FaultKind::*;
    let satisfied: Satisfied = logs.iter().flat_map(|log| &log.satisfied).copied().collect();
    let mut faults = Vec::new();
    for log in logs {
        let is_probed =
            |fault: &Fault| log.probing.contains(&fault.procedure) && !matches!(fault.kind, StillQueued(_));
        faults.extend(log.faults.iter().filter(|fault| !is_probed(fault)).cloned());
    }
    let late_exits: FxHashSet<Spot> =
        faults.iter().filter(|it| it.kind == ExitAfterFree).filter_map(|it| it.cause).collect();
    let (mut places, mut causes) = (FxHashSet::default(), FxHashSet::default());
    faults.retain(|fault| {
        let is_excused = match fault.kind {
            // A flag may keep just the callers that have not mapped it from this code.
            NotPresent | PointerNotMapped => fault.guard > 0 && satisfied.contains(&fault.at),
            NeverUsed | FewGangs(_) => satisfied.contains(&fault.at),
            FreedWhileMapped => late_exits.contains(&fault.at),
            _ => false,
        };
        let is_new_cause = |cause| causes.insert((fault.name.clone(), cause));
        !is_excused && places.insert(fault.at) && fault.cause.is_none_or(is_new_cause)
    });
    faults
}

//! The behaviours of a project's files, linked into one program.

mod calls;
mod globals;
mod reach;
mod threads;

use std::path::Path;

use accinst_grammars::Span;
use accinst_grammars::program::Name;
pub(crate) use calls::Callee;
use fixedbitset::FixedBitSet;
pub(crate) use globals::{Global, GlobalId};
pub(crate) use reach::Reach;
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use threads::Stored;

use super::behaviour::{Call, DeviceStep, Part, Procedure, Step, Variable, VariableId};

pub(crate) type FileId = usize;
pub(crate) type ProcedureId = usize;

/// A place in any file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spot<'a> {
    pub(crate) file: &'a Path,
    pub(crate) span: &'a Span,
}

impl PartialEq for Spot<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.span, other.span)
    }
}

impl Eq for Spot<'_> {}

impl std::hash::Hash for Spot<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.span, state)
    }
}

pub(crate) struct Whole<'a> {
    pub(crate) files: Vec<(&'a Path, &'a Part)>,
    pub(crate) procedures: Vec<Linked<'a>>,
    pub(crate) globals: Vec<Global<'a>>,
    /// Whether the program may have files that are not among these.
    pub(crate) is_partial: bool,
    /// The model whose directives are followed.
    pub(crate) is_acc: bool,
    /// Whether a mapper or an implicit call may map members that no step names.
    pub(crate) may_map_members: bool,
    /// Whether the end of a C++ object may wait for a device.
    pub(crate) destructors_may_wait: bool,
    /// For each file, what each of its variables is if it lasts for the whole run.
    global_ids: Vec<Vec<Option<GlobalId>>>,
    /// For each file, what each of its calls leads to.
    callees: Vec<Vec<Callee>>,
    pub(crate) procedures_named: FxHashMap<&'a str, Vec<ProcedureId>>,
    pub(crate) globals_named: FxHashMap<Name, Vec<GlobalId>>,
    /// The globals from this one on have no declaration that is seen, so each may be any other of its name.
    pub(crate) first_unsure: GlobalId,
    /// The globals that a directive declares for the device.
    pub(crate) resident: FixedBitSet,
    pub(crate) everything: Reach,
    loose_names: FxHashSet<&'a str>,
}

pub(crate) struct Linked<'a> {
    pub(crate) file: FileId,
    pub(crate) procedure: &'a Procedure,
    /// Each with the kernel that it lies in.
    pub(crate) calls: Vec<(&'a Call, Option<&'a DeviceStep>)>,
    pub(crate) has_callers: bool,
    /// What it and all that it calls can get at.
    pub(crate) reach: Reach,
    pub(crate) step_count: usize,
}

impl<'a> Whole<'a> {
    pub(crate) fn link(files: Vec<(&'a Path, &'a Part)>, is_acc: bool, is_partial: bool) -> Whole<'a> {
        let mut whole = Whole {
            procedures: Vec::new(),
            globals: Vec::new(),
            is_partial,
            is_acc,
            may_map_members: files.iter().any(|(_, part)| part.has_mapper),
            destructors_may_wait: is_partial,
            global_ids: Vec::new(),
            callees: Vec::new(),
            procedures_named: FxHashMap::default(),
            globals_named: FxHashMap::default(),
            first_unsure: 0,
            resident: FixedBitSet::new(),
            everything: Reach::default(),
            loose_names: FxHashSet::default(),
            files,
        };
        for (file, (_, part)) in whole.files.iter().enumerate() {
            let bound = part.bindings.iter().map(|(_, procedure)| procedure);
            whole.loose_names.extend(part.loose_names.iter().chain(bound).map(Name::as_str));
            for procedure in &part.procedures {
                let (mut calls, mut step_count) = (Vec::new(), 0);
                procedure.visit(&mut |step, kernel| {
                    step_count += 1;
                    if let Step::Call(call) = step {
                        calls.push((&**call, kernel));
                    }
                });
                // Fortran's `solve` is C's `solve_`.
                let name = procedure.name.trim_end_matches('_');
                whole.procedures_named.entry(name).or_default().push(whole.procedures.len());
                let reach = Reach::default();
                whole.procedures.push(Linked {
                    file,
                    procedure,
                    calls,
                    has_callers: false,

                    reach,
                    step_count,
                });
            }
        }
        whole.link_globals();
        whole.link_calls();
        whole.find_reach();
        whole.destructors_may_wait |= whole.has_waiting_destructor();
        whole.doubt_implicit_mappings();
        whole.find_constants();
        whole
    }

    pub(crate) fn part(&self, file: FileId) -> &'a Part {
        self.files[file].1
    }

    pub(crate) fn spot(&self, file: FileId, span: &'a Span) -> Spot<'a> {
        Spot { file: self.files[file].0, span }
    }

    pub(crate) fn variable(&self, file: FileId, id: VariableId) -> &'a Variable {
        &self.part(file).variables[id as usize]
    }

    pub(crate) fn global_id(&self, file: FileId, id: VariableId) -> Option<GlobalId> {
        self.global_ids[file][id as usize]
    }

    pub(crate) fn callee(&self, file: FileId, call: &Call) -> &Callee {
        &self.callees[file][call.index]
    }

    /// Whether a procedure may be called in a way that is not followed, as through a pointer.
    pub(crate) fn may_have_unseen_callers(&self, id: ProcedureId) -> bool {
        let procedure = self.procedures[id].procedure;
        self.loose_names.contains(procedure.name.as_str()) || self.is_partial && !procedure.is_internal
    }
}

impl Procedure {
    /// Visits every step, with the kernel that it lies in.
    pub(crate) fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Step, Option<&'a DeviceStep>)) {
        self.steps.iter().for_each(|step| step.visit(None, visitor));
    }
}

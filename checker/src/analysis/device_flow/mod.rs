//! Follows what is on the device, where each variable's fresh copy is, and which queue still works on it.
//!
//! A walk runs the steps of a procedure and of all that it calls, with what is known in place of data.
//! Whatever an alias, a condition or a call that is not followed may have changed becomes unknown, and the
//! unknown is never reported. The same walk serves one function alone, and a whole program.

mod accesses;
mod budget;
mod calls;
mod clauses;
mod control;
mod directives;
mod extents;
mod fault;
mod forgetting;
mod objects;
mod pointers;
mod queues;
mod state;
mod values;

use std::cell::RefCell;

use accinst_grammars::Class;
pub(crate) use fault::{Fault, FaultKind};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::budget::Budget;
use self::objects::{ObjectId, Objects};
use self::state::State;
use super::Body;
use super::affine::Polynomial;
use super::behaviour::{Landing, Step, Target, VariableId};
use super::whole::{FileId, GlobalId, ProcedureId, Spot, Whole};

/// A moment of a walk. It only ever rises.
type Time = usize;

struct Walk<'w, 'a> {
    whole: &'w Whole<'a>,
    objects: Objects<'a>,
    state: State<'a>,
    frames: Vec<Frame<'a>>,
    side: Side<'a>,
    clock: Time,
    /// When the innermost condition that is not known began to decide whether this code runs.
    guard: Time,
    /// How many of the loops around are being run twice.
    repeats: usize,
    budget: Budget,
    /// How many calls have given the globals new values.
    unseen_calls: usize,
    global_values: RefCell<FxHashMap<GlobalId, Polynomial>>,
    /// Whether it is of one function, of whose callers and callees nothing is known.
    is_alone: bool,
    /// What the latest call has returned, if that is an address.
    result: Option<ObjectId>,
    log: fault::Log<'a>,
}

/// One call of a procedure.
struct Frame<'a> {
    procedure: ProcedureId,
    file: FileId,
    call: Option<Spot<'a>>,
    start: Time,
    /// The object of each variable that has been named so far.
    objects: FxHashMap<VariableId, ObjectId>,
    /// Whether the caller has given each parameter an argument, where that is known.
    given: FxHashMap<VariableId, bool>,
    /// The objects that end with it.
    own: Vec<ObjectId>,
    /// What its pointers lead to where that is not known, which any call may reach by another name.
    unsure: Vec<ObjectId>,
    /// What is known at the jumps that have not landed yet.
    pending: FxHashMap<Landing, State<'a>>,
    /// The pointer that holds what it returns.
    result: Option<ObjectId>,
    has_several_results: bool,
    /// Whether a procedure that it contains may have mapped variables that have no object yet.
    has_unseen_uses: bool,
}

#[derive(Clone, Copy)]
enum Side<'a> {
    Host,
    Device(accesses::Kernel<'a>),
    /// In a kernel that a condition may keep on the host.
    Either,
}

impl Body<'_> {
    pub(crate) fn uses_device(&self) -> bool {
        self.sites().any(|site| matches!(site.directive.class(), Some(Class::Compute | Class::Data)))
    }
}

impl<'a> Whole<'a> {
    /// The faults of the first procedure, whoever calls it and whatever its calls do.
    pub(crate) fn faults_of_first(&self) -> Vec<Fault<'a>> {
        fault::sifted(vec![Walk::run(self, 0, Budget::shared(self, &[0])(0), true)])
    }

    /// The faults on the way from each main program, and from each procedure that nothing here calls.
    pub(crate) fn device_faults(&self) -> Vec<Fault<'a>> {
        let is_root = |&id: &ProcedureId| {
            !self.procedures[id].has_callers && self.procedures[id].reach.has_own_directives
        };
        let roots: Vec<ProcedureId> = (0..self.procedures.len()).filter(is_root).collect();
        let budget = Budget::shared(self, &roots);
        fault::sifted(roots.par_iter().map(|&root| Walk::run(self, root, budget(root), false)).collect())
    }
}

impl<'w, 'a> Walk<'w, 'a> {
    fn run(whole: &'w Whole<'a>, root: ProcedureId, budget: Budget, is_alone: bool) -> fault::Log<'a> {
        let is_main = whole.procedures[root].procedure.is_main;
        let mut walk = Walk {
            whole,
            objects: Objects::default(),
            state: State::new(whole, is_main && !is_alone),
            frames: Vec::new(),
            side: Side::Host,
            clock: 1,
            guard: 0,
            repeats: 0,
            budget,
            unseen_calls: 0,
            global_values: RefCell::default(),
            is_alone,
            result: None,
            log: fault::Log::default(),
        };
        walk.frames.push(Frame::new(whole, root, None, 0));
        walk.steps(&whole.procedures[root].procedure.steps);
        if walk.budget.is_exhausted() {
            // A later pass or call would have excused some of them.
            walk.log.faults.retain(|fault| fault.guard == 0);
        }
        walk.log
    }

    fn frame(&self) -> &Frame<'a> {
        self.frames.last().expect("a walk starts with a frame")
    }

    fn frame_mut(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("a walk starts with a frame")
    }

    fn spot(&self, span: &'a accinst_grammars::Span) -> Spot<'a> {
        self.whole.spot(self.frame().file, span)
    }

    fn part(&self) -> &'a super::behaviour::Part {
        self.whole.part(self.frame().file)
    }

    fn tick(&mut self) -> Time {
        self.clock += 1;
        self.clock
    }

    fn steps(&mut self, steps: &'a [Step]) {
        for step in steps {
            if self.budget.is_exhausted() {
                return;
            }
            // An address that a call returns into anything but a pointer is not followed.
            let takes_result = matches!(step, Step::Point(it) if matches!(it.target, Target::Result));
            self.result.take_if(|_| !takes_result).into_iter().for_each(|address| self.lose(address));
            match step {
                Step::Landing(landing) => self.land(*landing),
                Step::LoopHead => self.loop_head(),
                _ if self.state.is_dead => {}
                Step::Access(touch) => self.access(touch),
                Step::Set(place, value) => self.set_value(place, value),
                Step::Point(pointing) => self.point(pointing),
                Step::Allocate(allocation) => self.allocate(allocation),
                Step::Free(place, span) => self.free(place, span),
                Step::Lose(place) => self.lose_place(place),
                Step::Call(call) => self.call(call),
                Step::Device(step) => self.device_step(step),
                Step::OnEitherSide(steps) => self.on_either_side(steps),
                Step::Choice(arms) => self.choice(arms),
                Step::Loop(repeated) => self.repetition(repeated),
                Step::Jump(landing) => self.jump(*landing),
                Step::Stop => self.state.is_dead = true,
                Step::WaitForAll => self.wait_for_all(),
                Step::Destroy if self.whole.destructors_may_wait => self.wait_for_all(),
                Step::Destroy => {}
                Step::Unknown => self.unknown_statement(),
                Step::Skipped(names) => self.skipped_text(names),
            }
        }
    }
}

impl<'a> Frame<'a> {
    fn new(whole: &Whole, procedure: ProcedureId, call: Option<Spot<'a>>, start: Time) -> Frame<'a> {
        let (objects, given, pending) = Default::default();
        Frame {
            procedure,
            file: whole.file_of(procedure),
            call,
            start,
            objects,
            given,
            own: Vec::new(),
            unsure: Vec::new(),
            pending,
            result: None,
            has_several_results: false,
            has_unseen_uses: false,
        }
    }
}

/// The list items that some walk found on the device, or could not tell about.
type Satisfied<'a> = FxHashSet<Spot<'a>>;

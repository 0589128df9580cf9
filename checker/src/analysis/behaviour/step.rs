//! The steps of a procedure.

use accinst_grammars::Span;
use accinst_grammars::program::{Name, Operator};
use serde::{Deserialize, Serialize};

use super::VariableId;
use crate::analysis::Movement;

/// Where a jump goes. It is unique within its procedure.
pub(crate) type Landing = usize;

#[derive(Serialize, Deserialize)]
pub(crate) enum Step {
    Access(Box<Touch>),
    /// A number or a logical value is stored.
    Set(Place, Term),
    /// A pointer gets a target, or may: the type of a C member is not known.
    Point(Box<Pointing>),
    Allocate(Box<Allocation>),
    Free(Place, Span),
    /// It gets a name that is not followed.
    Lose(Place),
    Call(Box<Call>),
    Device(Box<DeviceStep>),
    /// Code that may run on the host or on the device.
    OnEitherSide(Vec<Step>),
    /// The first arm whose condition holds runs.
    Choice(Vec<(Term, Vec<Step>)>),
    Loop(Box<Repetition>),
    Jump(Landing),
    Landing(Landing),
    Stop,
    /// The end of a construct that may wait for tasks.
    WaitForAll,
    /// The end of a C++ object, whose destructor may wait.
    Destroy,
    /// A label that a later `goto` comes back to.
    LoopHead,
    /// A statement that may do anything.
    Unknown,
    /// Text that only other builds have, with the names in it.
    Skipped(Vec<Name>),
}

/// A variable, or a member of one.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Place {
    pub(crate) variable: VariableId,
    pub(crate) members: Vec<Name>,
    /// `a(i)%x`, which stands for the `x` of every element.
    pub(crate) is_of_element: bool,
}

/// An integer or logical expression. True is 1.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Term {
    Number(i64),
    Value(Place),
    Binary(Operator, Box<[Term; 2]>),
    /// Fortran's `present(x)`.
    IsGiven(VariableId),
    /// Any `sizeof`.
    ElementSize,
    Unknown,
}

/// The subscripts of one dimension. `None` is an end that is not spelt out.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Bounds {
    pub(crate) first: Option<Term>,
    pub(crate) last: Option<Term>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Touch {
    pub(crate) what: Touched,
    pub(crate) span: Span,
    /// Whether a flag decides if it happens.
    pub(crate) is_guarded: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Touched {
    pub(crate) place: Place,
    pub(crate) effect: Effect,
    /// Where each subscript starts. It is empty for a whole variable.
    pub(crate) starts: Vec<Start>,
    /// In a kernel, the subscripts that it surely takes.
    pub(crate) reach: Vec<Bounds>,
    /// `a == 1` on the host, or `a = 1` in a kernel. Together they ask whether memory is shared.
    pub(crate) may_probe: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Effect {
    Read,
    Write,
    /// `a = b` for an allocatable array, which may change its size.
    Replace,
    /// A read in a kernel that a store further down may come before.
    LateRead,
    /// A kernel stores a result in its own copy of a scalar.
    LostWrite,
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Start {
    Only(i64),
    /// A loop counts up from here.
    From(i64),
    /// A loop counts up from a variable.
    Somewhere,
    Unknown,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Pointing {
    pub(crate) pointer: Place,
    pub(crate) is_surely_pointer: bool,
    pub(crate) target: Target,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Target {
    Place(Place),
    /// What the call just before has returned.
    Result,
    Nothing,
    Unknown,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Allocation {
    pub(crate) place: Place,
    /// Empty if they are not known.
    pub(crate) bounds: Vec<Bounds>,
    /// Whether it gets values too, as from `calloc` or SOURCE.
    pub(crate) is_filled: bool,
    pub(crate) span: Span,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Repetition {
    pub(crate) header: Span,
    /// The variables whose values may differ from pass to pass.
    pub(crate) changed: Vec<VariableId>,
    pub(crate) steps: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Call {
    /// Its number among the calls of its file.
    pub(crate) index: usize,
    pub(crate) callee: CalleeName,
    /// What a method is called on.
    pub(crate) object: Option<Argument>,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) span: Span,
    /// Whether every call of its own procedure makes it, outside any construct.
    pub(crate) is_certain: bool,
    pub(crate) threads: Threads,
    /// Whether a `try` of its own procedure guards it.
    pub(crate) is_in_try: bool,
    /// The directive of the team that an exception from it would have to leave.
    pub(crate) left_by_throw: Option<Span>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum CalleeName {
    /// With the module or the class that has it, if that is known.
    Plain {
        name: Name,
        owner: Name,
        /// Whether a C prototype in the project's own files promises it.
        is_promised: bool,
    },
    /// With the C++ class of its object, if that is known.
    Method { name: Name, class: Name },
    /// Through a pointer, or with a procedure among the arguments.
    Indirect,
}

/// The threads that make a call.
#[derive(Serialize, Deserialize)]
pub(crate) enum Threads {
    /// Those that called its own procedure.
    Callers,
    /// Several at once, under this directive.
    AtOnce(Span),
    /// Some of a team, or of a construct that is not seen.
    OfTeam,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Argument {
    pub(crate) keyword: Name,
    pub(crate) place: Option<Place>,
    /// `a(1, k)`, `a + k` or `&a[k]`.
    pub(crate) is_part: bool,
    /// Whether C's `&` stands before it.
    pub(crate) is_address: bool,
    /// Whether it is a scalar or an object that all the threads which make the call share.
    pub(crate) is_shared: bool,
    /// The `private` clause that has made it, if nothing has given it a value yet.
    pub(crate) unset_by: Option<Span>,
    pub(crate) value: Term,
    pub(crate) span: Span,
}

/// A directive that works on a device, on its data or on its queues.
#[derive(Serialize, Deserialize)]
pub(crate) struct DeviceStep {
    pub(crate) kind: DeviceStepKind,
    pub(crate) span: Span,
    /// Whether it acts on the device that the others do.
    pub(crate) condition: Term,
    pub(crate) items: Vec<DataItem>,
    pub(crate) queue: Option<Queue>,
    /// The queues that it waits for first. `Unknown` stands for all.
    pub(crate) waits: Vec<Term>,
    pub(crate) steps: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum DeviceStepKind {
    Kernel {
        /// `default(present)`.
        needs_present: bool,
        /// The iterations that its gangs share, if longer loops may lie inside each.
        gangs: Option<Term>,
    },
    /// `data` or `target data`.
    Region,
    /// `host_data`.
    Addresses,
    Enter,
    Exit,
    Update,
    Wait,
    Shutdown,
    OtherDevice,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct DataItem {
    pub(crate) place: Place,
    pub(crate) movement: Movement,
    /// Empty for the whole variable.
    pub(crate) section: Vec<Bounds>,
    pub(crate) span: Span,
    pub(crate) clause: Span,
    /// Whether it may be one of several pieces, or otherwise is not the variable's data as a whole.
    pub(crate) is_unclear: bool,
    /// Whether it seems to count on a caller having mapped it.
    pub(crate) may_be_held: bool,
    /// `finalize`, or `map(delete: ...)`.
    pub(crate) is_final: bool,
    /// Whether it does nothing if the data is not on the device.
    pub(crate) is_optional: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Queue {
    /// `None` for `async` alone and for `nowait`.
    pub(crate) number: Option<Term>,
    pub(crate) clause: Span,
    /// The directive that would wait for it.
    pub(crate) wait: Name,
}

impl Step {
    /// Visits it and every step inside it, with the kernel that each lies in.
    pub(crate) fn visit<'a>(
        &'a self,
        kernel: Option<&'a DeviceStep>,
        visitor: &mut impl FnMut(&'a Step, Option<&'a DeviceStep>),
    ) {
        visitor(self, kernel);
        match self {
            Step::Choice(arms) => arms.iter().flat_map(|arm| &arm.1).for_each(|it| it.visit(kernel, visitor)),
            Step::OnEitherSide(steps) => steps.iter().for_each(|it| it.visit(kernel, visitor)),
            Step::Loop(repeated) => repeated.steps.iter().for_each(|it| it.visit(kernel, visitor)),
            Step::Device(device) => {
                let own = matches!(device.kind, DeviceStepKind::Kernel { .. }).then_some(&**device);
                device.steps.iter().for_each(|it| it.visit(kernel.or(own), visitor))
            }
            _ => {}
        }
    }

    /// The places that it names itself.
    pub(crate) fn places(&self) -> Vec<&Place> {
        match self {
            Step::Access(touch) => vec![&touch.what.place],
            Step::Set(place, _) | Step::Free(place, _) | Step::Lose(place) => vec![place],
            Step::Point(pointing) => match &pointing.target {
                Target::Place(target) => vec![&pointing.pointer, target],
                _ => vec![&pointing.pointer],
            },
            Step::Allocate(allocation) => vec![&allocation.place],
            Step::Call(call) => call.places().collect(),
            Step::Device(device) => device.items.iter().map(|item| &item.place).collect(),
            _ => Vec::new(),
        }
    }
}

impl Call {
    /// Empty for a method, and for a call through a pointer.
    pub(crate) fn name(&self) -> &str {
        if let CalleeName::Plain { name, .. } = &self.callee { name } else { "" }
    }

    /// What it passes, with its object.
    pub(crate) fn places(&self) -> impl Iterator<Item = &Place> {
        self.arguments.iter().chain(&self.object).flat_map(|it| &it.place)
    }
}

impl Term {
    pub(crate) fn binary(operator: Operator, left: Term, right: Term) -> Term {
        let is_logical = matches!(operator, Operator::And | Operator::Or);
        match (&left, &right) {
            (Term::Unknown, _) | (_, Term::Unknown) if !is_logical => Term::Unknown,
            _ => Term::Binary(operator, Box::new([left, right])),
        }
    }
}

impl Effect {
    pub(crate) fn may_write(self) -> bool {
        matches!(self, Effect::Write | Effect::Replace | Effect::Unknown)
    }
}

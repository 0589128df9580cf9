//! The steps that time each kind of construct, in neither language's spelling.

use accinst_grammars::tables::LeafName;
use accinst_grammars::{Directive, Extent, LoopCost};

use crate::clauses::{self, Order};
use crate::context::is_scheduling_point;
use crate::marks::Mark;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Start,
    Stop,
    /// The task that runs this code waits from here to the stop.
    Wait,
    /// Opens a block whose only use is to hold steps.
    OpenBlock,
    CloseBlock,
    Order(Order),
    Launch,
    /// Opens a block that declares the task's handle.
    DeclareTask,
    ReleaseTask,
    Create,
    Run,
    CreateAndRun,
    /// Opens a block, and takes the enclosing untied task off the thread.
    Pause,
    Resume,
    StartFunction,
    /// Ends the IF construct that a one-line IF became.
    EndIf,
    Mark(Mark),
    /// Tells what the loop after it is about to do.
    Work(Box<LoopCost>),
}

/// The steps before a directive, after it, at the end of its code, and after the whole construct.
#[derive(Default)]
pub(crate) struct Probes {
    pub(crate) before: Vec<Step>,
    pub(crate) head: Vec<Step>,
    pub(crate) tail: Vec<Step>,
    pub(crate) after: Vec<Step>,
}

pub(crate) struct Setting {
    pub(crate) is_fortran: bool,
    /// Whether a block can declare a variable.
    pub(crate) has_block: bool,
    pub(crate) is_in_timed_untied_task: bool,
    pub(crate) orders: Vec<Order>,
}

/// Whether steps can go between the directive and its code, and at the end of that code.
pub(crate) fn has_inside(extent: &Extent) -> bool {
    !extent.tail.is_empty() && extent.head != extent.end
}

impl Probes {
    pub(crate) fn new(directive: &Directive, extent: &Extent, setting: Setting) -> Probes {
        let mut probes = Probes::default();
        // Fortran needs a BLOCK for the interface that takes an address.
        let is_address = |order: &Order| matches!(order, Order::Address { .. });
        let orders: Vec<Order> =
            setting.orders.into_iter().filter(|it| setting.has_block || !is_address(it)).collect();
        let needs_interface = setting.is_fortran && orders.iter().any(is_address);
        let orders = orders.into_iter().map(Step::Order);

        if directive.has(LeafName::Task) {
            probes.tail.push(Step::Stop);
            if setting.has_block && clauses::captures_by_value(directive) {
                probes.before.extend([Step::DeclareTask].into_iter().chain(orders).chain([Step::Create]));
                probes.head.push(Step::Run);
                probes.after.push(Step::ReleaseTask);
            } else {
                probes.head.push(Step::CreateAndRun);
            }
        } else {
            probes.before.push(Step::Start);
            probes.after.push(Step::Stop);
            if ["taskwait", "taskyield"].iter().any(|name| directive.has(name))
                || directive.name().starts_with("omp taskloop")
            {
                probes.before.push(Step::Wait);
            }
            if clauses::is_launch(directive) {
                probes.before.extend(
                    needs_interface
                        .then_some(Step::OpenBlock)
                        .into_iter()
                        .chain(orders)
                        .chain([Step::Launch]),
                );
                probes.before.extend(needs_interface.then_some(Step::CloseBlock));
            }
            if directive.has(LeafName::Taskgroup) && has_inside(extent) {
                probes.tail.push(Step::Wait);
            }
        }
        // The steps must leave a single statement, or a single BLOCK construct, after the directive.
        if extent.is_block_construct && !probes.tail.is_empty()
            || !setting.is_fortran && probes.tail == [Step::Wait]
        {
            probes.head.insert(0, Step::OpenBlock);
            probes.tail.push(Step::CloseBlock);
        }
        if setting.is_in_timed_untied_task && setting.has_block && is_scheduling_point(directive) {
            probes.before.push(Step::Pause);
            probes.after.insert(0, Step::Resume);
        }
        probes
    }
}

//! Which values a stretch of code may take from what ran before it.

use std::ops::Range;

use accinst_grammars::program::{Expr, ExprKind, FunctionKind, Shape, Storage, SymbolId};
use accinst_grammars::tables::LeafName;
use rustc_hash::FxHashSet;

use super::body::Use;
use super::{Body, EventKind, Mode, NodeId, NodeKind};

/// The node that holds all the others.
pub(super) const FUNCTION: NodeId = 0;

/// A variable is followed past this many of its uses, labels and cases. Beyond them its value is taken to be
/// needed, and not to be stored, which can only withhold a fix.
const MOST_STOPS: usize = 2048;

/// What has been stored on every path so far.
#[derive(Clone, Default)]
struct Stored<'a> {
    whole: FxHashSet<SymbolId>,
    parts: Vec<&'a Expr>,
}

/// A region that the walk is in.
struct Open<'a> {
    at_entry: Stored<'a>,
    /// For a choice, what all its arms so far have stored, and whether one of them is an `else`.
    by_all_arms: Option<Stored<'a>>,
    has_else: bool,
}

pub(crate) struct Flow {
    /// The variables that may be read before the code has given them a value.
    pub(crate) inherited: FxHashSet<SymbolId>,
    /// Those that are given one on every path.
    pub(crate) stored: FxHashSet<SymbolId>,
}

impl<'a> Body<'a> {
    /// Follows some events in order. `meaning` says what each use counts as, or that it is of no interest.
    pub(crate) fn flow(&self, events: Range<usize>, meaning: impl Fn(&Use) -> Option<Mode>) -> Flow {
        self.follow(events, None, meaning)
    }

    /// The flow of one variable, in a time that does not depend on the others, or `None` past `MOST_STOPS`.
    fn flow_of(
        &self,
        id: SymbolId,
        events: Range<usize>,
        meaning: impl Fn(&Use) -> Option<Mode>,
    ) -> Option<Flow> {
        let marks = &self.landmarks;
        let entries =
            [&marks.labels, &marks.cases].into_iter().flat_map(|it| it.within(events.clone())).copied();
        let uses = self.uses_of(id, events.clone()).map(|used| used.at);
        let stops = uses.chain(entries).chain(marks.jumps.first_in(events.clone()));
        let mut stops: Vec<usize> = stops.take(MOST_STOPS + 1).collect();
        if stops.len() > MOST_STOPS {
            return None;
        }
        let regions = self.regions_around(&stops);
        stops.extend(
            regions.into_iter().flat_map(|node| [self.extent(node).start, self.extent(node).end - 1]),
        );
        stops.retain(|at| events.contains(at));
        stops.sort_unstable();
        Some(self.follow(stops, Some(id), meaning))
    }

    /// The regions around some events. Of a choice, they include the first arm that holds none of the events,
    /// which stands for all such arms, and the last, which may be an `else`.
    fn regions_around(&self, events: &[usize]) -> FxHashSet<NodeId> {
        let mut regions = FxHashSet::default();
        for &at in events {
            self.around(self.events[at].node).take_while(|&node| regions.insert(node)).for_each(drop);
        }
        let is_arm = |&node: &NodeId| matches!(self.nodes[node].kind, NodeKind::Arm(_));
        let choices: FxHashSet<NodeId> =
            regions.iter().copied().filter(is_arm).map(|arm| self.nodes[arm].parent).collect();
        for choice in choices {
            let next_child =
                |&child: &NodeId| Some(self.nodes[child].end).filter(|&it| self.holds(choice, it));
            let mut arms = std::iter::successors(Some(choice + 1), next_child).filter(is_arm);
            let other = arms.find(|arm| !regions.contains(arm));
            let last = self.events[self.extent(choice).end - 2].node;
            regions.extend(other.into_iter().chain([last]));
        }
        regions
    }

    /// `only` is the one variable that is asked about, if there is just one.
    fn follow(
        &self,
        events: impl IntoIterator<Item = usize>,
        only: Option<SymbolId>,
        meaning: impl Fn(&Use) -> Option<Mode>,
    ) -> Flow {
        let (mut inherited, mut stored) = (FxHashSet::default(), Stored::default());
        let (mut open, mut at_first_jump) = (Vec::<Open>::new(), None);
        for at in events {
            let event = &self.events[at];
            match event.kind {
                EventKind::Enter => {
                    open.push(Open { at_entry: stored.clone(), by_all_arms: None, has_else: false })
                }
                EventKind::Leave => stored = self.leave(event.node, only, stored, &mut open),
                // A jump may arrive here with nothing stored.
                EventKind::Label => stored = Stored::default(),
                EventKind::Case => stored = open.last().map(|it| it.at_entry.clone()).unwrap_or_default(),
                EventKind::Jump(_) => _ = at_first_jump.get_or_insert_with(|| stored.whole.clone()),
                EventKind::Access(access) => {
                    let used = Use { at, node: event.node, access };
                    match meaning(&used) {
                        None | Some(Mode::Inquire) => {}
                        Some(Mode::Write) if self.is_whole(&used) => _ = stored.whole.insert(used.symbol),
                        Some(Mode::Write) => stored.parts.push(used.expr),
                        Some(_) => inherited.extend((!self.covers(&stored, &used)).then_some(used.symbol)),
                    }
                }
                _ => {}
            }
        }
        Flow { inherited, stored: at_first_jump.map(|early| &early & &stored.whole).unwrap_or(stored.whole) }
    }

    pub(super) fn is_whole(&self, used: &Use) -> bool {
        let is_full_section =
            |it: &Expr| matches!(it.kind, ExprKind::Section(_)) && it.children().next().is_none();
        let is_all_of_array = match &used.expr.kind {
            ExprKind::Index(base, subscripts) => {
                base.symbol().is_some() && subscripts.iter().all(is_full_section)
            }
            _ => false,
        };
        // A declaration's initial value is stored to no expression of its own.
        used.expr.symbol().is_some() || used.expr.root().is_none() || is_all_of_array
    }

    /// What is stored once a region has been left. It may not have run at all.
    fn leave(
        &self,
        node: NodeId,
        only: Option<SymbolId>,
        stored: Stored<'a>,
        open: &mut Vec<Open<'a>>,
    ) -> Stored<'a> {
        // The walk may have started inside it.
        let Some(own) = open.pop() else { return stored };
        match self.nodes[node].kind {
            NodeKind::Block(_) if own.has_else => own.by_all_arms.unwrap_or(stored),
            NodeKind::Block(_) => stored,
            NodeKind::Arm(arms) => {
                let Some(choice) = open.last_mut() else { return own.at_entry };
                choice.has_else |= arms.last().is_some_and(|arm| arm.condition.is_none());
                choice.by_all_arms = Some(match choice.by_all_arms.take() {
                    Some(earlier) => in_both(earlier, &stored),
                    None => stored,
                });
                own.at_entry
            }
            // A loop that fills an array is taken to run, and a loop's header always does.
            NodeKind::Loop(_) | NodeKind::LaterIndex(..) => {
                let is_index = |it: &Use| it.is_control && it.node == node && it.mode == Mode::Write;
                let mut whole = own.at_entry.whole;
                match only {
                    Some(id) => {
                        whole.extend(self.changes_of(id, self.extent(node)).find(is_index).map(|_| id))
                    }
                    None => whole.extend(self.uses_in(node).filter(is_index).map(|it| it.symbol)),
                }
                Stored { whole, parts: stored.parts }
            }
            NodeKind::Construct(it)
                if it.directive.has_any(&[LeafName::Simd, LeafName::Critical, LeafName::Atomic])
                    || it.directive.is(LeafName::Loop) =>
            {
                stored
            }
            _ => own.at_entry,
        }
    }

    /// Whether a read gets what has been stored. Elements are told apart only by the text of their
    /// subscripts.
    fn covers(&self, stored: &Stored, read: &Use) -> bool {
        let has_only_fixed_subscripts = |expr: &Expr| {
            !expr.any(&mut |part| {
                part.symbol().is_some_and(|id| id != read.symbol && self.program.constant(part).is_none())
            })
        };
        let is_sweep = |expr: &Expr| {
            !has_only_fixed_subscripts(expr)
                && expr.any(&mut |part| part.symbol().is_some_and(|id| self.is_inner_index(id, expr)))
        };
        let mut parts = stored.parts.iter().filter(|part| part.root() == Some(read.symbol));
        stored.whole.contains(&read.symbol)
            || parts.any(|part| {
                let is_read_in_full = is_sweep(read.expr) || read.expr.symbol().is_some();
                let is_filled_by_loop = is_sweep(part) && !self.has_outer_index(part);
                let is_filled_one_by_one = has_only_fixed_subscripts(part) && is_read_in_full;
                part.is_like(read.expr) || is_filled_by_loop || is_filled_one_by_one
            })
    }

    /// Whether a variable counts a loop around an expression, which no directive shares out.
    fn is_inner_index(&self, id: SymbolId, expr: &Expr) -> bool {
        let Some(loops) = self.loops_of.get(&id) else { return false };
        let mut around = self.around(self.node_at(expr.span.start));
        around.any(|node| loops.binary_search(&node).is_ok() && !self.is_shared_out(node))
    }

    fn has_outer_index(&self, expr: &Expr) -> bool {
        expr.any(&mut |part| {
            part.symbol().is_some_and(|id| self.loops_of.contains_key(&id) && !self.is_inner_index(id, expr))
        })
    }

    fn is_shared_out(&self, node: NodeId) -> bool {
        self.sites_around(node)
            .any(|site| self.nodes[site.id].associated.contains(&node) && !site.directive.is(LeafName::Simd))
    }

    /// The events that may follow a region before `scope` ends, in stretches that each run in order.
    pub(crate) fn events_after(&self, node: NodeId, scope: NodeId) -> Vec<Range<usize>> {
        let loops = self.between(self.nodes[node].parent, scope).filter(|&id| self.repeated(id).is_some());
        let next_rounds = loops.map(|id| self.nodes[id].events.start..self.nodes[node].events.start);
        next_rounds
            .chain(std::iter::once(self.nodes[node].events.end..self.nodes[scope].events.end))
            .collect()
    }

    /// Whether the value that a variable has at the end of a region may be used, here or in another function.
    pub(crate) fn is_needed_after(&self, id: SymbolId, node: NodeId) -> bool {
        let symbol = &self.program[id];
        let is_callers_scratch = symbol.storage == Storage::Parameter && symbol.shape != Shape::Scalar;
        let ends_with_program = self.function.kind == FunctionKind::Main && symbol.owner == self.index;
        let outlives_function = !(self.is_own_local(id) || is_callers_scratch || ends_with_program);
        let meaning = |used: &Use| {
            let has_same_copy =
                self.copy_of(used.node, id).is_none_or(|it| it.node < node && self.holds(it.node, node));
            has_same_copy.then_some(used.mode)
        };
        let mut later = self.events_after(node, FUNCTION).into_iter();
        outlives_function
            || later
                .any(|events| self.flow_of(id, events, meaning).is_none_or(|it| it.inherited.contains(&id)))
    }

    /// Whether each iteration of a directive's loop gives the variable a value, or a value to some part of
    /// it.
    pub(crate) fn is_stored_in_each_iteration(&self, id: SymbolId, node: NodeId) -> bool {
        let Some(&innermost) = self.nodes[node].associated.last() else { return false };
        let flow = self.flow_of(id, self.iteration_of(innermost), |used| Some(used.mode));
        let is_unconditional_store =
            |used: Use| used.mode == Mode::Write && self.conditions(used.node, node).next().is_none();
        let is_array = self.program[id].shape == Shape::Array;
        flow.is_some_and(|it| it.stored.contains(&id))
            || is_array && self.changes_of(id, self.extent(node)).any(is_unconditional_store)
    }

    /// The events of a loop, without its own start and end.
    pub(super) fn iteration_of(&self, node: NodeId) -> Range<usize> {
        self.nodes[node].events.start + 1..self.nodes[node].events.end - 1
    }
}

fn in_both<'a>(mut one: Stored<'a>, other: &Stored<'a>) -> Stored<'a> {
    one.whole.retain(|id| other.whole.contains(id));
    one.parts.retain(|part| other.parts.iter().any(|it| it.is_like(part)));
    one
}

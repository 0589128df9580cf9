//! One function as a tree of regions and a list of what happens in them, in the order that it happens.

use std::cell::OnceCell;
use std::ops::Range;

use accinst_grammars::Span;
use accinst_grammars::program::{
    Arm, Construct, Directive, Expr, ExprKind, Function, Jump, Loop, Name, Program, Shape, Storage, SymbolId,
    SymbolKind,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::index::{Index, Landmarks};
use super::races::{Conflict, Synchronisation};
use super::{Race, Site, Unit, trace};
use crate::Options;

/// Regions are numbered in source order, so those inside one follow it.
pub(crate) type NodeId = usize;

pub(crate) struct Body<'a> {
    pub(crate) unit: &'a Unit<'a>,
    pub(crate) program: &'a Program,
    pub(crate) function: &'a Function,
    pub(super) index: usize,
    pub(crate) nodes: Vec<Node<'a>>,
    pub(crate) events: Vec<Event<'a>>,
    pub(crate) stray_ends: Vec<&'a Directive>,
    /// The region that declares each automatic or static local.
    pub(super) declarations: FxHashMap<SymbolId, NodeId>,
    /// The loops that count with each variable.
    pub(super) loops_of: FxHashMap<SymbolId, Vec<NodeId>>,
    /// The variables whose storage has, or may have, another name too.
    pub(crate) aliased: FxHashSet<SymbolId>,
    /// The region of each label, unless several have its name.
    pub(super) labels: FxHashMap<&'a Name, Option<NodeId>>,
    pub(crate) landmarks: Landmarks,
    pub(super) lookups: Index<'a>,
    pub(super) synchronisation: OnceCell<Synchronisation>,
    pub(super) constructs: Vec<NodeId>,
    pub(super) races: OnceCell<Vec<Race<'a>>>,
    pub(super) conflicts: OnceCell<Vec<Conflict>>,
}

pub(crate) struct Node<'a> {
    pub(crate) kind: NodeKind<'a>,
    /// The root is its own parent.
    pub(crate) parent: NodeId,
    pub(crate) span: Span,
    pub(crate) events: Range<usize>,
    /// One past its last descendant.
    pub(crate) end: NodeId,
    /// For a construct, the loops that it governs, from the outermost.
    pub(crate) associated: Vec<NodeId>,
}

#[derive(Clone, Copy)]
pub(crate) enum NodeKind<'a> {
    /// The function, or a named block or choice.
    Block(Option<&'a Name>),
    Construct(&'a Construct),
    Loop(&'a Loop),
    /// The index at this position of a DO CONCURRENT or a FORALL. The loop's own region stands for the first.
    LaterIndex(&'a Loop, usize),
    /// The statements of a DO CONCURRENT or a FORALL that has this mask.
    Masked(&'a Expr),
    /// One arm of a choice, with all the arms up to and including itself.
    Arm(&'a [Arm]),
    /// The part of an expression that only runs on this condition.
    Guarded(&'a Expr),
    Switch(&'a Expr),
    /// Code that a directive which is not seen may govern.
    Hidden,
}

pub(crate) struct Event<'a> {
    pub(crate) kind: EventKind<'a>,
    pub(crate) node: NodeId,
    pub(crate) span: &'a Span,
}

#[derive(Clone, Copy)]
pub(crate) enum EventKind<'a> {
    Access(Access<'a>),
    /// A call of anything but a function that is known to do nothing to its arguments or to the runtime.
    Call {
        name: &'a str,
        callee: &'a Expr,
        arguments: &'a [Expr],
    },
    Jump(&'a Jump),
    /// A label that a `goto` may reach.
    Label,
    Case,
    /// The objects and the options of ALLOCATE.
    Allocate(&'a [Expr]),
    Free(&'a Expr),
    /// Fortran's `pointer => target`.
    Associate {
        pointer: &'a Expr,
        target: &'a Expr,
    },
    /// A statement that may do anything.
    Opaque,
    Enter,
    Leave,
}

#[derive(Clone, Copy)]
pub(crate) struct Access<'a> {
    pub(crate) symbol: SymbolId,
    /// The whole designator, or the name in a declaration.
    pub(crate) expr: &'a Expr,
    pub(crate) mode: Mode,
    /// What a plain assignment stores.
    pub(crate) value: Option<&'a Expr>,
    /// The assignment that it is the target of, if that reads the target too.
    pub(crate) update: Option<&'a Expr>,
    /// Whether a loop's header makes it.
    pub(crate) is_control: bool,
    /// Whether it is an operand of `==` or `!=`.
    pub(crate) is_compared: bool,
    /// Whether it is the result of a `reduction` or `lastprivate` clause, stored at the construct's end.
    pub(crate) is_result: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    Write,
    /// Passed to something that may read or write it.
    Escape,
    /// Only its size or its address is looked at.
    Inquire,
    /// Named in text that was not understood.
    Mention,
}

impl<'a> Access<'a> {
    pub(super) fn of(symbol: SymbolId, expr: &'a Expr, mode: Mode) -> Access<'a> {
        let (value, update) = (None, None);
        Access { symbol, expr, mode, value, update, is_control: false, is_compared: false, is_result: false }
    }
}

impl Mode {
    pub(crate) fn may_write(self) -> bool {
        matches!(self, Mode::Write | Mode::Escape | Mode::Mention)
    }

    pub(crate) fn is_plain(self) -> bool {
        matches!(self, Mode::Read | Mode::Write)
    }
}

/// An access with its place in the order of events.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub(crate) at: usize,
    pub(crate) node: NodeId,
    pub(crate) access: Access<'a>,
}

impl<'a> std::ops::Deref for Use<'a> {
    type Target = Access<'a>;

    fn deref(&self) -> &Access<'a> {
        &self.access
    }
}

impl<'a> Body<'a> {
    pub(crate) fn new(unit: &'a Unit<'a>, index: usize) -> Body<'a> {
        let mut body = Body {
            unit,
            program: unit.program,
            function: &unit.program.functions[index],
            index,
            nodes: Vec::new(),
            events: Vec::with_capacity(128),
            stray_ends: Vec::new(),
            declarations: FxHashMap::default(),
            loops_of: FxHashMap::default(),
            aliased: FxHashSet::default(),
            labels: FxHashMap::default(),
            landmarks: Landmarks::default(),
            lookups: Index::default(),
            synchronisation: OnceCell::new(),
            constructs: Vec::new(),
            races: OnceCell::new(),
            conflicts: OnceCell::new(),
        };
        trace::record(&mut body);
        body
    }

    pub(crate) fn options(&self) -> &'a Options {
        self.unit.file.options
    }

    pub(crate) fn quote(&self, span: &Span) -> String {
        self.unit.file.quote(span)
    }

    /// A variable's name as its declaration spells it.
    pub(crate) fn name(&self, symbol: SymbolId) -> String {
        let (symbol, written) = (&self.program[symbol], self.quote(&self.program[symbol].span));
        if written.eq_ignore_ascii_case(&symbol.name) { written } else { symbol.name.to_string() }
    }

    pub(crate) fn is_fortran(&self) -> bool {
        self.program.language.is_fortran()
    }

    /// `node` and the regions around it, from the inside out.
    pub(crate) fn around(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&id| (id > 0).then(|| self.nodes[id].parent))
    }

    /// The regions around `node` that lie strictly inside `outer`.
    pub(crate) fn between(&self, node: NodeId, outer: NodeId) -> impl Iterator<Item = NodeId> {
        self.around(node).take_while(move |&id| id > outer)
    }

    pub(crate) fn holds(&self, outer: NodeId, inner: NodeId) -> bool {
        (outer..self.nodes[outer].end).contains(&inner)
    }

    pub(crate) fn site(&self, id: NodeId) -> Option<Site<'_, 'a>> {
        let NodeKind::Construct(construct) = self.nodes[id].kind else { return None };
        Some(Site { body: self, id, construct, directive: &construct.directive })
    }

    pub(crate) fn sites(&self) -> impl Iterator<Item = Site<'_, 'a>> {
        self.constructs.iter().filter_map(|&id| self.site(id))
    }

    /// The constructs inside a region, without the region itself.
    pub(crate) fn sites_in(&self, node: NodeId) -> impl Iterator<Item = Site<'_, 'a>> {
        let later = &self.constructs[self.constructs.partition_point(|&id| id <= node)..];
        later.iter().take_while(move |&&id| self.holds(node, id)).filter_map(|&id| self.site(id))
    }

    pub(crate) fn sites_around(&self, node: NodeId) -> impl Iterator<Item = Site<'_, 'a>> {
        self.around(node).filter_map(|id| self.site(id))
    }

    pub(crate) fn has_construct(&self, node: NodeId) -> bool {
        self.sites_in(node).next().is_some()
    }

    pub(crate) fn events_in(&self, node: NodeId) -> &[Event<'a>] {
        &self.events[self.nodes[node].events.clone()]
    }

    pub(crate) fn uses(&self, events: Range<usize>) -> impl Iterator<Item = Use<'a>> {
        events.filter_map(|at| match self.events[at] {
            Event { kind: EventKind::Access(access), node, .. } => Some(Use { at, node, access }),
            _ => None,
        })
    }

    pub(crate) fn uses_in(&self, node: NodeId) -> impl Iterator<Item = Use<'a>> {
        self.uses(self.nodes[node].events.clone())
    }

    /// Whether a region holds a call or a statement whose effects are unknown.
    pub(crate) fn has_unknown_effects(&self, node: NodeId) -> bool {
        self.landmarks.calls.any_in(self.extent(node)) || self.landmarks.opaque.any_in(self.extent(node))
    }

    /// Whether an include or a macro in the function may be a directive that opens or closes a construct.
    pub(crate) fn may_hide_directives(&self, events: Range<usize>) -> bool {
        self.is_fortran() && self.landmarks.opaque.any_in(events)
    }

    /// Whether a line of the function was meant as a directive and is none, which explains other faults
    /// there.
    pub(crate) fn has_sentinel_typo(&self) -> bool {
        let (typos, span) = (self.unit.file.sentinel_typos(), &self.function.span);
        let first = typos.partition_point(|typo| typo.span.start < span.start);
        typos.get(first).is_some_and(|typo| span.contains(&typo.span.start))
    }

    /// The conditions that decide whether `node` runs, inside `outer`.
    pub(crate) fn conditions(&self, node: NodeId, outer: NodeId) -> impl Iterator<Item = &'a Expr> {
        self.between(node, outer).flat_map(|id| {
            let (arms, single): (&[Arm], _) = match self.nodes[id].kind {
                NodeKind::Arm(arms) => (arms, None),
                NodeKind::Guarded(condition) | NodeKind::Masked(condition) | NodeKind::Switch(condition) => {
                    (&[], Some(condition))
                }
                _ => (&[], None),
            };
            arms.iter().rev().filter_map(|arm| arm.condition.as_ref()).chain(single)
        })
    }

    /// Whether a region holds a choice with so many arms that their conditions are not weighed.
    pub(super) fn has_long_choice(&self, node: NodeId) -> bool {
        self.landmarks.late_arms.any_in(self.extent(node))
    }

    /// Whether two regions lie in different arms of one choice.
    pub(crate) fn exclude_each_other(&self, one: NodeId, other: NodeId) -> bool {
        let arm =
            |node: NodeId, apart: NodeId| self.around(node).take_while(|&id| !self.holds(id, apart)).last();
        match (arm(one, other).map(|id| self.nodes[id].kind), arm(other, one).map(|id| self.nodes[id].kind)) {
            (Some(NodeKind::Arm(a)), Some(NodeKind::Arm(b))) => std::ptr::eq(&a[0], &b[0]),
            _ => self.around(one).find(|&id| self.holds(id, other)).is_some_and(|common| {
                // The cases may lie in the switch itself, or in one region inside it.
                let is_switch = |id: NodeId| matches!(self.nodes[id].kind, NodeKind::Switch(_));
                is_switch(common) || is_switch(self.nodes[common].parent)
            }),
        }
    }

    /// The regions that a jump from `node` goes to. For `break` and `continue`, that is the loop itself.
    pub(crate) fn targets(&self, jump: &Jump, node: NodeId) -> Vec<NodeId> {
        let enclosing = |name: &Option<Name>, takes_switch: bool| {
            self.around(node).find(|&id| match (self.nodes[id].kind, name) {
                (NodeKind::Loop(it), _) => name.is_none() || it.name == *name,
                (NodeKind::Block(own), Some(name)) => own == Some(name),
                (NodeKind::Switch(_), _) => takes_switch,
                _ => false,
            })
        };
        match jump {
            Jump::Return(_) => vec![0],
            Jump::Break(name) => enclosing(name, true).into_iter().collect(),
            Jump::Continue(name) => enclosing(name, false).into_iter().collect(),
            Jump::GoTo(labels, _) => labels.iter().filter_map(|label| *self.labels.get(label)?).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether a `try` that starts inside a region guards an offset.
    pub(crate) fn is_in_try(&self, offset: usize, outer: NodeId) -> bool {
        let (blocks, region) = (&self.program.try_blocks, &self.nodes[outer].span);
        let later = &blocks[blocks.partition_point(|block| block.end <= offset)..];
        later
            .iter()
            .take_while(|it| it.end <= region.end)
            .any(|it| (region.start..=offset).contains(&it.start))
    }

    /// The `throw` statements that nothing inside a region catches.
    pub(crate) fn uncaught_throws(&self, node: NodeId) -> impl Iterator<Item = &Event<'a>> {
        let jumps = self.landmarks.jumps.within(self.extent(node)).iter().map(|&at| &self.events[at]);
        jumps.filter(move |event| {
            let is_throw = matches!(event.kind, EventKind::Jump(Jump::Stop)) && !self.is_fortran();
            is_throw && !self.is_in_try(event.span.start, node)
        })
    }

    pub(crate) fn is_pointer(&self, symbol: SymbolId) -> bool {
        self.program[symbol].shape == Shape::Pointer
    }

    /// Whether each call of the function has its own.
    pub(crate) fn is_own_local(&self, symbol: SymbolId) -> bool {
        let symbol = &self.program[symbol];
        symbol.kind == SymbolKind::Variable
            && symbol.owner == self.index
            && (symbol.storage == Storage::Automatic
                || symbol.storage == Storage::Parameter && !self.is_fortran() && !symbol.is_alias)
    }

    pub(crate) fn is_declared_in(&self, symbol: SymbolId, node: NodeId) -> bool {
        self.declarations.get(&symbol).is_some_and(|&place| self.holds(node, place))
    }

    /// Whether a loop inside `node` counts with the variable.
    pub(crate) fn is_index_in(&self, symbol: SymbolId, node: NodeId) -> bool {
        !self.loops_counting_with(symbol, node).is_empty()
    }

    /// Those loops, in order.
    pub(crate) fn loops_counting_with(&self, symbol: SymbolId, node: NodeId) -> &[NodeId] {
        let loops = self.loops_of.get(&symbol).map_or(&[][..], Vec::as_slice);
        let later = &loops[loops.partition_point(|&id| id < node)..];
        &later[..later.partition_point(|&id| self.holds(node, id))]
    }

    /// Whether part of an expression is not understood, or is an unseen name that looks like a macro.
    pub(crate) fn is_doubtful(&self, expr: &Expr) -> bool {
        expr.any(&mut |part| matches!(part.kind, ExprKind::Unknown(_)) || self.may_be_macro(part))
    }

    pub(crate) fn may_be_macro(&self, expr: &Expr) -> bool {
        expr.symbol().is_some_and(|id| {
            self.program[id].kind == SymbolKind::Unseen
                && self.program[id].may_be_hidden
                && self.unit.file.source.dialect().preprocessed
                && !self.quote(&expr.span).chars().any(char::is_lowercase)
        })
    }
}

//! Lookups into a function's events, so that a question about one variable or one construct does not read
//! them all. Each table is built when it is first asked for.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;

use accinst_grammars::program::{Clause, Expr, ExprKind, Operator, Storage, Symbol, SymbolId};
use rustc_hash::FxHashMap;

use super::body::Use;
use super::{Body, Event, EventKind, NodeId};

/// The places of some events in their function's list, in rising order.
#[derive(Default)]
pub(crate) struct Positions(Vec<usize>);

impl FromIterator<usize> for Positions {
    fn from_iter<I: IntoIterator<Item = usize>>(ascending: I) -> Positions {
        Positions(Vec::from_iter(ascending))
    }
}

impl Positions {
    pub(crate) fn push(&mut self, at: usize) {
        self.0.push(at);
    }

    pub(crate) fn within(&self, events: Range<usize>) -> &[usize] {
        let later = &self.0[self.0.partition_point(|&at| at < events.start)..];
        &later[..later.partition_point(|&at| at < events.end)]
    }

    pub(crate) fn first_in(&self, events: Range<usize>) -> Option<usize> {
        self.within(events).first().copied()
    }

    pub(crate) fn any_in(&self, events: Range<usize>) -> bool {
        self.first_in(events).is_some()
    }
}

/// Positions that are kept apart for each variable.
#[derive(Default)]
pub(crate) struct PositionsBySymbol(FxHashMap<SymbolId, Positions>);

impl PositionsBySymbol {
    pub(crate) fn push(&mut self, symbol: SymbolId, at: usize) {
        self.0.entry(symbol).or_default().push(at);
    }

    pub(crate) fn within(&self, symbol: SymbolId, events: Range<usize>) -> &[usize] {
        self.0.get(&symbol).map_or(&[], |positions| positions.within(events))
    }

    pub(crate) fn any_in(&self, symbol: SymbolId, events: Range<usize>) -> bool {
        !self.within(symbol, events).is_empty()
    }
}

impl<'a> FromIterator<Use<'a>> for PositionsBySymbol {
    fn from_iter<I: IntoIterator<Item = Use<'a>>>(uses: I) -> Self {
        let mut positions = PositionsBySymbol::default();
        uses.into_iter().for_each(|used| positions.push(used.symbol, used.at));
        positions
    }
}

/// A variable in the list of a clause.
pub(super) struct ListItem<'a> {
    construct: NodeId,
    symbol: SymbolId,
    pub(super) clause: &'a Clause,
    pub(super) expr: &'a Expr,
}

/// The events of each kind that a search stops at. They are noted as the function is recorded.
#[derive(Default)]
pub(crate) struct Landmarks {
    pub(crate) calls: Positions,
    pub(crate) jumps: Positions,
    pub(crate) labels: Positions,
    pub(crate) cases: Positions,
    pub(crate) opaque: Positions,
    /// The event after each call such as `omp_get_thread_num()`, which is no event itself.
    pub(super) thread_inquiries: Positions,
    /// The start of each arm that has `MOST_ARMS` before it.
    pub(super) late_arms: Positions,
    /// Each C++ variable that is declared with no value, after the event before it.
    pub(super) bare_declarations: Vec<(usize, SymbolId)>,
}

impl Landmarks {
    pub(super) fn note(&mut self, kind: &EventKind, at: usize) {
        match kind {
            EventKind::Call { .. } => self.calls.push(at),
            EventKind::Jump(_) => self.jumps.push(at),
            EventKind::Label => self.labels.push(at),
            EventKind::Case => self.cases.push(at),
            EventKind::Opaque => self.opaque.push(at),
            _ => {}
        }
    }
}

#[derive(Default)]
pub(super) struct Index<'a> {
    uses: OnceCell<PositionsBySymbol>,
    changes: OnceCell<PositionsBySymbol>,
    /// Sorted by construct and variable.
    list_items: OnceCell<Vec<ListItem<'a>>>,
    /// The innermost region from each offset up to the next.
    regions: OnceCell<BTreeMap<usize, NodeId>>,
    /// The data members of the file's classes, unless several of one name differ in type.
    members: OnceCell<FxHashMap<&'a str, Option<&'a Symbol>>>,
}

impl<'a> Body<'a> {
    pub(crate) fn positions(&self, is_wanted: impl Fn(&Event<'a>) -> bool) -> Positions {
        Positions((0..self.events.len()).filter(|&at| is_wanted(&self.events[at])).collect())
    }

    /// The positions of a region's events, from its `Enter` to its `Leave`.
    pub(crate) fn extent(&self, node: NodeId) -> Range<usize> {
        self.nodes[node].events.clone()
    }

    pub(crate) fn uses_of(&self, symbol: SymbolId, events: Range<usize>) -> impl Iterator<Item = Use<'a>> {
        let uses = self.lookups.uses.get_or_init(|| self.uses_in(0).collect());
        uses.within(symbol, events).iter().flat_map(|&at| self.uses(at..at + 1))
    }

    /// The uses that may write a variable.
    pub(crate) fn changes_of(&self, symbol: SymbolId, events: Range<usize>) -> impl Iterator<Item = Use<'a>> {
        let find = || self.uses_in(0).filter(|used| used.mode.may_write()).collect();
        let changes = self.lookups.changes.get_or_init(find);
        changes.within(symbol, events).iter().flat_map(|&at| self.uses(at..at + 1))
    }

    /// Where the clauses of a construct name a variable, in their order.
    pub(super) fn list_items(&self, construct: NodeId, symbol: SymbolId) -> &[ListItem<'a>] {
        let key = |item: &ListItem| (item.construct, item.symbol);
        let all = self.lookups.list_items.get_or_init(|| {
            let mut all = Vec::new();
            for site in self.sites() {
                for clause in &site.directive.clauses {
                    let item = |(symbol, expr)| ListItem { construct: site.id, symbol, clause, expr };
                    all.extend(clause.variables().map(item));
                }
            }
            all.sort_by_key(key);
            all
        });
        let later = &all[all.partition_point(|item| key(item) < (construct, symbol))..];
        &later[..later.partition_point(|item| key(item) == (construct, symbol))]
    }

    /// The declaration of the `x` of `this->x`, if the file has it.
    pub(super) fn own_member(&self, expr: &Expr) -> Option<&'a Symbol> {
        let ExprKind::Member(object, name) = &expr.kind else { return None };
        let ExprKind::Unary(Operator::Dereference, pointer) = &object.kind else { return None };
        pointer.symbol().filter(|&id| self.program[id].name == "this")?;
        let members = self.lookups.members.get_or_init(|| {
            let type_of = |it: &'a Symbol| (it.element, it.shape, it.type_name());
            let mut members = FxHashMap::default();
            for symbol in self.program.symbols.iter().filter(|it| it.storage == Storage::Member) {
                let known = members.entry(symbol.name.as_str()).or_insert(Some(symbol));
                *known = known.filter(|&other| type_of(other) == type_of(symbol));
            }
            members
        });
        *members.get(name.as_str())?
    }

    /// The innermost region that holds an offset.
    pub(crate) fn node_at(&self, offset: usize) -> NodeId {
        let owner = |regions: &BTreeMap<usize, NodeId>, offset: usize| {
            regions.range(..=offset).next_back().map_or(0, |(_, &id)| id)
        };
        let regions = self.lookups.regions.get_or_init(|| {
            // Each region is painted over those before it, which include all that are around it.
            let mut regions = BTreeMap::new();
            for (id, node) in self.nodes.iter().enumerate().filter(|(_, node)| !node.span.is_empty()) {
                regions.insert(node.span.end, owner(&regions, node.span.end));
                while let Some((&covered, _)) = regions.range(node.span.clone()).next() {
                    regions.remove(&covered);
                }
                regions.insert(node.span.start, id);
            }
            regions
        });
        owner(regions, offset)
    }
}

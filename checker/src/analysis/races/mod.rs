//! Data races, and what the ways of finding them share.

mod callees;
mod concurrent;
mod containers;
mod depend;
mod generators;
mod guards;
mod histograms;
mod iterations;
mod locks;
mod loops;
mod rows;
mod runners;
mod tasks;
mod team;

pub(super) use callees::SharedUpdate;
pub(crate) use concurrent::{Conflict, ConflictKind};
pub(super) use locks::Synchronisation;

use accinst_grammars::program::{Clause, Directive, Expr, ExprKind, Operator, SymbolId, SymbolKind, Type};
use accinst_grammars::tables::Items;
use accinst_grammars::tables::LeafName;
use accinst_grammars::{Language, Span};
use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::analysis::body::Use;
use crate::analysis::declared::Arrays;
use crate::analysis::{Body, Mode, NodeId, NodeKind, Site};

/// Pairs are only looked for among this many accesses to one variable, as their number is its square. What
/// excuses a pair is looked for among all the accesses, so the limit can only lose a finding.
const MOST_USES: usize = 64;

pub(crate) struct Race<'a> {
    pub(crate) kind: RaceKind,
    pub(crate) symbol: SymbolId,
    /// The access that is reported, and the one that it races with.
    pub(crate) span: Span,
    pub(crate) other: Option<Span>,
    /// Whether all of a variable is raced on, so that a clause can name it.
    pub(crate) is_whole: bool,
    /// The construct under which they run at once.
    pub(crate) construct: NodeId,
    pub(crate) directive: &'a Directive,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum RaceKind {
    /// With the operator, if a reduction can do it.
    Accumulation(Option<&'static str>),
    Temporary,
    InnerIndex,
    /// Each iteration stores a value that nothing in the loop reads.
    LastValue,
    /// With the distance in iterations.
    Carried(Option<i64>),
    /// A subscript leaves its row for that of another iteration.
    NextRow,
    /// With the `nowait` clause.
    AfterNowait(Span),
    NoBarrier,
    /// `distribute` ends in no barrier.
    AfterDistribute,
    /// Each access is in a `critical`, but their names differ.
    OtherCritical,
    /// `v.push_back(x)`.
    ContainerMethod,
    /// `m[key] = x`.
    MapSubscript,
    Sections,
    Tasks,
    /// A `critical` or a lock excludes the threads of one team only.
    AcrossTeams,
    InCallee,
}

/// What keeps other threads away from an access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Protection<'a> {
    None,
    /// A `critical` with this name.
    Critical(&'a str),
    Lock,
    Atomic,
    Full,
}

impl<'a> Body<'a> {
    pub(crate) fn races(&self) -> &[Race<'a>] {
        self.races.get_or_init(|| {
            let mut races = Vec::new();
            let mut waits = tasks::Waits::default();
            let arrays = Arrays::of(self);
            let unclear: FxHashSet<NodeId> =
                self.sites().filter(|&it| !is_clear(it)).map(|it| it.id).collect();
            for site in self.sites().filter(|site| site.is_known() && !self.has_long_choice(site.id)) {
                if !self.around(site.id).any(|id| unclear.contains(&id)) {
                    loops::find(site, &arrays, &mut races);
                    team::find(site, &mut races);
                    tasks::find(site, &mut waits, &mut races);
                }
            }
            let mut seen = FxHashSet::default();
            races.retain(|race| seen.insert((race.symbol, race.span.start)));
            races
        })
    }

    pub(super) fn protection(&self, node: NodeId, at: usize, region: NodeId) -> Protection<'a> {
        let mut found = Protection::None;
        for id in self.between(node, region) {
            match self.nodes[id].kind {
                NodeKind::Hidden => return Protection::Full,
                NodeKind::Construct(it)
                    if it.directive.has(LeafName::Ordered) || !it.directive.is_whole() =>
                {
                    return Protection::Full;
                }
                NodeKind::Construct(it) if it.directive.has(LeafName::Atomic) => return Protection::Atomic,
                NodeKind::Construct(it) if it.directive.is(LeafName::Critical) => {
                    found = Protection::Critical(it.directive.argument().map_or("", |name| &name.word));
                }
                _ => {}
            }
        }
        let is_locked = found == Protection::None && self.may_hold_lock(at, region);
        if is_locked { Protection::Lock } else { found }
    }

    /// The plain reads and writes in a region, in order, for each variable that it writes.
    pub(super) fn written_in(
        &self,
        region: NodeId,
        mut is_wanted: impl FnMut(&Use<'a>) -> bool,
    ) -> Vec<Vec<Use<'a>>> {
        let mut uses: Vec<Use> = self
            .uses_in(region)
            .filter(|it| it.mode != Mode::Inquire && !(it.is_result && it.node == region))
            .collect();
        uses.sort_by_key(|used| used.symbol);
        let groups = uses
            .chunk_by(|a, b| a.symbol == b.symbol)
            .filter(|group| group.iter().any(|it| it.mode == Mode::Write));
        groups.map(|group| group.iter().filter(|it| is_wanted(it)).copied().collect()).collect()
    }

    /// Whether the file shows all there is to know of the variable, or of the `x` of `this->x[i]`.
    pub(super) fn is_seen_variable(&self, used: &Use) -> bool {
        let mut parts = std::iter::successors(Some(used.expr), |part| part.children().next());
        let symbol = parts.find_map(|part| self.own_member(part)).unwrap_or(&self.program[used.symbol]);
        symbol.kind == SymbolKind::Variable && !symbol.may_be_hidden
    }

    /// Whether an operator that the program defines, or an atomic type, may stand behind a store.
    pub(super) fn may_be_overloaded(&self, used: &Use) -> bool {
        if let Some(member) = self.own_member(used.expr) {
            return member.element == Type::Record;
        }
        let is_record = self.program[used.symbol].element == Type::Record;
        let has_atomics =
            || {
                let text = self.unit.file.source.text();
                *self.unit.file.has_atomic_types.get_or_init(|| {
                    ["atomic<", "_Atomic", "atomic_int"].iter().any(|it| text.contains_str(it))
                })
            };
        match used.expr.symbol() {
            Some(_) => {
                is_record
                    && !self.is_fortran()
                    && (self.program.language == Language::Cpp || used.update.is_some())
            }
            None => is_record && !self.is_fortran() && has_atomics(),
        }
    }

    /// The operator with which a reduction would do an update.
    pub(super) fn reduction_operator(&self, write: &Use) -> Option<&'static str> {
        if self.is_pointer(write.symbol) && write.expr.symbol().is_some() {
            return None;
        }
        let ExprKind::Assign(compound, target, value) = &write.update?.kind else { return Some("+") };
        let operator = match (compound, &value.kind) {
            (Some(operator), _) | (None, ExprKind::Binary(operator, ..)) => *operator,
            (None, ExprKind::Call(callee, _)) => return self.operator_of_function(callee.symbol()?),
            _ => return None,
        };
        fn is_operand(chain: &Expr, operator: Operator, target: &Expr) -> bool {
            let kin = |it: Operator| if it == Operator::Subtract { Operator::Add } else { it };
            match &chain.kind {
                ExprKind::Binary(own, left, right) if kin(*own) == kin(operator) => {
                    is_operand(left, operator, target)
                        || *own != Operator::Subtract && is_operand(right, operator, target)
                }
                _ => chain.is_like(target),
            }
        }
        (compound.is_some() || is_operand(value, operator, target)).then_some(())?;
        Some(match (operator, self.is_fortran()) {
            (Operator::Add | Operator::Subtract, _) => "+",
            (Operator::Multiply, _) => "*",
            (Operator::And, true) => ".and.",
            (Operator::Or, true) => ".or.",
            (Operator::And, false) => "&&",
            (Operator::Or, false) => "||",
            (Operator::BitAnd, _) => "&",
            (Operator::BitOr, _) => "|",
            (Operator::BitXor, _) => "^",
            _ => return None,
        })
    }
}

/// `x = 1` or `y = x`, where the file shows all there is to know of `x`, and no operator is overloaded.
fn is_seen_access(body: &Body, used: &Use) -> bool {
    used.mode.is_plain() && body.is_seen_variable(used) && !body.may_be_overloaded(used)
}

/// `max` if `test` picks `chosen` when that is the larger, as in `chosen > other`, and `min` for the smaller.
fn extreme(test: &Expr, chosen: &Expr, other: &Expr) -> Option<&'static str> {
    let ExprKind::Binary(operator, left, right) = &test.kind else { return None };
    let is_above = matches!(operator, Operator::Greater | Operator::GreaterOrEqual);
    let is_left = left.is_like(chosen) && right.is_like(other);
    let is_right = right.is_like(chosen) && left.is_like(other);
    let name = if is_above == is_left { "max" } else { "min" };
    (operator.is_order() && (is_left || is_right)).then_some(name)
}

/// Whether it is known what each clause names. A macro in a list of variables may stand for any of them.
fn is_clear(site: Site) -> bool {
    let is_unclear = |clause: &Clause| {
        let lists_variables = clause.spec.is_some_and(|spec| spec.takes.items == Items::Variables);
        let mut exprs = clause.items().iter().filter_map(|item| item.expr.as_ref());
        lists_variables
            && exprs.any(|it| matches!(it.kind, ExprKind::Unknown(_)) || site.body.may_be_macro(it))
    };
    site.directive.is_whole() && !site.clauses().any(is_unclear)
}

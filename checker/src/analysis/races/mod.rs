//! Data races, and what the ways of finding them share.

mod callees;
mod loops;
mod tasks;
mod team;

pub(super) use callees::SharedUpdate;

use accinst_grammars::program::{Clause, Directive, Expr, ExprKind, Operator, SymbolId, Type};
use accinst_grammars::tables::Items;
use accinst_grammars::{Language, Span};
use bstr::ByteSlice;

use crate::analysis::body::Use;
use crate::analysis::{Body, Event, EventKind, Mode, NodeId, NodeKind, Site};

/// Pairs are only looked for among this many accesses to one variable.
pub(super) const MOST_USES: usize = 64;

pub(crate) struct Race<'a> {
    pub(crate) kind: RaceKind,
    pub(crate) symbol: SymbolId,
    /// The access that is reported, and the one that it races with.
    pub(crate) span: Span,
    pub(crate) other: Option<Span>,
    /// Whether all of a variable is raced on, so that a clause can name it.
    pub(crate) is_whole: bool,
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
    /// With the `nowait` clause.
    AfterNowait(Span),
    NoBarrier,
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
    Full,
}

impl<'a> Body<'a> {
    pub(crate) fn races(&self) -> &[Race<'a>] {
        self.races.get_or_init(|| {
            let mut races = Vec::new();
            for site in self.sites().filter(|site| site.is_known()) {
                if self.sites_around(site.id).all(is_clear) {
                    loops::find(site, &mut races);
                    team::find(site, &mut races);
                    tasks::find(site, &mut races);
                }
            }
            let mut seen = rustc_hash::FxHashSet::default();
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
                    if it.directive.has_any(&["atomic", "ordered"]) || !it.directive.is_whole() =>
                {
                    return Protection::Full;
                }
                NodeKind::Construct(it) if it.directive.is("critical") => {
                    found = Protection::Critical(it.directive.argument().map_or("", |name| &name.word));
                }
                _ => {}
            }
        }
        let may_lock = |event: &Event| match event.kind {
            EventKind::Call { name, .. } => {
                name.is_empty()
                    || ["lock", "mutex", "sem_", "acquire"].iter().any(|it| {
                        name.to_ascii_lowercase().replace("block", "").replace("clock", "").contains(it)
                    })
            }
            EventKind::Access(access) => access.mode == Mode::Mention,
            EventKind::Opaque => true,
            _ => false,
        };
        let is_locked = found == Protection::None
            && self.events[self.nodes[region].events.start..at].iter().rev().take(2000).any(may_lock);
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
        groups
            .map(|group| group.iter().filter(|it| is_wanted(it)).take(MOST_USES).copied().collect())
            .collect()
    }

    /// Whether an operator that the program defines, or an atomic type, may stand behind a store.
    pub(super) fn may_be_overloaded(&self, used: &Use) -> bool {
        let is_record = self.program[used.symbol].element == Type::Record;
        let has_atomics = || {
            ["atomic<", "_Atomic", "atomic_int"]
                .iter()
                .any(|it| self.unit.file.source.text().contains_str(it))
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
            (None, ExprKind::Call(callee, _)) => {
                let name = &self.program[callee.symbol()?].name;
                return ["max", "min", "iand", "ior", "ieor"]
                    .into_iter()
                    .find(|it| name.to_ascii_lowercase().contains(it));
            }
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

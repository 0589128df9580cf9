//! Values that a construct stores in a copy of its own, and that the code after it expects in the original.

use accinst_grammars::program::{Expr, ExprKind, Operator, Shape, Storage, SymbolId, SymbolKind};
use accinst_grammars::tables::{ClauseName, LeafName};
use accinst_grammars::{Association, Span};
use rustc_hash::FxHashSet;

use super::body::Use;
use super::liveness::FUNCTION;
use super::sharing::Copy;
use super::{Attribute, Mode, NodeId, Reason, Site};

/// A variable is followed through this many of its uses before, in and after a construct. With more, its
/// value is taken to be meant.
const MOST_USES: usize = 64;

pub(crate) struct LostValue {
    pub(crate) symbol: SymbolId,
    pub(crate) store: Span,
    /// `None` where it is the caller that expects the value.
    pub(crate) read: Option<Span>,
}

/// What the original holds when the construct starts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Start {
    Nothing,
    /// `x = 0`.
    Literal,
    Computed,
}

impl<'a> Site<'_, 'a> {
    pub(crate) fn lost_values(self) -> Vec<LostValue> {
        let directive = self.directive;
        let may_copy = directive.association() == Association::Loop
            || self.starts_team()
            || directive.is(LeafName::Task)
            || directive.has_clause(ClauseName::Private);
        if !may_copy || !directive.is_whole() {
            return Vec::new();
        }
        let mut seen = FxHashSet::default();
        let stores = self.body.uses_in(self.id).filter(|used| used.mode == Mode::Write);
        stores.filter(|store| seen.insert(store.symbol)).filter_map(|store| self.lost_value(&store)).collect()
    }

    fn lost_value(self, store: &Use<'a>) -> Option<LostValue> {
        let (body, id) = (self.body, store.symbol);
        let symbol = &body.program[id];
        let is_array =
            symbol.kind == SymbolKind::Variable && symbol.shape == Shape::Array && !symbol.is_alias;
        let has_one_name = !symbol.may_be_hidden && !symbol.is_in_namelist && !body.aliased.contains(&id);
        (has_one_name && (is_array || body.is_plain_scalar(id))).then_some(())?;
        let copy =
            body.copy_of(self.id, id).filter(|copy| copy.node == self.id && self.discards(copy, id))?;
        let inside: Vec<Use> = body.uses_of(id, body.extent(self.id)).take(MOST_USES + 1).collect();
        (inside.len() <= MOST_USES && !inside.iter().any(|used| used.is_result)).then_some(())?;
        let original = body.copy_of(body.nodes[self.id].parent, id).map(|copy| copy.node);
        let lost = |read: Option<Span>| LostValue { symbol: id, store: store.expr.span.clone(), read };
        let is_index = store.is_control && body.is_index_in(id, self.id);
        let Some(read) = self.next_use(id, original).filter(|next| next.mode == Mode::Read) else {
            return (!is_array && !is_index && self.is_only_source_of_result(id)).then(|| lost(None));
        };
        // Nobody shares out work to compute `x = 3`.
        let is_result = |used: &Use| {
            let is_constant = used.value.is_some_and(is_literal) && !is_array;
            used.mode == Mode::Write && (!is_constant || body.conditions(used.node, self.id).next().is_some())
        };
        let has_result = inside.iter().any(is_result) && !is_unset_at_first(&copy, &inside);
        let is_expected = match self.start(id, original) {
            Start::Nothing => true,
            _ if is_index => true,
            // `if (x != 7) fail();` makes sure that the original has been left alone.
            _ if read.is_compared => false,
            // A temporary of the loop may be the result too, unless the 0 was meant for a sum that follows.
            Start::Literal if copy.attribute == Attribute::Private && !self.starts_update(&read) => {
                has_result
            }
            _ => has_result && is_never_read(&inside),
        };
        is_expected.then(|| lost(Some(read.expr.span.clone())))
    }

    /// Whether a variable is `intent(out)`, and nothing outside this construct may store to it.
    fn is_only_source_of_result(self, id: SymbolId) -> bool {
        let (body, own) = (self.body, self.body.extent(self.id));
        let is_stored_in = |events| body.changes_of(id, events).next().is_some();
        body.program[id].is_output
            && body.program[id].owner == body.index
            && !body.function.is_host
            && !body.landmarks.opaque.any_in(body.extent(FUNCTION))
            && !is_stored_in(0..own.start)
            && !is_stored_in(own.end..body.events.len())
    }

    /// Whether the original gets nothing from a copy when the construct ends.
    fn discards(self, copy: &Copy, id: SymbolId) -> bool {
        let directive = self.directive;
        let is_discarded = match copy.reason {
            Reason::Clause(_) => copy.attribute == Attribute::Private,
            Reason::Unshared => true,
            // Inside a kernel, or under `kernels`, the loop may run in order with the one index.
            Reason::LoopIndex if self.is_acc() => directive.has(LeafName::Parallel),
            // These give the original the index's last value.
            Reason::LoopIndex => !directive.has_any(&[LeafName::Simd, LeafName::Loop]),
            Reason::Declared | Reason::Scalar => false,
        };
        is_discarded && self.clauses_naming(id).all(|clause| clause.name == ClauseName::Private)
    }

    /// The next use after the construct, if it is of the original and nothing unseen can come between them.
    fn next_use(self, id: SymbolId, original: Option<NodeId>) -> Option<Use<'a>> {
        let body = self.body;
        let end = body.extent(self.id).end;
        let mut later = body.uses_of(id, end..body.extent(original.unwrap_or(FUNCTION)).end).take(MOST_USES);
        let next =
            later.find(|used| used.mode != Mode::Inquire).filter(|used| self.reaches(used, original))?;
        let marks = &body.landmarks;
        let is_broken = [&marks.jumps, &marks.labels, &marks.opaque].iter().any(|it| it.any_in(end..next.at));
        let may_be_set =
            (body.function.is_host || !body.is_own_local(id)) && marks.calls.any_in(end..next.at);
        (!is_broken && !may_be_set && !body.exclude_each_other(self.id, next.node)).then_some(next)
    }

    /// The first `s` of `s = s + a[i]`.
    fn starts_update(self, read: &Use) -> bool {
        let next = self.body.changes_of(read.symbol, read.at..self.body.events.len()).next();
        next.and_then(|it| it.update).is_some_and(|update| update.span.contains(&read.expr.span.start))
    }

    fn reaches(self, used: &Use, copy: Option<NodeId>) -> bool {
        self.body.copy_reached(used).map(|it| it.node) == copy
    }

    fn start(self, id: SymbolId, original: Option<NodeId>) -> Start {
        let body = self.body;
        let scope = original.unwrap_or(FUNCTION);
        let outermost_loop = body.between(self.id, scope).filter(|&it| body.repeated(it).is_some()).last();
        let end = outermost_loop.map_or(body.extent(self.id).start, |it| body.extent(it).end);
        let changes: Vec<Use> = body.changes_of(id, 0..end).take(MOST_USES + 1).collect();
        let may_be_set_unseen = body.program[id].storage != Storage::Automatic
            || !body.is_own_local(id)
            || body.landmarks.opaque.any_in(0..end)
            || body.function.is_host && body.landmarks.calls.any_in(0..end);
        if may_be_set_unseen || changes.len() > MOST_USES {
            return Start::Computed;
        }
        let is_outside = |used: &&Use| body.copy_reached(used).is_none_or(|it| body.holds(it.node, scope));
        let kind =
            |used: &Use| if used.value.is_some_and(is_literal) { Start::Literal } else { Start::Computed };
        changes.iter().filter(is_outside).map(kind).max().unwrap_or(Start::Nothing)
    }
}

/// `0`, `-1.0` or `.false.`.
pub(super) fn is_literal(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Unary(Operator::Subtract, inner) => is_literal(inner),
        kind => matches!(kind, ExprKind::Integer(_) | ExprKind::Real(_) | ExprKind::Literal),
    }
}

/// `private(s)` with `s += a[i]`, which is another rule's to report.
fn is_unset_at_first(copy: &Copy, uses: &[Use]) -> bool {
    copy.attribute == Attribute::Private && uses.first().is_some_and(|first| first.mode == Mode::Read)
}

/// `x = f(i)` or `x++`, with no other use of `x`.
fn is_never_read(uses: &[Use]) -> bool {
    let is_in_update = |read: &Use| {
        uses.iter().filter_map(|used| used.update).any(|update| update.span.contains(&read.expr.span.start))
    };
    uses.iter().all(|used| used.mode == Mode::Write || is_in_update(used))
}

//! Conflicts between the iterations of a DO CONCURRENT loop.
//!
//! It differs from a directive's loop in the variables that no locality spec names. Each iteration may use
//! such a variable as its own if it stores before it reads, which leaves it undefined after the loop.

use accinst_grammars::Span;
use accinst_grammars::program::{Expr, ExprKind, LocalityKind, Shape, SymbolId, Type};
use rustc_hash::FxHashSet;

use super::guards::Guards;
use super::iterations::Iterations;
use super::{MOST_USES, Protection, RaceKind, extreme};
use crate::analysis::affine::Frame;
use crate::analysis::body::Use;
use crate::analysis::declared::Arrays;
use crate::analysis::dependence::{Relation, members};
use crate::analysis::{Body, ConcurrentLoop, EventKind, Mode, NodeId};

pub(crate) struct Conflict {
    pub(crate) kind: ConflictKind,
    pub(crate) symbol: SymbolId,
    /// The access that is reported, and the one that it conflicts with.
    pub(crate) span: Span,
    pub(crate) other: Option<Span>,
    /// Whether it is on a variable and not on a component, so that a locality spec can name it.
    pub(crate) is_whole: bool,
    pub(crate) node: NodeId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ConflictKind {
    /// `a(i) = a(i - 1)`, which is a `Carried` or a `NextRow`.
    Dependence(RaceKind),
    /// `s = s + a(i)`, with the operator if `reduce` can do it.
    Accumulation(Option<&'static str>),
    /// `if (a(i) > 0) t = a(i); b(i) = t`.
    OptionalStore,
    /// `t = a(i); b(i) = t` under `shared(t)`.
    SharedTemporary,
    /// `work(:) = a(:, i); b(i) = sum(work)`, which is legal with no locality.
    ScratchArray,
    /// `last = a(i)`, of which the value is wanted after the loop.
    LastValue,
}

/// What is found, at which access, and the access that it conflicts with.
type Found = (ConflictKind, Span, Option<Span>);

struct Search<'b, 'a> {
    concurrent: ConcurrentLoop<'b, 'a>,
    iterations: Iterations<'b, 'a>,
    body: &'b Body<'a>,
}

impl<'a> Body<'a> {
    pub(crate) fn conflicts(&self) -> &[Conflict] {
        self.conflicts.get_or_init(|| {
            let (mut conflicts, arrays) = (Vec::new(), Arrays::of(self));
            for concurrent in self.concurrent_loops() {
                if !self.has_long_choice(concurrent.id) && !has_foreign_directive(concurrent) {
                    find(concurrent, &arrays, &mut conflicts);
                }
            }
            // The loops of a nest, and a directive on them, may all have the same fault.
            let mut seen: FxHashSet<_> = self.races().iter().map(|it| (it.symbol, it.span.start)).collect();
            conflicts.retain(|it| seen.insert((it.symbol, it.span.start)));
            conflicts
        })
    }
}

/// Whether a directive of the other model, such as an `atomic`, stands in the loop or just above it. The
/// program of that model judges the loop.
fn has_foreign_directive(concurrent: ConcurrentLoop) -> bool {
    let (body, foreign) = (concurrent.body, &concurrent.body.program.foreign);
    let own = &body.nodes[concurrent.id].span;
    let earlier = body.events[..body.extent(concurrent.id).start].iter().rev();
    let mut places =
        earlier.map(|it| if matches!(it.kind, EventKind::Leave) { it.span.end } else { it.span.start });
    let start = places.find(|&place| place < own.start).unwrap_or(0);
    foreign.get(foreign.partition_point(|it| it.start < start)).is_some_and(|it| it.start < own.end)
}

fn find<'b, 'a>(concurrent: ConcurrentLoop<'b, 'a>, arrays: &'b Arrays<'b, 'a>, found: &mut Vec<Conflict>) {
    let (body, region) = (concurrent.body, concurrent.id);
    let (frame, mut loops) = (Frame::new(body, region), concurrent.indices());
    loops.retain(|&id| frame.range(id).is_none_or(|range| range.count().is_none_or(|count| count > 1)));
    if loops.is_empty() {
        return;
    }
    let search = Search { concurrent, body, iterations: Iterations { body, region, loops, frame, arrays } };
    for uses in body.written_in(region, |used| search.is_common(used)) {
        // Each component of a record is reported once, as each variable is.
        let mut reported = Vec::new();
        for write in uses.iter().take(MOST_USES).filter(|used| used.mode == Mode::Write) {
            let component = members(write.expr);
            if !reported.contains(&component)
                && let Some((kind, span, other)) = search.conflict(write, &uses)
            {
                let (symbol, is_whole) = (write.symbol, component.is_empty());
                found.push(Conflict { kind, symbol, span, other, is_whole, node: region });
                reported.push(component);
            }
        }
    }
    found.extend(search.updates_in_callees());
}

fn place(used: &Use) -> Span {
    used.expr.span.clone()
}

impl<'a> Search<'_, 'a> {
    /// Whether all iterations reach one variable, and nothing says how they are to combine their values.
    fn is_common(&self, used: &Use) -> bool {
        let (body, concurrent) = (self.body, self.concurrent);
        let is_reduced = concurrent.spec_of(used.symbol).is_some_and(|it| it.kind == LocalityKind::Reduce);
        // `!$acc parallel loop reduction(+: s)` above the loop says what its author means.
        let is_copied_by_directive = body.copy_of(concurrent.id, used.symbol).is_some_and(|copy| {
            body.nodes[copy.node].associated.contains(&concurrent.id) && copy.is_by_clause()
        });
        let is_unsure = |part: &Expr| {
            body.may_be_macro(part) && part.symbol() == Some(used.symbol)
                || part
                    .symbol()
                    .is_some_and(|id| concurrent.declares(id) && body.program[id].is_associate_name)
        };
        concurrent.reaches_outside(used)
            && !is_reduced
            && !is_copied_by_directive
            && !used.is_result
            && (used.mode != Mode::Write || !used.expr.any(&mut { is_unsure }))
    }

    fn is_declared_shared(&self, symbol: SymbolId) -> bool {
        self.concurrent.spec_of(symbol).is_some_and(|spec| spec.kind == LocalityKind::Shared)
    }

    fn guards(&self, used: &Use<'a>) -> Guards<'_, 'a> {
        self.iterations.guards(used)
    }

    fn conflict(&self, write: &Use<'a>, uses: &[Use<'a>]) -> Option<Found> {
        let (body, iterations) = (self.body, &self.iterations);
        // Only pure procedures are called here, and they take no lock.
        let protection = body.protection(write.node, write.at, self.concurrent.id);
        // `p => a(:, i)` or `allocate (work(n))`, after which the name stands for other storage.
        let may_be_moved = |it: &Use| {
            let symbol = &body.program[it.symbol];
            let may_be_pointer =
                symbol.is_fortran_pointer || symbol.may_be_hidden || !members(it.expr).is_empty();
            !it.mode.is_plain() && may_be_pointer && !matches!(it.expr.kind, ExprKind::Index(..))
        };
        if !matches!(protection, Protection::None | Protection::Lock) || uses.iter().any(may_be_moved) {
            return None;
        }
        if iterations.frame.relate(write, write, &iterations.loops) == Some(Relation::Same) {
            let is_made_by_many = iterations.frame.has_seen_subscripts(write)
                && !self.guards(write).may_pick_one_iteration()
                && !self.concurrent.has_hidden_flow();
            return self.on_one_location(write, uses).filter(|_| is_made_by_many);
        }
        if iterations.is_histogram(write) && !self.is_set_before(write, uses) {
            return Some((ConflictKind::Accumulation(None), place(write), None));
        }
        let is_excused =
            |other: &Use<'a>, _: &RaceKind| self.may_be_coloured(write) || self.may_be_coloured(other);
        let (other, kind) =
            iterations.carried(write, uses, is_excused).or_else(|| self.read_in_full(write, uses))?;
        Some((ConflictKind::Dependence(kind), place(other), Some(place(write))))
    }

    /// A mask such as `red(i)` or `is_wet(i)`, whose iterations may never be neighbours.
    fn may_be_coloured(&self, used: &Use<'a>) -> bool {
        let is_flag = |test: &Expr| match test.kind {
            ExprKind::Binary(operator, ..) => {
                !operator.is_order() && self.body.type_of(test) != Type::Logical
            }
            ExprKind::Unary(..) => false,
            _ => true,
        };
        let facts = self.body.facts(used.node, self.concurrent.id);
        facts.iter().any(|it| is_flag(it.test) && !self.iterations.frame.is_fixed(it.test, used.node))
    }

    /// The `sum(a)` of `a(i) = a(i) / sum(a)`.
    fn read_in_full<'u>(&self, write: &Use<'a>, uses: &'u [Use<'a>]) -> Option<(&'u Use<'a>, RaceKind)> {
        let iterations = &self.iterations;
        let is_own_element = iterations.frame.relate(write, write, &iterations.loops) == Some(Relation::Own)
            && members(write.expr).is_empty()
            && self.is_always_made(write);
        let is_read_in_full =
            |it: &&Use<'a>| it.mode == Mode::Read && self.body.is_whole(it) && self.is_always_made(it);
        let is_ever_set_in_full = uses.iter().any(|it| it.mode.may_write() && self.body.is_whole(it));
        let read = uses.iter().find(is_read_in_full).filter(|_| is_own_element && !is_ever_set_in_full)?;
        Some((read, RaceKind::Carried(None)))
    }

    /// Whether no mask, condition or jump can keep an iteration from it.
    fn is_always_made(&self, used: &Use) -> bool {
        let (body, region) = (self.body, self.concurrent.id);
        body.conditions(used.node, region).next().is_none()
            && !body.landmarks.jumps.any_in(body.extent(region).start..used.at)
    }

    /// Whether an iteration may have given the variable a value of its own when it comes to a use.
    fn is_set_before(&self, used: &Use, uses: &[Use<'a>]) -> bool {
        let is_fresh_store = |it: &&Use| it.mode.may_write() && it.update.is_none() && may_overlap(it, used);
        // `do k = 1, n; if (k > 1) x = t; t = f(k); end do`, where the later store comes first.
        let may_wait_for = |store: &Use| {
            let block = self.concurrent.block();
            let is_inner_loop =
                |&id: &NodeId| self.body.repeated(id).is_some() && self.body.holds(id, store.node);
            let inner = self.body.between(used.node, block).filter(is_inner_loop).last();
            inner.is_some_and(|id| {
                self.body.conditions(used.node, id).next().is_some() || used.expr.symbol().is_none()
            })
        };
        uses.iter().filter(is_fresh_store).any(|store| store.at < used.at || may_wait_for(store))
    }

    /// Several iterations store to the same place.
    fn on_one_location(&self, write: &Use<'a>, uses: &[Use<'a>]) -> Option<Found> {
        let frame = &self.iterations.frame;
        let is_read_there = |it: &&Use<'a>| {
            it.mode == Mode::Read
                && members(it.expr) == members(write.expr)
                && (it.expr.is_like(write.expr) || frame.overlap(write, it))
        };
        let reads: Vec<&Use<'a>> = uses.iter().filter(is_read_there).take(MOST_USES).collect();
        match reads.first() {
            Some(first) if first.at < write.at && !self.is_set_before(first, uses) => self
                .on_inherited_value(write, &reads, uses)
                .filter(|_| !self.iterations.may_be_skipped(write)),
            _ => self.on_own_value(write, reads.iter().copied().find(|it| it.at > write.at), uses),
        }
    }

    /// An iteration reads the place before it stores there.
    fn on_inherited_value(&self, write: &Use<'a>, reads: &[&Use<'a>], uses: &[Use<'a>]) -> Option<Found> {
        let body = self.body;
        let updates = uses.iter().filter(|it| it.mode == Mode::Write && may_overlap(it, write)).count();
        let is_reducible = reads.len() <= updates;
        // `if (x > best) best = x`.
        let extreme =
            || extreme(body.conditions(write.node, self.concurrent.id).next()?, write.value?, write.expr);
        let operator = match (write.update, extreme()) {
            (Some(_), _) => body.reduction_operator(write),
            (None, Some(extreme)) => Some(extreme),
            (None, None) if self.stores_same_value(write) => return None,
            (None, None) => {
                return Some((
                    ConflictKind::Dependence(RaceKind::Carried(None)),
                    place(reads[0]),
                    Some(place(write)),
                ));
            }
        };
        Some((ConflictKind::Accumulation(operator.filter(|_| is_reducible)), place(write), None))
    }

    /// An iteration stores to the place before any `read` of it.
    fn on_own_value(&self, write: &Use<'a>, read: Option<&Use<'a>>, uses: &[Use<'a>]) -> Option<Found> {
        let (body, symbol) = (self.body, write.symbol);
        let is_only_store = uses.iter().filter(|it| it.mode.may_write()).count() == 1;
        let is_used_as_own =
            (read.is_some() || write.is_control) && !(is_only_store && self.stores_same_value(write));
        if self.is_declared_shared(symbol) && is_used_as_own {
            return Some((ConflictKind::SharedTemporary, place(write), read.map(place)));
        }
        if let Some((read, store)) = self.read_after_optional_store(symbol, uses) {
            return Some((ConflictKind::OptionalStore, read, Some(store)));
        }
        let is_array = body.program[symbol].shape == Shape::Array;
        let is_unconditional = body.conditions(write.node, self.concurrent.id).next().is_none();
        if self.is_always_made(write) && !self.stores_same_value(write) {
            let is_there = |it: &Use<'a>| {
                may_overlap(it, write) && (!is_array || self.iterations.frame.overlap(write, it))
            };
            let next_read = self.concurrent.next_read(symbol).filter(is_there);
            // A store that no iteration reads can only be meant for the code after the loop.
            let is_unread = uses.iter().all(|it| it.mode == Mode::Write) && !write.is_control;
            let is_meant_for_later = is_unread && (is_array || self.is_declared_shared(symbol));
            if next_read.is_some() || is_meant_for_later || self.concurrent.gives_result(symbol) {
                return Some((ConflictKind::LastValue, place(write), next_read.as_ref().map(place)));
            }
        }
        let is_scratch = is_array && is_used_as_own && is_unconditional && members(write.expr).is_empty();
        is_scratch.then(|| (ConflictKind::ScratchArray, place(write), read.map(place)))
    }

    /// `found = .true.`, after which the variable is right in whatever order the iterations run.
    fn stores_same_value(&self, write: &Use<'a>) -> bool {
        write.value.is_some_and(|value| self.iterations.frame.is_fixed(value, write.node))
    }

    /// Under `if (n > 0) t = a(i)` all iterations store or none does, so the test must differ among them.
    fn read_after_optional_store(&self, symbol: SymbolId, uses: &[Use<'a>]) -> Option<(Span, Span)> {
        let (body, block) = (self.body, self.concurrent.block());
        let differs = |store: &Use<'a>| {
            let follows_index = |part: &Expr| {
                part.symbol().is_some_and(|id| {
                    body.loops_counting_with(id, self.concurrent.id)
                        .iter()
                        .any(|it| self.iterations.loops.contains(it))
                })
            };
            body.conditions(store.node, block).any(|test| test.any(&mut { follows_index }))
        };
        uses.iter().find(|it| it.mode.may_write()).filter(|store| differs(store))?;
        body.read_after_optional_store(block, symbol, |used| self.is_common(used))
    }

    /// `call add(s, a(i))`, where `add` updates its argument and nothing earlier in the iteration has set it.
    fn updates_in_callees(&self) -> Vec<Conflict> {
        let (body, region) = (self.body, self.concurrent.id);
        let mut conflicts = Vec::new();
        for &at in body.landmarks.calls.within(body.extent(region)) {
            for (argument, update) in body.arguments_updated_by(at) {
                let Some(symbol) = argument.symbol().filter(|&id| body.is_plain_scalar(id)) else { continue };
                let first_change = body.changes_of(symbol, body.extent(region)).next();
                let is_inherited = |it: Use<'a>| {
                    std::ptr::eq(it.expr, argument) && self.is_common(&it) && self.is_always_made(&it)
                };
                if first_change.is_some_and(is_inherited) && !self.concurrent.has_hidden_flow() {
                    let (kind, span) = (ConflictKind::Accumulation(None), argument.span.clone());
                    conflicts.push(Conflict {
                        kind,
                        symbol,
                        span,
                        other: Some(update),
                        is_whole: true,
                        node: region,
                    });
                }
            }
        }
        conflicts
    }
}

/// `p%x` and `p`, as opposed to `p%x` and `p%y`.
fn may_overlap(one: &Use, other: &Use) -> bool {
    members(one.expr).iter().zip(members(other.expr)).all(|(a, b)| *a == b)
}

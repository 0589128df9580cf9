//! Sums into bins that the data chooses. Other indirect stores may well be to distinct places.

use accinst_grammars::program::{Expr, ExprKind, Operator, SymbolId, Type};

use super::iterations::Iterations;
use crate::analysis::body::Use;
use crate::analysis::dependence::subscripts;
use crate::analysis::{EventKind, is_among};

/// How many assignments, as in `t = x[i] / width; bin = (int)t`, a bin's number is followed through.
const MOST_DEFINITIONS: usize = 4;
/// A variable that the loop stores to more often than this is not followed, as each store is.
const MOST_STORES: usize = 4;
/// How many events may lie between an argument and its call.
const LONGEST_CALL: usize = 64;

/// The library's functions that give many values one result.
const COARSENING: &str = "ceil ceilf ceiling floor floorf lrint lround mod modulo nint round roundf trunc";
const DRAWS: &[&str] = &["drand48", "lrand48", "rand", "random", "std::rand"];

/// Where a value comes from, in rising order of how surely two iterations get the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    /// `n`, or the index of a loop that each iteration runs in full.
    Common,
    /// `order[i]`, which may be a permutation.
    Table,
    /// `(int)(x[i] * n)` or `key[i] % n`, which give many values one number.
    Measurement,
}

/// The search for the origin of one store's subscripts.
struct Bin<'p, 'b, 'a> {
    iterations: &'p Iterations<'b, 'a>,
    write: &'p Use<'a>,
}

impl<'a> Iterations<'_, 'a> {
    /// `count[key[i]] += 2`, or `mass[(int)(x[i] / width)] += m[i]`.
    pub(super) fn is_histogram(&self, write: &Use<'a>) -> bool {
        let body = self.body;
        if write.update.is_none() || body.reduction_operator(write) != Some("+") || self.is_bucketed(write) {
            return false;
        }
        match (Bin { iterations: self, write }).origin_of_all(subscripts(write.expr), 0) {
            Some(Origin::Measurement) => true,
            // Nobody counts through a permutation, but many add two arrays through one.
            Some(Origin::Table) => self.adds_number(write) || self.has_fewer_bins_than_iterations(write),
            _ => false,
        }
    }

    /// A loop with bounds of its own may walk a bucket that holds this iteration's bins alone.
    fn is_bucketed(&self, write: &Use) -> bool {
        let body = self.body;
        let mut inner = body.between(write.node, self.loops[self.loops.len() - 1]);
        inner.any(|id| body.repeated(id).is_some() && self.frame.range(id).is_none())
    }

    /// `h[k]++`, `h[k] -= 2` or `h(k) = 1.0 + h(k)`.
    fn adds_number(&self, write: &Use) -> bool {
        let is_number = |amount: &Expr| {
            matches!(amount.kind, ExprKind::Real(_)) || self.body.program.constant(amount).is_some()
        };
        match write.update.map(|update| &update.kind) {
            Some(ExprKind::Assign(Some(_), _, amount)) => is_number(amount),
            Some(ExprKind::Assign(None, target, sum)) => {
                sum.children().all(|operand| is_number(operand) || operand.is_like(target))
            }
            _ => false,
        }
    }

    /// `double h[16]`, in `for (i = 0; i < 1000; i++) h[key[i]] += w[i]`.
    fn has_fewer_bins_than_iterations(&self, write: &Use<'a>) -> bool {
        let [size] = self.arrays.sizes(write.symbol) else { return false };
        let bins = self.frame.polynomial(size, write.node, write.at).and_then(|it| it.as_number());
        let iterations = self.frame.range(self.loops[0]).and_then(|range| range.count());
        let is_unconditional = self.body.conditions(write.node, self.region).next().is_none();
        is_unconditional && bins.zip(iterations).is_some_and(|(bins, iterations)| bins < iterations)
    }
}

impl<'a> Bin<'_, '_, 'a> {
    fn origin_of_all(&self, parts: impl IntoIterator<Item = &'a Expr>, depth: usize) -> Option<Origin> {
        parts.into_iter().try_fold(Origin::Common, |most, part| Some(most.max(self.origin(part, depth)?)))
    }

    /// `None` if the value may tell the iterations or the threads apart, as `i * n + bin` does.
    fn origin(&self, expr: &'a Expr, depth: usize) -> Option<Origin> {
        use Operator::{BitAnd, Divide, Remainder, ShiftRight};
        if self.iterations.frame.is_fixed(expr, self.write.node) {
            return Some(Origin::Common);
        }
        match &expr.kind {
            ExprKind::Name(id) => self.origin_of_variable(*id, expr, depth),
            ExprKind::Index(..) | ExprKind::Member(..) if expr.root().is_some() => {
                self.origin_of_element(expr, depth)
            }
            ExprKind::Binary(Divide | Remainder | ShiftRight | BitAnd, ..) => {
                self.origin_of_all(expr.children(), depth).map(coarsened)
            }
            ExprKind::Binary(..) if expr.children().any(|it| matches!(it.kind, ExprKind::Real(_))) => {
                self.origin_of_all(expr.children(), depth).map(coarsened)
            }
            ExprKind::Call(callee, arguments) => {
                let origin = self.origin_of_all(arguments, depth).filter(|&it| it != Origin::Common)?;
                Some(if self.is_coarsening(callee) { coarsened(origin) } else { origin })
            }
            ExprKind::Unknown(_) | ExprKind::Assign(..) | ExprKind::Section(_) => None,
            ExprKind::Unary(Operator::Dereference, _) => None,
            _ => self.origin_of_all(expr.children(), depth),
        }
    }

    fn is_coarsening(&self, callee: &Expr) -> bool {
        let name = callee.symbol().map_or("", |id| self.iterations.body.program[id].name.as_str());
        is_among(COARSENING, name.trim_start_matches("std::"))
    }

    /// Whether the function has filled a table as in `cell[i] = x[i] / width` or `key[i] = rand() % n`.
    fn is_filled_coarsely(&self, table: SymbolId) -> bool {
        let (region, body) = (self.iterations.region, self.iterations.body);
        let is_real_element = |it: &Expr| it.root().is_some_and(|id| body.program[id].element == Type::Real);
        let is_draw =
            |it: &Expr| it.symbol().is_some_and(|id| DRAWS.contains(&body.program[id].name.as_str()));
        let is_coarse = |store: Use| {
            store.value.is_some_and(|value| value.any(&mut |part| is_real_element(part) || is_draw(part)))
        };
        let stores: Vec<Use> =
            body.changes_of(table, 0..body.extent(region).start).take(MOST_STORES + 1).collect();
        stores.len() <= MOST_STORES && stores.last().copied().is_some_and(is_coarse)
    }

    fn origin_of_variable(&self, id: SymbolId, name: &'a Expr, depth: usize) -> Option<Origin> {
        let (body, loops) = (self.iterations.body, &self.iterations.loops);
        if body.is_index_in(id, self.iterations.region) {
            let counts = |&node: &usize| body.counted_index(node).is_some_and(|counted| counted.index == id);
            let inner = body.between(self.write.node, loops[loops.len() - 1]).find(counts)?;
            let range = self.iterations.frame.range(inner)?;
            return range.first.indices().is_empty().then_some(Origin::Common);
        }
        self.origin_of_stores(&self.stores_to(name)?, depth)
    }

    fn origin_of_element(&self, element: &'a Expr, depth: usize) -> Option<Origin> {
        let (body, table) = (self.iterations.body, element.root()?);
        if self.iterations.arrays.is_spelt_out(table) {
            return None;
        }
        let stores = self.stores_to(element)?;
        if !stores.is_empty() {
            return self.origin_of_stores(&stores, depth);
        }
        let follows_iterations = |subscript: &'a Expr| {
            let value = self.iterations.frame.polynomial(subscript, self.write.node, self.write.at);
            match value {
                Some(value) => value.indices().iter().any(|index| self.iterations.loops.contains(index)),
                None => self.origin(subscript, depth) > Some(Origin::Common),
            }
        };
        let is_real = body.program[table].element == Type::Real;
        let origin =
            if is_real || self.is_filled_coarsely(table) { Origin::Measurement } else { Origin::Table };
        subscripts(element).into_iter().any(follows_iterations).then_some(origin)
    }

    /// What may have stored to a variable or an element earlier in the iteration.
    fn stores_to(&self, place: &Expr) -> Option<Vec<Use<'a>>> {
        let body = self.iterations.body;
        let earlier = body.extent(self.iterations.region).start..self.write.at;
        let mut stores: Vec<Use> = body.changes_of(place.root()?, earlier).take(MOST_STORES + 1).collect();
        (stores.len() <= MOST_STORES).then_some(())?;
        stores.retain(|store| store.expr.is_like(place) || body.is_whole(store) && place.symbol().is_some());
        Some(stores)
    }

    fn origin_of_stores(&self, stores: &[Use<'a>], depth: usize) -> Option<Origin> {
        (depth < MOST_DEFINITIONS).then_some(())?;
        let mut origins = Vec::new();
        // `bin = min(bin, n)` adds nothing to what the other stores say.
        for store in stores.iter().filter(|store| store.update.is_none()) {
            origins.push(match store.value {
                Some(value) => self.origin(value, depth + 1)?,
                None => self.origin_of_result(store, depth + 1)?,
            });
        }
        let is_offset = |store: &Use<'a>| match store.update.map(|update| &update.kind) {
            Some(ExprKind::Assign(_, target, value)) => value.any(&mut |part| {
                part.symbol().is_some_and(|id| Some(id) != target.root())
                    && !self.iterations.frame.is_fixed(part, store.node)
            }),
            _ => false,
        };
        origins.into_iter().max().filter(|_| !stores.iter().any(is_offset))
    }

    /// `call locate(bin, x(i))`: what a callee stores comes from its other arguments.
    fn origin_of_result(&self, store: &Use<'a>, depth: usize) -> Option<Origin> {
        let body = self.iterations.body;
        // A store that is known follows its call, and an argument that may be stored to comes before it.
        let near = store.at.saturating_sub(LONGEST_CALL)..store.at + LONGEST_CALL;
        let holds_result = |argument: &Expr| argument.any(&mut |part| std::ptr::eq(part, store.expr));
        let arguments =
            body.landmarks.calls.within(near).iter().find_map(|&at| match body.events[at].kind {
                EventKind::Call { arguments, .. } if arguments.iter().any(holds_result) => Some(arguments),
                _ => None,
            })?;
        // `call locate(x(i), y(i), row, column)` has several results.
        let is_result = |argument: &Expr| {
            let region = body.extent(self.iterations.frame.region);
            let first_store = argument.symbol().and_then(|id| body.changes_of(id, region).next());
            matches!(argument.kind, ExprKind::Unary(Operator::AddressOf, _))
                || first_store.is_some_and(|store| std::ptr::eq(store.expr, argument))
        };
        let is_input = |argument: &&Expr| !holds_result(argument) && !is_result(argument);
        let origin_of_input = |input: &'a Expr| match input.root() {
            Some(_) if input.symbol().is_none() => self.origin_of_passed_element(input),
            _ => self.origin(input, depth),
        };
        let origins: Option<Vec<Origin>> = arguments.iter().filter(is_input).map(origin_of_input).collect();
        origins?.into_iter().max().filter(|&origin| origin != Origin::Common)
    }

    /// The `x(i)` of a call, which counts as data although the callee might store to it.
    fn origin_of_passed_element(&self, element: &'a Expr) -> Option<Origin> {
        let frame = &self.iterations.frame;
        let is_common = subscripts(element).iter().all(|it| frame.is_fixed(it, self.write.node));
        Some(match frame.body.program[element.root()?].element {
            _ if is_common => Origin::Common,
            Type::Real => Origin::Measurement,
            _ => Origin::Table,
        })
    }
}

/// What is left of a value after a division or a mask.
fn coarsened(origin: Origin) -> Origin {
    if origin == Origin::Common { origin } else { Origin::Measurement }
}

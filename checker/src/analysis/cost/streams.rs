//! Finds the arrays that a nest goes through. An element counts once however often it is used, since the
//! cache holds a stencil's neighbours.

use accinst_grammars::program::{Expr, ExprKind, Shape, SymbolId};
use accinst_grammars::{Loops, Stream};

use super::nest::Nest;
use super::spelling;
use crate::analysis::affine::{Atom, Polynomial};
use crate::analysis::body::Use;
use crate::analysis::dependence::subscripts;
use crate::analysis::{Mode, NodeId};

/// Accesses that are up to so many iterations apart are neighbours.
const REACH: i64 = 8;

/// The accesses that go through one stretch of an array.
struct Sweep {
    array: SymbolId,
    element: String,
    subscripts: Vec<Polynomial>,
    loops: Loops,
    is_read: bool,
    is_written: bool,
    /// Whether it may well come from memory more than once, as `b` does in a product of matrices.
    is_repeated: bool,
}

/// The streams, and whether the nest may move more than those.
pub(super) fn find(nest: &Nest) -> Option<(Vec<Stream>, bool)> {
    let (mut certain, mut conditional): (Vec<Sweep>, Vec<Sweep>) = (Vec::new(), Vec::new());
    for used in nest.body.uses_in(nest.region).filter(|used| may_reach_memory(nest, used)) {
        let Some(sweep) = Sweep::of(nest, &used)? else { continue };
        if nest.is_conditional(used.node) {
            conditional.push(sweep);
        } else if let Some(known) = certain.iter_mut().find(|known| known.is_near(nest, &sweep)) {
            // What the nest has just written comes back from the cache.
            known.is_read |= sweep.is_read && !known.is_written;
            known.is_written |= sweep.is_written;
        } else {
            certain.push(sweep);
        }
    }
    let is_counted = |sweep: &Sweep| {
        certain.iter().any(|known| known.is_near(nest, sweep) && (known.is_written || !sweep.is_written))
    };
    let omits_bytes = !conditional.iter().all(is_counted) || certain.iter().any(|it| it.is_repeated);
    let stream = |it: Sweep| Stream {
        element: it.element,
        loops: it.loops,
        is_read_and_written: it.is_read && it.is_written,
    };
    Some((certain.into_iter().map(stream).collect(), omits_bytes))
}

/// Scalars stay in registers, and an array that is private to a thread stays in its cache.
fn may_reach_memory(nest: &Nest, used: &Use) -> bool {
    let (body, is_scalar) = (nest.body, used.expr.children().next().is_none());
    let copy =
        body.copy_of(used.node, used.symbol).filter(|_| body.program[used.symbol].shape == Shape::Array);
    let is_scratch = copy.is_some_and(|copy| copy.node >= nest.region || copy.is_by_clause());
    !is_scalar && !is_scratch && used.mode != Mode::Inquire
}

impl Sweep {
    /// `None` if the access is not understood, and `Some(None)` if it stays in one place.
    fn of<'a>(nest: &Nest<'_, 'a>, used: &Use<'a>) -> Option<Option<Sweep>> {
        let body = nest.body;
        let mut changes = body.changes_of(used.symbol, body.extent(nest.region));
        let is_moved = changes.any(|change| change.expr.children().next().is_none());
        (!is_moved).then_some(())?;
        let value = |subscript: &'a Expr| nest.frame.polynomial(subscript, used.node, used.at);
        let mut subscripts = subscripts(used.expr).into_iter().map(value).collect::<Option<Vec<_>>>()?;
        subscripts.iter().all(is_affine).then_some(())?;
        if subscripts.iter().all(|it| it.indices().is_empty()) {
            // `b(n)`, where no declaration of `b` is in sight, may be a call.
            let has_brackets = used.expr.any(&mut |part| matches!(part.kind, ExprKind::Index(..)));
            let is_data = !has_brackets || spelling::element(nest, used.expr).is_some();
            return is_data.then_some(None);
        }
        if subscripts.iter().any(|it| is_strided_window(nest, it)) {
            return None;
        }
        subscripts.iter_mut().for_each(|subscript| *subscript = without_overlap(nest, subscript));
        let indices = subscripts.iter().flat_map(Polynomial::indices);
        let mut loops: Loops = indices.filter_map(|node| nest.level_of(node)).collect();
        loops.sort();
        loops.dedup();
        Some(Some(Sweep {
            array: used.symbol,
            element: spelling::element(nest, used.expr)?,
            is_repeated: is_repeated(nest, &loops, used.node),
            subscripts,
            loops,
            is_read: used.mode != Mode::Write,
            is_written: used.mode == Mode::Write,
        }))
    }

    fn is_near(&self, nest: &Nest, other: &Sweep) -> bool {
        let mut pairs = self.subscripts.iter().zip(&other.subscripts);
        (self.array, &self.element, &self.loops) == (other.array, &other.element, &other.loops)
            && pairs.all(|(one, other)| are_neighbours(nest, one, other))
    }
}

/// Not `a[i * j]` or `a[i * i]`.
fn is_affine(subscript: &Polynomial) -> bool {
    subscript.indices().into_iter().all(|index| subscript.split(index).0.indices().is_empty())
}

fn is_short(nest: &Nest, level: usize) -> bool {
    nest.levels[level].range.count().is_some_and(|count| count <= 2 * REACH + 1)
}

/// Whether a loop sweeps again and again over an array of several long dimensions.
fn is_repeated(nest: &Nest, loops: &Loops, node: NodeId) -> bool {
    let is_long = |level: &usize| !is_short(nest, *level);
    let mut others = nest.loops_around(node).into_iter().filter(is_long).filter(|it| !loops.contains(it));
    others.any(|other| loops.iter().filter(|&own| is_long(own) && *own > other).count() > 1)
}

/// In `a[i + s]` the two indices go over the same elements, so only the longer loop stays, or else the outer.
/// Loops that follow each other over one range also get one index.
fn without_overlap(nest: &Nest, subscript: &Polynomial) -> Polynomial {
    let mut indices = subscript.indices();
    indices.sort_by_key(|&node| nest.level_of(node).is_none_or(|level| is_short(nest, level)));
    let (mut result, mut strides) = (subscript.clone(), Vec::new());
    for node in indices {
        let Some(level) = nest.level_of(node).map(|level| &nest.levels[level]) else { continue };
        let stride = stride_of(nest, subscript, node);
        let overlaps =
            strides.iter().any(|it: &Polynomial| *it == stride || it.plus(1, &stride).0.is_empty());
        let index = Polynomial::of([(vec![Atom::Index(level.nodes[0])], 1)]);
        result = result.with(node, &if overlaps { Polynomial::default() } else { index });
        strides.push(stride);
    }
    result
}

/// In `x[2 * i + j]` the stretches that `j` covers overlap, unless it has two iterations at most. A larger
/// stride beside a loop of unknown length is taken for the length of a row.
fn is_strided_window(nest: &Nest, subscript: &Polynomial) -> bool {
    const SHORTEST_ROW: i64 = 64;
    let constant_stride = |node: NodeId| match &stride_of(nest, subscript, node).0[..] {
        [(atoms, factor)] if atoms.is_empty() => {
            Some((factor.abs(), nest.levels[nest.level_of(node)?].range.count()))
        }
        _ => None,
    };
    let strides: Vec<_> = subscript.indices().into_iter().filter_map(constant_stride).collect();
    strides.iter().any(|&(short, count)| {
        let overlaps = |long: i64| count.map_or(long / short < SHORTEST_ROW, |count| count > long / short);
        strides.iter().any(|&(long, _)| long > short && overlaps(long))
    })
}

/// How far one iteration of a loop moves a subscript.
fn stride_of(nest: &Nest, subscript: &Polynomial, index: NodeId) -> Polynomial {
    let step = nest.level_of(index).map_or(1, |level| nest.levels[level].range.step);
    subscript.split(index).0.times(&Polynomial::number(step))
}

/// Whether a few iterations lead from one to the other, as from `i * n + j` to `(i + 1) * n + j - 1`.
fn are_neighbours(nest: &Nest, one: &Polynomial, other: &Polynomial) -> bool {
    let weight = |(atoms, factor): &(Vec<Atom>, i64)| (atoms.len(), factor.unsigned_abs());
    let mut strides: Vec<Polynomial> = one.indices().into_iter().map(|it| stride_of(nest, one, it)).collect();
    strides.sort_by_key(|stride| std::cmp::Reverse(stride.0.iter().map(weight).max()));
    let mut distance = other.plus(-1, one);
    for stride in &strides {
        let Some((atoms, factor)) = stride.0.iter().max_by_key(|term| weight(term)) else { continue };
        let covered = distance.0.iter().find(|term| term.0 == *atoms).map_or(0, |term| term.1);
        let iterations = (covered as f64 / *factor as f64).round() as i64;
        if (-REACH..=REACH).contains(&iterations) {
            distance = distance.plus(-iterations, stride);
        }
    }
    distance.0.is_empty()
}

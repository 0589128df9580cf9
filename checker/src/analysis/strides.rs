//! Whether neighbouring vector lanes reach neighbouring elements.

use accinst_grammars::Span;
use accinst_grammars::program::{Expr, ExprKind, SymbolId};
use accinst_grammars::tables::{ClauseName, LeafName};

use super::affine::{Frame, Polynomial};
use super::body::Use;
use super::dependence::subscripts;
use super::liveness::FUNCTION;
use super::{NodeId, Site};

/// A loop that is known to be shorter than a GPU's warp would make no better vector loop.
const FEWEST_ITERATIONS: i64 = 32;

/// An access whose lanes lie a row apart.
pub(crate) struct Strided {
    pub(crate) span: Span,
    /// The index of the vector loop, and that of the loop which moves along memory.
    pub(crate) lanes: SymbolId,
    pub(crate) better: SymbolId,
}

/// How an array of several dimensions lies towards the vector loop.
enum Layout {
    Along,
    /// With the loop that does move along it, if there is one.
    Across(Option<NodeId>),
}

impl<'a> Site<'_, 'a> {
    /// The first access across the lanes, if all could lie along another loop and none lies along this one.
    pub(crate) fn strided_access(self) -> Option<Strided> {
        let body = self.body;
        let lanes = self.vector_loop()?;
        let kernel = body.sites_around(self.id).find(|site| site.is_compute());
        // On the host, the loop around this one could change places with it.
        let nest = kernel.map(|site| site.id).or_else(|| {
            let around = body.between(self.id, FUNCTION).find(|&id| body.repeated(id).is_some());
            Some(body.nodes[around.unwrap_or(self.id)].parent)
        })?;
        let frame = Frame::new(body, nest);
        let mut found: Option<(Use, NodeId)> = None;
        for used in body.uses_in(lanes).filter(|used| used.mode.is_plain()) {
            match layout(&frame, &used, lanes) {
                Some(Layout::Along) => return None,
                Some(Layout::Across(Some(better))) if self.could_take_lanes(&frame, better, lanes) => {
                    found.get_or_insert((used, better));
                }
                _ => {}
            }
        }
        let ((used, better), index) = (found?, |node| body.counted(node).map(|counted| counted.index));
        Some(Strided { span: used.expr.span.clone(), lanes: index(lanes)?, better: index(better)? })
    }

    /// The loop of this construct whose neighbouring iterations go to neighbouring lanes.
    fn vector_loop(self) -> Option<NodeId> {
        let (body, directive) = (self.body, self.directive);
        let is_in =
            |leaf| body.sites_around(self.id).any(|site| site.is_compute() && site.directive.has(leaf));
        let is_innermost = || {
            let is_shared_out =
                |it: Site| it.loops().next().is_some() && !it.directive.has_clause(ClauseName::Seq);
            !body.sites_in(self.id).any(is_shared_out)
        };
        let has_lanes = match self.is_acc() {
            true if directive.has_clause(ClauseName::Vector) => true,
            true => body.unit.levels(directive).is_empty() && is_in(LeafName::Parallel) && is_innermost(),
            false if directive.has(LeafName::Simd) => true,
            false => {
                let has_threads = directive.has_any(&[LeafName::For, LeafName::Do, LeafName::Loop]);
                has_threads && is_in(LeafName::Target) && is_innermost()
            }
        };
        let is_plain = self.depth().is_some() && !directive.has_clause(ClauseName::Tile);
        self.loops().last().map(|(node, _)| node).filter(|_| has_lanes && is_plain)
    }

    /// Whether a loop is long enough for the lanes, and the compiler would not give them to it by itself.
    fn could_take_lanes(self, frame: &Frame, better: NodeId, lanes: NodeId) -> bool {
        let is_long =
            frame.range(better).is_some_and(|it| it.count().is_none_or(|it| it >= FEWEST_ITERATIONS));
        let is_chosen_by_compiler = match self.is_acc() {
            true => !self.directive.has_clause(ClauseName::Vector),
            false => self.directive.has(LeafName::Loop),
        };
        is_long && !(is_chosen_by_compiler && better > lanes)
    }
}

/// `None` for an access that is the same in all lanes, has one dimension, or is not understood.
fn layout<'a>(frame: &Frame<'_, 'a>, used: &Use<'a>, lanes: NodeId) -> Option<Layout> {
    let ExprKind::Index(_, last) = &used.expr.kind else { return None };
    let fastest_first: Vec<&Expr> = match frame.body.is_fortran() {
        true => last.iter().collect(),
        false => subscripts(used.expr).into_iter().rev().collect(),
    };
    let value = |subscript: &'a Expr| frame.polynomial(subscript, used.node, used.at);
    let (&fastest, slower) = fastest_first.split_first()?;
    let Some(fastest) = value(fastest) else {
        // `a(order(i), k)` may well lie along the lanes.
        return (!slower.is_empty()).then_some(Layout::Along);
    };
    let is_unit = |factor: Polynomial| factor.as_number().is_some_and(|it| it.abs() == 1);
    let factor = fastest.split(lanes).0;
    let has_rows = !slower.is_empty() || fastest.indices().len() > 1;
    let moves_by_rows = match factor.as_number() {
        Some(0) => slower.iter().filter_map(|it| value(it)).any(|it| it.indices().contains(&lanes)),
        Some(step) if step.abs() < FEWEST_ITERATIONS => return has_rows.then_some(Layout::Along),
        _ => true,
    };
    let better = fastest.indices().into_iter().find(|&index| is_unit(fastest.split(index).0));
    moves_by_rows.then_some(Layout::Across(better))
}

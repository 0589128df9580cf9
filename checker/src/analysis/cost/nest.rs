//! The loops of a nest, if all their trip counts are settled before it starts.

use accinst_grammars::program::{Expr, ExprKind, Header, Loop, Operator, Shape, Type};
use accinst_grammars::{LoopBounds, Loops, Span};

use super::spelling;
use crate::analysis::affine::{Frame, Range};
use crate::analysis::{Body, NodeId, NodeKind};

/// A nest with more loops has no cost, since each of them lengthens the code that is inserted.
const MOST_LOOPS: usize = 16;

pub(super) struct Nest<'b, 'a> {
    pub(super) body: &'b Body<'a>,
    /// The construct, or the DO CONCURRENT.
    pub(super) region: NodeId,
    pub(super) frame: Frame<'b, 'a>,
    /// The loops that run whenever those around them do.
    pub(super) levels: Vec<Level>,
}

/// One loop, or several that follow each other over the same range.
pub(super) struct Level {
    pub(super) nodes: Vec<NodeId>,
    pub(super) range: Range,
    around: Loops,
    bounds: LoopBounds,
}

impl<'b, 'a> Nest<'b, 'a> {
    pub(super) fn of(body: &'b Body<'a>, region: NodeId) -> Option<Nest<'b, 'a>> {
        let mut nest = Nest { body, region, frame: Frame::new(body, region), levels: Vec::new() };
        let is_hidden = body.around(region).any(|node| matches!(body.nodes[node].kind, NodeKind::Hidden));
        let is_always_compiled = |event: &crate::analysis::Event| {
            body.unit.file.source.is_compiled_with(event.span.start, body.nodes[region].span.start)
        };
        // A macro in a bound may be defined anew inside the nest.
        let is_inside = |line: &Span| body.nodes[region].span.contains(&line.start);
        let has_preprocessor_line = body.unit.file.source.preprocessor_lines().any(is_inside);
        if is_hidden || has_preprocessor_line || !body.events_in(region).iter().all(is_always_compiled) {
            return None;
        }
        for node in region..body.nodes[region].end {
            if let NodeKind::Loop(repeated) | NodeKind::LaterIndex(repeated, _) = body.nodes[node].kind {
                nest.add(node, repeated)?;
            }
        }
        (1..=MOST_LOOPS).contains(&nest.levels.len()).then_some(nest)
    }

    fn add(&mut self, node: NodeId, repeated: &'a Loop) -> Option<()> {
        let (body, counted) = (self.body, self.body.counted_index(node)?);
        let index = &body.program[counted.index];
        let is_integer =
            index.shape == Shape::Scalar && (index.element == Type::Integer || body.is_fortran());
        let is_steered = body.changes_of(counted.index, body.extent(node)).any(|change| !change.is_control);
        (is_integer && !is_steered).then_some(())?;
        let (first, limit) = (self.bound(counted.first, repeated)?, self.bound(counted.limit, repeated)?);
        let is_from_one_macro = counted.first.span.end > counted.limit.span.start;
        let range = self.frame.range(node).filter(|_| !is_from_one_macro)?;
        if self.is_conditional(node) {
            return Some(());
        }
        let around = self.loops_around(body.nodes[node].parent);
        if ![counted.first, counted.limit].iter().all(|bound| self.can_be_evaluated_early(bound, &around)) {
            return None;
        }
        let bounds = LoopBounds { first, limit, to_last: counted.to_last, step: counted.step };
        match self.levels.iter_mut().find(|it| it.around == around && it.range == range) {
            Some(level) => level.nodes.push(node),
            None => self.levels.push(Level { nodes: vec![node], range, around, bounds }),
        }
        Some(())
    }

    /// An inner loop's bound is evaluated before the nest, where it must not be able to fail. `around` are the
    /// loops that hold it.
    fn can_be_evaluated_early(&self, bound: &Expr, around: &Loops) -> bool {
        // The inserted test is signed, so it agrees with an unsigned loop only if that counts up from 0 or more.
        let counts_up_from_number = |&level: &usize| {
            let bounds = &self.levels[level].bounds;
            bounds.step > 0 && bounds.first.parse::<u32>().is_ok()
        };
        let is_surely_reached = self.body.is_fortran() || around.iter().all(counts_up_from_number);
        let may_fail = |part: &Expr| match &part.kind {
            ExprKind::Binary(Operator::Divide | Operator::Remainder, _, divisor) => {
                self.body.program.constant(divisor).is_none()
            }
            ExprKind::Unary(Operator::Dereference, pointer) | ExprKind::Index(pointer, _) => {
                !is_surely_reached || !self.body.is_fortran() && pointer.symbol().is_none()
            }
            _ => false,
        };
        around.is_empty() || !bound.any(&mut |part| may_fail(part))
    }

    /// The text of a bound, unless a macro has put more of the loop's header there.
    fn bound(&self, bound: &Expr, repeated: &Loop) -> Option<String> {
        let header = &repeated.header_span;
        let is_inside = header.start < bound.span.start && bound.span.end <= header.end;
        let is_whole_test =
            matches!(&repeated.header, Header::For { test: Some(test), .. } if test.span == bound.span);
        let text = spelling::fixed_value(self, bound).filter(|_| is_inside && !is_whole_test)?;
        // gfortran would repeat its warning about a division of constants.
        let has_division = bound.any(&mut |part| matches!(part.kind, ExprKind::Binary(Operator::Divide, ..)));
        let value = self.body.program.constant(bound).filter(|_| has_division && self.body.is_fortran());
        Some(value.map_or(text, |value| value.to_string()))
    }

    /// Whether an `if`, a `?:` or a mask inside the nest decides if a region runs.
    pub(super) fn is_conditional(&self, node: NodeId) -> bool {
        use NodeKind::{Arm, Guarded, Masked, Switch};
        let mut around = self.body.between(node, self.region);
        around.any(|id| matches!(self.body.nodes[id].kind, Arm(_) | Guarded(_) | Masked(_) | Switch(_)))
    }

    pub(super) fn level_of(&self, node: NodeId) -> Option<usize> {
        self.levels.iter().position(|level| level.nodes.contains(&node))
    }

    /// The nest's loops that are a region or hold it, from the outermost.
    pub(super) fn loops_around(&self, node: NodeId) -> Loops {
        let mut loops: Loops = self.body.around(node).filter_map(|id| self.level_of(id)).collect();
        loops.reverse();
        loops
    }

    pub(super) fn bounds(&self) -> Vec<LoopBounds> {
        self.levels.iter().map(|level| level.bounds.clone()).collect()
    }
}

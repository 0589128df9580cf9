//! Reads and writes, as steps.

use accinst_grammars::program::{Expr, ExprKind, Operator, Storage, SymbolKind, Type};

use super::record::{Recorder, Steps};
use super::terms::last_subscripts;
use super::{Bounds, Effect, Place, Start, Step, Term, Touch, Touched};
use crate::analysis::body::Use;
use crate::analysis::{Attribute, EventKind, Mode, NodeId, Reason};

#[derive(Clone, Copy)]
enum End {
    First,
    Last,
}

impl<'a> Recorder<'_, 'a> {
    pub(super) fn place_of(&mut self, used: &Use) -> Option<Place> {
        let is_declaration = used.expr.root().is_none();
        match is_declaration {
            true => Some(Place {
                variable: self.variables.id(used.symbol),
                members: Vec::new(),
                is_of_element: false,
            }),
            false => self.variables.place(used.expr),
        }
    }

    pub(super) fn note_operands(&mut self, event: &EventKind<'a>) {
        let operands: Vec<&Expr> = match *event {
            EventKind::Call { callee, arguments, .. } => {
                let object = callee.children().next().filter(|_| matches!(callee.kind, ExprKind::Member(..)));
                arguments.iter().map(|it| super::calls::passed(self.body, it).0).chain(object).collect()
            }
            EventKind::Allocate(objects) => objects.iter().collect(),
            EventKind::Free(object) => vec![object],
            EventKind::Associate { pointer, target } => vec![pointer, target],
            _ => Vec::new(),
        };
        self.operands.extend(operands.into_iter().map(std::ptr::from_ref));
    }

    /// Whether an access reaches the variable itself, and not a thread's or a kernel's copy.
    pub(super) fn is_original(&self, used: &Use) -> bool {
        self.body.copy_reached(used).is_none_or(|copy| match self.kernel {
            Some(kernel) => copy.node < kernel || copy.attribute == Attribute::Reduction && used.is_result,
            None => matches!(copy.reason, Reason::Declared | Reason::Unshared),
        })
    }

    pub(super) fn access(&mut self, used: Use<'a>, steps: &mut Steps) {
        let body = self.body;
        let is_operand = used.mode == Mode::Escape && self.operands.contains(&std::ptr::from_ref(used.expr));
        if used.mode == Mode::Inquire || is_operand {
            return;
        }
        if !self.is_original(&used) {
            return self.private_access(&used, steps);
        }
        let Some(place) = self.place_of(&used) else { return };
        if used.mode == Mode::Mention {
            return steps.push(Step::Lose(place));
        }
        if !body.is_fortran() && self.kernel.is_none() && self.is_only_about_address(&used, &place, steps) {
            return;
        }
        let is_declaration = used.expr.root().is_none();
        let holds_term = match is_declaration {
            true => matches!(body.program[used.symbol].element, Type::Integer | Type::Logical),
            false => self.variables.may_hold_term(used.expr),
        };
        let value = used
            .value
            .filter(|_| used.mode == Mode::Write && !used.is_control)
            .map_or(Term::Unknown, |it| self.variables.term(it));
        if self.may_reach_device(&used) {
            let span = body.events[used.at].span.clone();
            steps.push(Step::Access(Box::new(Touch {
                what: self.touched(&used, place.clone()),
                span,
                is_guarded: false,
            })));
        }
        if used.mode.may_write() && holds_term {
            if used.update.is_some() {
                self.variables.note_step(place.variable);
            }
            steps.push(Step::Set(place, value));
        }
    }

    /// A scalar of the function's own can be on a device only if a directive of the function has it there.
    fn may_reach_device(&self, used: &Use) -> bool {
        let body = self.body;
        let is_own_scalar = body.is_own_local(used.symbol) && body.is_plain_scalar(used.symbol);
        !is_own_scalar || !body.constructs.is_empty() && !used.is_control
    }

    /// `s = a[i]` in a kernel that has its own `s`, and never reads it again.
    fn private_access(&mut self, used: &Use<'a>, steps: &mut Steps) {
        let body = self.body;
        let Some(site) = self.kernel.and_then(|kernel| body.site(kernel)) else { return };
        let is_implicit_copy = body.copy_reached(used).is_some_and(|it| matches!(it.reason, Reason::Scalar));
        let is_filled_from_device =
            body.copy_reached(used).is_some_and(|it| it.attribute == Attribute::FirstPrivate);
        if is_filled_from_device && !is_implicit_copy && !site.is_acc() {
            let what = self
                .place_of(used)
                .map(|place| Touched { effect: Effect::Unknown, ..self.touched(used, place) });
            let touch = |what| Touch { what, span: used.expr.span.clone(), is_guarded: false };
            what.into_iter().for_each(|what| steps.push(Step::Access(Box::new(touch(what)))));
        }
        if used.mode != Mode::Write || !is_implicit_copy {
            return;
        }
        let mut later =
            body.uses_of(used.symbol, body.extent(site.id)).skip_while(|it| it.mode != Mode::Write);
        let is_result = !used.is_control
            && !used.is_result
            && !body.is_index_in(used.symbol, site.id)
            && body.program[used.symbol].storage != Storage::Static
            && (used.update.is_none() || !site.is_acc())
            && !later.any(|it| it.mode == Mode::Read);
        if let Some(place) = self.place_of(used).filter(|_| is_result) {
            let what = Touched { effect: Effect::LostWrite, ..self.touched(used, place) };
            steps.push(Step::Access(Box::new(Touch {
                what,
                span: used.expr.span.clone(),
                is_guarded: false,
            })));
        }
    }

    fn touched(&mut self, used: &Use<'a>, place: Place) -> Touched {
        let (body, subscripts) = (self.body, last_subscripts(used.expr));
        let is_conditional =
            self.kernel.is_some_and(|kernel| body.conditions(used.node, kernel).next().is_some());
        let is_changed = |kernel: NodeId| body.changes_of(used.symbol, body.extent(kernel)).next().is_some();
        let may_be_allocatable = body.program[used.symbol].is_allocatable || !place.members.is_empty();
        let is_literal = |value: &Expr| {
            !value.any(&mut |it| it.symbol().is_some_and(|id| body.program[id].kind == SymbolKind::Variable))
        };
        let effect = match used.mode {
            Mode::Read if is_conditional && self.kernel.is_some_and(is_changed) => Effect::LateRead,
            Mode::Read => Effect::Read,
            Mode::Write
                if body.is_fortran()
                    && may_be_allocatable
                    && subscripts.is_empty()
                    && !used.value.is_some_and(is_literal) =>
            {
                Effect::Replace
            }
            Mode::Write => Effect::Write,
            _ => Effect::Unknown,
        };
        let is_certain =
            |kernel: &NodeId| !is_conditional && !body.landmarks.jumps.any_in(body.extent(*kernel));
        let reach = self.kernel.filter(is_certain).map(|kernel| {
            let bounds = |subscript: &&Expr| {
                let [first, last] =
                    [End::First, End::Last].map(|end| Some(self.extreme(subscript, used.node, kernel, end)));
                Bounds { first, last }
            };
            subscripts.iter().map(bounds).collect()
        });
        let mut starts: Vec<Start> = subscripts.iter().map(|it| self.start(it, used.node)).collect();
        starts.extend(
            matches!(used.expr.kind, ExprKind::Unary(Operator::Dereference, _)).then_some(Start::Only(0)),
        );
        let may_probe = match self.kernel {
            Some(_) => !is_conditional && used.value.is_some_and(is_literal),
            None => used.is_compared,
        };
        Touched { place, effect, starts, reach: reach.unwrap_or_default(), may_probe }
    }

    pub(super) fn start(&self, subscript: &Expr, node: NodeId) -> Start {
        let body = self.body;
        let counted = || {
            body.around(node)
                .filter_map(|id| body.counted(id))
                .find(|it| subscript.symbol() == Some(it.index))
        };
        match body.program.constant(subscript) {
            Some(only) => Start::Only(only),
            None => counted().filter(|it| it.step > 0).map_or(Start::Unknown, |it| {
                body.program.constant(it.first).map_or(Start::Somewhere, Start::From)
            }),
        }
    }

    /// The least or the greatest value of a subscript over the loops of a kernel. Factors count as positive.
    fn extreme(&mut self, expr: &Expr, node: NodeId, kernel: NodeId, end: End) -> Term {
        let body = self.body;
        let other = if let End::First = end { End::Last } else { End::First };
        let is_changed = |part: &Expr| {
            part.symbol().is_some_and(|id| body.changes_of(id, body.extent(kernel)).next().is_some())
        };
        match &expr.kind {
            _ if !expr.any(&mut { is_changed }) => self.variables.term(expr),
            ExprKind::Binary(
                operator @ (Operator::Add | Operator::Subtract | Operator::Multiply),
                left,
                right,
            ) => {
                // In `i - i / 2` or `j - i` with `j` from `i`, the two sides do not reach their ends at once.
                let are_tied = *operator == Operator::Subtract
                    && left.any(&mut { is_changed })
                    && right.any(&mut { is_changed });
                let right_end = if *operator == Operator::Subtract { other } else { end };
                let [left, right] =
                    [(left, end), (right, right_end)].map(|(it, end)| self.extreme(it, node, kernel, end));
                if are_tied { Term::Unknown } else { Term::binary(*operator, left, right) }
            }
            ExprKind::Name(index) => {
                let mut loops = body.between(node, kernel).filter_map(|id| body.counted(id));
                let is_rectangular = |first: &Expr, limit: &Expr| {
                    !first.any(&mut { is_changed }) && !limit.any(&mut { is_changed })
                };
                match (loops.find(|it| it.index == *index), end) {
                    (Some(it), _) if it.step != 1 || !is_rectangular(it.first, it.limit) => Term::Unknown,
                    (Some(it), End::First) => self.variables.term(it.first),
                    (Some(it), End::Last) => {
                        Term::binary(Operator::Add, self.variables.term(it.limit), Term::Number(it.to_last))
                    }
                    (None, _) => Term::Unknown,
                }
            }
            _ => Term::Unknown,
        }
    }
}

//! Calls, as steps.

use accinst_grammars::Span;
use accinst_grammars::program::{ArgumentUse, Expr, ExprKind, Name, Operator, Shape, Storage, SymbolKind};
use accinst_grammars::tables::LeafName;

use super::record::{Recorder, Steps, last_part};
use super::terms::last_subscripts;
use super::{Argument, Call, CalleeName, Step, Threads, VariableId};
use crate::analysis::body::Use;
use crate::analysis::dependence::subscripts;
use crate::analysis::{Access, Attribute, Body, EventKind, Mode, NodeId, Reason, Site};

/// What an argument hands over, whether that is a part of it, and whether `&` stands before it.
pub(super) fn passed<'a>(body: &Body, argument: &'a Expr) -> (&'a Expr, bool, bool) {
    let is_array = |expr: &Expr| expr.symbol().is_some_and(|id| body.program[id].shape != Shape::Scalar);
    match &argument.kind {
        ExprKind::Keyword(_, inner) | ExprKind::Cast(inner) => passed(body, inner),
        ExprKind::Unary(Operator::AddressOf, inner) => (inner, !last_subscripts(inner).is_empty(), true),
        ExprKind::Binary(Operator::Add, base, _) if !body.is_fortran() && is_array(base) => {
            (base, true, false)
        }
        _ => {
            let is_whole = |it: &&Expr| matches!(it.section_parts(), Some((None, None)));
            (argument, !last_subscripts(argument).iter().all(is_whole), false)
        }
    }
}

impl<'a> Recorder<'_, 'a> {
    pub(super) fn call(&mut self, at: usize, steps: &mut Steps) {
        let (body, event) = (self.body, &self.body.events[at]);
        let EventKind::Call { name, callee, arguments } = event.kind else { return };
        if let Some(step) = self.data_routine(name, arguments, event.span) {
            return steps.push(Step::Device(Box::new(step)));
        }
        let is_code = |argument: &Expr| {
            let is_procedure = |id| body.program[id].kind == SymbolKind::Procedure;
            matches!(argument.kind, ExprKind::Unknown(_))
                || passed(body, argument).0.symbol().is_some_and(is_procedure)
        };
        let (name, object) = match &callee.kind {
            _ if arguments.iter().any(is_code) || body.may_be_macro(callee) && !body.is_fortran() => {
                (CalleeName::Indirect, None)
            }
            ExprKind::Member(object, method) => {
                (CalleeName::Method { name: method.clone(), class: self.class_of(object) }, Some(&**object))
            }
            ExprKind::Name(id) => (self.callee_name(&body.program[*id]), None),
            _ => (CalleeName::Indirect, None),
        };
        let team = body.sites_around(event.node).find(|site| site.starts_team() || site.is_compute());
        let call = Call {
            index: self.callees.len(),
            callee: name,
            object: object.map(|it| self.argument(it, at, team)),
            arguments: arguments.iter().map(|it| self.argument(it, at, team)).collect(),
            span: event.span.clone(),
            is_certain: at < self.first_exit && !self.takes_lock && self.is_unconditional(event.node),
            threads: self.threads(event.node, team),
            is_in_try: body.is_in_try(event.span.start, 0),
            left_by_throw: team
                .filter(|it| !body.is_in_try(event.span.start, it.id))
                .map(|it| it.directive.span.clone()),
        };
        self.callees.push(callee.span.start);
        // `owner.reset()` ends the object that a smart pointer has.
        let is_reset = matches!(&call.callee, CalleeName::Method { name, .. } if name == "reset");
        if is_reset && object.and_then(Expr::symbol).is_some_and(|id| body.may_have_destructor(id)) {
            steps.push(Step::Destroy);
        }
        steps.push(Step::Call(Box::new(call)));
    }

    /// The class of `v`, `*p` or `*this`.
    fn class_of(&self, object: &Expr) -> Name {
        let variable =
            if let ExprKind::Unary(Operator::Dereference, pointer) = &object.kind { pointer } else { object };
        let symbol = variable.symbol().map(|id| &self.body.program[id]);
        symbol
            .map_or("", |it| if it.name == "this" { self.body.function.class() } else { it.type_name() })
            .into()
    }

    fn callee_name(&self, symbol: &accinst_grammars::program::Symbol) -> CalleeName {
        if symbol.kind == SymbolKind::Variable
            || symbol.storage == Storage::Parameter
            || symbol.is_fortran_pointer
        {
            return CalleeName::Indirect;
        }
        let is_from_module = self.body.is_fortran() && !symbol.origin().is_empty();
        let full = if is_from_module { symbol.origin() } else { &symbol.name };
        CalleeName::Plain {
            is_promised: !self.body.is_fortran() && symbol.kind == SymbolKind::Procedure,
            name: last_part(full).into(),
            owner: full.rsplit("::").nth(1).unwrap_or_default().into(),
        }
    }

    fn argument(&mut self, argument: &'a Expr, at: usize, team: Option<Site>) -> Argument {
        let body = self.body;
        let (expr, is_part, is_address) = passed(body, argument);
        let used = expr.root().map(|symbol| Use {
            at,
            node: body.events[at].node,
            access: Access::of(symbol, expr, Mode::Escape),
        });
        let is_shared = |(used, team): (Use, Site)| {
            let symbol = &body.program[used.symbol];
            // `p->f()` and `f(p)` reach what `p` points at, which a private copy of `p` may share or not.
            let is_one_object = symbol.shape != Shape::Array && subscripts(expr).is_empty() && !is_part;
            let is_seen =
                symbol.kind == SymbolKind::Variable && !symbol.may_be_hidden && !symbol.is_fortran_pointer;
            is_seen && is_one_object && !team.is_acc() && body.is_shared_in(&used, team.id)
        };
        Argument {
            keyword: if let ExprKind::Keyword(keyword, _) = &argument.kind {
                keyword.clone()
            } else {
                Name::default()
            },
            place: used.filter(|used| self.is_original(used)).and_then(|_| self.variables.place(expr)),
            is_part,
            is_address,
            is_shared: used.zip(team).is_some_and(is_shared),
            unset_by: used.and_then(|used| self.unset_copy(&used)),
            value: self.variables.term(argument),
            span: expr.span.clone(),
        }
    }

    fn threads(&self, node: NodeId, team: Option<Site>) -> Threads {
        let body = self.body;
        let is_hidden = |id: NodeId| matches!(body.nodes[id].kind, crate::analysis::NodeKind::Hidden);
        let Some(innermost) = body.sites_around(node).find(|site| !site.directive.is(LeafName::Simd)) else {
            let may_be_in_team = body.around(node).any(is_hidden) || body.has_sentinel_typo();
            return if may_be_in_team { Threads::OfTeam } else { Threads::Callers };
        };
        let Some(team) = team.filter(|it| it.starts_team() && !it.is_single_threaded()) else {
            return if team.is_some() { Threads::OfTeam } else { Threads::Callers };
        };
        let is_loop =
            innermost.directive.has_any(&[LeafName::For, LeafName::Do, LeafName::Loop, LeafName::Distribute]);
        // `if (i == 1)` may pick one iteration, and any condition may pick one thread of a team.
        let may_pick_one = |condition: &Expr| {
            !is_loop || !condition.any(&mut |part| matches!(part.kind, ExprKind::Index(..)))
        };
        let is_run_by_many = is_loop || innermost.id == team.id && innermost.directive.last() == "parallel";
        let is_open = !self.takes_lock
            && team.directive.is_whole()
            && !body.between(node, team.id).any(is_hidden)
            && !body.conditions(node, team.id).any(may_pick_one);
        if is_run_by_many && is_open {
            Threads::AtOnce(innermost.directive.span.clone())
        } else {
            Threads::OfTeam
        }
    }

    pub(super) fn inputs(&mut self) -> Vec<VariableId> {
        let (program, function) = (self.body.program, self.body.function);
        let uses = function.parameters.iter().zip(program.argument_uses(function));
        let is_input = |kind| {
            kind == ArgumentUse::Updates || kind == ArgumentUse::Reads && program.language.is_fortran()
        };
        uses.filter(|(_, (_, kind))| is_input(*kind)).map(|(&id, _)| self.variables.id(id)).collect()
    }

    /// The item of the `private` clause that has made a copy, if nothing has stored to that before an event.
    fn unset_copy(&self, used: &Use) -> Option<Span> {
        let body = self.body;
        let copy = body
            .copy_reached(used)
            .filter(|it| it.attribute == Attribute::Private && body.is_plain_scalar(used.symbol))?;
        let Reason::Clause(clause) = copy.reason else { return None };
        let mut changes = body.changes_of(used.symbol, body.extent(copy.node));
        let is_first = changes.next().is_some_and(|it| std::ptr::eq(it.expr, used.expr));
        // A store further down a loop may come first in time, if a condition keeps the call from the first
        // pass.
        let may_come_later =
            changes.next().is_some() && body.conditions(used.node, copy.node).next().is_some();
        (is_first && !may_come_later && !body.aliased.contains(&used.symbol)).then(|| clause.span.clone())
    }

    /// The `for` and `do` directives that have no team in their own function.
    pub(super) fn orphans(&self) -> Vec<(Name, Span)> {
        let is_orphan = |site: &Site| {
            matches!(site.directive.first(), "for" | "do")
                && site.outer().next().is_none()
                && site.has_sure_context()
                && !self.body.has_sentinel_typo()
        };
        let orphans = self.body.sites().filter(is_orphan);
        orphans.map(|site| (site.directive.name().into(), site.directive.name_span.clone())).collect()
    }
}

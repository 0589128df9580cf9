//! The directives that work on a device, as steps.

use accinst_grammars::Class;
use accinst_grammars::program::{
    Clause, Directive, Expr, ExprKind, Header, Item, Loop, Operator, Shape, Storage, SymbolId,
};
use accinst_grammars::tables::{ClauseName, LeafName};
use bstr::ByteSlice;

use super::record::{Recorder, Steps};
use super::{DataItem, DeviceStep, DeviceStepKind, Queue, Step, Term};
use crate::analysis::dependence::subscripts;
use crate::analysis::{Body, Movement, NodeId, Site, movement};

impl Body<'_> {
    /// Whether the function has device directives of the other model, which may move its data too.
    pub(super) fn has_foreign_device(&self) -> bool {
        let (text, foreign) = (self.unit.file.source.text(), &self.program.foreign);
        let [from, to] = [self.function.span.start, self.function.span.end]
            .map(|at| foreign.partition_point(|it| it.start < at));
        foreign[from..to.max(from)].iter().any(|span| {
            let line = text[crate::edits::line_at(text, span.start)].to_ascii_lowercase();
            ["target", "acc"].iter().any(|it| line.contains_str(it))
        })
    }
}

fn is_update(directive: &Directive) -> bool {
    directive.is(LeafName::Update) || directive.is(LeafName::TargetUpdate)
}

/// `copy(FIELD(u))`, or a directive that is not all understood.
fn has_unknown_items(site: Site) -> bool {
    let directive = site.directive;
    let data_clauses = directive.clauses.iter().filter(|it| movement(directive, it).is_some());
    let has_computed_item = data_clauses.flat_map(Clause::items).any(|it| it.variables().next().is_none());
    has_computed_item || !directive.is_whole() || !site.is_known()
}

impl<'a> Recorder<'_, 'a> {
    pub(super) fn construct(&mut self, site: Site<'_, 'a>, steps: &mut Steps) {
        let directive = site.directive;
        let Some(kind) = self.kind(site).filter(|_| self.kernel.is_none()) else {
            if directive.is(LeafName::Dispatch) {
                // The call goes to a variant, which may get the addresses on the device.
                self.lose_all_in(site.id, steps);
            }
            let may_wait = !site.is_acc() && self.kernel.is_none();
            steps
                .list
                .extend((may_wait && directive.has_clause(ClauseName::Depend)).then_some(Step::WaitForAll));
            self.add_events(site.id, steps);
            return may_wait.then_some(Step::WaitForAll).into_iter().for_each(|wait| steps.push(wait));
        };
        if has_unknown_items(site) {
            steps.push(Step::Unknown);
            let mut names = Vec::new();
            for expr in directive.clauses.iter().flat_map(Clause::items).flat_map(|item| &item.expr) {
                expr.any(&mut |part| {
                    (names.extend(part.symbol().and_then(|_| self.variables.place(part))), false).1
                });
            }
            names.into_iter().for_each(|place| steps.push(Step::Lose(place)));
        }
        let mut step = self.device_step(site, kind);
        self.kernel = site.is_compute().then_some(site.id);
        step.steps = self.steps_of(site.id);
        self.kernel = None;
        steps.push(Step::Device(Box::new(step)));
        if directive.is(LeafName::Declare) {
            let exit = self.device_step(site, DeviceStepKind::Exit);
            self.last_steps.push(Step::Device(Box::new(exit)));
        }
    }

    /// Compilers can run DO CONCURRENT on the device, with the data that the directives have put there.
    pub(super) fn may_be_offloaded(&self, repeated: &Loop) -> bool {
        self.kernel.is_none() && matches!(repeated.header, Header::Concurrent { is_forall: false, .. })
    }

    pub(super) fn concurrent_loop(&mut self, node: NodeId, steps: &mut Steps) {
        self.kernel = Some(node);
        let inner = self.steps_of(node);
        self.kernel = None;
        steps.push(Step::OnEitherSide(inner));
    }

    fn kind(&mut self, site: Site<'_, 'a>) -> Option<DeviceStepKind> {
        let directive = site.directive;
        let names_device =
            directive.has_clause(ClauseName::If) || directive.has_clause(ClauseName::DeviceNum);
        Some(match directive.first() {
            "shutdown" if !names_device => DeviceStepKind::Shutdown,
            "set" | "shutdown" if !directive.has_clause(ClauseName::DefaultAsync) => {
                DeviceStepKind::OtherDevice
            }
            "enter data" | "target enter data" | "declare" => DeviceStepKind::Enter,
            "exit data" | "target exit data" => DeviceStepKind::Exit,
            "update" | "target update" => DeviceStepKind::Update,
            "host_data" => DeviceStepKind::Addresses,
            "wait" => DeviceStepKind::Wait,
            _ if site.is_compute() => {
                let needs_present = directive.keyword(ClauseName::Default) == Some("present")
                    || directive
                        .clause(ClauseName::Defaultmap)
                        .is_some_and(|it| self.body.quote(&it.span).ends_with("(present)"));
                DeviceStepKind::Kernel { needs_present, gangs: self.gangs(site) }
            }
            _ if directive.class() == Some(Class::Data) => DeviceStepKind::Region,
            _ => return None,
        })
    }

    /// How many iterations the outermost loops of a kernel have, if they leave a parallel loop inside each.
    fn gangs(&mut self, kernel: Site<'_, 'a>) -> Option<Term> {
        let body = self.body;
        let is_parallel =
            |site: &Site| site.loops().next().is_some() && !site.directive.has_clause(ClauseName::Seq);
        let outer = std::iter::once(kernel).chain(body.sites_in(kernel.id)).find(is_parallel)?;
        let chooses_itself = kernel.directive.has_any(&[LeafName::Kernels, LeafName::Serial]);
        let (innermost, _) = outer.loops().last().filter(|_| !chooses_itself)?;
        let is_long = |id| {
            body.counted(id).is_some_and(|it| body.program.constant(it.limit).is_none_or(|limit| limit > 100))
        };
        let has_long_loop = match body.sites_in(outer.id).next() {
            Some(_) => {
                body.sites_in(outer.id).filter(is_parallel).any(|it| it.loops().any(|(id, _)| is_long(id)))
            }
            None => (innermost + 1..body.nodes[innermost].end).any(is_long),
        };
        outer
            .loops()
            .filter(|_| has_long_loop)
            .map(|(id, _)| {
                let counted = body.counted(id).filter(|it| it.step == 1)?;
                let distance = Term::binary(
                    Operator::Subtract,
                    self.variables.term(counted.limit),
                    self.variables.term(counted.first),
                );
                Some(Term::binary(Operator::Add, distance, Term::Number(counted.to_last + 1)))
            })
            .reduce(|product, count| Some(Term::binary(Operator::Multiply, product?, count?)))?
    }

    fn device_step(&mut self, site: Site<'_, 'a>, kind: DeviceStepKind) -> DeviceStep {
        let mut items = Vec::new();
        for clause in &site.directive.clauses {
            let Some(movement) = movement(site.directive, clause) else { continue };
            items.extend(
                clause
                    .variables()
                    .filter_map(|(symbol, expr)| self.item(site, clause, movement, symbol, expr)),
            );
        }
        let span = site.directive.span.clone();
        DeviceStep {
            kind,
            span,
            condition: self.condition(site),
            items,
            queue: self.queue(site),
            waits: self.waits(site),
            steps: Vec::new(),
        }
    }

    /// With `self(small)` or `device(d)` the construct may stay on the host, or go elsewhere.
    fn condition(&mut self, site: Site) -> Term {
        let directive = site.directive;
        let may_go_elsewhere = match site.is_acc() {
            true => site.is_compute() && directive.has_clause("self"),
            false => directive.has_clause(ClauseName::Device) && site.constant("device").is_none(),
        };
        let is_for_other_part = directive.leaves.len() > 1
            && !site.is_acc()
            && directive.clause(ClauseName::If).is_some_and(|it| !it.modifiers().is_empty());
        match directive.value(ClauseName::If) {
            _ if may_go_elsewhere || is_for_other_part || has_unknown_items(site) => Term::Unknown,
            Some(condition) => self.variables.term(condition),
            None => Term::Number(1),
        }
    }

    fn item(
        &mut self,
        site: Site<'_, 'a>,
        clause: &Clause,
        movement: Movement,
        symbol: SymbolId,
        expr: &Expr,
    ) -> Option<DataItem> {
        let (body, directive) = (self.body, site.directive);
        let place = self.variables.place(expr)?;
        let is_same_data = |item: &&crate::analysis::index::ListItem| {
            crate::analysis::movement(directive, item.clause).is_some()
                && crate::analysis::dependence::members(item.expr)
                    == crate::analysis::dependence::members(expr)
        };
        let is_named_twice = body.list_items(site.id, symbol).iter().filter(is_same_data).nth(1).is_some();
        // `copy(p)` maps the pointer, and not what it points at.
        let is_pointer_alone = expr.symbol().is_some()
            && body.program[symbol].shape == Shape::Pointer
            && !movement.needs_present
            && !movement.is_address
            && !clause.has_modifier("delete")
            && !directive.is(LeafName::ExitData);
        Some(DataItem {
            movement,
            section: self.variables.section(expr),
            span: expr.span.clone(),
            clause: clause.span.clone(),
            is_unclear: is_named_twice
                || is_pointer_alone
                || place.is_of_element
                || clause.has_modifier("mapper")
                || clause.has_modifier("iterator")
                || self.may_be_piece(directive, expr),
            may_be_held: self.may_be_held(clause, symbol),
            is_final: directive.has_clause(ClauseName::Finalize) || clause.has_modifier("delete"),
            is_optional: directive.has_clause(ClauseName::IfPresent)
                || !site.is_acc() && !clause.has_modifier("present"),
            place,
        })
    }

    /// Whether a list item starts somewhere inside its array, as the pieces of a pipeline do.
    fn may_be_piece(&self, directive: &Directive, item: &Expr) -> bool {
        let is_waited_for =
            !directive.has_clause(ClauseName::Async) && !directive.has_clause(ClauseName::Nowait);
        let starts_inside = |subscript: &&Expr| match subscript.section_parts() {
            Some((Some(first), Some(second))) => {
                self.body.program.constant(first).is_none_or(|start| start > 1)
                    || self.body.program.constant(second) == Some(0)
            }
            // `p[:0]` only asks where `p` leads on the device.
            Some((None, Some(length))) => self.body.program.constant(length) == Some(0),
            _ => !matches!(subscript.kind, ExprKind::Section(_)),
        };
        !(is_update(directive) && is_waited_for) && subscripts(item).iter().any(starts_inside)
    }

    fn may_be_held(&self, clause: &Clause, symbol: SymbolId) -> bool {
        let declared = &self.body.program[symbol];
        let says_so = clause.spec.is_some_and(|spec| spec.stands_for.is_some());
        match declared.storage {
            _ if self.body.unit.declared_on_device.contains(&symbol) => true,
            Storage::Automatic if !declared.may_be_hidden => declared.is_alias,
            Storage::Parameter => says_so,
            _ => says_so || clause.has_modifier("alloc"),
        }
    }

    fn queue(&mut self, site: Site) -> Option<Queue> {
        let name = if site.is_acc() { ClauseName::Async } else { ClauseName::Nowait };
        let clause = site.clause(name)?;
        let number = site
            .directive
            .value(name)
            .map(|it| if site.is_acc() { self.variables.term(it) } else { Term::Unknown });
        let wait = match site.is_acc() {
            true => format!("wait{}", self.body.quote(&clause.span).get("async".len()..).unwrap_or_default()),
            false => "taskwait".to_owned(),
        };
        Some(Queue { number, clause: clause.span.clone(), wait: wait.into() })
    }

    fn waits(&mut self, site: Site) -> Vec<Term> {
        let directive = site.directive;
        let own = directive
            .is(LeafName::Wait)
            .then(|| directive.arguments.as_ref().map_or(&[][..], |it| &it.items));
        let mut waits = Vec::from_iter(directive.has_clause(ClauseName::Depend).then_some(Term::Unknown));
        for list in
            own.into_iter().chain(directive.clauses.iter().filter(|it| it.name == "wait").map(Clause::items))
        {
            let number = |item: &Item| {
                item.expr
                    .as_ref()
                    .filter(|_| item.label.is_none())
                    .map_or(Term::Unknown, |it| self.variables.term(it))
            };
            waits.extend(list.iter().map(number).chain(list.is_empty().then_some(Term::Unknown)));
        }
        waits
    }
}

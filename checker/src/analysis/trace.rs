//! Walks a function once, and records its regions and events.

use accinst_grammars::program::{
    ArgumentUse, Construct, Expr, ExprKind, Header, Jump, LocalityKind, Loop, Name, Operator, Shape,
    Statement, StatementKind, SymbolId, SymbolKind, Type,
};
use accinst_grammars::tables::{ClauseName, LeafName};
use accinst_grammars::{Class, Language, Span};

use super::body::Node;
use super::{Access, Body, Event, EventKind, Mode, NodeId, NodeKind, for_index, library};

/// An arm runs on the conditions of all those before it, so weighing them takes time in the square of their
/// number. No race is looked for in a construct that holds a longer chain of `else if` than this.
const MOST_ARMS: usize = 128;

/// Each index of a DO CONCURRENT is a region inside the last, so a loop with more is not looked into.
const MOST_INDICES: usize = 16;

struct Recorder<'b, 'a> {
    body: &'b mut Body<'a>,
    node: NodeId,
    has_goto: bool,
    is_control: bool,
    /// Whether an address met now is stored somewhere.
    is_stored: bool,
    /// The indices of the implied loops around.
    implied: Vec<SymbolId>,
}

pub(super) fn record(body: &mut Body) {
    let function = body.function;
    let mut recorder = Recorder {
        body,
        node: 0,
        has_goto: function.body.iter().any(|it| it.any(&is_goto)),
        is_control: false,
        is_stored: false,
        implied: Vec::new(),
    };
    recorder.inside(NodeKind::Block(None), &function.span, |recorder| recorder.statements(&function.body));
    for id in body.constructs.clone() {
        body.nodes[id].associated = body.find_associated(id);
    }
}

/// `#pragma omp metadirective ...`, or a directive that is not known, which may apply to what follows it.
fn may_govern_next(statement: &Statement) -> bool {
    let StatementKind::Construct(construct) = &statement.kind else { return false };
    let may_be_any = construct.directive.class().is_none_or(|class| class == Class::Variant);
    may_be_any && !construct.directive.is_end && construct.body.is_empty()
}

fn is_goto(statement: &Statement) -> bool {
    matches!(statement.kind, StatementKind::Jump(Jump::GoTo(..)))
}

impl<'a> Recorder<'_, 'a> {
    fn push(&mut self, kind: EventKind<'a>, span: &'a Span) {
        self.body.landmarks.note(&kind, self.body.events.len());
        self.body.events.push(Event { kind, node: self.node, span });
    }

    fn inside(&mut self, kind: NodeKind<'a>, span: &'a Span, record: impl FnOnce(&mut Self)) {
        let (id, start) = (self.body.nodes.len(), self.body.events.len());
        let parent = std::mem::replace(&mut self.node, id);
        self.body.nodes.push(Node {
            kind,
            parent,
            span: span.clone(),
            events: 0..0,
            end: 0,
            associated: Vec::new(),
        });
        self.push(EventKind::Enter, span);
        record(self);
        self.push(EventKind::Leave, span);
        (self.body.nodes[id].events, self.body.nodes[id].end) =
            (start..self.body.events.len(), self.body.nodes.len());
        self.node = parent;
    }

    fn statements(&mut self, statements: &'a [Statement]) {
        let mut is_governed = false;
        for statement in statements {
            match is_governed {
                true => {
                    self.inside(NodeKind::Hidden, &statement.span, |recorder| recorder.statement(statement))
                }
                false => self.statement(statement),
            }
            is_governed = may_govern_next(statement);
        }
    }

    fn statement(&mut self, statement: &'a Statement) {
        let span = &statement.span;
        if statement.is_opaque() {
            self.push(EventKind::Opaque, span);
        }
        match &statement.kind {
            StatementKind::Expression(expr) => self.read(expr),
            StatementKind::Declare { symbol, sizes, value } => {
                self.body.declarations.insert(*symbol, self.node);
                if value.is_none() && self.body.program.language == Language::Cpp {
                    self.body.landmarks.bare_declarations.push((self.body.events.len() - 1, *symbol));
                }
                sizes.iter().for_each(|size| self.read(size));
                value.iter().for_each(|value| self.initialise(*symbol, value));
            }
            StatementKind::Block(None, body) if !self.body.is_fortran() => self.statements(body),
            StatementKind::Block(name, body) => {
                self.inside(NodeKind::Block(name.as_ref()), span, |it| it.statements(body))
            }
            StatementKind::If(name, arms) => self.inside(NodeKind::Block(name.as_ref()), span, |recorder| {
                for (at, arm) in arms.iter().enumerate() {
                    arm.condition.iter().for_each(|condition| recorder.read(condition));
                    if at == MOST_ARMS {
                        recorder.body.landmarks.late_arms.push(recorder.body.events.len());
                    }
                    recorder.inside(NodeKind::Arm(&arms[..=at]), span, |it| it.statements(&arm.body));
                    let id = recorder.body.events[recorder.body.events.len() - 1].node;
                    recorder.body.nodes[id].span =
                        arm.body.first().zip(arm.body.last()).map_or(0..0, |(a, b)| a.span.start..b.span.end);
                }
            }),
            StatementKind::Switch(selector, body) => {
                self.read(selector);
                self.inside(NodeKind::Switch(selector), span, |it| it.statements(body));
            }
            StatementKind::Case => self.push(EventKind::Case, span),
            StatementKind::Label(name) => {
                self.body.labels.entry(name).and_modify(|it| *it = None).or_insert(Some(self.node));
                if self.has_goto {
                    self.push(EventKind::Label, span);
                }
            }
            StatementKind::Loop(repeated) => self.repetition(repeated, span),
            StatementKind::Jump(jump) => {
                if let Jump::Return(Some(value)) | Jump::GoTo(_, Some(value)) = jump {
                    self.store(value);
                }
                self.push(EventKind::Jump(jump), span);
            }
            StatementKind::Transfer { control, items, is_input } => {
                control.iter().for_each(|expr| self.touch(expr, Mode::Escape));
                items
                    .iter()
                    .for_each(|expr| self.touch(expr, if *is_input { Mode::Write } else { Mode::Read }));
            }
            StatementKind::Allocate(objects) => {
                objects.iter().for_each(|expr| self.touch(expr, Mode::Escape));
                self.push(EventKind::Allocate(objects), span);
            }
            StatementKind::Free(objects) => objects.iter().for_each(|expr| self.free(expr)),
            StatementKind::Construct(construct) => self.construct(construct, span),
            StatementKind::StrayEnd(directive) => self.body.stray_ends.push(directive),
            StatementKind::Hidden(body) => self.inside(NodeKind::Hidden, span, |it| it.statements(body)),
            _ => {}
        }
    }

    fn free(&mut self, object: &'a Expr) {
        self.push(EventKind::Free(object), &object.span);
        self.touch(object, Mode::Escape);
    }

    fn construct(&mut self, construct: &'a Construct, span: &'a Span) {
        self.body.constructs.push(self.body.nodes.len());
        self.inside(NodeKind::Construct(construct), span, |recorder| {
            match construct.directive.is(LeafName::BeginMetadirective) {
                true => recorder.inside(NodeKind::Hidden, span, |it| it.statements(&construct.body)),
                false => recorder.statements(&construct.body),
            }
            for clause in
                construct.directive.clauses.iter().chain(construct.end.iter().flat_map(|end| &end.clauses))
            {
                let is_reduction = clause.name == ClauseName::Reduction;
                if is_reduction || matches!(clause.name.as_str(), "lastprivate" | "linear" | "copyprivate") {
                    for (symbol, expr) in clause.variables() {
                        let update = is_reduction.then_some(expr);
                        let access =
                            Access { update, is_result: true, ..recorder.access(symbol, expr, Mode::Write) };
                        recorder.push(EventKind::Access(access), &expr.span);
                    }
                }
            }
        });
    }

    fn repetition(&mut self, repeated: &'a Loop, span: &'a Span) {
        if let Header::Concurrent { indices, bounds, .. } = &repeated.header {
            return self.concurrent_loop(repeated, indices, bounds, span);
        }
        let indices = match &repeated.header {
            Header::For { .. } => for_index(&repeated.header).into_iter().collect(),
            Header::Do { index, .. } => index.symbol().into_iter().collect(),
            Header::Range { variable, .. } => variable.iter().copied().collect(),
            _ => Vec::new(),
        };
        for index in indices {
            self.body.loops_of.entry(index).or_default().push(self.body.nodes.len());
        }
        self.inside(NodeKind::Loop(repeated), span, |recorder| {
            recorder.is_control = true;
            let mut step_last = None;
            match &repeated.header {
                Header::For { start, test, step } => {
                    recorder.statements(start);
                    test.iter().for_each(|test| recorder.read(test));
                    step_last = step.as_ref();
                }
                Header::Do { index, first, last, step } => {
                    [first, last].into_iter().chain(step).for_each(|bound| recorder.read(bound));
                    recorder.touch(index, Mode::Write);
                }
                Header::Range { variable, values } => {
                    recorder.body.declarations.extend(variable.map(|variable| (variable, recorder.node)));
                    recorder.touch(values, Mode::Escape);
                }
                Header::While(Some(condition)) | Header::Unknown(condition) => {
                    recorder.is_control = false;
                    // C's `do` tests at its end.
                    if condition.span.start < repeated.header_span.end {
                        recorder.read(condition)
                    } else {
                        step_last = Some(condition)
                    }
                }
                _ => {}
            }
            recorder.is_control = false;
            recorder.statements(&repeated.body);
            recorder.is_control = matches!(repeated.header, Header::For { .. });
            step_last.iter().for_each(|step| recorder.read(step));
            recorder.is_control = false;
        });
    }

    /// A DO CONCURRENT reads its LOCAL_INIT variables and all its bounds before its first iteration.
    fn concurrent_loop(
        &mut self,
        repeated: &'a Loop,
        indices: &'a [SymbolId],
        bounds: &'a [Expr],
        span: &'a Span,
    ) {
        if indices.len() > MOST_INDICES {
            return self.inside(NodeKind::Hidden, span, |it| it.push(EventKind::Opaque, span));
        }
        let specs = repeated.locality.iter().filter(|spec| spec.kind == LocalityKind::LocalInit);
        specs.flat_map(|spec| &spec.variables).for_each(|original| self.read(original));
        self.inside(NodeKind::Loop(repeated), span, |recorder| {
            recorder.is_control = true;
            bounds.iter().take(indices.len()).for_each(|range| recorder.read(range));
            recorder.is_control = false;
            recorder.concurrent_index(repeated, indices, span);
        });
    }

    /// Gives the current region the first of the indices that are left, and nests the rest of the loop in it.
    /// Subscripts tell indices apart by their regions.
    fn concurrent_index(&mut self, repeated: &'a Loop, indices: &'a [SymbolId], span: &'a Span) {
        indices
            .first()
            .into_iter()
            .for_each(|&index| self.body.loops_of.entry(index).or_default().push(self.node));
        match (indices, repeated.header.mask()) {
            ([_, later @ ..], _) if !later.is_empty() => {
                let position = match self.body.nodes[self.node].kind {
                    NodeKind::LaterIndex(_, position) => position + 1,
                    _ => 1,
                };
                self.inside(NodeKind::LaterIndex(repeated, position), span, |it| {
                    it.concurrent_index(repeated, later, span)
                })
            }
            (_, Some(mask)) => {
                self.read(mask);
                self.inside(NodeKind::Masked(mask), span, |it| it.statements(&repeated.body))
            }
            (_, None) => self.statements(&repeated.body),
        }
    }

    fn access(&self, symbol: SymbolId, expr: &'a Expr, mode: Mode) -> Access<'a> {
        Access { is_control: self.is_control, ..Access::of(symbol, expr, mode) }
    }

    fn initialise(&mut self, symbol: SymbolId, value: &'a Expr) {
        match self.body.program[symbol].is_alias {
            true => {
                self.body.aliased.extend(value.root());
                self.touch(value, Mode::Escape);
            }
            false => self.store(value),
        }
        self.note_pointer(symbol, value);
        if self.body.is_own_local(symbol) {
            self.push(
                EventKind::Access(Access {
                    value: Some(value),
                    ..self.access(symbol, &NAME_ONLY, Mode::Write)
                }),
                &value.span,
            );
        }
    }

    fn note_pointer(&mut self, target: SymbolId, value: &Expr) {
        if self.body.is_pointer(target)
            && !matches!(
                value.without_casts().kind,
                ExprKind::Call(..) | ExprKind::Literal | ExprKind::Integer(_)
            )
        {
            self.body.aliased.insert(target);
        }
    }

    fn store(&mut self, value: &'a Expr) {
        let outer = std::mem::replace(&mut self.is_stored, true);
        self.read(value);
        self.is_stored = outer;
    }

    fn read(&mut self, expr: &'a Expr) {
        self.touch(expr, Mode::Read);
    }

    fn touch(&mut self, expr: &'a Expr, mode: Mode) {
        // A function after CONTAINS is known to be one only when its host has been read.
        if let ExprKind::Index(base, arguments) = &expr.kind
            && base.symbol().is_some_and(|id| self.body.program[id].kind == SymbolKind::Procedure)
        {
            return self.call(expr, base, arguments);
        }
        if let Some(symbol) = expr.root() {
            self.designator(symbol, expr, mode, |access| access);
            return;
        }
        match &expr.kind {
            ExprKind::Assign(operator, target, value) => {
                self.assignment(expr, operator.is_some(), target, value)
            }
            ExprKind::Associate(pointer, target) => {
                self.body.aliased.extend(pointer.root().into_iter().chain(target.root()));
                self.touch(target, Mode::Escape);
                self.touch(pointer, Mode::Escape);
                self.push(EventKind::Associate { pointer, target }, &expr.span);
            }
            ExprKind::Call(callee, arguments) => self.call(expr, callee, arguments),
            ExprKind::Unary(Operator::AddressOf, inner) => {
                self.body.aliased.extend(inner.root().filter(|_| self.is_stored));
                self.touch(inner, Mode::Escape);
            }
            ExprKind::Binary(Operator::And | Operator::Or, left, right) if !self.body.is_fortran() => {
                self.read(left);
                self.inside(NodeKind::Guarded(left), &right.span, |it| it.read(right));
            }
            ExprKind::Binary(
                Operator::Equal | Operator::NotEqual | Operator::Equivalent | Operator::NotEquivalent,
                ..,
            ) => expr.children().for_each(|operand| match operand.root() {
                Some(symbol) if operand.symbol().is_some() && self.body.is_pointer(symbol) => {
                    self.touch(operand, Mode::Inquire)
                }
                Some(symbol) => self
                    .designator(symbol, operand, Mode::Read, |access| Access { is_compared: true, ..access }),
                None => self.read(operand),
            }),
            // `cin >> x` stores.
            ExprKind::Binary(Operator::ShiftRight, left, right) if self.is_stream(left) => {
                self.read(left);
                self.touch(right, Mode::Escape);
            }
            ExprKind::Conditional(parts) => {
                self.read(&parts[0]);
                self.inside(NodeKind::Guarded(&parts[0]), &expr.span, |it| {
                    parts[1..].iter().for_each(|part| it.touch(part, mode))
                });
            }
            ExprKind::ImpliedLoop(index, parts) => {
                self.implied.push(*index);
                parts.iter().for_each(|part| self.touch(part, mode));
                self.implied.pop();
            }
            ExprKind::Unknown(names) => {
                self.body.aliased.extend(names.iter().filter_map(Expr::root));
                names.iter().for_each(|name| self.touch(name, Mode::Mention));
            }
            ExprKind::Cast(inner) | ExprKind::Keyword(_, inner) => self.touch(inner, mode),
            ExprKind::Member(base, _) if mode != Mode::Read => self.touch(base, Mode::Escape),
            _ => expr.children().for_each(|child| self.read(child)),
        }
    }

    fn is_stream(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Binary(Operator::ShiftRight, left, _) => self.is_stream(left),
            _ => {
                self.body.program.language == Language::Cpp
                    && expr.root().is_some_and(|id| self.body.program[id].element != Type::Integer)
            }
        }
    }

    fn designator(
        &mut self,
        symbol: SymbolId,
        expr: &'a Expr,
        mode: Mode,
        finish: impl FnOnce(Access<'a>) -> Access<'a>,
    ) {
        self.subscripts(expr);
        let declared = &self.body.program[symbol];
        if !matches!(declared.kind, SymbolKind::Variable | SymbolKind::Unseen)
            || self.implied.contains(&symbol)
        {
            return;
        }
        // In C, the bare name of an array or a pointer gives its address.
        let is_address = mode == Mode::Read
            && !self.body.is_fortran()
            && declared.shape != Shape::Scalar
            && expr.symbol().is_some();
        self.body.aliased.extend((is_address && self.is_stored).then_some(symbol));
        let access = finish(self.access(symbol, expr, if is_address { Mode::Escape } else { mode }));
        self.push(EventKind::Access(access), &expr.span);
    }

    fn subscripts(&mut self, designator: &'a Expr) {
        let mut children = designator.children();
        if let Some(base) = children.next() {
            self.subscripts(base);
            let outer = std::mem::take(&mut self.is_stored);
            // An unseen Fortran name may be a function, and a whole array is seldom a subscript.
            let program = self.body.program;
            let may_be_call = program.language.is_fortran()
                && base.symbol().is_none_or(|id| program[id].kind == SymbolKind::Unseen);
            let is_whole = |it: &Expr| it.symbol().is_some_and(|id| program[id].shape == Shape::Array);
            children.for_each(|it| {
                self.touch(it, if may_be_call && is_whole(it) { Mode::Escape } else { Mode::Read })
            });
            self.is_stored = outer;
        }
    }

    fn assignment(&mut self, whole: &'a Expr, is_compound: bool, target: &'a Expr, value: &'a Expr) {
        self.store(value);
        let Some(symbol) = target.root() else { return self.touch(target, Mode::Escape) };
        if is_compound {
            let access = self.access(symbol, target, Mode::Read);
            self.push(EventKind::Access(access), &target.span);
        }
        if target.symbol().is_some() {
            self.note_pointer(symbol, value);
        }
        let update = (is_compound || value.any(&mut |part| part.is_like(target))).then_some(whole);
        self.designator(symbol, target, Mode::Write, |access| Access {
            value: (!is_compound).then_some(value),
            update,
            ..access
        });
    }

    fn call(&mut self, whole: &'a Expr, callee: &'a Expr, arguments: &'a [Expr]) {
        let program = self.body.program;
        let function = callee.symbol().filter(|&id| program[id].kind != SymbolKind::Variable);
        let name = function.map_or("", |id| program[id].name.trim_start_matches("std::"));
        let is_own = function.is_some_and(|id| self.body.unit.procedures.contains_key(&program[id].name));
        let is_harmless = !is_own && library::is_harmless(name);
        let is_inquiry = self.body.is_fortran() && !is_own && library::is_inquiry(name);
        if library::asks_about_threads(name) {
            self.body.landmarks.thread_inquiries.push(self.body.events.len());
        }
        let was_stored = std::mem::take(&mut self.is_stored);
        match (&callee.kind, function) {
            (ExprKind::Member(object, method), _) if matches!(method.as_str(), "size" | "empty") => {
                self.is_stored = was_stored;
                return self.touch(object, Mode::Inquire);
            }
            (ExprKind::Member(object, _), _) => {
                self.body.aliased.extend(object.root().filter(|_| was_stored));
                self.touch(object, Mode::Escape);
            }
            (_, None) => self.touch(callee, Mode::Escape),
            _ => {}
        }
        let is_by_value = program.language == Language::C && !self.body.may_be_macro(callee);
        let uses = function.map(|id| self.body.unit.argument_uses(id)).unwrap_or_default();
        let mut results = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            match known_use(self.body, &uses, position, arguments) {
                Some((Mode::Read, variable)) => self.read(variable),
                Some((_, variable)) => results.push(variable),
                None if name == "free" => self.free(argument.without_casts()),
                None if is_inquiry => self.touch(argument, Mode::Inquire),
                None if is_harmless || is_by_value && !self.may_be_row(argument) => self.read(argument),
                None => self.touch(argument, Mode::Escape),
            }
        }
        self.is_stored = was_stored;
        if !is_harmless && !is_inquiry && name != "free" {
            self.push(EventKind::Call { name, callee, arguments }, &whole.span);
        }
        results.into_iter().for_each(|variable| self.touch(variable, Mode::Write));
    }

    /// Whether an element or a member may itself be an array or a pointer.
    fn may_be_row(&self, argument: &Expr) -> bool {
        argument.symbol().is_none() && argument.root().is_some()
    }
}

/// The variable that an argument hands over, if the callee is known to read it or to set it.
fn known_use<'a>(
    body: &Body,
    uses: &[(Name, ArgumentUse)],
    position: usize,
    arguments: &'a [Expr],
) -> Option<(Mode, &'a Expr)> {
    // In C++ another number of arguments means another function of the name.
    (body.is_fortran() || uses.len() == arguments.len()).then_some(())?;
    let ((_, kind), value) = match &arguments[position].kind {
        ExprKind::Keyword(keyword, value) => (uses.iter().find(|(name, _)| name == keyword)?, &**value),
        _ => (uses.get(position)?, &arguments[position]),
    };
    match (kind, &value.kind) {
        (ArgumentUse::Reads, _) => Some((Mode::Read, value)),
        (ArgumentUse::Sets, _) => Some((Mode::Write, value)),
        (ArgumentUse::SetsPointee, ExprKind::Unary(Operator::AddressOf, inner)) => {
            Some((Mode::Write, &**inner))
        }
        _ => None,
    }
    .filter(|(_, variable)| variable.root().is_some())
}

/// Stands for the name in a declaration, which is no expression.
static NAME_ONLY: Expr = Expr { kind: ExprKind::Literal, span: 0..0 };

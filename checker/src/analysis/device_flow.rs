//! Follows where each variable's fresh copy is, and which queue still works on it, along one function.
//!
//! Anything that a call, an alias or a condition may have changed becomes unknown, and the unknown is never reported.

use std::collections::BTreeMap;

use accinst_grammars::program::{Clause, Directive, Expr, Name, Storage, SymbolId, SymbolKind};
use accinst_grammars::{Association, Class, Span};

use super::body::Use;
use super::dependence::{members, subscripts};
use super::{Attribute, Body, Mode, Movement, NodeId, NodeKind, Reason, Site, What, movement};

/// Loops nested deeper than this are followed once, not twice.
const DEEPEST_REPEAT: usize = 3;

#[derive(PartialEq, Eq)]
pub(crate) struct DeviceFault {
    pub(crate) kind: DeviceFaultKind,
    pub(crate) symbol: SymbolId,
    pub(crate) span: Span,
    /// The write, the clause or the directive that leads to it.
    pub(crate) cause: Span,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum DeviceFaultKind {
    StaleOnHost,
    StaleOnDevice,
    /// With the clause that brings nothing back, or `None` for a scalar that no clause names.
    NotCopiedBack(Option<Span>),
    NotCopiedIn,
    StillQueued,
    /// A data region ends, and copies back what a queue still writes.
    EndsTooSoon,
    AfterShutdown,
}

#[derive(Clone, Default, PartialEq)]
struct Datum<'a> {
    /// How many mappings this function holds.
    depth: u32,
    /// Whether a caller is known to hold one too.
    is_held_outside: bool,
    fresh: Fresh,
    queued: Option<Queued<'a>>,
    shutdown: Option<&'a Span>,
    /// Whether it is no longer known how often it is mapped.
    is_lost: bool,
}

/// Each `usize` is the event of the last write.
#[derive(Clone, Default, PartialEq)]
enum Fresh {
    #[default]
    Unknown,
    Both,
    OnHost(usize),
    OnDevice(usize),
    /// The clause gave the device's copy no values.
    Unfilled(Span),
    /// The device's copy is gone, through this clause, and its values with it.
    Discarded(usize, Option<Span>),
}

#[derive(Clone, PartialEq)]
struct Queued<'a> {
    /// `None` when its number is not known.
    queue: Option<i64>,
    clause: &'a Span,
    writes_device: bool,
    writes_host: bool,
    reads_host: bool,
}

type Key<'a> = (SymbolId, Vec<&'a Name>);

struct Flow<'b, 'a> {
    body: &'b Body<'a>,
    data: BTreeMap<Key<'a>, Datum<'a>>,
    faults: Vec<DeviceFault>,
    repeats: usize,
    /// Whether the function tests which copy it sees, and so relies on their differing.
    has_probe: bool,
}

impl Body<'_> {
    pub(crate) fn device_faults(&self) -> &[DeviceFault] {
        self.device_faults.get_or_init(|| {
            let mut flow =
                Flow { body: self, data: BTreeMap::new(), faults: Vec::new(), repeats: 0, has_probe: false };
            let has_device =
                self.sites().any(|site| matches!(site.directive.class(), Some(Class::Compute | Class::Data)));
            let text = self.unit.file.source.text();
            let is_foreign_device = |span: &Span| {
                let line = text[crate::edits::line_at(text, span.start)].to_ascii_lowercase();
                ["target", "acc"].iter().any(|it| bstr::ByteSlice::contains_str(&line[..], it))
            };
            let foreign = &self.program.foreign;
            let [from, to] = [self.function.span.start, self.function.span.end]
                .map(|at| foreign.partition_point(|it| it.start < at));
            if has_device && !foreign[from..to.max(from)].iter().any(is_foreign_device) {
                let is_resident = |used: &Use| {
                    self.unit.declared_on_device.contains(&used.symbol)
                        && self.program[used.symbol].storage == Storage::Static
                };
                for used in self.uses_in(0).filter(is_resident) {
                    flow.data.entry(key(used.symbol, used.expr)).or_default().is_held_outside = true;
                }
                flow.host(0);
            }
            let is_about_copies = |fault: &DeviceFault| {
                !matches!(fault.kind, DeviceFaultKind::StillQueued | DeviceFaultKind::NotCopiedBack(None))
            };
            flow.faults.retain(|fault| {
                !(self.unit.has_unified_memory && is_about_copies(fault)
                    || flow.has_probe && fault.kind != DeviceFaultKind::StillQueued)
            });
            flow.faults
        })
    }
}

fn key(symbol: SymbolId, expr: &Expr) -> Key<'_> {
    (symbol, members(expr))
}

impl<'a> Flow<'_, 'a> {
    fn fault(&mut self, kind: DeviceFaultKind, symbol: SymbolId, span: &Span, cause: &Span) {
        let is_known = self.faults.iter().any(|it| it.symbol == symbol && it.cause == *cause);
        if !is_known && !self.body.aliased.contains(&symbol) && !self.body.program[symbol].is_fortran_pointer
        {
            self.faults.push(DeviceFault { kind, symbol, span: span.clone(), cause: cause.clone() });
        }
    }

    fn forget(&mut self, is_affected: impl Fn(SymbolId) -> bool) {
        for (_, datum) in self.data.iter_mut().filter(|((symbol, _), _)| is_affected(*symbol)) {
            (datum.fresh, datum.shutdown) = (Fresh::Unknown, None);
        }
    }

    fn wait_for_all(&mut self) {
        self.data.values_mut().for_each(|datum| datum.queued = None);
    }

    /// Follows the host code of a region.
    fn host(&mut self, node: NodeId) {
        let body = self.body;
        let mut at = body.nodes[node].events.start + 1;
        while at + 1 < body.nodes[node].events.end {
            let event = &body.events[at];
            match event.what {
                What::Enter => {
                    self.region(event.node);
                    at = body.nodes[event.node].events.end - 1;
                }
                What::Access(access) => self.host_access(Use { at, node: event.node, access }),
                What::Call { name, arguments } => self.call(name, arguments),
                What::Opaque | What::Label | What::Case => {
                    self.forget(|_| true);
                    self.wait_for_all();
                }
                _ => {}
            }
            at += 1;
        }
    }

    fn call(&mut self, name: &str, arguments: &'a [Expr]) {
        let body = self.body;
        let is_runtime =
            name.starts_with("acc_") || name.starts_with("omp_target") || name == "omp_set_default_device";
        for (symbol, argument) in
            arguments.iter().filter(|_| is_runtime).filter_map(|it| Some((it.root()?, it)))
        {
            self.data.entry(key(symbol, argument)).or_default();
        }
        let is_contained = body.function.is_host && body.unit.procedures.contains_key(&Name::from(name));
        let is_reachable = |symbol: SymbolId| {
            !matches!(body.program[symbol].storage, Storage::Automatic | Storage::Parameter)
                || body.program[symbol].may_be_hidden
        };
        self.forget(|symbol| is_runtime || is_contained || is_reachable(symbol));
        self.data.values_mut().for_each(|datum| {
            datum.is_lost |= is_runtime && !name.contains("wait") && !name.contains("update")
        });
        self.wait_for_all();
    }

    fn region(&mut self, node: NodeId) {
        let body = self.body;
        match body.nodes[node].kind {
            NodeKind::Construct(_) => body.site(node).into_iter().for_each(|site| self.construct(site)),
            NodeKind::Loop(_) if body.has_construct(node) && self.repeats < DEEPEST_REPEAT => {
                self.repeats += 1;
                self.host(node);
                // The second time round, a condition may well keep out what the first time let in.
                let first_time = self.faults.len();
                self.host(node);
                let is_guarded = |fault: &DeviceFault| {
                    body.conditions(body.node_at(fault.span.start), node).next().is_some()
                };
                let later = self.faults.split_off(first_time);
                self.faults.extend(later.into_iter().filter(|fault| !is_guarded(fault)));
                self.repeats -= 1;
            }
            NodeKind::Arm(_) | NodeKind::Switch(_) | NodeKind::Hidden
                if body.has_construct(if matches!(body.nodes[node].kind, NodeKind::Arm(_)) {
                    body.nodes[node].parent
                } else {
                    node
                }) =>
            {
                self.branch(node)
            }
            _ => self.host(node),
        }
    }

    /// Code with directives that may or may not run.
    fn branch(&mut self, node: NodeId) {
        let before = self.data.clone();
        self.host(node);
        let events = self.body.events_in(node);
        if matches!(events, [.., last, _] if matches!(last.what, What::Jump(accinst_grammars::program::Jump::Return(_) | accinst_grammars::program::Jump::Stop)))
        {
            self.data = before;
            return;
        }
        for (key, datum) in &mut self.data {
            let earlier = before.get(key).cloned().unwrap_or_default();
            datum.is_lost |= datum.depth != earlier.depth;
            if datum.fresh != earlier.fresh {
                datum.fresh = Fresh::Unknown;
            }
            datum.queued = datum.queued.take().filter(|it| Some(it) == earlier.queued.as_ref());
            datum.shutdown = datum.shutdown.filter(|&it| Some(it) == earlier.shutdown);
        }
    }

    /// Whether the subscripts suggest that two accesses are to different parts of an array.
    fn are_apart(&self, one: &Use, other_at: usize) -> bool {
        let body = self.body;
        let Some(other) = body.uses(other_at..other_at + 1).next() else { return false };
        let start = |used: &Use, subscript: &Expr| {
            let counted = body
                .around(used.node)
                .filter_map(|id| body.counted(id))
                .find(|it| subscript.symbol() == Some(it.index));
            counted.map(|it| (body.program.constant(it.first).filter(|_| it.step > 0), it.step < 0))
        };
        subscripts(one.expr).into_iter().zip(subscripts(other.expr)).any(|(a, b)| {
            match ((body.program.constant(a), start(one, a)), (body.program.constant(b), start(&other, b))) {
                ((Some(a), _), (Some(b), _)) => a != b,
                ((Some(fixed), _), (_, Some((Some(first), _))))
                | ((_, Some((Some(first), _))), (Some(fixed), _)) => fixed < first,
                ((_, Some((None, false))), _) | (_, (_, Some((None, false)))) => true,
                _ => false,
            }
        })
    }

    /// Whether the host only compares what the device always sets to a constant. That asks if memory is shared.
    fn is_probe(&self, read: &Use, write: usize) -> bool {
        let body = self.body;
        let is_constant = |write: Use| {
            write.value.is_some_and(|value| {
                !value.any(&mut |it| {
                    it.symbol().is_some_and(|id| body.program[id].kind == SymbolKind::Variable)
                })
            }) && body
                .sites_around(write.node)
                .find(|site| site.is_compute())
                .is_some_and(|site| body.conditions(write.node, site.id).next().is_none())
        };
        read.is_compared && body.uses(write..write + 1).any(is_constant)
    }

    fn host_access(&mut self, used: Use<'a>) {
        let is_pointer_itself = self.body.is_pointer(used.symbol) && used.expr.children().next().is_none();
        if used.mode == Mode::Inquire {
            return;
        }
        if !used.mode.is_plain() || is_pointer_itself {
            return self.forget(|symbol| symbol == used.symbol);
        }
        let key = key(used.symbol, used.expr);
        let Some(mut datum) = self.data.get(&key).cloned() else {
            return self.forget(|symbol| symbol == used.symbol && used.mode == Mode::Write);
        };
        let span = &used.expr.span;
        if let Some(queued) =
            datum.queued.take_if(|it| it.writes_host || it.reads_host && used.mode == Mode::Write)
        {
            self.fault(DeviceFaultKind::StillQueued, used.symbol, span, queued.clause);
        }
        match (used.mode, &datum.fresh) {
            (Mode::Read, Fresh::OnDevice(write) | Fresh::Discarded(write, _))
                if self.is_probe(&used, *write) =>
            {
                self.has_probe = true
            }
            (Mode::Read, &Fresh::OnDevice(write)) if !self.are_apart(&used, write) => {
                self.fault(DeviceFaultKind::StaleOnHost, used.symbol, span, self.body.events[write].span);
            }
            (Mode::Read, Fresh::Discarded(write, clause)) if !self.are_apart(&used, *write) => {
                self.fault(
                    DeviceFaultKind::NotCopiedBack(clause.clone()),
                    used.symbol,
                    span,
                    self.body.events[*write].span,
                );
            }
            (Mode::Read, _) => {}
            (_, Fresh::OnDevice(_) | Fresh::Discarded(..)) => datum.fresh = Fresh::Unknown,
            _ if datum.is_mapped() => datum.fresh = Fresh::OnHost(used.at),
            _ => {}
        }
        self.data.insert(key, datum);
    }

    fn construct(&mut self, site: Site<'_, 'a>) {
        let directive = site.directive;
        let is_device_side = matches!(directive.class(), Some(Class::Compute | Class::Data));
        let may_not_act =
            ["if", "self", "device"].iter().any(|name| {
                directive.value(name).is_some_and(|_| *name == "if" || site.is_compute() && site.is_acc())
            }) || !site.is_acc() && directive.has_clause("device") && site.constant("device").is_none();
        let has_computed_item = directive
            .clauses
            .iter()
            .filter(|it| movement(directive, it).is_some())
            .flat_map(Clause::items)
            .any(|it| it.variables().next().is_none());
        self.waits(site);
        if is_device_side && (may_not_act || has_computed_item || !directive.is_whole() || !site.is_known()) {
            let named =
                directive.clauses.iter().flat_map(Clause::variables).map(|(symbol, expr)| key(symbol, expr));
            let used =
                self.body.uses_in(site.id).filter(|_| site.is_compute()).map(|it| key(it.symbol, it.expr));
            named.chain(used).for_each(|key| {
                *self.data.entry(key).or_default() = Datum { is_lost: true, ..Datum::default() }
            });
            return if site.is_compute() { () } else { self.host(site.id) };
        }
        match directive.first() {
            "shutdown"
                if directive.clauses.is_empty()
                    || directive.clause("if").is_none() && directive.clause("device_num").is_none() =>
            {
                for datum in self.data.values_mut().filter(|datum| datum.is_mapped()) {
                    *datum = Datum { shutdown: Some(&directive.span), ..Datum::default() };
                }
            }
            "set" if !directive.has_clause("default_async") => {
                self.data.values_mut().for_each(|datum| *datum = Datum { is_lost: true, ..Datum::default() })
            }
            "enter data" | "target enter data" | "declare" => self.each_item(site, Self::enter),
            "exit data" | "target exit data" => self.each_item(site, Self::exit),
            "update" | "target update" => self.each_item(site, Self::update),
            _ if is_device_side => {
                self.each_item(site, Self::enter);
                if site.is_compute() {
                    self.kernel(site)
                } else {
                    self.host(site.id)
                }
                // Since OpenMP 6.0, `target data` waits for the tasks in it.
                if site.directive.is("target data") {
                    self.wait_for_all();
                }
                self.each_item(site, Self::exit);
            }
            _ if site.is_acc() => self.host(site.id),
            _ => {
                self.host(site.id);
                self.wait_for_all();
            }
        }
    }

    fn waits(&mut self, site: Site<'_, 'a>) {
        let directive = site.directive;
        if directive.has_clause("depend") {
            return self.wait_for_all();
        }
        let own = directive.is("wait").then(|| directive.arguments.as_ref().map_or(&[][..], |it| &it.items));
        let lists =
            own.into_iter().chain(directive.clauses.iter().filter(|it| it.name == "wait").map(Clause::items));
        let target = self.queue(site);
        for list in lists {
            let number = |item: &accinst_grammars::program::Item| {
                site.program().constant(item.expr.as_ref()?).filter(|_| item.label.is_none())
            };
            let is_awaited = |queue: Option<i64>| {
                list.is_empty()
                    || queue.is_none()
                    || list.iter().any(|it| number(it).is_none() || number(it) == queue)
            };
            for datum in self.data.values_mut() {
                let awaited = datum.queued.take_if(|queued| is_awaited(queued.queue));
                // An asynchronous wait hands the work on to its own queue.
                if let Some((queued, _)) = awaited.zip(target) {
                    datum.queued = Some(Queued { queue: None, ..queued });
                }
            }
        }
    }

    /// The queue that a construct works on, with its clause.
    fn queue(&self, site: Site<'_, 'a>) -> Option<(Option<i64>, &'a Span)> {
        let clause = site.clause(if site.is_acc() { "async" } else { "nowait" })?;
        Some((site.constant("async").filter(|&number| number >= 0), &clause.span))
    }

    /// Whether the construct is surely asynchronous. A variable may hold `acc_async_sync`.
    fn sure_queue(&self, site: Site<'_, 'a>) -> Option<(Option<i64>, &'a Span)> {
        let is_sure = site
            .directive
            .value("async")
            .is_none_or(|it| site.program().constant(it).is_some_and(|n| n >= 0));
        self.queue(site).filter(|_| is_sure && site.directive.value("nowait").is_none())
    }

    fn each_item(
        &mut self,
        site: Site<'_, 'a>,
        act: fn(&mut Self, Site<'_, 'a>, &'a Clause, Movement, SymbolId, &Span, &mut Datum<'a>),
    ) {
        for clause in &site.directive.clauses {
            let Some(movement) = movement(site.directive, clause) else { continue };
            for (symbol, expr) in clause.variables() {
                let key = key(symbol, expr);
                let mut datum = self.data.remove(&key).unwrap_or_default();
                self.forget(|other| other == symbol);
                let is_named_twice = site
                    .clauses_naming(symbol)
                    .filter(|it| super::movement(site.directive, it).is_some())
                    .count()
                    > 1;
                if movement.is_address
                    || is_named_twice
                    || self.is_partial(site.directive, expr)
                    || clause.has_modifier("mapper")
                    || self.body.is_pointer(symbol) && expr.symbol().is_some() && !movement.needs_present
                {
                    datum = Datum { is_lost: true, ..Datum::default() };
                } else if !datum.is_lost {
                    act(self, site, clause, movement, symbol, &expr.span, &mut datum);
                }
                self.data.insert(key, datum);
            }
        }
    }

    /// Whether a list item starts somewhere inside its array, as the pieces of a pipeline do.
    fn is_partial(&self, directive: &Directive, item: &Expr) -> bool {
        use accinst_grammars::program::ExprKind::Section;
        let is_update = directive.is("update") || directive.is("target update");
        !(is_update && !directive.has_clause("async") && !directive.has_clause("nowait"))
            && subscripts(item).iter().any(|subscript| match &subscript.kind {
                Section(parts) => {
                    parts.len() > 1 && self.body.program.constant(&parts[0]).is_none_or(|start| start > 1)
                }
                _ => true,
            })
    }

    /// Reports work on data that another queue still writes, and puts the new work on its own queue.
    fn enqueue(
        &mut self,
        site: Site<'_, 'a>,
        symbol: SymbolId,
        span: &Span,
        datum: &mut Datum<'a>,
        [writes_device, writes_host, reads_host]: [bool; 3],
    ) {
        let own = self.queue(site);
        let earlier = datum.queued.take();
        if let Some(earlier) = earlier.as_ref().filter(|it| it.writes_device) {
            let is_other_queue = own.is_none_or(|(queue, _)| {
                !site.is_acc() || queue.zip(earlier.queue).is_some_and(|(a, b)| a != b)
            });
            if is_other_queue
                && !std::ptr::eq(earlier.clause, own.map_or(span, |it| it.1))
                && (own.is_none() || !writes_device)
            {
                let is_region_end = !site.is_compute() && site.directive.association() == Association::Block;
                self.fault(
                    if is_region_end { DeviceFaultKind::EndsTooSoon } else { DeviceFaultKind::StillQueued },
                    symbol,
                    span,
                    earlier.clause,
                );
            }
        }
        // Work that only reads leaves the earlier queue as the one to wait for.
        if own.is_some() && earlier.is_some() && !writes_device && !writes_host && site.is_compute() {
            datum.queued = earlier;
            return;
        }
        let had = |test: fn(&Queued) -> bool| earlier.as_ref().is_some_and(test);
        datum.queued = self.sure_queue(site).map(|(queue, clause)| Queued {
            queue,
            clause,
            writes_device: writes_device || had(|it| it.writes_device),
            writes_host: writes_host || had(|it| it.writes_host),
            reads_host,
        });
    }

    fn after_shutdown(&mut self, symbol: SymbolId, span: &Span, datum: &mut Datum<'a>) {
        if let Some(shutdown) = datum.shutdown.take() {
            self.fault(DeviceFaultKind::AfterShutdown, symbol, span, shutdown);
            datum.is_lost = true;
        }
    }

    fn enter(
        &mut self,
        _: Site<'_, 'a>,
        clause: &'a Clause,
        movement: Movement,
        symbol: SymbolId,
        span: &Span,
        datum: &mut Datum<'a>,
    ) {
        if movement.needs_present {
            self.after_shutdown(symbol, span, datum);
            datum.is_held_outside |= datum.depth == 0;
        } else if !datum.is_mapped() || movement.is_always && movement.to_device {
            datum.shutdown = None;
            datum.fresh = match () {
                _ if movement.to_device => Fresh::Both,
                _ if movement.is_zeroed
                    || self.may_be_held(clause, symbol)
                    || self.body.unit.declared_on_device.contains(&symbol) =>
                {
                    Fresh::Unknown
                }
                _ => Fresh::Unfilled(clause.span.clone()),
            };
        }
        datum.depth += 1;
    }

    /// Whether the code counts on a caller having put the data on the device.
    fn may_be_held(&self, clause: &Clause, symbol: SymbolId) -> bool {
        let declared = &self.body.program[symbol];
        let says_so = clause.spec.is_some_and(|spec| spec.stands_for.is_some());
        match declared.storage {
            Storage::Automatic if !declared.may_be_hidden => declared.is_alias,
            Storage::Parameter => says_so,
            _ => says_so || clause.has_modifier("alloc"),
        }
    }

    fn exit(
        &mut self,
        site: Site<'_, 'a>,
        clause: &'a Clause,
        movement: Movement,
        symbol: SymbolId,
        span: &Span,
        datum: &mut Datum<'a>,
    ) {
        if movement.to_host {
            self.after_shutdown(symbol, span, datum);
        }
        let is_final = site.directive.has_clause("finalize") || clause.has_modifier("delete");
        let was_mapped_here = datum.depth > 0;
        datum.depth = if is_final { 0 } else { datum.depth.saturating_sub(1) };
        let is_unstructured = site.directive.association() == Association::Standalone;
        datum.is_held_outside &= !is_unstructured;
        let is_gone = !datum.is_mapped();
        if movement.to_host && (is_gone || movement.is_always) {
            if site.is_compute() {
                datum.queued.iter_mut().for_each(|queued| queued.writes_host = true);
            } else {
                self.enqueue(site, symbol, span, datum, [false, true, false]);
            }
            datum.fresh = Fresh::Unknown;
        } else if is_gone {
            datum.fresh = match datum.fresh {
                Fresh::OnDevice(write) if was_mapped_here => {
                    Fresh::Discarded(write, Some(clause.span.clone()))
                }
                _ => Fresh::Unknown,
            };
        }
    }

    fn update(
        &mut self,
        site: Site<'_, 'a>,
        _: &'a Clause,
        movement: Movement,
        symbol: SymbolId,
        span: &Span,
        datum: &mut Datum<'a>,
    ) {
        if site.directive.has_clause("if_present") || !site.is_acc() && !datum.is_mapped() {
            datum.shutdown = None;
        } else {
            self.after_shutdown(symbol, span, datum);
            datum.is_held_outside |= datum.depth == 0;
        }
        self.enqueue(site, symbol, span, datum, [movement.to_device, movement.to_host, movement.to_device]);
        datum.fresh = Fresh::Both;
    }

    fn kernel(&mut self, site: Site<'_, 'a>) {
        let body = self.body;
        let mut uses: Vec<Use> = body.uses_in(site.id).filter(|used| used.mode != Mode::Inquire).collect();
        uses.sort_by_cached_key(|used| key(used.symbol, used.expr));
        for group in uses.chunk_by(|a, b| key(a.symbol, a.expr) == key(b.symbol, b.expr)) {
            let symbol = group[0].symbol;
            let copy = |used: &Use| body.copy_reached(used).filter(|copy| copy.node >= site.id);
            if let Some(write) = group.iter().rfind(|it| {
                it.mode == Mode::Write && copy(it).is_some_and(|it| matches!(it.reason, Reason::Scalar))
            }) {
                let is_result = !write.is_control
                    && !write.is_result
                    && !body.is_index_in(symbol, site.id)
                    && body.program[symbol].storage != Storage::Static;
                let is_temporary =
                    group.iter().skip_while(|it| it.mode != Mode::Write).any(|it| it.mode == Mode::Read);
                let fresh = if is_result && !is_temporary && (write.update.is_none() || !site.is_acc()) {
                    Fresh::Discarded(write.at, None)
                } else {
                    Fresh::Unknown
                };
                self.data.entry(key(symbol, write.expr)).or_default().fresh = fresh;
            }
            let is_original = |used: &&Use| {
                copy(used).is_none_or(|it| it.attribute == Attribute::Reduction && used.is_result)
            };
            let on_device: Vec<&Use> = group.iter().filter(is_original).collect();
            if !on_device.is_empty() {
                self.device_uses(site, &on_device);
            }
        }
        if body.has_unknown_effects(site.id) {
            self.forget(|symbol| body.program[symbol].storage == Storage::Static);
        }
    }

    /// All that one kernel does to one variable.
    fn device_uses(&mut self, site: Site<'_, 'a>, uses: &[&Use<'a>]) {
        let (first, symbol) = (uses[0], uses[0].symbol);
        let key = key(symbol, first.expr);
        let mut datum = self.data.remove(&key).unwrap_or_default();
        if uses.iter().any(|used| used.mode.may_write()) {
            self.forget(|other| other == symbol);
        }
        if !datum.is_lost {
            if site.directive.keyword("default") == Some("present")
                || self.body.is_pointer(symbol)
                || site.sees_mapped(symbol)
            {
                self.after_shutdown(symbol, &first.expr.span, &mut datum);
            }
            let write = uses.iter().rfind(|used| used.mode == Mode::Write);
            let may_come_later = self.body.conditions(first.node, site.id).next().is_some()
                && uses.iter().any(|it| it.mode.may_write());
            match datum.fresh.clone() {
                _ if first.mode != Mode::Read || may_come_later || !datum.is_mapped() => {}
                Fresh::OnHost(write) => {
                    if let Some(read) = uses
                        .iter()
                        .take_while(|it| it.mode == Mode::Read)
                        .find(|it| !self.are_apart(it, write))
                    {
                        self.fault(
                            DeviceFaultKind::StaleOnDevice,
                            symbol,
                            &read.expr.span,
                            self.body.events[write].span,
                        );
                    }
                }
                Fresh::Unfilled(clause) => {
                    self.fault(DeviceFaultKind::NotCopiedIn, symbol, &first.expr.span, &clause)
                }
                _ => {}
            }
            // What no clause here maps is copied back at the end. If a caller holds it, a read is no better off.
            let comes_back = !datum.is_mapped() && write.is_some();
            self.enqueue(site, symbol, &first.expr.span, &mut datum, [write.is_some(), comes_back, false]);
            datum.fresh = match (write, &datum.fresh) {
                _ if uses.iter().any(|used| !used.mode.is_plain()) || !datum.is_mapped() => Fresh::Unknown,
                (Some(_), Fresh::OnHost(_)) => Fresh::Unknown,
                (Some(write), _) => Fresh::OnDevice(write.at),
                (None, fresh) => fresh.clone(),
            };
        }
        self.data.insert(key, datum);
    }
}

impl Datum<'_> {
    fn is_mapped(&self) -> bool {
        !self.is_lost && (self.depth > 0 || self.is_held_outside)
    }
}

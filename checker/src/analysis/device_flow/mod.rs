//! Follows where each variable's fresh copy is, and which queue still works on it, along one function.
//!
//! Anything that a call, an alias or a condition may have changed becomes unknown, and the unknown is never reported.

mod accesses;
mod clauses;
mod queues;

use std::collections::BTreeMap;

use accinst_grammars::program::{Clause, Expr, Jump, Name, Storage, SymbolId};
use accinst_grammars::{Class, Span};

use crate::analysis::body::Use;
use crate::analysis::dependence::members;
use crate::analysis::{Body, EventKind, NodeId, NodeKind, Site, movement};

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

    /// Follows the host code of a region.
    fn host(&mut self, node: NodeId) {
        let body = self.body;
        let mut at = body.nodes[node].events.start + 1;
        while at + 1 < body.nodes[node].events.end {
            let event = &body.events[at];
            match event.kind {
                EventKind::Enter => {
                    self.region(event.node);
                    at = body.nodes[event.node].events.end - 1;
                }
                EventKind::Access(access) => self.host_access(Use { at, node: event.node, access }),
                EventKind::Call { name, arguments } => self.call(name, arguments),
                EventKind::Opaque | EventKind::Label | EventKind::Case => {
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
        if matches!(events, [.., last, _] if matches!(last.kind, EventKind::Jump(Jump::Return(_) | Jump::Stop)))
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
            if !site.is_compute() {
                self.host(site.id);
            }
            return;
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
}

impl Datum<'_> {
    fn is_mapped(&self) -> bool {
        !self.is_lost && (self.depth > 0 || self.is_held_outside)
    }
}

//! Follows where each variable's fresh copy is, and which queue still works on it, along one function.
//!
//! Anything that a call, an alias or a condition may have changed becomes unknown, and the unknown is never
//! reported.

mod accesses;
mod clauses;
mod data;
mod queues;

use accinst_grammars::program::{Clause, Expr, Jump, Name, Storage, SymbolId};
use accinst_grammars::tables::{ClauseName, LeafName};
use accinst_grammars::{Class, Span};
use rustc_hash::FxHashSet;

use self::data::{Data, Group, Reach};
use crate::analysis::body::Use;
use crate::analysis::dependence::members;
use crate::analysis::{Body, Event, EventKind, NodeId, NodeKind, Site, library, movement};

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
    data: Data<'a>,
    faults: Vec<DeviceFault>,
    /// The variable and the cause of each fault.
    reported: FxHashSet<(SymbolId, Span)>,
    repeats: usize,
    /// Whether the function tests which copy it sees, and so relies on their differing.
    has_probe: bool,
}

impl Body<'_> {
    pub(crate) fn device_faults(&self) -> &[DeviceFault] {
        self.device_faults.get_or_init(|| {
            let mut flow = Flow {
                body: self,
                data: Data::new(self.program),
                reported: FxHashSet::default(),
                faults: Vec::new(),
                repeats: 0,
                has_probe: false,
            };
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
                    flow.data.change(key(used.symbol, used.expr), |datum| datum.is_held_outside = true);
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
        let has_other_name =
            self.body.aliased.contains(&symbol) || self.body.program[symbol].is_fortran_pointer;
        if !has_other_name && self.reported.insert((symbol, cause.clone())) {
            self.faults.push(DeviceFault { kind, symbol, span: span.clone(), cause: cause.clone() });
        }
    }

    fn forget(&mut self, group: Group) {
        self.data.change_all(group, |datum| (datum.fresh, datum.shutdown) = (Fresh::Unknown, None));
    }

    fn forget_all(&mut self) {
        for reach in [Reach::Static, Reach::Unsure, Reach::Local] {
            self.forget(Group::Known(reach));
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
                EventKind::Call { name, arguments, .. } => self.call(name, arguments),
                EventKind::Opaque | EventKind::Label | EventKind::Case => {
                    self.forget_all();
                    self.wait_for_all();
                }
                _ => {}
            }
            at += 1;
        }
    }

    fn call(&mut self, name: &str, arguments: &'a [Expr]) {
        let body = self.body;
        let is_runtime = library::is_device_routine(name);
        for (symbol, argument) in
            arguments.iter().filter(|_| is_runtime).filter_map(|it| Some((it.root()?, it)))
        {
            self.data.change(key(symbol, argument), |_| {});
        }
        let is_contained = body.function.is_host && body.unit.procedures.contains_key(&Name::from(name));
        self.forget(Group::Known(Reach::Static));
        self.forget(Group::Known(Reach::Unsure));
        if is_runtime || is_contained {
            self.forget(Group::Known(Reach::Local));
        }
        if is_runtime && !library::keeps_mappings(name) {
            self.data.change_all(Group::NotLost, |datum| datum.is_lost = true);
        }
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
                for fault in self.faults.split_off(first_time) {
                    match is_guarded(&fault) {
                        true => _ = self.reported.remove(&(fault.symbol, fault.cause)),
                        false => self.faults.push(fault),
                    }
                }
                self.repeats -= 1;
            }
            NodeKind::Arm(_) if body.has_construct(body.nodes[node].parent) => self.branch(node),
            NodeKind::Switch(_) | NodeKind::Hidden if body.has_construct(node) => self.branch(node),
            _ => self.host(node),
        }
    }

    /// Code with directives that may or may not run.
    fn branch(&mut self, node: NodeId) {
        let before = self.data.now();
        self.host(node);
        let events = self.body.events_in(node);
        let ends_function =
            |event: &Event| matches!(event.kind, EventKind::Jump(Jump::Return(_) | Jump::Stop));
        if matches!(events, [.., last, _] if ends_function(last)) {
            return self.data.go_back(before);
        }
        self.data.join(before, |datum, earlier| {
            datum.is_lost |= datum.depth != earlier.depth;
            if datum.fresh != earlier.fresh {
                datum.fresh = Fresh::Unknown;
            }
            datum.queued = datum.queued.take().filter(|it| Some(it) == earlier.queued.as_ref());
            datum.shutdown = datum.shutdown.filter(|&it| Some(it) == earlier.shutdown);
        });
    }

    fn construct(&mut self, site: Site<'_, 'a>) {
        let directive = site.directive;
        let is_device_side = matches!(directive.class(), Some(Class::Compute | Class::Data));
        self.waits(site);
        if is_device_side && (may_not_act(site) || has_unknown_items(site)) {
            let named =
                directive.clauses.iter().flat_map(Clause::variables).map(|(symbol, expr)| key(symbol, expr));
            let used =
                self.body.uses_in(site.id).filter(|_| site.is_compute()).map(|it| key(it.symbol, it.expr));
            named.chain(used).for_each(|key| self.data.insert(key, Datum::lost()));
            if !site.is_compute() {
                self.host(site.id);
            }
            return;
        }
        match directive.first() {
            "shutdown"
                if !directive.has_clause(ClauseName::If) && !directive.has_clause(ClauseName::DeviceNum) =>
            {
                let shut_down = Datum { shutdown: Some(&directive.span), ..Datum::default() };
                self.data.change_all(Group::Mapped, |datum| *datum = shut_down.clone());
            }
            "set" if !directive.has_clause(ClauseName::DefaultAsync) => {
                self.data.change_all(Group::Described, |datum| *datum = Datum::lost())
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
                if site.directive.is(LeafName::TargetData) {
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

/// `if(on_gpu)`, `self(small)` or `device(d)`, with which the construct may stay on the host, or go
/// elsewhere.
fn may_not_act(site: Site) -> bool {
    let has = |clause: &str| site.directive.value(clause).is_some();
    let may_go_elsewhere = match site.is_acc() {
        true => site.is_compute() && (has("self") || has("device")),
        false => site.directive.has_clause(ClauseName::Device) && site.constant("device").is_none(),
    };
    has("if") || may_go_elsewhere
}

/// `copy(FIELD(u))`, or a directive that is not all understood.
fn has_unknown_items(site: Site) -> bool {
    let directive = site.directive;
    let data_clauses = directive.clauses.iter().filter(|it| movement(directive, it).is_some());
    let has_computed_item = data_clauses.flat_map(Clause::items).any(|it| it.variables().next().is_none());
    has_computed_item || !directive.is_whole() || !site.is_known()
}

impl Datum<'_> {
    fn lost() -> Self {
        Datum { is_lost: true, ..Datum::default() }
    }

    fn is_mapped(&self) -> bool {
        !self.is_lost && (self.depth > 0 || self.is_held_outside)
    }
}

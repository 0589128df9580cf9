use std::cell::LazyCell;

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "unbalanced-data",
    severity: Severity::Warning,
    summary: "Storage that `enter data` put on the device is freed, or goes out of scope, with no `exit \
        data`.",
    explanation: "The device's copy leaks, and whatever gets that address next seems to be on the device \
        already, with the old values.",
    example: "
 double *work = malloc(n * sizeof(double));
 #pragma acc enter data create(work[0:n])
+#pragma acc exit data delete(work[0:n])
 free(work);
",
    check: Check::Several(&[Check::Function(check), Check::Fault(freed_elsewhere)]),
};

fn check(body: &Body, report: &mut Report) {
    let exits = LazyCell::new(|| Exits::of(body));
    let is_entry =
        |site: &Site| site.is_known() && matches!(site.directive.first(), "enter data" | "target enter data");
    for site in body.sites().filter(is_entry) {
        report.directive = Some(site.directive.span.clone());
        check_entry(site, &exits, report);
    }
}

fn freed_elsewhere(fault: &Fault, report: &mut Report) {
    let (name, exit) = (&fault.name, if fault.is_acc { "exit data" } else { "target exit data" });
    if fault.kind == FaultKind::FreedWhileMapped {
        report
            .add_fault(fault, format!("`{name}` is freed while it is still on the device"))
            .see(fault.cause, "it is put there here")
            .help(format!("put `{exit}` for `{name}` before that"));
    }
}

fn check_entry(site: Site, exits: &Exits, report: &mut Report) {
    let body = site.body;
    let is_mapping = |clause: &&Clause| movement(site.directive, clause).is_some_and(|it| !it.is_address);
    let start = body.extent(site.id).end;
    let mapped = site.directive.clauses.iter().filter(is_mapping).flat_map(Clause::variables);
    for (id, item) in mapped.filter(|(id, _)| !body.aliased.contains(id)) {
        let is_scoped = is_scoped(body, id, item);
        let frees_it = |&at: &usize| {
            let event = &body.events[at];
            matches!(event.kind, EventKind::Free(freed) if has_member(freed) == has_member(item))
                && !body.exclude_each_other(site.id, event.node)
        };
        let removal = exits.first_removal(site, id);
        let on_device = start..removal.unwrap_or(body.events.len());
        let free = exits.frees.within(id, on_device.clone()).iter().copied().find(frees_it);
        let in_same_block = start..on_device.end.min(body.extent(body.nodes[site.id].parent).end);
        let end = free.into_iter().chain(exits.returns.first_in(in_same_block).filter(|_| is_scoped)).min();
        if end.is_none() && removal.is_some() {
            continue;
        }
        let name = body.name(id);
        let finding =
            match end.map(|at| &body.events[at]) {
                Some(Event { kind: EventKind::Free(_), span, .. }) => {
                    report.add(span, format!("`{name}` is freed while it is still on the device"))
                }
                Some(Event { span, .. }) => report
                    .add(span, format!("`{name}` goes out of scope here, while it is still on the device")),
                None if is_scoped => report
                    .add(&item.span, format!("`{name}` goes out of scope while it is still on the device")),
                None => continue,
            };
        finding
            .related(&item.span, "it is put there here")
            .help(format!("put `{}` for `{name}` before that", exit(site)));
    }
}

fn exit(site: Site) -> &'static str {
    if site.is_acc() { "exit data" } else { "target exit data" }
}

fn has_member(expr: &Expr) -> bool {
    expr.any(&mut |part| matches!(part.kind, ExprKind::Member(..)))
}

fn is_local(body: &Body, id: SymbolId) -> bool {
    body.is_own_local(id) && body.program[id].storage == Storage::Automatic
}

/// Whether the storage ends with the call.
fn is_scoped(body: &Body, id: SymbolId, item: &Expr) -> bool {
    // `double *p = v.data();`
    let is_local_vector = |value: &Expr| {
        let ExprKind::Call(callee, _) = &value.kind else { return false };
        let ExprKind::Member(object, method) = &callee.kind else { return false };
        method == "data" && object.symbol().is_some_and(|it| is_local(body, it) && !body.program[it].is_alias)
    };
    let owns_storage = match body.is_pointer(id) {
        true => body.changes_of(id, body.extent(0)).any(|used| used.value.is_some_and(is_local_vector)),
        false => !body.program[id].is_alias && (body.is_fortran() || !has_member(item)),
    };
    is_local(body, id) && body.function.kind == FunctionKind::Procedure && owns_storage
}

/// The events of a function that may end a variable's storage, or its stay on the device.
#[derive(Default)]
struct Exits {
    frees: PositionsBySymbol,
    returns: Positions,
    /// `shutdown`, `goto`, a call of the OpenACC runtime, and what is not understood.
    of_all: Positions,
    /// The calls on the host, each of which may remove what its callee can name.
    calls: Positions,
    arguments: PositionsBySymbol,
    /// For OpenMP and for OpenACC, the directives that name each variable, and those that may name any.
    directives: [(PositionsBySymbol, Positions); 2],
}

impl Exits {
    fn of(body: &Body) -> Exits {
        let mut exits = Exits::default();
        for (at, event) in body.events.iter().enumerate() {
            match event.kind {
                EventKind::Free(freed) => freed.root().into_iter().for_each(|id| exits.frees.push(id, at)),
                EventKind::Jump(Jump::Return(_)) => exits.returns.push(at),
                EventKind::Opaque | EventKind::Jump(Jump::GoTo(..)) => exits.of_all.push(at),
                EventKind::Enter => {
                    body.site(event.node).into_iter().for_each(|it| exits.add_directive(it, at))
                }
                EventKind::Call { name, arguments, .. }
                    if !body.sites_around(event.node).any(Site::is_compute) =>
                {
                    exits.add_call(name, arguments, at)
                }
                _ => {}
            }
        }
        exits
    }

    fn add_directive(&mut self, site: Site, at: usize) {
        if site.directive.is(LeafName::Shutdown) {
            self.of_all.push(at);
        } else if site.directive.is(exit(site)) {
            let (naming, unclear) = &mut self.directives[usize::from(site.is_acc())];
            let variables = || site.directive.clauses.iter().flat_map(Clause::variables);
            variables().for_each(|(id, _)| naming.push(id, at));
            // In the body of a Fypp macro, two placeholders may stand for the same variables.
            let may_be_any = |(id, expr): (SymbolId, &Expr)| {
                site.body.may_be_macro(expr)
                    || site.body.function.kind == FunctionKind::Fragment && !site.body.is_fully_declared(id)
            };
            if !site.directive.is_whole() || variables().any(may_be_any) {
                unclear.push(at);
            }
        }
    }

    fn add_call(&mut self, name: &str, arguments: &[Expr], at: usize) {
        self.calls.push(at);
        if name.starts_with("acc_") {
            self.of_all.push(at);
        }
        let mut parts: Vec<&Expr> = arguments.iter().collect();
        while let Some(part) = parts.pop() {
            part.symbol().into_iter().for_each(|id| self.arguments.push(id, at));
            parts.extend(part.children());
        }
    }

    /// The first event after `entry` that may take a variable off the device.
    fn first_removal(&self, entry: Site, id: SymbolId) -> Option<usize> {
        let body = entry.body;
        let later = || body.extent(entry.id).end..body.events.len();
        let (naming, unclear) = &self.directives[usize::from(entry.is_acc())];
        let can_callees_name_it = !is_local(body, id) || body.function.is_host;
        let candidates = [
            self.of_all.first_in(later()),
            unclear.first_in(later()),
            naming.within(id, later()).first().copied(),
            self.arguments.within(id, later()).first().copied(),
            self.calls.first_in(later()).filter(|_| can_callees_name_it),
        ];
        candidates.into_iter().flatten().min()
    }
}

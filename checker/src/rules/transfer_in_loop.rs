use std::cell::LazyCell;

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "transfer-in-loop",
    severity: Severity::Hint,
    summary: "A host loop moves the same array on every pass, and never touches it on the host.",
    explanation: "The copies often cost more than the kernel. A data region around the loop makes the inner \
        clauses free. If a caller has one already, `present` says so.",
    example: "
+#pragma acc data copy(a[0:n])
 for (j = 0; j < m; j++) {
 #pragma acc parallel loop copy(a[0:n])
   for (i = 0; i < n; i++) a[i] *= 0.5;
 }
",
    check: Check::Several(&[Check::Function(check), Check::Fault(in_callee)]),
};

/// What a function does on the host, and how it manages its data.
struct Host {
    uses: PositionsBySymbol,
    calls: Positions,
    opaque: Positions,
    /// The first `enter data` that names each variable.
    entries: FxHashMap<SymbolId, NodeId>,
    /// Whether it has a data directive or a `present` clause.
    manages_data: bool,
}

impl Host {
    fn of(body: &Body) -> Host {
        let is_on_host = |node| !body.sites_around(node).any(Site::is_compute);
        let mut entries = FxHashMap::default();
        for site in
            body.sites().filter(|it| matches!(it.directive.first(), "enter data" | "target enter data"))
        {
            for (id, _) in site.directive.clauses.iter().flat_map(Clause::variables) {
                entries.entry(id).or_insert(site.id);
            }
        }
        Host {
            uses: body
                .uses_in(0)
                .filter(|used| used.mode != Mode::Inquire && is_on_host(used.node))
                .collect(),
            calls: body.positions(|it| matches!(it.kind, EventKind::Call { .. }) && is_on_host(it.node)),
            opaque: body.positions(|it| matches!(it.kind, EventKind::Opaque) && is_on_host(it.node)),
            entries,
            manages_data: body.sites().any(|it| {
                it.directive.class() == Some(Class::Data) || it.directive.has_clause(ClauseName::Present)
            }),
        }
    }

    fn may_touch(&self, body: &Body, id: SymbolId, host_loop: NodeId) -> bool {
        let can_callees_name_it = !body.is_own_local(id) && body.program[id].storage != Storage::Parameter;
        self.uses.any_in(id, body.extent(host_loop))
            || self.opaque.any_in(body.extent(host_loop))
            || can_callees_name_it && self.calls.any_in(body.extent(host_loop))
    }

    /// Whether an earlier `enter data`, or a construct around, names the variable.
    fn holds(&self, site: Site, id: SymbolId) -> bool {
        self.entries.get(&id).is_some_and(|&entry| entry < site.id)
            || site.body.sites_around(site.id).skip(1).any(|outer| outer.clauses_naming(id).next().is_some())
    }
}

fn check(body: &Body, report: &mut Report) {
    let host = LazyCell::new(|| Host::of(body));
    let is_region = |site: &Site| {
        let is_data_region =
            site.directive.class() == Some(Class::Data) && site.directive.association() == Association::Block;
        site.is_known() && (site.is_compute() || is_data_region) && !site.outer().any(Site::is_compute)
    };
    for site in body.sites().filter(is_region) {
        if let Some(host_loop) = body.around(site.id).find(|&id| body.repeated(id).is_some()) {
            report.directive = Some(site.directive.span.clone());
            check_region(site, host_loop, &host, report);
        }
    }
}

fn check_region(site: Site, host_loop: NodeId, host: &Host, report: &mut Report) {
    let body = site.body;
    let is_written = |expr: &Expr| {
        expr.symbol().is_some_and(|id| body.changes_of(id, body.extent(host_loop)).next().is_some())
    };
    let is_transfer = |clause: &&Clause| {
        movement(site.directive, clause)
            .is_some_and(|it| (it.to_device || it.to_host) && !it.is_always && !it.needs_present)
    };
    // An array that no clause names is copied too, unless this function or a caller may keep it on the
    // device.
    let is_unmanaged = site.is_compute()
        && !site.directive.has_clause(ClauseName::Default)
        && !site.directive.has_clause(ClauseName::Defaultmap)
        && !host.manages_data;
    let mut implicit: Vec<_> = body
        .uses_in(site.id)
        .filter(|it| {
            is_unmanaged
                && body.program[it.symbol].shape == Shape::Array
                && (body.function.kind == FunctionKind::Main || body.is_own_local(it.symbol))
                && site.clauses_naming(it.symbol).next().is_none()
                && body.copy_of(it.node, it.symbol).is_none_or(|copy| copy.node < site.id)
        })
        .map(|it| (it.symbol, name_of(it.expr)))
        .collect();
    implicit.sort_by_key(|(id, _)| *id);
    implicit.dedup_by_key(|(id, _)| *id);
    let named = site.directive.clauses.iter().filter(is_transfer).flat_map(Clause::variables);
    let mut arrays = named.chain(implicit).filter(|&(id, item)| {
        let is_array = body.program[id].shape != Shape::Scalar || item.symbol().is_none();
        let is_resident = host.holds(site, id) || body.unit.declared_on_device.contains(&id);
        // `copy(a[start:n])`, where the loop moves `start`, or an array that the loop declares.
        let differs_each_time = body.is_declared_in(id, host_loop)
            || item.children().skip(1).any(|it| it.any(&mut { is_written }));
        let may_be_touched = body.aliased.contains(&id) || host.may_touch(body, id, host_loop);
        is_array && !(is_resident || differs_each_time || may_be_touched)
    });
    if let Some((id, item)) = arrays.next() {
        let others: Vec<_> = arrays.map(|(id, _)| format!(", `{}`", body.name(id))).collect();
        let region = if site.is_acc() { "data" } else { "target data" };
        let finding = report.add(
            &item.span,
            format!(
                "each pass of the loop copies `{}`{}, which the host never uses there",
                body.name(id),
                others.concat()
            ),
        );
        body.repeated(host_loop).map(|it| finding.related(&it.header_span, "this loop"));
        finding.help(format!("put a `{region}` region around the loop"));
    }
}

fn name_of(designator: &Expr) -> &Expr {
    designator.children().next().map_or(designator, name_of)
}

fn in_callee(fault: &Fault, report: &mut Report) {
    let (name, data) = (&fault.name, if fault.is_acc { "data" } else { "target data" });
    if fault.kind == FaultKind::CopiedEachPass {
        report
            .add_fault(
                fault,
                format!("`{name}` is copied on every pass of a loop that never uses it on the host"),
            )
            .see(fault.cause, "this is the loop")
            .help(format!("put a `{data}` region for it around that loop"));
    }
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "transfer-in-loop",
    severity: Severity::Hint,
    summary: "A host loop moves the same array on every pass, and never touches it on the host.",
    explanation: "The copies often cost more than the kernel. A data region around the loop makes the inner clauses \
        free. If a caller has one already, `present` says so.",
    example: "
+#pragma acc data copy(a[0:n])
 for (j = 0; j < m; j++) {
 #pragma acc parallel loop copy(a[0:n])
   for (i = 0; i < n; i++) a[i] *= 0.5;
 }
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let body = site.body;
    let is_region = site.is_compute()
        || site.directive.class() == Some(Class::Data) && site.directive.association() == Association::Block;
    let Some(host_loop) = body
        .around(site.id)
        .find(|&id| body.repeated(id).is_some())
        .filter(|_| is_region && !site.outer().any(Site::is_compute))
    else {
        return;
    };
    let is_on_host = |node| !body.sites_around(node).any(Site::is_compute);
    let is_written = |expr: &Expr| {
        expr.symbol()
            .is_some_and(|id| body.uses_in(host_loop).any(|it| it.symbol == id && it.mode.may_write()))
    };
    let is_transfer = |clause: &&Clause| {
        movement(site.directive, clause)
            .is_some_and(|it| (it.to_device || it.to_host) && !it.is_always && !it.needs_present)
    };
    // An array that no clause names is copied too, unless this function or a caller may keep it on the device.
    let is_unmanaged = site.is_compute()
        && !site.directive.has_clause("default")
        && !site.directive.has_clause("defaultmap")
        && body
            .sites()
            .all(|it| it.directive.class() != Some(Class::Data) && !it.directive.has_clause("present"));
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
        let is_held = body.sites().any(|it| {
            it.id < site.id
                && (body.holds(it.id, site.id) || it.directive.first().ends_with("enter data"))
                && it.clauses_naming(id).next().is_some()
        });
        let may_be_touched = |event: &Event| {
            is_on_host(event.node)
                && match event.kind {
                    EventKind::Access(access) => access.symbol == id && access.mode != Mode::Inquire,
                    EventKind::Call { .. } => {
                        !body.is_own_local(id) && body.program[id].storage != Storage::Parameter
                    }
                    EventKind::Opaque => true,
                    _ => false,
                }
        };
        (body.program[id].shape != Shape::Scalar || item.symbol().is_none())
            && !is_held
            && !body.unit.declared_on_device.contains(&id)
            && !body.is_declared_in(id, host_loop)
            && !body.aliased.contains(&id)
            && !item.children().skip(1).any(|it| it.any(&mut { is_written }))
            && !body.events_in(host_loop).iter().any(may_be_touched)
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

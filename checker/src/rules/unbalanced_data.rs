use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "unbalanced-data",
    severity: Severity::Warning,
    summary: "Storage that `enter data` put on the device is freed, or goes out of scope, with no `exit \
        data`.",
    explanation: "The device's copy leaks, and whatever gets that address next seems to be on the device already, \
        with the old values.",
    example: "
 double *work = malloc(n * sizeof(double));
 #pragma acc enter data create(work[0:n])
+#pragma acc exit data delete(work[0:n])
 free(work);
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let body = site.body;
    let is_mapping = |clause: &&Clause| {
        site.directive.first().ends_with("enter data")
            && movement(site.directive, clause).is_some_and(|it| !it.is_address)
    };
    let later = &body.events[body.nodes[site.id].events.end..];
    let mapped = site.directive.clauses.iter().filter(is_mapping).flat_map(Clause::variables);
    for (id, item) in mapped.filter(|(id, _)| !body.aliased.contains(id)) {
        let is_scoped = is_scoped(body, id, item);
        let follows = |event: &Event| !body.exclude_each_other(site.id, event.node);
        let ends_it = |event: &Event| match event.kind {
            EventKind::Free(freed) => {
                freed.root() == Some(id) && has_member(freed) == has_member(item) && follows(event)
            }
            EventKind::Jump(Jump::Return(_)) => {
                is_scoped && body.holds(body.nodes[site.id].parent, event.node)
            }
            _ => false,
        };
        let end = later.iter().position(ends_it);
        if later[..end.unwrap_or(later.len())].iter().any(|event| may_remove(site, id, event)) {
            continue;
        }
        let name = body.name(id);
        let finding =
            match end.map(|at| &later[at]) {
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
    let is_local_vector = |value: &Expr| match &value.kind {
        ExprKind::Call(callee, _) => matches!(&callee.kind, ExprKind::Member(object, method)
            if method == "data" && object.symbol().is_some_and(|it| is_local(body, it) && !body.program[it].is_alias)),
        _ => false,
    };
    let owns_storage = match body.is_pointer(id) {
        true => body.uses_in(0).any(|used| used.symbol == id && used.value.is_some_and(is_local_vector)),
        false => !body.program[id].is_alias && (body.is_fortran() || !has_member(item)),
    };
    is_local(body, id) && body.function.kind == FunctionKind::Procedure && owns_storage
}

fn may_remove(site: Site, id: SymbolId, event: &Event) -> bool {
    let body = site.body;
    let may_name_it = |it: Site| {
        !it.directive.is_whole()
            || it
                .directive
                .clauses
                .iter()
                .flat_map(Clause::variables)
                .any(|(other, expr)| other == id || body.may_be_macro(expr))
    };
    match event.kind {
        EventKind::Enter => body
            .site(event.node)
            .is_some_and(|it| it.directive.is(exit(site)) && may_name_it(it) || it.directive.is("shutdown")),
        EventKind::Call { name, arguments } if !body.sites_around(event.node).any(Site::is_compute) => {
            !is_local(body, id)
                || name.starts_with("acc_")
                || body.function.is_host
                || arguments.iter().any(|it| it.mentions(id))
        }
        EventKind::Opaque | EventKind::Jump(Jump::GoTo(..)) => true,
        _ => false,
    }
}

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
    let exit = if site.is_acc() { "exit data" } else { "target exit data" };
    if !site.directive.first().ends_with("enter data") {
        return;
    }
    let mapped = site
        .directive
        .clauses
        .iter()
        .filter(|it| movement(site.directive, it).is_some_and(|it| !it.is_address))
        .flat_map(Clause::variables);
    for (id, item) in mapped.filter(|(id, _)| !body.aliased.contains(id)) {
        let is_local = body.is_own_local(id) && body.program[id].storage == Storage::Automatic;
        let may_remove = |event: &Event| match event.what {
            What::Enter => body.site(event.node).is_some_and(|it| {
                it.directive.is(exit)
                    && (!it.directive.is_whole()
                        || it.clauses_naming(id).next().is_some()
                        || it
                            .directive
                            .clauses
                            .iter()
                            .flat_map(Clause::variables)
                            .any(|(_, it)| body.may_be_macro(it)))
            }),
            What::Call { name, arguments } if !body.sites_around(event.node).any(Site::is_compute) => {
                !is_local
                    || name.starts_with("acc_")
                    || body.function.is_host
                    || arguments.iter().any(|it| it.mentions(id))
            }
            What::Opaque => true,
            _ => false,
        };
        let later = &body.events[body.nodes[site.id].events.end..];
        let is_freed = |event: &&Event| matches!(event.what, What::Free(it) if it.root() == Some(id) && !body.exclude_each_other(site.id, event.node) && it.any(&mut |part| matches!(part.kind, ExprKind::Member(..))) == item.any(&mut |part| matches!(part.kind, ExprKind::Member(..))));
        let freed = later.iter().find(is_freed);
        let symbol = &body.program[id];
        let goes_out_of_scope = is_local
            && body.function.kind == FunctionKind::Procedure
            && symbol.shape != Shape::Pointer
            && !symbol.is_alias
            && (body.is_fortran() || !item.any(&mut |it| matches!(it.kind, ExprKind::Member(..))));
        let has_exit = body.events.iter().any(|event| matches!(event.what, What::Enter) && may_remove(event));
        let stretch = later.iter().take_while(|event| freed.is_none_or(|freed| !std::ptr::eq(*event, freed)));
        if has_exit || stretch.into_iter().any(may_remove) {
            continue;
        }
        let name = body.name(id);
        match freed {
            Some(freed) => report
                .add(freed.span, format!("`{name}` is freed while it is still on the device"))
                .related(&item.span, "it is put there here"),
            None if goes_out_of_scope => {
                report.add(&item.span, format!("`{name}` goes out of scope while it is still on the device"))
            }
            None => continue,
        }
        .help(format!("put `{exit}` for `{name}` before that"));
    }
}

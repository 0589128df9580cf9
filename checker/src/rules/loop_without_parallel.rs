use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "loop-without-parallel",
    severity: Severity::Warning,
    summary: "A worksharing loop has no team around it, in its own procedure or in any caller.",
    explanation: "It runs in one thread. Nothing is said of a procedure that a library exports, or that \
        may be called through a pointer.",
    example: "
 int main(void) {
   double a[100];
-#pragma omp for
+#pragma omp parallel for
   for (int i = 0; i < 100; i++) a[i] = i;
 }
",
    check: Check::Several(&[Check::Construct(check), Check::Whole(in_callees)]),
};

fn check(site: Site, report: &mut Report) {
    let directive = site.directive;
    let is_orphan = matches!(directive.first(), "for" | "do")
        || site.is_acc() && directive.is(LeafName::Loop) && !directive.has_clause(ClauseName::Seq);
    let has_team = site.outer().any(|it| {
        it.starts_team()
            || it.is_compute()
            || it.directive.has(LeafName::Loop)
            || it.directive.class() == Some(Class::Variant)
    });

    if is_orphan
        && site.body.function.kind == FunctionKind::Main
        && !has_team
        && site.has_sure_context()
        && !site.body.has_sentinel_typo()
    {
        let name = format!("parallel {}", directive.name());
        let finding = report.add(
            &directive.name_span,
            format!("this loop runs in one thread, because no `parallel` is around its {}", site.title()),
        );
        // A callee may not bear several threads, and a device lacks it. A device also lacks what pointers
        // point at.
        let lacks_data =
            site.is_acc() && site.body.uses_in(site.id).any(|used| site.body.is_pointer(used.symbol));
        let is_self_contained =
            !site.body.has_unknown_effects(site.id) && !lacks_data && !fixes::may_depend_on_order(site);
        let fix = site.file().replace(&directive.name_span, &name).filter(|_| {
            is_self_contained
                && site.construct.end.is_none()
                && !directive.is_expanded
                && !directive.has_clause(ClauseName::Nowait)
        });
        finding.help(format!("write `{name}`")).suggestion(fix);
    }
}

fn in_callees(whole: &Whole, report: &mut Report) {
    let never_in_team = whole.never_in_team();
    for &id in never_in_team.iter().filter(|&&id| !whole.procedures[id].procedure.orphans.is_empty()) {
        let linked = &whole.procedures[id];
        let caller = whole.procedures.iter().find_map(|caller| {
            let call = caller
                .calls
                .iter()
                .find(|(call, _)| whole.callee(caller.file, call).candidates().contains(&id))?;
            Some(whole.spot(caller.file, &call.0.span))
        });
        for (name, span) in &linked.procedure.orphans {
            report
                .add_at(
                    whole.spot(linked.file, span),
                    format!("this loop runs in one thread, because no caller puts its `{name}` in a team"),
                )
                .see(caller, "it is called here, outside any `parallel`")
                .help(format!("write `parallel {name}`"));
        }
    }
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "nested-parallel-loop",
    severity: Severity::Warning,
    summary: "`parallel for` stands directly inside `parallel`, where `for` was meant.",
    explanation: "Each thread starts a team of its own, and so runs the whole loop. Code that asks for \
        nested teams, or gives each its own data, is left alone.",
    example: "
 #pragma omp parallel
 {
-#pragma omp parallel for
+#pragma omp for
   for (i = 0; i < n; i++) a[i] += 1;
 }
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let (body, directive) = (site.body, site.directive);
    let is_parallel_loop = !site.is_acc()
        && directive.first() == LeafName::Parallel
        && directive.has_any(&[LeafName::For, LeafName::Do]);
    let Some(outer) = site.parent().filter(|it| {
        is_parallel_loop && it.directive.last() == LeafName::Parallel && !it.is_single_threaded()
    }) else {
        return;
    };
    let text = site.file().source.text().to_ascii_lowercase();
    let is_deliberate = directive.has_clause(ClauseName::NumThreads)
        || ["omp_set_nested", "omp_set_max_active_levels"].iter().any(|it| text.contains_str(it));
    let is_threads_own = |id: SymbolId| {
        !body.is_index_in(id, outer.id)
            && body.copy_of(body.nodes[site.id].parent, id).is_some_and(|it| it.node >= outer.id)
            && body.copy_of(site.id, id).is_some_and(|it| it.node < site.id)
    };
    let has_effect = body.has_unknown_effects(site.id)
        || body.uses_in(site.id).any(|it| it.mode.may_write() && body.is_shared_in(&it, outer.id));
    if is_deliberate
        || !has_effect
        || body.uses_in(site.id).any(|it| is_threads_own(it.symbol))
        || body.conditions(site.id, outer.id).next().is_some()
    {
        return;
    }
    let name = directive.name().replacen("parallel ", "", 1);
    let finding =
        report.add(&directive.name_span, "every thread starts a team of its own, and runs the whole loop");
    finding.related(&outer.directive.span, "the threads are running already").help(format!("write `{name}`"));
    finding.suggestion(
        site.file()
            .replace(&directive.name_span, &name)
            .filter(|_| site.construct.end.is_none() && !directive.is_expanded),
    );
}

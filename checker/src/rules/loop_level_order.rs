use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "loop-level-order",
    severity: Severity::Error,
    summary: "OpenACC's levels do not narrow inwards.",
    explanation: "A gang holds workers, and a worker holds vector lanes. A loop, or a call of a `routine`, \
        may only use levels that are finer than those in use around it.",
    example: "
-#pragma acc parallel loop vector copy(a[0:n*m])
+#pragma acc parallel loop gang copy(a[0:n*m])
 for (i = 0; i < n; i++)
-#pragma acc loop gang
+#pragma acc loop vector
   for (j = 0; j < m; j++) a[i * m + j] = 0;
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let (body, unit) = (site.body, site.body.unit);
    if !site.is_acc() || !site.directive.has(LeafName::Loop) {
        return;
    }
    let levels = |site: Site| {
        unit.levels(site.directive)
            .into_iter()
            .filter(|(level, _)| *level != Level::Seq)
            .map(|(level, span)| (level, span.clone()))
            .collect::<Vec<_>>()
            .into_iter()
    };
    if let Some((own, span)) = levels(site).max_by_key(|it| it.0).filter(|_| !site.is_compute()) {
        let loops = site
            .sure_outer()
            .scan(false, |is_done, it| (!std::mem::replace(is_done, it.is_compute())).then_some(it));
        let routine =
            unit.routines.get(body.function.name.as_str()).filter(|_| !site.outer().any(Site::is_compute));
        if let Some((outer, place)) = loops.flat_map(levels).find(|(outer, _)| *outer <= own) {
            let finding = report
                .add(&span, format!("a `{}` loop cannot stand inside a `{}` loop", own.name(), outer.name()));
            finding
                .related(&place, "the outer loop's level")
                .help("order the levels `gang`, `worker`, `vector` from the outside in, each once");
        } else if let Some((limit, place)) = routine.filter(|(limit, _)| {
            *limit < own && limit.name() != own.name() && unit.is_defined_once(&body.function.name)
        }) {
            let finding = report
                .add(&span, format!("a `{}` loop cannot stand in a `routine {}`", own.name(), limit.name()));
            finding
                .related(place, "the routine's level")
                .help(format!("make it a `routine {}`, or the loop finer", own.name()));
        }
    }
    let Some((finest, place)) = levels(site).min_by_key(|it| it.0) else { return };
    for event in body.events_in(site.id) {
        let EventKind::Call { name, callee, .. } = event.kind else { continue };
        let is_nearest = body
            .sites_around(event.node)
            .find(|&it| levels(it).next().is_some())
            .is_some_and(|it| it.id == site.id);
        let imported = callee.symbol().and_then(|id| Level::named(body.program[id].routine_level()));
        let routine = unit.routines.get(name).cloned().or(imported.map(|level| (level, event.span.clone())));
        if let Some((level, declared)) = routine.filter(|(level, _)| *level >= finest && is_nearest) {
            let finding = report.add(
                event.span,
                format!(
                    "`{name}` is a `routine {}`, so a `{}` loop cannot call it",
                    level.name(),
                    finest.name()
                ),
            );
            finding
                .related(&place, "the loop's level")
                .related(&declared, "the routine's level")
                .help("call it from a coarser loop, or make the routine finer");
        }
    }
}

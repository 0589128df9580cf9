use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "missing-reduction",
    severity: Severity::Warning,
    summary: "Parallel iterations accumulate into one variable, with no `reduction`, `atomic` or lock.",
    explanation: "Updates get lost, so the result changes from run to run. In OpenACC each gang updates its \
        own copy of a scalar, and the host sees none of them. Some compilers add the reduction themselves, \
        and others do not. A sum into bins is reported where it counts, or where the bin is computed from \
        the data, and not where a table such as `order[i]` may give each iteration its own. \
        DO CONCURRENT needs `reduce`, which is Fortran 2023.",
    example: "
-#pragma omp parallel for
+#pragma omp parallel for reduction(+: s)
 for (i = 0; i < n; i++) s += a[i];
",
    check: Check::Several(&[Check::Function(check), Check::Concurrent(in_concurrent_loop)]),
};

fn check(body: &Body, report: &mut Report) {
    for race in body.races() {
        let RaceKind::Accumulation(operator) = race.kind else { continue };
        let (name, directive) = (body.name(race.symbol), race.directive);
        let who = if directive.association() == Association::Loop {
            "iterations that run at once"
        } else {
            "all threads"
        };
        let finding =
            report.add(&race.span, format!("{who} update `{}`, with no reduction", body.quote(&race.span)));
        finding.under(&directive.span, "they run in parallel here");
        match operator.filter(|_| race.is_whole) {
            Some(operator) => {
                let fix = fixes::add_reduction(body, race, operator);
                finding.help(format!("add `reduction({operator}: {name})`")).suggestion(fix)
            }
            None => finding.help(
                "accumulate into a scalar with `reduction`, make the update `atomic`, or compute the value \
                 from the index",
            ),
        };
    }
}

fn in_concurrent_loop(concurrent: ConcurrentLoop, report: &mut Report) {
    let body = concurrent.body;
    for conflict in concurrent.conflicts() {
        let ConflictKind::Accumulation(operator) = conflict.kind else { continue };
        let (name, code) = (body.name(conflict.symbol), body.quote(&conflict.span));
        let finding =
            report.add(&conflict.span, format!("several iterations update `{code}`, with no `reduce`"));
        conflict.other.as_ref().map(|update| finding.related(update, "the update is here"));
        finding.related(concurrent.header(), "they run in any order");
        let instead =
            if concurrent.spec_of(conflict.symbol).is_some() { " in place of `shared`" } else { "" };
        match operator.filter(|_| conflict.is_whole) {
            Some(operator) => finding
                .help(format!("add `reduce({operator}: {name})` (Fortran 2023){instead}, or use a plain DO"))
                .suggestion(fixes::add_reduce(concurrent, conflict.symbol, operator)),
            None => finding.help(
                "use a plain DO, or `reduce` (Fortran 2023) on a variable that the loop itself updates and \
                 does not otherwise read",
            ),
        };
    }
}

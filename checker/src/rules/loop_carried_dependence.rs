use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "loop-carried-dependence",
    severity: Severity::Warning,
    summary: "One iteration of a parallel loop uses what another stores.",
    explanation: "The result depends on which runs first. It is reported when the subscripts show it, and \
        not for `seq` and `auto` loops, `kernels` without `independent`, or strides that never meet.",
    example: "
 #pragma omp parallel for
-for (i = 1; i < n; i++) a[i] = a[i - 1] + 1;
+for (i = 1; i < n; i++) a[i] = b[i - 1] + 1;
",
    check: Check::Function(check),
};

fn check(body: &Body, report: &mut Report) {
    for race in body.races() {
        let other = match race.kind {
            RaceKind::Carried(Some(1 | -1)) | RaceKind::NextRow => "a neighbouring iteration".to_owned(),
            RaceKind::Carried(Some(distance)) => format!("the iteration {} away", distance.abs()),
            RaceKind::Carried(None) => "another iteration".to_owned(),
            _ => continue,
        };
        let (verb, help) = match race.kind {
            RaceKind::NextRow => ("runs out of its row, into", "check the bounds of the inner loop"),
            _ => ("is", "store to a second array, or run this loop in order and share out another"),
        };
        let code = body.quote(&race.span);
        let finding = report.add(&race.span, format!("`{code}` {verb} what {other} stores"));
        race.other.as_ref().map(|write| finding.related(write, "the store is here"));
        finding.under(&race.directive.span, "the iterations run in any order").help(help);
    }
}

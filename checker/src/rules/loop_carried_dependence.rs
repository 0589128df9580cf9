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
        let RaceKind::Carried(distance) = race.kind else { continue };
        let other = match distance.map(i64::abs) {
            Some(1) => "a neighbouring iteration".to_owned(),
            Some(distance) => format!("the iteration {distance} away"),
            None => "another iteration".to_owned(),
        };
        let finding = report.add(&race.span, format!("`{}` is what {other} stores", body.quote(&race.span)));
        race.other.as_ref().map(|write| finding.related(write, "the store is here"));
        finding
            .under(&race.directive.span, "the iterations run in any order")
            .help("store to a second array, or run this loop in order and share out another");
    }
}

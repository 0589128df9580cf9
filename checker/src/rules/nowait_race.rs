use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "nowait-race",
    severity: Severity::Warning,
    summary: "Data is used after `nowait`, while other threads may still be working on it.",
    explanation: "Two loops with the same bounds and the same `schedule(static)` give each thread the same \
        iterations, so that is safe. Without the clause, the schedule is the compiler's choice.",
    example: "
 #pragma omp parallel
 {
-#pragma omp for nowait
+#pragma omp for
   for (i = 0; i < n; i++) a[i] = i;
 #pragma omp for
   for (i = 0; i < n; i++) b[i] = a[n - 1 - i];
 }
",
    check: Check::Function(check),
};

fn check(body: &Body, report: &mut Report) {
    for race in body.races() {
        let RaceKind::AfterNowait(nowait) = &race.kind else { continue };
        let finding = report
            .add(&race.span, format!("other threads may still be working on `{}`", body.name(race.symbol)));
        finding.under(nowait, "no thread waits here");
        race.other.as_ref().map(|other| finding.related(other, "they use it here"));
        finding.help("remove `nowait`, or put a `barrier` in between");
    }
}

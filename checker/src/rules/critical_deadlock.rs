use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "critical-deadlock",
    severity: Severity::Error,
    summary: "A `critical` stands inside another of the same name.",
    explanation: "The thread waits for a lock that it holds itself. All sections with no name share one \
        lock.",
    example: "
 #pragma omp critical
 {
-#pragma omp critical
+#pragma omp critical(inner)
   s += 1;
 }
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let name = |site: Site<'_, '_>| site.directive.argument().map(|it| it.word.clone());
    let is_same = |outer: &Site| {
        outer.directive.is(LeafName::Critical) && name(*outer) == name(site) && outer.directive.is_whole()
    };
    if let Some(outer) = site
        .outer()
        .find(is_same)
        .filter(|_| site.directive.is(LeafName::Critical) && site.directive.is_whole())
    {
        let finding =
            report.add(&site.directive.span, "this `critical` waits for a lock that its own thread holds");
        finding
            .related(&outer.directive.span, "the lock is taken here")
            .help("remove it, or give it another name");
    }
}

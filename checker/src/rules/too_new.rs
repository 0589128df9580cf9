use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "too-new",
    severity: Severity::Error,
    summary: "A directive or a clause is newer than the version that the project has chosen.",
    explanation: "It only applies when `accinst.toml` sets `openmp` or `openacc`. The example assumes \
        `openmp = \"4.5\"`.",
    example: "
-#pragma omp masked
+#pragma omp master
 s = 1;
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let Some(chosen) = site.body.options().version(directive.model).filter(|_| !directive.is_end) else {
        return;
    };
    for (span, what, since) in features(site).into_iter().filter(|(.., since)| *since > chosen) {
        let title = directive.model.title();
        let finding =
            report.add(&span, format!("{what} came in {title} {since}, and the project uses {chosen}"));
        finding.help(format!("do without it, or raise `{}` in accinst.toml", title.to_lowercase()));
    }
}

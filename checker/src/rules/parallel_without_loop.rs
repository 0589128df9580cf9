use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "parallel-without-loop",
    severity: Severity::Warning,
    summary: "`parallel` stands on a loop with nothing that shares out its iterations.",
    explanation: "Every thread, or gang, runs all of them. A loop that splits its work by thread number is \
        left alone.",
    example: "
-#pragma omp parallel
+#pragma omp parallel for
 for (i = 0; i < n; i++) a[i] += b[i];
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let Some(repeated) = site.bare_loop().and_then(|id| site.body.repeated(id)) else { return };
    let (who, word) = match site.directive.last() {
        _ if site.is_acc() => ("gang", "loop"),
        "teams" => ("team", "distribute"),
        _ => ("thread", if site.body.is_fortran() { "do" } else { "for" }),
    };
    let name = format!("{} {word}", site.directive.name());
    let is_direct = !site.body.is_fortran()
        && matches!(site.construct.body[..], [Statement { kind: StatementKind::Loop(_), .. }])
        && !site.directive.is_expanded;
    let finding =
        report.add(&site.directive.name_span, format!("every {who} runs all of this loop's iterations"));
    finding
        .related(&repeated.header_span, "nothing shares them out")
        .help(format!("write `{name}`, or put `{word}` on the loop"));
    finding.suggestion(site.file().replace(&site.directive.name_span, &name).filter(|_| is_direct));
}

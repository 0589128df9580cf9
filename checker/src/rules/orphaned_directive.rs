use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "orphaned-directive",
    severity: Severity::Error,
    summary: "A directive lacks the construct that it is part of.",
    explanation: "`section` belongs in `sections`, `ordered` in a loop that has the `ordered` clause, and \
        `cancel` directly in the construct that it names. An `ordered` alone in a procedure is fine, as the \
        caller may have the loop.",
    example: "
-#pragma omp parallel for
+#pragma omp parallel for ordered
 for (i = 0; i < n; i++) {
 #pragma omp ordered
   a[0] += b[i];
 }
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let (directive, parent) = (site.directive, site.parent());
    let is_sure = parent.is_some() || site.has_sure_context();
    let is_in = |leaves: &[&str]| parent.is_some_and(|it| leaves.contains(&it.directive.last()));
    let span = &directive.name_span;
    match directive.first() {
        "section" if is_sure && !is_in(&["sections"]) => {
            report.add(span, "`section` is not directly inside `sections`").help("put `sections` around it");
        }
        "scan" if is_sure && !is_in(&["for", "do", "simd"]) => {
            report
                .add(span, "`scan` is not directly inside a loop")
                .help("put it in a loop with `reduction(inscan, ...)`");
        }
        "cancel" | "cancellation point" if is_sure => {
            let Some(kind) =
                directive.clauses.iter().find(|it| it.spec.is_some() && it.name != ClauseName::If)
            else {
                return;
            };
            let wanted: &[&str] = match kind.name.as_str() {
                "taskgroup" => &["task", "taskloop"],
                "for" | "do" => &["for", "do"],
                other => &[other],
            };
            if !is_in(wanted) && takes(directive, kind) && (parent.is_some() || kind.name != "taskgroup") {
                let finding = report.add(
                    &kind.span,
                    format!(
                        "`{} {}` is not directly inside `{}`",
                        directive.name(),
                        kind.name,
                        wanted[usize::from(kind.name == "do")]
                    ),
                );
                parent.map(|it| finding.related(&it.directive.span, format!("it is in this {}", it.title())));
            }
        }
        "ordered" if !directive.has_clause(ClauseName::Simd) => ordered(site, report),
        _ => {}
    }
}

fn ordered(site: Site, report: &mut Report) {
    let Some(outer) = site.sure_outer().find(|it| {
        it.directive.has_any(&[
            LeafName::For,
            LeafName::Do,
            LeafName::Parallel,
            LeafName::Simd,
            LeafName::Sections,
            LeafName::Single,
        ])
    }) else {
        return;
    };
    let is_loop = outer.directive.has_any(&[LeafName::For, LeafName::Do]);
    if !outer.directive.is_whole() || is_loop && outer.directive.has_clause(ClauseName::Ordered) {
        return;
    }
    let problem = if is_loop {
        "is in a loop that has no `ordered` clause"
    } else {
        "is not inside a worksharing loop"
    };
    let finding = report.add(&site.directive.name_span, format!("`ordered` {problem}"));
    finding.related(&outer.directive.span, format!("it is in this {}", outer.title()));
    if is_loop {
        let depth = if site.directive.association() == Association::Standalone { "1" } else { "" };
        finding.help("add `ordered` to that directive").suggestion(site.file().add_clause(
            outer.directive,
            "ordered",
            depth,
        ));
    }
}

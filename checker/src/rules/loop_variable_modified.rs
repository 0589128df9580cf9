use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "loop-variable-modified",
    severity: Severity::Error,
    summary: "The body of a parallel loop assigns its index.",
    explanation: "The iterations are dealt out before the loop starts, so the change cannot skip or repeat \
        any.",
    example: "
 #pragma omp parallel for
 for (i = 0; i < n; i++) {
-  if (a[i] < 0) i++;
+  if (a[i] < 0) continue;
   b[i] = 1;
 }
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let body = site.body;
    for (id, repeated) in site.loops().filter(|_| !site.directive.has_clause(ClauseName::Seq)) {
        let index = loop_index(repeated);
        let is_own_copy = |node| {
            index.and_then(|index| body.copy_of(node, index)).is_some_and(|it| {
                it.node > id && matches!(it.reason, Reason::Clause(_) | Reason::Unshared | Reason::Scalar)
            })
        };
        let mut writes = body
            .uses_in(id)
            .filter(|it| it.mode == Mode::Write && it.expr.symbol().is_some() && it.expr.symbol() == index);
        if let Some(write) =
            writes.find(|it| !(it.is_result || is_own_copy(it.node) || it.is_control && it.node == id))
        {
            let finding = report.add(
                &write.expr.span,
                format!(
                    "this changes `{}`, the index of a loop under {}",
                    body.name(write.symbol),
                    site.title()
                ),
            );
            finding
                .related(&site.directive.span, "the iterations are dealt out here")
                .help("use another variable");
        }
    }
}

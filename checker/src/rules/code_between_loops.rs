use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "code-between-loops",
    severity: Severity::Error,
    summary: "Loops that OpenACC's `collapse` or `tile` joins are not tightly nested.",
    explanation: "The joined loop has no place for a statement that ran once for each outer iteration. \
        OpenACC 3.3's `collapse(force: n)` allows it, and may run it more often.",
    example: "
 #pragma acc parallel loop collapse(2) copy(a[0:n*m])
 for (i = 0; i < n; i++) {
-  int row = i * m;
-  for (j = 0; j < m; j++) a[row + j] = 0;
+  for (j = 0; j < m; j++) a[i * m + j] = 0;
 }
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let Some((_, Some(clause))) = site.depth().filter(|_| site.is_acc()) else { return };
    let loops: Vec<_> = site.loops().filter(|_| !clause.has_modifier("force")).collect();
    for pair in loops.windows(2) {
        let inner = &site.body.nodes[pair[1].0].span;
        let is_extra = |it: &&Statement| {
            !it.span.contains(&inner.start)
                && !it.is_opaque()
                && !may_be_macro(site.body, it)
                && !matches!(it.kind, StatementKind::Construct(_))
        };
        if let Some(extra) = flattened(&pair[0].1.body).into_iter().find(is_extra) {
            let finding = report.add(
                &first_line(site, &extra.span),
                format!("this stands between loops that `{}` joins", clause.name),
            );
            let force =
                if clause.name == ClauseName::Collapse { ", or write `collapse(force: ...)`" } else { "" };
            finding
                .related(&clause.span, "they are joined here")
                .help(format!("move it into the innermost loop{force}"));
            return;
        }
    }
}

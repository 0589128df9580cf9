use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "code-between-loops",
    severity: Severity::Error,
    summary: "Loops that `collapse` or `tile` joins have code between them that is not allowed.",
    explanation: "The joined loop has no place for a statement that ran once for each outer iteration. \
        OpenACC 3.3's `collapse(force: n)` allows it, and may run it more often. So does OpenMP's \
        `collapse`, but for another loop, a `continue` or a construct.",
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
    let Some((_, Some(clause))) = site.depth() else { return };
    let has_scan = site.clauses().any(|it| it.name == ClauseName::Reduction && it.has_modifier("inscan"));
    let must_be_tight = match site.is_acc() {
        true => !clause.has_modifier("force"),
        false => needs_tight_nest(site) || has_scan || doacross_directives(site).next().is_some(),
    };
    if !must_be_tight && (site.is_acc() || has_transformation(site)) {
        return;
    }
    let loops: Vec<_> = site.loops().collect();
    for pair in loops.windows(2) {
        let inner = &site.body.nodes[pair[1].0].span;
        let is_extra = |it: &&Statement| {
            !it.span.contains(&inner.start)
                && !it.is_opaque()
                && !may_be_macro(site.body, it)
                && if must_be_tight {
                    !matches!(it.kind, StatementKind::Construct(_))
                } else {
                    it.any(&is_never_between)
                }
        };
        if let Some(extra) = flattened(&pair[0].1.body).into_iter().find(is_extra) {
            let finding = report.add(
                &first_line(site, &extra.span),
                format!("this stands between loops that `{}` joins", clause.name),
            );
            let can_force = site.is_acc() && clause.name == ClauseName::Collapse;
            let other_way = if can_force { "write `collapse(force: ...)`" } else { "join fewer loops" };
            finding
                .related(&clause.span, "they are joined here")
                .help(format!("move it into the innermost loop, or {other_way}"));
            return;
        }
    }
}

/// What OpenMP forbids even where it allows code between loops. A macro's `do { } while (0)` is let through.
fn is_never_between(statement: &Statement) -> bool {
    match &statement.kind {
        StatementKind::Loop(it) => matches!(it.header, Header::For { .. } | Header::Do { .. }),
        StatementKind::Jump(jump) => matches!(jump, Jump::Continue(_)),
        StatementKind::Construct(it) => !matches!(
            it.directive.class(),
            None | Some(Class::Information | Class::Variant | Class::Subsidiary)
        ),
        _ => false,
    }
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "duplicate-clause",
    severity: Severity::Error,
    summary: "A clause that may appear once appears again.",
    explanation: "Tuning clauses may recur after each `device_type`, and a combined OpenMP construct may \
        have one `if` for each of its parts.",
    example: "
-#pragma omp parallel for schedule(static) schedule(dynamic)
+#pragma omp parallel for schedule(dynamic)
 for (i = 0; i < n; i++) a[i] = 0;
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    for group in groups(site, directive) {
        for (at, clause) in group.iter().enumerate() {
            let mut rows = clauses_of(&directive.leaves).filter(|(name, ..)| *name == clause.name).peekable();
            let Some(first) =
                group[..at].iter().find(|it| it.name == clause.name && !apply_apart(it, clause))
            else {
                continue;
            };
            if clause.name == ClauseName::Defaultmap && rows.peek().is_some() {
                report
                    .add(&clause.span, "two `defaultmap` clauses apply to the same kind of variable")
                    .related(&first.span, "the first is here");
            } else if rows.peek().is_some() && rows.all(|(.., may_recur)| !may_recur) {
                let file = site.file();
                let finding = report
                    .add(&clause.span, format!("`{}` may appear only once on {}", clause.name, site.title()));
                let fix = file.remove(directive, clause);
                finding.related(&first.span, "the first is here").help(if clause.name == ClauseName::If {
                    "join the conditions in one"
                } else {
                    "keep one of them"
                });
                let is_same =
                    file.source.text()[first.span.clone()] == file.source.text()[clause.span.clone()];
                if is_same {
                    finding.fix(fix)
                } else {
                    finding.suggestion(fix.filter(|_| fixes::is_dispensable(clause)))
                };
            }
        }
    }
}

/// Whether two clauses of one name are for different parts of the construct, or different kinds of variable.
fn apply_apart(one: &Clause, other: &Clause) -> bool {
    let modifiers = one.modifiers().first().zip(other.modifiers().first());
    let has_macro =
        [one, other].iter().flat_map(|it| it.items().iter().chain(it.modifiers())).any(|it| it.may_be_macro);
    matches!(one.name.as_str(), "if" | "default" | "defaultmap")
        && modifiers.is_some_and(|(a, b)| a.word != b.word && a.word != "all" && b.word != "all")
        || one.name == ClauseName::Defaultmap && has_macro
}

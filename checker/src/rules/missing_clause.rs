use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "missing-clause",
    severity: Severity::Error,
    summary: "A directive lacks the clause that says what it acts on.",
    explanation: "`update`, `enter data`, `exit data`, `host_data`, `set` and their OpenMP counterparts do \
        nothing by themselves.",
    example: "
-#pragma acc update if(n > 0)
+#pragma acc update self(a[0:n]) if(n > 0)
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let is_all_allowed = directive.clauses.iter().all(|clause| takes(directive, clause));
    for leaf in directive
        .leaves
        .iter()
        .filter(|leaf| !leaf.needs.is_empty() && !directive.is_end && directive.is_whole() && is_all_allowed)
    {
        if !directive.clauses.iter().any(|clause| leaf.needs.contains(&clause.name)) && site.is_known() {
            let names: Vec<_> = leaf.needs.iter().map(|name| format!("`{name}`")).collect();
            report
                .add(&directive.name_span, format!("`{}` has nothing to act on", leaf.name))
                .help(format!("add {}", either(&names)));
        }
    }
}

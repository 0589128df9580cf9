use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "exclusive-clauses",
    severity: Severity::Error,
    summary: "A directive has two clauses that rule each other out.",
    explanation: "A loop cannot be both `seq` and shared out, a routine has one level, tasks are sized by \
        `grainsize` or by `num_tasks`, and `copyprivate` needs the barrier that `nowait` removes.",
    example: "
-#pragma acc parallel loop gang seq copy(a[0:n])
+#pragma acc parallel loop gang copy(a[0:n])
 for (i = 0; i < n; i++) a[i] = 0;
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    for group in groups(site, directive) {
        let mut first_of_each_name: Vec<&Clause> = Vec::new();
        for clause in group.into_iter().filter(|clause| is_in_force(site, clause)) {
            let rules_out = |other: &&&Clause| {
                let sets = || directive.leaves.iter().flat_map(|leaf| leaf.exclusive);
                other.name != clause.name
                    && sets().any(|set| set.contains(&clause.name) && set.contains(&other.name))
            };
            if let Some(other) = first_of_each_name.iter().find(rules_out) {
                let finding = report.add(
                    &clause.span,
                    format!("`{}` cannot go with `{}` on {}", clause.name, other.name, site.title()),
                );
                finding.related(&other.span, format!("`{}` is here", other.name)).help("keep one of them");
            }
            if first_of_each_name.iter().all(|it| it.name != clause.name) {
                first_of_each_name.push(clause);
            }
        }
    }
}

/// OpenMP 6.0's `nowait(late)` may switch a clause off.
fn is_in_force(site: Site, clause: &Clause) -> bool {
    let is_switch = |takes: Takes| takes.presence == Presence::Optional && takes.items == Items::Expressions;
    clause
        .spec
        .is_some_and(|spec| site.is_acc() || !is_switch(spec.takes) || is_switched_on(site, &clause.name))
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "missing-lastprivate",
    severity: Severity::Warning,
    summary: "A variable is read after a construct that stored only to its own copy of it.",
    explanation: "A `private` variable, the index of a parallel loop, and a task's copy of a local variable \
        end with the construct. The original still holds what it held before, which may be nothing.",
    example: "
-#pragma omp parallel for private(t)
+#pragma omp parallel for lastprivate(t)
 for (i = 0; i < n; i++) { t = 2 * a[i]; b[i] = t; }
 a[0] = t;
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let takes_lastprivate = clauses_of(&site.directive.leaves).any(|(name, ..)| name == "lastprivate");
    for lost in site.lost_values() {
        let name = site.body.name(lost.symbol);
        let help = match () {
            _ if site.directive.is(LeafName::Task) => format!("use `shared({name})`, and wait for the task"),
            _ if takes_lastprivate => {
                format!("use `lastprivate({name})` for the last iteration's value, or a `reduction`")
            }
            _ => "use a `reduction`, or compute the value outside the construct".to_owned(),
        };
        let Some(read) = &lost.read else {
            let message = format!("this stores to a copy of `{name}`, so the caller gets no value");
            report.add(&lost.store, message).help(help);
            continue;
        };
        report
            .add(read, format!("`{name}` does not hold what {} stored in it", site.title()))
            .related(&lost.store, "this stores to a copy, which ends with the construct")
            .help(help);
    }
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "clause-after-device-type",
    severity: Severity::Error,
    summary: "A clause that is not for tuning follows `device_type`.",
    explanation: "The clauses after `device_type` apply to those devices alone, so only ones that leave the \
        meaning alone may stand there.",
    example: "
-#pragma acc parallel loop device_type(nvidia) vector_length(128) copy(a[0:n])
+#pragma acc parallel loop copy(a[0:n]) device_type(nvidia) vector_length(128)
 for (i = 0; i < n; i++) a[i] = 0;
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let Some(first) = directive.clause(ClauseName::DeviceType).filter(|_| directive.has_device_groups())
    else {
        return;
    };
    let is_tuning = |clause: &Clause| {
        clause.name == ClauseName::DeviceType
            || directive.leaves.iter().any(|leaf| leaf.per_device.contains(&clause.name))
    };
    for clause in directive
        .clauses
        .iter()
        .skip_while(|it| it.name != ClauseName::DeviceType)
        .filter(|it| takes(directive, it) && !is_tuning(it))
    {
        let finding = report
            .add(&clause.span, format!("`{}` cannot follow `device_type` on {}", clause.name, site.title()));
        finding
            .related(&first.span, "clauses from here on are for these devices alone")
            .help("move it before `device_type`");
    }
}

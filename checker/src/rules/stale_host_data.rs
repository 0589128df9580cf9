use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "stale-host-data",
    severity: Severity::Warning,
    summary: "The host reads data that the device has changed since it was last copied.",
    explanation: "Inside a data region nothing is copied by itself, not even by a `copy` clause. The program \
        then works on the host, or with shared memory, and fails on a GPU.",
    example: "
 #pragma acc data copy(a[0:n])
 {
 #pragma acc parallel loop
   for (i = 0; i < n; i++) a[i] += 1;
+#pragma acc update self(a[0:n])
   s = a[n - 1];
 }
",
    check: Check::Function(check),
};

fn check(body: &Body, report: &mut Report) {
    for fault in body.device_faults().iter().filter(|it| it.kind == DeviceFaultKind::StaleOnHost) {
        let name = body.name(fault.symbol);
        let update = if body.program.model == Model::OpenAcc { "update self" } else { "target update from" };
        let finding =
            report.add(&fault.span, format!("the host reads `{name}`, but the new values are on the device"));
        finding
            .related(&fault.cause, "the device stores them here")
            .help(format!("put `{update}` for `{name}` before it"));
    }
}

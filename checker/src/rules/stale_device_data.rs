use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "stale-device-data",
    severity: Severity::Warning,
    summary: "The device reads data that the host has changed since it was last copied.",
    explanation: "A `copyin` or `map(to:)` copies nothing when the data is on the device already.",
    example: "
 #pragma acc data copyin(b[0:n]) copyout(a[0:n])
 {
   b[0] = 1;
+#pragma acc update device(b[0:n])
 #pragma acc parallel loop
   for (i = 0; i < n; i++) a[i] = b[i];
 }
",
    check: Check::Function(check),
};

fn check(body: &Body, report: &mut Report) {
    for fault in body.device_faults().iter().filter(|it| it.kind == DeviceFaultKind::StaleOnDevice) {
        let name = body.name(fault.symbol);
        let update = if body.program.model == Model::OpenAcc { "update device" } else { "target update to" };
        let finding =
            report.add(&fault.span, format!("the device reads `{name}`, but the new values are on the host"));
        finding
            .related(&fault.cause, "the host stores them here")
            .help(format!("put `{update}` for `{name}` after that"));
    }
}

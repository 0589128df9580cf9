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
    check: Check::Fault(check),
};

fn check(fault: &Fault, report: &mut Report) {
    let (name, update) = (&fault.name, if fault.is_acc { "update device" } else { "target update to" });
    if fault.kind == FaultKind::StaleOnDevice {
        report
            .add_fault(fault, format!("the device reads `{name}`, but the new values are on the host"))
            .see(fault.cause, "the host stores them here")
            .see(fault.mapped_at, "it is put on the device here")
            .help(format!("put `{update}` for `{name}` after that"));
    }
}

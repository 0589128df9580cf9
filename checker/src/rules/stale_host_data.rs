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
    check: Check::Fault(check),
};

fn check(fault: &Fault, report: &mut Report) {
    let (name, update) = (&fault.name, if fault.is_acc { "update self" } else { "target update from" });
    if fault.kind == FaultKind::StaleOnHost {
        report
            .add_fault(fault, format!("the host reads `{name}`, but the new values are on the device"))
            .see(fault.cause, "the device stores them here")
            .see(fault.mapped_at, "it is put on the device here")
            .help(format!("put `{update}` for `{name}` before it"));
    }
}

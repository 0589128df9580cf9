use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "use-after-shutdown",
    severity: Severity::Warning,
    summary: "Data that was on the device before `acc shutdown` is relied on after it.",
    explanation: "The shutdown frees the device's memory. The next construct starts the device again, with \
        none of the data.",
    example: "
 #pragma acc enter data copyin(a[0:n])
-#pragma acc shutdown
 #pragma acc parallel loop present(a[0:n])
 for (i = 0; i < n; i++) a[i] += 1;
 #pragma acc exit data copyout(a[0:n])
+#pragma acc shutdown
",
    check: Check::Fault(check),
};

fn check(fault: &Fault, report: &mut Report) {
    let (FaultKind::AfterShutdown, Some(shutdown), name) = (fault.kind, fault.cause, &fault.name) else {
        return;
    };
    let is_end_of_region = fault.calls.is_empty() && fault.at.span.start < shutdown.span.start;
    if is_end_of_region {
        report
            .add_at(shutdown, format!("this frees the device's `{name}`, which is still needed"))
            .see(Some(fault.at), "this needs it later")
            .help("move `shutdown` after the last use");
    } else {
        report
            .add_fault(fault, format!("`{name}` is no longer on the device"))
            .see_under(fault.cause, "the device's data is lost here")
            .help("move `shutdown` after the last use, or put the data on the device again");
    }
}

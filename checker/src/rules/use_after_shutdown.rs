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
    check: Check::Function(check),
};

fn check(body: &Body, report: &mut Report) {
    for fault in body.device_faults().iter().filter(|it| it.kind == DeviceFaultKind::AfterShutdown) {
        let name = body.name(fault.symbol);
        if fault.span.start < fault.cause.start {
            let finding =
                report.add(&fault.cause, format!("this frees the device's `{name}`, which is still needed"));
            finding.related(&fault.span, "this needs it later").help("move `shutdown` after the last use");
            continue;
        }
        let finding = report.add(&fault.span, format!("`{name}` is no longer on the device"));
        finding
            .under(&fault.cause, "the device's data is lost here")
            .help("move `shutdown` after the last use, or put the data on the device again");
    }
}

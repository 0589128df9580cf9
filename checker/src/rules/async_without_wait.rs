use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "async-without-wait",
    severity: Severity::Warning,
    summary: "Data is used while an asynchronous queue still works on it.",
    explanation: "The host goes on at once after `async` or `target nowait`. A `wait` for another queue does \
        not help.",
    example: "
 #pragma acc parallel loop async(1) copy(a[0:n])
 for (i = 0; i < n; i++) a[i] *= 2;
+#pragma acc wait(1)
 s = a[0];
",
    check: Check::Fault(check),
};

fn check(fault: &Fault, report: &mut Report) {
    let (wait, when, place) = match fault.kind {
        FaultKind::StillQueued(wait) => (wait, "", "it"),
        FaultKind::EndsTooSoon(wait) => (wait, " when this region copies it back", "the region's end"),
        _ => return,
    };
    report
        .add_fault(fault, format!("the device may still be working on `{}`{when}", fault.name))
        .see_under(fault.cause, "the host does not wait for this")
        .help(format!("put `{wait}` before {place}"));
}

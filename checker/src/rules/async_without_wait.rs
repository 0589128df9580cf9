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
    check: Check::Function(check),
};

fn check(body: &Body, report: &mut Report) {
    for fault in body
        .device_faults()
        .iter()
        .filter(|it| matches!(it.kind, DeviceFaultKind::StillQueued | DeviceFaultKind::EndsTooSoon))
    {
        let queue = body.quote(&fault.cause);
        let wait = if body.program.model == Model::OpenAcc {
            format!("wait{}", queue.get("async".len()..).unwrap_or_default())
        } else {
            "taskwait".to_owned()
        };
        let (when, place) = if fault.kind == DeviceFaultKind::EndsTooSoon {
            (" when this region copies it back", "the region's end")
        } else {
            ("", "it")
        };
        let finding = report.add(
            &fault.span,
            format!("the device may still be working on `{}`{when}", body.name(fault.symbol)),
        );
        finding
            .under(&fault.cause, "the host does not wait for this")
            .help(format!("put `{wait}` before {place}"));
    }
}

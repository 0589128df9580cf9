use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "exit-after-free",
    severity: Severity::Warning,
    summary: "`exit data` names storage that has been freed already.",
    explanation: "A deallocated array no longer says where its data was, so the device's copy stays, and \
        whatever gets that address next seems to be there. A copy back writes to freed memory.",
    example: "
-free(a);
 #pragma acc exit data delete(a[0:n])
+free(a);
",
    check: Check::Fault(check),
};

fn check(fault: &Fault, report: &mut Report) {
    if fault.kind == FaultKind::ExitAfterFree {
        report
            .add_fault(fault, format!("`{}` is taken off the device after it has been freed", fault.name))
            .see(fault.cause, "it is freed here")
            .help("take it off the device first");
    }
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "overwritten-data",
    severity: Severity::Warning,
    summary: "A copy replaces newer values with older ones, or with none at all.",
    explanation: "`copyout` and `from` bring back every element, whether the device has set it or not.",
    example: "
 for (i = 0; i < n; i++) a[i] = 0;
-#pragma acc data copy(a[0:n])
+#pragma acc data copyin(a[0:n])
 {
   a[0] = 1;
 }
",
    check: Check::Fault(check),
};

fn check(fault: &Fault, report: &mut Report) {
    let (name, both_ways) = (&fault.name, if fault.is_acc { "`copy`" } else { "`map(tofrom: ...)`" });
    let (message, cause, help) = match fault.kind {
        FaultKind::OverwritesHost => (
            format!("this copy from the device replaces values of `{name}` that only the host has"),
            "the device has lacked them since this",
            "send the host's values to the device first, or copy nothing back".to_owned(),
        ),
        FaultKind::OverwritesRest => (
            format!(
                "this copies back elements of `{name}` that the device never set, over the host's values"
            ),
            "the device sets only some of them",
            format!("use {both_ways}, or name only the elements that the device sets"),
        ),
        FaultKind::OverwritesDevice => (
            format!("this copy to the device replaces values of `{name}` that only the device has"),
            "the device stores them here",
            "copy the other way, if the device's values are wanted".to_owned(),
        ),
        _ => return,
    };
    report
        .add_fault(fault, message)
        .see(fault.cause, cause)
        .see(fault.mapped_at, "it is put on the device here")
        .help(help);
}

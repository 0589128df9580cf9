use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "wrong-data-direction",
    severity: Severity::Warning,
    summary: "A data clause does not copy the way that the code needs.",
    explanation: "The host reads a result that was only copied in, or the device reads values that were \
        never copied in. A scalar that no clause names is copied in only, except by `kernels`.",
    example: "
-#pragma acc parallel loop copyout(a[0:n])
+#pragma acc parallel loop copy(a[0:n])
 for (i = 0; i < n; i++) a[i] += 1;
",
    check: Check::Function(check),
};

fn check(body: &Body, report: &mut Report) {
    let both_ways = if body.program.model == Model::OpenAcc { "`copy`" } else { "`map(tofrom: ...)`" };
    for fault in body.device_faults() {
        let name = body.name(fault.symbol);
        match &fault.kind {
            DeviceFaultKind::NotCopiedIn => {
                let finding = report.add(
                    &fault.span,
                    format!("the device reads `{name}`, but nothing has given it values there"),
                );
                finding
                    .under(&fault.cause, "this copies nothing in")
                    .help(format!("use {both_ways}, or a clause that copies it in"));
            }
            DeviceFaultKind::NotCopiedBack(clause) => {
                let finding = report.add(
                    &fault.span,
                    format!("the host reads `{name}`, but the device's values were never copied back"),
                );
                match clause {
                    Some(clause) => finding
                        .related(&fault.cause, "the device stores them here")
                        .under(clause, "this copies nothing back"),
                    None => finding
                        .related(&fault.cause, "this stores to the device's private copy of the scalar"),
                };
                finding.help(format!("use {both_ways} for it"));
            }
            _ => {}
        }
    }
}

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
    check: Check::Fault(check),
};

fn check(fault: &Fault, report: &mut Report) {
    let (name, both_ways) = (&fault.name, if fault.is_acc { "`copy`" } else { "`map(tofrom: ...)`" });
    match fault.kind {
        FaultKind::NotCopiedIn => {
            report
                .add_fault(fault, format!("the device reads `{name}`, but nothing has given it values there"))
                .see_under(fault.cause, "this copies nothing in")
                .help(format!("use {both_ways}, or a clause that copies it in"));
        }
        FaultKind::NotCopiedBack(clause) => {
            let store = match clause {
                Some(_) => "the device stores them here",
                None => "this stores to the device's private copy of the scalar",
            };
            report
                .add_fault(
                    fault,
                    format!("the host reads `{name}`, but the device's values were never copied back"),
                )
                .see(fault.cause, store)
                .see_under(clause, "this copies nothing back")
                .help(format!("use {both_ways} for it"));
        }
        _ => {}
    }
}

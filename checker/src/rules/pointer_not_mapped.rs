use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "pointer-not-mapped",
    severity: Severity::Warning,
    summary: "A kernel goes through a pointer whose target is not on the device.",
    explanation: "A compiler cannot tell how much lies behind a pointer, and the copy of a structure holds \
        only the host's addresses. The code works with managed memory, and faults without it.",
    example: "
 a = malloc(n * sizeof(double));
-#pragma omp target teams loop
+#pragma omp target teams loop map(from: a[0:n])
 for (i = 0; i < n; i++) a[i] = i;
",
    check: Check::Fault(check),
};

fn check(fault: &Fault, report: &mut Report) {
    let name = &fault.name;
    if fault.kind == FaultKind::PointerNotMapped {
        report
            .add_fault(fault, format!("the device uses what `{name}` leads to, which is only on the host"))
            .see(fault.cause, "nothing puts it on the device after this")
            .help(format!(
                "name the elements of `{name}` in a data clause, after any structure that holds it"
            ));
    }
}

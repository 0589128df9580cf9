use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "unused-data",
    severity: Severity::Hint,
    summary: "An array is put on the device and taken off again, and nothing there uses it.",
    explanation: "It costs memory and often a transfer. A kernel that was meant to use it may be missing its \
        directive.",
    example: "
 int main(void) {
   double a[100] = {0}, b[100] = {0};
-#pragma acc data copy(a) copyin(b)
+#pragma acc data copy(a)
 #pragma acc parallel loop
   for (int i = 0; i < 100; i++) a[i] += 1;
 }
",
    check: Check::Fault(check),
};

fn check(fault: &Fault, report: &mut Report) {
    if fault.kind == FaultKind::NeverUsed {
        report
            .add_fault(fault, format!("`{}` is put on the device, but nothing there uses it", fault.name))
            .help("leave it out of the clause");
    }
}

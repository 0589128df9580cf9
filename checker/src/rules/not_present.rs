use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "not-present",
    severity: Severity::Warning,
    summary: "Data must be on the device already, and nothing has put it there.",
    explanation: "`present`, `default(present)`, `update` and `host_data` stop the program on a GPU when the \
        data is missing. It is reported only for storage whose whole life is seen, so never for what a \
        library's caller passes in.",
    example: "
 static void scale(int n, double *a) {
 #pragma acc parallel loop present(a[0:n])
   for (int i = 0; i < n; i++) a[i] *= 2;
 }
 int main(void) {
   double a[100] = {0};
+#pragma acc data copy(a)
   scale(100, a);
 }
",
    check: Check::Fault(check),
};

fn check(fault: &Fault, report: &mut Report) {
    let (name, data) = (&fault.name, if fault.is_acc { "enter data" } else { "target enter data" });
    if fault.kind == FaultKind::NotPresent {
        report
            .add_fault(fault, format!("`{name}` must be on the device here, but it is not"))
            .see(fault.cause, "nothing puts it there after this")
            .help(format!("put it there first, with `{data}` or a data region"));
    }
}

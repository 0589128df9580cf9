use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "few-gangs",
    severity: Severity::Hint,
    summary: "A kernel shares out a loop of a few iterations, and keeps its long loops inside each.",
    explanation: "Each gang or team runs on one of a GPU's multiprocessors, so most of them stay idle.",
    example: "
-#pragma acc parallel loop
+#pragma acc parallel loop collapse(2)
 for (j = 0; j < 3; j++)
   for (i = 0; i < n; i++) a[j * n + i] = 0;
",
    check: Check::Fault(check),
};

fn check(fault: &Fault, report: &mut Report) {
    if let FaultKind::FewGangs(count) = fault.kind {
        let (gangs, plural) = (if fault.is_acc { "gang" } else { "team" }, if count == 1 { "" } else { "s" });
        report
            .add_fault(fault, format!("this kernel has work for only {count} {gangs}{plural}"))
            .help("take the longer loops in with `collapse`, or put the directive on one of them");
    }
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "wrong-extent",
    severity: Severity::Warning,
    summary: "An array section is too short for its kernel, or longer than its array.",
    explanation: "C's sections give a start and a length in elements, and Fortran's the first and last \
        subscript. A section that is longer than what is on the device already is only partly present, \
        which stops the program.",
    example: "
-#pragma acc parallel loop copy(a[0:n])
+#pragma acc parallel loop copy(a[0:n*m])
 for (i = 0; i < n * m; i++) a[i] += 1;
",
    check: Check::Fault(check),
};

fn check(fault: &Fault, report: &mut Report) {
    let name = &fault.name;
    let (message, cause, help) = match fault.kind {
        FaultKind::PastSection => (
            format!("the device uses more of `{name}` than is mapped"),
            "only this is mapped",
            "widen the section to all the elements that the loop takes",
        ),
        FaultKind::PastArray => (
            format!("this maps more of `{name}` than there is"),
            "the array gets its size here",
            "map no more than the array's own size",
        ),
        FaultKind::ElementPastArray => (
            format!("this names one element, which lies outside `{name}`"),
            "the array gets its size here",
            "name an element that it has, or write a section, which has a colon",
        ),
        FaultKind::PartlyPresent => (
            format!("`{name}` is only partly on the device"),
            "a smaller part is put there here",
            "map the larger part first, or name only what is there",
        ),
        _ => return,
    };
    report.add_fault(fault, message).see_under(fault.cause, cause).help(help);
}

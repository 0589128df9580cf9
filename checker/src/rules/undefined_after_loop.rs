use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "undefined-after-loop",
    severity: Severity::Warning,
    summary: "Several iterations of a DO CONCURRENT loop store to one place, whose value is wanted later.",
    explanation: "No iteration is the last, so the value is undefined once the loop ends. It is reported for \
        a variable that is read next or is `intent(out)`, and for an element or a `shared` variable that the \
        loop itself never reads. A store under a condition, or of one value in all iterations, is left \
        alone.",
    example: "
 subroutine copy(n, a, b)
   real :: a(n, n), b(n, n)
   do concurrent (j = 1:n, i = 1:n)
-    b(i, 1) = a(i, j)
+    b(i, j) = a(i, j)
   end do
 end
",
    check: Check::Concurrent(check),
};

fn check(concurrent: ConcurrentLoop, report: &mut Report) {
    let body = concurrent.body;
    for conflict in concurrent.conflicts().filter(|it| it.kind == ConflictKind::LastValue) {
        let code = body.quote(&conflict.span);
        let message = format!("several iterations store to `{code}`, so it is undefined after the loop");
        let finding = report.add(&conflict.span, message);
        conflict.other.as_ref().map(|read| finding.related(read, "it is read here"));
        finding.related(concurrent.header(), "the iterations run in any order").help(
            match body.program[conflict.symbol].shape {
                Shape::Scalar => "compute the value after the loop, or use `reduce` (Fortran 2023)",
                _ => "check its subscripts, which do not tell the iterations apart",
            },
        );
    }
}

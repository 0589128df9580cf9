use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "missing-locality",
    severity: Severity::Warning,
    summary: "The iterations of a DO CONCURRENT loop each need their own copy of a variable.",
    explanation: "A variable that no locality spec names may be a temporary only if every iteration stores \
        to it before reading it, and one that is `shared` may not be a temporary at all. A scratch array \
        with no locality is legal and gets a hint, because compilers that run the loop in parallel often \
        share it. `local` and `local_init` are Fortran 2018. Before that, declare the variable in a BLOCK \
        inside the loop.",
    example: "
 subroutine clip(n, a, t)
   real :: a(n), t
-  do concurrent (i = 1:n)
+  do concurrent (i = 1:n) local_init(t)
     if (a(i) > 0) t = a(i)
     a(i) = 2 * t
   end do
 end
",
    check: Check::Concurrent(check),
};

fn check(concurrent: ConcurrentLoop, report: &mut Report) {
    let body = concurrent.body;
    for conflict in concurrent.conflicts() {
        let name = body.name(conflict.symbol);
        let (message, other, cure) = match conflict.kind {
            ConflictKind::OptionalStore => (
                format!("`{name}` may hold what another iteration has stored"),
                "an iteration may pass this store by",
                format!("store to it in every iteration, or add `local_init({name})` (Fortran 2018)"),
            ),
            ConflictKind::SharedTemporary => (
                format!("`{name}` is `shared`, but each iteration uses it as its own"),
                "this may read another iteration's value",
                format!("move `{name}` from `shared` to `local`"),
            ),
            ConflictKind::ScratchArray => (
                format!("several iterations use the same part of `{name}` as their own, with no locality"),
                "a compiler that shares the array gives this another iteration's value",
                format!("add `local({name})` (Fortran 2018), or declare it in a BLOCK inside the loop"),
            ),
            _ => continue,
        };
        let finding = report.add(&conflict.span, message);
        conflict.other.as_ref().map(|span| finding.related(span, other));
        let can_be_named = conflict.is_whole && !body.program[conflict.symbol].is_allocatable;
        finding
            .related(concurrent.header(), "the iterations run in any order")
            .help(if can_be_named { &cure } else { "use a variable of a BLOCK inside the loop" })
            .suggestion(fixes::add_local_init(concurrent, conflict.symbol).filter(|_| can_be_named));
        if conflict.kind == ConflictKind::ScratchArray {
            finding.severity = Severity::Hint;
        }
    }
}

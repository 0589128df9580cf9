use accinst_grammars::Dialect;

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "missing-routine",
    severity: Severity::Warning,
    summary: "A kernel calls a procedure that is not compiled for the device.",
    explanation: "A compiler does that by itself only for a procedure in the same file as the kernel, and in \
        OpenACC's Fortran only for a module's. Otherwise the device's code does not link.",
    example: "
 subroutine twice(x)
+!$acc routine seq
   x = 2 * x
 end
 subroutine scale(a, n)
   real :: a(n)
 !$acc parallel loop
   do i = 1, n
     call twice(a(i))
   end do
 end
",
    check: Check::Whole(check),
};

fn check(whole: &Whole, report: &mut Report) {
    let declared = whole.declared_for_device();
    let is_built = |caller: usize, callee: usize| {
        let (file, procedure) = (whole.file_of(caller), whole.procedures[callee].procedure);
        let is_external =
            whole.part(file).is_acc && whole.part(file).is_fortran && procedure.owner.is_empty();
        let is_implicit = file == whole.file_of(callee) && !is_external;
        // A procedure in a header is compiled with each file that includes it.
        let path = whole.files[whole.file_of(callee)].0;
        let is_in_header = Dialect::of_unit(path).is_none()
            || whole.part(file).includes.iter().any(|it| path.ends_with(it.as_str()));
        is_implicit
            || is_in_header
            || procedure.is_internal
            || procedure.has_hidden_text
            || declared.contains(procedure.name.as_str())
    };
    let calls = whole.device_calls(is_built);
    let mut settled: FxHashSet<usize> =
        calls.iter().filter(|it| is_built(it.0, it.2)).map(|it| it.2).collect();
    for (caller, call, callee) in calls.into_iter().filter(|it| settled.insert(it.2)) {
        let (file, linked) = (whole.file_of(caller), &whole.procedures[callee]);
        let (name, directive) = (
            &linked.procedure.name,
            if whole.part(file).is_acc { "acc routine" } else { "omp declare target" },
        );
        report
            .add_at(
                whole.spot(file, &call.span),
                format!("the device calls `{name}`, which is compiled only for the host"),
            )
            .see(Some(whole.spot(linked.file, &linked.procedure.heading)), "it is defined here")
            .help(format!("give `{name}` an `{directive}` directive"));
    }
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "missing-end",
    severity: Severity::Error,
    summary: "A Fortran construct has no END directive.",
    explanation: "It must end in the block where it starts. Loop constructs, most `atomic` forms and a \
        construct on a BLOCK need none.",
    example: "
 subroutine clear(a)
   !$omp parallel
   print *, a
+  !$omp end parallel
 end subroutine
",
    check: Check::Function(check),
};

fn check(body: &Body, report: &mut Report) {
    for site in
        body.sites().filter(|site| !site.directive.misspelling.as_ref().is_some_and(|it| it.may_be_macro))
    {
        let Some(limit) = &site.construct.unclosed_at else { continue };
        let is_fragment = body.function.kind == FunctionKind::Fragment;
        if !is_fragment && !body.may_hide_directives(body.nodes[site.id].events.clone()) {
            let end = format!("`!${} end {}`", site.directive.model.sentinel(), site.directive.name());
            let finding = report.add(&site.directive.span, format!("{} is never closed", site.title()));
            finding.related(limit, "it must end before this").help(format!("add {end}"));
            if let Some(stray) = body
                .stray_ends
                .iter()
                .find(|it| site.directive.is_closed_by(it) && it.span.start > limit.start)
            {
                finding
                    .related(&stray.span, "this is in another block")
                    .help(format!("put {end} in the same block as its opening directive"));
            }
        }
    }
}

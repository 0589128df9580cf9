use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "stray-end",
    severity: Severity::Error,
    summary: "An END directive closes nothing.",
    explanation: "Its opening directive is missing, or stands in another block. The END of a loop construct \
        must follow the loop at once, and C has no END directives but for declarations.",
    example: "
 subroutine clear(a)
+  !$acc kernels
   a = 0
   !$acc end kernels
 end subroutine
",
    check: Check::Function(check),
};

fn check(body: &Body, report: &mut Report) {
    let in_c = body.sites().map(|site| site.directive).filter(|it| {
        it.is_end
            && it.association() != Association::Declaration
            && it.class() != Some(Class::Variant)
            && it.class() != Some(Class::Information)
    });
    let unclosed: FxHashSet<String> = body
        .sites()
        .filter(|site| site.construct.unclosed_at.is_some())
        .map(|site| site.directive.name())
        .collect();
    for end in
        body.stray_ends.iter().copied().chain(in_c).filter(|it| it.association() != Association::Declaration)
    {
        let is_explained = unclosed.contains(&end.name())
            || end.is(LeafName::Metadirective) && unclosed.contains("begin metadirective")
            || body.has_sentinel_typo()
            || body.function.kind == FunctionKind::Fragment
            || may_hide_opener(body, end);
        if !is_explained {
            let finding = report.add(&end.span, format!("`end {}` closes nothing", end.name()));
            finding.help(match end.association() {
                _ if !body.is_fortran() => "remove it: in C and C++ a construct ends with its statement",
                Association::Loop => "remove it, or put it directly after the loop of its directive",
                Association::Standalone => "remove it: the directive has no end",
                _ => "remove it, or add its opening directive in the same block",
            });
        }
    }
}

/// Whether text before an END directive is not understood, and so may open its construct.
fn may_hide_opener(body: &Body, end: &Directive) -> bool {
    let first_opaque = body.landmarks.opaque.first_in(body.extent(0));
    body.is_fortran() && first_opaque.is_some_and(|at| body.events[at].span.start < end.span.start)
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "teams-not-alone",
    severity: Severity::Error,
    summary: "A `target` region holds something beside its `teams`.",
    explanation: "The teams start when the kernel is launched, so no code can run before or after them on \
        the device.",
    example: "
-#pragma omp target map(a[0:n])
-{
-  a[0] = 0;
-#pragma omp teams distribute parallel for
+a[0] = 0;
+#pragma omp target teams distribute parallel for map(a[0:n])
   for (i = 1; i < n; i++) a[i] = 1;
-}
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let Some(target) = site
        .parent()
        .filter(|it| site.directive.first() == LeafName::Teams && it.directive.is(LeafName::Target))
    else {
        return;
    };
    let is_other = |statement: &&&Statement| match &statement.kind {
        StatementKind::Construct(it) => {
            !std::ptr::eq(&**it, site.construct)
                && !matches!(it.directive.class(), Some(Class::Information | Class::Variant))
        }
        _ => !statement.is_opaque(),
    };
    let other = flattened(&target.construct.body).iter().find(is_other).copied();
    if let Some(other) =
        other.or_else(|| empty_block(&target.construct.body).filter(|_| site.body.is_fortran()))
    {
        let start = other.span.start;
        let finding = report.add(
            &(start..other.span.end.min(crate::edits::line_at(site.file().source.text(), start).end)),
            "a `target` region with `teams` can hold nothing else",
        );
        finding
            .under(&target.directive.span, "the region starts here")
            .related(&site.directive.name_span, "its `teams`")
            .help("move this into `teams`, or out of `target`");
    }
}

/// A BLOCK that holds nothing is a statement all the same.
fn empty_block(statements: &[Statement]) -> Option<&Statement> {
    statements.iter().find_map(|statement| match &statement.kind {
        StatementKind::Block(_, inner) if inner.is_empty() => Some(statement),
        StatementKind::Block(_, inner) => empty_block(inner),
        _ => None,
    })
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "threadprivate-storage",
    severity: Severity::Error,
    summary: "A threadprivate local is neither static nor saved.",
    explanation: "Each thread's copy lasts from one parallel region to the next, so the variable must \
        outlast the call.",
    example: "
-int count;
+static int count;
 #pragma omp threadprivate(count)
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let body = site.body;
    let is_saved_anyway = body.is_fortran() && body.function.kind != FunctionKind::Procedure
        || body.may_hide_directives(0..body.events.len());
    for (id, expr) in directive
        .arguments
        .iter()
        .filter(|_| directive.is(LeafName::Threadprivate) && !is_saved_anyway)
        .flat_map(|it| &it.items)
        .flat_map(Item::variables)
    {
        let symbol = &body.program[id];
        if symbol.kind == SymbolKind::Variable
            && matches!(symbol.storage, Storage::Automatic | Storage::Parameter | Storage::Member)
        {
            let attribute = if body.is_fortran() { "`save`" } else { "`static`" };
            let finding = report.add(
                &expr.span,
                format!(
                    "`{}` cannot be threadprivate, because it does not last for the whole run",
                    body.name(id)
                ),
            );
            finding
                .related(&symbol.span, "it is declared here")
                .help(format!("declare it {attribute}, or use `private`"));
        }
    }
}

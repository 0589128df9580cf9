use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "undeclared-variable",
    severity: Severity::Error,
    summary: "A clause names a variable that does not exist there.",
    explanation: "It is only reported when nothing can declare the name: no header but the standard ones, no \
        module, and in Fortran `implicit none`.",
    example: "
-#pragma omp parallel for private(k)
+#pragma omp parallel for
 for (int k = 0; k < n; k++) a[k] = 0;
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let (body, program) = (site.body, site.program());
    let may_include_declarations =
        body.function.sees_hidden && body.may_hide_directives(0..body.events.len());
    if directive.first().starts_with("declare ")
        || !site.is_known()
        || body.function.is_broken
        || may_include_declarations && !body.options().is_trial
    {
        return;
    }
    let is_understood = |clause: &&Clause| {
        takes(directive, clause)
            && !clause.has_modifier("iterator")
            && !directive.is(LeafName::Ordered)
            && clause.name != ClauseName::Hint
            && clause.name != ClauseName::Allocator
    };
    let items = directive
        .clauses
        .iter()
        .filter(is_understood)
        .flat_map(Clause::items)
        .chain(directive.arguments.iter().flat_map(|it| &it.items));
    for expr in items.filter_map(|item| item.expr.as_ref()).filter(|expr| expr.is_understood()) {
        names(expr, &mut |id, span| {
            let symbol = &program[id];
            // A module may declare a name that only this clause mentions, but no fix should count on that.
            let may_be_declared = symbol.may_be_hidden && (symbol.is_used || !body.options().is_trial);
            if symbol.kind != SymbolKind::Unseen || may_be_declared || symbol.is_used && !body.is_fortran() {
                return;
            }
            let finding = report.add(span, format!("`{}` is not declared here", symbol.name));
            let visible = program.variables_at(span.start);
            let is_inner = |it: &&Symbol| {
                it.name == symbol.name
                    && it.kind == SymbolKind::Variable
                    && body.nodes[site.id].span.contains(&it.span.start)
            };
            if let Some(inner) = program.symbols.iter().find(is_inner) {
                finding
                    .related(&inner.span, "it is declared inside the construct")
                    .help("leave it out: each thread has its own already");
            } else if let Some(meant) =
                nearest(&symbol.name, visible.iter().map(|&id| program[id].name.as_str()))
            {
                finding.help(format!("did you mean `{meant}`?")).suggestion(
                    site.file().replace(span, meant).filter(|_| {
                        !symbol.may_be_hidden && body.quote(span).eq_ignore_ascii_case(&symbol.name)
                    }),
                );
            }
        });
    }
}

/// Visits the names other than those of functions.
fn names(expr: &Expr, visit: &mut impl FnMut(SymbolId, &Span)) {
    let may_be_call = match &expr.kind {
        ExprKind::Call(..) => true,
        ExprKind::Index(base, subscripts) => {
            base.span.end < expr.span.end
                && !subscripts.iter().any(|it| matches!(it.kind, ExprKind::Section(_)))
        }
        _ => false,
    };
    expr.symbol().into_iter().for_each(|id| visit(id, &expr.span));
    expr.children().skip(usize::from(may_be_call)).for_each(|child| names(child, visit));
}

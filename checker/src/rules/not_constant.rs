use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "not-constant",
    severity: Severity::Error,
    summary: "A clause that the compiler must evaluate has a variable in it.",
    explanation: "`collapse`, `tile`, `ordered`, `safelen` and `simdlen` shape the generated code, so they \
        need integer constants.",
    example: "
-#pragma omp parallel for collapse(m)
+#pragma omp parallel for collapse(2)
 for (i = 0; i < n; i++)
   for (j = 0; j < m; j++) a[i * m + j] = 0;
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let program = site.program();
    let is_constant_clause = |clause: &&Clause| {
        let is_constant = clause.spec.is_some_and(|it| it.takes.items == Items::Constants);
        let is_early_message = clause.name == ClauseName::Message && is_error_at_compilation(directive);
        (is_constant || is_early_message || matches!(&*clause.name, "hint" | "indirect"))
            && takes(directive, clause)
    };
    for clause in directive.clauses.iter().filter(is_constant_clause) {
        for expr in clause.items().iter().filter_map(|item| item.expr.as_ref()) {
            let mut variable = None;
            let has_call = expr.any(&mut |part| {
                variable = variable.or(part.symbol().filter(|&id| is_variable(program, id)));
                matches!(
                    part.kind,
                    ExprKind::Call(..) | ExprKind::Index(..) | ExprKind::Member(..) | ExprKind::Unknown(_)
                )
            });
            if let Some(id) = variable.filter(|_| !has_call) {
                let finding = report.add(
                    &expr.span,
                    format!("`{}` needs a constant, and `{}` is a variable", clause.name, site.body.name(id)),
                );
                let constant =
                    if site.body.is_fortran() { "a `parameter`" } else { "a macro or an enumerator" };
                let help = match clause.name == ClauseName::Message {
                    true => "write a string, or add `at(execution)`".to_owned(),
                    false => format!("write a number, or {constant}"),
                };
                finding.related(&program[id].span, "it is declared here").help(help);
            } else if matches!(expr.kind, ExprKind::Real(_))
                && !is_among("hint indirect message", &clause.name)
            {
                report.add(&expr.span, format!("`{}` needs an integer constant", clause.name));
            }
        }
    }
}

fn is_variable(program: &Program, id: SymbolId) -> bool {
    let symbol = &program[id];
    let may_be_folded = symbol.is_read_only && symbol.storage != Storage::Parameter;
    symbol.kind == SymbolKind::Variable && !may_be_folded
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "misplaced-directive",
    severity: Severity::Error,
    summary: "A Fortran directive stands in a part of the program that cannot hold it.",
    explanation: "OpenMP's declarations and `acc routine` belong before the first executable statement. Of \
        OpenMP, a pure procedure may hold only declarations, `simd`, loop transformations and assumptions.",
    example: "
-pure subroutine clear(n, a)
+subroutine clear(n, a)
   integer, intent(in) :: n
   real, intent(out) :: a(n)
   !$omp parallel do
   do i = 1, n
     a(i) = 0
   end do
 end subroutine
",
    check: Check::Function(check),
};

fn check(body: &Body, report: &mut Report) {
    if !body.is_fortran() || body.function.kind == FunctionKind::Fragment {
        return;
    }
    late_declarations(body, &body.function.body, report);
    if body.program.model != Model::OpenMp {
        return;
    }
    let is_executed = |it: &Site| it.directive.is(LeafName::Error) && !is_pure(it.directive);
    for site in body.sites().filter(|_| body.function.kind == FunctionKind::Declarations).filter(is_executed)
    {
        report
            .add(&site.directive.name_span, "`error at(execution)` is executed, and a module only declares")
            .help("move it into a procedure");
    }
    let is_sure = |site: &Site| site.is_known() && site.directive.misspelling.is_none();
    for site in body.sites().filter(|_| body.function.is_declared_pure).filter(is_sure) {
        if !is_pure(site.directive) && site.outer().all(|outer| is_pure(outer.directive)) {
            report
                .add(&site.directive.name_span, format!("a pure procedure cannot hold {}", site.title()))
                .related(&first_line(site, &body.function.span), "it is declared pure here");
        }
    }
}

fn is_pure(directive: &Directive) -> bool {
    match directive.first() {
        "error" => directive.keyword(ClauseName::At) != Some("execution"),
        "allocators" | "depobj" | "dispatch" => false,
        "simd" | "scan" => true,
        _ => matches!(directive.class(), Some(Class::Information | Class::Variant)),
    }
}

fn is_declaration(directive: &Directive) -> bool {
    directive.first().starts_with("declare ")
        || matches!(directive.first(), "threadprivate" | "groupprivate" | "requires" | "assumes" | "routine")
}

/// Whether a statement is certainly executed. `f(x) = x + 1` may define a statement function.
fn is_executable(statement: &Statement) -> bool {
    match &statement.kind {
        StatementKind::Expression(Expr { kind: ExprKind::Assign(_, target, _), .. }) => {
            target.symbol().is_some()
        }
        StatementKind::Expression(expr) => matches!(expr.kind, ExprKind::Call(..)),
        StatementKind::Construct(it) => !it.body.is_empty() && it.directive.class() != Some(Class::Variant),
        StatementKind::Loop(_) | StatementKind::If(..) | StatementKind::Transfer { .. } => true,
        _ => false,
    }
}

/// `statements` are those of a unit or a BLOCK, each of which starts with its own declarations.
fn late_declarations(body: &Body, statements: &[Statement], report: &mut Report) {
    let Some(first) = statements.iter().position(is_executable) else { return };
    let mut pending: Vec<&Statement> = statements[first..].iter().collect();
    while let Some(statement) = pending.pop() {
        match &statement.kind {
            StatementKind::Construct(it)
                if is_declaration(&it.directive) && it.directive.misspelling.is_none() =>
            {
                let start = statements[first].span.start;
                report
                    .add(
                        &it.directive.name_span,
                        format!("`{}` comes after an executable statement", it.directive.name()),
                    )
                    .related(
                        &(start..crate::edits::line_at(body.unit.file.source.text(), start).end),
                        "the first is here",
                    )
                    .help("move it up among the declarations");
            }
            StatementKind::Block(_, inner) => late_declarations(body, inner, report),
            StatementKind::Hidden(_) => {}
            _ => pending.extend(statement.bodies().flatten()),
        }
    }
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-workshare",
    severity: Severity::Error,
    summary: "`workshare` holds a statement whose work it cannot share.",
    explanation: "It takes assignments, FORALL and WHERE, and `atomic`, `critical` and `parallel` \
        constructs. A DO loop needs `do`, and a call or I/O needs `single`. Its functions must be \
        elemental.",
    example: "
 subroutine clear(n, a)
   real :: a(n)
   !$omp parallel workshare
-  do i = 1, n
-    a(i) = 0
-  end do
+  a = 0
   !$omp end parallel workshare
 end subroutine
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    if site.directive.last() == LeafName::Workshare {
        functions(site, &site.construct.body, report);
    }
    for statement in
        flattened(&site.construct.body).into_iter().filter(|_| site.directive.last() == LeafName::Workshare)
    {
        let (span, what, help) = match &statement.kind {
            StatementKind::Loop(it) if !matches!(it.header, Header::Concurrent { .. }) => {
                (&it.header_span, "a DO loop", "use `do` for it, or write an array assignment")
            }
            StatementKind::Expression(Expr { kind: ExprKind::Call(..), .. }) => {
                (&statement.span, "a CALL", "move it out, under `single`")
            }
            StatementKind::If(None, _) if !is_where(site, statement) => (
                &first_line(site, &statement.span),
                "an IF or a SELECT",
                "use WHERE, or test outside the construct",
            ),
            StatementKind::Transfer { .. } => {
                (&statement.span, "input or output", "move it out, under `single`")
            }
            StatementKind::Allocate(_) | StatementKind::Free(_) => {
                (&statement.span, "an allocation", "move it out, under `single`")
            }
            _ => continue,
        };
        report
            .add(span, format!("`workshare` cannot hold {what}"))
            .related(&site.directive.span, "it starts here")
            .help(help);
    }
}

/// `where (a > 0) a = 0`, which is read as a choice too.
fn is_where(site: Site, statement: &Statement) -> bool {
    let line = site.body.quote(&statement.span).to_ascii_lowercase();
    line.split(|it: char| !it.is_alphabetic() && it != '_').any(|word| word == "where")
}

/// Reports the functions that are not elemental, outside any inner team.
fn functions(site: Site, statements: &[Statement], report: &mut Report) {
    for statement in statements {
        match &statement.kind {
            StatementKind::Construct(it)
                if !it.directive.has_any(&[LeafName::Critical, LeafName::Atomic]) => {}
            StatementKind::Expression(Expr { kind: ExprKind::Assign(_, _, value), .. }) => {
                value.any(&mut |part| {
                    let Some(function) = called(site.body, part).filter(|it| !it.is_elemental) else {
                        return false;
                    };
                    let message =
                        format!("`workshare` cannot call `{}`, which is not elemental", function.name);
                    report.add(&part.span, message).related(&site.directive.span, "it starts here");
                    true
                });
            }
            _ => statement.bodies().for_each(|inner| functions(site, inner, report)),
        }
    }
}

/// The function that an expression calls, if the scope of its name has its text or its interface.
fn called<'a>(body: &Body<'a>, expr: &Expr) -> Option<&'a Function> {
    let ExprKind::Call(callee, _) = &expr.kind else { return None };
    let symbol = &body.program[callee.symbol()?];
    let owner = &body.program.functions[symbol.owner];
    body.procedure_named(&symbol.name).filter(|it| owner.span.contains(&it.span.start))
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-atomic",
    severity: Severity::Error,
    summary: "The statement under `atomic` has none of the permitted shapes.",
    explanation: "An update is `x = x op expr` or one of its short forms, a read is `v = x`, a write is `x = \
        expr`, and a capture is an update with a read of the same `x`. The `expr` must not use `x`.",
    example: "
 #pragma omp atomic update
-s = a[0] + b[0];
+s += a[0] + b[0];
",
    check: Check::Construct(check),
};

/// `BUMP(x);` or `BUMP;`, where an unseen macro may stand for a statement of the right shape.
fn may_expand_to_update(body: &Body, statement: &Statement) -> bool {
    let StatementKind::Expression(expr) = &statement.kind else { return false };
    let has_call = || expr.any(&mut |part| matches!(part.kind, ExprKind::Call(..) | ExprKind::Unknown(_)));
    body.is_doubtful(expr) && (expr.symbol().is_some() || has_call())
}

fn check(site: Site, report: &mut Report) {
    let (body, directive) = (site.body, site.directive);
    let statements = flattened(&site.construct.body);
    if !directive.is(LeafName::Atomic)
        || !directive.is_whole()
        || statements.iter().any(|it| it.is_opaque() || may_expand_to_update(body, it))
    {
        return;
    }
    if directive.has_clause(ClauseName::Compare) {
        return statements.iter().for_each(|it| comparison(site, it, report));
    }
    let shapes = Shapes { body };
    let exprs: Option<Vec<&Expr>> = statements
        .iter()
        .map(|it| if let StatementKind::Expression(expr) = &it.kind { Some(expr) } else { None })
        .collect();
    let kind =
        ["capture", "read", "write"].into_iter().find(|it| directive.has_clause(it)).unwrap_or("update");
    let is_valid = match (kind, exprs.as_deref().unwrap_or_default()) {
        ("read", [only]) => shapes.read(only).is_some(),
        ("write", [only]) => shapes.write(only).is_some(),
        ("update", [only]) => shapes.update(only).is_some(),
        ("capture", [Expr { kind: ExprKind::Assign(None, _, value), .. }]) => {
            shapes.update(value.without_casts()).is_some()
        }
        ("capture", [first, second]) => {
            let are_alike = |a: Option<&Expr>, b: Option<&Expr>| a.zip(b).is_some_and(|(a, b)| a.is_like(b));
            // `v = x; x = v + 1;`
            let uses_capture = match &first.kind {
                ExprKind::Assign(None, captured, _) => captured.symbol().is_some() && reads(second, captured),
                _ => false,
            };
            are_alike(shapes.read(first), shapes.update(second).or(shapes.write(second))) && !uses_capture
                || are_alike(
                    shapes.update(first).or(shapes.write(first).filter(|_| body.is_fortran())),
                    shapes.read(second),
                )
        }
        _ => false,
    };
    if !is_valid {
        let span = statements
            .first()
            .zip(statements.last())
            .map_or(directive.span.clone(), |(a, b)| a.span.start..b.span.end);
        let shape = match (kind, body.is_fortran()) {
            ("read", _) => "`v = x`",
            ("write", _) => "`x = expr`",
            ("update", true) => "`x = x op expr` or `x = max(x, expr)`",
            ("update", false) => "`x op= expr`, `x = x op expr` or `x++`",
            (_, true) => "an update of `x` and `v = x`, in either order",
            (_, false) => "`v = x op= expr`, or a block with an update of `x` and `v = x`",
        };
        let finding = report.add(&span, format!("this is not a statement that `atomic {kind}` can do"));
        finding.related(&directive.span, "under this directive").help(format!(
            "it must be {shape}, where `expr` does not use `x`; for anything else, use a lock or `critical`"
        ));
    }
}

/// `if (x == e) x = d` must test what it assigns.
fn comparison(site: Site, statement: &Statement, report: &mut Report) {
    let StatementKind::If(_, arms) = &statement.kind else { return };
    let Some(Arm { condition: Some(test), body }) = arms.first() else { return };
    if flattened(body).is_empty() {
        report
            .add(&first_line(site, &statement.span), "this `atomic compare` assigns nothing")
            .related(&site.directive.span, "under this directive");
    }
    let [Statement { kind: StatementKind::Expression(store), .. }] = flattened(body)[..] else { return };
    let (ExprKind::Binary(_, left, right), ExprKind::Assign(None, target, value)) = (&test.kind, &store.kind)
    else {
        return;
    };
    let problem = match () {
        _ if site.body.is_doubtful(test) || site.body.is_doubtful(store) => return,
        _ if [left, right].iter().all(|it| !it.without_casts().is_like(target)) => {
            "does not test the variable that it assigns"
        }
        _ if reads(value, target) => "cannot compute the new value from the old",
        _ => return,
    };
    report
        .add(&first_line(site, &statement.span), format!("this `atomic compare` {problem}"))
        .related(&site.directive.span, "under this directive");
}

/// Whether `value` reads the location. `&x` does not, and a function such as `kind(x)` may not.
fn reads(value: &Expr, location: &Expr) -> bool {
    match &value.kind {
        // Any two strings count as alike.
        _ if value.is_like(location) => !location.any(&mut |it| matches!(it.kind, ExprKind::Literal)),
        ExprKind::Unary(Operator::AddressOf, _) => false,
        ExprKind::Call(_, arguments) => arguments.len() > 1 && arguments.iter().any(|it| reads(it, location)),
        _ => value.children().any(|child| reads(child, location)),
    }
}

/// Each method returns the `x` of its shape.
struct Shapes<'b, 'a> {
    body: &'b Body<'a>,
}

impl Shapes<'_, '_> {
    fn read<'e>(&self, statement: &'e Expr) -> Option<&'e Expr> {
        let (ExprKind::Assign(None, _, value) | ExprKind::Associate(_, value)) = &statement.kind else {
            return None;
        };
        let is_reference =
            |it: &Expr| matches!(it.kind, ExprKind::Call(..)) && self.body.program.language != Language::C;
        let is_place = |it: &&Expr| {
            it.root().is_some()
                || is_reference(it)
                || matches!(
                    it.kind,
                    ExprKind::Unary(Operator::Dereference, _) | ExprKind::Index(..) | ExprKind::Member(..)
                )
        };
        Some(value.without_casts()).filter(is_place).filter(|it| !self.body.is_array(it))
    }

    fn write<'e>(&self, statement: &'e Expr) -> Option<&'e Expr> {
        match &statement.kind {
            ExprKind::Assign(None, target, value) if !reads(value, target) && !self.body.is_array(target) => {
                Some(target)
            }
            ExprKind::Associate(target, _) => Some(target),
            _ => None,
        }
    }

    fn update<'e>(&self, statement: &'e Expr) -> Option<&'e Expr> {
        let ExprKind::Assign(compound, target, value) = &statement.kind else { return None };
        let mut mentions = 0;
        value.any(&mut |part| {
            mentions += usize::from(part.is_like(target));
            false
        });
        let is_valid = match (compound, &value.kind) {
            (Some(operator), _) => self.is_allowed(*operator) && mentions == 0,
            (None, ExprKind::Binary(operator, ..)) => {
                self.is_allowed(*operator)
                    && mentions == 1
                    && is_operand(value, *operator, target)
                    && !is_regrouped(value, target)
            }
            (None, ExprKind::Call(callee, arguments) | ExprKind::Index(callee, arguments))
                if self.body.is_fortran() =>
            {
                let is_known = |id: SymbolId| {
                    ["max", "min", "iand", "ior", "ieor"]
                        .iter()
                        .any(|it| self.body.program[id].name.contains(it))
                        || self.body.program[id].may_be_hidden
                };
                callee.symbol().is_some_and(is_known)
                    && mentions == 1
                    && arguments.iter().any(|it| it.is_like(target))
            }
            (None, ExprKind::List(_)) => true,
            _ => false,
        };
        (is_valid && !self.body.is_array(target)).then_some(target)
    }

    fn is_allowed(&self, operator: Operator) -> bool {
        use Operator::*;
        matches!(
            operator,
            Add | Subtract | Multiply | Divide | BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight
        ) || self.body.is_fortran() && matches!(operator, And | Or | Equivalent | NotEquivalent)
    }
}

/// Whether `x` is an operand in a run of operators of one kind, as in `x + a - b`.
fn is_operand(chain: &Expr, operator: Operator, target: &Expr) -> bool {
    let family = |it| match it {
        Operator::Subtract => Operator::Add,
        Operator::Divide => Operator::Multiply,
        other => other,
    };
    match &chain.kind {
        ExprKind::Binary(own, left, right) if family(*own) == family(operator) => {
            is_operand(left, operator, target) || is_operand(right, operator, target)
        }
        _ => chain.without_casts().is_like(target),
    }
}

/// `x - a + b`, which is not `x - (a + b)`.
fn is_regrouped(chain: &Expr, target: &Expr) -> bool {
    let ExprKind::Binary(_, left, _) = &chain.kind else { return false };
    match &left.kind {
        ExprKind::Binary(Operator::Subtract | Operator::Divide, first, _) if first.is_like(target) => true,
        _ => is_regrouped(left, target),
    }
}

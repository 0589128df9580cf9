use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "non-canonical-loop",
    severity: Severity::Error,
    summary: "A loop under a directive does not have the form whose iterations can be counted in advance.",
    explanation: "The index is an integer, a pointer or an iterator. The test compares it with a bound, and \
        the step adds or subtracts a fixed amount.",
    example: "
 #pragma omp parallel for
-for (i = 1; i < n; i *= 2) a[i] = 0;
+for (j = 0; j < m; j++) a[1 << j] = 0;
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    for (_, repeated) in site.loops().filter(|_| !site.directive.has_clause(ClauseName::Seq)) {
        if let Some((span, problem)) = fault(site, repeated) {
            let finding =
                report.add(span, format!("{} cannot count this loop's iterations: {problem}", site.title()));
            let form = if site.body.is_fortran() {
                "count with an integer, and compute the real value from it"
            } else {
                "write it as `for (i = first; i < limit; i += step)`, with an integer `i`"
            };
            finding.related(&site.directive.span, "the directive is here").help(form);
        }
    }
}

fn fault<'a>(site: Site, repeated: &'a Loop) -> Option<(&'a Span, &'static str)> {
    let (body, whole) = (site.body, &repeated.header_span);
    let is_real = |id: SymbolId| body.program[id].element == Type::Real && body.is_plain_scalar(id);
    let (start, test, step) = match &repeated.header {
        Header::Do { index, .. } => {
            return index
                .symbol()
                .filter(|&id| is_real(id) && !body.program[id].may_be_hidden)
                .map(|_| (&index.span, "its index is not an integer"));
        }
        Header::For { start, test, step } => (start, test, step),
        _ => return None,
    };
    let is_macro = |expr: &Expr| {
        matches!(expr.kind, ExprKind::Unknown(_) | ExprKind::Call(..) | ExprKind::Name(_))
            && body.is_doubtful(expr)
    };
    if test.iter().chain(step).any(is_macro)
        || start.iter().any(|it| it.is_opaque() || may_be_macro(body, it))
    {
        return None;
    }
    let (Some(test), Some(step)) = (test, step) else {
        return Some((whole, if test.is_none() { "it has no test" } else { "it has no step" }));
    };
    let index = for_index(&repeated.header)?;
    if has_other_spelling(body, index, [test, step]) {
        return None;
    }
    let is_index = |expr: &Expr| expr.without_casts().symbol() == Some(index);
    // OpenACC only asks that the count can be computed, while OpenMP lists the forms.
    let is_strict = !site.is_acc();
    let direction = stride(index, step)
        .and_then(|(amount, is_down)| Some((body.program.constant(amount)? < 0) != is_down));
    match (&test.kind, &step.kind) {
        _ if is_real(index) => Some((whole, "its index is not an integer")),
        (ExprKind::Binary(Operator::And | Operator::Or, ..), _) => {
            Some((&test.span, "its test has several parts"))
        }
        (_, ExprKind::Assign(None, target, value)) if is_index(target) && is_long_sum(value, index) => None,
        (_, ExprKind::Assign(_, target, value))
            if is_index(target) && stride(index, step).is_none() && !is_macro(value) =>
        {
            Some((&step.span, "its step does not add or subtract"))
        }
        _ if !is_strict => None,
        _ if start.len() != 1
            || matches!(
                &start[0].kind,
                StatementKind::Expression(Expr { kind: ExprKind::Binary(..), .. })
            ) =>
        {
            Some((whole, "it does not start exactly one index"))
        }
        (_, _) if stride(index, step).is_none() && !body.is_doubtful(step) => {
            Some((&step.span, "its step is not one change of the index"))
        }
        (ExprKind::Binary(operator, left, right), _)
            if (operator.is_order() || *operator == Operator::NotEqual)
                && (is_index(left) || is_index(right)) =>
        {
            let goes_down =
                matches!(operator, Operator::Greater | Operator::GreaterOrEqual) == is_index(left);
            direction
                .filter(|&is_down| operator.is_order() && is_down != goes_down)
                .map(|_| (&step.span, "its step leads away from the bound"))
        }
        _ => (!body.is_doubtful(test) || matches!(test.kind, ExprKind::Binary(Operator::Equal, ..)))
            .then_some((&test.span, "its test does not compare the index with a bound")),
    }
}

/// `i + 9 - 8`, which compilers read as `i + (9 - 8)`.
fn is_long_sum(value: &Expr, index: SymbolId) -> bool {
    let adds_other = |sum: &Expr| match &sum.kind {
        ExprKind::Binary(Operator::Add | Operator::Subtract, _, right) => !right.mentions(index),
        _ => false,
    };
    let sums = std::iter::successors(Some(value), |sum| sum.children().next().filter(|_| adds_other(sum)));
    sums.skip(2).last().is_some_and(|first| first.symbol() == Some(index))
}

/// `A::i` beside `i`, which may be one member.
fn has_other_spelling(body: &Body, index: SymbolId, parts: [&Expr; 2]) -> bool {
    let last_part = |id: SymbolId| body.program[id].name.rsplit("::").next();
    let is_namesake = |id: SymbolId| id != index && last_part(id) == last_part(index);
    parts.iter().any(|part| part.any(&mut |it| it.symbol().is_some_and(is_namesake)))
}

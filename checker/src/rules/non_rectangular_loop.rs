use std::ops::Range;

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "non-rectangular-loop",
    severity: Severity::Error,
    summary: "The bounds of a joined inner loop depend on an outer one in a way that is not allowed.",
    explanation: "All the iterations are counted before the first runs. OpenACC needs the same count for \
        each inner loop. OpenMP allows bounds of the form `a * i + b`, but then no `schedule`, \
        `dist_schedule`, `grainsize`, `num_tasks` or `tile`.",
    example: "
-#pragma acc parallel loop collapse(2) copy(a[0:n*n])
+#pragma acc parallel loop copy(a[0:n*n])
 for (i = 0; i < n; i++)
   for (j = 0; j < i; j++) a[i * n + j] = 0;
",
    check: Check::Construct(check),
};

const CLAUSES_FOR_RECTANGLES: &[&str] = &["schedule", "dist_schedule", "grainsize", "num_tasks"];

fn check(site: Site, report: &mut Report) {
    let Some((_, Some(joiner))) = site.depth() else { return };
    if has_transformation(site) || site.directive.has_clause(ClauseName::Seq) {
        return;
    }
    let loops: Vec<_> = site.loops().collect();
    let mut outer: Vec<SymbolId> = Vec::new();
    for &(id, repeated) in &loops {
        let Some(bounds) = Bounds::of(&repeated.header) else { return };
        let is_clear = bounds.all().all(|expr| !site.body.is_doubtful(expr));
        let between = site.body.extent(loops[0].0).start..site.body.extent(id).start;
        let found = fault(site, &bounds, &outer).or_else(|| changing_bound(site, &bounds, &outer, between));
        if let Some((span, problem)) = found.filter(|_| is_clear) {
            report
                .add(span, format!("`{}` cannot join this loop: {problem}", joiner.name))
                .under(&site.directive.span, "the loops are joined here")
                .help("join fewer loops, or loop over the whole range and test inside");
            return;
        }
        outer.push(bounds.index);
    }
}

struct Bounds<'a> {
    index: SymbolId,
    first: &'a Expr,
    limit: &'a Expr,
    step: Option<&'a Expr>,
}

impl<'a> Bounds<'a> {
    fn of(header: &'a Header) -> Option<Bounds<'a>> {
        match header {
            Header::Do { index, first, last, step } => {
                Some(Bounds { index: index.symbol()?, first, limit: last, step: step.as_ref() })
            }
            Header::For { test: Some(test), step: Some(step), .. } => {
                let (index, first) = for_start(header)?;
                let ExprKind::Binary(_, left, right) = &test.kind else { return None };
                let sides = [(left, right), (right, left)];
                let (_, limit) = sides.into_iter().find(|(it, _)| it.symbol() == Some(index))?;
                Some(Bounds { index, first, limit, step: Some(stride(index, step)?.0) })
            }
            _ => None,
        }
    }

    fn all(&self) -> impl Iterator<Item = &'a Expr> {
        [self.first, self.limit].into_iter().chain(self.step)
    }
}

fn fault<'a>(site: Site, bounds: &Bounds<'a>, outer: &[SymbolId]) -> Option<(&'a Span, String)> {
    let uses = |expr: &Expr| outer.iter().any(|&index| reads(site, expr, index));
    let dependent = bounds.all().find(|expr| uses(expr))?;
    let fail = |expr: &'a Expr, problem: &str| Some((&expr.span, problem.to_owned()));
    if let Some(step) = bounds.step.filter(|step| uses(step)) {
        return fail(step, "its step depends on an outer index");
    }
    if site.is_acc() {
        // `do j = i, i + 3` has the same count each time.
        let may_cancel = uses(bounds.first) && uses(bounds.limit);
        return fail(dependent, "its count depends on an outer index").filter(|_| !may_cancel);
    }
    let mut used = outer.iter().filter(|&&index| bounds.all().any(|expr| reads(site, expr, index)));
    let index = *used.next()?;
    if used.next().is_some() {
        return fail(dependent, "its bounds depend on two outer indices");
    }
    if let Some(curved) = bounds.all().find(|expr| !is_linear(expr, index)) {
        return fail(curved, "its bound is not of the form `a * i + b`");
    }
    let directive = site.directive;
    let objector = match CLAUSES_FOR_RECTANGLES.iter().find(|it| directive.has_clause(it)) {
        Some(clause) => clause,
        None if directive.value(ClauseName::Ordered).is_some() => "ordered",
        None if needs_tight_nest(site) => directive.first(),
        None => return None,
    };
    fail(dependent, &format!("its bound depends on an outer index, which `{objector}` does not allow"))
}

/// Whether a value depends on an index. `size(a(:, i))` and `ubound(a(:, i), 1)` may not.
fn reads(site: Site, expr: &Expr, index: SymbolId) -> bool {
    let is_inquiry = |callee: &Expr| {
        callee
            .symbol()
            .is_some_and(|id| matches!(&*site.program()[id].name, "size" | "lbound" | "ubound" | "len"))
    };
    match &expr.kind {
        ExprKind::Call(callee, _) | ExprKind::Index(callee, _) if is_inquiry(callee) => false,
        ExprKind::Name(id) => *id == index,
        _ => expr.children().any(|child| reads(site, child, index)),
    }
}

fn is_linear(expr: &Expr, index: SymbolId) -> bool {
    match &expr.kind {
        ExprKind::Binary(Operator::Multiply, left, right)
            if left.mentions(index) && right.mentions(index) =>
        {
            false
        }
        ExprKind::Binary(Operator::Add | Operator::Subtract | Operator::Multiply, ..)
        | ExprKind::Unary(Operator::Add | Operator::Subtract, _)
        | ExprKind::Cast(_)
        | ExprKind::Name(_) => expr.children().all(|child| is_linear(child, index)),
        _ => !expr.mentions(index),
    }
}

/// `last = ends[i];` before `for (j = 0; j < last; j++)`.
fn changing_bound<'a>(
    site: Site,
    bounds: &Bounds<'a>,
    outer: &[SymbolId],
    between: Range<usize>,
) -> Option<(&'a Span, String)> {
    let body = site.body;
    // `code-between-loops` reports the statement itself.
    if site.is_acc() && !site.clause(ClauseName::Collapse)?.has_modifier("force") {
        return None;
    }
    let varies = |value: &Expr| outer.iter().any(|&index| reads(site, value, index));
    let is_varying = |it: &Access| it.value.is_some_and(varies) && body.is_plain_scalar(it.symbol);
    body.uses(between).filter(|it| !it.is_control && is_varying(it)).find_map(|store| {
        let bound = bounds.all().find(|expr| reads(site, expr, store.symbol))?;
        Some((&bound.span, format!("`{}` changes with the outer loop", body.name(store.symbol))))
    })
}

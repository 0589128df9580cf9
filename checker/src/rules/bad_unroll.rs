use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-unroll",
    severity: Severity::Error,
    summary: "`unroll` does not leave the loops that are needed, or cannot know how far to unroll.",
    explanation: "Only `unroll partial` leaves a loop for another directive to take, and it leaves one. \
        `unroll full` needs a count that the compiler knows.",
    example: "
 #pragma omp parallel for
-#pragma omp unroll full
+#pragma omp unroll partial(4)
 for (i = 0; i < 16; i++) a[i] = 0;
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let directive = site.directive;
    if !directive.is(LeafName::Unroll) || !directive.is_whole() || directive.has_clause(ClauseName::Apply) {
        return;
    }
    let left = usize::from(directive.has_clause(ClauseName::Partial));
    if let Some((outer, wanted)) = loops_wanted(site).filter(|&(_, wanted)| wanted > left) {
        let (problem, help) = match left {
            0 => (format!("no loop for {}", outer.title()), "write `unroll partial`"),
            _ => (format!("1 loop, and {} needs {wanted}", outer.title()), "unroll an inner loop instead"),
        };
        report
            .add(&directive.name_span, format!("this `unroll` leaves {problem}"))
            .related(&outer.directive.name_span, "it is needed here")
            .help(help);
    } else if let Some(bound) = variable_bound(site).filter(|_| is_switched_on(site, "full")) {
        report
            .add(&bound.span, "`unroll full` needs a constant count, and this is a variable")
            .under(&directive.span, "the loop is unrolled here")
            .help("write `unroll partial`");
    }
}

/// The directive that takes what a transformation leaves, and how many loops it still needs there.
fn loops_wanted<'b, 'a>(site: Site<'b, 'a>) -> Option<(Site<'b, 'a>, usize)> {
    let outer = site.sure_outer().next().filter(|it| it.directive.association() == Association::Loop)?;
    let (own, _) = site.loops().next()?;
    let above = outer.loops().position(|(id, _)| id == own)?;
    Some((outer, outer.depth()?.0 - above))
}

/// The `n` of `do i = 1, n`. In `do i = n, n + 3` the variables may cancel.
fn variable_bound<'a>(site: Site<'_, 'a>) -> Option<&'a Expr> {
    let counted = site.body.counted(site.loops().next()?.0).filter(|_| !has_transformation(site))?;
    let symbol = &site.program()[counted.limit.symbol()?];
    let is_variable = symbol.kind == SymbolKind::Variable
        && site.body.is_fully_declared(counted.limit.symbol()?)
        && (!symbol.is_read_only || symbol.storage == Storage::Parameter);
    site.program().constant(counted.first).and(is_variable.then_some(counted.limit))
}

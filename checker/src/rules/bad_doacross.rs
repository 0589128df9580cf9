use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-doacross",
    severity: Severity::Error,
    summary: "An `ordered` directive does not fit the `ordered` clause of its loop.",
    explanation: "A `sink` names one iteration by the indices of the `ordered(n)` loops, in their order, \
        each with a constant offset. A `source` is always the current iteration.",
    example: "
 #pragma omp for ordered(2)
 for (i = 1; i < n; i++)
   for (j = 0; j < m; j++) {
-#pragma omp ordered doacross(sink: i - 1)
+#pragma omp ordered doacross(sink: i - 1, j)
     a[i * m + j] += a[(i - 1) * m + j];
 #pragma omp ordered doacross(source:)
   }
",
    check: Check::Construct(check),
};

const CURRENT: &str = "omp_cur_iteration";

fn check(site: Site, report: &mut Report) {
    let directive = site.directive;
    if !directive.is(LeafName::Ordered) || !directive.is_whole() {
        return;
    }
    let outer = site.parent().filter(|it| it.directive.has_clause(ClauseName::Ordered));
    let depth = outer.and_then(|it| it.constant("ordered"));
    if directive.association() == Association::Block {
        return outer.into_iter().for_each(|outer| block(site, outer, report));
    } else if site.outer().next().is_none() && site.has_sure_context() {
        report.add(&directive.name_span, "a stand-alone `ordered` must be in the same procedure as its loop");
    } else if let Some(linear) = outer.and_then(|it| it.clause(ClauseName::Linear)) {
        report
            .add(&linear.span, "a loop with a stand-alone `ordered` cannot have `linear`")
            .related(&directive.span, "the `ordered` is here");
    }
    let is_source = |it: &&Clause| {
        it.has_modifier("source")
            || it.modifiers().is_empty() && it.items().iter().any(|it| it.word == "source")
    };
    let dependences = directive.clauses.iter().filter(|it| is_among("depend doacross", &it.name));
    let (sources, sinks): (Vec<_>, Vec<_>) = dependences.partition(is_source);
    if let Some(source) = sources.last().filter(|_| sources.len() + sinks.len() > 1) {
        report.add(&source.span, "`source` must be the only dependence of its directive");
    }
    for source in sources.iter().filter(|it| it.has_modifier("source")) {
        let is_other =
            |it: &&Item| it.tokens > 0 && !it.may_be_macro && (it.word != CURRENT || it.tokens > 1);
        if let Some(item) = source.items().iter().find(is_other) {
            report.add(&item.span, format!("`source` takes nothing, or `{CURRENT}`"));
        }
    }
    for clause in sinks.into_iter().filter(|it| it.has_modifier("sink")) {
        sink(site, clause, outer.zip(depth), report);
    }
}

fn block(site: Site, outer: Site, report: &mut Report) {
    let collapsed =
        if outer.directive.has_clause(ClauseName::Collapse) { outer.constant("collapse") } else { Some(1) };
    let is_deeper =
        outer.constant("ordered").zip(collapsed).is_some_and(|(depth, collapsed)| depth > collapsed);
    let span = &site.directive.name_span;
    if let Some(other) = doacross_directives(outer).next() {
        report
            .add(span, "a loop cannot have both an `ordered` block and a stand-alone `ordered`")
            .related(&other.directive.span, "the stand-alone one is here");
    } else if is_deeper && outer.directive.is_whole() {
        report.add(span, "an `ordered` block needs a loop that collapses all its `ordered` loops");
    }
}

fn sink(site: Site, clause: &Clause, outer: Option<(Site, i64)>, report: &mut Report) {
    let (body, items) = (site.body, clause.items());
    let Some(exprs) = items.iter().map(|it| it.expr.as_ref()).collect::<Option<Vec<&Expr>>>() else { return };
    if let Some(at) = items.iter().position(|it| it.word == CURRENT) {
        let offset = match &exprs[at].kind {
            ExprKind::Binary(Operator::Subtract, _, offset) => body.program.constant(offset),
            ExprKind::Binary(Operator::Add, ..) | ExprKind::Name(_) => Some(0),
            _ => None,
        };
        if offset.is_some_and(|it| it != 1) {
            report.add(&items[at].span, format!("`sink` can only count back by one, as `{CURRENT} - 1`"));
        }
        return;
    }
    let Some((outer, depth)) = outer.filter(|_| !exprs.iter().any(|it| body.is_doubtful(it))) else { return };
    if items.len() as i64 != depth {
        report
            .add(&clause.span, format!("`sink` needs {depth} indices, and has {}", items.len()))
            .related(&outer.directive.span, "the number of loops is set here");
        return;
    }
    for (expr, (_, repeated)) in exprs.into_iter().zip(outer.loops()).filter(|_| !has_transformation(outer)) {
        if let Some(index) = loop_index(repeated).filter(|&index| !expr.mentions(index)) {
            report.add(
                &expr.span,
                format!("`sink` needs `{}` here, with or without an offset", body.name(index)),
            );
        }
    }
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "argument-conflict",
    severity: Severity::Error,
    summary: "A clause's argument contradicts another part of the directive.",
    explanation: "`simdlen` cannot exceed `safelen`, `runtime` and `auto` schedules take no chunk size, and \
        a `gang` count belongs in `kernels` alone, because `parallel` has fixed its gangs by then.",
    example: "
-#pragma omp simd simdlen(16) safelen(8)
+#pragma omp simd simdlen(8) safelen(8)
 for (i = 0; i < n; i++) a[i] = 0;
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    if directive.is_end {
        return;
    }
    for (lesser, greater) in [("simdlen", "safelen"), ("collapse", "ordered")] {
        let spans = directive.clause(lesser).zip(directive.clause(greater));
        if let Some(((a, b), (first, second))) =
            site.constant(lesser).zip(site.constant(greater)).filter(|(a, b)| a > b).zip(spans)
        {
            report
                .add(&first.span, format!("`{lesser}({a})` is more than `{greater}({b})` allows"))
                .related(&second.span, "the limit is here");
        }
    }
    for clause in &directive.clauses {
        match (clause.name.as_str(), clause.items()) {
            ("schedule", [kind, chunk]) if matches!(kind.word.as_str(), "runtime" | "auto") => {
                report
                    .add(&chunk.span, format!("`schedule({})` takes no chunk size", kind.word))
                    .help("remove it, or choose `static`, `dynamic` or `guided`");
            }
            ("schedule", _)
                if clause.has_modifier("nonmonotonic")
                    && (directive.has_clause(ClauseName::Ordered) || clause.has_modifier("monotonic")) =>
            {
                report.add(&clause.span, "a `nonmonotonic` schedule cannot be `monotonic` or `ordered` too");
            }
            ("num_gangs", [_, second, ..]) if directive.has(LeafName::Kernels) => {
                report.add(&second.span, "`kernels` takes gangs in one dimension only");
            }
            ("map", _) => {
                let mut types = clause
                    .modifiers()
                    .iter()
                    .filter(|it| matches!(it.word.as_str(), "to" | "from" | "tofrom" | "alloc" | "release"));
                types.nth(1).map(|second| {
                    report
                        .add(&second.span, "`map` takes one direction")
                        .help("for both ways, write `tofrom`")
                });
            }
            ("worker" | "vector", [count]) => {
                let size = if clause.name == ClauseName::Worker { "num_workers" } else { "vector_length" };
                let compute = std::iter::once(site).chain(site.sure_outer()).find(|it| it.is_compute());
                if let Some(set) = compute
                    .filter(|it| !it.directive.has_clause(ClauseName::DeviceType))
                    .and_then(|it| it.directive.clause(size))
                {
                    report
                        .add(
                            &count.span,
                            format!("`{}` cannot have a count where `{size}` sets it", clause.name),
                        )
                        .related(&set.span, "it is set here");
                }
            }
            ("gang", items) if directive.has(LeafName::Loop) => {
                items.iter().for_each(|item| gang(site, item, report))
            }
            _ => {}
        }
    }
}

fn gang(site: Site, item: &Item, report: &mut Report) {
    let compute = std::iter::once(site).chain(site.sure_outer()).find(|it| it.is_compute());
    match item.label.as_ref().map_or("num", |(label, _)| label) {
        "dim" if item.expr.as_ref().and_then(|it| site.program().constant(it)).is_some_and(|it| it > 3) => {
            report.add(&item.span, "gangs have at most 3 dimensions");
        }
        "num" if !item.may_be_macro => {
            if let Some(compute) = compute.filter(|it| {
                !it.directive.has(LeafName::Kernels) || it.directive.has_clause(ClauseName::NumGangs)
            }) {
                let place = if compute.directive.has(LeafName::Kernels) {
                    "`kernels` with `num_gangs`".to_owned()
                } else {
                    format!("`{}`", compute.directive.first())
                };
                let finding = report.add(&item.span, format!("`gang` cannot have a count in {place}"));
                finding
                    .related(&compute.directive.name_span, "this sets the number of gangs")
                    .help("use `num_gangs` on the compute construct");
            }
        }
        _ => {}
    }
}

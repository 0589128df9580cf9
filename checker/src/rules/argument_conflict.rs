use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "argument-conflict",
    severity: Severity::Error,
    summary: "A clause's argument contradicts another part of the directive.",
    explanation: "`simdlen` cannot exceed `safelen`, `runtime` and `auto` schedules take no chunk size, and \
        a `gang`, `worker` or `vector` count belongs in `kernels` alone, because `parallel` has fixed them \
        by then.",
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
            ("num_gangs", [_, second, ..]) if has_gang_reduction(directive) => {
                report.add(&second.span, "gangs in several dimensions cannot have a `reduction`");
            }
            ("align", _) if site.constant("align").is_some_and(|it| it > 0 && it.count_ones() > 1) => {
                report.add(&clause.span, "an alignment must be a power of two");
            }
            ("device", [level])
                if clause.has_modifier("ancestor") && site.constant("device").is_some_and(|it| it != 1) =>
            {
                report.add(&level.span, "the only `ancestor` is 1");
            }
            ("depend", [_, second, ..]) if directive.is(LeafName::Depobj) => {
                report.add(&second.span, "a `depobj` holds one dependence");
            }
            ("hint", _) if site.constant("hint").is_some_and(is_contradictory_hint) => {
                report.add(&clause.span, "this `hint` asks for two things that rule each other out");
            }
            ("num_teams", [_])
                if least_teams(clause).zip(site.constant("num_teams")).is_some_and(|(a, b)| a > b) =>
            {
                report.add(&clause.span, "the least number of teams is more than the greatest");
            }
            ("permutation", items) => permutation(site, clause, items, report),
            ("seq_cst" | "acq_rel" | "acquire" | "release", _) if is_flush_with_list(site, clause) => {
                report.add(&clause.span, "a `flush` with a list cannot have a memory order");
            }
            ("to" | "enter" | "link" | "local" | "device_type" | "indirect", _)
                if directive.is(LeafName::DeclareTarget) && directive.arguments.is_some() =>
            {
                report
                    .add(&clause.span, "`declare target` with a list of its own takes no clause")
                    .help("write the list as `enter(...)`");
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
            ("worker" | "vector", [count]) if directive.has(LeafName::Loop) => {
                let size = if clause.name == ClauseName::Worker { "num_workers" } else { "vector_length" };
                let compute = std::iter::once(site).chain(site.sure_outer()).find(|it| it.is_compute());
                if let Some(place) = outside_kernels(site, compute) {
                    report
                        .add(&count.span, format!("`{}` cannot have a count {place}", clause.name))
                        .help(format!("use `{size}` on the compute construct"));
                } else if let Some(set) = compute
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
                for (at, item) in items.iter().enumerate() {
                    match items[..at].iter().any(|it| gang_label(it) == gang_label(item) && !it.may_be_macro)
                    {
                        true => {
                            _ = report.add(&item.span, format!("`gang` has `{}` twice", gang_label(item)))
                        }
                        false => gang(site, item, report),
                    }
                }
            }
            _ => {}
        }
    }
}

/// `parallel reduction(+: s)`, or `parallel loop gang reduction(+: s)`.
fn has_gang_reduction(directive: &Directive) -> bool {
    directive.has_clause(ClauseName::Reduction)
        && (!directive.has(LeafName::Loop) || directive.has_clause(ClauseName::Gang))
}

/// Both `uncontended` and `contended`, or both `nonspeculative` and `speculative`.
fn is_contradictory_hint(hint: i64) -> bool {
    hint > 0 && (hint & 0b11 == 0b11 || hint & 0b1100 == 0b1100)
}

/// The 4 of `num_teams(4: 8)`.
fn least_teams(clause: &Clause) -> Option<i64> {
    clause.modifiers().first().filter(|it| it.tokens == 1 && !it.word.starts_with('0'))?.word.parse().ok()
}

/// `flush(x) acquire`, or `flush acquire (x)`, whose list reads as an argument of the clause.
fn is_flush_with_list(site: Site, order: &Clause) -> bool {
    let is_variable = |symbol: &Symbol| symbol.kind == SymbolKind::Variable && !symbol.is_read_only;
    let has_own_list = site.directive.arguments.is_some() && order.arguments.is_none();
    site.directive.is(LeafName::Flush)
        && (has_own_list || order.variables().any(|(id, _)| is_variable(&site.program()[id])))
}

fn permutation(site: Site, clause: &Clause, items: &[Item], report: &mut Report) {
    let values = items.iter().map(|it| site.program().constant(it.expr.as_ref()?));
    let Some(mut values) = values.collect::<Option<Vec<i64>>>() else { return };
    values.sort_unstable();
    if values.len() == 1 || !values.iter().copied().eq(1..=values.len() as i64) {
        report.add(&clause.span, "`permutation` must list each of two or more loops once, by its number");
    }
}

/// Where a loop is, if that is certainly not in `kernels`.
fn outside_kernels(site: Site, compute: Option<Site>) -> Option<String> {
    match compute {
        Some(it) => (!it.directive.has(LeafName::Kernels)).then(|| format!("in `{}`", it.directive.first())),
        None => site.has_sure_context().then(|| "outside `kernels`".to_owned()),
    }
}

fn gang_label(item: &Item) -> &str {
    item.label.as_ref().map_or("num", |(label, _)| label)
}

fn gang(site: Site, item: &Item, report: &mut Report) {
    let compute = std::iter::once(site).chain(site.sure_outer()).find(|it| it.is_compute());
    match gang_label(item) {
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

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-scan",
    severity: Severity::Error,
    summary: "A `scan` directive and the `inscan` reductions of its loop do not match.",
    explanation: "The loop's body has one `scan`, outside any inner statement, which lists exactly the \
        variables of the `inscan` reductions.",
    example: "
-#pragma omp simd reduction(+: s)
+#pragma omp simd reduction(inscan, +: s)
 for (i = 0; i < n; i++) {
   s += a[i];
 #pragma omp scan inclusive(s)
   b[i] = s;
 }
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let (body, directive) = (site.body, site.directive);
    let is_loop = matches!(directive.last(), "for" | "do" | "simd");
    if site.is_acc()
        || !is_loop
        || !directive.is_whole()
        || body.landmarks.opaque.any_in(body.extent(site.id))
    {
        return;
    }
    let reductions = || directive.clauses.iter().filter(|it| it.name == ClauseName::Reduction);
    let is_own_scan =
        |it: &Site| it.directive.is(LeafName::Scan) && it.parent().is_some_and(|it| it.id == site.id);
    let scans: Vec<Site> =
        body.sites_in(site.id).filter(is_own_scan).filter(|it| listed(*it).is_some()).collect();
    let is_doubtful = reductions().flat_map(Clause::modifiers).any(|it| it.may_be_macro)
        || reductions().any(|it| it.modifiers().is_empty())
        || site.construct.body.iter().any(|outer| outer.any(&|it| may_be_macro(body, it)));
    let Some(first) = reductions().find(|it| is_scanned(it)) else {
        for scan in scans.iter().filter(|_| !is_doubtful) {
            report
                .add(&scan.directive.name_span, "`scan` is in a loop that has no `inscan` reduction")
                .related(&directive.name_span, "the loop starts here")
                .help("write its reduction as `reduction(inscan, ...)`");
        }
        return;
    };
    if is_doubtful {
        return;
    }
    match scans[..] {
        [] => _ = report.add(&first.span, "this `inscan` reduction has no `scan` directive in its loop"),
        [only] => compare_lists(site, only, report),
        [one, other, ..] => {
            report
                .add(&other.directive.name_span, "a loop can have only one `scan`")
                .related(&one.directive.span, "the first is here");
        }
    }
    if let Some((innermost, _)) = site.loops().last().filter(|_| site.depth().is_some()) {
        let is_nested = |scan: &&Site| {
            let mut between = body.between(body.nodes[scan.id].parent, innermost);
            !body.holds(innermost, scan.id)
                || between.any(|id| !matches!(body.nodes[id].kind, NodeKind::Block(_)))
        };
        for scan in scans.iter().filter(is_nested) {
            report.add(&scan.directive.name_span, "`scan` must stand directly in the body of its loop");
        }
    }
}

fn is_scanned(reduction: &Clause) -> bool {
    reduction.modifiers().len() > 1 && reduction.has_modifier("inscan")
}

fn listed<'a>(scan: Site<'_, 'a>) -> Option<&'a Clause> {
    scan.clause(ClauseName::Inclusive).or(scan.clause(ClauseName::Exclusive))
}

fn compare_lists(site: Site, scan: Site, report: &mut Report) {
    let reductions =
        site.directive.clauses.iter().filter(|it| it.name == ClauseName::Reduction && is_scanned(it));
    let reduced: Vec<_> = reductions.flat_map(Clause::variables).collect();
    let scanned: Vec<_> = listed(scan).into_iter().flat_map(Clause::variables).collect();
    if !has_clear_lists(site) || !has_clear_lists(scan) {
        return;
    }
    for (these, those, lack) in [
        (&reduced, &scanned, "is not listed by the loop's `scan`"),
        (&scanned, &reduced, "has no `inscan` reduction on the loop"),
    ] {
        for (id, expr) in these.iter().filter(|(id, _)| those.iter().all(|(other, _)| other != id)) {
            report.add(&expr.span, format!("`{}` {lack}", site.body.name(*id)));
        }
    }
}

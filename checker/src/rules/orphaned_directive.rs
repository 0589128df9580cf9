use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "orphaned-directive",
    severity: Severity::Error,
    summary: "A directive lacks the construct that it is part of.",
    explanation: "`section` belongs in `sections`, `ordered` in a loop that has the `ordered` clause, and \
        `cancel` directly in the construct that it names. An `ordered` alone in a procedure is fine, as the \
        caller may have the loop.",
    example: "
-#pragma omp parallel for
+#pragma omp parallel for ordered
 for (i = 0; i < n; i++) {
 #pragma omp ordered
   a[0] += b[i];
 }
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let (directive, parent) = (site.directive, site.parent());
    let is_sure = parent.is_some() || site.has_sure_context();
    let is_in = |leaves: &[&str]| parent.is_some_and(|it| leaves.contains(&it.directive.last()));
    let span = &directive.name_span;
    match directive.first() {
        "section" if is_sure && !is_in(&["sections"]) => {
            report.add(span, "`section` is not directly inside `sections`").help("put `sections` around it");
        }
        "scan" if is_sure && !is_in(&["for", "do", "simd"]) => {
            report
                .add(span, "`scan` is not directly inside a loop")
                .help("put it in a loop with `reduction(inscan, ...)`");
        }
        "cancel" | "cancellation point" if is_sure => {
            let Some(kind) =
                directive.clauses.iter().find(|it| it.spec.is_some() && it.name != ClauseName::If)
            else {
                return;
            };
            let wanted: &[&str] = match kind.name.as_str() {
                "taskgroup" => &["task", "taskloop"],
                "for" | "do" => &["for", "do"],
                other => &[other],
            };
            if !takes(directive, kind) {
                return;
            }
            if !is_in(wanted) {
                let finding = report.add(
                    &kind.span,
                    format!(
                        "`{} {}` is not directly inside `{}`",
                        directive.name(),
                        kind.name,
                        wanted[usize::from(kind.name == "do")]
                    ),
                );
                parent.map(|it| finding.related(&it.directive.span, format!("it is in this {}", it.title())));
            } else if kind.name == ClauseName::Taskgroup && lacks_task_group(site) {
                report.add(&kind.span, format!("`{} taskgroup` is in no `taskgroup`", directive.name()));
            } else if directive.is(LeafName::Cancel)
                && let Some(clause) = parent.and_then(forbids_cancelling)
            {
                report
                    .add(&kind.span, format!("a construct with `{}` cannot be cancelled", clause.name))
                    .related(&clause.span, "it is here");
            }
        }
        "ordered" if !directive.has_clause(ClauseName::Simd) => ordered(site, report),
        "ordered" => ordered_lanes(site, report),
        _ => {}
    }
}

/// Whether a team or a device region starts between a task and any `taskgroup` that a caller may have.
fn lacks_task_group(site: Site) -> bool {
    let outwards = site
        .sure_outer()
        .flat_map(|outer| outer.directive.leaves.iter().rev().map(move |it| (outer, it.name)));
    let mut verdicts = outwards.filter_map(|(outer, leaf)| match leaf {
        "taskgroup" => Some(false),
        "taskloop" if !is_switched_on(outer, "nogroup") => Some(false),
        "parallel" | "teams" | "target" => Some(true),
        _ => None,
    });
    verdicts.next() == Some(true)
}

/// The threads of `for nowait` have no end to meet at, and those of `for ordered` wait for each other.
fn forbids_cancelling<'a>(outer: Site<'_, 'a>) -> Option<&'a Clause> {
    let is_worksharing = matches!(outer.directive.last(), "for" | "do" | "sections");
    let is_own_nowait = outer.directive.leaves.len() == 1 && is_switched_on(outer, "nowait");
    let nowait = outer.clause(ClauseName::Nowait).filter(|_| is_own_nowait);
    nowait.or(outer.clause(ClauseName::Ordered)).filter(|_| is_worksharing)
}

fn ordered_lanes(site: Site, report: &mut Report) {
    let Some(outer) = site.parent().filter(|_| is_switched_on(site, "simd")) else { return };
    let lacks_threads = is_switched_on(site, "threads") && outer.directive.is(LeafName::Simd);
    let place = match () {
        _ if !outer.directive.has(LeafName::Simd) => "a `simd` loop",
        _ if lacks_threads => "a loop that threads share too",
        _ => return,
    };
    report
        .add(&site.directive.name_span, format!("this `ordered` is not directly inside {place}"))
        .related(&outer.directive.span, format!("it is in this {}", outer.title()));
}

fn ordered(site: Site, report: &mut Report) {
    let Some(outer) = site.sure_outer().find(|it| {
        it.directive.has_any(&[
            LeafName::For,
            LeafName::Do,
            LeafName::Parallel,
            LeafName::Simd,
            LeafName::Sections,
            LeafName::Single,
            LeafName::Target,
        ])
    }) else {
        return;
    };
    let is_loop = outer.directive.has_any(&[LeafName::For, LeafName::Do]);
    if is_loop && outer.directive.has(LeafName::Simd) && site.directive.association() == Association::Block {
        report
            .add(&site.directive.name_span, format!("`ordered` needs `simd` inside {}", outer.title()))
            .help("write `ordered threads simd`");
        return;
    }
    if !outer.directive.is_whole() || is_loop && outer.directive.has_clause(ClauseName::Ordered) {
        return;
    }
    let problem = if is_loop {
        "is in a loop that has no `ordered` clause"
    } else {
        "is not inside a worksharing loop"
    };
    let finding = report.add(&site.directive.name_span, format!("`ordered` {problem}"));
    finding.related(&outer.directive.span, format!("it is in this {}", outer.title()));
    if is_loop {
        let depth = if site.directive.association() == Association::Standalone { "1" } else { "" };
        finding.help("add `ordered` to that directive").suggestion(site.file().add_clause(
            outer.directive,
            "ordered",
            depth,
        ));
    }
}

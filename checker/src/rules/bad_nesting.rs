use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-nesting",
    severity: Severity::Error,
    summary: "An OpenMP construct stands directly inside one that cannot hold it.",
    explanation: "Worksharing and barriers need the whole team to arrive, which it cannot inside a loop, a \
        `single`, a `critical` or a task. A `parallel` in between starts a new team, and so makes it legal.",
    example: "
 #pragma omp parallel for
 for (i = 0; i < n; i++) {
   a[i] = i;
-#pragma omp barrier
 }
",
    check: Check::Construct(check),
};

const WORKSHARING: &[&str] = &["for", "do", "sections", "single", "workshare"];
const FOR_FEWER_THREADS: &[&str] = &["task", "taskloop", "critical", "ordered", "masked", "master"];

fn check(site: Site, report: &mut Report) {
    let directive = site.directive;
    if site.is_acc()
        || matches!(directive.class(), Some(Class::Information | Class::Variant | Class::Subsidiary))
    {
        return;
    }
    let Some((outer, leaf, help)) = misplaced(site) else {
        if directive.first() == LeafName::Distribute
            && site.body.function.kind == FunctionKind::Main
            && site.outer().next().is_none()
            && site.has_sure_context()
        {
            report
                .add(&directive.name_span, "`distribute` has no `teams` around it")
                .help("write `teams distribute`");
        }
        return;
    };
    let finding = report
        .add(&directive.name_span, format!("`{}` cannot stand directly inside `{leaf}`", directive.first()));
    finding.related(&outer.directive.span, format!("{} starts here", outer.title())).help(help);
}

fn misplaced<'b, 'a>(site: Site<'b, 'a>) -> Option<(Site<'b, 'a>, &'static str, &'static str)> {
    let (own, parent) = (site.directive.first(), site.parent()?);
    let is_among = |names: &[&str]| names.contains(&own);
    let help = match parent.directive.last() {
        _ if is_reverse_offload(parent) => Some("a region with `device(ancestor: 1)` can hold no construct"),
        "simd" if !is_among(&["atomic", "loop", "simd", "ordered"]) => {
            Some("a `simd` loop may only hold `atomic`, `loop`, `simd` and `ordered simd`")
        }
        "loop" if !is_among(&["atomic", "loop", "simd", "parallel"]) => {
            Some("a `loop` may only hold `parallel`, `loop`, `simd` and `atomic`")
        }
        // `exclusive-clauses` reports `order` with `ordered`.
        _ if is_concurrent(parent)
            && !parent.directive.has_clause(ClauseName::Ordered)
            && !is_among(&["atomic", "loop", "simd", "parallel"]) =>
        {
            Some("a loop with `order(concurrent)` may only hold `parallel`, `loop`, `simd` and `atomic`")
        }
        "workshare" if !is_among(&["atomic", "critical", "parallel"]) => {
            Some("`workshare` may only hold `atomic`, `critical` and `parallel`")
        }
        "workdistribute" => Some("it can hold no construct"),
        _ if own == "workdistribute" && parent.directive.last() != LeafName::Teams => {
            Some("put `workdistribute` directly inside `teams`")
        }
        "teams" if !is_among(&["atomic", "distribute", "loop", "parallel", "workdistribute"]) => {
            Some("share the work with `distribute` or `loop`, or start threads with `parallel`")
        }
        "teams" => None,
        _ if own == "distribute" => Some("put `distribute` directly inside `teams`"),
        "target" => None,
        _ if own == "teams" && parent.directive.class() != Some(Class::Data) => {
            Some("put `teams` directly inside `target`, or outside every construct")
        }
        _ => None,
    };
    if let Some(help) = help {
        return Some((parent, parent.directive.last(), help));
    }
    if let Some(target) = enclosing_target(site) {
        return Some((target, "target", "only the host can use a device; move it out of that construct"));
    }
    let forbids = |leaf: &str| match own {
        "masked" | "master" => WORKSHARING.contains(&leaf) || matches!(leaf, "task" | "taskloop"),
        "ordered" => {
            matches!(leaf, "critical" | "ordered" | "task" | "taskloop")
                && !site.directive.has_clause(ClauseName::Simd)
        }
        _ => {
            (is_among(WORKSHARING) || is_among(&["barrier", "scope"]))
                && (WORKSHARING.contains(&leaf) || FOR_FEWER_THREADS.contains(&leaf))
        }
    };
    let leaves = site
        .sure_outer()
        .flat_map(|outer| outer.directive.leaves.iter().rev().map(move |leaf| (outer, leaf.name)));
    let (outer, leaf) = leaves
        .take_while(|(_, leaf)| !matches!(*leaf, "parallel" | "target" | "teams"))
        .find(|(_, leaf)| forbids(leaf))?;
    Some((outer, leaf, "not every thread of the team gets here; move it out of that construct"))
}

/// The `target` region in which a directive that uses a device is always reached.
fn enclosing_target<'b, 'a>(site: Site<'b, 'a>) -> Option<Site<'b, 'a>> {
    let uses_device = site.directive.first().starts_with("target") && !is_reverse_offload(site);
    let target =
        site.sure_outer().take_while(|_| uses_device).find(|it| it.directive.has(LeafName::Target))?;
    let is_conditional = site.body.conditions(site.id, target.id).next().is_some()
        || site.body.landmarks.jumps.any_in(site.body.extent(target.id));
    (!is_conditional && site.directive.is_whole()).then_some(target)
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "conflicting-sharing",
    severity: Severity::Error,
    summary: "One variable is in two data-sharing clauses of a directive, or twice in one.",
    explanation: "It can have only one attribute. `firstprivate` with `lastprivate` is the exception, \
        unless the loop is a `distribute`. OpenACC allows a variable twice in one kind of clause.",
    example: "
-#pragma omp parallel for private(t) shared(a, t)
+#pragma omp parallel for private(t) shared(a)
 for (i = 0; i < n; i++) { t = a[i]; a[i] = t * t; }
",
    check: Check::Directive(check),
};

const SHARING: &[&str] =
    &["private", "firstprivate", "lastprivate", "shared", "reduction", "in_reduction", "linear"];
/// OpenMP's other lists in which a variable may stand only once.
const WITHOUT_REPEATS: &str = "task_reduction copyin copyprivate aligned nontemporal is_device_ptr \
    has_device_addr use_device_ptr use_device_addr detach init use destroy inclusive exclusive map";

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let is_compared = |clause: &&Clause| {
        let name = clause.name.as_str();
        // `private(teams: t)` is for one part of the construct alone.
        let is_for_one_leaf =
            clause.modifiers().iter().any(|it| directive.has(&it.word) && it.word != "task");
        takes(directive, clause)
            && !is_for_one_leaf
            && (SHARING.contains(&name) || !site.is_acc() && is_among(WITHOUT_REPEATS, name))
    };
    let mut seen: FxHashMap<SymbolId, Vec<(&Clause, &Span)>> = FxHashMap::default();
    for clause in site.clauses().filter(|_| !directive.is_end).filter(is_compared) {
        for (id, expr) in
            clause.variables().filter(|(_, expr)| expr.symbol().is_some() && !site.body.may_be_macro(expr))
        {
            let earlier = seen.entry(id).or_default();
            if let Some((other, place)) =
                earlier.iter().find(|(it, _)| conflict(site, &it.name, &clause.name))
            {
                let (name, other) = (site.body.name(id), &other.name);
                let message = match *other == clause.name {
                    true => format!("`{name}` is in `{other}` twice"),
                    false => format!("`{name}` is in both `{other}` and `{}`", clause.name),
                };
                report
                    .add(&expr.span, message)
                    .related(place, "it is named first here")
                    .help("keep one of them");
            } else if earlier.iter().all(|(it, _)| it.name != clause.name) {
                earlier.push((clause, &expr.span));
            }
        }
    }
}

/// Whether one variable cannot be in two lists of these names.
fn conflict(site: Site, one: &str, other: &str) -> bool {
    let directive = site.directive;
    // The others are for different parts of a combined construct.
    let is_plain_target = directive.is(LeafName::Target);
    let is_either = |name: &str| one == name || other == name;
    let has_sharing = SHARING.contains(&one) || SHARING.contains(&other);
    match () {
        _ if one == other => !site.is_acc() && one != "map" && !directive.is(LeafName::DeclareSimd),
        _ if is_either("firstprivate") && is_either("lastprivate") => directive.has(LeafName::Distribute),
        // On a combined OpenACC construct, one is for the region and one for its loop.
        _ if site.is_acc() => !(is_either("firstprivate") && directive.has(LeafName::Loop)),
        _ if is_either("in_reduction") => {
            directive.leaves.len() == 1 && !is_either("map") && !is_plain_target
        }
        _ if SHARING.contains(&one) && SHARING.contains(&other) => true,
        _ if is_either("map") => is_plain_target && has_sharing,
        _ if is_either("is_device_ptr") || is_either("has_device_addr") => is_plain_target,
        _ if is_either("detach") || is_either("copyprivate") => has_sharing && directive.leaves.len() == 1,
        _ => directive.is(LeafName::Interop) || is_either("use_device_ptr") && is_either("use_device_addr"),
    }
}

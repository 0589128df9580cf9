use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "escaping-exception",
    severity: Severity::Warning,
    summary: "An exception can leave a parallel region.",
    explanation: "It must be caught in the region, by the thread that threw it. Otherwise the program ends, \
        whatever handlers lie outside. One from a callee is reported only if there is such a handler.",
    example: "
 #pragma omp parallel for reduction(+: s)
 for (i = 0; i < n; i++) {
-  if (a[i] < 0) throw i;
+  if (a[i] < 0) s += 1;
 }
",
    check: Check::Several(&[Check::Construct(check), Check::Whole(in_callees)]),
};

const HELP: &str = "catch it inside the region, note the failure, and throw after the region";

fn check(site: Site, report: &mut Report) {
    let is_own = |event: &&Event| {
        site.body.sites_around(event.node).find(|it| it.starts_team()).is_some_and(|it| it.id == site.id)
    };
    if let Some(throw) = site.starts_team().then(|| site.body.uncaught_throws(site.id).find(is_own)).flatten()
    {
        report
            .add(throw.span, "this exception would leave a parallel region, and so end the program")
            .under(&site.directive.span, "the region starts here")
            .help(HELP);
    }
}

fn in_callees(whole: &Whole, report: &mut Report) {
    let throws = whole.first_at_any_depth(|it| Some(((), it.throw.as_ref()?)), |call| !call.is_in_try);
    let guarded = whole.guarded_by_try();
    let mut reported = FxHashSet::default();
    for (id, linked) in whole.procedures.iter().enumerate() {
        for (call, _) in linked.calls.iter().filter(|(call, _)| call.is_in_try || guarded.contains(&id)) {
            let (Some(directive), Callee::One(callee)) =
                (&call.left_by_throw, whole.callee(linked.file, call))
            else {
                continue;
            };
            let Some(throw) = throws[*callee].as_ref().filter(|_| reported.insert((id, directive.start)))
            else {
                continue;
            };
            report
                .add_at(
                    whole.spot(linked.file, &call.span),
                    "an exception from this call ends the program before any handler sees it",
                )
                .see(Some(throw.at), "it is thrown here")
                .reached_by(&throw.calls)
                .see_under(Some(whole.spot(linked.file, directive)), "it cannot leave this region")
                .help(HELP);
        }
    }
}

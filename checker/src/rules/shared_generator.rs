use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "shared-generator",
    severity: Severity::Warning,
    summary: "The threads of a loop draw random numbers from one generator.",
    explanation: "They race on the state of a C++ engine or of `drand48`, so that numbers repeat. For `rand` \
        they queue on one lock, if the library has one, and the results change from run to run.",
    example: "
 #pragma omp parallel for
 for (i = 0; i < n; i++) {
-  a[i] = rand();
+  unsigned seed = i;
+  a[i] = rand_r(&seed);
 }
",
    check: Check::Several(&[Check::Construct(check), Check::Whole(in_callees)]),
};

const HELP: &str = "give each thread or each iteration a generator of its own";

fn message(name: &str) -> String {
    format!("all threads draw from the one state of `{name}`")
}

fn check(site: Site, report: &mut Report) {
    if !site.is_shared_loop() {
        return;
    }
    let of_library =
        site.body.shared_draws(site.id).next().map(|(name, event)| (name.to_owned(), event.span));
    let of_engine = site.shared_engine().map(|used| (site.body.name(used.symbol), &used.expr.span));
    for (name, span) in of_library.into_iter().chain(of_engine) {
        report
            .add(span, message(&name))
            .under(&site.directive.span, "they run at once under this")
            .help(HELP);
    }
}

fn in_callees(whole: &Whole, report: &mut Report) {
    let draws = whole
        .first_at_any_depth(|it| it.draw.as_ref().map(|(name, span)| (name, span)), |call| call.is_certain);
    for linked in &whole.procedures {
        for (call, _) in &linked.calls {
            let (Threads::AtOnce(directive), Callee::One(callee)) =
                (&call.threads, whole.callee(linked.file, call))
            else {
                continue;
            };
            let Some(draw) = &draws[*callee] else { continue };
            report
                .add_at(whole.spot(linked.file, &call.span), message(draw.what))
                .see(Some(draw.at), "it is called here")
                .reached_by(&draw.calls)
                .see_under(Some(whole.spot(linked.file, directive)), "they run at once under this")
                .help(HELP);
        }
    }
}

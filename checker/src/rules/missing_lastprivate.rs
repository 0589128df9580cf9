use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "missing-lastprivate",
    severity: Severity::Warning,
    summary: "A variable is read after a construct that stored only to its own copy of it.",
    explanation: "A `private` variable, the index of a parallel loop, and a task's copy of a local variable \
        end with the construct. The original still holds what it held before, which may be nothing. The \
        same goes for `local` and `local_init` in DO CONCURRENT.",
    example: "
-#pragma omp parallel for private(t)
+#pragma omp parallel for lastprivate(t)
 for (i = 0; i < n; i++) { t = 2 * a[i]; b[i] = t; }
 a[0] = t;
",
    check: Check::Several(&[Check::Construct(check), Check::Concurrent(in_concurrent_loop)]),
};

fn check(site: Site, report: &mut Report) {
    let takes_lastprivate = clauses_of(&site.directive.leaves).any(|(name, ..)| name == "lastprivate");
    for lost in site.lost_values() {
        let name = site.body.name(lost.symbol);
        let help = match () {
            _ if site.directive.is(LeafName::Task) => format!("use `shared({name})`, and wait for the task"),
            _ if takes_lastprivate => {
                format!("use `lastprivate({name})` for the last iteration's value, or a `reduction`")
            }
            _ => "use a `reduction`, or compute the value outside the construct".to_owned(),
        };
        let Some(read) = &lost.read else {
            let message = format!("this stores to a copy of `{name}`, so the caller gets no value");
            report.add(&lost.store, message).help(help);
            continue;
        };
        report
            .add(read, format!("`{name}` does not hold what {} stored in it", site.title()))
            .related(&lost.store, "this stores to a copy, which ends with the construct")
            .help(help);
    }
}

fn in_concurrent_loop(concurrent: ConcurrentLoop, report: &mut Report) {
    let body = concurrent.body;
    for (id, ..) in concurrent.listed(LocalityKind::Local).chain(concurrent.listed(LocalityKind::LocalInit)) {
        let Some(store) = concurrent.uses_of_copy(id).find(|it| it.mode == Mode::Write) else { continue };
        // What no iteration makes use of can only be meant for the code after the loop.
        let is_result = concurrent.only_accumulates_into(id)
            || concurrent.uses_of_copy(id).all(|it| it.mode == Mode::Write && !it.is_control);
        let is_unset = body.is_unshared_local(id)
            && !(body.function.is_host && body.has_unknown_effects(0))
            && body.changes_of(id, body.extent(0)).all(|it| body.holds(concurrent.id, it.node));
        // `if (t /= 7) error stop` makes sure that the original has been left alone.
        if let Some(read) = concurrent.next_read(id).filter(|read| is_unset || is_result && !read.is_compared)
        {
            report
                .add(&read.expr.span, format!("`{}` does not hold what the loop stored in it", body.name(id)))
                .related(&store.expr.span, "this stores to a copy, which ends with the iteration")
                .help("use `reduce` (Fortran 2023), or compute the value outside the loop");
        }
    }
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "data-race",
    severity: Severity::Warning,
    summary: "Two threads or tasks use one variable at once, and one of them stores to it.",
    explanation: "`master`, `masked`, `distribute` and a test of the thread's number have no barrier. \
        Sections run in any order, and so do tasks, unless `depend` orders siblings or `taskwait` waits for \
        children. A `critical` only excludes the threads of its own team and name.",
    example: "
 #pragma omp parallel
 {
-#pragma omp masked
+#pragma omp single
   s = b[0];
 #pragma omp for
   for (i = 0; i < n; i++) a[i] = s;
 }
",
    check: Check::Several(&[Check::Function(check), Check::Whole(in_callees)]),
};

fn check(body: &Body, report: &mut Report) {
    for race in body.races() {
        let name = body.name(race.symbol);
        let (message, help) = match race.kind {
            RaceKind::NoBarrier => (
                format!("no barrier orders this use of `{name}` after another thread's"),
                "put a `barrier` in between, or use `single`, which ends in one",
            ),
            RaceKind::AfterDistribute => (
                format!("other teams may still be working on `{name}`"),
                "`distribute` ends in no barrier, so end the `teams` region and start another",
            ),
            RaceKind::OtherCritical => (
                format!("`{name}` is used under two `critical` names, which do not exclude each other"),
                "give them one name",
            ),
            RaceKind::Sections => (
                format!("two sections use `{name}` at once"),
                "make it private, use `reduction` or one `critical` name, or join the sections",
            ),
            RaceKind::Tasks if race.other.is_none() => (
                format!("tasks that run at once all update `{name}`"),
                "make the update `atomic`, or use a task reduction",
            ),
            RaceKind::Tasks => (
                format!("a task may still be using `{name}`"),
                "put a `taskwait` before this, or order the tasks with `depend`",
            ),
            RaceKind::AcrossTeams => (
                format!("a `critical` or a lock does not keep other teams from `{name}`"),
                "use `atomic` or `reduction`",
            ),
            RaceKind::InCallee => (
                format!("all threads update `{name}` through this call"),
                "protect the update with `atomic`, or give each thread its own",
            ),
            _ => continue,
        };
        let finding = report.add(&race.span, message);
        race.other.as_ref().map(|other| finding.related(other, "the other use is here"));
        finding.under(&race.directive.span, "they run at once under this").help(help);
    }
}

/// What a call stores to at any depth, when all threads make it at once.
fn in_callees(whole: &Whole, report: &mut Report) {
    let stores = whole.stores();
    for (caller, linked) in whole.procedures.iter().enumerate().filter(|(_, it)| !it.reach.takes_lock) {
        for &(call, _) in &linked.calls {
            let (Threads::AtOnce(directive), &Callee::One(callee)) =
                (&call.threads, whole.callee(linked.file, call))
            else {
                continue;
            };
            let shared = stores[callee].iter().find_map(|store| {
                let name = match store.what {
                    Stored::Global(id) => &whole.globals[id].variable.name,
                    Stored::Parameter(THIS) if call.object.is_none() && whole.is_sibling(caller, callee) => {
                        &whole.variable(linked.file, THIS).name
                    }
                    Stored::Parameter(id) => {
                        let argument = whole.argument_for(callee, call, id).filter(|it| it.is_shared)?;
                        &whole.variable(linked.file, argument.place.as_ref()?.variable).name
                    }
                };
                Some((name, store))
            });
            let Some((name, store)) = shared else { continue };
            let finding = report.add_at(
                whole.spot(linked.file, &call.span),
                format!("all threads store to the one `{name}` through this call"),
            );
            finding
                .see(Some(store.at), "the store is here")
                .reached_by(&store.calls)
                .see_under(Some(whole.spot(linked.file, directive)), "they run at once under this")
                .help("give each thread its own, as a local or with `threadprivate`, or protect the store");
        }
    }
}

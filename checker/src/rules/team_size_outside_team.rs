use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "team-size-outside-team",
    severity: Severity::Warning,
    summary: "The result of `omp_get_num_threads` is used where it is always 1.",
    explanation: "It gives the size of the team that is running. `omp_get_max_threads` gives that of the \
        next.",
    example: "
-m = omp_get_num_threads();
+m = omp_get_max_threads();
 a = malloc(m * sizeof(double));
 #pragma omp parallel
 a[omp_get_thread_num()] = 0;
",
    check: Check::Several(&[Check::Function(check), Check::Whole(in_callees)]),
};

const MESSAGE: &str = "this is 1, because no `parallel` is around it";
const HELP: &str = "use `omp_get_max_threads`";

fn check(body: &Body, report: &mut Report) {
    let Some(team) = body.sites().filter(|site| site.starts_team()).last() else { return };
    for (_, span) in body.serial_team_sizes().filter(|(used, _)| used.at < body.extent(team.id).start) {
        report.add(&span, MESSAGE).related(&team.directive.span, "the team starts only here").help(HELP);
    }
}

fn in_callees(whole: &Whole, report: &mut Report) {
    for linked in whole.never_in_team().into_iter().map(|id| &whole.procedures[id]) {
        for span in &linked.procedure.team_sizes {
            report
                .add_at(whole.spot(linked.file, span), format!("{MESSAGE}, here or in any caller"))
                .help(HELP);
        }
    }
}

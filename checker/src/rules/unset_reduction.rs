use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "unset-reduction",
    severity: Severity::Warning,
    summary: "A reduction adds to a variable that has no value yet.",
    explanation: "Each thread's copy starts from the operator's identity, but the result is combined with \
        what the variable held before.",
    example: "
-double sum;
+double sum = 0;
 #pragma omp parallel for reduction(+: sum)
 for (i = 0; i < n; i++) sum += a[i];
 b[0] = sum;
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let body = site.body;
    let may_be_set_unseen = body.function.is_host
        || body.landmarks.opaque.any_in(body.extent(0))
        || body.landmarks.labels.any_in(body.extent(0));
    let reductions =
        site.directive.clauses.iter().filter(|it| it.name == ClauseName::Reduction && !may_be_set_unseen);
    for (id, item) in reductions.flat_map(Clause::variables) {
        let symbol = &body.program[id];
        let is_number = matches!(symbol.element, Type::Integer | Type::Real | Type::Logical);
        let is_own =
            body.is_own_local(id) && symbol.storage == Storage::Automatic && body.is_plain_scalar(id);
        if !is_number
            || !is_own
            || symbol.may_be_hidden
            || symbol.is_in_namelist
            || body.aliased.contains(&id)
        {
            continue;
        }
        // A store further down a loop comes before the construct's next pass, but not before its first.
        let is_set = body.changes_of(id, 0..body.extent(site.id).start).next().is_some();
        let is_reduced_outside =
            site.outer().any(|outer| outer.clauses_naming(id).any(|it| it.name == ClauseName::Reduction));
        let is_dummy = body.function.parameters.contains(&id);
        let next_use = body.uses_of(id, body.extent(site.id).end..body.events.len()).next();
        if !is_set && !is_reduced_outside && !is_dummy && next_use.is_some_and(|it| it.mode != Mode::Write) {
            let name = body.name(id);
            report
                .add(&item.span, format!("`{name}` has no value for this reduction to start from"))
                .related(&symbol.span, "it is declared here")
                .help(format!("set `{name}` before the construct"));
        }
    }
}

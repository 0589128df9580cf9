use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "clause-not-allowed",
    severity: Severity::Error,
    summary: "A directive has a clause that it does not take.",
    explanation: "A combined construct takes the clauses of its parts, less a few: `target parallel` has \
        no `copyin`, and a loop under `distribute` cannot be `ordered`.",
    example: "
-#pragma acc serial num_gangs(8)
+#pragma acc parallel num_gangs(8)
 a[0] = 1;
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let is_sure = site.is_known() && directive.misspelling.is_none();
    for clause in directive
        .clauses
        .iter()
        .filter(|clause| is_sure && clause.spec.is_some() && !takes(directive, clause))
    {
        let title = format!("{}{}", if directive.is_end { "end " } else { "" }, directive.name());
        let finding = report.add(&clause.name_span, format!("`{title}` does not take `{}`", clause.name));
        let has_it = |leaf: &&'static Leaf| {
            leaf.exists_in(site.file().language())
                && clauses_of(&[leaf]).any(|(name, ..)| name == clause.name)
        };
        let takers: Vec<_> =
            directive.model.leaves().iter().filter(has_it).map(|leaf| format!("`{}`", leaf.name)).collect();
        if directive.is_end && clauses_of(&directive.leaves).any(|(name, ..)| name == clause.name) {
            finding.help("move it to the directive that opens the construct");
            continue;
        } else if let Some(counterpart) =
            fixes::counterpart(site.file(), directive, clause).filter(|it| it.is_transfer)
        {
            finding.help(format!("here, write {}", counterpart.advice)).suggestion(counterpart.fix);
            continue;
        } else if clause.name == ClauseName::Nowait && directive.has(LeafName::Parallel) {
            finding.help("remove it: the threads always wait at the end of a parallel region");
        } else {
            finding.help(format!("it belongs on {}", either(&takers[..takers.len().min(6)])));
        }
        // A schedule on `parallel` shows that its `for` is missing, and without the error every thread would
        // run the loop.
        let hints_at_loop =
            clause.name == ClauseName::Schedule && directive.association() == Association::Block;
        finding.suggestion(
            site.file().remove(directive, clause).filter(|_| fixes::is_dispensable(clause) && !hints_at_loop),
        );
    }
}

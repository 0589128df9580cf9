use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "not-positive",
    severity: Severity::Error,
    summary: "A count is zero or negative.",
    explanation: "Numbers of threads, teams, gangs and loops, and chunk sizes, must be at least 1.",
    example: "
-#pragma omp parallel for num_threads(0)
+#pragma omp parallel for num_threads(4)
 for (i = 0; i < n; i++) a[i] = 0;
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    for clause in directive.clauses.iter().filter(|clause| takes(directive, clause)) {
        if clause.name == ClauseName::Priority && site.constant("priority").is_some_and(|it| it < 0) {
            report.add(&clause.span, "a `priority` cannot be negative");
        }
        let is_count = clause
            .spec
            .is_some_and(|it| matches!(it.takes.items, Items::Counts | Items::Constants | Items::Keyword(_)));
        // In C, the negation of an unsigned number is positive.
        let is_signed = |item: &&Item| {
            !(item.word == "-"
                && site.file().quote(&item.span).contains(['u', 'U'])
                && !site.body.is_fortran()
                && item.tokens == 2)
        };
        for item in clause.items().iter().filter(|_| is_count).filter(is_signed) {
            if let Some(value) =
                item.expr.as_ref().and_then(|it| site.program().constant(it)).filter(|&value| value < 1)
            {
                report.add(
                    &item.span,
                    format!("`{}` needs a number above 0, and this is {value}", clause.name),
                );
            }
        }
    }
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "unknown-clause",
    severity: Severity::Error,
    summary: "A clause's name is not in the specification.",
    explanation: "It is misspelt, or it belongs to the other model. A word that may be a macro from a header \
        or the command line is left alone, and so are vendors' `ompx_` clauses.",
    example: "
-#pragma acc parallel loop copyinn(b[0:n]) copyout(a[0:n])
+#pragma acc parallel loop copyin(b[0:n]) copyout(a[0:n])
 for (i = 0; i < n; i++) a[i] = b[i];
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    // What follows a name that is only guessed, or a macro, may belong to that.
    let is_guess = directive.misspelling.as_ref().is_some_and(|it| it.may_be_macro);
    for clause in
        directive.clauses.iter().filter(|clause| clause.spec.is_none() && !clause.may_be_macro && !is_guess)
    {
        if clause.name.starts_with("ompx_") || clause.name.starts_with("__") {
            continue;
        }
        let (model, name) = (directive.model, &clause.name);
        let finding = report.add(&clause.name_span, format!("`{name}` is not an {} clause", model.title()));
        let allowed = || clauses_of(&directive.leaves).map(|(name, ..)| name);
        if model.other().clause(name, &[]).is_some() {
            let counterpart = fixes::counterpart(site.file(), directive, clause);
            let advice =
                counterpart.as_ref().map(|it| format!("; here, write {}", it.advice)).unwrap_or_default();
            finding.help(format!("it belongs to {}{advice}", model.other().title()));
            finding.suggestion(counterpart.and_then(|it| it.fix));
        } else if let Some(meant) = nearest(name, allowed()) {
            let is_sure = !clause.is_expanded && fixes::is_sure_guess(name, meant, allowed());
            finding.help(format!("did you mean `{meant}`?"));
            finding.fix(site.file().replace(&clause.name_span, meant).filter(|_| is_sure));
        }
    }
}

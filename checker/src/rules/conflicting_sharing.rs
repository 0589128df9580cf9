use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "conflicting-sharing",
    severity: Severity::Error,
    summary: "One variable is in two data-sharing clauses of a directive.",
    explanation: "It can have only one attribute. `firstprivate` with `lastprivate` is the exception.",
    example: "
-#pragma omp parallel for private(t) shared(a, t)
+#pragma omp parallel for private(t) shared(a)
 for (i = 0; i < n; i++) { t = a[i]; a[i] = t * t; }
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let is_sharing = |clause: &&Clause| {
        takes(directive, clause)
            && match clause.name.as_str() {
                "private" | "firstprivate" | "lastprivate" | "shared" | "reduction" | "linear" => true,
                "map" => directive.is(LeafName::Target),
                _ => false,
            }
    };
    let mut first: FxHashMap<SymbolId, (&Clause, &Span)> = FxHashMap::default();
    for clause in directive.clauses.iter().filter(is_sharing) {
        for (id, expr) in
            clause.variables().filter(|(_, expr)| expr.symbol().is_some() && !site.body.may_be_macro(expr))
        {
            let &mut (earlier, place) = first.entry(id).or_insert((clause, &expr.span));
            let mut pair = [earlier.name.as_str(), clause.name.as_str()];
            pair.sort();
            let is_allowed = match pair {
                ["reduction", "reduction"] => std::ptr::eq(earlier, clause) || site.is_acc(),
                ["firstprivate", "lastprivate"] => true,
                // On a combined OpenACC construct, one is for the region and one for its loop.
                ["firstprivate", _] => {
                    site.is_acc() && directive.has(LeafName::Loop) || pair[1] == "firstprivate"
                }
                [a, b] => a == b,
            };
            if !is_allowed {
                let finding = report.add(
                    &expr.span,
                    format!("`{}` is in both `{}` and `{}`", site.body.name(id), earlier.name, clause.name),
                );
                finding.related(place, "it is named first here").help("keep it in one of them");
            }
        }
    }
}

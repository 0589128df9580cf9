use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-map-type",
    severity: Severity::Error,
    summary: "A `map` has a direction that its construct cannot have.",
    explanation: "`target enter data` only brings data in, and `target exit data` only takes it out.",
    example: "
-#pragma omp target enter data map(from: a[0:n])
+#pragma omp target enter data map(to: a[0:n])
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let (wrong, right): (&[&str], _) = match directive.first() {
        "target enter data" => (&["from", "release", "delete"], "`to` or `alloc`"),
        "target exit data" => (&["to", "alloc"], "`from`, `release` or `delete`"),
        _ => return,
    };
    for item in directive.clauses.iter().filter(|it| it.name == ClauseName::Map).flat_map(Clause::modifiers) {
        if wrong.contains(&item.word.as_str()) {
            report
                .add(&item.span, format!("{} cannot map with `{}`", site.title(), item.word))
                .help(format!("use {right}"));
        }
    }
}

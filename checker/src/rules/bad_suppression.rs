use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-suppression",
    severity: Severity::Error,
    summary: "A suppression comment names a rule that does not exist.",
    explanation: "It would silence nothing.",
    example: "
-// accinst: ignore[missing-reducton]
+// accinst: ignore[missing-reduction]
 s = 1;
",
    check: Check::Text(check),
};

fn check(file: &File, report: &mut Report) {
    for (name, span) in file.suppressions.iter().flat_map(|it| &it.rules) {
        if let Err(error) = rule(&String::from_utf8_lossy(name).to_ascii_lowercase()) {
            let meant = nearest(&file.quote(span), RULES.iter().map(|rule| rule.name));
            report.add(span, error).fix(meant.and_then(|it| file.replace(span, it)));
        }
    }
}

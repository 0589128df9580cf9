use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "sentinel-typo",
    severity: Severity::Warning,
    summary: "A line reads as a directive, but its sentinel is misspelt or missing.",
    explanation: "The compiler takes it for a comment or an unknown pragma, and the code runs in one thread. \
        To switch a Fortran directive off on purpose, double its `!`.",
    example: "
-#pragma opm parallel for
+#pragma omp parallel for
 for (i = 0; i < n; i++) a[i] = 0;
",
    check: Check::Text(check),
};

fn check(file: &File, report: &mut Report) {
    for typo in file.sentinel_typos() {
        let (written, sentinel) = (file.quote(&typo.span), typo.model.sentinel());
        let (message, right) = match (typo.kind, file.language()) {
            (SentinelTypoKind::MissingSentinel, _) => (
                format!("this pragma has no `{sentinel}`, so the compiler ignores it"),
                format!("{sentinel} {written}"),
            ),
            (SentinelTypoKind::MisspeltSentinel, Language::Fortran(_)) => (
                format!("`{written}` starts a comment, not a directive"),
                format!("{}${sentinel}", &written[..1]),
            ),
            (SentinelTypoKind::MisspeltSentinel, _) => (
                format!("`{written}` is no sentinel, so the compiler ignores this line"),
                sentinel.to_owned(),
            ),
            _ => continue,
        };
        report
            .add(&typo.span, message)
            .help(format!("did you mean `{right}`?"))
            .suggestion(file.replace(&typo.span, &right));
    }
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "sentinel-column",
    severity: Severity::Warning,
    summary: "A fixed-form sentinel does not start in column 1.",
    explanation: "Anywhere else it is a comment, and the code runs in one thread.",
    example: "
       SUBROUTINE CLEAR(N, A)
       REAL A(N)
-      !$OMP PARALLEL DO
+!$OMP PARALLEL DO
       DO I = 1, N
         A(I) = 0
       END DO
       END
",
    check: Check::Text(check),
};

fn check(file: &File, report: &mut Report) {
    for typo in file.sentinel_typos().iter().filter(|typo| typo.kind == SentinelTypoKind::Indented) {
        let sentinel = typo.span.end - 5..typo.span.end;
        let finding = report.add(
            &sentinel,
            format!("in fixed form, `{}` is a comment unless it starts in column 1", file.quote(&sentinel)),
        );
        let fix = file
            .replace(&typo.span, &file.quote(&sentinel))
            .map(|fix| Fix { title: "Move it to column 1".to_owned(), ..fix });
        finding.help("move it to column 1").suggestion(fix);
    }
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "directive-truncated",
    severity: Severity::Warning,
    summary: "A fixed-form directive runs past column 72.",
    explanation: "The compiler drops the rest of the line without a word. Sequence numbers there are fine, \
        and `-ffixed-line-length-N` among the flags moves the limit.",
    example: "
       SUBROUTINE CLEAR(N, A)
       REAL A(N)
-C$OMP PARALLEL DO SHARED(A, N) SCHEDULE(STATIC)                         PRIVATE(T)
+C$OMP PARALLEL DO SHARED(A, N) SCHEDULE(STATIC)
+C$OMP& PRIVATE(T)
       DO I = 1, N
         A(I) = 0
       END DO
       END
",
    check: Check::Text(check),
};

fn check(file: &File, report: &mut Report) {
    for typo in file.sentinel_typos() {
        if let SentinelTypoKind::Truncated(column) = typo.kind {
            let finding = report.add(
                &typo.span,
                format!(
                    "`{}` is past column {column}, so the compiler drops it",
                    file.quote(&typo.span).trim()
                ),
            );
            finding.help(format!("continue on a line that starts with `!${}&`", typo.model.sentinel()));
        }
    }
}

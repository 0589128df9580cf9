use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "lost-continuation",
    severity: Severity::Warning,
    summary: "A continuation line continues no directive of its own model.",
    explanation: "With the other model's sentinel it is a comment to the compiler, so its clauses vanish.",
    example: "
       SUBROUTINE CLEAR(N, A)
       REAL A(N)
 C$OMP PARALLEL DO
-C$ACC& SCHEDULE(STATIC)
+C$OMP& SCHEDULE(STATIC)
       DO I = 1, N
         A(I) = 0
       END DO
       END
",
    check: Check::Unit(check),
};

fn check(unit: &Unit, report: &mut Report) {
    let (own, other) = (unit.program.model, unit.program.model.other());
    for orphan in &unit.program.orphans {
        match &orphan.after {
            Some(directive) => {
                let finding = report.add(
                    &orphan.sentinel,
                    format!(
                        "an {} line cannot continue an {} directive, so its clauses are lost",
                        own.title(),
                        other.title()
                    ),
                );
                finding
                    .under(directive, "it follows this")
                    .help(format!("write `{}`", other.sentinel()))
                    .suggestion(unit.file.replace(&orphan.sentinel, other.sentinel()));
            }
            None => {
                let help = if unit.file.language() == Language::Fortran(Form::Free) {
                    "end the directive line before it with `&`"
                } else {
                    "leave column 6 blank on a directive's first line"
                };
                report.add(&orphan.sentinel, "this continuation line continues no directive").help(help);
            }
        }
    }
}

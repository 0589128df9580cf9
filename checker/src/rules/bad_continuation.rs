use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-continuation",
    severity: Severity::Error,
    summary: "The line after a directive's `&` does not continue it.",
    explanation: "Each line of a Fortran directive needs the same sentinel. Without one the line is code, \
        and with the other model's it is a comment, or another directive.",
    example: "
 subroutine clear(n, a)
   real :: a(n), t
   !$omp parallel do &
-  !$acc private(t)
+  !$omp private(t)
   do i = 1, n
     t = i
     a(i) = t
   end do
 end subroutine
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let Some(line) = &directive.cut_off_by else { return };
    let (file, own, other) = (site.file(), directive.model.sentinel(), directive.model.other().sentinel());
    let text = file.quote(line).to_ascii_lowercase();
    let end = directive.span.end;
    if text.starts_with(&format!("!${other}")) {
        let sentinel = line.start + 2..line.start + 5;
        let finding = report
            .add(&(line.start..sentinel.end), format!("`!${other}` cannot continue an `!${own}` directive"));
        finding
            .related(&directive.span, "this ends in `&`")
            .help(format!("write `!${own}`"))
            .suggestion(file.replace(&sentinel, own));
    } else {
        let finding = report.add(
            &(directive.span.start..end),
            format!("this directive ends in `&`, but the next line has no `!${own}`"),
        );
        finding
            .related(line, "this is not part of it")
            .help(format!("start that line with `!${own}`, or remove the `&`"));
    }
}

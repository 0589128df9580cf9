use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "loop-expected",
    severity: Severity::Error,
    summary: "A loop directive is not followed by a counted loop.",
    explanation: "The iterations must be known before the loop starts, so a `while` loop will not do. \
        Nothing may stand in between, not even a brace.",
    example: "
 #pragma omp parallel for
-while (a[0] > 0) step(a);
+for (i = 0; i < n; i++) a[i] = 0;
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let directive = site.directive;
    if directive.association() != Association::Loop
        || directive.cut_off_by.is_some()
        || directive.clauses.iter().any(|it| it.may_be_macro)
    {
        return;
    }
    let is_prefix = |statement: &&Statement| match &statement.kind {
        StatementKind::Construct(it) => {
            it.directive.association() == Association::Declaration && !it.directive.leaves.is_empty()
        }
        other => matches!(other, StatementKind::Label(_)),
    };
    let next = site.construct.body.iter().find(|it| !is_prefix(it));
    let what = match next.map(|it| &it.kind) {
        _ if next.is_some_and(|it| it.is_opaque() || may_be_macro(site.body, it)) => return,
        Some(StatementKind::Loop(it)) => match it.header {
            Header::While(_) if !directive.has_clause(ClauseName::Seq) => {
                "this loop does not count its iterations"
            }
            Header::Concurrent { is_forall: true, .. } => "this is a FORALL",
            _ => return,
        },
        Some(StatementKind::Construct(it))
            if matches!(it.directive.class(), Some(Class::Information | Class::Variant)) =>
        {
            return;
        }
        Some(StatementKind::Construct(_)) => "this is another directive",
        Some(StatementKind::Block(..)) => "this is a block",
        _ => "this is no loop",
    };
    let keyword = if site.body.is_fortran() { "counted DO" } else { "`for`" };
    let finding =
        report.add(&directive.name_span, format!("{} must be followed by a {keyword} loop", site.title()));
    next.map(|it| finding.related(&first_line(site, &it.span), what));
    finding.help("put the directive directly above the loop");
}

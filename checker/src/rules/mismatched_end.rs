use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "mismatched-end",
    severity: Severity::Error,
    summary: "An END directive names another construct, or another `critical`, than the one that is open.",
    explanation: "The END repeats the whole name of its directive.",
    example: "
 subroutine clear(a)
   !$acc kernels
   a = 0
-  !$acc end parallel
+  !$acc end kernels
 end subroutine
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let (directive, file) = (site.directive, site.file());
    let Some(end) =
        site.construct.end.as_ref().filter(|it| it.misspelling.is_none() && directive.misspelling.is_none())
    else {
        return;
    };
    // Compilers let `end parallel` and `end loop` close `acc parallel loop`.
    let is_tolerated = site.is_acc()
        && directive.has(LeafName::Loop)
        && end.leaves.iter().all(|leaf| directive.has(leaf.name));
    if site.body.may_hide_directives(site.body.nodes[site.id].events.clone()) || is_tolerated {
        return;
    }
    let name = |it: &Directive| it.argument().map(|name| name.word.clone());
    if !directive.is_closed_by(end) {
        let wanted = format!("end {}", directive.name());
        let finding =
            report.add(&end.name_span, format!("`end {}` cannot close {}", end.name(), site.title()));
        finding
            .related(&directive.span, "this is the construct that is open")
            .help(format!("write `{wanted}`"));
        finding.suggestion(file.replace(&end.name_span, &wanted).filter(|_| !end.is_expanded));
    } else if directive.is(LeafName::Critical) && name(directive) != name(end) {
        let wanted = name(directive).map_or("no name".to_owned(), |it| format!("the name `{it}`"));
        report
            .add(&end.span, format!("this `end critical` must have {wanted}, as its `critical` has"))
            .related(&directive.span, "it starts here");
    }
}

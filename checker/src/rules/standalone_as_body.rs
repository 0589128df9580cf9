use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "standalone-as-body",
    severity: Severity::Error,
    summary: "A stand-alone directive is the whole body of a C `if`, loop or label.",
    explanation: "A compiler that ignores the directive takes the next statement as the body, so the program \
        would mean two things.",
    example: "
-if (n > 0)
+if (n > 0) {
 #pragma acc update self(a[0:n])
+}
 s = 1;
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let Some(keyword) =
        site.construct.sole_body_of.filter(|_| site.directive.association() == Association::Standalone)
    else {
        return;
    };
    if keyword != "a macro"
        && site.directive.class() != Some(Class::Variant)
        && (keyword != "a directive"
            || site.parent().is_some_and(|it| it.directive.association() == Association::Block))
    {
        let owner = if keyword.contains(' ') { keyword.to_owned() } else { format!("`{keyword}`") };
        report
            .add(&site.directive.span, format!("{} cannot be the whole body of {owner}", site.title()))
            .help("put braces around it");
    }
}

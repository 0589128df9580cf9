use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "too-few-loops",
    severity: Severity::Error,
    summary: "`collapse`, `tile` or `ordered(n)` asks for more loops than are nested.",
    explanation: "Only counted loops count, and each must be directly inside the one before.",
    example: "
-#pragma acc parallel loop collapse(3) copyout(a[0:n*m])
+#pragma acc parallel loop collapse(2) copyout(a[0:n*m])
 for (i = 0; i < n; i++)
   for (j = 0; j < m; j++) a[i * m + j] = 0;
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let Some((wanted, Some(clause))) =
        site.depth().filter(|_| site.directive.association() == Association::Loop)
    else {
        return;
    };
    let counted: Vec<_> = site.loops().take_while(|(_, it)| !matches!(it.header, Header::While(_))).collect();
    let Some(&(_, innermost)) = counted.last() else { return };
    let found: usize = counted
        .iter()
        .map(|(_, it)| if let Header::Concurrent { indices, .. } = &it.header { indices.len() } else { 1 })
        .sum();
    let is_transformed = site
        .body
        .sites_in(site.id)
        .any(|it| matches!(it.directive.class(), Some(Class::Information | Class::Variant)));
    if found < wanted
        && !is_transformed
        && takes(site.directive, clause)
        && !flattened(&innermost.body).iter().any(|it| it.is_opaque() || may_be_macro(site.body, it))
    {
        let nested =
            if found == 1 { "there is only 1".to_owned() } else { format!("only {found} are nested") };
        let finding =
            report.add(&clause.span, format!("`{}` asks for {wanted} loops, but {nested}", clause.name));
        finding.related(&innermost.header_span, "no counted loop stands directly inside this one");
    }
}

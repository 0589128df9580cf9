use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "strided-access",
    severity: Severity::Hint,
    summary: "The vector loop runs across the rows of its arrays, while another loop runs along them.",
    explanation: "Neighbouring lanes, or threads of a GPU, then reach elements that lie a row apart, and \
        each needs a memory access of its own. The last subscript in C, and the first in Fortran, should \
        follow the vector loop. A loop that suits some of its arrays, as in a transpose, is not reported.",
    example: "
 #pragma acc parallel loop collapse(2)
-for (j = 0; j < m; j++)
-  for (i = 0; i < n; i++) a[i * m + j] = 0;
+for (i = 0; i < n; i++)
+  for (j = 0; j < m; j++) a[i * m + j] = 0;
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let (body, Some(strided)) = (site.body, site.strided_access()) else { return };
    let (lanes, better) = (body.name(strided.lanes), body.name(strided.better));
    report
        .add(&strided.span, format!("neighbouring lanes reach `{}` a row apart", body.quote(&strided.span)))
        .under(&site.directive.span, format!("the lanes run over `{lanes}`"))
        .help(format!("make the loop over `{better}` the vector loop, or swap the array's dimensions"));
}

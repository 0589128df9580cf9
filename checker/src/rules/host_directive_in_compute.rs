use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "host-directive-in-compute",
    severity: Severity::Error,
    summary: "`acc init`, `shutdown` or `set` stands in device code.",
    explanation: "They start, stop and choose devices, which only the host can do. A `data` region is host \
        code, and so is whatever follows the loop of a combined construct.",
    example: "
 #pragma acc parallel copy(a[0:n])
 {
   a[0] = n;
-#pragma acc shutdown
 }
+#pragma acc shutdown
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    if !site.is_acc() || site.directive.class() != Some(Class::Device) {
        return;
    }
    let compute = site.outer().find(|it| it.is_compute());
    if let Some(outer) = compute.or_else(|| site.outer().find(|it| it.directive.has(LeafName::Loop))) {
        let finding = report.add(
            &site.directive.span,
            format!("`acc {}` cannot run inside `acc {}`", site.directive.name(), outer.directive.name()),
        );
        let place = if site.directive.is(LeafName::Shutdown) { "after" } else { "before" };
        finding
            .related(&outer.directive.span, "the device code starts here")
            .help(format!("move it {place} that construct, where the host runs"));
    }
}

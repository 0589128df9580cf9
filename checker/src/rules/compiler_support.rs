use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "compiler-support",
    severity: Severity::Hint,
    summary: "The code is valid, but a common compiler lacks it.",
    explanation: "GCC 12 and 16 have no `acc init`, `set`, `shutdown`, `device_type` or `collapse(force:)`, \
        and few compilers have much of OpenMP 6.0. Name your compiler, or the version, in `accinst.toml` to \
        silence it.",
    example: "
-#pragma acc init
+acc_init(acc_device_default);
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let options = site.body.options();
    if !site.is_known() || directive.is_end {
        return;
    }
    if !site.is_acc() {
        let newest =
            features(site).into_iter().find(|(.., since)| *since >= Version(60) && options.openmp.is_none());
        newest.map(|(span, what, _)| {
            report.add(&span, format!("{what} is from OpenMP 6.0, which many compilers lack"))
        });
    } else if options.compiler.is_none_or(|it| it == Compiler::Gcc) {
        if directive.class() == Some(Class::Device) {
            let routine = if directive.is(LeafName::Set) { "set_device_num" } else { directive.first() };
            report
                .add(&directive.name_span, format!("GCC has no `acc {}` directive", directive.name()))
                .help(format!("the routine `acc_{routine}` works with every compiler"));
        } else if let Some(clause) = directive.clauses.iter().find(|it| {
            it.name == ClauseName::DeviceType || it.name == ClauseName::Collapse && it.has_modifier("force")
        }) {
            let name = if clause.name == ClauseName::Collapse { "collapse(force:)" } else { "device_type" };
            report.add(&clause.span, format!("GCC has no `{name}` clause"));
        }
    }
}

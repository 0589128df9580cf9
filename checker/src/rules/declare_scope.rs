use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "declare-scope",
    severity: Severity::Error,
    summary: "`acc declare` has a clause that its scope forbids.",
    explanation: "Data in a module or at file scope lasts for the whole run, so there is no end at which to \
        copy it back, and no caller to have put it on the device.",
    example: "
 module field
   real :: u(100)
-  !$acc declare copyout(u)
+  !$acc declare create(u)
 end module
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    if !directive.is(LeafName::Declare) || site.body.function.kind != FunctionKind::Declarations {
        return;
    }
    let is_fortran = site.body.is_fortran();
    for clause in &directive.clauses {
        if matches!(clause.name.as_str(), "copy" | "copyout" | "present")
            || clause.name == ClauseName::Deviceptr && is_fortran
        {
            let scope = if is_fortran { "in a module" } else { "at file scope" };
            let finding =
                report.add(&clause.name_span, format!("`declare` cannot have `{}` {scope}", clause.name));
            finding.help("use `create` or `copyin`, and `update` where the host needs the values");
        }
    }
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-list-item",
    severity: Severity::Error,
    summary: "A data-sharing clause names something that cannot have that attribute.",
    explanation: "OpenMP shares and copies whole variables, not elements or components. A threadprivate \
        variable has its attribute already, and a constant or an `intent(in)` pointer cannot be given a new \
        value.",
    example: "
-#pragma omp parallel for private(b[0])
-for (i = 0; i < n; i++) { b[0] = a[i]; a[i] = b[0] * b[0]; }
+#pragma omp parallel for private(t)
+for (i = 0; i < n; i++) { t = a[i]; a[i] = t * t; }
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let (body, program) = (site.body, site.program());
    for clause in directive.clauses.iter().filter(|it| takes(directive, it)) {
        let name = clause.name.as_str();
        let is_sharing =
            matches!(name, "private" | "firstprivate" | "lastprivate" | "shared" | "copyprivate");
        let is_defined = matches!(name, "private" | "lastprivate");
        for (id, expr) in clause.variables().filter(|(id, _)| {
            !matches!(program[*id].name.as_str(), "this")
                && (is_sharing || matches!(name, "reduction" | "copyin"))
        }) {
            let symbol = &program[id];
            let is_macro = body.is_doubtful(expr)
                || program.language == Language::Cpp && symbol.kind == SymbolKind::Unseen;
            let (problem, help) = match () {
                _ if is_defined && matches!(symbol.kind, SymbolKind::Constant(_)) => {
                    ("is a constant", "leave it out")
                }
                _ if site.is_acc() => continue,
                _ if is_sharing && expr.symbol().is_none() && !is_macro => (
                    "is only part of a variable",
                    "name the whole variable, or copy this part to a variable of its own",
                ),
                _ if symbol.is_thread_private && !matches!(name, "copyin" | "copyprivate") => {
                    ("is threadprivate", "leave it out, or use `copyin` to give each thread its value")
                }
                _ if symbol.is_fortran_pointer
                    && symbol.is_read_only
                    && (is_defined || name == "reduction") =>
                {
                    ("is an `intent(in)` pointer", "use a local pointer")
                }
                _ if is_defined
                    && symbol.is_read_only
                    && !body.is_fortran()
                    && matches!(symbol.element, Type::Integer | Type::Real) =>
                {
                    ("is `const`", "use `firstprivate` or `shared`")
                }
                _ if symbol.is_assumed_size && name.ends_with("private") => {
                    ("is an assumed-size array", "give it a size")
                }
                _ if name == "copyin"
                    && symbol.kind == SymbolKind::Variable
                    && !symbol.is_thread_private
                    && !symbol.may_be_hidden
                    && !body.function.sees_hidden =>
                {
                    ("is not threadprivate", "use `firstprivate`, or add a `threadprivate` directive")
                }
                _ => continue,
            };
            report
                .add(
                    &expr.span,
                    format!("`{}` {problem}, so `{name}` cannot name it", body.quote(&expr.span)),
                )
                .help(help);
        }
    }
}

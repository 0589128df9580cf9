use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "fatal-error-directive",
    severity: Severity::Error,
    summary: "An `error` directive stops every compilation of the file.",
    explanation: "With no `at` and no `severity`, it is fatal and acts while compiling. One under `#if`, in \
        a choice or a loop, or in C++ is left alone, as the compiler may never reach it.",
    example: "
-#pragma omp error message(\"not written yet\")
+#pragma omp error at(execution) message(\"not written yet\")
",
    check: Check::Construct(check),
};

fn check(site: Site, report: &mut Report) {
    let directive = site.directive;
    if !directive.is(LeafName::Error) || !directive.is_whole() || directive.misspelling.is_some() {
        return;
    }
    let is_fatal = directive.keyword(ClauseName::Severity).is_none_or(|it| it == "fatal");
    if is_error_at_compilation(directive) && is_fatal && is_always_compiled(site) && is_always_reached(site) {
        report
            .add(&directive.name_span, "this `error` directive stops the compilation")
            .help("write `at(execution)` or `severity(warning)`, or put it under an `#if`");
    }
}

fn is_always_compiled(site: Site) -> bool {
    let source = site.file().source;
    source.is_compiled_with(site.directive.span.start, source.text().len())
        && !source.is_template()
        && !site.directive.is_expanded
}

fn is_always_reached(site: Site) -> bool {
    let (body, program) = (site.body, site.program());
    let may_be_template = program.language == Language::Cpp;
    let is_after_jump =
        || body.events[..body.extent(site.id).start].iter().any(|it| matches!(it.kind, EventKind::Jump(_)));
    // The compiler skips the text of a `begin declare variant` that does not match.
    let may_be_skipped = || {
        let mut found = false;
        program.visit(&mut |_, statement| {
            found |= as_directive(statement).is_some_and(|it| it.is(LeafName::BeginDeclareVariant))
        });
        found
    };
    body.nodes[site.id].parent == 0
        && body.function.kind != FunctionKind::Fragment
        && !may_be_template
        && !is_after_jump()
        && !may_be_skipped()
}

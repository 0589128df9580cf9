use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "deprecated",
    severity: Severity::Hint,
    summary: "A directive or a clause has a newer spelling.",
    explanation: "OpenMP 6.0 has removed what 5.1 and 5.2 deprecated, and OpenACC's `present_or_` clauses \
        have meant the same as the plain ones since 2.5. Nothing is said when the project has chosen an \
        older version.",
    example: "
-#pragma omp master
+#pragma omp masked
 s = 1;
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let file = site.file();
    let mut note = |span: &Span, old: &str, new: &str, since: u8, fix: Option<Fix>| {
        if site.body.options().version(directive.model).is_none_or(|chosen| chosen >= Version(since)) {
            let finding = report.add(
                span,
                format!("`{old}` is deprecated since {} {}", directive.model.title(), Version(since)),
            );
            let is_safe = site.is_acc() || old == "reduction(-:)";
            finding.help(format!("write `{new}`")).fix(
                fix.filter(|_| !directive.is_expanded && (is_safe || knows_spellings(site, Version(since))))
                    .map(|fix| Fix { is_safe, ..fix }),
            );
        }
    };
    if directive.has(LeafName::Master) && !directive.is_end && directive.misspelling.is_none() {
        let name = directive.name().replace("master", "masked");
        note(
            &directive.name_span,
            "master",
            "masked",
            51,
            file.replace(&directive.name_span, &name).filter(|_| site.construct.end.is_none()),
        );
    }
    for clause in directive.clauses.iter().filter(|it| takes(directive, it) && !it.is_expanded) {
        let word = |word: &str| {
            clause
                .modifiers()
                .iter()
                .chain(clause.items())
                .find(|it| it.word == word && it.tokens == 1 && !it.is_expanded)
        };
        match (clause.name.as_str(), clause.spec) {
            (name, Some(spec)) if spec.name.starts_with('p') && spec.stands_for.is_some() => {
                note(&clause.name_span, spec.name, name, 25, file.replace(&clause.name_span, name))
            }
            ("reduction", _) if !site.is_acc() => word("-")
                .into_iter()
                .for_each(|it| note(&it.span, "reduction(-:)", "+", 52, file.replace(&it.span, "+"))),
            ("proc_bind", _) => word("master").into_iter().for_each(|it| {
                note(&it.span, "proc_bind(master)", "primary", 51, file.replace(&it.span, "primary"))
            }),
            ("to", _) if directive.is(LeafName::DeclareTarget) => note(
                &clause.name_span,
                "declare target to",
                "enter",
                52,
                file.replace(&clause.name_span, "enter"),
            ),
            ("depend", _) if directive.is(LeafName::Ordered) && word("source").is_some() => note(
                &clause.span,
                "depend(source)",
                "doacross(source:)",
                52,
                file.replace(&clause.span, "doacross(source:)"),
            ),
            ("depend", _) if directive.is(LeafName::Ordered) => note(
                &clause.name_span,
                "depend(sink:)",
                "doacross",
                52,
                file.replace(&clause.name_span, "doacross"),
            ),
            _ => {}
        }
    }
}

/// Whether the project's compiler, or else GCC 12, is known to accept the new spellings of a version of
/// OpenMP.
fn knows_spellings(site: Site, version: Version) -> bool {
    let options = site.body.options();
    match options.compiler {
        None | Some(Compiler::Gcc) => version <= Version(51),
        // Flang 19 has none of them, and Clang 19 reads OpenMP 5.1 unless it is told otherwise.
        Some(Compiler::Clang) if !site.body.is_fortran() => {
            let chosen = options
                .flags
                .iter()
                .rev()
                .find_map(|flag| flag.strip_prefix("-fopenmp-version=")?.parse().ok());
            version <= Version(chosen.unwrap_or(51))
        }
        _ => false,
    }
}

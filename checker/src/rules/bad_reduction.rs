use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-reduction",
    severity: Severity::Error,
    summary: "A reduction has an unknown operator, one that does not suit the type, or a constant.",
    explanation: "Division and the like are no reductions, as the order of the partial results would matter. \
        An operator that a module or a header may declare is left alone.",
    example: "
-#pragma omp parallel for reduction(/: s)
+#pragma omp parallel for reduction(*: s)
 for (i = 0; i < n; i++) s *= a[i];
",
    check: Check::Directive(check),
};

/// The operators that need no declaration, but for the deprecated `-`.
pub fn reduction_operators(language: Language) -> &'static [&'static str] {
    match language.is_fortran() {
        true => &["+", "*", "max", "min", "iand", "ior", "ieor", ".and.", ".or.", ".eqv.", ".neqv."],
        false => &["+", "*", "max", "min", "&", "|", "^", "&&", "||"],
    }
}

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let (body, program) = (site.body, site.program());
    let known = reduction_operators(program.language);
    let may_be_declared = !site.is_acc() && (body.unit.declares_reduction || body.function.sees_hidden);
    for clause in directive.clauses.iter().filter(|it| it.name.ends_with("reduction") && takes(directive, it))
    {
        let Some(operator) = clause.modifiers().last().filter(|it| it.tokens > 0) else { continue };
        let word = match operator.word.as_str() {
            "and" if program.language == Language::Cpp => "&&",
            "or" if program.language == Language::Cpp => "||",
            "bitand" | "bitor" | "xor" if program.language == Language::Cpp => "|",
            other => other,
        };
        let is_name = word.starts_with(|it: char| it.is_alphabetic() || it == '_' || it == ':')
            || word.len() > 2 && word.starts_with('.') && body.is_fortran();
        if !((known.contains(&word) || word == "-") && operator.tokens == 1
            || is_name && (may_be_declared || operator.may_be_macro))
        {
            let finding = report
                .add(&operator.span, format!("`{}` is not a reduction operator", body.quote(&operator.span)));
            let names: Vec<_> = known.iter().map(|it| format!("`{it}`")).collect();
            match nearest(word, known.iter().copied()).or((word == "sum").then_some("+")) {
                Some(meant) => finding
                    .help(format!("did you mean `{meant}`?"))
                    .suggestion(site.file().replace(&operator.span, meant).filter(|_| !operator.is_expanded)),
                None => finding.help(format!("use {}", either(&names))),
            };
            continue;
        }
        for (id, expr) in clause
            .variables()
            .filter(|(_, expr)| !expr.any(&mut |it| matches!(it.kind, ExprKind::Member(..))))
        {
            let (symbol, name) = (&program[id], body.name(id));
            let is_fixed = matches!(symbol.kind, SymbolKind::Constant(_))
                || symbol.is_read_only && symbol.shape != Shape::Pointer && !symbol.is_fortran_pointer;
            if is_fixed {
                report
                    .add(&expr.span, format!("`{name}` cannot be changed, so it cannot hold a reduction"))
                    .related(&symbol.span, "it is declared here");
            } else if let Some(kind) = misfit(word, symbol.element, body.is_fortran())
                .filter(|_| symbol.kind == SymbolKind::Variable && !body.unit.declares_reduction)
            {
                report
                    .add(&expr.span, format!("`{word}` cannot reduce `{name}`, which is {kind}"))
                    .related(&symbol.span, "it is declared here");
            }
        }
    }
}

/// The type's name, if the operator does not apply to it.
fn misfit(operator: &str, element: Type, is_fortran: bool) -> Option<&'static str> {
    let name = match element {
        Type::Integer => "an integer",
        Type::Real => "a floating-point number",
        Type::Complex => "complex",
        Type::Logical => "logical",
        _ => return None,
    };
    let fits = match operator {
        "iand" | "ior" | "ieor" => element == Type::Integer,
        "&" | "|" | "^" => matches!(element, Type::Integer | Type::Logical),
        ".and." | ".or." | ".eqv." | ".neqv." => element == Type::Logical,
        "+" | "-" | "*" | "max" | "min" if is_fortran && element == Type::Logical => false,
        "max" | "min" => element != Type::Complex,
        _ => true,
    };
    (!fits).then_some(name)
}

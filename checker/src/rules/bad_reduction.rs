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
    let may_be_declared =
        |word| !site.is_acc() && (body.unit.may_declare_reduction(word) || body.function.sees_hidden);
    for clause in directive.clauses.iter().filter(|it| it.name.ends_with("reduction") && takes(directive, it))
    {
        let Some(operator) = clause.modifiers().last().filter(|it| it.tokens > 0) else { continue };
        if is_orphaned_gang_loop(site) {
            report
                .add(&clause.span, "a `gang` loop outside a compute construct cannot have a `reduction`")
                .help("reduce in the caller's construct, or use a finer level");
        }
        let word = match operator.word.as_str() {
            "and" if program.language == Language::Cpp => "&&",
            "or" if program.language == Language::Cpp => "||",
            "bitand" | "bitor" | "xor" if program.language == Language::Cpp => "|",
            other => other,
        };
        let is_name = word.starts_with(|it: char| it.is_alphabetic() || it == '_' || it == ':')
            || word.len() > 2 && word.starts_with('.') && body.is_fortran();
        if !((known.contains(&word) || word == "-") && operator.tokens == 1
            || is_name && (may_be_declared(word) || operator.may_be_macro))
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
        if let Some(own) = own_meaning(body, word).filter(|_| !may_be_declared(word) && !site.is_acc()) {
            report
                .add(&operator.span, format!("`{word}` is a variable here, and not the intrinsic function"))
                .related(&own.span, "it is declared here")
                .help("rename the variable");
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
            } else if let Some(outer) = other_operator(site, id, word) {
                report
                    .add(&expr.span, format!("`{name}` is reduced with another operator around this loop"))
                    .related(&outer.span, "the outer reduction is here");
            } else if let Some(kind) = misfit(word, body.declared_type(id), body.is_fortran())
                .filter(|_| !may_have_own_operator(site, word, symbol.element))
            {
                report
                    .add(&expr.span, format!("`{word}` cannot reduce `{name}`, which is {kind}"))
                    .related(&symbol.span, "it is declared here");
            }
        }
    }
}

/// A Fortran variable that hides an intrinsic such as `max`. `integer max` alone only confirms its type.
fn own_meaning<'a>(body: &Body<'a>, operator: &str) -> Option<&'a Symbol> {
    let is_variable = |&&id: &&SymbolId| {
        body.declares(id)
            && body.program[id].kind == SymbolKind::Variable
            && body.program[id].scope.contains(&(body.function.span.end - 1))
            && body.uses_of(id, body.extent(0)).any(|it| it.value.is_some())
    };
    let symbols = if body.is_fortran() { body.unit.symbols_named(operator) } else { &[] };
    symbols.iter().find(is_variable).map(|&id| &body.program[id])
}

fn is_orphaned_gang_loop(site: Site) -> bool {
    site.is_acc()
        && site.directive.is(LeafName::Loop)
        && site.directive.has_clause(ClauseName::Gang)
        && !site.outer().any(Site::is_compute)
        && site.has_sure_context()
}

/// The reduction of the same variable on the OpenACC construct directly around, if its operator differs.
fn other_operator<'a>(site: Site<'_, 'a>, id: SymbolId, word: &str) -> Option<&'a Clause> {
    let outer = site.parent().filter(|_| site.is_acc() && site.program()[id].shape == Shape::Scalar)?;
    let clause = outer.clauses_naming(id).find(|it| it.name == ClauseName::Reduction)?;
    let is_known = |word: &str| reduction_operators(site.program().language).contains(&word);
    let other = clause.modifiers().last()?.word.as_str();
    let is_plain = site.program()[id].element != Type::Record && site.program().language != Language::Cpp;
    (is_plain && is_known(word) && is_known(other) && other != word).then_some(clause)
}

/// OpenMP may declare an operator for any type, and OpenACC reduces each member of a structure.
fn may_have_own_operator(site: Site, word: &str, element: Type) -> bool {
    let is_built_in = reduction_operators(site.program().language).contains(&word) || word == "-";
    match element {
        Type::Record if site.is_acc() => true,
        _ if site.is_acc() => false,
        Type::Record | Type::Character if site.body.function.sees_hidden => true,
        _ => site.body.unit.may_declare_reduction(word) || !is_built_in,
    }
}

/// The type's name, if the operator does not apply to it.
pub(super) fn misfit(operator: &str, element: Type, is_fortran: bool) -> Option<&'static str> {
    let fits = match operator {
        _ if element == Type::Unknown => true,
        _ if matches!(element, Type::Character | Type::Record) => !is_fortran,
        "iand" | "ior" | "ieor" => element == Type::Integer,
        "&" | "|" | "^" => matches!(element, Type::Integer | Type::Logical),
        ".and." | ".or." | ".eqv." | ".neqv." => element == Type::Logical,
        "+" | "-" | "*" | "max" | "min" if is_fortran && element == Type::Logical => false,
        "max" | "min" => element != Type::Complex,
        _ => true,
    };
    (!fits).then(|| type_name(element))
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-name-list",
    severity: Severity::Error,
    summary: "A clause that lists directives, arguments or preferences has one that it cannot take.",
    explanation: "`absent` and `contains` list executable directives, each once. `adjust_args` lists the \
        function's arguments, each once. A preference of `prefer_type` has one `fr`, and `attr` strings that \
        start with `ompx_`.",
    example: "
-#pragma omp assume absent(parallel) contains(parallel)
+#pragma omp assume absent(parallel)
 a[0] = 0;
",
    check: Check::Directive(check),
};

const ADJUSTMENTS: &[&str] = &["nothing", "need_device_ptr", "need_device_addr"];

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let mut seen = FxHashSet::default();
    for clause in directive.clauses.iter().filter(|it| takes(directive, it)) {
        let faults: Vec<(&Span, String)> = match clause.name.as_str() {
            "absent" | "contains" => {
                clause.items().iter().filter_map(|it| directive_name(it, &mut seen)).collect()
            }
            "adjust_args" => adjusted_arguments(site, clause, &mut seen),
            "init" => clause
                .modifiers()
                .iter()
                .filter(|it| it.word == "prefer_type")
                .filter_map(|it| preferences(it).or_else(|| variable_runtime(site, it)))
                .collect(),
            _ => continue,
        };
        for (span, message) in faults {
            report.add(span, message);
        }
    }
}

fn directive_name<'a>(item: &'a Item, seen: &mut FxHashSet<String>) -> Option<(&'a Span, String)> {
    let words: Vec<&str> = item.parts.iter().map(|it| it.text.as_str()).collect();
    let name = words.join(" ");
    let is_never_run = name.starts_with("declare")
        || matches!(
            &*name,
            "allocate" | "threadprivate" | "requires" | "assume" | "assumes" | "metadirective"
        );
    let problem = match () {
        _ if item.parts.is_empty() || item.parts.iter().any(|it| it.may_be_macro) => return None,
        _ if is_never_run => "is no executable directive",
        _ if !seen.insert(name.clone()) => "is named twice",
        _ => return None,
    };
    Some((&item.span, format!("`{name}` {problem}")))
}

/// `adjust_args(need_device_ptr: p, q)`.
fn adjusted_arguments<'a>(
    site: Site,
    clause: &'a Clause,
    seen: &mut FxHashSet<String>,
) -> Vec<(&'a Span, String)> {
    let Some((first, others)) = clause.items().split_first() else { return Vec::new() };
    let lacks_list = matches!(&first.parts[..], [_] | [_, _]) && ADJUSTMENTS.contains(&first.word.as_str());
    if lacks_list && first.parts.iter().all(|it| !it.may_be_macro) {
        return vec![(&first.span, format!("`{}` needs a colon and a list of arguments", first.word))];
    }
    let [kind, colon, name @ ..] = &first.parts[..] else { return Vec::new() };
    if colon.text != ":" || kind.may_be_macro {
        return Vec::new();
    } else if !ADJUSTMENTS.contains(&kind.text.as_str()) {
        return vec![(&kind.span, format!("`{}` is not a modifier of `adjust_args`", kind.text))];
    }
    let fault = |tokens: &'a [Token]| {
        let [word] = tokens else { return None };
        let is_repeated = !word.may_be_macro && word.text != ":" && !seen.insert(word.text.to_string());
        let problem = if is_repeated { "is adjusted twice" } else { argument_fault(site, &kind.text, word)? };
        Some((&word.span, format!("`{}` {problem}", word.text)))
    };
    std::iter::once(name).chain(others.iter().map(|it| &it.parts[..])).filter_map(fault).collect()
}

/// Only in Fortran does the directive stand inside the procedure that it is for.
fn argument_fault(site: Site, kind: &str, word: &Token) -> Option<&'static str> {
    let body = site.body;
    let names_base = site.directive.argument()?.parts.len() > 1;
    let id =
        body.own_symbol(word).filter(|&id| body.is_fortran() && body.is_fully_declared(id) && !names_base)?;
    let symbol = &body.program[id];
    let may_be_c_pointer = matches!(body.declared_type(id), Type::Record | Type::Unknown);
    match () {
        _ if symbol.kind != SymbolKind::Variable || body.function.kind != FunctionKind::Procedure => None,
        _ if !body.function.parameters.contains(&id) => Some("is no dummy argument"),
        _ if kind == "need_device_addr" && symbol.storage == Storage::Automatic => Some("is passed by value"),
        _ if kind == "need_device_ptr" && !may_be_c_pointer => Some("is no `type(c_ptr)`"),
        _ => None,
    }
}

/// `prefer_type({fr("cuda"), attr("ompx_fast")}, {fr("hip")})`.
fn preferences(modifier: &Item) -> Option<(&Span, String)> {
    let mut groups = modifier.parts.get(1)?.inside.iter().filter(|it| it.text == "{");
    groups.find_map(|group| {
        let mut has_runtime = false;
        split_at(&group.inside, ",").find_map(|selector| {
            let [name, brackets] = selector else { return None };
            let is_foreign = |it: &Token| it.kind == TokenKind::String && !it.text[1..].starts_with("ompx_");
            let problem = match name.text.as_str() {
                "fr" if std::mem::replace(&mut has_runtime, true)
                    || split_at(&brackets.inside, ",").count() > 1 =>
                {
                    "a preference names one runtime"
                }
                "attr" if split_at(&brackets.inside, ",").any(|it| it.first().is_some_and(is_foreign)) => {
                    "an attribute starts with `ompx_`"
                }
                "fr" | "attr" => return None,
                _ if name.may_be_macro => return None,
                _ => "a preference is `fr(...)` or `attr(...)`",
            };
            Some((&name.span, problem.to_owned()))
        })
    })
}

/// `prefer_type(x)` or `prefer_type({fr(x)})`, where `x` is no constant.
fn variable_runtime<'a>(site: Site, modifier: &'a Item) -> Option<(&'a Span, String)> {
    let body = site.body;
    let runtimes = |preference: &'a [Token]| match preference {
        [braces] if braces.text == "{" => {
            let named =
                split_at(&braces.inside, ",").filter(|it| it.first().is_some_and(|it| it.text == "fr"));
            named.filter_map(|it| Some(&*it.get(1)?.inside)).collect()
        }
        bare => vec![bare],
    };
    let is_variable = |id: SymbolId| {
        let symbol = &body.program[id];
        symbol.kind == SymbolKind::Variable && body.is_fully_declared(id) && !symbol.is_read_only
    };
    split_at(&modifier.parts.get(1)?.inside, ",").flat_map(runtimes).find_map(|runtime| match runtime {
        [word] if body.own_symbol(word).is_some_and(is_variable) => {
            Some((&word.span, format!("a runtime is named by a constant, and `{}` is a variable", word.text)))
        }
        _ => None,
    })
}

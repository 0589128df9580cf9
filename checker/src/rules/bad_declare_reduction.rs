use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-declare-reduction",
    severity: Severity::Error,
    summary: "`declare reduction` lacks a part, uses a variable of the program, or repeats an earlier one.",
    explanation: "It has a name, types and a combiner. The combiner's only variables are `omp_in` and \
        `omp_out`, and the initializer's are `omp_priv` and `omp_orig`. OpenMP's own operators cannot be \
        declared again for the types that they suit.",
    example: "
-#pragma omp declare reduction(blend: double: omp_out += s * omp_in)
+#pragma omp declare reduction(blend: double: omp_out += omp_in)
",
    check: Check::Function(check),
};

/// `(name: type, type: combiner)`.
struct Declaration<'a> {
    name: Vec<&'a Token>,
    types: Vec<Vec<&'a Token>>,
    combiner: Vec<&'a Token>,
}

impl<'a> Declaration<'a> {
    fn of(site: Site<'_, 'a>, arguments: &'a Arguments) -> Declaration<'a> {
        let (mut name, mut types, mut combiner) =
            (Vec::new(), Vec::new(), tokens_of(site, ClauseName::Combiner));
        let mut colons = 0;
        for item in &arguments.items {
            let mut own_type = Vec::new();
            for token in &item.parts {
                match colons {
                    0 | 1 if token.text == ":" => colons += 1,
                    0 => name.push(token),
                    1 => own_type.push(token),
                    _ => combiner.push(token),
                }
            }
            types.extend((!own_type.is_empty()).then_some(own_type));
        }
        Declaration { name, types, combiner }
    }
}

fn tokens_of<'a>(site: Site<'_, 'a>, clause: ClauseName) -> Vec<&'a Token> {
    site.clause(clause).into_iter().flat_map(Clause::items).flat_map(|it| &it.parts).collect()
}

fn check(body: &Body, report: &mut Report) {
    let mut seen: FxHashMap<(NodeId, String, String), Span> = FxHashMap::default();
    for site in
        body.sites().filter(|it| it.directive.is(LeafName::DeclareReduction) && it.directive.is_whole())
    {
        let Some(arguments) = site.directive.arguments.as_ref().filter(|it| !it.items.is_empty()) else {
            continue;
        };
        let Declaration { name, types, combiner } = Declaration::of(site, arguments);
        if arguments.items.iter().flat_map(|it| &it.parts).any(|token| token.may_be_macro) {
            continue;
        } else if name.is_empty() || types.is_empty() || combiner.is_empty() {
            report
                .add(&arguments.span, "`declare reduction` needs a name, types and a combiner")
                .help("write `(name: type: omp_out = ...)`");
            continue;
        }
        variables(body, combiner, ["omp_in", "omp_out"], report);
        variables(body, tokens_of(site, ClauseName::Initializer), ["omp_priv", "omp_orig"], report);
        let name = spelling(name);
        for tokens in types {
            let span = tokens[0].span.start..tokens[tokens.len() - 1].span.end;
            let message = format!("`{name}` is a reduction of `{}` already", body.quote(&span));
            let key = (body.nodes[site.id].parent, name.clone(), spelling(tokens.iter().copied()));
            // A block of C may declare it again, and is no region of its own.
            let earlier = seen.insert(key, span.clone()).filter(|_| body.is_fortran());
            if is_built_in(body, &name, &tokens) {
                report.add(&span, message).help("give it a name of its own");
            } else if let Some(earlier) = earlier {
                report.add(&span, message).related(&earlier, "it is declared here");
            }
        }
    }
}

fn spelling<'a>(tokens: impl IntoIterator<Item = &'a Token>) -> String {
    let words = tokens.into_iter().map(|it| it.text.to_string() + &spelling(&it.inside));
    words.collect::<Vec<_>>().join(" ")
}

/// Whether OpenMP itself declares the operator for the type, as it does `+` for `integer`.
fn is_built_in(body: &Body, name: &str, of_type: &[&Token]) -> bool {
    let element = match (of_type[0].text.as_str(), body.is_fortran()) {
        ("integer", true) => Type::Integer,
        ("real" | "doubleprecision", true) => Type::Real,
        ("complex", true) => Type::Complex,
        ("logical", true) => Type::Logical,
        ("double", true) if of_type.get(1).is_some_and(|it| it.text == "precision") => Type::Real,
        ("int" | "long", false) if of_type.len() == 1 => Type::Integer,
        ("float" | "double", false) if of_type.len() == 1 => Type::Real,
        _ => return false,
    };
    // In Fortran, `max` may be a name of the program's own.
    let is_word = name.starts_with(char::is_alphabetic) && body.is_fortran();
    let may_be_own = is_word && (body.function.sees_hidden || !body.unit.symbols_named(name).is_empty());
    super::reduction_operators(body.program.language).contains(&name)
        && !may_be_own
        && super::bad_reduction::misfit(name, element, body.is_fortran()).is_none()
}

/// Reports the first variable that is not `allowed`. C++ is left alone, as a lambda may declare its own.
fn variables(body: &Body, tokens: Vec<&Token>, allowed: [&str; 2], report: &mut Report) {
    if let Some(word) =
        other_variable(body, &tokens, allowed, false).filter(|_| body.program.language != Language::Cpp)
    {
        let [one, other] = allowed;
        report.add(
            &word.span,
            format!("only `{one}` and `{other}` can be variables here, not `{}`", word.text),
        );
    }
}

fn other_variable<'a>(
    body: &Body,
    tokens: &[&'a Token],
    allowed: [&str; 2],
    is_inner: bool,
) -> Option<&'a Token> {
    tokens.iter().enumerate().find_map(|(at, &token)| {
        let before = at.checked_sub(1).map_or("", |at| &tokens[at].text);
        let after = tokens.get(at + 1).map_or("", |it| &it.text);
        // `omp_in%sum`, `f(x)`, `f(sum=omp_in)` and `sizeof(sum)` use no variable `sum` or `f`.
        let is_other_name = matches!(before, "%" | "." | "->") || after == "(" || is_inner && after == "=";
        if matches!(before, "sizeof" | "kind" | "huge" | "tiny" | "size" | "len") {
            return None;
        } else if token.kind == TokenKind::Group {
            return other_variable(body, &token.inside.iter().collect::<Vec<_>>(), allowed, true);
        }
        let is_special = matches!(&*token.text, "omp_in" | "omp_out" | "omp_priv" | "omp_orig");
        let is_variable = || {
            body.own_symbol(token).is_some_and(|id| {
                let symbol = &body.program[id];
                symbol.kind == SymbolKind::Variable && !symbol.is_read_only && body.is_fully_declared(id)
            })
        };
        (!is_other_name && !allowed.contains(&&*token.text) && (is_special || is_variable())).then_some(token)
    })
}

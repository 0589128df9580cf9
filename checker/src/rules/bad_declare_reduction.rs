use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-declare-reduction",
    severity: Severity::Error,
    summary: "`declare reduction` lacks a part, uses a variable of the program, or repeats an earlier one.",
    explanation: "It has a name, types and a combiner. The combiner's only variables are `omp_in` and \
        `omp_out`, and the initializer's are `omp_priv` and `omp_orig`. OpenMP's own operators cannot be \
        declared again for the types that they suit. A procedure that initializes is passed `omp_priv`, and \
        a Fortran procedure that combines scalars takes scalars.",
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
        let (name, initializer) = (spelling(name), tokens_of(site, ClauseName::Initializer));
        for (tokens, allowed) in [(combiner, ["omp_in", "omp_out"]), (initializer, ["omp_priv", "omp_orig"])]
        {
            if let Some(problem) = form_fault(body, &tokens, allowed) {
                report.add(&(tokens[0].span.start..tokens[tokens.len() - 1].span.end), problem);
            } else if let Some((callee, dummy)) = array_argument(body, &name, &tokens) {
                report
                    .add(
                        &callee.span,
                        format!("`{name}` reduces scalars, and `{}` takes an array", callee.text),
                    )
                    .related(&dummy.span, "the array is declared here");
            } else {
                variables(body, tokens, allowed, report);
            }
        }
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

/// What is wrong with the form of a combiner or an initializer, whose variables are `allowed`.
fn form_fault(body: &Body, tokens: &[&Token], allowed: [&str; 2]) -> Option<String> {
    let (first, is_initializer) = (tokens.first()?, allowed[0] == "omp_priv");
    if has_macro(tokens.iter().copied()) || first.kind != TokenKind::Word {
        return None;
    }
    let arguments = match tokens {
        [_] if body.is_fortran() => return Some(format!("`{}` is no assignment or call", first.text)),
        [_, brackets] if brackets.text == "(" => &brackets.inside,
        _ => return None,
    };
    let is_data = |id: SymbolId| body.program[id].kind == SymbolKind::Type || body.program[id].is_typed;
    let is_no_subroutine =
        is_special(first) && !is_procedure(body, first) || body.own_symbol(first).is_some_and(is_data);
    let has_label = split_at(arguments, ",").any(|it| it.first().is_some_and(|it| it.text == "*"));
    Some(match body.is_fortran() {
        true if is_no_subroutine => format!("`{}` is no subroutine", first.text),
        true if has_label => "a reduction cannot have an alternate return".to_owned(),
        // In C++, `omp_priv(0)` calls a constructor.
        _ if is_initializer && !is_special(first) && !mentions(arguments, "omp_priv") => {
            format!("`{}` must be passed `omp_priv`, which it initializes", first.text)
        }
        _ => return None,
    })
}

fn has_macro<'a>(tokens: impl IntoIterator<Item = &'a Token>) -> bool {
    tokens.into_iter().any(|it| it.may_be_macro || has_macro(&*it.inside))
}

fn mentions(tokens: &[Token], word: &str) -> bool {
    tokens.iter().any(|it| it.text == word || mentions(&it.inside, word))
}

/// A program may call a procedure of its own `omp_priv`.
fn is_procedure(body: &Body, word: &Token) -> bool {
    body.unit.symbols_named(&word.text).iter().any(|&id| body.program[id].kind == SymbolKind::Procedure)
}

fn is_special(word: &Token) -> bool {
    is_among("omp_in omp_out omp_priv omp_orig", &word.text)
}

/// `f(omp_out, omp_in)`, where `f` takes arrays. Compilers allow that for a reduction of whole arrays.
fn array_argument<'a>(body: &Body<'a>, name: &str, tokens: &[&'a Token]) -> Option<(&'a Token, &'a Symbol)> {
    let (callee, arguments) = match tokens {
        [callee, arguments] | [_, _, callee, arguments] if arguments.text == "(" => (*callee, arguments),
        _ => return None,
    };
    let is_component = tokens.iter().any(|it| it.text == "%");
    let may_be_intrinsic = super::reduction_operators(body.program.language).contains(&&*callee.text);
    let procedure = body.procedure_named(&callee.text).filter(|_| !is_component && !may_be_intrinsic)?;
    let dummies = procedure.parameters.iter().map(|&id| &body.program[id]);
    let (_, dummy) = split_at(&arguments.inside, ",")
        .zip(dummies)
        .find(|(actual, dummy)| matches!(actual, [word] if is_special(word)) && dummy.rank > 0)?;
    reduces_only_scalars(body, name).then_some((callee, dummy))
}

/// Whether all the uses of a reduction are in this function, and are for scalars.
fn reduces_only_scalars(body: &Body, name: &str) -> bool {
    let is_use = |it: &&Clause| {
        it.name.ends_with("reduction") && it.modifiers().last().is_some_and(|it| it.word == name)
    };
    let clauses = body.sites().flat_map(|site| &site.directive.clauses).filter(is_use);
    let mut variables = clauses.flat_map(Clause::variables).peekable();
    let is_scalar = |(id, expr): (SymbolId, &Expr)| {
        expr.symbol().is_some() && body.is_fully_declared(id) && body.program[id].shape == Shape::Scalar
    };
    !body.function.is_host && variables.peek().is_some() && variables.all(is_scalar)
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
    let is_out_of_sight = |&id: &SymbolId| {
        let owner = &body.program.functions[body.program[id].owner];
        owner.kind == FunctionKind::Procedure && !owner.span.contains(&of_type[0].span.start)
    };
    let may_be_own =
        is_word && (body.function.sees_hidden || !body.unit.symbols_named(name).iter().all(is_out_of_sight));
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
        let is_call = after == "(" && (!is_special(token) || is_procedure(body, token));
        let is_other_name = matches!(before, "%" | "." | "->") || is_call || is_inner && after == "=";
        if matches!(before, "sizeof" | "kind" | "huge" | "tiny" | "size" | "len") {
            return None;
        } else if token.kind == TokenKind::Group {
            return other_variable(body, &token.inside.iter().collect::<Vec<_>>(), allowed, true);
        }
        let is_variable = || {
            body.own_symbol(token).is_some_and(|id| {
                let symbol = &body.program[id];
                symbol.kind == SymbolKind::Variable && !symbol.is_read_only && body.is_fully_declared(id)
            })
        };
        (!is_other_name && !allowed.contains(&&*token.text) && (is_special(token) || is_variable()))
            .then_some(token)
    })
}

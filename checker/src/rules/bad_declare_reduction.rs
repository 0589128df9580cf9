use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-declare-reduction",
    severity: Severity::Error,
    summary: "`declare reduction` lacks a part, uses a variable of the program, or repeats an earlier one.",
    explanation: "It has a name, types and a combiner. The combiner's only variables are `omp_in` and \
        `omp_out`, and the initializer's are `omp_priv` and `omp_orig`.",
    example: "
-#pragma omp declare reduction(blend: double: omp_out += s * omp_in)
+#pragma omp declare reduction(blend: double: omp_out += omp_in)
",
    check: Check::Function(check),
};

fn check(body: &Body, report: &mut Report) {
    let mut seen: FxHashMap<(NodeId, String), Span> = FxHashMap::default();
    for site in
        body.sites().filter(|it| it.directive.is(LeafName::DeclareReduction) && it.directive.is_whole())
    {
        let Some(arguments) = site.directive.arguments.as_ref().filter(|it| !it.items.is_empty()) else {
            continue;
        };
        let tokens: Vec<&Token> = arguments.items.iter().flat_map(|item| &item.parts).collect();
        let parts: Vec<&[&Token]> = tokens.splitn(3, |token| token.text == ":").collect();
        let combiner = site.clause(ClauseName::Combiner);
        if tokens.iter().any(|token| token.may_be_macro) {
            continue;
        } else if parts.len() < 2 || parts.len() == 2 && combiner.is_none() {
            report
                .add(&arguments.span, "`declare reduction` needs a name, types and a combiner")
                .help("write `(name: type: omp_out = ...)`");
            continue;
        }
        let of_clause = |name| site.clause(name).into_iter().flat_map(Clause::items).flat_map(|it| &it.parts);
        let combining =
            parts.get(2).into_iter().flat_map(|it| it.iter().copied()).chain(of_clause(ClauseName::Combiner));
        variables(body, combining.collect(), ["omp_in", "omp_out"], report);
        variables(body, of_clause(ClauseName::Initializer).collect(), ["omp_priv", "omp_orig"], report);
        // A block of C or C++ may declare it again, and is no region of its own.
        if body.is_fortran() {
            let key = (body.nodes[site.id].parent, spelling(parts[0]) + ":" + &spelling(parts[1]));
            if let Some(earlier) = seen.insert(key, site.directive.span.clone()) {
                report
                    .add(&arguments.span, "this reduction is declared already for this type")
                    .related(&earlier, "it is declared here");
            }
        }
    }
}

fn spelling(tokens: &[&Token]) -> String {
    tokens
        .iter()
        .map(|it| format!("{} {}", it.text, spelling(&it.inside.iter().collect::<Vec<_>>())))
        .collect()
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

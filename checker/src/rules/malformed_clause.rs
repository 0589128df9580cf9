use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "malformed-clause",
    severity: Severity::Error,
    summary: "A clause does not have the form that the specification gives it.",
    explanation: "Its brackets do not match, its list is empty, an argument is missing or too many, or a \
        `reduction` has no operator.",
    example: "
-#pragma omp parallel for reduction(s)
+#pragma omp parallel for reduction(+: s)
 for (i = 0; i < n; i++) s += a[i];
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let Some(leaf) = directive.leaves.last().filter(|_| site.is_known() && directive.cut_off_by.is_none())
    else {
        return;
    };
    let has_macro = directive.clauses.iter().any(|clause| clause.may_be_macro);
    if let Some(stray) = directive.stray.as_ref().filter(|_| !has_macro) {
        report
            .add(stray, format!("`{}` belongs to no clause", site.file().quote(stray)))
            .help("remove it, or check the brackets before it");
    }
    if directive.text.trim_end().ends_with(',') && !directive.is_expanded && directive.is_whole() {
        report
            .add(&(directive.span.end - 1..directive.span.end), "no clause follows this comma")
            .help("remove it, or continue the directive");
    }
    if !(directive.is_end || has_macro && directive.arguments.is_none()) {
        arguments(site, leaf.name, &directive.name_span, leaf.takes, directive.arguments.as_ref(), report);
    }
    for clause in &directive.clauses {
        match clause.spec {
            Some(spec) if takes(directive, clause) => {
                arguments(site, spec.name, &clause.name_span, spec.takes, clause.arguments.as_ref(), report)
            }
            _ => {}
        }
    }
}

fn arguments(
    site: Site,
    name: &str,
    name_span: &Span,
    takes: Takes,
    arguments: Option<&Arguments>,
    report: &mut Report,
) {
    let is_dependence = matches!(name, "depend" | "doacross");
    let example = if name.ends_with("reduction") {
        "+: sum"
    } else if is_dependence {
        "in: a"
    } else {
        "..."
    };
    let Some(Arguments { span, modifiers, items, is_balanced, extra_colon, .. }) = arguments else {
        if takes.presence == Presence::Required {
            report.add(name_span, format!("`{name}` needs an argument in brackets"));
        }
        return;
    };
    let is_source = |items: &[Item]| items.first().is_some_and(|item| item.word == "source");
    let may_be_macro = |item: &Item| {
        item.may_be_macro && item.tokens <= 1
            || item.expr.as_ref().is_some_and(|it| site.body.may_be_macro(it))
    };
    if !is_balanced {
        report.add(span, format!("the brackets of `{name}` do not match"));
    } else if takes.presence == Presence::Never {
        report.add(span, format!("`{name}` takes no argument"));
    } else if items.is_empty() && !(takes.items == Items::Free && takes.presence == Presence::Optional) {
        report
            .add(span, format!("the brackets of `{name}` are empty"))
            .help(format!("fill them, or remove `{name}`"));
    } else if let Some(colon) = extra_colon {
        report.add(colon, format!("`{name}` has no use for this `:`"));
    } else if takes.items == Items::Free || is_source(modifiers) || is_source(items) && is_dependence {
    } else if takes.layout == Layout::AlwaysBefore && modifiers.is_empty() && !items.iter().any(may_be_macro)
    {
        let what = if name.ends_with("reduction") { "an operator" } else { "a type" };
        report
            .add(span, format!("`{name}` needs {what} and a colon before its list"))
            .help(format!("as in `{name}({example})`"));
    } else if items.iter().chain(modifiers).any(|item| item.tokens == 0) {
        report
            .add(span, format!("an item of `{name}` is missing"))
            .help("remove the extra comma or colon, or fill the gap");
    } else if items.len() > takes.most && !site.file().quote(span).contains('<') {
        let most = if takes.most == 1 {
            "one argument".to_owned()
        } else {
            format!("at most {} arguments", takes.most)
        };
        report.add(&items[takes.most].span, format!("`{name}` takes {most}"));
    } else if let Some(extra) = items.first().and_then(|it| after_keyword(site, takes, it)) {
        report
            .add(&extra.span, format!("`{name}` has no use for this after `{}`", items[0].word))
            .help("remove it, or put a comma before it");
    } else {
        items.iter().filter(|item| !may_be_macro(item)).for_each(|it| item(site, name, takes, it, report));
    }
}

/// The 4 of `schedule(static 4)`.
fn after_keyword<'a>(site: Site, takes: Takes, item: &'a Item) -> Option<&'a Token> {
    let (Items::Keyword(words), [keyword, extra, ..]) = (takes.items, &item.parts[..]) else { return None };
    // Blanks mean nothing in fixed form, so `in out` is one word there.
    let is_fixed = matches!(site.file().language(), Language::Fortran(Form::Fixed { .. }));
    let may_be_one_word =
        is_fixed && words.iter().any(|it| it.starts_with(&format!("{}{}", keyword.text, extra.text)));
    (words.contains(&keyword.text) && !extra.may_be_macro && !may_be_one_word).then_some(extra)
}

fn item(site: Site, name: &str, takes: Takes, item: &Item, report: &mut Report) {
    let Some(expr) = &item.expr else { return };
    let text = site.file().quote(&item.span);
    match &expr.kind {
        ExprKind::Unknown(_) if is_unknown_common_block(site, item) => {
            report.add(&item.span, format!("no common block `{text}` is declared here"));
        }
        ExprKind::Integer(_) | ExprKind::Real(_) | ExprKind::Binary(..)
            if takes.items == Items::Variables && !site.body.is_doubtful(expr) =>
        {
            let origin = if item.is_expanded { "the macro " } else { "" };
            report.add(&item.span, format!("`{name}` lists variables, and {origin}`{text}` is none"));
        }
        ExprKind::Unknown(names)
            if !item.is_expanded && !names.iter().any(|it| site.body.may_be_macro(it)) =>
        {
            let is_fixed = matches!(site.file().language(), Language::Fortran(Form::Fixed { .. }));
            // A single name is unknown only where the code nests too deeply to be read.
            let is_row_of_names = item.tokens > 1 && names.len() == item.tokens;
            if is_row_of_names && !is_fixed && takes.items == Items::Variables {
                report.add(&item.span, format!("a comma is missing in `{text}`"));
            } else if !is_fixed && item.parts.windows(2).any(|pair| lacks_operator(site, pair)) {
                report.add(&item.span, format!("a comma or an operator is missing in `{text}`"));
            } else if item.tokens > 1
                && text.ends_with(['+', '-', '<', '=', '&', '|'])
                && !text.ends_with("++")
            {
                report.add(&item.span, format!("the expression `{text}` is not complete"));
            }
        }
        _ => {}
    }
}

/// `1 2`, or in Fortran `n 2` too. C has words that come before a number, such as `sizeof`.
fn lacks_operator(site: Site, pair: &[Token]) -> bool {
    let is_operand = |it: &Token| {
        it.kind == TokenKind::Number
            || it.kind == TokenKind::Word && site.body.is_fortran() && !it.may_be_macro
    };
    pair.iter().all(is_operand)
}

/// `/block/`, where no COMMON statement has that name.
fn is_unknown_common_block(site: Site, item: &Item) -> bool {
    let function = site.body.function;
    let [open, block, close] = &item.parts[..] else { return false };
    open.text == "/"
        && close.text == "/"
        && !block.may_be_macro
        && site.body.is_fortran()
        && !function.sees_hidden
        && function.kind != FunctionKind::Fragment
        && site
            .program()
            .symbols
            .iter()
            .all(|it| it.common_block.as_ref() != Some(&block.text) || !is_visible(site, it))
}

fn is_visible(site: Site, symbol: &Symbol) -> bool {
    symbol.scope.contains(&site.directive.span.start)
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "bad-keyword",
    severity: Severity::Error,
    summary: "A clause has a keyword or a modifier that it does not know.",
    explanation: "This covers schedule kinds, `default` kinds, map types, dependence types, and the words \
        before a colon.",
    example: "
-#pragma omp parallel for schedule(dinamic, 16)
+#pragma omp parallel for schedule(dynamic, 16)
 for (i = 0; i < n; i++) a[i] = 0;
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    for clause in directive.clauses.iter().filter(|clause| takes(directive, clause)) {
        let Some(spec) = clause.spec.map(|spec| spec.takes) else { continue };
        let mut demand = |item: &Item, word: &str, span: &Span, known: Vec<&str>, what: &str| {
            if word.is_empty()
                || item.may_be_macro
                || known.iter().any(|it| it.replace(' ', "") == word)
                || word.starts_with("ompx_")
            {
                return;
            }
            let finding =
                report.add(span, format!("`{}` is not {what} of `{}`", site.file().quote(span), clause.name));
            match nearest(word, known.iter().copied()) {
                Some(meant) => {
                    let is_sure = !item.is_expanded
                        && item.tokens == 1
                        && fixes::is_sure_guess(word, meant, known.iter().copied());
                    finding
                        .help(format!("did you mean `{meant}`?"))
                        .fix(site.file().replace(span, meant).filter(|_| is_sure))
                }
                None => finding.help(format!(
                    "here it takes {}",
                    either(&known.iter().map(|it| format!("`{it}`")).collect::<Vec<_>>())
                )),
            };
        };
        if let (Items::Keyword(words), Some(item)) = (spec.items, clause.items().first()) {
            demand(item, &item.word, &item.span, words.iter().collect(), "a keyword");
        }
        for (at, item) in clause.modifiers().iter().enumerate() {
            let known = match clause.name.as_str() {
                "if" => directive.leaves.iter().map(|leaf| leaf.name).collect(),
                _ if !site.is_acc() && directive.has(&item.word) => continue,
                "reduction" if at + 1 < clause.modifiers().len() => {
                    vec!["inscan", "task", "default", "original"]
                }
                "depend" => spec
                    .modifiers
                    .iter()
                    .filter(|it| matches!(*it, "source" | "sink") == directive.is(LeafName::Ordered))
                    .collect(),
                _ if spec.modifiers.contains("*") => continue,
                _ => spec.modifiers.iter().collect(),
            };
            demand(item, &item.word, &item.span, known, "a modifier");
        }
        for (item, (label, span)) in
            clause.items().iter().filter_map(|item| Some((item, item.label.as_ref()?)))
        {
            demand(item, label, span, spec.modifiers.iter().collect(), "a label");
        }
    }
}

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "unknown-directive",
    severity: Severity::Error,
    summary: "A directive's name is not in the specification.",
    explanation: "Compilers reject it, or ignore it with a warning that is easy to miss. The usual causes \
        are a slip of the keys, an underscore for a blank, and the other language's word for a loop.",
    example: "
-#pragma omp paralel for
+#pragma omp parallel for
 for (i = 0; i < n; i++) a[i] = 0;
",
    check: Check::Directive(check),
};

fn check(site: Site, directive: &Directive, report: &mut Report) {
    let Some(misspelling) = directive.misspelling.as_ref().filter(|it| !it.may_be_macro) else { return };
    let (file, written) = (site.file(), &misspelling.written);
    if written.starts_with("ompx") || written.is_empty() && file.language().is_fortran() {
        return;
    }
    let title = directive.model.title();
    let finding = match written.as_str() {
        "" => report.add(&directive.span, format!("this {title} directive has no name")),
        _ => report.add(&directive.name_span, format!("`{written}` is not an {title} directive")),
    };
    if !directive.leaves.is_empty() {
        let name = format!("{}{}", if directive.is_end { "end " } else { "" }, directive.name());
        finding
            .help(format!("did you mean `{name}`?"))
            .fix(file.replace(&directive.name_span, &name).filter(|_| !directive.is_expanded));
    } else if directive
        .model
        .other()
        .leaves()
        .iter()
        .any(|leaf| leaf.name.split(' ').next() == written.split(' ').next())
    {
        let other = directive.model.other();
        finding.help(format!("it belongs to {}, whose sentinel is `{}`", other.title(), other.sentinel()));
    }
}

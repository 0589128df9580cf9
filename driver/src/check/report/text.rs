//! Findings with their source lines, for a terminal.

use accinst_checker::{Finding, Severity};
use accinst_grammars::Span;
use accinst_profile::report::{plural, printable};
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::{Locator, Outcome};

pub fn text(outcome: &Outcome, has_colour: bool) -> String {
    let renderer = if has_colour { Renderer::styled() } else { Renderer::plain() };
    let mut output = String::new();
    for file in &outcome.files {
        let locator = Locator::new(file);
        for finding in &file.findings {
            output += &(render(&renderer, &locator, finding) + "\n\n");
        }
    }
    output
}

fn render(renderer: &Renderer, locator: &Locator, finding: &Finding) -> String {
    let (source, lines) = (&locator.file.source, &locator.lines);
    let spans = || std::iter::once(&finding.span).chain(finding.related.iter().map(|related| &related.span));
    let start = lines.line_start(spans().map(|span| span.start).min().unwrap_or(0)).max(source.start());
    let last = spans().map(|span| span.end).max().unwrap_or(0).max(start);
    let end = last + source.text()[last..].iter().take_while(|&&byte| byte != b'\n').count();
    let decoded = |end: usize| String::from_utf8_lossy(&source.text()[start..end.max(start)]);
    let in_excerpt = |span: &Span| decoded(span.start).len()..decoded(span.end).len();
    let excerpt = decoded(end);
    let snippet = Snippet::source(excerpt.trim_end_matches('\r'))
        .path(printable(&locator.file.path.to_string_lossy()))
        .line_start(lines.line(start))
        .annotation(AnnotationKind::Primary.span(in_excerpt(&finding.span)))
        .annotations(
            finding
                .related
                .iter()
                .map(|it| AnnotationKind::Context.span(in_excerpt(&it.span)).label(printable(&it.message))),
        );
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Hint => Level::NOTE.with_name("hint"),
    };
    let group = level.primary_title(printable(&finding.message)).id(finding.rule).element(snippet);
    renderer.render(&[group.elements(finding.help.iter().map(|help| Level::HELP.message(printable(help))))])
}

/// The counts, and what to do next.
pub fn summary(outcome: &Outcome) -> String {
    let findings = || outcome.files.iter().flat_map(|file| &file.findings);
    let files = plural(outcome.files_read, "file");
    let fixed =
        (outcome.fixes_applied > 0).then(|| format!("Fixed {}. ", plural(outcome.fixes_applied, "finding")));
    if outcome.files_read == 0 {
        return "No file was checked.".to_owned();
    }
    let Some(first) = findings().max_by_key(|finding| finding.severity) else {
        return format!("{}No findings in {files}.", fixed.unwrap_or_default());
    };
    let [errors, warnings, hints] =
        [Severity::Error, Severity::Warning, Severity::Hint].map(|it| plural(outcome.count(it), it.name()));
    let fixes =
        |is_safe| findings().filter(|it| it.fix.as_ref().is_some_and(|fix| fix.is_safe == is_safe)).count();
    let offer = match (fixes(true), fixes(false)) {
        (0, 0) => String::new(),
        (safe, 0) => format!(" --fix mends {safe}."),
        (0, other) => format!(" --fix --unsafe-fixes applies {}.", plural(other, "suggestion")),
        (safe, other) => format!(" --fix mends {safe}, and with --unsafe-fixes {other} more."),
    };
    format!(
        "{}{errors}, {warnings} and {hints} in {files}.{offer}\nFor more on a rule, try `accinst explain {}`.",
        fixed.unwrap_or_default(),
        first.rule
    )
}

//! Findings with their source lines, for a terminal.

use accinst_checker::{Finding, Severity};
use accinst_grammars::Span;
use accinst_profile::report::{plural, printable};
use annotate_snippets::{Annotation, AnnotationKind, Element, Level, Origin, Renderer, Snippet};

use super::{Locator, Locators, Outcome, Place, next_boundary};

/// Rendering takes time in proportion to all the text between a finding's places, though little of it is
/// shown. When that is more bytes than this, each place gets an excerpt of its own.
const LONGEST_EXCERPT: usize = 4096;
/// How many bytes of a line such an excerpt shows before its place, and from there on.
const SHOWN_BEFORE: usize = 60;
const SHOWN_AFTER: usize = 140;

/// A place of a finding, with its message unless it is the main one.
type Mark<'a> = (&'a Span, Option<&'a str>);

pub fn text(outcome: &Outcome, has_colour: bool) -> String {
    let renderer = if has_colour { Renderer::styled() } else { Renderer::plain() };
    let (mut output, others) = (String::new(), Locators::new(outcome));
    for file in &outcome.files {
        let locator = Locator::new(file);
        for finding in &file.findings {
            output += &(render(&renderer, &locator, &others, finding) + "\n\n");
        }
    }
    output
}

fn render<'a>(renderer: &Renderer, own: &Locator<'a>, others: &Locators<'a>, finding: &Finding) -> String {
    let mut files: Vec<(&Locator, Vec<Mark>)> = vec![(own, vec![(&finding.span, None)])];
    for related in &finding.related {
        let (locator, mark) = (others.of(related, own), (&related.span, Some(related.message.as_str())));
        match files.iter_mut().find(|(known, _)| std::ptr::eq(*known, locator)) {
            Some((_, marks)) => marks.push(mark),
            None => files.push((locator, vec![mark])),
        }
    }
    let (mut elements, mut has_origins): (Vec<Element>, _) = (Vec::new(), false);
    for (locator, marks) in files {
        let path = printable(&locator.file.path.to_string_lossy());
        if let Some(lines) = lines_around(locator, &marks) {
            elements.push(excerpt(locator, lines, &marks).path(path).into());
            continue;
        }
        has_origins = true;
        // An excerpt that starts inside a line would count its column from there.
        for mark in marks {
            let Place { line, column, .. } = locator.place(mark.0);
            elements.push(Origin::path(path.clone()).line(line).char_column(column).into());
            elements.push(excerpt(locator, part_of_line(locator, mark.0.start), &[mark]).into());
        }
    }
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Hint => Level::NOTE.with_name("hint"),
    };
    let group = level.primary_title(printable(&finding.message)).id(finding.rule).elements(elements);
    let help = finding.help.iter().map(|help| Level::HELP.message(printable(help)));
    let rendered = renderer.render(&[group.elements(help)]);
    // An excerpt with no path of its own gets an empty heading.
    let is_empty_heading =
        |line: &&str| line.contains(":::") && strip_ansi_escapes::strip_str(line).trim() == ":::";
    match has_origins {
        true => rendered.lines().filter(|line| !is_empty_heading(line)).collect::<Vec<_>>().join("\n"),
        false => rendered,
    }
}

/// The whole lines from the first mark to the last, if they are short enough.
fn lines_around(locator: &Locator, marks: &[Mark]) -> Option<Span> {
    let start = locator.line_start(marks.iter().map(|(span, _)| span.start).min()?);
    let last = marks.iter().map(|(span, _)| span.end).max()?.max(start);
    let end = line_end(locator.file.source.text(), last, LONGEST_EXCERPT + 1);
    (end - start <= LONGEST_EXCERPT).then_some(start..end)
}

fn part_of_line(locator: &Locator, offset: usize) -> Span {
    let text = locator.file.source.text();
    let start = next_boundary(text, offset.saturating_sub(SHOWN_BEFORE)).max(locator.line_start(offset));
    start..next_boundary(text, line_end(text, offset.max(start), SHOWN_AFTER))
}

fn line_end(text: &[u8], offset: usize, most_bytes: usize) -> usize {
    offset + text[offset..].iter().take(most_bytes).take_while(|&&byte| byte != b'\n').count()
}

fn excerpt<'a>(locator: &Locator, shown: Span, marks: &[Mark]) -> Snippet<'a, Annotation<'a>> {
    let text = locator.file.source.text();
    let decoded = |end: usize| String::from_utf8_lossy(&text[shown.start..end.clamp(shown.start, shown.end)]);
    let source = decoded(shown.end).trim_end_matches('\r').to_owned();
    let length = source.len();
    let annotation = |(span, message): &Mark| {
        let within = decoded(span.start).len().min(length)..decoded(span.end).len().min(length);
        match message {
            Some(message) => AnnotationKind::Context.span(within).label(printable(message)),
            None => AnnotationKind::Primary.span(within),
        }
    };
    Snippet::source(source)
        .line_start(locator.lines.line(shown.start))
        .annotations(marks.iter().map(annotation))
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
        "{}{errors}, {warnings} and {hints} in {files}.{offer}\n\
            For more on a rule, try `accinst explain {}`.",
        fixed.unwrap_or_default(),
        first.rule
    )
}

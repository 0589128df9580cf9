//! The page of a run of `accview verify`: its findings, what a GPU would move, and the source.

use std::collections::BTreeMap;
use std::path::Path;

use maud::{Markup, html};

use super::html::document;
use crate::report::{self, simulated};
use crate::verification::{Directive, Finding, Place, Verification};
use crate::{Profile, sources};

pub(super) fn page(run: &Path, profile: &Profile) -> String {
    let (command, mut texts) = (profile.info.command.join(" "), sources::saved(run));
    let page = profile.verification.as_deref().map(|verification| {
        let with_text = |file| Some((file, profile.compiled_text(file, texts.remove(file))?));
        Page { verification, files: verification.files().into_iter().filter_map(with_text).collect() }
    });
    let body = html! {
        h1 { (command) }
        p { (report::headline(profile)) }
        @for note in report::notes(profile) { p.note { (note) } }
        @for it in &profile.info.skipped {
            p.note { "skipped: " (it.file) ":" (it.line) ": " (it.directive) ": " (it.reason) }
        }
        @if let Some(page) = page { (page.sections()) }
        @if let [heading, facts @ ..] = &report::provenance::lines(profile)[..] {
            h2 { (heading) }
            pre { (facts.join("\n")) }
        }
    };
    document(&format!("Verification of {command}"), body)
}

struct Page<'a> {
    verification: &'a Verification,
    /// Those whose text is known.
    files: BTreeMap<&'a str, String>,
}

impl Page<'_> {
    fn sections(&self) -> Markup {
        let verification = self.verification;
        html! {
            h2 { "Findings" }
            p { (simulated::findings_line(verification)) }
            div #findings { @for finding in &verification.findings { (self.finding(finding)) } }
            h2 { "Directives reached" }
            p { (simulated::reach_line(verification)) }
            ul #unreached {
                @for it in verification.unreached() {
                    li { a href=[self.link_to(it)] { (simulated::label(it)) } }
                }
            }
            h2 { (simulated::TRAFFIC_TITLE) }
            (self.traffic())
            @for line in simulated::totals(verification) { p { (line) } }
            h2 { "Source" }
            @for (number, (file, text)) in self.files.iter().enumerate() { (self.source(number, file, text)) }
        }
    }

    fn link(&self, file: &str, line: u64) -> Option<String> {
        Some(format!("#f{}-{line}", self.files.keys().position(|it| *it == file)?))
    }

    fn link_to(&self, directive: &Directive) -> Option<String> {
        self.link(directive.file.as_ref()?, directive.line?)
    }

    fn finding(&self, finding: &Finding) -> Markup {
        html! {
            div.found.hint[finding.severity == "hint"] {
                p { b { (finding.severity) } ": " (finding.message) " " span.faint { (finding.rule) } }
                (self.excerpt(&finding.place, ""))
                @for it in &finding.related { (self.excerpt(&it.place, &it.message)) }
                @if let Some(help) = &finding.help { p { b { "help" } ": " (help) } }
            }
        }
    }

    /// The first line of a place, with the place marked.
    fn excerpt(&self, place: &Place, message: &str) -> Markup {
        let text = self.files.get(place.file.as_str());
        let line = text.and_then(|text| lines_of(text).nth(place.line.saturating_sub(1)));
        html! {
            div {
                a href=[self.link(&place.file, place.line as u64)] { (place.file) ":" (place.line) }
                " " (message)
            }
            @if let Some([before, marked, after]) = line.map(|line| split_at_place(line, place)) {
                pre { (before.trim_start()) mark { (marked) } (after) }
            }
        }
    }

    fn traffic(&self) -> Markup {
        let arrays = self.verification.arrays();
        let most = arrays.first().map_or(1, |(_, array)| array.both_ways().bytes.max(1));
        html! {
            @if !arrays.is_empty() { table #traffic {
                thead { tr {
                    th {}
                    @for heading in simulated::TRAFFIC_HEADINGS { th.figure { (heading) } }
                    @for heading in ["array", "directive", "function", "place"] { th { (heading) } }
                } }
                tbody { @for (directive, array) in arrays { tr {
                    @let part = array.both_ways().bytes as f64 / most as f64;
                    td.bar { div style=(format!("width:{}", report::percent(part))) {} }
                    @for figure in simulated::traffic_figures(array) { td.figure { (figure) } }
                    td { (simulated::array_name(array)) }
                    td { (directive.directive) }
                    td { (directive.function.as_deref().unwrap_or_default()) }
                    td { a href=[self.link_to(directive)] { (simulated::place(directive)) } }
                } } }
            } }
        }
    }

    fn source(&self, number: usize, file: &str, text: &str) -> Markup {
        let Verification { findings, directives, .. } = self.verification;
        let findings: Vec<_> = findings.iter().filter(|it| it.place.file == file).collect();
        let mut on_line: BTreeMap<u64, Vec<&Directive>> = BTreeMap::new();
        for directive in directives.iter().filter(|it| it.file.as_deref() == Some(file)) {
            on_line.entry(directive.line.unwrap_or(0)).or_default().push(directive);
        }
        html! {
            details open[!findings.is_empty()] {
                summary { (file) }
                div.source { @for (line, code) in (1..).zip(lines_of(text)) {
                    @let directives = on_line.get(&line);
                    div.timed[directives.is_some()] #(format!("f{number}-{line}")) {
                        b { (directives.map(|it| gutter(it)).unwrap_or_default()) } i { (line) } (code)
                    }
                    @for it in findings.iter().filter(|it| it.place.line as u64 == line) {
                        div.finding { b {} i {} (it.message) " (" (it.rule) ")" }
                    }
                } }
            }
        }
    }
}

fn gutter(directives: &[&Directive]) -> String {
    if directives.iter().all(|it| it.calls == 0) {
        return "unreached".to_owned();
    }
    simulated::amount(directives.iter().map(|it| it.both_ways().bytes).fold(0, u64::saturating_add))
}

fn lines_of(text: &str) -> std::str::Lines<'_> {
    text.trim_start_matches('\u{feff}').lines()
}

/// What a place's first line has before it, in it, and after it.
fn split_at_place<'a>(line: &'a str, place: &Place) -> [&'a str; 3] {
    let offset =
        |column: usize| line.char_indices().nth(column.saturating_sub(1)).map_or(line.len(), |(at, _)| at);
    let start = offset(place.column);
    let end = if place.end_line > place.line { line.len() } else { offset(place.end_column).max(start) };
    [&line[..start], &line[start..end], &line[end..]]
}

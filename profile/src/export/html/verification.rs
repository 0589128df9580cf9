//! The page of a run of `accview verify`: its findings, what a GPU would move, and the source.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use maud::{Markup, html};

use super::document::{Section, document};
use super::listing::{Annotations, finding_note, listing};
use super::sources::Sources;
use super::summary::{self, card};
use super::table::{Cell, table};
use super::text::{badge, class_of, notes, prose};
use crate::Profile;
use crate::report::{self, plural, printable, simulated};
use crate::verification::{Array, Directive, Finding, Place, Verification};

/// The gravest first.
const SEVERITIES: [&str; 3] = ["error", "warning", "hint"];

pub(crate) fn page(run: &Path, profile: &Profile) -> String {
    let verification = profile.verification.as_deref();
    let sources = &Sources::read(run, profile, &verification.map(Verification::files).unwrap_or_default());
    let page = verification.map(|verification| Page { verification, sources });
    let overview = html! {
        (summary::warning_if_unfinished(profile))
        @if let Some(page) = &page { (page.overview()) }
        (notes(&report::notes(profile)))
    };
    let sections = [
        Some(Section::new("Summary", overview)),
        page.as_ref().and_then(Page::findings),
        page.as_ref().and_then(Page::unreached),
        page.as_ref().and_then(Page::traffic),
        summary::skipped(profile, sources),
        summary::provenance(profile),
        page.as_ref().and_then(Page::source),
    ];
    let sections: Vec<Section> = sections.into_iter().flatten().collect();
    document("Verification", &profile.info.command, &report::headline(profile), &sections)
}

struct Page<'a> {
    verification: &'a Verification,
    sources: &'a Sources<'a>,
}

impl Page<'_> {
    fn overview(&self) -> Markup {
        let verification = self.verification;
        let (reached, all) = verification.reach();
        let kinds = ["Errors", "Warnings", "Hints"].into_iter().zip(SEVERITIES);
        html! {
            dl.cards {
                @for (name, severity) in kinds {
                    @let number = verification.count(severity);
                    div class=[(number > 0).then_some(severity)] { dt { (name) } dd { strong { (number) } } }
                }
                (card("Directives reached", &format!("{reached} of {all}"), ""))
            }
            @if verification.findings.is_empty() { p { (simulated::findings_line(verification)) } }
            (notes(&simulated::totals(verification)))
        }
    }

    fn findings(&self) -> Option<Section> {
        let mut findings: Vec<&Finding> = self.verification.findings.iter().collect();
        findings.sort_by_key(|finding| SEVERITIES.iter().position(|&it| it == finding.severity));
        let list = html! { @for finding in findings { (self.finding(finding)) } };
        Section::with_legend("Findings", &simulated::findings_line(self.verification), list)
    }

    fn finding(&self, finding: &Finding) -> Markup {
        html! { article.finding.(class_of(&finding.severity)) {
            h3 { (badge(&finding.severity)) (prose(&finding.message)) " " span.rule { (finding.rule) } }
            (self.excerpt(&finding.place, ""))
            @for it in &finding.related { (self.excerpt(&it.place, &it.message)) }
            @if let Some(help) = &finding.help { p { strong { "What to do: " } (prose(help)) } }
        } }
    }

    /// The first line of a place, with the place marked.
    fn excerpt(&self, place: &Place, message: &str) -> Markup {
        let (file, line) = (place.file.as_str(), place.line as u64);
        html! {
            p { (self.sources.place(&format!("{file}:{line}"), Some(file), Some(line))) " " (prose(message)) }
            @if let Some(code) = self.sources.code(file, line) {
                @let [before, marked, after] = split_at_place(code, place);
                pre { (before.trim_start()) mark { (marked) } (after) }
            }
        }
    }

    fn subject(&self, directive: &Directive) -> Cell {
        let place =
            self.sources.place(&simulated::place(directive), directive.file.as_deref(), directive.line);
        let description = html! {
            (printable(&directive.directive))
            @if let Some(name) = &directive.function { ", in " (printable(name)) }
        };
        Cell::subject(place, description)
    }

    fn unreached(&self) -> Option<Section> {
        let rows = self.verification.unreached().map(|directive| vec![self.subject(directive)]);
        Section::with_legend(
            "Not reached",
            &simulated::reach_line(self.verification),
            table(&["directive"], rows),
        )
    }

    fn traffic(&self) -> Option<Section> {
        let arrays = self.verification.arrays();
        let most = arrays.first().map_or(1, |(_, array)| array.both_ways().bytes.max(1));
        let amount = |number: u64| Cell::worded(&simulated::amount(number), Some(number as f64));
        let row = |(directive, array): (&Directive, &Array)| {
            let both = array.both_ways();
            vec![
                self.subject(directive),
                Cell::markup(html! { code.name { (printable(simulated::array_name(array))) } }),
                amount(both.bytes).with_bar(both.bytes as f64 / most as f64),
                amount(array.to_device.bytes),
                amount(array.from_device.bytes),
                amount(both.needless_bytes),
                Cell::count(both.transfers),
            ]
        };
        let headings = [&["directive", "array", "both ways"], &simulated::TRAFFIC_HEADINGS[..]].concat();
        let legend = format!("{}. {}", simulated::TRAFFIC_TITLE, simulated::NEEDLESS_LEGEND);
        Section::with_legend("Transfers", &legend, table(&headings, arrays.into_iter().map(row)))
    }

    fn source(&self) -> Option<Section> {
        let findings_in =
            |file: &str| self.verification.findings.iter().filter(|it| it.place.file == file).count();
        let mut files = Vec::from_iter(self.verification.files().into_iter().map(|it| (it, findings_in(it))));
        files.sort_by_key(|&(_, findings)| Reverse(findings));
        let listings = html! { @for (file, findings) in files {
            @let gist = if findings > 0 { plural(findings, "finding") } else { String::new() };
            (listing(file, &gist, self.sources.file(file), &self.annotations(file), findings > 0))
        } };
        Section::with_legend("Source", "The margin has the bytes that each directive would move.", listings)
    }

    fn annotations(&self, file: &str) -> Annotations {
        let Verification { findings, directives, .. } = self.verification;
        let mut on_line: BTreeMap<u64, Vec<&Directive>> = BTreeMap::new();
        for directive in directives.iter().filter(|it| it.file.as_deref() == Some(file)) {
            on_line.entry(directive.line.unwrap_or(0)).or_default().push(directive);
        }
        let mut all = Annotations::new();
        for (line, directives) in on_line {
            let it = all.entry(line).or_default();
            (it.class, it.margin) = (Some("timed"), margin(&directives));
        }
        for finding in findings.iter().filter(|it| it.place.file == file) {
            let note = finding_note(&finding.severity, &finding.message, &finding.rule);
            all.entry(finding.place.line as u64).or_default().notes.push(note);
        }
        all
    }
}

fn margin(directives: &[&Directive]) -> String {
    if directives.iter().all(|it| it.calls == 0) {
        return "unreached".to_owned();
    }
    simulated::amount(directives.iter().map(|it| it.both_ways().bytes).fold(0, u64::saturating_add))
}

/// What a place's first line has before it, in it, and after it.
fn split_at_place<'a>(line: &'a str, place: &Place) -> [&'a str; 3] {
    let offset =
        |column: usize| line.char_indices().nth(column.saturating_sub(1)).map_or(line.len(), |(at, _)| at);
    let start = offset(place.column);
    let end = if place.end_line > place.line { line.len() } else { offset(place.end_column).max(start) };
    [&line[..start], &line[start..end], &line[end..]]
}

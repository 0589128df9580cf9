//! One page with the table, the advice, a flame graph and the source. It has no script, and loads nothing.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::advice::advise;
use crate::report::{self, count, duration, percent, time_of, title};
use crate::{Profile, Region, sources};

pub(super) fn page(run: &Path, profile: &Profile) -> String {
    let (command, advice) = (profile.info.command.join(" "), advise(profile));
    let remarks = [report::ranks_line, report::tasks_line, report::overhead_line]
        .into_iter()
        .filter_map(|line| line(profile));
    let mut texts = sources::saved(run);
    let mut files: BTreeMap<&str, Option<String>> = BTreeMap::new();
    for file in profile.regions.iter().filter_map(|region| region.file.as_deref()) {
        files.entry(file).or_insert_with(|| profile.compiled_text(file, texts.remove(file)));
    }
    let page = Page { profile, files };
    let body = html! {
        h1 { (command) }
        p { (report::headline(profile)) }
        @for note in report::notes(profile).into_iter().chain(remarks) { p.note { (note) } }
        @if !advice.is_empty() {
            h2 { "Advice" }
            ol #advice {
                @for it in &advice {
                    li {
                        @if let Some(index) = it.region { (page.place(&profile.regions[index])) ": " }
                        (it.text())
                    }
                }
            }
        }
        h2 { "Regions" }
        (page.table())
        h2 { "Flame graph" }
        p.faint { "A tile is as wide as its busiest thread's inclusive time, and links to its source." }
        div #flame { (page.tiles(0..profile.calls.len(), profile.measured_s())) }
        @for lines in report::sections(profile).iter().filter(|lines| !lines.is_empty()) {
            h2 { (lines[0]) }
            pre { (lines[1..].join("\n")) }
        }
        @if !profile.info.skipped.is_empty() {
            h2 { "Skipped regions" }
            ul {
                @for it in &profile.info.skipped {
                    li { (it.file) ":" (it.line) ": " (it.directive) ": " (it.reason) }
                }
            }
        }
        h2 { "Source" }
        @for (number, (file, text)) in page.files.iter().enumerate() {
            (page.source(number, file, text.as_deref()))
        }
    };
    document(&format!("Profile of {command}"), body)
}

pub(super) fn document(title: &str, body: Markup) -> String {
    let head = html! {
        meta charset="utf-8";
        meta name="viewport" content="width=device-width";
        meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
        title { (title) }
        style { (PreEscaped(include_str!("page.css"))) }
    };
    html! { (DOCTYPE) html lang="en" { head { (head) } body { (body) } } }.0 + "\n"
}

struct Page<'a> {
    profile: &'a Profile,
    /// With their text, if it is known.
    files: BTreeMap<&'a str, Option<String>>,
}

impl Page<'_> {
    fn link(&self, region: &Region) -> Option<String> {
        let number = self
            .files
            .iter()
            .position(|(file, text)| Some(*file) == region.file.as_deref() && text.is_some())?;
        Some(format!("#f{number}-{}", region.line?))
    }

    fn place(&self, region: &Region) -> Markup {
        html! { a href=[self.link(region)] { (region.place()) } }
    }

    fn table(&self) -> Markup {
        let known = |text: Option<String>| html! { td.figure { (text.as_deref().unwrap_or("-")) } };
        html! {
            table #regions {
                thead { tr {
                    th.figure { "share" } th {}
                    @for heading in ["exclusive", "inclusive", "calls", "imbalance"] {
                        th.figure { (heading) }
                    }
                    @for heading in ["directive", "function", "place"] { th { (heading) } }
                } }
                tbody { @for region in &self.profile.regions { tr {
                    @let share = self.profile.share(region);
                    (known(share.map(percent)))
                    td.bar { div style=(format!("width:{}", percent(share.unwrap_or(0.0)))) {} }
                    (known(region.times.map(|times| time_of(region, times.exclusive))))
                    (known(region.times.map(|times| time_of(region, times.inclusive))))
                    (known(Some(count(region.calls))))
                    (known(region.imbalance.map(percent)))
                    td { (title(region)) }
                    td { (region.function.as_deref().unwrap_or_default()) }
                    td { (self.place(region)) }
                } } }
            }
            p.faint {
                "Times are sums over threads; share is the busiest thread's exclusive time, "
                "and - was not measured."
            }
        }
    }

    /// The calls at the top of a range, in a row that stands for so many seconds.
    fn tiles(&self, range: std::ops::Range<usize>, seconds: f64) -> Markup {
        let (profile, calls) = (self.profile, &self.profile.calls);
        // Deeper tiles could not be read, and a damaged file must not exhaust the stack.
        let row: Vec<usize> = range
            .clone()
            .filter(|&at| calls[at].depth == calls[range.start].depth && calls[at].depth < 64)
            .collect();
        let seconds = seconds.max(row.iter().map(|&at| calls[at].inclusive).sum()).max(1e-12);
        html! {
            @for at in row {
                @let (call, region) = (calls[at], &profile.regions[calls[at].region]);
                @let tip = format!("{}: {}, {} calls", region.label(), duration(call.inclusive), count(call.calls));
                div.call style=(format!("width:{:.3}%", 100.0 * call.inclusive / seconds)) {
                    a href=[self.link(region)] title=(tip)
                        style=(format!("--hue:{}", call.region * 47 % 360)) {
                        (region.label())
                    }
                    div { (self.tiles(profile.calls_inside(at), call.inclusive)) }
                }
            }
        }
    }

    fn source(&self, number: usize, file: &str, text: Option<&str>) -> Markup {
        let profile = self.profile;
        let Some(text) = text else {
            return html! {
                p.faint { (file) " is not shown, because the text that was compiled is not at hand." }
            };
        };
        let own = profile.regions.iter().rev().filter(|region| region.file.as_deref() == Some(file));
        let timed: HashMap<u64, &Region> = own.filter_map(|region| Some((region.line?, region))).collect();
        let findings: Vec<_> =
            profile.directives.iter().filter(|it| it.file == file).flat_map(|it| &it.findings).collect();
        let is_hottest = profile.regions[0].file.as_deref() == Some(file);
        html! {
            details open[is_hottest] {
                summary { (file) }
                div.source { @for (line, code) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
                    @if let Some(region) = timed.get(&line) {
                        div.timed #(format!("f{number}-{line}"))
                            title=(report::details(profile, region).join("\n")) {
                            b { (region.times.map_or("-".to_owned(), |times| time_of(region, times.exclusive))) }
                            i { (line) } (code)
                        }
                    } @else { div { b {} i { (line) } (code) } }
                    @for it in findings.iter().filter(|it| it.line == line) {
                        div.finding { b {} i {} (it.message) " (" (it.rule) ")" }
                    }
                } }
            }
        }
    }
}

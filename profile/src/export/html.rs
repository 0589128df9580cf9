//! One page with the table, the advice, a flame graph and the source. It has no script, and loads nothing.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::account::{Account, Part};
use crate::advice::advise;
use crate::flame::{Flame, Subject};
use crate::report::{self, count, duration, percent, time_of, title, whole_run};
use crate::{Profile, Region, sources};

pub(super) fn page(run: &Path, profile: &Profile) -> String {
    let (command, advice) = (profile.info.command.join(" "), advise(profile));
    let remarks = [report::ranks_line, report::tasks_line, report::memory_line, report::overhead_line]
        .into_iter()
        .filter_map(|line| line(profile));
    let mut texts = sources::saved(run);
    let mut files: BTreeMap<&str, Option<String>> = BTreeMap::new();
    for file in profile
        .regions
        .iter()
        .filter_map(|region| region.file.as_deref())
        .chain(profile.files_with_hot_lines())
    {
        files.entry(file).or_insert_with(|| profile.compiled_text(file, texts.remove(file)));
    }
    let page = Page { profile, files, flame: profile.flame() };
    let body = html! {
        h1 { (command) }
        p { (report::headline(profile)) }
        @if let Some(account) = &profile.account { (time_bar(account)) }
        @if let Some(line) = whole_run::efficiency_line(profile) { p #efficiency { (line) } }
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
        @if !profile.regions.is_empty() {
            h2 { "Regions" }
            (page.table())
        }
        h2 { "Flame graph" }
        p.faint {
            "A tile is as wide as what it takes of the run's time, and links to its source."
            @if page.flame.is_sampled { " The times of functions are estimates." }
        }
        div #flame { (page.tiles(0..page.flame.tiles.len(), profile.measured_s())) }
        (super::roofline_plot::markup(profile, |it| page.link(it.file.as_deref().zip(it.line))))
        @if let [heading, lines @ ..] = &report::vectorisation::section(profile)[..] {
            h2 { (heading) }
            pre { (lines.join("\n")) }
        }
        @let tables = whole_run::tables(profile, true).into_iter().chain(report::sections(profile));
        @let tables = tables.chain([report::provenance::lines(profile)]);
        @for lines in tables.filter(|lines| !lines.is_empty()) {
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

fn time_bar(account: &Account) -> Markup {
    let class = |part: Part| format!("part-{}", part as usize);
    html! {
        div #time { @for (part, share) in whole_run::shares(account) {
            div class=(class(part)) style=(format!("width:{}", percent(share))) title=(part.name()) {}
        } }
        ul #parts { @for (part, share) in whole_run::shares(account) {
            li {
                span class=(class(part)) {}
                (part.name()) " " (percent(share)) " (" (duration(account.parts[part])) ")"
            }
        } }
    }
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
    flame: Flame,
}

impl Page<'_> {
    fn link(&self, place: Option<(&str, u64)>) -> Option<String> {
        let (wanted, line) = place?;
        let number = self.files.iter().position(|(file, text)| *file == wanted && text.is_some())?;
        Some(format!("#f{number}-{line}"))
    }

    fn place(&self, region: &Region) -> Markup {
        html! { a href=[self.link(region.file.as_deref().zip(region.line))] { (region.place()) } }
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

    /// The tiles at the top of a range, in a row that stands for so many seconds.
    fn tiles(&self, range: std::ops::Range<usize>, seconds: f64) -> Markup {
        /// Deeper tiles could not be read, and a damaged file must not exhaust the stack.
        const DEEPEST: usize = 64;
        /// A function with less of the run is under a pixel wide.
        const NARROWEST: f64 = 0.0005;
        let (profile, tiles) = (self.profile, &self.flame.tiles);
        let is_shown = |&at: &usize| {
            let is_wide = profile.part(tiles[at].seconds) >= Some(NARROWEST);
            tiles[at].depth < DEEPEST && (is_wide || !matches!(tiles[at].subject, Subject::Function(_)))
        };
        let row: Vec<usize> =
            range.clone().filter(|&at| tiles[at].depth == tiles[range.start].depth).collect();
        let seconds = seconds.max(row.iter().map(|&at| tiles[at].seconds).sum()).max(1e-12);
        html! {
            @for at in row.into_iter().filter(is_shown) {
                @let (tile, label) = (tiles[at], profile.label_of(tiles[at].subject));
                @let (class, hue) = match tile.subject {
                    Subject::Region(index) => ("region", index * 47 % 360),
                    Subject::Mpi(_) => ("region", 280),
                    Subject::Function(index) => ("function", 20 + index * 7 % 30),
                };
                div.call style=(format!("width:{:.3}%", 100.0 * tile.seconds / seconds)) {
                    a class=(class) href=[self.link(profile.line_of(tile.subject))]
                        title=(format!("{label}: {}", self.flame.describe(at)))
                        style=(format!("--hue:{hue}")) {
                        (label)
                    }
                    div { (self.tiles(self.flame.inside(at), tile.seconds)) }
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
        let marks = profile.marks_in(file);
        let hottest_line =
            profile.sampled.as_ref().and_then(|it| it.lines.first()).map(|it| it.file.as_str());
        let is_hottest = profile.regions.first().map_or(hottest_line, |it| it.file.as_deref()) == Some(file);
        let functions =
            profile.sampled.iter().flat_map(|it| &it.functions).filter(|it| it.file.as_deref() == Some(file));
        let linked: HashSet<u64> = functions.filter_map(|it| it.line).collect();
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
                    } @else if let Some(mark) = marks.get(&line) {
                        div.hot #(format!("f{number}-{line}")) title=(mark.detail) {
                            b { (mark.time) } i { (line) } (code)
                        }
                    } @else {
                        @let id = linked.contains(&line).then(|| format!("f{number}-{line}"));
                        div id=[id] { b {} i { (line) } (code) }
                    }
                    @for it in findings.iter().filter(|it| it.line == line) {
                        div.finding { b {} i {} (it.message) " (" (it.rule) ")" }
                    }
                } }
            }
        }
    }
}

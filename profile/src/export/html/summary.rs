//! What a page says of the run as a whole: its main figures, the bar of its time, and how it was made.

use maud::{Markup, Render, html};

use super::document::Section;
use super::sources::Sources;
use super::table::{Cell, table};
use super::text::{notes, prose};
use crate::account::{Part, Parts};
use crate::report::{self, duration, percent, printable, whole_run};
use crate::{Ending, Profile, State, Untimed};

pub(super) fn of_profile(profile: &Profile, sources: &Sources) -> Section {
    let (warnings, mut remarks): (Vec<_>, Vec<_>) =
        report::notes(profile).into_iter().partition(|it| it.starts_with("warning: "));
    let lines = [report::ranks_line, report::tasks_line, report::memory_line, report::overhead_line];
    remarks.splice(0..0, lines.into_iter().filter_map(|line| line(profile)));
    let body = html! {
        (warning_if_unfinished(profile))
        (notes(&warnings))
        dl.cards { (cards(profile, sources)) }
        @if let Some(account) = &profile.account {
            (time_bar(&account.parts, account.parts.total()))
            ul.key { @for (part, share) in whole_run::shares(account) { li {
                (swatch(part)) (part.name()) " " strong { (percent(share)) } " "
                small { (duration(account.parts[part])) }
            } } }
        }
        @if let Some(line) = whole_run::efficiency_line(profile) { p.remark #efficiency { (line) "." } }
        (notes(&remarks))
    };
    Section::new("Summary", body)
}

/// Whoever is sent the page did not see the program fail, and would take the figures for a whole run's.
pub(super) fn warning_if_unfinished(profile: &Profile) -> Markup {
    let text = match (profile.state, profile.info.ending) {
        (State::Running, _) => "the program was still running, so this page has only a part of its run.",
        (_, Some(Ending::Exit(0))) => return html! {},
        (_, Some(Ending::Exit(_))) => "the program failed, so this page may have only a part of its run.",
        _ => "the program was killed, so this page has only a part of its run.",
    };
    notes(&[format!("warning: {text}")])
}

fn cards(profile: &Profile, sources: &Sources) -> Markup {
    let is_parallel = whole_run::efficiency_line(profile).is_some();
    let efficiency = profile.account.as_ref().and_then(|it| it.efficiency).filter(|_| is_parallel);
    let costliest = profile.regions.first().and_then(|region| Some((region, profile.share(region)?)));
    let time_name = if profile.info.control.has_window() { "Measured time" } else { "Time of the run" };
    html! {
        (card(time_name, &duration(profile.measured_s()), "by the wall clock"))
        @if let Some(it) = efficiency {
            (card("Parallel efficiency", &percent(it.parallel()), "of the threads' time is useful"))
            (card("Load balance", &percent(it.load_balance), "100% is an even load"))
        }
        @if let Some((region, share)) = costliest {
            @let mark = if region.is_estimate { "~" } else { "" };
            @let detail = html! { "of the run, in " (sources.place_of(region)) };
            (card("Costliest region", &format!("{mark}{}", percent(share)), detail))
        }
    }
}

/// One large figure, for a `dl.cards`.
pub(crate) fn card(name: &str, figure: &str, detail: impl Render) -> Markup {
    html! { div { dt { (name) } dd { strong { (figure) } " " small { (detail) } } } }
}

/// The parts of a run, in a bar whose whole width stands for `full_s`.
pub(crate) fn time_bar(parts: &Parts, full_s: f64) -> Markup {
    let describe = |part: Part| format!("{}: {}", part.name(), duration(parts[part]));
    let present: Vec<Part> = Part::ALL.into_iter().filter(|&part| parts[part] > 0.0).collect();
    let description = present.iter().copied().map(describe).collect::<Vec<_>>().join(", ");
    html! { div.time role="img" aria-label=(description) { @for part in present {
        @let width = percent(parts[part] / full_s);
        span class=(class_of(part)) style={ "width:" (width) } title=(describe(part)) {}
    } } }
}

/// The colours of some parts of the bars.
pub(crate) fn key(is_shown: impl Fn(Part) -> bool) -> Markup {
    html! { ul.key { @for part in Part::ALL { @if is_shown(part) { li { (swatch(part)) (part.name()) } } } } }
}

fn swatch(part: Part) -> Markup {
    html! { span.swatch.(class_of(part)) {} }
}

fn class_of(part: Part) -> String {
    format!("part-{}", part as usize)
}

pub(super) fn skipped(profile: &Profile, sources: &Sources) -> Option<Section> {
    let row = |it: &Untimed| {
        let place = sources.place(&format!("{}:{}", it.file, it.line), Some(&it.file), Some(it.line as u64));
        vec![Cell::subject(place, html! { (printable(&it.directive)) }), Cell::markup(prose(&it.reason))]
    };
    let rows = table(&["directive", "reason"], profile.info.skipped.iter().map(row));
    Section::with_legend("Skipped", "These directives were left as they are, and have no figures.", rows)
}

pub(super) fn provenance(profile: &Profile) -> Option<Section> {
    let lines = report::provenance::lines(profile);
    let facts = lines.get(1..)?.iter().filter_map(|line| line.trim_start().split_once("  "));
    let list =
        html! { dl.facts { @for (name, value) in facts { dt { (name) } dd { (printable(value.trim())) } } } };
    Some(Section::new("How it was run", list))
}

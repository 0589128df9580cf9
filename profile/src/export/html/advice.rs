//! The advice, the most valuable first.

use std::collections::HashMap;

use maud::{Markup, html};

use super::document::Section;
use super::sources::Sources;
use super::text::{prose_with, with_whole_numbers};
use crate::advice::{Advice, advise};
use crate::report::{duration, percent, printable};
use crate::{Profile, Region};

pub(super) fn section(profile: &Profile, sources: &Sources) -> Option<Section> {
    let regions = profile.regions.iter().map(|region| (region.place.as_str(), region)).collect();
    let writer = Writer { profile, sources, regions };
    let all = advise(profile);
    let list = html! { ol.advice { @for advice in &all { li { (writer.piece(advice)) } } } };
    (!all.is_empty()).then(|| Section::new("Advice", list))
}

struct Writer<'a> {
    profile: &'a Profile,
    sources: &'a Sources<'a>,
    /// By their places.
    regions: HashMap<&'a str, &'a Region>,
}

impl Writer<'_> {
    fn piece(&self, advice: &Advice) -> Markup {
        let stake = self.profile.part(advice.stake_s).filter(|&part| part > 0.0);
        html! {
            div.heading {
                h3 { (self.subject(advice)) }
                @if let Some(part) = stake {
                    span.stake { "~" (duration(advice.stake_s)) " at stake, ~" (percent(part)) " of the run" }
                }
            }
            p { (self.sentence(&advice.evidence)) }
            p { strong { "What to do: " } (self.sentence(&advice.remedy)) " " span.rule { (advice.rule) } }
            @if let Some(it) = &advice.finding {
                p {
                    code { "accinst check" } " agrees, at line " (it.line) ": "
                    (self.sentence(&it.message)) " " span.rule { (it.rule) }
                }
            }
        }
    }

    fn subject(&self, advice: &Advice) -> Markup {
        html! { @if let Some(region) = advice.region.map(|index| &self.profile.regions[index]) {
            (self.sources.place_of(region))
            @if !region.place.is_empty() { " " (printable(&region.title())) }
        } @else if let Some((file, line)) = advice.line(self.profile) {
            (self.sources.place(&format!("{file}:{line}"), Some(file), Some(line)))
        } @else {
            "The whole run"
        } }
    }

    /// With its full stop, and with a link for each region that it names.
    fn sentence(&self, text: &str) -> Markup {
        let with_links = |words: &str| {
            html! { @for (index, word) in words.split(' ').enumerate() {
                @if index > 0 { " " }
                (self.word(word))
            } }
        };
        html! { (prose_with(text, with_links)) "." }
    }

    /// A line must not end between a link and its bracket or comma.
    fn word(&self, word: &str) -> Markup {
        let rest = word.trim_start_matches('(');
        let place = rest.trim_end_matches([',', ')']);
        let (before, after) = (&word[..word.len() - rest.len()], &rest[place.len()..]);
        match self.regions.get(place).filter(|_| !place.is_empty()) {
            Some(region) => html! { span.word { (before) (self.sources.place_of(region)) (after) } },
            None => with_whole_numbers(word),
        }
    }
}

//! The source of a profile: what its regions, hot lines and calls of MPI put beside the lines.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};

use super::document::Section;
use super::listing::{Annotations, finding_note, listing};
use super::sources::Sources;
use super::text::prose;
use crate::marks::LineMark;
use crate::report::{self, count, percent, plural, time_of};
use crate::{Profile, Region};

/// A region with this part of the run has its figures under its line. More notes would hide the code.
const NOTEWORTHY: f64 = 0.01;

/// What was measured in one file.
struct Measured<'a> {
    name: &'a str,
    /// The most costly first.
    regions: Vec<&'a Region>,
    marks: BTreeMap<u64, LineMark>,
}

pub(super) fn section(profile: &Profile, sources: &Sources, names: &BTreeSet<&str>) -> Option<Section> {
    let measured = |&name| {
        let regions = profile.regions.iter().filter(|it| it.file.as_deref() == Some(name)).collect();
        Measured { name, regions, marks: profile.marks_in(name) }
    };
    let mut files: Vec<Measured> = names.iter().map(measured).collect();
    files.sort_by(|a, b| b.weight(profile).total_cmp(&a.weight(profile)));
    let hottest = files.iter().flat_map(|it| it.marks.values()).map(|it| it.share).fold(0.0, f64::max);
    let listings = html! { @for (index, it) in files.iter().enumerate() {
        (listing(it.name, &it.gist(), sources.file(it.name), &it.annotations(profile, hottest), index == 0))
    } };
    let legend = "The most costly file comes first. The margin has the exclusive time of each region \
        (green), the sampled time of each hot line (orange) and the time of each call of MPI (pink), summed \
        over threads and ranks.";
    Section::with_legend("Source", legend, listings)
}

impl Measured<'_> {
    /// Roughly its part of the run. Its lines are mostly inside its regions, so the two do not add up.
    fn weight(&self, profile: &Profile) -> f64 {
        let of_regions: f64 = self.regions.iter().filter_map(|it| profile.share(it)).sum();
        of_regions.max(self.marks.values().map(|it| it.share).sum())
    }

    fn gist(&self) -> String {
        let calls = self.marks.values().filter(|it| it.is_mpi).count();
        let counts =
            [(self.regions.len(), "region"), (self.marks.len() - calls, "hot line"), (calls, "MPI line")];
        let present = counts.into_iter().filter(|&(number, _)| number > 0);
        present.map(|(number, noun)| plural(number, noun)).collect::<Vec<_>>().join(", ")
    }

    /// `hottest` is the share of the hottest line of any file.
    fn annotations(&self, profile: &Profile, hottest: f64) -> Annotations {
        let mut all = Annotations::new();
        for (&line, mark) in &self.marks {
            let it = all.entry(line).or_default();
            (it.margin, it.tooltip) = (mark.time.clone(), Some(mark.detail.clone()));
            it.class = Some(if mark.is_mpi { "mpi" } else { "hot" });
            it.heat = if hottest > 0.0 { mark.share / hottest } else { 0.0 };
        }
        // Of several regions on one line, the most costly comes last and takes the margin.
        for region in self.regions.iter().rev() {
            let Some(line) = region.line else { continue };
            let (it, details) = (all.entry(line).or_default(), report::details(profile, region));
            it.margin = region.times.map_or("-".to_owned(), |times| time_of(region, times.exclusive));
            (it.class, it.heat) = (Some("timed"), 0.0);
            if profile.share(region) >= Some(NOTEWORTHY) {
                it.notes.insert(0, region_note(profile, region, &details));
            } else {
                it.tooltip = Some(details.join("\n"));
            }
        }
        for directive in profile.directives.iter().filter(|it| it.file == self.name) {
            for finding in &directive.findings {
                let severity =
                    directive.severities.get(&finding.rule).map_or("accinst check", String::as_str);
                let note = finding_note(severity, &finding.message, &finding.rule);
                all.entry(finding.line).or_default().notes.push(note);
            }
        }
        all
    }
}

fn region_note(profile: &Profile, region: &Region, details: &[String]) -> Markup {
    html! { p.callout.figures {
        strong {
            @if region.is_estimate { "~" }
            (percent(profile.share(region).unwrap_or(0.0))) " of the run, in " (count(region.calls))
            @if region.calls == 1 { " call" } @else { " calls" }
        }
        @for detail in details { br; (prose(detail)) }
    } }
}

//! The flame graph, as nested boxes whose widths are parts of their parents'. The script zooms by widening a
//! box and those around it.

use std::ops::Range;

use maud::{Markup, html};

use super::document::Section;
use super::sources::Sources;
use crate::Profile;
use crate::flame::{Flame, Subject};
use crate::report::{duration, percent, plural, printable};

/// Deeper tiles could not be read, and a damaged file must not exhaust the stack.
const DEEPEST: usize = 64;
/// A tile with less of its row is under a pixel wide. Such tiles are drawn as one.
const NARROWEST: f64 = 0.0005;

pub(super) fn section(profile: &Profile, sources: &Sources) -> Option<Section> {
    let graph = Graph { profile, sources, flame: profile.flame() };
    if graph.flame.tiles.is_empty() {
        return None;
    }
    let kinds = [("timed", "region"), ("function", "function"), ("mpi", "call of MPI")];
    let is_present = |class| graph.flame.tiles.iter().any(|tile| class_of(tile.subject) == class);
    let body = html! {
        div #flame { (graph.row(0..graph.flame.tiles.len(), profile.measured_s())) }
        ul.key { @for (class, name) in kinds {
            @if is_present(class) { li { span.swatch.(class) {} (name) } }
        } }
    };
    let caveat =
        if graph.flame.is_sampled { " The widths are estimates, from samples and timers." } else { "" };
    let legend = format!(
        "A tile is as wide as its part of the run's time, and what it calls is under it. A number in a tile \
         is a line of the source.{caveat}"
    );
    Section::with_legend("Flame graph", &legend, body)
}

fn class_of(subject: Subject) -> &'static str {
    match subject {
        Subject::Region(_) => "timed",
        Subject::Mpi(_) => "mpi",
        Subject::Function(_) => "function",
    }
}

struct Graph<'a> {
    profile: &'a Profile,
    sources: &'a Sources<'a>,
    flame: Flame,
}

impl Graph<'_> {
    /// The tiles at the top of a range, in a row that stands for so many seconds.
    fn row(&self, range: Range<usize>, seconds: f64) -> Markup {
        let tiles = &self.flame.tiles;
        let row = range.clone().filter(|&at| tiles[at].depth == tiles[range.start].depth);
        let seconds = seconds.max(row.clone().map(|at| tiles[at].seconds).sum()).max(1e-12);
        let width = |own_s: f64| format!("width:{:.3}%", 100.0 * own_s / seconds);
        let (shown, slivers): (Vec<usize>, Vec<usize>) = row.partition(|&at| self.is_wide(at, seconds));
        let slivers_s: f64 = slivers.iter().map(|&at| tiles[at].seconds).sum();
        html! {
            @for at in shown {
                @let (tile, inside) = (tiles[at], self.flame.inside(at));
                @let link = self.sources.link(self.profile.line_of(tile.subject));
                div.call style=(width(tile.seconds)) {
                    a class=(class_of(tile.subject)) href=[link] title=(self.description(at)) {
                        (self.label(tile.subject))
                    }
                    @if !inside.is_empty() && tile.depth < DEEPEST {
                        div { (self.row(inside, tile.seconds)) }
                    } @else if !inside.is_empty() {
                        div { div.call style="width:100%" {
                            a.slivers { span { "deeper calls are not drawn" } }
                        } }
                    }
                }
            }
            @if slivers_s >= NARROWEST * seconds {
                @let label = plural(slivers.len(), "narrow tile");
                div.call style=(width(slivers_s)) {
                    a.slivers title={ (label) ": ~" (duration(slivers_s)) } { span { (label) } }
                }
            }
        }
    }

    /// Whether a tile can be seen when its row, of so many seconds, fills the graph. A function must be seen
    /// without a zoom too, since the samples of a shorter one are a matter of chance.
    fn is_wide(&self, at: usize, row_s: f64) -> bool {
        let tile = self.flame.tiles[at];
        let is_function = matches!(tile.subject, Subject::Function(_));
        tile.seconds >= NARROWEST * if is_function { self.profile.measured_s() } else { row_s }
    }

    /// Many regions have the same directive, so a region's place comes first. As its tile narrows, it loses
    /// its directive, then its file, and last its line, which is shown whole or not at all.
    fn label(&self, subject: Subject) -> Markup {
        let profile = self.profile;
        let place = profile
            .line_of(subject)
            .map(|(file, line)| (printable(file.rsplit('/').next().unwrap_or(file)), line));
        html! { @match (subject, place) {
            (Subject::Region(index), Some((file, line))) => {
                (ending_in_line(&file, line))
                span { " " (printable(&profile.regions[index].title())) }
            }
            (Subject::Mpi(index), Some((file, line))) => {
                (ending_in_line(&format!("{} {file}", printable(&profile.mpi[index].call)), line))
            }
            _ => span { (printable(&profile.label_of(subject))) },
        } }
    }

    fn description(&self, at: usize) -> String {
        let tile = self.flame.tiles[at];
        let region =
            if let Subject::Region(index) = tile.subject { self.profile.regions.get(index) } else { None };
        let function = region.and_then(|it| it.function.as_ref()).map(|name| format!(" in {name}"));
        let mut figures = self.flame.describe(at);
        if region.is_some_and(|it| it.is_estimate) && !figures.starts_with('~') {
            figures.insert(0, '~');
        }
        let mark = if figures.starts_with('~') { "~" } else { "" };
        let share =
            self.profile.part(tile.seconds).map(|part| format!(", {mark}{} of the run", percent(part)));
        let label = self.profile.label_of(tile.subject) + &function.unwrap_or_default();
        printable(&format!("{label}: {figures}{}", share.unwrap_or_default()))
    }
}

/// The style sheet shortens the words, and keeps room for the digits.
fn ending_in_line(words: &str, line: u64) -> Markup {
    html! { b style={ "min-width:" (line.to_string().len()) "ch" } { span { (words) ":" } (line) } }
}

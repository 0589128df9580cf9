//! The first view: the whole run's bar, the table, the selected region with its source, and the last of the
//! output.

use accinst_profile::report::{self, duration, plural};
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::parts::{columns, keep_place, keep_start, room_above_list, split, split_for_list, wrap};
use super::{Canvas, account, output, selection, table};
use crate::app::Action;
use crate::sample::Sample;

/// From this width on, the source is beside the table.
const WIDE: u16 = 190;

pub(super) fn view(canvas: &mut Canvas, sample: &Sample, area: Rect) {
    let area = account::opening(canvas, &sample.profile, area);
    let [top, area] = split(area, usize::from(sample.is_live()));
    running(canvas, sample, top);
    let area = alerts_above(canvas, sample, area);
    let area = output::strip_below(canvas, area);
    let [table, rest] = match area.width >= WIDE {
        true => {
            [columns(area, 0, usize::from(area.width) - 82), columns(area, usize::from(area.width) - 80, 80)]
        }
        false => split_for_list(area, canvas.app.rows.order.len(), usize::from(area.height) / 2),
    };
    table::pane(canvas, sample, table);
    selection::pane(canvas, sample, rest);
}

/// Where the program is, which the table may have scrolled past.
fn running(canvas: &mut Canvas, sample: &Sample, area: Rect) {
    let running = sample.innermost_running();
    let Some(&(index, seconds)) = running.first() else {
        return canvas.line(area, 0, "  now outside all regions".dim());
    };
    let (region, width) = (&sample.profile.regions[index], usize::from(area.width));
    let others = if running.len() > 1 { format!(", and {} more", running.len() - 1) } else { String::new() };
    let place = format!(
        " in {} at {}",
        keep_start(&report::title(region), width / 4),
        keep_place(&region.place(), width / 3)
    );
    canvas.line(
        area,
        0,
        vec![
            "▶ ".green(),
            "now ".into(),
            format!("{:>7}", duration(seconds)).bold(),
            place.into(),
            others.dim(),
        ],
    );
    let position = canvas.app.rows.order.iter().position(|&it| it == index);
    position.into_iter().for_each(|at| canvas.on_click(area, Action::Pick(at)));
}

/// Before the first region has run, or if none ever does.
pub(super) fn without_any(canvas: &mut Canvas, area: Rect) {
    let sample = canvas.app.sample.as_ref().filter(|_| !canvas.app.is_stale());
    let area = sample.map_or(area, |sample| account::opening(canvas, &sample.profile, area));
    let mut lines = sample.map(|sample| alerts(sample, area.width)).unwrap_or_default();
    let absence = sample.into_iter().flat_map(|sample| wrap(&absence(sample), area.width));
    lines.extend(absence.map(|text| Line::from(text).dim()));
    let [top, rest] = split(area, lines.len());
    canvas.lines(top, lines);
    output::strip(canvas, rest);
}

/// Says that there is no region, and where else to look.
fn absence(sample: &Sample) -> String {
    let state = if sample.is_live() { "No region has started yet." } else { "No region ran." };
    let others = [(&sample.functions, " See Functions (0)."), (&sample.call_sites, " See MPI (m).")];
    let others = others.into_iter().filter(|(sheet, _)| !sheet.rows.is_empty()).map(|(_, pointer)| pointer);
    let has_ended_unsampled = !sample.is_live() && !sample.profile.is_simulated();
    let why_no_samples = sample.functions.explanation.as_deref().filter(|_| has_ended_unsampled);
    [state].into_iter().chain(others).chain(why_no_samples.into_iter().flat_map(|it| [" ", it])).collect()
}

/// Draws the warnings at the top of a view, and returns the area that is left.
pub(super) fn alerts_above(canvas: &mut Canvas, sample: &Sample, area: Rect) -> Rect {
    let alerts = alerts(sample, area.width);
    let [top, rest] = split(area, alerts.len().min(room_above_list(area, usize::from(area.height) / 4)));
    canvas.lines(top, alerts);
    rest
}

/// What makes the figures less than the whole truth.
fn alerts(sample: &Sample, width: u16) -> Vec<Line<'static>> {
    let warnings = sample.notes.iter().filter(|note| note.text.starts_with("warning: "));
    let warnings = warnings.flat_map(|note| wrap(&note.text, width)).map(|text| Line::from(text).red());
    let skipped = Some(sample.profile.info.skipped.len()).filter(|&skipped| skipped > 0);
    let fate = if sample.profile.is_simulated() { "verified; Findings" } else { "timed; Notes" };
    let skipped = skipped.map(|it| format!("{} could not be {fate} (7) says why.", plural(it, "region")));
    warnings.chain(skipped.map(|text| Line::from(text).dim())).collect()
}

//! The first view: the table, the selected region with its source, and the last of the output.

use accinst_profile::Region;
use accinst_profile::report::{self, duration, plural};
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::parts::{columns, split, wrap};
use super::{Canvas, output, source, table};
use crate::sample::Sample;

/// From this width on, the source is beside the table.
const WIDE: u16 = 190;

pub(super) fn view(canvas: &mut Canvas, sample: &Sample, area: Rect) {
    let height = usize::from(area.height);
    let alerts = alerts(sample, area.width);
    let [top, area] = split(area, alerts.len().min(height / 5));
    canvas.lines(top, alerts);
    let output_rows = match canvas.app.log().numbers().len() {
        0 => 0,
        lines => 1 + lines.min((height / 8).max(2)),
    };
    let [area, bottom] = split(area, usize::from(area.height).saturating_sub(output_rows));
    output::strip(canvas, bottom);
    let [table, rest] = match area.width >= WIDE {
        true => {
            [columns(area, 0, usize::from(area.width) - 82), columns(area, usize::from(area.width) - 80, 80)]
        }
        false => split(area, (canvas.app.rows.order.len().max(1) + 2).min(usize::from(area.height) / 2)),
    };
    table::pane(canvas, sample, table);
    selection(canvas, sample, rest);
}

/// Before the first region has run, or if none ever does.
pub(super) fn without_any(canvas: &mut Canvas, area: Rect) {
    let sample = canvas.app.sample.as_ref().filter(|_| !canvas.app.is_stale());
    let mut lines = sample.map(|sample| alerts(sample, area.width)).unwrap_or_default();
    lines.extend(sample.filter(|it| it.is_live()).map(|_| Line::from("No region has started yet.").dim()));
    let [top, rest] = split(area, lines.len());
    canvas.lines(top, lines);
    output::strip(canvas, rest);
}

/// What makes the figures less than the whole truth.
fn alerts(sample: &Sample, width: u16) -> Vec<Line<'static>> {
    let warnings = sample.notes.iter().filter(|note| note.text.starts_with("warning: "));
    let warnings = warnings.flat_map(|note| wrap(&note.text, width)).map(|text| Line::from(text).red());
    let skipped = Some(sample.profile.info.skipped.len()).filter(|&skipped| skipped > 0);
    let skipped =
        skipped.map(|it| format!("{} could not be timed; Notes (7) says why.", plural(it, "region")));
    warnings.chain(skipped.map(|text| Line::from(text).dim())).collect()
}

/// What is known of the selected region, above its source.
pub(super) fn selection(canvas: &mut Canvas, sample: &Sample, area: Rect) {
    let Some(index) = canvas.app.selected() else { return };
    let region = &sample.profile.regions[index];
    let inner = source::rule(canvas, area, &summary(region));
    let advice = sample.advice.iter().filter(|it| it.region == Some(index));
    let advice = advice
        .flat_map(|it| wrap(&format!("advice: {}", it.text()), area.width))
        .map(|it| Line::from(it).cyan());
    let details = report::details(&sample.profile, region);
    let mut lines: Vec<Line> =
        details.iter().flat_map(|it| wrap(it, area.width)).map(Line::from).chain(advice).collect();
    let room = usize::from(inner.height).saturating_sub(3).min(usize::from(inner.height) / 2);
    if lines.len() > room && room > 1 {
        lines[room - 1] = Line::from("  … Threads (5) and Notes (7) have the rest").dim();
    }
    let [top, rest] = split(inner, lines.len().min(room));
    canvas.lines(top, lines);
    source::excerpt(canvas, rest, 1);
}

fn summary(region: &Region) -> String {
    let range = region.times.and_then(|times| times.range);
    let parts = [
        region.function.as_ref().map(|function| format!("in {}", super::parts::keep_start(function, 24))),
        range.map(|(shortest, longest)| match region.calls {
            1 => duration(longest),
            _ => format!("{} to {} a call", duration(shortest), duration(longest)),
        }),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

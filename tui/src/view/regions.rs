//! The first view: the table, the selected region with its source, and the last of the output.

use accinst_profile::Region;
use accinst_profile::advice::Advice;
use accinst_profile::report::{self, duration, plural};
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::parts::{columns, keep_place, keep_start, split, wrap};
use super::{Canvas, output, source, table};
use crate::app::Action;
use crate::sample::Sample;

/// From this width on, the source is beside the table.
const WIDE: u16 = 190;

pub(super) fn view(canvas: &mut Canvas, sample: &Sample, area: Rect) {
    let height = usize::from(area.height);
    let [top, area] = split(area, usize::from(sample.is_live()));
    running(canvas, sample, top);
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
    let fate = if sample.profile.is_simulated() { "verified; Findings" } else { "timed; Notes" };
    let skipped = skipped.map(|it| format!("{} could not be {fate} (7) says why.", plural(it, "region")));
    warnings.chain(skipped.map(|text| Line::from(text).dim())).collect()
}

/// What is known of the selected region, above its source.
pub(super) fn selection(canvas: &mut Canvas, sample: &Sample, area: Rect) {
    let Some(index) = canvas.app.selected() else { return };
    let region = &sample.profile.regions[index];
    let inner = source::rule(canvas, area, &summary(region));
    let room = usize::from(inner.height).saturating_sub(3).min(usize::from(inner.height) / 2);
    let details = report::details(&sample.profile, region);
    let with_advice = |text: fn(&Advice) -> String| {
        let advice = sample.advice.iter().filter(|it| it.region == Some(index));
        let advice = advice.flat_map(|it| wrap(&format!("advice: {}", text(it)), area.width));
        let details = details.iter().flat_map(|it| wrap(it, area.width)).map(Line::from);
        details.chain(advice.map(|it| Line::from(it).cyan())).collect::<Vec<_>>()
    };
    let whole = Some(with_advice(Advice::text)).filter(|lines| lines.len() <= room);
    let mut lines = whole.unwrap_or_else(|| with_advice(|it| format!("{}.", it.remedy)));
    if lines.len() > room && room > 1 {
        let others = if sample.profile.is_simulated() {
            "`accview report` has"
        } else {
            "Threads (5) and Notes (7) have"
        };
        lines[room - 1] = Line::from(format!("  … {others} the rest")).dim();
    }
    let [top, rest] = split(inner, lines.len().min(room));
    canvas.lines(top, lines);
    source::excerpt(canvas, rest, 1);
}

fn summary(region: &Region) -> String {
    let range = region.times.and_then(|times| times.range);
    let parts = [
        region.function.as_ref().map(|function| format!("in {}", keep_start(function, 24))),
        range.map(|(shortest, longest)| match [shortest, longest].map(duration) {
            [shortest, longest] if shortest == longest => format!("{longest} a call"),
            [shortest, longest] => format!("{shortest} to {longest} a call"),
        }),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

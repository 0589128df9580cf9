//! The flame view, upside down: each call is as wide as its time, under the one that it is in.

use accinst_profile::Call;
use accinst_profile::report::{duration, percent, time_of, title};
use ratatui::layout::Rect;
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::Line;

use super::parts::{SELECTED, columns, keep_place, keep_start, row, split};
use super::{Canvas, regions};
use crate::app::Action;
use crate::sample::Sample;

const COLOURS: [Color; 5] =
    [Color::LightYellow, Color::LightGreen, Color::LightCyan, Color::LightMagenta, Color::LightRed];

/// A call's columns and level.
struct Tile {
    call: usize,
    start: f64,
    width: f64,
    level: usize,
}

/// Lays out `calls`, which start at index `offset`, in a width that stands for `total` seconds.
fn lay_out(calls: &[Call], offset: usize, total: f64, width: f64) -> Vec<Tile> {
    let base = calls.first().map_or(0, |call| call.depth);
    // Calls on different threads can add up to more than their parent, and then share its width.
    let (mut sums, mut path) = (vec![0.0; calls.len() + 1], vec![calls.len()]);
    let mut parents = Vec::new();
    for (at, call) in calls.iter().enumerate() {
        path.truncate(call.depth - base + 1);
        let parent = path[path.len() - 1];
        sums[parent] += call.inclusive;
        parents.push(parent);
        path.push(at);
    }
    // For each parent, the next free column and the columns that a second takes.
    let mut spaces = vec![(0.0, width / total.max(sums[calls.len()]).max(1e-12)); calls.len() + 1];
    let place = |(at, call): (usize, &Call)| {
        let (start, scale) = spaces[parents[at]];
        let width = call.inclusive * scale;
        spaces[parents[at]].0 += width;
        spaces[at] = (start, width / call.inclusive.max(sums[at]).max(1e-12));
        Tile { call: offset + at, start, width, level: call.depth - base }
    };
    calls.iter().enumerate().map(place).collect()
}

pub(super) fn view(canvas: &mut Canvas, sample: &Sample, area: Rect) {
    let (profile, selected) = (&sample.profile, canvas.app.selected_call());
    let (width, zoom) = (f64::from(area.width), canvas.app.calls.zoomed(sample, selected));
    let mut tiles = match zoom {
        Some(at) => lay_out(&profile.calls[at..profile.calls_inside(at).end], at, 0.0, width),
        None => lay_out(&profile.calls, 0, profile.measured_s(), width),
    };
    // The selected call is drawn last, and even if it is narrower than a column.
    tiles.retain(|it| it.width >= 0.5 || Some(it.call) == selected);
    tiles.sort_by_key(|it| Some(it.call) == selected);
    let levels = tiles.iter().map(|it| it.level + 1).max().unwrap_or(1);
    let room = (usize::from(area.height) * 2 / 3).saturating_sub(2);
    let height = (room / levels).clamp(1, 3);
    let [top, rest] = split(area, 2 + (levels * height).min(room));
    let inner = canvas.pane(top, "flame", "width is the busiest thread's inclusive time");
    let [root, inner] = split(inner, 1);
    let label = if zoom.is_some() {
        "zoomed in; Esc shows the whole run".to_owned()
    } else {
        format!("the whole run, {}", duration(profile.measured_s()))
    };
    canvas.line(root, 0, Line::from(format!(" {label}")).black().on_gray());
    let level = tiles.last().filter(|it| Some(it.call) == selected).map_or(0, |it| it.level);
    let window = canvas.window(level, levels, room / height);
    for it in tiles.iter().filter(|it| window.contains(&it.level)) {
        let start = (it.start.round() as usize).min(usize::from(area.width).saturating_sub(1));
        let width = ((it.start + it.width).round() as usize).saturating_sub(start).max(1);
        let (call, is_selected) = (profile.calls[it.call], Some(it.call) == selected);
        let region = &profile.regions[call.region];
        let share = profile.part(call.inclusive).map(percent).unwrap_or_default();
        let figures = format!("{share} {}", time_of(region, call.inclusive));
        let (name, place) = (title(region), region.place());
        let texts = match height {
            1 => vec![keep_start(&format!("{name} {place} {figures}"), width - 1)],
            2 => vec![keep_start(&format!("{name} {figures}"), width - 1), keep_place(&place, width - 1)],
            _ => vec![
                keep_start(&name, width - 1),
                keep_place(&place, width - 1),
                keep_start(if figures.len() < width { &figures } else { &share }, width - 1),
            ],
        };
        let style = if is_selected {
            SELECTED
        } else {
            Style::new().black().bg(COLOURS[(sample.ids[call.region] >> 32) as usize % COLOURS.len()])
        };
        for (y, text) in texts.iter().enumerate() {
            let cells = columns(row(inner, (it.level - window.start) * height + y), start, width);
            let edge = if is_selected && y == 0 { '▶' } else { '▏' };
            let underlined = if y + 1 == height { style.underlined() } else { style };
            canvas.buffer.set_style(cells, Style::reset());
            canvas.line(
                cells,
                0,
                Line::styled(format!("{edge}{:width$}", if width > 5 { text } else { "" }), underlined),
            );
            canvas.on_click(cells, Action::Pick(it.call));
        }
    }
    regions::selection(canvas, sample, rest);
}

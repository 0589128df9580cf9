//! The flame view, upside down: each function, region and call of MPI is as wide as its time, under the one
//! that leads to it.

use std::ops::Range;

use accinst_profile::flame::Subject;
use accinst_profile::report::whole_run::estimate;
use accinst_profile::report::{duration, percent, time_of, title};
use ratatui::layout::Rect;
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::Line;

use super::parts::{SELECTED, columns, keep_place, keep_start, row, split, split_for_list, width_of};
use super::{Canvas, selection};
use crate::app::Action;
use crate::sample::{Sample, Tiles, id_of};

/// Neighbours mostly differ. MPI has its colour of the whole run's bar.
const REGION_COLOURS: [Color; 3] = [Color::LightGreen, Color::LightCyan, Color::LightMagenta];
const FUNCTION_COLOURS: [Color; 2] = [Color::LightYellow, Color::LightRed];
const MPI_COLOUR: Color = Color::LightBlue;

/// A tile's columns and level.
struct Placed {
    tile: usize,
    start: f64,
    width: f64,
    level: usize,
}

/// Lays out the tiles that are `shown`, in a width that stands for `total` seconds.
fn lay_out(tiles: &Tiles, shown: Range<usize>, total: f64, width: f64) -> Vec<Placed> {
    let own = &tiles.flame.tiles[shown.clone()];
    let (base, root) = (own.first().map_or(0, |tile| tile.depth), own.len());
    let parent_of = |at: usize| {
        tiles.parents[shown.start + at].and_then(|it| it.checked_sub(shown.start)).unwrap_or(root)
    };
    // Tiles of different threads can add up to more than their parent, and then share its width.
    let mut sums = vec![0.0; own.len() + 1];
    own.iter().enumerate().for_each(|(at, tile)| sums[parent_of(at)] += tile.seconds);
    // For each parent, the next free column and the columns that a second takes.
    let mut spaces = vec![(0.0, width / total.max(sums[root]).max(1e-12)); own.len() + 1];
    let place = |at: usize| {
        let (start, scale) = spaces[parent_of(at)];
        let width = own[at].seconds * scale;
        spaces[parent_of(at)].0 += width;
        spaces[at] = (start, width / own[at].seconds.max(sums[at]).max(1e-12));
        Placed { tile: shown.start + at, start, width, level: own[at].depth - base }
    };
    (0..own.len()).map(place).collect()
}

pub(super) fn view(canvas: &mut Canvas, sample: &Sample, area: Rect) {
    let (profile, tiles, selected) = (&sample.profile, &sample.tiles, canvas.app.selected_tile());
    let (width, zoom) = (f64::from(area.width), canvas.app.flame.zoomed(tiles, selected));
    let mut placed = match zoom {
        Some(at) => lay_out(tiles, at..tiles.flame.inside(at).end, 0.0, width),
        None => lay_out(tiles, 0..tiles.ids.len(), profile.measured_s(), width),
    };
    // The selected tile is drawn last, and even if it is narrower than a column.
    placed.retain(|it| it.width >= 0.5 || Some(it.tile) == selected);
    placed.sort_by_key(|it| Some(it.tile) == selected);
    let levels = placed.iter().map(|it| it.level + 1).max().unwrap_or(1);
    let most_rows = usize::from(area.height) * 2 / 3;
    let height = (most_rows.saturating_sub(2) / levels).clamp(1, 3);
    let [top, rest] = split_for_list(area, levels * height, most_rows);
    let remark = match tiles.flame.is_sampled {
        true => "width is the part of the run; ~ is from samples",
        false => "width is the busiest thread's inclusive time",
    };
    let inner = canvas.pane(top, "flame", remark);
    let [root, inner] = split(inner, 1);
    let label = if zoom.is_some() {
        "zoomed in; Esc shows the whole run".to_owned()
    } else {
        format!("the whole run, {}", duration(profile.measured_s()))
    };
    canvas.line(root, 0, Line::from(format!(" {label}")).black().on_gray());
    let level = placed.last().filter(|it| Some(it.tile) == selected).map_or(0, |it| it.level);
    let window = canvas.window(level, levels, usize::from(inner.height) / height);
    for it in placed.iter().filter(|it| window.contains(&it.level)) {
        let start = (it.start.round() as usize).min(usize::from(area.width).saturating_sub(1));
        let width = ((it.start + it.width).round() as usize).saturating_sub(start).max(1);
        let is_selected = Some(it.tile) == selected;
        let style = if is_selected { SELECTED } else { Style::new().black().bg(colour(sample, it.tile)) };
        for (y, text) in texts(sample, it.tile, width - 1, height).iter().enumerate() {
            let cells = columns(row(inner, (it.level - window.start) * height + y), start, width);
            let edge = if is_selected && y == 0 { '▶' } else { '▏' };
            let underlined = if y + 1 == height { style.underlined() } else { style };
            canvas.buffer.set_style(cells, Style::reset());
            canvas.line(
                cells,
                0,
                Line::styled(format!("{edge}{:width$}", if width > 5 { text } else { "" }), underlined),
            );
            canvas.on_click(cells, Action::Pick(it.tile));
        }
    }
    selection::pane(canvas, sample, rest);
}

fn colour(sample: &Sample, at: usize) -> Color {
    let subject = sample.tiles.flame.tiles[at].subject;
    let colours: &[Color] = match subject {
        Subject::Region(_) => &REGION_COLOURS,
        Subject::Function(_) => &FUNCTION_COLOURS,
        Subject::Mpi(_) => &[MPI_COLOUR],
    };
    colours[(id_of(&sample.profile, subject) >> 32) as usize % colours.len()]
}

/// One for each row of a tile.
fn texts(sample: &Sample, at: usize, width: usize, height: usize) -> Vec<String> {
    let (profile, flame) = (&sample.profile, &sample.tiles.flame);
    let seconds = flame.tiles[at].seconds;
    let (name, place, time) = match flame.tiles[at].subject {
        Subject::Region(index) => {
            let region = &profile.regions[index];
            let time = if flame.is_sampled { estimate(seconds) } else { time_of(region, seconds) };
            (title(region), region.place(), time)
        }
        Subject::Mpi(index) => {
            (profile.mpi[index].call.clone(), profile.mpi[index].place.clone(), duration(seconds))
        }
        subject @ Subject::Function(index) => {
            let place = profile.sampled.as_ref().map(|it| it.functions[index].place.clone());
            (profile.label_of(subject), place.unwrap_or_default(), estimate(seconds))
        }
    };
    let share = profile.part(seconds).map(percent).unwrap_or_default();
    let figures = format!("{share} {time}");
    let fullest = |choices: &[String]| {
        let whole = choices.iter().find(|text| width_of(text) <= width);
        keep_start(whole.or(choices.last()).map_or("", String::as_str), width)
    };
    let [with_figures, with_share] = [&figures, &share].map(|it| format!("{name} {it}"));
    match height {
        1 => vec![fullest(&[format!("{name} {place} {figures}"), with_figures, with_share, name])],
        2 => vec![fullest(&[with_figures, with_share, name]), keep_place(&place, width)],
        _ => vec![keep_start(&name, width), keep_place(&place, width), fullest(&[figures, share])],
    }
}

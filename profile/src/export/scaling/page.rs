//! The page of a scaling study.

use maud::{Markup, html};

use super::chart::{Chart, LINE_STYLES, Line};
use crate::export::html::document::{Section, document};
use crate::export::html::summary::{card, key, time_bar};
use crate::export::html::table::{Cell, table};
use crate::export::html::text::notes;
use crate::report::scaling::{self as words, Table, factor};
use crate::report::{duration, percent, plural, printable, whole_run};
use crate::scaling::{Point, Row, Study};

pub fn html(study: &Study) -> String {
    let sections = [Some(summary(study)), limits(study), Some(points(study)), parts(study), regions(study)];
    let sections: Vec<Section> = sections.into_iter().flatten().collect();
    document("Scaling", &study.command, &words::headline(study), &sections)
}

fn summary(study: &Study) -> Section {
    let (base, largest) = (study.base(), study.largest());
    let (gain, size) = (study.gain_of_run(largest), format!("with {}", largest.size()));
    let body = html! {
        (notes(&words::notes(study)))
        dl.cards {
            (card("Speed-up", &factor(gain.speedup), &size))
            (card("Efficiency", &percent(gain.efficiency), &size))
            (card("Time", &duration(largest.median.wall_s), &size))
            (card("Time at the base point", &duration(base.median.wall_s), format!("with {}", base.size())))
        }
        @if let Some(line) = words::serial_line(study) { p { (line) } }
        div.charts {
            (speedups(study).figure())
            @if let Some(chart) = efficiencies_of_regions(study) { (chart.figure()) }
        }
    };
    Section::new("Summary", body)
}

/// A table of the text report, with its last column, which names each row, moved to the front. `value` gives
/// the exact figure of a row and a column.
fn named_rows(words: &Table, value: impl Fn(usize, usize) -> Option<f64>) -> Markup {
    let figures = words.headings[..words.figures].iter().map(String::as_str);
    let headings: Vec<&str> = ["region or part"].into_iter().chain(figures).collect();
    let row = |(row, texts): (usize, &Vec<String>)| {
        let figures = (0..words.figures).map(|column| Cell::worded(&texts[column], value(row, column)));
        [Cell::text(&texts[words.figures])].into_iter().chain(figures).collect()
    };
    table(&headings, words.rows.iter().enumerate().map(row))
}

fn limits(study: &Study) -> Option<Section> {
    let (words, limits) = (words::limits(study), study.limits());
    let value = |row: usize, column: usize| {
        let (row, lost_s) = limits[row];
        [Some(lost_s), Some(lost_s), Some(row.exclusive_s), row.imbalance][column]
    };
    let legend = format!("{}. Lost time is what a perfect speed-up would have saved.", words.title);
    Section::with_legend("What limits it", &legend, named_rows(&words, value))
}

/// Its rows stay in the order of their sizes.
fn points(study: &Study) -> Section {
    let words = words::points(study);
    let cell = |(column, text): (usize, &String)| match column < words.figures {
        true => Cell::worded(text, None),
        false => Cell::text(text),
    };
    let rows = words.rows.iter().map(|row| row.iter().enumerate().map(cell).collect());
    Section::new("The whole run", table(&Vec::from_iter(words.headings.iter().map(String::as_str)), rows))
}

fn regions(study: &Study) -> Option<Section> {
    let (words, listed) = (words::regions(study), words::notable_rows(study));
    let value = |row: usize, column: usize| {
        let point = &study.points[column];
        let measured = point.median.row(&listed[row].subject)?;
        if point.size() == study.base().size() {
            return Some(measured.inclusive_s);
        }
        // A row that is too short at the base point shows a time here, which has no rank among speed-ups.
        let shows_gain = words.rows[row][column].ends_with('%');
        study.gain_of_row(point, measured).filter(|_| shows_gain).map(|gain| gain.speedup)
    };
    Section::with_legend("Regions", &format!("{}.", words.title), named_rows(&words, value))
}

fn parts(study: &Study) -> Option<Section> {
    let accounts: Vec<_> =
        study.points.iter().filter_map(|point| Some((point, point.median.account.as_ref()?))).collect();
    let longest_s = accounts.iter().map(|(_, account)| account.parts.total()).reduce(f64::max)?;
    let is_shown = |part| {
        accounts.iter().flat_map(|(_, account)| whole_run::shares(account)).any(|(shown, _)| shown == part)
    };
    let body = html! {
        dl.bars { @for (point, account) in &accounts {
            dt { (point.size()) }
            dd { (time_bar(&account.parts, longest_s)) }
        } }
        (key(is_shown))
    };
    Section::with_legend("Where the time goes", "Each bar is as long as its run.", body)
}

/// Sizes usually double, so their axis is logarithmic.
fn position(point: &Point) -> f64 {
    (point.size().all_threads() as f64).log2()
}

fn ticks_of_sizes<'a>(points: impl IntoIterator<Item = &'a Point>) -> Vec<(f64, String)> {
    let sizes: std::collections::BTreeSet<usize> =
        points.into_iter().map(|it| it.size().all_threads()).collect();
    sizes.into_iter().map(|size| ((size as f64).log2(), size.to_string())).collect()
}

fn title_of_sizes(study: &Study) -> &'static str {
    if study.largest().size().ranks > 1 { "threads in all ranks" } else { "threads" }
}

/// The points that one line joins: those with the same ranks, or all if only the ranks vary.
fn series(study: &Study) -> Vec<&[Point]> {
    study.points.chunk_by(|a, b| !study.varies_threads() || a.size().ranks == b.size().ranks).collect()
}

fn speedups(study: &Study) -> Chart {
    let height = |point: &Point| study.gain_of_run(point).speedup.log2();
    let all_series = series(study);
    let line = |points: &&[Point]| {
        let dot = |point: &Point| {
            let hint = format!("{}: {}", point.size(), factor(study.gain_of_run(point).speedup));
            ((position(point), height(point)), hint)
        };
        let name =
            if all_series.len() > 1 { plural(points[0].size().ranks, "rank") } else { "measured".into() };
        Line { name, dots: points.iter().map(dot).collect() }
    };
    let ideal = [study.base(), study.largest()].map(|it| (position(it), study.ideal_speedup(it).log2()));
    // A point that is only just outside the axis fits in the margin, and needs no tick of its own.
    const OVERHANG: f64 = 0.03;
    let heights = study.points.iter().map(height).chain([ideal[1].1, 1.0]);
    let lowest = (heights.clone().fold(0.0, f64::min) + OVERHANG).floor() as i32;
    let highest = (heights.fold(0.0, f64::max) - OVERHANG).ceil() as i32;
    let tick = |power: i32| {
        let label =
            if power < 0 { format!("1/{}", 2_f64.powi(-power)) } else { format!("{}x", 2_f64.powi(power)) };
        (f64::from(power), label)
    };
    Chart {
        title: "Speed-up of the run".to_owned(),
        x_title: title_of_sizes(study),
        y_title: "speed-up",
        x_ticks: ticks_of_sizes(&study.points),
        y_ticks: (lowest..=highest).map(tick).collect(),
        ideal,
        lines: all_series.iter().map(line).collect(),
    }
}

/// The longest regions, along the line that ends at the most ranks.
fn efficiencies_of_regions(study: &Study) -> Option<Chart> {
    const TICKS: u32 = 4;
    let points = *series(study).last()?;
    let line = |listed: &Row| {
        let dot = |point: &Point| {
            let efficiency = study.gain_of_row(point, point.median.row(&listed.subject)?)?.efficiency;
            Some(((position(point), efficiency), format!("{}: {}", point.size(), percent(efficiency))))
        };
        Line { name: printable(&listed.label()), dots: points.iter().filter_map(dot).collect() }
    };
    let regions = words::notable_rows(study).into_iter().filter(|row| row.is_region());
    let lines: Vec<Line> = regions.map(line).filter(|it| !it.dots.is_empty()).take(LINE_STYLES).collect();
    // As above, a few percent over the top fit in the margin.
    let highest = lines.iter().flat_map(|line| &line.dots).map(|((_, y), _)| *y).reduce(f64::max)?;
    let top = (highest - 0.03).ceil().max(1.0);
    let heights = (0..=TICKS).map(|tick| top * f64::from(tick) / f64::from(TICKS));
    let which_ranks =
        (points.len() < study.points.len()).then(|| format!(", with {} ranks", points[0].size().ranks));
    Some(Chart {
        title: format!("Efficiency of the longest regions{}", which_ranks.unwrap_or_default()),
        x_title: title_of_sizes(study),
        y_title: "efficiency",
        x_ticks: ticks_of_sizes(points),
        y_ticks: heights.map(|height| (height, format!("{:.0}%", 100.0 * height))).collect(),
        ideal: [(position(points.first()?), 1.0), (position(points.last()?), 1.0)],
        lines,
    })
}

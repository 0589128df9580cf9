//! The page of a scaling study.

use maud::{Markup, PreEscaped, html};

use super::chart::{COLOURS, Chart, Line};
use crate::account::Part;
use crate::export::html::document;
use crate::report::scaling::{self as words, Table, factor};
use crate::report::{duration, percent, plural, printable, whole_run};
use crate::scaling::{Point, Row, Study};

pub fn html(study: &Study) -> String {
    let title = printable(&format!("Scaling of {}", study.command.join(" ")));
    let body = html! {
        style { (PreEscaped(include_str!("page.css"))) }
        h1 { (title) }
        p { (words::headline(study)) " " (words::serial_line(study).unwrap_or_default()) }
        @for note in words::notes(study) { p.note { (printable(&note)) } }
        div #charts {
            (speedups(study).figure())
            @if let Some(chart) = efficiencies_of_regions(study) { (chart.figure()) }
        }
        (table(words::points(study)))
        (table(words::limits(study)))
        (parts(study))
        (table(words::regions(study)))
    };
    document(&title, body)
}

fn table(table: Table) -> Markup {
    let is_used = |&column: &usize| table.rows.iter().any(|row| !["-", ""].contains(&row[column].as_str()));
    let columns: Vec<usize> = (0..table.headings.len()).filter(is_used).collect();
    html! { @if !table.rows.is_empty() {
        h2 { (table.title) }
        div.wide { table {
            thead { tr { @for &at in &columns { th.figure[at < table.figures] { (table.headings[at]) } } } }
            tbody { @for row in &table.rows {
                tr { @for &at in &columns { td.figure[at < table.figures] { (printable(&row[at])) } } }
            } }
        } }
    } }
}

/// A bar for each point, as long as its run.
fn parts(study: &Study) -> Markup {
    let accounts: Vec<_> =
        study.points.iter().filter_map(|point| Some((point, point.median.account.as_ref()?))).collect();
    let longest_s = accounts.iter().map(|(_, account)| account.parts.total()).fold(0.0, f64::max);
    let is_shown = |part: &Part| {
        accounts.iter().flat_map(|(_, account)| whole_run::shares(account)).any(|(shown, _)| shown == *part)
    };
    let class = |part: Part| format!("part-{}", part as usize);
    html! { @if !accounts.is_empty() {
        h2 { "Where the time goes" }
        table { @for (point, account) in &accounts { tr {
            td.figure { (point.size()) }
            td.parts { div { @for (part, _) in whole_run::shares(account) {
                div class=(class(part)) style=(format!("width:{}", percent(account.parts[part] / longest_s)))
                    title=(format!("{}: {}", part.name(), duration(account.parts[part]))) {}
            } } }
        } } }
        ul.legend { @for part in Part::ALL.into_iter().filter(is_shown) {
            li { span class=(class(part)) {} (part.name()) }
        } }
    } }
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
    let lines: Vec<Line> = regions.map(line).filter(|it| !it.dots.is_empty()).take(COLOURS.len()).collect();
    // As above, a few percent over the top fit in the margin.
    let highest = lines.iter().flat_map(|line| &line.dots).map(|((_, y), _)| *y).reduce(f64::max)?;
    let top = (highest - 0.03).ceil().max(1.0);
    let heights = (0..=TICKS).map(|tick| top * f64::from(tick) / f64::from(TICKS));
    let which_ranks =
        (points.len() < study.points.len()).then(|| format!(", with {} ranks", points[0].size().ranks));
    Some(Chart {
        title: format!("Efficiency of the longest regions{}", which_ranks.unwrap_or_default()),
        x_title: title_of_sizes(study),
        x_ticks: ticks_of_sizes(points),
        y_ticks: heights.map(|height| (height, format!("{:.0}%", 100.0 * height))).collect(),
        ideal: [(position(points.first()?), 1.0), (position(points.last()?), 1.0)],
        lines,
    })
}

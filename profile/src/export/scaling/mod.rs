//! A scaling study as CSV, and as one page that loads nothing.

mod chart;
mod page;

pub use page::html;

use super::spreadsheet::{figure, table, text};
use crate::report::scaling::kind;
use crate::scaling::{Point, Row, Study, Subject};

/// Each point has a row for the whole run, and one for each of its regions and other parts.
pub fn csv(study: &Study) -> Vec<u8> {
    let headings = [
        "threads",
        "ranks",
        "kind",
        "name",
        "file",
        "line",
        "inclusive_s",
        "exclusive_s",
        "speedup",
        "efficiency",
        "lost_s",
    ];
    let rows = study.points.iter().flat_map(|point| {
        let parts = point.median.rows.iter().map(|row| of_row(study, point, row));
        [of_run(study, point)].into_iter().chain(parts)
    });
    table(csv::QuoteStyle::Necessary, headings, rows)
}

fn of_run(study: &Study, point: &Point) -> [String; 11] {
    let (gain, wall_s) = (study.gain_of_run(point), point.median.wall_s);
    [
        point.size().threads.to_string(),
        point.size().ranks.to_string(),
        "run".to_owned(),
        text(&study.command.join(" ")),
        String::new(),
        String::new(),
        wall_s.to_string(),
        String::new(),
        gain.speedup.to_string(),
        gain.efficiency.to_string(),
        (wall_s * (1.0 - gain.efficiency)).to_string(),
    ]
}

fn of_row(study: &Study, point: &Point, row: &Row) -> [String; 11] {
    let gain = study.gain_of_row(point, row);
    let (file, line) = match &row.subject {
        Subject::Region { file, line, .. } => (file.as_deref(), *line),
        Subject::Part(_) => (None, None),
    };
    [
        point.size().threads.to_string(),
        point.size().ranks.to_string(),
        kind(row).to_owned(),
        text(&row.label()),
        figure(file.map(text)),
        figure(line),
        row.inclusive_s.to_string(),
        row.exclusive_s.to_string(),
        figure(gain.map(|it| it.speedup)),
        figure(gain.map(|it| it.efficiency)),
        study.lost_s(point, row).to_string(),
    ]
}

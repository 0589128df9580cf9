//! A scaling study for the terminal. The HTML page shows the same sentences and tables.

mod json;

pub use json::json;
pub(crate) use json::kind;

use super::table::table;
use crate::scaling::{Measurement, Point, Row, Study};
use crate::wording::{duration, percent, plural, printable};

/// The terminal shows so many rows of a table of regions. The other formats have them all.
const MOST_ROWS: usize = 15;
/// A row that takes less than this part of a run is too short for its speed-up to mean anything.
const LEAST_SHARE: f64 = 0.005;

pub(crate) struct Table {
    pub(crate) title: String,
    pub(crate) headings: Vec<String>,
    /// How many of the first columns hold figures.
    pub(crate) figures: usize,
    pub(crate) rows: Vec<Vec<String>>,
}

pub fn text(study: &Study) -> String {
    let mut lines = vec![format!("Scaling of {}", study.command.join(" ")), headline(study), String::new()];
    lines.extend(aligned(points(study), usize::MAX));
    lines.extend([String::new(), "Speed-up (█ measured, ░ short of the ideal)".to_owned()]);
    lines.extend(plot(study));
    for table in [limits(study), regions(study)].into_iter().filter(|table| !table.rows.is_empty()) {
        lines.extend([String::new(), table.title.clone()]);
        lines.extend(aligned(table, MOST_ROWS));
    }
    let remarks: Vec<String> = serial_line(study).into_iter().chain(notes(study)).collect();
    lines.extend((!remarks.is_empty()).then(String::new).into_iter().chain(remarks));
    lines.iter().map(|line| printable(line.trim_end()) + "\n").collect()
}

fn aligned(Table { headings, figures, mut rows, .. }: Table, most_rows: usize) -> Vec<String> {
    let left_out = rows.split_off(most_rows.min(rows.len())).len();
    let mut lines = table(&Vec::from_iter(headings.iter().map(String::as_str)), figures, rows);
    lines.extend((left_out > 0).then(|| format!("and {left_out} more, which the other formats have")));
    lines
}

fn plot(study: &Study) -> Vec<String> {
    const COLUMNS: f64 = 48.0;
    let longest = |point: &Point| study.ideal_speedup(point).max(study.gain_of_run(point).speedup);
    let scale = COLUMNS / study.points.iter().map(longest).fold(1.0, f64::max);
    let width = study.points.iter().map(|point| point.size().to_string().len()).max().unwrap_or(0);
    let bar = |point: &Point| {
        let (speedup, ideal) = (study.gain_of_run(point).speedup, study.ideal_speedup(point));
        let [reached, due] = [speedup, ideal].map(|it| ((it * scale).round() as usize).max(1));
        let bar = "█".repeat(reached) + &"░".repeat(due.saturating_sub(reached));
        format!("{:>width$}  {bar} {}", point.size(), factor(speedup))
    };
    study.points.iter().map(bar).collect()
}

pub(crate) fn factor(speedup: f64) -> String {
    format!("{speedup:.2}x")
}

fn known(text: Option<String>) -> String {
    text.unwrap_or("-".to_owned())
}

pub(crate) fn headline(study: &Study) -> String {
    let runs = study.points.iter().map(|point| point.all_wall_s.len());
    let times = match (runs.clone().min().unwrap_or(1), runs.max().unwrap_or(1)) {
        (_, 1) => "Each point was run once".to_owned(),
        (least, most) if least == most => format!("Each point is the median of {most} runs"),
        (least, most) => format!("Each point is the median of {least} to {most} runs"),
    };
    format!("The base point is {}, and speed-ups are against it. {times}.", study.base().size())
}

pub(crate) fn points(study: &Study) -> Table {
    let has_ranks = study.points.iter().any(|point| point.size().ranks > 1);
    let row = |point: &Point| {
        let (gain, (least_s, most_s)) = (study.gain_of_run(point), point.range_s());
        let efficiency = point.median.account.as_ref().and_then(|account| account.efficiency);
        let range = (point.all_wall_s.len() > 1).then(|| [least_s, most_s].map(duration).join(" to "));
        vec![
            known(has_ranks.then(|| point.size().ranks.to_string())),
            point.size().threads.to_string(),
            duration(point.median.wall_s),
            known(range),
            factor(gain.speedup),
            percent(gain.efficiency),
            known(efficiency.map(|it| percent(it.load_balance))),
            known(efficiency.map(|it| percent(it.communication))),
            point
                .median
                .cores_if_too_few
                .map(|cores| format!("only {}", plural(cores, "core")))
                .unwrap_or_default(),
        ]
    };
    let headings =
        ["ranks", "threads", "time", "range", "speed-up", "efficiency", "load balance", "communication", ""];
    Table {
        title: "The whole run".to_owned(),
        headings: headings.map(str::to_owned).to_vec(),
        figures: headings.len() - 1,
        rows: study.points.iter().map(row).collect(),
    }
}

pub(crate) fn limits(study: &Study) -> Table {
    let point = study.largest();
    let row = |(row, lost_s): (&Row, f64)| {
        vec![
            duration(lost_s),
            percent(lost_s / point.median.wall_s),
            duration(row.exclusive_s),
            known(row.imbalance.map(percent)),
            row.label(),
        ]
    };
    Table {
        title: format!("What stops it scaling to {}", point.size()),
        headings: ["lost", "of the run", "own time", "imbalance", ""].map(str::to_owned).to_vec(),
        figures: 4,
        rows: study.limits().into_iter().map(row).collect(),
    }
}

fn is_notable(run: &Measurement, row: &Row) -> bool {
    row.inclusive_s >= LEAST_SHARE * run.wall_s
}

/// The rows that matter at some point, each once, the longest at the largest point first.
pub(crate) fn notable_rows(study: &Study) -> Vec<&Row> {
    let mut rows: Vec<&Row> = Vec::new();
    for run in study.points.iter().map(|point| &point.median) {
        for row in run.rows.iter().filter(|row| is_notable(run, row)) {
            if rows.iter().all(|listed| listed.subject != row.subject) {
                rows.push(row);
            }
        }
    }
    let seconds = |row: &Row| study.largest().median.row(&row.subject).map_or(0.0, |it| it.inclusive_s);
    rows.sort_by(|a, b| seconds(b).total_cmp(&seconds(a)));
    rows
}

/// As short as the study allows: `4 threads`, or `2x4` for 2 ranks of 4 threads.
pub(crate) fn short_name(study: &Study, point: &Point) -> String {
    let size = point.size();
    match (study.points.iter().any(|it| it.size().ranks != size.ranks), study.varies_threads()) {
        (true, true) => format!("{}x{}", size.ranks, size.threads),
        (true, false) => plural(size.ranks, "rank"),
        (false, _) => plural(size.threads, "thread"),
    }
}

pub(crate) fn regions(study: &Study) -> Table {
    let cell = |point: &Point, listed: &Row| {
        let row = point.median.row(&listed.subject)?;
        let base = &study.base().median;
        let is_notable_at_base = base.row(&row.subject).is_some_and(|it| is_notable(base, it));
        let shows_gain = is_notable_at_base && point.size() != base.size;
        Some(match study.gain_of_row(point, row).filter(|_| shows_gain) {
            Some(gain) => format!("{} {:>4.0}%", factor(gain.speedup), 100.0 * gain.efficiency),
            None => duration(row.inclusive_s),
        })
    };
    let row = |row: &Row| {
        study.points.iter().map(|point| known(cell(point, row))).chain([row.label()]).collect::<Vec<_>>()
    };
    Table {
        title: "Each region's time at the base point, and its speed-up and efficiency".to_owned(),
        headings: study.points.iter().map(|point| short_name(study, point)).chain([String::new()]).collect(),
        figures: study.points.len(),
        rows: notable_rows(study).into_iter().map(row).collect(),
    }
}

/// Nothing for a study of ranks alone, since those may well share out the code outside parallel regions.
pub(crate) fn serial_line(study: &Study) -> Option<String> {
    let share = study.serial_share().filter(|&share| study.varies_threads() && share >= LEAST_SHARE)?;
    Some(format!(
        "Serial code is {} of the work, so no number of threads can be more than {:.1} times as fast as one.",
        percent(share),
        1.0 / share
    ))
}

/// What a reader must know before trusting the figures.
pub fn notes(study: &Study) -> Vec<String> {
    let crowded = study.points.iter().filter(|point| point.median.cores_if_too_few.is_some());
    let crowded: Vec<String> = crowded.map(|point| point.size().to_string()).collect();
    let crowding = (!crowded.is_empty()).then(|| {
        format!(
            "there are more threads than cores with {}. Those threads take turns, so use fewer, or have the \
             launcher give each rank more cores",
            crowded.join("; ")
        )
    });
    let failures = study.failures.iter().map(ToString::to_string);
    let warnings = failures.chain(crowding).chain(study.warnings.iter().cloned());
    warnings.map(|text| format!("warning: {text}")).collect()
}

//! The report for people.

use nix::sys::signal::Signal;

use super::{count, duration, printable};
use crate::{Ending, Profile, Region, State};

const HEADINGS: [&str; 9] =
    ["share", "exclusive", "inclusive", "calls", "min", "max", "directive", "function", "place"];
const NUMERIC_COLUMNS: usize = 6;

const SUMMARY_ROWS: usize = 10;
/// Those of the columns that fit most terminals.
const SUMMARY_COLUMNS: [usize; 6] = [0, 1, 2, 3, 6, 8];

pub fn text(profile: &Profile) -> String {
    write(profile, usize::MAX, &Vec::from_iter(0..HEADINGS.len()))
}

/// The costliest regions, and their main figures.
pub fn summary(profile: &Profile) -> String {
    write(profile, SUMMARY_ROWS, &SUMMARY_COLUMNS)
}

fn write(profile: &Profile, most: usize, columns: &[usize]) -> String {
    let mut lines = vec![format!("{}: {}", profile.info.command.join(" "), headline(profile))];
    if !profile.regions.is_empty() {
        lines.push(String::new());
        lines.extend(table(profile, most, columns));
        if let Some(rest) = profile.regions.len().checked_sub(most).filter(|&rest| rest > 0) {
            lines.push(format!("... and {rest} more; `accview report` shows all"));
        }
        lines.push(String::new());
        lines.push("Times are sums over threads; share is the busiest thread's exclusive time.".to_owned());
    }
    if profile.tasks.count > 0 {
        let work = profile.tasks.work_s.map_or("unmeasured".to_owned(), duration);
        lines.push(format!(
            "task constructs created {} tasks, with {work} of work.",
            count(profile.tasks.count)
        ));
    }
    lines.extend(notes(profile));
    let skipped = &profile.info.skipped;
    lines.extend(
        skipped
            .iter()
            .take(most)
            .map(|it| format!("skipped: {}:{}: {}: {}", it.file, it.line, it.directive, it.reason)),
    );
    lines.extend((skipped.len() > most).then(|| format!("... and {} more skipped", skipped.len() - most)));
    lines.iter().map(|line| printable(line.trim_end()) + "\n").collect()
}

/// How the run stands, in one line.
pub fn headline(profile: &Profile) -> String {
    let time = duration(profile.wall_s);
    let mut parts = vec![match (profile.state, profile.info.ending) {
        (State::Running, _) => format!("running for {time}"),
        (_, Some(Ending::Exit(0))) => format!("finished in {time}"),
        (_, Some(Ending::Exit(status))) => format!("exited with status {status} after {time}"),
        (_, Some(Ending::Signal(number))) => {
            format!("killed by {} after {time}", Signal::try_from(number).map_or("a signal", Signal::as_str))
        }
        (_, None) => format!("killed after {time}"),
    }];
    parts.extend((profile.ranks > 1).then(|| format!("{} ranks", profile.ranks)));
    if profile.threads > 0 && profile.wall_s > 0.0 {
        parts.push(format!(
            "timed on {} thread{}",
            profile.threads,
            if profile.threads == 1 { "" } else { "s" }
        ));
        parts.push(format!("{:.1}% in regions", 100.0 * (profile.in_regions_s / profile.wall_s).min(1.0)));
    }
    parts.join(", ")
}

/// What a reader must know to trust the figures.
pub fn notes(profile: &Profile) -> Vec<String> {
    let loss = profile
        .loss
        .iter()
        .map(|cause| format!("warning: data was lost ({cause}), so counts and times are lower bounds."));
    let mut notes: Vec<String> =
        loss.chain(profile.info.warnings.iter().map(|text| format!("warning: {text}"))).collect();
    if profile.regions.iter().any(|region| region.times.is_none()) {
        notes.push("note: - marks regions that are only counted, because cancellation or an untied task can skip their end.".to_owned());
    }
    let open = profile.regions.iter().filter_map(|region| Some((region, region.open_for_s?)));
    for (region, seconds) in open.filter(|_| profile.state != State::Running).take(5) {
        notes.push(format!(
            "note: it ended {} into {} at {}.",
            duration(seconds),
            region.directive,
            region.place()
        ));
    }
    notes
}

fn row(profile: &Profile, region: &Region) -> [String; 9] {
    let time = |seconds: Option<f64>| seconds.map_or("-".to_owned(), duration);
    let range = region.times.and_then(|times| times.range);
    [
        profile.share(region).map_or("-".to_owned(), |share| format!("{:.1}%", 100.0 * share)),
        time(region.times.map(|times| times.exclusive)),
        time(region.times.map(|times| times.inclusive)),
        count(region.calls),
        time(range.map(|(shortest, _)| shortest)),
        time(range.map(|(_, longest)| longest)),
        region.directive.clone(),
        region.function.clone().unwrap_or_default(),
        region.place(),
    ]
}

fn table(profile: &Profile, most: usize, columns: &[usize]) -> Vec<String> {
    let rows: Vec<_> = [HEADINGS.map(str::to_owned)]
        .into_iter()
        .chain(profile.regions.iter().take(most).map(|it| row(profile, it)))
        .collect();
    // One long name should not push every other row's place off the screen.
    let widths: [usize; 9] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(40)
    });
    let cell = |(column, text): (usize, &String)| match widths[column] {
        width if column < NUMERIC_COLUMNS => format!("{text:>width$}"),
        width => format!("{text:width$}"),
    };
    rows.iter()
        .map(|row| columns.iter().map(|&column| cell((column, &row[column]))).collect::<Vec<_>>().join("  "))
        .collect()
}

//! The regions as CSV, and the rules that every CSV export keeps.

use crate::{Profile, Region};

/// A spreadsheet takes a cell that starts like a formula for one, even in quotes, unless an apostrophe comes
/// first.
pub(super) fn text(name: &str) -> String {
    let is_formula = name.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{}", if is_formula { "'" } else { "" }, crate::report::printable(name))
}

/// What was not measured is an empty cell.
pub(super) fn figure(value: Option<impl ToString>) -> String {
    value.map(|it| it.to_string()).unwrap_or_default()
}

pub(super) fn table<const N: usize>(
    style: csv::QuoteStyle,
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().quote_style(style).from_writer(Vec::new());
    let rows = [headings.map(str::to_owned)].into_iter().chain(rows);
    rows.for_each(|row| writer.write_record(row).expect("memory takes any row"));
    writer.into_inner().expect("memory takes any row")
}

pub(super) fn regions(profile: &Profile) -> Vec<u8> {
    type Cell = fn(&Profile, &Region) -> String;
    let columns: [(&str, Cell); 19] = [
        ("file", |_, it| figure(it.file.as_deref().map(text))),
        ("line", |_, it| figure(it.line)),
        ("directive", |_, it| text(&it.directive)),
        ("function", |_, it| figure(it.function.as_deref().map(text))),
        ("calls", |_, it| it.calls.to_string()),
        ("inclusive_s", |_, it| figure(it.times.map(|times| times.inclusive))),
        ("exclusive_s", |_, it| figure(it.times.map(|times| times.exclusive))),
        ("min_s", |_, it| figure(it.times.and_then(|times| Some(times.range?.0)))),
        ("max_s", |_, it| figure(it.times.and_then(|times| Some(times.range?.1)))),
        ("share", |profile, it| figure(profile.share(it))),
        ("estimated", |_, it| it.is_estimate.to_string()),
        ("threads", |_, it| it.threads.to_string()),
        ("imbalance", |_, it| figure(it.imbalance)),
        ("barrier_wait_s", |_, it| figure(it.waits.map(|waits| waits.barrier))),
        ("lock_wait_s", |_, it| figure(it.waits.map(|waits| waits.lock))),
        ("kernel_s", |_, it| figure(it.device.filter(|it| it.launches > 0).and_then(|it| it.kernel_s))),
        ("bytes_to_device", |_, it| figure(it.device.and_then(|it| Some(it.transfers?[0].bytes)))),
        ("bytes_from_device", |_, it| figure(it.device.and_then(|it| Some(it.transfers?[1].bytes)))),
        ("imbalance_by_barrier", |_, it| figure(it.phases.map(|phases| phases.imbalance()))),
    ];
    let rows = profile.regions.iter().map(|region| columns.map(|(_, cell)| cell(profile, region)));
    table(csv::QuoteStyle::Necessary, columns.map(|(heading, _)| heading), rows)
}

//! The words for a run of `accview verify`, which the text report, the page and the dashboard share.

use super::table::table;
use super::{bytes, count, headline, notes, plural, printable};
use crate::verification::{Array, Directive, Finding, Traffic, Verification};
use crate::{Profile, State};

/// How many rows of each list the summary has.
const SUMMARY_ROWS: usize = 5;

pub const TRAFFIC_TITLE: &str = "What a GPU would move (simulated)";
pub const NEEDLESS_LEGEND: &str =
    "Needless transfers are those of data that had not changed, or that nothing read.";

/// The whole report, around findings that the caller has rendered.
pub fn text(profile: &Profile, findings: &str) -> String {
    let (first, rest) = (lines(&[first_line(profile)]), sections(profile, usize::MAX));
    let provenance = lines(&super::provenance::lines(profile));
    let parts = [first.as_str(), findings, &rest, &provenance].map(str::trim_end);
    parts.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n\n") + "\n"
}

/// The counts and the largest transfers. It does not repeat the findings.
pub(super) fn summary(profile: &Profile) -> String {
    lines(&[first_line(profile)]) + &sections(profile, SUMMARY_ROWS)
}

/// The findings without their source lines.
pub(super) fn plain_findings(profile: &Profile) -> String {
    let describe = |finding: &Finding| {
        let related = finding.related.iter().map(|it| format!("  {}: note: {}", it.place, it.message));
        let help = finding.help.iter().map(|help| format!("  help: {help}"));
        [finding.to_string()].into_iter().chain(related).chain(help).collect::<Vec<_>>()
    };
    lines(&profile.verification.iter().flat_map(|it| &it.findings).flat_map(describe).collect::<Vec<_>>())
}

fn lines(lines: &[String]) -> String {
    lines.iter().map(|line| printable(line.trim_end()) + "\n").collect()
}

fn first_line(profile: &Profile) -> String {
    format!("{}: {}", profile.info.command.join(" "), headline(profile))
}

fn sections(profile: &Profile, most_rows: usize) -> String {
    let mut sections = Vec::new();
    if let Some(verification) = &profile.verification {
        let unreached = verification.unreached().map(|it| format!("  {}", label(it))).collect();
        let counts = vec![findings_line(verification), reach_line(verification)];
        sections.push([counts, shortened(unreached, most_rows)].concat());
        sections.push(traffic_table(verification, most_rows));
        sections.push(totals(verification));
    }
    let skipped = profile.info.skipped.iter();
    let skipped =
        skipped.map(|it| format!("skipped: {}:{}: {}: {}", it.file, it.line, it.directive, it.reason));
    sections.push([notes(profile), shortened(skipped.collect(), most_rows)].concat());
    sections.retain(|it| !it.is_empty());
    lines(&sections.join(&String::new()))
}

fn shortened(mut rows: Vec<String>, most: usize) -> Vec<String> {
    if rows.len() > most {
        let rest = rows.split_off(most).len();
        rows.push(format!("... and {rest} more; `accview report` shows all"));
    }
    rows
}

/// What a reader must know to trust a simulated run, beyond the warnings of any run.
pub(super) fn caveats(profile: &Profile) -> Vec<String> {
    let Some(verification) = &profile.verification else {
        let note = "note: the findings come when the program has ended.";
        return Vec::from_iter((profile.state == State::Running).then(|| note.to_owned()));
    };
    let Verification { launches, watched_launches, .. } = **verification;
    Vec::from_iter((watched_launches < launches).then(|| {
        let (watched, all) = (count(watched_launches), count(launches));
        format!("note: {watched} of the {all} launches were watched for races.")
    }))
}

/// How many findings there are of each severity.
pub fn findings_line(verification: &Verification) -> String {
    if verification.findings.is_empty() {
        return "No findings.".to_owned();
    }
    let [errors, warnings, hints] = ["error", "warning", "hint"].map(|it| plural(verification.count(it), it));
    format!("{errors}, {warnings} and {hints}.")
}

/// A list of the directives that were not reached can follow it.
pub fn reach_line(verification: &Verification) -> String {
    let (reached, all) = verification.reach();
    let caveat = if reached < all { " Silence about the rest proves nothing:" } else { "" };
    format!("{reached} of {} reached.{caveat}", plural(all, "directive"))
}

/// A directive's place, name and function.
pub fn label(directive: &Directive) -> String {
    let function = directive.function.as_ref().map(|it| format!(" in {it}")).unwrap_or_default();
    format!("{}: {}{function}", place(directive), directive.directive)
}

pub fn place(directive: &Directive) -> String {
    match (&directive.file, directive.line) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (Some(file), None) => file.clone(),
        (None, _) => "(not rebuilt)".to_owned(),
    }
}

pub fn array_name(array: &Array) -> &str {
    array.name.as_deref().unwrap_or("(unnamed)")
}

/// The bytes, or `-` if there were none.
pub fn amount(number: u64) -> String {
    if number == 0 { "-".to_owned() } else { bytes(number) }
}

pub const TRAFFIC_HEADINGS: [&str; 4] = ["to device", "from device", "needless", "transfers"];

/// The figures under [`TRAFFIC_HEADINGS`].
pub fn traffic_figures(array: &Array) -> [String; 4] {
    let both = array.both_ways();
    let [to, from, needless] =
        [array.to_device.bytes, array.from_device.bytes, both.needless_bytes].map(amount);
    [to, from, needless, count(both.transfers)]
}

fn traffic_table(verification: &Verification, most_rows: usize) -> Vec<String> {
    let row = |(directive, array): (&Directive, &Array)| {
        let names = [array_name(array).to_owned(), directive.directive.clone(), place(directive)];
        [&traffic_figures(array)[..], &names].concat()
    };
    let rows: Vec<_> = verification.arrays().into_iter().map(row).collect();
    if rows.is_empty() {
        return Vec::new();
    }
    let headings = [&TRAFFIC_HEADINGS[..], &["array", "directive", "place"]].concat();
    let table = table(&headings, TRAFFIC_HEADINGS.len(), rows);
    [vec![TRAFFIC_TITLE.to_owned()], shortened(table, most_rows.saturating_add(1))].concat()
}

/// The traffic of the whole run, and the peak of its memory, as sentences.
pub fn totals(verification: &Verification) -> Vec<String> {
    let directives = || verification.directives.iter();
    let to: Traffic = directives().map(Directive::to_device).sum();
    let from: Traffic = directives().map(Directive::from_device).sum();
    let needless = to.needless_bytes.saturating_add(from.needless_bytes);
    let needless_part =
        if needless > 0 { format!("; {} of that is needless", bytes(needless)) } else { String::new() };
    let whose = if verification.ranks > 1 { " on one rank" } else { "" };
    let mut lines = vec![
        format!(
            "Simulated traffic: {} to the device and {} from it{needless_part}.",
            bytes(to.bytes),
            bytes(from.bytes)
        ),
        format!("Simulated peak of device memory{whose}: {}.", bytes(verification.peak_bytes)),
    ];
    lines.extend((needless > 0).then(|| NEEDLESS_LEGEND.to_owned()));
    lines
}

/// One line for each array that a directive moved.
pub(super) fn describe_arrays(directive: &Directive) -> Vec<String> {
    let moved = |it: Traffic, way: &str| {
        let needless = (it.needless_bytes > 0).then(|| format!(" ({} needless)", bytes(it.needless_bytes)));
        let transfers =
            format!("{} transfer{}", count(it.transfers), if it.transfers == 1 { "" } else { "s" });
        (it.transfers > 0)
            .then(|| format!("{} {way} in {transfers}{}", bytes(it.bytes), needless.unwrap_or_default()))
    };
    let describe = |array: &Array| {
        let ways = [moved(array.to_device, "to the device"), moved(array.from_device, "from the device")];
        format!("{}: {}", array_name(array), ways.into_iter().flatten().collect::<Vec<_>>().join(", "))
    };
    directive.arrays.iter().map(describe).collect()
}

//! The report for people.

use nix::sys::signal::Signal;

use super::detail::{overhead_line, ranks_line, task_tree, tasks_line};
use super::table::table;
use super::{bytes, count, duration, percent, plural, printable, simulated, time_of, whole_run};
use crate::advice::advise;
use crate::{Counter, CounterKind, Ending, Phases, Profile, Region, State};

/// How much of each list is shown.
struct Length {
    rows: usize,
    advice: usize,
    is_full: bool,
}

pub fn text(profile: &Profile) -> String {
    if profile.is_simulated() {
        return simulated::text(profile, &simulated::plain_findings(profile));
    }
    write(profile, &Length { rows: usize::MAX, advice: 5, is_full: true })
}

/// The costliest regions, and their main figures.
pub fn summary(profile: &Profile) -> String {
    if profile.is_simulated() {
        return simulated::summary(profile);
    }
    write(profile, &Length { rows: 10, advice: 3, is_full: false })
}

fn write(profile: &Profile, length: &Length) -> String {
    let first = vec![format!("{}: {}", profile.info.command.join(" "), headline(profile))];
    let mut sections = vec![first, whole_run::opening(profile, length.is_full), regions(profile, length)];
    sections.extend(whole_run::tables(profile, length.is_full));
    if length.is_full {
        sections.extend([super::roofline::section(profile), super::vectorisation::section(profile)]);
        sections.extend(self::sections(profile));
        sections.push(super::provenance::lines(profile));
    }
    let legend = "Times are sums over threads; share is the busiest thread's exclusive time.";
    let mut rest: Vec<String> =
        (!profile.regions.is_empty()).then(|| legend.to_owned()).into_iter().collect();
    rest.extend(
        [ranks_line(profile), tasks_line(profile), super::memory_line(profile), overhead_line(profile)]
            .into_iter()
            .flatten()
            .chain(notes(profile)),
    );
    let skipped = &profile.info.skipped;
    let skip =
        |it: &crate::Untimed| format!("skipped: {}:{}: {}: {}", it.file, it.line, it.directive, it.reason);
    rest.extend(skipped.iter().take(length.rows).map(skip));
    rest.extend(
        (skipped.len() > length.rows)
            .then(|| format!("... and {} more skipped", skipped.len() - length.rows)),
    );
    sections.extend([rest, advice(profile, length.advice)]);
    sections.retain(|lines| !lines.is_empty());
    let lines = sections.join(&String::new());
    lines.iter().map(|line| printable(line.trim_end()) + "\n").collect()
}

/// How the run stands, in one line.
pub fn headline(profile: &Profile) -> String {
    let (standing, before_time) = match (profile.state, profile.info.ending) {
        (State::Running, _) => ("running".to_owned(), "for"),
        (_, Some(Ending::Exit(0))) => ("finished".to_owned(), "in"),
        (_, Some(Ending::Exit(status))) => (format!("exited with status {status}"), "after"),
        (_, Some(Ending::Signal(number))) => {
            (format!("killed by {}", Signal::try_from(number).map_or("a signal", Signal::as_str)), "after")
        }
        (_, None) => ("killed".to_owned(), "after"),
    };
    let mut parts = vec![match profile.is_simulated() {
        true => format!("{standing} on a simulated device"),
        false => format!("{standing} {before_time} {}", duration(profile.wall_s)),
    }];
    parts.extend(
        profile.info.control.has_window().then(|| format!("{} measured", duration(profile.measured_s()))),
    );
    parts.extend((profile.ranks > 1).then(|| format!("{} ranks", profile.ranks)));
    if let Some(part) = profile.part(profile.in_regions_s).filter(|_| profile.threads > 0) {
        parts.push(plural(profile.working_threads, "thread"));
        let estimate = if profile.is_split_estimated() { "~" } else { "" };
        parts.push(format!("{estimate}{} in regions", percent(part)));
    }
    parts.join(", ")
}

pub(super) fn fallback(profile: &Profile) -> Option<String> {
    let on_host =
        profile.regions.iter().filter(|it| it.device.is_some_and(|device| device.calls_on_host > 0));
    let regions = Some(on_host.count()).filter(|&regions| regions > 0)?;
    Some(format!(
        "{} meant for a device fell back to the host, so the times say nothing of a device",
        plural(regions, "region")
    ))
}

/// What a reader must know to trust the figures.
pub fn notes(profile: &Profile) -> Vec<String> {
    if profile.is_simulated() {
        let loss =
            profile.loss.iter().map(|cause| format!("data was lost ({cause}), so findings may be missing."));
        let warnings = loss.chain(profile.info.warnings.iter().cloned());
        return warnings.map(|text| format!("warning: {text}")).chain(simulated::caveats(profile)).collect();
    }
    let loss = profile
        .loss
        .iter()
        .map(|cause| format!("data was lost ({cause}), so counts and times are lower bounds."));
    let warnings =
        loss.chain(profile.info.warnings.iter().cloned()).chain(fallback(profile).map(|it| it + "."));
    let mut notes: Vec<String> = warnings.map(|text| format!("warning: {text}")).collect();
    notes.extend(super::repeats::notes(profile));
    let any = |is_so: fn(&Region) -> bool| profile.regions.iter().any(is_so);
    let control = profile.info.control;
    let window = format!(
        "counts and times are those of the {} that began {} into the run.",
        duration(profile.measured_s()),
        duration(control.delay_s.unwrap_or(0.0))
    );
    let remarks = [
        (
            any(|it| it.times.is_none()),
            "- marks regions that are only counted, because cancellation or an untied task can \
             skip their end.",
        ),
        (
            any(|it| it.is_estimate),
            "~ marks times that are estimates, because --throttle timed a sample of the calls. \
             Counts are exact.",
        ),
        (
            any(Region::is_launch),
            "(launch) marks asynchronous work. Its time is what the host spent there; whatever waits for \
             the work has the rest.",
        ),
        (control.has_window(), &window),
        (
            profile.tasks.count > 0 && profile.graph.span.is_none() && profile.state != State::Running,
            "the span is not measured, because some task was only counted, or could not be seen when it \
             was created.",
        ),
    ];
    notes.extend(remarks.iter().filter(|(applies, _)| *applies).map(|(_, text)| format!("note: {text}")));
    notes.extend(whole_run::remarks(profile).into_iter().map(|text| format!("note: {text}.")));
    let open = profile.regions.iter().filter_map(|region| Some((region, region.open_for_s?)));
    for (region, seconds) in open.filter(|_| profile.state != State::Running).take(5) {
        notes.push(format!(
            "note: it ended {} into {}{}.",
            duration(seconds),
            super::title(region),
            region.line.map_or(String::new(), |_| format!(" at {}", region.place()))
        ));
    }
    notes
}

pub(super) fn or_dash<T>(figure: Option<T>, write: impl Fn(T) -> String) -> String {
    figure.map_or("-".to_owned(), write)
}

fn regions(profile: &Profile, length: &Length) -> Vec<String> {
    let row = |region: &Region| {
        let range = region.times.and_then(|times| times.range).filter(|_| length.is_full);
        vec![
            or_dash(profile.share(region), percent),
            or_dash(region.times, |times| time_of(region, times.exclusive)),
            or_dash(region.times, |times| time_of(region, times.inclusive)),
            count(region.calls),
            or_dash(range, |(shortest, _)| duration(shortest)),
            or_dash(range, |(_, longest)| duration(longest)),
            super::title(region),
            region.function.clone().filter(|_| length.is_full).unwrap_or_default(),
            region.place(),
        ]
    };
    if profile.regions.is_empty() {
        return Vec::new();
    }
    let headings =
        ["share", "exclusive", "inclusive", "calls", "min", "max", "directive", "function", "place"];
    let mut lines = table(
        &headings,
        6,
        profile
            .regions
            .iter()
            .filter(|it| it.calls > 0 || it.threads > 0)
            .take(length.rows)
            .map(row)
            .collect(),
    );
    let rest = profile.regions.len().saturating_sub(length.rows);
    lines.extend((rest > 0).then(|| format!("... and {rest} more; `accview report` shows all")));
    lines
}

/// A titled table of the regions that have `figures`, which come before each one's directive and place.
fn section(
    profile: &Profile,
    title: &str,
    headings: &[&str],
    figures: impl Fn(&Region) -> Option<Vec<String>>,
) -> Vec<String> {
    let row = |region: &Region| Some([figures(region)?, vec![super::title(region), region.place()]].concat());
    let rows: Vec<_> = profile.regions.iter().filter_map(row).collect();
    if rows.is_empty() {
        return Vec::new();
    }
    [vec![title.to_owned()], table(&[headings, &["directive", "place"]].concat(), headings.len(), rows)]
        .concat()
}

fn threads(profile: &Profile) -> Vec<String> {
    let headings =
        ["threads", "least busy", "most busy", "imbalance", "by barrier", "at barriers", "for locks"];
    let title = match profile.ranks {
        1 => "Threads (waits are sums over them)",
        _ => "Threads (the least and most busy of any rank; waits are sums over all)",
    };
    section(profile, title, &headings, |region| {
        let waits = region.waits.filter(|waits| region.imbalance.is_some() || waits.total() > 0.0)?;
        // Only a team has an imbalance. A lone thread's waits for a lock are worth a row.
        let is_alone = region.by_thread.len() == 1 && region.imbalance.is_some();
        if is_alone {
            return None;
        }
        let busy = region.each_thread().into_iter().map(|(_, thread)| thread.busy);
        Some(vec![
            region.by_thread.len().to_string(),
            or_dash(busy.clone().reduce(f64::min), duration),
            or_dash(busy.reduce(f64::max), duration),
            or_dash(region.imbalance, percent),
            or_dash(region.phases.map(Phases::imbalance), percent),
            duration(waits.barrier),
            duration(waits.lock),
        ])
    })
}

fn ranks(profile: &Profile) -> Vec<String> {
    section(
        profile,
        "Ranks (inclusive time of each one's busiest thread, less MPI)",
        &["min", "mean", "max", "slowest"],
        |region| {
            let spread = profile.spread(region)?;
            let times = [spread.min, spread.mean, spread.max].map(|seconds| time_of(region, seconds));
            Some([&times[..], &[spread.slowest.to_string()]].concat())
        },
    )
}

fn devices(profile: &Profile) -> Vec<String> {
    let headings = ["launches", "on host", "host time", "kernels", "transfers", "to device", "from device"];
    section(profile, "Devices", &headings, |region| {
        let device = region.device?;
        let transfer_s = device.transfers.and_then(|[to, from]| Some(to.seconds? + from.seconds?));
        Some(vec![
            count(device.launches),
            or_dash(Some(device.calls_on_host).filter(|&calls| calls > 0), count),
            or_dash(region.times, |times| time_of(region, times.exclusive)),
            or_dash(device.kernel_s.filter(|_| device.launches > 0), duration),
            or_dash(transfer_s, duration),
            or_dash(device.transfers, |[to, _]| bytes(to.bytes)),
            or_dash(device.transfers, |[_, from]| bytes(from.bytes)),
        ])
    })
}

fn tasks(profile: &Profile) -> Vec<String> {
    let tree = task_tree(profile);
    let mut lines =
        Vec::from_iter((!tree.is_empty()).then(|| "Tasks, under those that create them".to_owned()));
    lines.extend(tree.into_iter().map(|(_, line)| format!("  {line}")));
    if let Some(span) = &profile.graph.span {
        let step = |seconds: f64, what: String| {
            format!("  {:>8}  {:>6}  {what}", duration(seconds), percent(seconds / span.seconds))
        };
        let rest = span.seconds - span.path.iter().map(|(_, seconds)| seconds).sum::<f64>();
        lines.push("Critical path".to_owned());
        lines.extend(
            span.path.iter().map(|&(region, seconds)| step(seconds, profile.regions[region].place_or_name())),
        );
        lines.extend((rest > 1e-3 * span.seconds).then(|| step(rest, "other tasks".to_owned())));
    }
    lines
}

/// The counters and the metadata that the program gave, each under its heading.
pub fn values(profile: &Profile) -> Vec<String> {
    let number = |value: f64| {
        if value == 0.0 || (1e-3..1e12).contains(&value.abs()) {
            format!("{}", (value * 1e4).round() / 1e4)
        } else {
            format!("{value:.3e}")
        }
    };
    let row = |it: &Counter| {
        let figures = [it.min, it.mean(), it.max]
            .map(|value| or_dash(Some(value).filter(|_| it.kind != CounterKind::Mark), number));
        [&[count(it.samples)], &figures[..], &[format!("{:?}", it.kind).to_lowercase(), it.name.clone()]]
            .concat()
    };
    let mut lines = Vec::new();
    if !profile.counters.is_empty() {
        lines.push("Counters".to_owned());
        lines.extend(table(
            &["samples", "min", "mean", "max", "kind", "name"],
            4,
            profile.counters.iter().map(row).collect(),
        ));
    }
    lines.extend((!profile.metadata.is_empty()).then(|| "Metadata".to_owned()));
    lines.extend(profile.metadata.iter().map(|(key, value)| format!("  {key}: {value}")));
    lines
}

/// The sections that follow the table of regions.
pub(crate) fn sections(profile: &Profile) -> [Vec<String>; 5] {
    [threads(profile), ranks(profile), devices(profile), tasks(profile), values(profile)]
}

fn advice(profile: &Profile, most: usize) -> Vec<String> {
    let line = |(rank, advice): (usize, &crate::advice::Advice)| {
        format!("{}. {}", rank + 1, advice.placed_text(profile))
    };
    let lines: Vec<String> = advise(profile).iter().take(most).enumerate().map(line).collect();
    if lines.is_empty() { lines } else { [vec!["Advice".to_owned()], lines].concat() }
}

//! TAU's `profile.NODE.CONTEXT.THREAD` files. A node is a rank, and a context one of its processes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use maud::html;

use crate::folder::list_processes;
use crate::process::Process;
use crate::record::{Kind, Record, place_in_name};
use crate::report::{percent, printable, whole_run};
use crate::samples::{Samples, Thread};
use crate::{Counter, Error, Profile, io_error};

const ROOT: &str = ".TAU application";

pub(super) fn write(run: &Path, profile: &Profile, output: &Path) -> Result<(), Error> {
    let processes = list_processes(run)?;
    // A file from an earlier export with more threads would be read as part of this one.
    for entry in output.read_dir().into_iter().flatten().flatten() {
        let is_ours = || {
            std::fs::read(entry.path())
                .is_ok_and(|text| bstr::ByteSlice::contains_str(&text[..], "<value>accview</value>"))
        };
        match entry.file_name().to_string_lossy().starts_with("profile.") {
            true if is_ours() => std::fs::remove_file(entry.path()).map_err(io_error(entry.path()))?,
            true => return Err(Error::Foreign(entry.path())),
            false => {}
        }
    }
    if processes.is_empty() {
        return write_samples_alone(run, profile, output);
    }
    // pprof stops at the first number that is missing, so a rank that left no profile leaves no gap.
    for (node, processes) in processes.chunk_by(|a, b| a.rank == b.rank).enumerate() {
        for (context, listed) in processes.iter().enumerate() {
            let process = listed.read()?;
            let threads: BTreeSet<u32> = process.records.nodes.iter().map(|node| node.thread).collect();
            for (number, thread) in threads.into_iter().enumerate() {
                super::write_file(
                    output,
                    &format!("profile.{node}.{context}.{number}"),
                    thread_file(profile, &process, thread, listed.samples.as_deref()),
                )?;
            }
        }
    }
    Ok(())
}

/// TAU's readers take these as the marks of a call path and of a parameter, and a quote before a blank as the
/// name's end.
fn name(text: &str) -> String {
    printable(text).replace("=>", "= >").replace("[ <", "[<").replace("\" ", "\"\u{a0}")
}

#[derive(Default)]
struct Row {
    calls: u64,
    inner_calls: u64,
    exclusive: f64,
    inclusive: f64,
}

/// By the group and the name.
type Rows = BTreeMap<(&'static str, String), Row>;

fn thread_file(profile: &Profile, process: &Process, thread: u32, samples: Option<&Samples>) -> String {
    let (records, inclusive) = (&process.records, process.records.inclusive_times());
    let label = |index: usize| name(&records.names[index]);
    let mut rows = Rows::new();
    let tallies: BTreeMap<usize, _> =
        records.tallies.iter().filter(|it| it.thread == thread).map(|it| (it.name, it)).collect();
    let mut paths: BTreeMap<usize, String> = BTreeMap::new();
    let mut root = Row { calls: 1, exclusive: process.seconds, inclusive: process.seconds, ..Row::default() };
    let group = |index: usize| match Record::of_timer(&records.names[index]).0.kind {
        Kind::OpenMp(_) => "TAU_OPENMP",
        Kind::OpenAcc(_) => "TAU_OPENACC",
        Kind::Mpi => "MPI",
        _ => "TAU_USER",
    };
    for (index, node) in records.nodes.iter().enumerate().filter(|(_, node)| node.thread == thread) {
        let Some(own) = node.name else { continue };
        let outer =
            node.parent.and_then(|parent| Some((paths.get(&parent)?.clone(), records.nodes[parent].name?)));
        match outer.clone() {
            Some((path, name)) => {
                [("TAU_CALLPATH", path), (group(name), label(name))].into_iter().for_each(|key| {
                    let row = rows.entry(key).or_default();
                    row.inner_calls = row.inner_calls.saturating_add(node.calls);
                })
            }
            None => {
                (root.inner_calls, root.exclusive) =
                    (root.inner_calls.saturating_add(node.calls), root.exclusive - inclusive[index])
            }
        }
        let path = format!("{} => {}", outer.map_or(ROOT.to_owned(), |(path, _)| path), label(own));
        // Tasks hang from the root, so only a region's own total has those that ran inside it.
        let with_tasks = tallies.get(&own).filter(|tally| tally.entries == node.calls);
        let row = rows.entry(("TAU_CALLPATH", path.clone())).or_default();
        *row = Row {
            calls: row.calls.saturating_add(node.calls),
            exclusive: row.exclusive + node.exclusive,
            inclusive: row.inclusive + with_tasks.map_or(inclusive[index], |tally| tally.inclusive),
            ..*row
        };
        paths.insert(index, path);
    }
    for tally in tallies.values() {
        let row = rows.entry((group(tally.name), label(tally.name))).or_default();
        *row = Row { calls: tally.entries, exclusive: tally.exclusive, inclusive: tally.inclusive, ..*row };
    }
    rows.retain(|_, row| row.calls > 0 || row.inclusive > 0.0);
    let id = records.nodes.iter().filter(|node| node.thread == thread).find_map(|node| node.thread_id);
    let is_own = |it: &&Thread| u64::from(it.process_id) == process.pid && Some(it.id.into()) == id;
    for samples in samples
        .filter(|_| profile.info.launch.is_some() || profile.info.host.as_ref() == Some(&process.host))
        .iter()
    {
        rows.extend(sampled_rows(samples, samples.threads.iter().filter(is_own)));
    }
    let counters: Vec<_> =
        records.counters.iter().filter(|(owner, _)| *owner == thread).map(|(_, it)| it).collect();
    file_of_rows(profile, Some(process), root, rows, &counters)
}

/// TAU's own samples are rows like these, beside its timers. Their calls are the count of samples.
fn sampled_rows<'a>(samples: &Samples, threads: impl Iterator<Item = &'a Thread>) -> Rows {
    let mut rows = Rows::new();
    for (&stack, &microseconds) in threads.flat_map(|thread| &thread.microseconds) {
        let Some((frame, method)) = samples.frames_of(stack).next().zip(samples.method) else { continue };
        let (function, seconds) = (&samples.functions[frame.function as usize], microseconds as f64 / 1e6);
        let place =
            frame.line.map(|(file, line)| place_in_name(&samples.files[file as usize].path, line.into()));
        let label = format!("[SAMPLE] {} {}", function.name, place.unwrap_or_default());
        let row = rows.entry(("TAU_SAMPLE", name(label.trim_end()))).or_default();
        row.calls = row.calls.saturating_add((seconds * f64::from(method.hertz)).round() as u64);
        (row.exclusive, row.inclusive) = (row.exclusive + seconds, row.inclusive + seconds);
    }
    rows
}

/// A program with no timer, team or call of MPI has no process's file, so all its samples go in one thread's.
fn write_samples_alone(run: &Path, profile: &Profile, output: &Path) -> Result<(), Error> {
    let Some(samples) = Samples::read(run)? else { return Ok(()) };
    let root =
        Row { calls: 1, exclusive: profile.measured_s(), inclusive: profile.measured_s(), ..Row::default() };
    let text = file_of_rows(profile, None, root, sampled_rows(&samples, samples.threads.iter()), &[]);
    super::write_file(output, "profile.0.0.0", text)
}

fn file_of_rows(
    profile: &Profile,
    process: Option<&Process>,
    root: Row,
    rows: Rows,
    counters: &[&Counter],
) -> String {
    let mut lines = vec![
        format!("{} templated_functions_MULTI_TIME", rows.len() + 1),
        format!("# Name Calls Subrs Excl Incl ProfileCalls # {}", metadata(profile, process)),
    ];
    let (paths, flat): (Vec<_>, Vec<_>) =
        rows.into_iter().partition(|((group, _), _)| *group == "TAU_CALLPATH");
    for ((group, name), row) in
        [(("TAU_DEFAULT", ROOT.to_owned()), root)].into_iter().chain(flat).chain(paths)
    {
        let (exclusive, inclusive) = (row.exclusive.max(0.0) * 1e6, row.inclusive * 1e6);
        lines.push(format!(
            "\"{name}\" {} {} {exclusive:.3} {inclusive:.3} 0 GROUP=\"{group}\"",
            row.calls, row.inner_calls
        ));
    }
    lines.push("0 aggregates".to_owned());
    lines.extend(
        (!counters.is_empty())
            .then(|| format!("{} userevents\n# eventname numevents max min mean sumsqr", counters.len())),
    );
    lines.extend(counters.iter().map(|it| {
        format!(
            "\"{}\" {} {:e} {:e} {:e} {:e}",
            name(&it.name),
            it.samples,
            it.max,
            it.min,
            it.mean(),
            it.sum_of_squares
        )
    }));
    lines.join("\n") + "\n"
}

fn metadata(profile: &Profile, process: Option<&Process>) -> String {
    let of_process = |text: fn(&Process) -> String| process.map(text).unwrap_or_default();
    let ours = [
        ("Metric Name", "TIME".to_owned()),
        ("Exported by", "accview".to_owned()),
        ("Command Line", profile.info.command.join(" ")),
        ("Hostname", of_process(|it| it.host.clone())),
        ("pid", of_process(|it| it.pid.to_string())),
        ("Rank", of_process(|it| it.rank.unwrap_or(0).to_string())),
        ("Efficiency", whole_run::efficiency_line(profile).unwrap_or_default()),
        ("Notes", crate::report::notes(profile).join(" ")),
    ];
    let parts =
        profile.account.iter().flat_map(whole_run::shares).map(|(part, share)| (part.name(), percent(share)));
    let own = process.iter().flat_map(|process| {
        let names = &process.records.names;
        process.records.metadata.iter().map(|&(key, value)| (names[key].as_str(), names[value].clone()))
    });
    let entries = ours.into_iter().filter(|(_, value)| !value.is_empty()).chain(parts).chain(own);
    html! {
        metadata { @for (key, text) in entries {
            attribute { name { (printable(key)) } value { (printable(&text)) } }
        } }
    }
    .0
}

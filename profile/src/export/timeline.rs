//! Google's Trace Event JSON, which Perfetto and Chromium show. It is written as it is read, one process at a
//! time.

use std::io::{self, Write};
use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use crate::record::{Kind, Record};
use crate::trace::{Event, Slice, Trace, Traces};
use crate::{Error, Profile, io_error, report};

pub(super) fn write<W: Write>(
    run: &Path,
    profile: &Profile,
    name: &Path,
    open: impl FnOnce() -> io::Result<W>,
) -> Result<(), Error> {
    let traces = Traces::find(run, &profile.info)?;
    let about = json!({
        "command": profile.info.command,
        "complete": profile.is_complete(),
        "notes": report::notes(profile),
    });
    let mut writer =
        Writer { output: io::BufWriter::new(open().map_err(io_error(name))?), separator: "", ids: 0 };
    write!(writer.output, r#"{{"displayTimeUnit":"ns","otherData":{about},"traceEvents":["#)
        .map_err(io_error(name))?;
    let mut next_pid = 0;
    for listed in &traces.processes {
        // A pid is the rank, as long as no rank has several processes.
        let pid = listed.rank.max(next_pid);
        next_pid = pid.saturating_add(1);
        writer.process(profile, &traces.read(listed)?, pid).map_err(io_error(name))?;
    }
    writeln!(writer.output, "\n]}}").and_then(|()| writer.output.flush()).map_err(io_error(name))
}

/// Written in microseconds.
struct Time(u64);

impl std::fmt::Display for Time {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}.{:03}", self.0 / 1000, self.0 % 1000)
    }
}

#[derive(Clone, Copy)]
struct Moment {
    time: u64,
    thread: u32,
}

#[derive(Default)]
struct Task {
    /// Each start, with the last time that no other slice covered it.
    slices: Vec<(Moment, u64)>,
    /// With when each was named.
    parents: Vec<(u64, Moment)>,
    arguments: Vec<(usize, Value)>,
}

/// Gives a thread's events with a nanosecond or more between them. Readers add `ts` and `dur` in floating
/// point, so slices that only touch may seem to overlap, and Chromium then leaves one of them out.
fn walk_apart<E>(
    trace: &Trace,
    thread: u32,
    mut visit: impl FnMut(u64, Event) -> Result<(), E>,
) -> Result<(), E> {
    let (mut earliest, mut starts) = (0, Vec::new());
    trace.walk(thread, |time, mut event| {
        let time = time.max(earliest);
        earliest = time.saturating_add(1);
        match &mut event {
            Event::Enter(slice) => {
                slice.start = time;
                starts.push(time);
            }
            Event::Leave { slice, .. } => slice.start = starts.pop().unwrap_or(time),
            _ => {}
        }
        visit(time, event)
    })
}

fn tasks(trace: &Trace) -> FxHashMap<u64, Task> {
    let mut tasks: FxHashMap<u64, Task> = FxHashMap::default();
    for thread in trace.threads() {
        // The start and the end of the slice that ended last.
        let mut last = (0, 0u64);
        let Ok(()) = walk_apart::<std::convert::Infallible>(trace, thread, |time, event| {
            match event {
                Event::Leave { slice: Slice { task, start, .. }, .. } => {
                    let is_covered_to_its_end = last.0 > start && last.1.saturating_add(1) == time;
                    let end = if is_covered_to_its_end { last.0 } else { time };
                    last = (start, time);
                    task.into_iter().for_each(|id| {
                        tasks.entry(id).or_default().slices.push((Moment { time: start, thread }, end))
                    });
                }
                Event::Parent { parent, child } => {
                    tasks.entry(child).or_default().parents.push((parent, Moment { time, thread }))
                }
                Event::Argument { task, name, value } => {
                    tasks.entry(task).or_default().arguments.push((name, value))
                }
                _ => {}
            }
            Ok(())
        });
    }
    tasks.values_mut().for_each(|task| task.slices.sort_by_key(|(start, _)| start.time));
    tasks
}

/// An arrow leaves a creator where it created the child, and any other parent where that last ran before the
/// child.
fn tail(parent: &Task, named: Moment, child_start: u64) -> Option<Moment> {
    let last_by =
        |time: u64| parent.slices[..parent.slices.partition_point(|(start, _)| start.time <= time)].last();
    if last_by(named.time).is_some_and(|(start, end)| {
        start.thread == named.thread && *end >= named.time && named.time <= child_start
    }) {
        return Some(named);
    }
    let &(start, end) = last_by(child_start)?;
    Some(Moment { time: end.saturating_sub(1).clamp(start.time, child_start), ..start })
}

struct Writer<W: Write> {
    output: io::BufWriter<W>,
    separator: &'static str,
    /// How many flows and transfers have had an id.
    ids: u64,
}

/// The parts of a name's events that are always the same, as JSON.
struct Label {
    name: String,
    category: &'static str,
    /// Without their braces.
    arguments: String,
}

fn label(profile: &Profile, text: &str) -> Label {
    let (record, _) = Record::of_timer(text);
    let subject = record.subject();
    let place = record.place.as_ref().map(|(file, line)| (profile.info.shorten(file), line));
    let arguments = [
        ("file", json!(place.map(|it| it.0))),
        ("line", json!(place.map(|it| it.1))),
        ("function", json!(record.function)),
    ];
    Label {
        name: json!(place.map_or(subject.clone(), |(file, line)| format!("{subject} {file}:{line}")))
            .to_string(),
        category: match record.kind {
            Kind::OpenMp(_) => "OpenMP",
            Kind::OpenAcc(_) => "OpenACC",
            Kind::Mpi => "MPI",
            Kind::DoConcurrent => "Fortran",
            Kind::Function | Kind::ByHand => "user",
        },
        arguments: members(
            arguments
                .into_iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(key, value)| (key.to_owned(), value))
                .collect(),
        ),
    }
}

fn members(object: Map<String, Value>) -> String {
    let text = Value::Object(object).to_string();
    text[1..text.len() - 1].to_owned()
}

impl<W: Write> Writer<W> {
    fn event(&mut self, phase: char, pid: u64, at: Moment, rest: std::fmt::Arguments) -> io::Result<()> {
        let separator = std::mem::replace(&mut self.separator, ",");
        write!(
            self.output,
            "{separator}\n{{\"ph\":\"{phase}\",\"pid\":{pid},\"tid\":{},\"ts\":{},{rest}}}",
            at.thread,
            Time(at.time)
        )
    }

    fn process(&mut self, profile: &Profile, trace: &Trace, pid: u64) -> io::Result<()> {
        let (process, tasks) = (&trace.process, tasks(trace));
        let labels: Vec<Label> = process.records.names.iter().map(|name| label(profile, name)).collect();
        let title = format!(
            "{} on {}",
            process.rank.map_or(format!("process {}", process.pid), |it| format!("rank {it}")),
            process.host
        );
        let start = |thread| Moment { time: 0, thread };
        self.event(
            'M',
            pid,
            start(0),
            format_args!(r#""name":"process_name","args":{}"#, json!({"name": title})),
        )?;
        for thread in trace.threads() {
            self.event(
                'M',
                pid,
                start(thread),
                format_args!(r#""name":"thread_name","args":{{"name":"thread {thread}"}}"#),
            )?;
            walk_apart(trace, thread, |time, event| {
                let at = Moment { time, thread };
                match event {
                    Event::Leave { slice, is_cut } => self.slice(
                        pid,
                        at,
                        slice,
                        &labels[slice.name],
                        &more_arguments(trace, &tasks, slice, is_cut),
                    ),
                    Event::Sample { name, value } => self.event(
                        'C',
                        pid,
                        at,
                        format_args!(r#""name":{},"args":{}"#, labels[name].name, json!({"value": value})),
                    ),
                    Event::Mark { name } => {
                        self.event('i', pid, at, format_args!(r#""name":{},"s":"t""#, labels[name].name))
                    }
                    Event::Transfer { name, start } => self.pair(
                        pid,
                        ['b', 'e'],
                        [Moment { time: start, thread }, at],
                        &format!(r#""cat":"DataFlow","name":{}"#, labels[name].name),
                    ),
                    _ => Ok(()),
                }
            })?;
            for it in process.records.dropped.iter().filter(|it| it.thread == thread) {
                let at = Moment { time: trace.time(it.since), thread };
                self.event(
                    'i',
                    pid,
                    at,
                    format_args!(
                        r#""name":"the trace ends here","s":"t","args":{{"dropped events":{}}}"#,
                        it.events
                    ),
                )?;
            }
        }
        let mut children: Vec<(Moment, &Task)> =
            tasks.values().filter_map(|task| Some((task.slices.first()?.0, task))).collect();
        children.sort_by_key(|(start, _)| (start.time, start.thread));
        for (head, child) in children {
            for tail in
                child.parents.iter().filter_map(|(parent, named)| tail(tasks.get(parent)?, *named, head.time))
            {
                self.pair(pid, ['s', 'f'], [tail, head], r#""cat":"ControlFlow","name":"parent","bp":"e""#)?;
            }
        }
        Ok(())
    }

    fn pair(&mut self, pid: u64, phases: [char; 2], ends: [Moment; 2], rest: &str) -> io::Result<()> {
        self.ids += 1;
        let id = self.ids;
        phases
            .into_iter()
            .zip(ends)
            .try_for_each(|(phase, at)| self.event(phase, pid, at, format_args!(r#""id":{id},{rest}"#)))
    }

    fn slice(&mut self, pid: u64, end: Moment, slice: Slice, label: &Label, more: &str) -> io::Result<()> {
        let (at, duration) = (Moment { time: slice.start, ..end }, Time(end.time - slice.start));
        if slice.is_share {
            return self.event(
                'X',
                pid,
                at,
                format_args!(
                    r#""dur":{duration},"name":"worker","cat":"team","args":{{"of":{}}}"#,
                    label.name
                ),
            );
        }
        let Label { name, category, arguments } = label;
        let comma = if arguments.is_empty() || more.is_empty() { "" } else { "," };
        self.event(
            'X',
            pid,
            at,
            format_args!(
                r#""dur":{duration},"name":{name},"cat":"{category}","args":{{{arguments}{comma}{more}}}"#
            ),
        )
    }
}

/// Ids are strings, because JavaScript's numbers cannot hold them.
fn more_arguments(trace: &Trace, tasks: &FxHashMap<u64, Task>, slice: Slice, is_cut: bool) -> String {
    if slice.task.is_none() && !is_cut {
        return String::new();
    }
    let mut all = Map::from_iter(is_cut.then(|| ("unfinished".to_owned(), true.into())));
    if let Some((id, task)) = slice.task.map(|id| (id, &tasks[&id])) {
        all.extend(
            task.arguments
                .iter()
                .map(|(name, value)| (trace.process.records.names[*name].clone(), value.clone())),
        );
        all.insert("GUID".to_owned(), id.to_string().into());
        all.insert(
            "Parent GUID".to_owned(),
            task.parents.iter().map(|(parent, _)| parent.to_string()).collect(),
        );
        all.extend((task.slices[0].0.time != slice.start).then(|| ("resumed".to_owned(), true.into())));
    }
    members(all)
}

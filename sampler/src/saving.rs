//! The thread that names the samples' addresses, sums their stacks and saves them in the run's folder.

use std::path::Path;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use accinst_profile::Error;
use accinst_profile::record::CallAddress;
use accinst_profile::samples::{
    CallWatcher, Frame, Function, Method, Place, Role, Samples, SourceFile, Stack, Thread, UNKNOWN_LINE,
};
use rustc_hash::FxHashMap;

use crate::binary::Binary;
use crate::blocked::Measured;
use crate::calls::Calls;
use crate::names;
use crate::processes::Address;
use crate::sources::{is_timer, is_users, own_functions, real_path, time_of_change};
use crate::symbols::{Found, Storage, Symbols};
use crate::taking::{Batch, Sample, State};
use crate::tidying::{Candidate, Kept, Library, tidy, without_system_internals};

/// Beyond this many, a new stack keeps its innermost frames alone.
const MOST_STACKS: usize = 200_000;
const INNERMOST_FRAMES: usize = 2;
/// Beyond this many, the threads of new processes are counted together, as those of process 0.
const MOST_THREADS: usize = 16_384;
/// Saves are this many times as far apart as they take.
const REST_FOR_EACH_SAVE: u32 = 2000;
/// But a kill of accview itself loses no more than this.
const LONGEST_REST: Duration = Duration::from_secs(2);

pub(crate) fn save(
    method: Option<Method>,
    batches: &Receiver<Batch>,
    folder: &Path,
    measured: &Measured,
    mut correct: impl FnMut(&mut [(CallAddress, Place)]),
) -> Result<(), Error> {
    let storage = Storage::default();
    let (mut saver, mut calls) = (Saver::new(method), Calls::new(&storage));
    let (mut watcher, mut due, mut has_news) = (CallWatcher::default(), Instant::now(), method.is_some());
    for batch in batches {
        has_news |= !batch.samples.is_empty();
        saver.symbols.extend(batch.binaries.into_iter().map(|binary| Symbols::new(binary, &storage)));
        batch.samples.iter().for_each(|sample| saver.add(sample));
        (saver.samples.lost, saver.samples.is_final) = (batch.lost, batch.is_last);
        if batch.is_last || Instant::now() >= due {
            let mut add = |call| calls.add(call, &saver.symbols, &mut saver.samples.places);
            if watcher.look(folder).into_iter().filter(|call| add(call.clone())).count() > 0 {
                let mut corrected = calls.correctable.clone();
                correct(&mut corrected);
                saver.samples.places.extend(corrected);
                has_news = true;
            }
            measured.lock().expect("no thread panics with the lock").extend(&watcher.measured);
            let start = Instant::now();
            let is_wanted = std::mem::take(&mut has_news) || batch.is_last && method.is_some();
            let saved = if is_wanted { saver.samples.save(folder) } else { Ok(()) };
            has_news = saved.is_err();
            if batch.is_last {
                return saved;
            }
            due = start + (start.elapsed() * REST_FOR_EACH_SAVE).min(LONGEST_REST);
        }
    }
    Ok(())
}

struct Saver<'a> {
    samples: Samples,
    /// In the order that addresses number them.
    symbols: Vec<Symbols<'a>>,
    candidates: FxHashMap<Address, Vec<Candidate>>,
    // Where each thing is in the samples' lists.
    files: FxHashMap<String, Option<u32>>,
    functions: FxHashMap<Function, u32>,
    frames: FxHashMap<Frame, u32>,
    stacks: FxHashMap<Stack, u32>,
    threads: FxHashMap<(u32, u32), usize>,
}

/// Adds an item to a list unless it is there, and returns its index.
fn intern<T: Clone + Eq + std::hash::Hash>(
    list: &mut Vec<T>,
    indices: &mut FxHashMap<T, u32>,
    item: T,
) -> u32 {
    *indices.entry(item).or_insert_with_key(|item| {
        list.push(item.clone());
        list.len() as u32 - 1
    })
}

impl<'a> Saver<'a> {
    fn new(method: Option<Method>) -> Saver<'a> {
        Saver {
            samples: Samples { method, ..Samples::default() },
            symbols: Vec::new(),
            candidates: FxHashMap::default(),
            files: FxHashMap::default(),
            functions: FxHashMap::default(),
            frames: FxHashMap::default(),
            stacks: FxHashMap::default(),
            threads: FxHashMap::default(),
        }
    }

    fn add(&mut self, sample: &Sample) {
        let mut candidates = Vec::with_capacity(sample.stack.addresses.len());
        for &address in sample.stack.addresses.iter().rev() {
            if let Some(known) = self.candidates.get(&address) {
                candidates.extend(known);
            } else {
                let found = self.candidates_at(address);
                candidates.extend(&found);
                self.candidates.insert(address, found);
            }
        }
        let own =
            if sample.state == State::Blocked { without_system_internals(&candidates) } else { &candidates };
        let mut kept = tidy(own, sample.stack.is_whole);
        let is_in_runtime = candidates.iter().any(|it| matches!(it.library, Library::Mpi | Library::Device))
            || matches!(kept.last(), Some(Kept::Marker(Role::OpenMpRuntime | Role::Accview)));
        kept.extend(match sample.state {
            State::Blocked => Some(Kept::Marker(Role::Blocked)),
            State::InKernel if !is_in_runtime => Some(Kept::Marker(Role::Kernel)),
            _ => kept.is_empty().then_some(Kept::Marker(Role::Unnamed)),
        });
        let frames: Vec<u32> = kept.into_iter().map(|it| self.frame_of(it)).collect();
        let stack = self.stack_of(&frames);
        *self.thread_of(sample).microseconds.entry(stack).or_default() += sample.time.as_micros() as u64;
    }

    fn thread_of(&mut self, sample: &Sample) -> &mut Thread {
        let own = (sample.process, sample.thread);
        let has_room = self.threads.len() < MOST_THREADS || self.threads.contains_key(&own);
        let (process_id, id) = if has_room { own } else { (0, u32::from(sample.thread != sample.process)) };
        let threads = &mut self.samples.threads;
        let index = *self.threads.entry((process_id, id)).or_insert_with(|| {
            threads.push(Thread { process_id, id, ..Thread::default() });
            threads.len() - 1
        });
        &mut threads[index]
    }

    /// `frames` is not empty.
    fn stack_of(&mut self, frames: &[u32]) -> u32 {
        let find = |parent, &frame| self.stacks.get(&Stack { parent, frame }).map(|&it| Some(it));
        if let Some(known) = frames.iter().try_fold(None, find).flatten() {
            return known;
        }
        let is_full = self.stacks.len() >= MOST_STACKS && frames.len() > INNERMOST_FRAMES;
        let unknown = is_full.then(|| self.frame_of(Kept::Marker(Role::UnknownCallers)));
        let kept = if is_full { &frames[frames.len() - INNERMOST_FRAMES..] } else { frames };
        let add = |parent, &frame| {
            Some(intern(&mut self.samples.stacks, &mut self.stacks, Stack { parent, frame }))
        };
        unknown.iter().chain(kept).fold(None, add).expect("a stack has a frame")
    }

    fn frame_of(&mut self, kept: Kept) -> u32 {
        let role = match kept {
            Kept::Frame(index) => return index,
            Kept::Marker(role) => role,
        };
        let name = match role {
            Role::Mpi => "[MPI library]",
            Role::OpenMpRuntime => "[OpenMP runtime]",
            Role::DeviceDriver => "[device driver]",
            Role::Accview => "[accview's timers]",
            Role::Kernel => "[kernel]",
            Role::Blocked => "[asleep or waiting]",
            Role::UnknownCallers => "[unknown callers]",
            Role::Code | Role::Outlined | Role::Unnamed => "[unknown code]",
        };
        self.frame(Function { name: name.to_owned(), role, start: None, binary: String::new() }, None)
    }

    fn frame(&mut self, function: Function, line: Option<(u32, u32)>) -> u32 {
        let function = intern(&mut self.samples.functions, &mut self.functions, function);
        intern(&mut self.samples.frames, &mut self.frames, Frame { function, line })
    }

    /// The outermost first.
    fn candidates_at(&mut self, address: Address) -> Vec<Candidate> {
        let symbols = &self.symbols[address.binary];
        if symbols.is_stub(address.in_file) {
            return Vec::new();
        }
        let (binary, mut found) = (symbols.binary, own_functions(symbols.at(address.in_file)));
        if found.is_empty() {
            found.push(Found { name: names::Name::default(), start: None, line: None });
        }
        found.into_iter().map(|found| self.candidate(found, binary)).collect()
    }

    fn candidate(&mut self, found: Found, binary: &Binary) -> Candidate {
        let (binary_name, name) = (binary.name(), found.name.text);
        let library = Library::named(&binary_name);
        let (role, name) = match names::of_mpi(&name).filter(|_| library == Library::Mpi) {
            Some(call) => (Role::Mpi, call),
            None if library == Library::Collector || is_timer(&name) => (Role::Accview, name),
            None if name.is_empty() => (Role::Unnamed, format!("[{}]", binary_name.trim_matches(['[', ']']))),
            None => (if found.name.is_outlined { Role::Outlined } else { Role::Code }, name),
        };
        let mut stored = |place: Option<(String, u32)>| {
            let (path, line) = place.filter(|_| library == Library::Other)?;
            Some((self.file(path, binary)?, line))
        };
        let (line, start) = (stored(found.line), stored(found.start));
        let is_main = name == "main";
        let calls_bodies = ["run_share", "run_task", "__kmp_invoke_microtask"].contains(&name.as_str());
        let start = start.or(line.map(|(file, _)| (file, UNKNOWN_LINE)));
        // All bindings of a call of MPI are one function.
        let binary = if role == Role::Mpi { String::new() } else { binary_name };
        let index = self.frame(Function { name, role, start, binary }, line);
        Candidate { index, library, role, has_source: line.is_some(), is_main, calls_bodies }
    }

    /// Returns `None` for a file that is not the user's.
    fn file(&mut self, path: String, binary: &Binary) -> Option<u32> {
        *self.files.entry(path).or_insert_with_key(|path| {
            if !is_users(path, binary) {
                return None;
            }
            self.samples
                .files
                .push(SourceFile { path: real_path(path), is_edited: time_of_change(path) > binary.built });
            Some(self.samples.files.len() as u32 - 1)
        })
    }
}

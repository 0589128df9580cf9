//! The thread that names the samples' addresses, sums their stacks and saves them in the run's folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant, SystemTime};

use accinst_profile::Error;
use accinst_profile::record::CallAddress;
use accinst_profile::samples::{
    CallWatcher, Frame, Function, Method, Place, Role, Samples, SourceFile, Stack, Thread,
};
use rustc_hash::FxHashMap;

use crate::binary::Binary;
use crate::names;
use crate::processes::Address;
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
    mut correct: impl FnMut(&mut [(CallAddress, Place)]),
) -> Result<(), Error> {
    let storage = Storage::default();
    let mut saver = Saver::new(method, &storage);
    let (mut calls, mut due, mut has_news) = (CallWatcher::default(), Instant::now(), method.is_some());
    for batch in batches {
        has_news |= !batch.samples.is_empty();
        saver.symbols.extend(batch.binaries.into_iter().map(|binary| Symbols::new(binary, &storage)));
        batch.samples.iter().for_each(|sample| saver.add(sample));
        (saver.samples.lost, saver.samples.is_final) = (batch.lost, batch.is_last);
        if batch.is_last || Instant::now() >= due {
            has_news |= saver.add_calls(calls.look(folder), &mut correct);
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
    storage: &'a Storage,
    /// In the order that addresses number them.
    symbols: Vec<Symbols<'a>>,
    /// Of the binaries that call MPI and have no sample.
    unsampled: FxHashMap<PathBuf, Symbols<'a>>,
    /// The calls of MPI whose files are still as they were compiled, with the places that those give them.
    correctable: Vec<(CallAddress, Place)>,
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
    fn new(method: Option<Method>, storage: &'a Storage) -> Saver<'a> {
        Saver {
            samples: Samples { method, ..Samples::default() },
            storage,
            symbols: Vec::new(),
            unsampled: FxHashMap::default(),
            correctable: Vec::new(),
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
        // All bindings of a call of MPI are one function.
        let binary = if role == Role::Mpi { String::new() } else { binary_name };
        let index = self.frame(Function { name, role, start: start.or(line), binary }, line);
        Candidate { index, library, role, has_source: line.is_some(), is_main }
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

    /// Returns whether any of them is new.
    fn add_calls(
        &mut self,
        calls: Vec<CallAddress>,
        correct: impl FnOnce(&mut [(CallAddress, Place)]),
    ) -> bool {
        let known = self.samples.places.len();
        calls.into_iter().for_each(|call| self.add_call(call));
        if self.samples.places.len() == known {
            return false;
        }
        let mut corrected = self.correctable.clone();
        correct(&mut corrected);
        self.samples.places.extend(corrected);
        true
    }

    fn add_call(&mut self, call: CallAddress) {
        if self.samples.places.contains_key(&call) {
            return;
        }
        let path = Path::new(&call.binary);
        let symbols = match self.symbols.iter().rfind(|it| it.binary.path == path) {
            Some(symbols) => symbols,
            None => (self.unsampled.entry(path.to_owned()))
                .or_insert_with(|| Symbols::new(Arc::new(Binary::open(path)), self.storage)),
        };
        // The instruction before the return address is the call.
        let caller = own_functions(symbols.at(call.address.wrapping_sub(1))).pop();
        let line = caller
            .as_ref()
            .and_then(|it| it.line.as_ref())
            .filter(|(file, _)| is_users(file, symbols.binary))
            .map(|(file, line)| (real_path(file), u64::from(*line)));
        let function = caller.map(|it| it.name.text).filter(|name| !name.is_empty());
        let is_unchanged =
            line.as_ref().is_some_and(|(file, _)| time_of_change(file) <= symbols.binary.built);
        let place = Place { function, line, is_only_near: false };
        self.correctable.extend(is_unchanged.then(|| (call.clone(), place.clone())));
        self.samples.places.insert(call, place);
    }
}

fn time_of_change(path: &str) -> Option<SystemTime> {
    Path::new(path).metadata().and_then(|it| it.modified()).ok()
}

/// A library's source may be on the machine that built it.
fn is_users(path: &str, binary: &Binary) -> bool {
    !is_system_header(path) && (!binary.name().contains(".so") || Path::new(path).exists())
}

fn is_timer(function: &str) -> bool {
    ["accinst_", "ps_timer_", "tasktimer_"].iter().any(|prefix| function.starts_with(prefix))
}

fn is_system_header(path: &str) -> bool {
    path.starts_with("/usr/include/")
        || ["/include/c++/", "/lib/gcc/", "/lib/clang/"].iter().any(|it| path.contains(it))
}

/// What was inlined from a system's header or from ours, such as a vector's `[]`, is part of its caller.
fn own_functions(found: Vec<Found>) -> Vec<Found> {
    let is_own = |(depth, it): &(usize, Found)| {
        let is_foreign =
            it.line.as_ref().is_some_and(|(file, _)| is_system_header(file)) || is_timer(&it.name.text);
        *depth == 0 || !is_foreign
    };
    found.into_iter().enumerate().filter(is_own).map(|(_, it)| it).collect()
}

/// As a timer names its file, with the links among its folders resolved.
fn real_path(path: &str) -> String {
    let path = Path::new(path);
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    let real = folder.zip(path.file_name()).map_or(path.to_owned(), |(folder, name)| folder.join(name));
    real.to_string_lossy().into_owned()
}

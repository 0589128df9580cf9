//! `accview.samples` in a run's folder: the sampled call stacks with their names, and the lines of MPI's
//! calls. It needs no program or library to be read, so a run outlasts a rebuild.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::process::{self, Process};
use crate::record::CallAddress;
use crate::{Error, io_error, replace_file, run};

pub(crate) const FILE_NAME: &str = "accview.samples";
/// After this come the version, in one byte, and [`Samples`] in postcard's encoding.
pub(crate) const MAGIC: &[u8] = b"ACCVIEW SAMPLES\0";
const VERSION: u8 = 1;
pub const UNKNOWN_LINE: u32 = 0;

/// A `file`, a `function`, a `frame` and a `stack` are indices into the lists here.
#[derive(Default, Serialize, Deserialize)]
pub struct Samples {
    /// `None` if the run was not sampled.
    pub method: Option<Method>,
    /// How many the kernel had no room for.
    pub lost: u64,
    /// Whether it was saved after the program had ended.
    pub is_final: bool,
    pub files: Vec<SourceFile>,
    pub functions: Vec<Function>,
    pub frames: Vec<Frame>,
    /// Each comes after its parent.
    pub stacks: Vec<Stack>,
    pub threads: Vec<Thread>,
    pub places: Places,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Method {
    /// Samples for each second that a thread runs.
    pub hertz: u32,
    /// Whether the time that the kernel spends for the program is sampled too.
    pub sees_kernel: bool,
}

#[derive(Serialize, Deserialize)]
pub struct SourceFile {
    pub path: String,
    /// Whether it is newer than a program or library that was compiled from it.
    pub is_edited: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub role: Role,
    /// The file and the line at which it begins, which may be [`UNKNOWN_LINE`].
    pub start: Option<(u32, u32)>,
    /// The name of its program or library, without the folder.
    pub binary: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    Code,
    /// The body of a construct, which the compiler has made a function of. It has the name of the function
    /// that it is written in.
    Outlined,
    /// All the code of one program or library that has no name.
    Unnamed,
    /// A call of MPI, with all that it calls.
    Mpi,
    OpenMpRuntime,
    DeviceDriver,
    /// The timers and the collector.
    Accview,
    Kernel,
    /// The thread was asleep, or waited for input or output.
    Blocked,
    /// Stands for the callers that could not be found.
    UnknownCallers,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    pub function: u32,
    /// The file and the line that it had reached.
    pub line: Option<(u32, u32)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stack {
    pub parent: Option<u32>,
    /// The innermost.
    pub frame: u32,
}

/// A thread, with those that came after it and took its place.
#[derive(Default, Serialize, Deserialize)]
pub struct Thread {
    /// The kernel's ids. They are equal for a process's first thread.
    pub process_id: u32,
    pub id: u32,
    /// By stack.
    pub microseconds: FxHashMap<u32, u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Place {
    pub function: Option<String>,
    /// The file and the line.
    pub line: Option<(String, u64)>,
    /// Whether that is known to be the line of something around the call, and not its own.
    pub is_only_near: bool,
}

pub type Places = FxHashMap<CallAddress, Place>;

impl Samples {
    pub fn save(&self, folder: &Path) -> Result<(), Error> {
        let bytes = postcard::to_extend(self, [MAGIC, &[VERSION]].concat()).expect("samples are plain data");
        replace_file(&folder.join(FILE_NAME), bytes)
    }

    pub(crate) fn read(folder: &Path) -> Result<Option<Samples>, Error> {
        let path = folder.join(FILE_NAME);
        let bytes = match std::fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(io_error(&path))?,
        };
        let damaged = |detail: &str| Error::Damaged { path: path.clone(), detail: detail.to_owned() };
        match bytes.strip_prefix(MAGIC) {
            Some([VERSION, body @ ..]) => postcard::from_bytes(body)
                .ok()
                .filter(Samples::is_consistent)
                .map(Some)
                .ok_or_else(|| damaged("its samples are cut short or mixed up")),
            Some(&[version, ..]) if version > VERSION => {
                Err(Error::NewerFormat { path, version: version.into() })
            }
            _ => Err(damaged("it does not start as a file of samples does")),
        }
    }

    fn is_consistent(&self) -> bool {
        let is_in = |index: u32, length: usize| (index as usize) < length;
        let has_file = |line: Option<(u32, u32)>| line.is_none_or(|(file, _)| is_in(file, self.files.len()));
        let follows_parent =
            |(at, stack): (usize, &Stack)| stack.parent.is_none_or(|parent| is_in(parent, at));
        self.functions.iter().all(|it| has_file(it.start))
            && self.frames.iter().all(|it| has_file(it.line) && is_in(it.function, self.functions.len()))
            && self.stacks.iter().all(|it| is_in(it.frame, self.frames.len()))
            && self.stacks.iter().enumerate().all(follows_parent)
            && self
                .threads
                .iter()
                .flat_map(|it| it.microseconds.keys())
                .all(|&it| is_in(it, self.stacks.len()))
    }

    /// The frames of a stack, the innermost first.
    pub(crate) fn frames_of(&self, stack: u32) -> impl Iterator<Item = Frame> {
        let stacks = std::iter::successors(Some(stack), |&at| self.stacks[at as usize].parent);
        stacks.map(|at| self.frames[self.stacks[at as usize].frame as usize])
    }
}

/// Follows the processes of a run that is being recorded, for the addresses of their calls of MPI and
/// of the allocator.
#[derive(Default)]
pub struct CallWatcher {
    /// How many records each file had when it was last read.
    read: FxHashMap<PathBuf, u64>,
    /// The ids of the processes that have measured more than their allocations.
    pub measured: FxHashSet<u64>,
}

impl CallWatcher {
    /// Those of the processes that have anything new, each process's in the order of their first calls.
    pub fn look(&mut self, folder: &Path) -> Vec<CallAddress> {
        let mut addresses = Vec::new();
        for path in run::process_files(folder).unwrap_or_default() {
            let Some(records) = process::record_count(&path) else { continue };
            if self.read.insert(path.clone(), records) != Some(records) {
                let Ok(Some(process)) = Process::read(&path) else { continue };
                self.measured.extend((!process.has_only_allocated()).then_some(process.pid));
                let records = process.records;
                addresses.extend(records.call_addresses.into_iter().flatten());
                addresses.extend(records.allocation_sites.into_iter().flat_map(|it| it.callers));
            }
        }
        addresses
    }
}

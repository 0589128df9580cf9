//! Follows what each process has loaded, and unwinds its threads' stacks.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use framehop::{FrameAddress, Unwinder as _};
use rustc_hash::FxHashMap;

use crate::binary::{Binary, Version};
use crate::kernel::{Mapping, Snapshot};
use crate::registers::{Cache, Unwinder};

/// A damaged stack could lead round in a circle.
const MOST_FRAMES: usize = 512;
const USUAL_FRAMES: usize = 32;

/// An instruction, as the file that holds it has it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    /// An index into [`Processes::binaries`].
    pub(crate) binary: usize,
    pub(crate) in_file: u64,
}

pub(crate) struct RawStack {
    /// The innermost first.
    pub(crate) addresses: Vec<Address>,
    /// Whether the unwinder came to its end.
    pub(crate) is_whole: bool,
}

#[derive(Clone)]
struct Code {
    mapping: Arc<Mapping>,
    /// The binary and the shift of its addresses. Most are never sampled, so they are found on demand.
    loaded: Option<(usize, u64)>,
}

#[derive(Clone, Default)]
struct Memory {
    /// By the first address.
    code: BTreeMap<u64, Code>,
    unwinder: Unwinder,
}

#[derive(Default)]
pub(crate) struct Process {
    memory: Memory,
    pub(crate) parent: Option<u32>,
    pub(crate) living_children: usize,
    /// The id that each living thread is counted under. A new thread takes that of one which has ended, so
    /// that a program which keeps starting threads needs no more memory.
    threads: FxHashMap<u32, u32>,
    spare_ids: Vec<u32>,
    /// The time in its first thread's samples, since this was last cleared.
    pub(crate) running: Duration,
}

#[derive(Default)]
pub(crate) struct Processes {
    pub(crate) living: FxHashMap<u32, Process>,
    pub(crate) binaries: Vec<Arc<Binary>>,
    by_file: FxHashMap<(PathBuf, u64, Version), usize>,
    cache: Cache,
}

impl Processes {
    pub(crate) fn map(&mut self, process: u32, mapping: Mapping) {
        let memory = &mut self.living.entry(process).or_default().memory;
        let below_end = memory.code.range(..mapping.addresses.end).rev();
        let overlapped = below_end.take_while(|(_, old)| old.mapping.addresses.end > mapping.addresses.start);
        // A change of one page's protection counts as a new mapping, and leaves the code on either side of
        // it.
        let mut pieces = Vec::new();
        for old in overlapped.map(|(_, code)| code.mapping.clone()).collect::<Vec<_>>() {
            let (start, end) = (old.addresses.start, old.addresses.end);
            memory.code.remove(&start);
            memory.unwinder.remove_module(start);
            for addresses in [start..mapping.addresses.start, mapping.addresses.end..end] {
                pieces.push(Mapping {
                    offset: old.offset + (addresses.start - start),
                    addresses,
                    ..Mapping::clone(&old)
                });
            }
        }
        for piece in pieces.into_iter().chain([mapping]).filter(|it| !it.addresses.is_empty()) {
            memory.code.insert(piece.addresses.start, Code { mapping: Arc::new(piece), loaded: None });
        }
    }

    pub(crate) fn fork(&mut self, parent: u32, process: u32, thread: u32) {
        if process != thread {
            let process = self.living.entry(process).or_default();
            process.threads.insert(thread, process.spare_ids.pop().unwrap_or(thread));
            return;
        }
        let memory = self.living.get_mut(&parent).map(|parent| {
            parent.living_children += 1;
            parent.memory.clone()
        });
        let parent = memory.is_some().then_some(parent);
        self.living
            .insert(process, Process { memory: memory.unwrap_or_default(), parent, ..Process::default() });
    }

    pub(crate) fn exec(&mut self, process: u32) {
        let process = self.living.entry(process).or_default();
        (process.memory, process.threads) = Default::default();
    }

    pub(crate) fn exit(&mut self, id: u32, thread: u32) {
        let Some(process) = self.living.get_mut(&id) else { return };
        process.spare_ids.extend(process.threads.remove(&thread));
        // The first thread may end before the others. It then counts as a spare one.
        process.spare_ids.extend((thread == id).then_some(id));
        if process.threads.is_empty() && process.spare_ids.contains(&id) {
            let parent = self.living.remove(&id).and_then(|it| self.living.get_mut(&it.parent?));
            parent.into_iter().for_each(|it| it.living_children = it.living_children.saturating_sub(1));
        }
    }

    /// The id that a thread's samples are counted under.
    pub(crate) fn lasting_id(&self, process: u32, thread: u32) -> u32 {
        self.living.get(&process).and_then(|it| it.threads.get(&thread).copied()).unwrap_or(thread)
    }

    pub(crate) fn unwind(&mut self, snapshot: &Snapshot) -> RawStack {
        let mut stack = RawStack { addresses: Vec::with_capacity(USUAL_FRAMES), is_whole: false };
        let (mut frame, mut registers) =
            (FrameAddress::from_instruction_pointer(snapshot.instruction), snapshot.registers);
        let top = registers.map_or(0, |it| it.sp());
        let mut read_word = |address: u64| {
            let bytes = address.checked_sub(top).and_then(|offset| snapshot.stack.get(offset as usize..));
            bytes.and_then(<[u8]>::first_chunk).copied().map(u64::from_ne_bytes).ok_or(())
        };
        while let Some(address) = self.locate(snapshot.process, frame.address_for_lookup()) {
            stack.addresses.push(address);
            let Some(registers) = registers.as_mut().filter(|_| stack.addresses.len() < MOST_FRAMES) else {
                break;
            };
            let unwinder = &self.living[&snapshot.process].memory.unwinder;
            let caller = unwinder.unwind_frame(frame, registers, &mut self.cache, &mut read_word);
            stack.is_whole = matches!(caller, Ok(None));
            let Some(caller) = caller.ok().flatten().and_then(FrameAddress::from_return_address) else {
                break;
            };
            frame = caller;
        }
        stack
    }

    /// Returns `None` if there is no code at the address.
    fn locate(&mut self, process: u32, address: u64) -> Option<Address> {
        let memory = &mut self.living.get_mut(&process)?.memory;
        let (_, code) = memory.code.range_mut(..=address).next_back()?;
        let mapping = Some(&code.mapping).filter(|it| it.addresses.contains(&address))?;
        let (binary, shift) = *code.loaded.get_or_insert_with(|| {
            let version = Version::of(mapping);
            let index =
                *self.by_file.entry((mapping.path.clone(), mapping.inode, version)).or_insert_with(|| {
                    self.binaries.push(Arc::new(Binary::of(mapping, version)));
                    self.binaries.len() - 1
                });
            let (shift, module) = self.binaries[index].load(mapping).unzip();
            module.into_iter().for_each(|module| memory.unwinder.add_module(module));
            (index, shift.unwrap_or(mapping.addresses.start))
        });
        Some(Address { binary, in_file: address.wrapping_sub(shift) })
    }
}

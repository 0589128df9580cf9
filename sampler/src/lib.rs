//! Samples a program from outside it, through the kernel, and names its addresses. Knows nothing of regions,
//! and starts no process. It serves accview alone, and promises no stable interface.
//!
//! One thread takes the kernel's records as they come, and unwinds their stacks. Another finds the names,
//! which can take long, and saves them.
#![doc(hidden)]

mod binary;
mod blocked;
mod calls;
mod events;
mod kernel;
mod names;
mod processes;
mod registers;
mod saving;
mod sources;
mod symbols;
mod taking;
mod tidying;

use std::io::{PipeWriter, pipe};
use std::ops::Range;
use std::path::Path;
use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Duration;

use accinst_profile::Error;
use accinst_profile::record::CallAddress;
use accinst_profile::samples::Place;
pub use events::KernelEvent;
pub use kernel::Refusal;
use kernel::Rings;

/// A rate that falls in with no timer of the program's or the kernel's.
pub const USUAL_HERTZ: u32 = 251;
/// Beyond this, the kernel drops samples or lowers the rate by itself.
pub const MOST_HERTZ: u32 = 10_000;

pub struct Settings {
    /// With `None`, only the calls of MPI get their lines.
    pub hertz: Option<u32>,
    /// The part of the run that is measured, from now.
    pub window: Range<Duration>,
    /// Whether other samplers share this host, so that each should keep to the cores that it may use.
    pub is_one_rank: bool,
}

pub struct Sampler {
    pub refusal: Option<Refusal>,
    /// Closing it tells the threads to finish.
    running: PipeWriter,
    saving: JoinHandle<Result<(), Error>>,
}

impl Sampler {
    /// It samples the programs that the calling thread starts from now on, and all that those start. `folder`
    /// is the run's. `correct` may mend the lines that the debug information gives MPI's calls, which it gets
    /// in the order in which they were first made.
    pub fn start(
        settings: &Settings,
        folder: &Path,
        correct: impl FnMut(&mut [(CallAddress, Place)]) + Send + 'static,
    ) -> std::io::Result<Sampler> {
        let opened = settings.hertz.map(|hertz| Rings::open(hertz, settings.is_one_rank)).transpose();
        let (rings, refusal) = opened.map_or_else(|refusal| (None, Some(refusal)), |rings| (rings, None));
        let method = rings.as_ref().map(|rings| rings.method);
        let ((has_ended, running), (sender, batches)) = (pipe()?, mpsc::channel());
        let start = kernel::now();
        let window = start.saturating_add(settings.window.start)..start.saturating_add(settings.window.end);
        let measured = blocked::Measured::default();
        let shared = measured.clone();
        std::thread::Builder::new()
            .spawn(move || taking::take(rings, window, shared, &has_ended, &sender))?;
        let folder = folder.to_owned();
        let saving = std::thread::Builder::new()
            .spawn(move || saving::save(method, &batches, &folder, &measured, correct))?;
        Ok(Sampler { refusal, running, saving })
    }

    /// Call it once the program has ended. The error is why the run's file of samples is not up to date.
    pub fn finish(self) -> Result<(), String> {
        drop(self.running);
        let saved = self.saving.join().map_err(|_| "the sampler failed; please report this".to_owned())?;
        saved.map_err(|error| error.to_string())
    }
}

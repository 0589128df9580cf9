//! Makes a stack read as the program's source does. The frames of runtimes become one, or none.

use accinst_profile::samples::Role;

/// What a frame's binary is to the program.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Library {
    /// The C library and the loader, which start every thread.
    System,
    OpenMp,
    Mpi,
    Device,
    Collector,
    Other,
}

impl Library {
    /// From the name of its file.
    pub(crate) fn named(name: &str) -> Library {
        // A version, a digest or a plugin's name may follow.
        match name.split(['.', '-']).next().unwrap_or_default() {
            "libc" | "libpthread" | "ld" | crate::binary::VDSO => Library::System,
            "libgomp" | "libomp" | "libomptarget" | "libiomp5" | "libnvomp" => Library::OpenMp,
            "libmpi"
            | "libmpich"
            | "libmpichfort"
            | "libmpifort"
            | "libmpi_mpifh"
            | "libmpi_usempif08"
            | "libmpi_usempi_ignore_tkr"
            | "libmpi_cray"
            | "libmpifort_cray" => Library::Mpi,
            "libcuda" | "libcupti" | "libamdhip64" | "libhsa" | "libze_loader" | "libze_intel_gpu"
            | "libacchost" | "libaccdevice" | "libaccdevaux" => Library::Device,
            "libaccinst" => Library::Collector,
            _ => Library::Other,
        }
    }
}

/// A frame, with what decides whether it is kept.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    /// Among the stored frames.
    pub(crate) index: u32,
    pub(crate) library: Library,
    pub(crate) role: Role,
    pub(crate) has_source: bool,
    pub(crate) is_main: bool,
    /// Whether it is the function of a runtime's that calls the body of a construct.
    pub(crate) calls_bodies: bool,
}

impl Candidate {
    fn is_runtime(&self) -> bool {
        self.library == Library::OpenMp || self.role == Role::Accview
    }

    fn is_system(&self) -> bool {
        self.library == Library::System
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kept {
    Frame(u32),
    /// The one frame that stands for all of that role.
    Marker(Role),
}

/// Both stacks have the outermost frame first.
pub(crate) fn tidy(frames: &[Candidate], is_whole: bool) -> Vec<Kept> {
    let own = without_start_up(frames);
    let has_start_up = own.len() < frames.len() || frames.iter().all(Candidate::is_system);
    let reaches_start = own.first().is_some_and(|it| it.is_main) || is_whole && has_start_up;
    let (own, last) = cut_at_runtime(own);
    let lacks_callers = !frames.is_empty() && !reaches_start || has_lost_its_body(own);
    let mut kept = Vec::from_iter(lacks_callers.then_some(Kept::Marker(Role::UnknownCallers)));
    for (at, frame) in own.iter().enumerate().filter(|(_, frame)| !frame.is_runtime()) {
        // Recursion is folded, so that the number of stacks does not grow with its depth.
        let (frame, is_innermost) = (Kept::Frame(frame.index), at + 1 == own.len());
        if kept.last() != Some(&frame) && (is_innermost || !kept.contains(&frame)) {
            kept.push(frame);
        }
    }
    kept.extend(last);
    kept
}

/// A body that ends in a call leaves no frame, as in a worker's `gomp_thread_start > run_share > memset`.
fn has_lost_its_body(frames: &[Candidate]) -> bool {
    let first_own = frames.iter().position(|it| !it.is_runtime());
    first_own.is_some_and(|at| at > 0 && frames[at - 1].calls_bodies && frames[at].role != Role::Outlined)
}

/// Leaves out `_start` and the C library's frames before `main`, or before a thread's own function.
fn without_start_up(frames: &[Candidate]) -> &[Candidate] {
    let is_entry = |frame: &Candidate| !frame.has_source && !frame.is_main && frame.library == Library::Other;
    let after_entry = match frames {
        [first, second, ..] if is_entry(first) && second.library == Library::System => &frames[1..],
        _ => frames,
    };
    let first_own = after_entry.iter().position(|it| it.library != Library::System);
    first_own.map_or(after_entry, |at| &after_entry[at..])
}

/// If a stack ends inside a runtime, returns the frames before that and the one that stands for it.
fn cut_at_runtime(frames: &[Candidate]) -> (&[Candidate], Option<Kept>) {
    if let Some(at) = frames.iter().position(|it| it.library == Library::Mpi) {
        let call = frames[at..].iter().find(|it| it.role == Role::Mpi);
        return (&frames[..at], Some(call.map_or(Kept::Marker(Role::Mpi), |it| Kept::Frame(it.index))));
    }
    if let Some(at) = frames.iter().position(|it| it.library == Library::Device) {
        return (&frames[..at], Some(Kept::Marker(Role::DeviceDriver)));
    }
    let Some(last) = frames.iter().rposition(Candidate::is_runtime) else { return (frames, None) };
    if runs_the_programs_code(&frames[last], &frames[last + 1..]) {
        return (frames, None);
    }
    let callers = frames[..last].iter().rposition(|it| !it.is_runtime() && !it.is_system());
    let role = if frames[last].role == Role::Accview { Role::Accview } else { Role::OpenMpRuntime };
    (&frames[..callers.map_or(0, |at| at + 1)], Some(Kept::Marker(role)))
}

/// It does in `GOMP_parallel > solve._omp_fn.0 > sin`, and not in `GOMP_barrier > syscall`.
fn runs_the_programs_code(runtime: &Candidate, inside: &[Candidate]) -> bool {
    // The timers that are linked into the program have helpers, which look like its own code with no source.
    let is_in_timers = runtime.library == Library::Other;
    let is_programs = |it: &Candidate| it.has_source || it.library == Library::Other && !is_in_timers;
    inside.iter().any(is_programs) || runtime.calls_bodies && !inside.is_empty()
}

/// For a thread that is blocked, the function of the C library that the program called says enough.
pub(crate) fn without_system_internals(frames: &[Candidate]) -> &[Candidate] {
    let last_own = frames.iter().rposition(|it| it.library != Library::System);
    last_own.map_or(frames, |at| &frames[..frames.len().min(at + 2)])
}

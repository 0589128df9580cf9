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
        let families: [(Library, &[&str]); 5] = [
            (Library::System, &["libc.so", "libc-2", "libpthread", "ld-", crate::binary::VDSO]),
            (Library::OpenMp, &["libgomp", "libomp.", "libomp-", "libomptarget", "libiomp5", "libnvomp"]),
            (Library::Mpi, &["libmpi.", "libmpi_", "libmpich", "libmpifort", "libmpicxx"]),
            (Library::Device, &["libcuda.", "libcupti", "libamdhip", "libhsa-runtime", "libze_", "libacc"]),
            (Library::Collector, &["libaccinst-"]),
        ];
        let family =
            families.iter().rfind(|(_, prefixes)| prefixes.iter().any(|prefix| name.starts_with(prefix)));
        family.map_or(Library::Other, |(library, _)| *library)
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
    let knows_callers = own.first().is_some_and(|it| it.is_main)
        || is_whole && frames.iter().take(2).any(|it| it.library == Library::System);
    let (own, last) = cut_at_runtime(own);
    let is_between = |frame: &&Candidate| frame.library == Library::OpenMp || frame.role == Role::Accview;
    let mut kept =
        Vec::from_iter((!knows_callers && !frames.is_empty()).then_some(Kept::Marker(Role::UnknownCallers)));
    for (at, frame) in own.iter().enumerate().filter(|(_, frame)| !is_between(frame)) {
        // Recursion is folded, so that the number of stacks does not grow with its depth.
        let (frame, is_innermost) = (Kept::Frame(frame.index), at + 1 == own.len());
        if kept.last() != Some(&frame) && (is_innermost || !kept.contains(&frame)) {
            kept.push(frame);
        }
    }
    kept.extend(last);
    kept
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
    let is_runtime = |frame: &Candidate| frame.library == Library::OpenMp || frame.role == Role::Accview;
    let Some(last) = frames.iter().rposition(is_runtime) else { return (frames, None) };
    // The timers that are linked into the program have helpers, which look like its own code with no source.
    let is_in_timers = frames[last].library == Library::Other;
    let is_programs = |it: &Candidate| it.has_source || it.library == Library::Other && !is_in_timers;
    if frames[last + 1..].iter().any(is_programs) {
        return (frames, None);
    }
    let callers = frames[..last].iter().rposition(|it| !is_runtime(it) && it.library != Library::System);
    let role = if frames[last].role == Role::Accview { Role::Accview } else { Role::OpenMpRuntime };
    (&frames[..callers.map_or(0, |at| at + 1)], Some(Kept::Marker(role)))
}

/// For a thread that is blocked, the function of the C library that the program called says enough.
pub(crate) fn without_system_internals(frames: &[Candidate]) -> &[Candidate] {
    let last_own = frames.iter().rposition(|it| it.library != Library::System);
    last_own.map_or(frames, |at| &frames[..frames.len().min(at + 2)])
}

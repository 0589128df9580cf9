//! What the wrapper adds to a command, and what it keeps out of the code, to suit each compiler.

use accinst_project::arguments::{Goal, Invocation};
use accinst_project::options::{Given, Meaning};

use crate::toolchain::{Family, Vendor};

/// The flags that give samples their functions and lines and change no code, unless the build has chosen its
/// debug information itself.
pub(super) fn flags_for_lines(invocation: &Invocation) -> &'static [&'static str] {
    let keeps_the_code = match invocation.family {
        Family::Gnu | Family::Clang | Family::Flang => true,
        // Here the flag lowers the default level of optimisation from -O2 to -O0.
        Family::IntelClang | Family::IntelFortran => invocation.has(Meaning::OptimisationLevel),
        Family::IntelClassicC | Family::Nvhpc | Family::CrayFortran | Family::Unknown => false,
    };
    let is_wanted = !invocation.units.is_empty() && !invocation.has(Meaning::DebugLevel);
    match invocation.family {
        _ if !keeps_the_code || !is_wanted => &[],
        // Clang would leave out the class and the first line of an inlined function.
        Family::Clang => &["-g1", "-fdebug-info-for-profiling"],
        _ => &["-g1"],
    }
}

/// Samples and findings are matched to sources by the paths in the debug information, so the build's prefix
/// maps are undone there. The last map wins, and `__FILE__` has maps of its own.
pub(super) fn flags_for_real_paths(invocation: &Invocation) -> Vec<String> {
    let is_map =
        |it: &&Given| it.meaning == Meaning::DebugPrefixMap && invocation.family.has_gccs_file_options();
    let undone = |map: &Given| {
        let (real, _) = map.value.to_str()?.split_once('=')?;
        Some(format!("-fdebug-prefix-map={real}={real}"))
    };
    invocation.options.iter().filter(is_map).filter_map(undone).collect()
}

/// Our calls have implicit interfaces, and `ld -r` cannot add to an object that holds no machine code.
pub(super) fn flags_for_fortran_timers(invocation: &Invocation) -> Vec<&'static str> {
    let silencers = invocation.options.iter().filter_map(|given| match given.meaning {
        Meaning::WarnsOfOurCalls { silenced_by } => Some(silenced_by),
        _ => None,
    });
    let needs_machine_code =
        invocation.has(Meaning::LinkTimeOptimisation) && invocation.goal() == Goal::Objects;
    silencers.chain(needs_machine_code.then(|| invocation.family.flag_for_machine_code())).collect()
}

/// Whether the original has to be compiled too, for its messages and its status. With timers the compiler
/// would warn of our calls, or else be told to keep quiet about the user's own.
pub(super) fn timers_change_warnings(invocation: &Invocation) -> bool {
    let warns_of_calls =
        invocation.options.iter().any(|it| matches!(it.meaning, Meaning::WarnsOfOurCalls { .. }));
    // Other compilers refuse what an old standard lacks, and the wrapper then does without it.
    let warns_of_newer_fortran =
        invocation.family == Family::IntelFortran && invocation.has(Meaning::OldStandard);
    warns_of_calls || warns_of_newer_fortran
}

/// Whether Fortran must do without the BLOCK constructs that pass on tasks' handles and dependences.
pub(super) fn must_avoid_blocks(invocation: &Invocation) -> bool {
    // NVHPC and the classic Flang refuse a BLOCK in a parallel region, and how Cray describes an array is not
    // known.
    let vendor = invocation.toolchain.map(|it| it.vendor);
    let is_untrusted = matches!(vendor, Some(Vendor::Nvhpc | Vendor::Pgi | Vendor::Amd | Vendor::Cray));
    // A check would stop the program at a dependence on an array that is not yet allocated.
    is_untrusted || invocation.has(Meaning::OldStandard) || invocation.has(Meaning::ChecksPointers)
}

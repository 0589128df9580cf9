//! The advice for a program that allocates and frees in a hot loop. It pays in the allocator, and in the
//! kernel when the same memory is given back and faulted in again.

use super::Advice;
use crate::Profile;
use crate::memory::AllocationSite;
use crate::wording::{bytes, count, duration, percent};

const PAGE_BYTES: u64 = 4096;
/// Memory is said to be taken again and again if page faults cover this many times the peak.
const MANY_TIMES: u64 = 4;
/// No more of the kernel's time than this is put down to one page fault.
const DEAREST_FAULT_S: f64 = 4e-6;
/// A site is in a loop from this many calls on.
const MANY_CALLS: u64 = 20;

pub(super) fn allocation_in_loop(profile: &Profile) -> Option<Advice> {
    let workers = profile.account.as_ref().map_or(1, |it| it.threads()) * profile.ranks;
    let refaults = refaults(profile);
    let in_allocator = profile.sampled.as_ref().map(|it| it.time_in_allocator()).unwrap_or_default();
    let allocator_s: f64 = in_allocator.iter().map(|(_, seconds)| seconds).sum();
    let faults_s = refaults.as_ref().map_or(0.0, |(seconds, _)| *seconds);
    // Samples in the allocator hold some of the kernel's time, so the two are not added up.
    let stake = faults_s.max(allocator_s) / workers as f64;
    let is_about_pages = faults_s > allocator_s;
    let cost = match refaults {
        Some((_, evidence)) if is_about_pages => evidence,
        _ => format!(
            "Allocating and freeing take ~{} ({})",
            duration(allocator_s),
            percent(profile.part(stake)?)
        ),
    };
    let weight = |site: &&AllocationSite| if is_about_pages { site.bytes } else { site.calls };
    let in_loops = profile
        .memory
        .sites
        .iter()
        .filter(|it| it.calls / profile.ranks as u64 >= MANY_CALLS && it.line.is_some());
    let (culprit, source_line) = match (in_loops.max_by_key(weight), in_allocator.first()) {
        (Some(site), _) => (
            format!(". {} allocates {} in {} blocks", site.place, bytes(site.bytes), count(site.calls)),
            site.file.clone().zip(site.line),
        ),
        (None, Some((Some(line), _))) if !is_about_pages => {
            (format!(", most of all at {}", line.place), Some((line.file.clone(), line.line)))
        }
        _ => (String::new(), None),
    };
    let next_step = if profile.info.counts_allocations { "" } else { "; --memory shows the lines" };
    let remedy = format!("Allocate or map it outside the loop, and use it again{next_step}");
    Some(Advice {
        source_line,
        is_estimate: true,
        ..Advice::new("allocation-in-loop", stake, cost + &culprit, remedy)
    })
}

/// The kernel's time for pages that the program had before, and the evidence.
fn refaults(profile: &Profile) -> Option<(f64, String)> {
    // The kernel's figures are of the whole run, and a script's processes each take pages of their own.
    let has_more_processes = profile.sampled.as_ref().is_some_and(|it| it.processes > profile.ranks);
    let is_whole = !profile.info.control.has_window()
        && profile.memory.processes <= profile.ranks
        && !has_more_processes;
    let usage = profile.memory.usage.filter(|_| is_whole)?;
    let peak_pages = (usage.peak_resident_bytes / PAGE_BYTES).saturating_mul(profile.ranks as u64);
    let seconds = usage.system_s.min(usage.minor_faults as f64 * DEAREST_FAULT_S);
    let evidence = format!(
        "Memory is given back and taken again and again: {} page faults cover {:.0} times the peak of {}{}, \
         and cost up to {} in the kernel",
        count(usage.minor_faults),
        usage.minor_faults as f64 / peak_pages as f64,
        if usage.is_upper_bound { "at most " } else { "" },
        bytes(usage.peak_resident_bytes),
        duration(seconds)
    );
    let allocated = profile.memory.sites.iter().map(|site| site.bytes).fold(0, u64::saturating_add);
    let may_be_allocated =
        !profile.info.counts_allocations || allocated / PAGE_BYTES >= usage.minor_faults / 2;
    (may_be_allocated && peak_pages > 0 && usage.minor_faults / peak_pages >= MANY_TIMES)
        .then_some((seconds, evidence))
}

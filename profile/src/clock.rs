//! Reads the clocks that the collector reads.

use nix::time::{ClockId, clock_gettime};

/// The present tick of the clock that a header names, if this machine has it.
pub(crate) fn now(clock: u64) -> Option<i64> {
    match clock {
        0 => clock_gettime(ClockId::CLOCK_MONOTONIC)
            .ok()
            .map(|time| time.tv_sec() * 1_000_000_000 + time.tv_nsec()),
        1 => cycles(),
        _ => None,
    }
}

#[cfg(target_arch = "x86_64")]
fn cycles() -> Option<i64> {
    // SAFETY: every x86-64 processor has the instruction, and it touches no memory.
    Some(unsafe { std::arch::x86_64::_rdtsc() } as i64)
}

#[cfg(target_arch = "aarch64")]
fn cycles() -> Option<i64> {
    let count;
    // SAFETY: Linux lets every process read the virtual counter, and reading it touches no memory.
    unsafe { std::arch::asm!("mrs {}, cntvct_el0", out(reg) count, options(nomem, nostack)) };
    Some(count)
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn cycles() -> Option<i64> {
    None
}

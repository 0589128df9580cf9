//! What differs between processors. On others than these two, a sample has its own function and no callers.

use crate::binary::Section;

#[cfg(not(target_arch = "aarch64"))]
mod native {
    pub(crate) use framehop::x86_64::{
        CacheX86_64 as Cache, UnwindRegsX86_64 as Registers, UnwinderX86_64 as Unwinder,
    };

    /// The kernel's numbers for `bp`, `sp` and `ip`.
    pub(crate) const SAMPLED: u64 = if cfg!(target_arch = "x86_64") { 1 << 6 | 1 << 7 | 1 << 8 } else { 0 };

    /// Returns the address of the instruction too.
    pub(crate) fn of_sample(values: &[u64]) -> Option<(u64, Registers)> {
        let &[frame, stack, instruction] = values else { return None };
        Some((instruction, Registers::new(instruction, stack, frame)))
    }

    /// The kernel tells only these two of a thread that is blocked.
    pub(crate) fn of_blocked_thread(instruction: u64, stack: u64) -> Registers {
        Registers::new(instruction, stack, 0)
    }
}

#[cfg(target_arch = "aarch64")]
mod native {
    use framehop::aarch64::PtrAuthMask;
    pub(crate) use framehop::aarch64::{
        CacheAarch64 as Cache, UnwindRegsAarch64 as Registers, UnwinderAarch64 as Unwinder,
    };

    /// The kernel's numbers for `x29`, `lr`, `sp` and `pc`.
    pub(crate) const SAMPLED: u64 = 0b1111 << 29;
    /// The bits above this may hold a pointer's signature.
    const LAST_ADDRESS: u64 = (1 << 48) - 1;

    pub(crate) fn of_sample(values: &[u64]) -> Option<(u64, Registers)> {
        let &[frame, link, stack, instruction] = values else { return None };
        let mask = PtrAuthMask::from_max_known_address(LAST_ADDRESS);
        Some((instruction, Registers::new_with_ptr_auth_mask(mask, link, stack, frame)))
    }

    pub(crate) fn of_blocked_thread(_instruction: u64, stack: u64) -> Registers {
        Registers::new_with_ptr_auth_mask(PtrAuthMask::from_max_known_address(LAST_ADDRESS), 0, stack, 0)
    }
}

pub(crate) use native::{Registers, SAMPLED, of_blocked_thread, of_sample};
pub(crate) type Unwinder = native::Unwinder<Section>;
pub(crate) type Cache = native::Cache;

//! The kernel's events, by the names that perf gives them.

use perf_event::Builder;
use perf_event::events::Software;

const HARDWARE: u32 = 0;
const SOFTWARE: u32 = 1;
const CACHE: u32 = 3;
const RAW: u32 = 4;

/// The names of each number, as `linux/perf_event.h` has those.
const OF_HARDWARE: [&[&str]; 10] = [
    &["cycles", "cpu-cycles"],
    &["instructions"],
    &["cache-references"],
    &["cache-misses"],
    &["branches", "branch-instructions"],
    &["branch-misses"],
    &["bus-cycles"],
    &["stalled-cycles-frontend"],
    &["stalled-cycles-backend"],
    &["ref-cycles"],
];
const OF_SOFTWARE: [&[&str]; 9] = [
    &["cpu-clock"],
    &["task-clock"],
    &["page-faults", "faults"],
    &["context-switches", "cs"],
    &["cpu-migrations", "migrations"],
    &["minor-faults"],
    &["major-faults"],
    &["alignment-faults"],
    &["emulation-faults"],
];
/// Switches and migrations happen in the kernel, so their counts would be 0 without it.
const ONLY_IN_KERNEL: [u64; 2] = [3, 4];
const CACHES: [&str; 7] = ["L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"];
/// For each operation, the names of its accesses and of its misses.
const OPERATIONS: [[&str; 2]; 3] =
    [["loads", "load-misses"], ["stores", "store-misses"], ["prefetches", "prefetch-misses"]];

#[derive(Clone, Copy)]
pub struct KernelEvent {
    pub kind: u32,
    pub config: u64,
}

fn all() -> impl Iterator<Item = (String, KernelEvent)> {
    let plain = |kind: u32, table: &'static [&[&str]]| {
        let numbered = (0..).zip(table).map(move |(config, names)| (KernelEvent { kind, config }, *names));
        numbered.flat_map(|(event, names)| names.iter().map(move |&name| (name.to_owned(), event)))
    };
    let mut of_caches = Vec::new();
    for (cache, cache_name) in (0..).zip(CACHES) {
        for (operation, results) in (0..).zip(OPERATIONS) {
            for (result, name) in (0..).zip(results) {
                let config = cache | operation << 8 | result << 16;
                of_caches.push((format!("{cache_name}-{name}"), KernelEvent { kind: CACHE, config }));
            }
        }
    }
    plain(HARDWARE, &OF_HARDWARE).chain(plain(SOFTWARE, &OF_SOFTWARE)).chain(of_caches)
}

impl KernelEvent {
    /// `r` and a number in hexadecimal is an event of the processor's own.
    pub fn named(name: &str) -> Option<KernelEvent> {
        let raw = name.strip_prefix('r').and_then(|digits| u64::from_str_radix(digits, 16).ok());
        let listed = all().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, event)| event);
        listed.or(raw.map(|config| KernelEvent { kind: RAW, config }))
    }

    /// The names of those that this user can count on this machine.
    pub fn available() -> Vec<String> {
        let mut events: Vec<_> = all().collect();
        events.dedup_by_key(|(_, event)| (event.kind, event.config));
        events.into_iter().filter(|(_, event)| event.probe().is_some()).map(|(name, _)| name).collect()
    }

    pub fn is_only_in_kernel(self) -> bool {
        self.kind == SOFTWARE && ONLY_IN_KERNEL.contains(&self.config)
    }

    /// Returns `None` if it cannot be counted, and otherwise whether the kernel's own part must be left out.
    pub fn probe(self) -> Option<bool> {
        let opens = |&excludes_kernel: &bool| {
            let mut builder = Builder::new(Software::DUMMY);
            (builder.attrs_mut().type_, builder.attrs_mut().config) = (self.kind, self.config);
            builder.exclude_kernel(excludes_kernel).build().is_ok()
        };
        let needs_kernel = self.is_only_in_kernel();
        [false, true].into_iter().filter(|&excludes_kernel| !(excludes_kernel && needs_kernel)).find(opens)
    }
}

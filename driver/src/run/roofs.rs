//! Measures what the machine can do, for the loops of a run that have an estimate, and remembers it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use accinst_profile::roofline::Roof;
use accinst_profile::{Profile, RunInfo, State};
use accinst_project::cache;
use anyhow::{Context, Result};
use nix::sched::{CpuSet, sched_getaffinity};
use nix::unistd::Pid;
use xxhash_rust::xxh3::xxh3_64;

use crate::cache::Builder;
use crate::notes::modified;

const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// A measurement whose threads had a core for less of the time is too low, and is soon made again.
const UNDISTURBED: f64 = 0.9;
const LIFETIME_IF_DISTURBED: Duration = Duration::from_secs(10 * 60);
/// The triad's arrays are four times the cache, as STREAM asks, within these bounds.
const ARRAY_BYTES: (u64, u64) = (128 << 20, 2 << 30);
/// Each roof takes a third of a second, so a run with teams of many sizes gets them for its largest.
const MOST_ROOFS: usize = 2;

/// Call it once the program has ended. Whoever has interrupted one does not want to wait for a measurement.
pub(super) fn add_roofs(info: &mut RunInfo, profile: &Profile) {
    let cores = allowed_cores();
    for threads in profile.wanted_roofs().into_iter().rev().take(MOST_ROOFS) {
        // Under a launcher, accview is bound to the cores of one rank, and cannot speak for the machine.
        if info.launch.is_some() && cores.len() < threads {
            continue;
        }
        let path = place_in_cache(info, &cores, threads);
        match path.as_deref().and_then(remembered) {
            Some(roof) => info.roofs.push(roof),
            None if profile.state == State::Interrupted => {}
            None => match measure(&cores, threads) {
                Ok(roof) => {
                    path.and_then(|path| cache::keep(&path, serde_json::to_vec(&roof).ok()?));
                    info.roofs.push(roof);
                }
                Err(cause) => info.warnings.push(format!("the machine's bandwidth is not known: {cause:#}")),
            },
        }
    }
}

fn place_in_cache(info: &RunInfo, cores: &[usize], threads: usize) -> Option<PathBuf> {
    let machine = xxh3_64(format!("{:?} {cores:?}", info.host).as_bytes());
    Some(cache::root().ok()?.join(format!("roofs-1/{machine:016x}-{threads}.json")))
}

fn remembered(path: &Path) -> Option<Roof> {
    let roof: Roof = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    let lifetime = if roof.disturbed { LIFETIME_IF_DISTURBED } else { LIFETIME };
    (modified(path)?.elapsed().ok()? < lifetime).then_some(roof)
}

/// More threads than cores would only measure the kernel's scheduler.
fn measure(cores: &[usize], threads: usize) -> Result<Roof> {
    let running = threads.min(cores.len()).max(1);
    let cache_bytes = last_level_cache(cores, running);
    let bytes = (4 * cache_bytes.unwrap_or(0)).clamp(ARRAY_BYTES.0, ARRAY_BYTES.1);
    let mut command = Command::new(Builder::native()?.roof_program()?);
    let output = command.args([running.to_string(), bytes.to_string()]).stdin(Stdio::null()).output()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let figures: Vec<f64> = printed.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    let [bytes_per_s, flops_per_s, part_on_core] =
        figures.try_into().ok().with_context(|| format!("the triad ended with {}", output.status))?;
    Ok(Roof { threads, bytes_per_s, flops_per_s, cache_bytes, disturbed: part_on_core < UNDISTURBED })
}

fn allowed_cores() -> Vec<usize> {
    let Ok(allowed) = sched_getaffinity(Pid::from_raw(0)) else { return Vec::new() };
    (0..CpuSet::count()).filter(|&core| allowed.is_set(core).unwrap_or(false)).collect()
}

/// The most that so many threads can have of the cores' largest caches. Several cores may share one.
fn last_level_cache(cores: &[usize], threads: usize) -> Option<u64> {
    let describe = |folder: PathBuf| {
        let read = |name| fs::read_to_string(folder.join(name)).ok();
        let kibibytes: u64 = read("size")?.trim().strip_suffix('K')?.parse().ok()?;
        Some((read("shared_cpu_list")?, kibibytes << 10))
    };
    let largest_of = |core: &usize| {
        let caches = fs::read_dir(format!("/sys/devices/system/cpu/cpu{core}/cache")).ok()?;
        caches.flatten().filter_map(|entry| describe(entry.path())).max_by_key(|(_, bytes)| *bytes)
    };
    let by_sharers: BTreeMap<String, u64> = cores.iter().filter_map(largest_of).collect();
    by_sharers.into_values().take(threads).reduce(|sum, bytes| sum + bytes)
}

//! What a verifying build has made, and the tidying that keeps it from a later plain build.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use memmap2::Mmap;
use object::{Object, ObjectKind};
use serde::{Deserialize, Serialize};

use super::readers::may_read_unseen;
use crate::cache;
use crate::notes::{WrittenDirective, modified};
use crate::run::{BuildFacts, rebuild_advice};
use crate::wrapper::calls_verifier;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Built {
    /// With their headers.
    pub(super) sources: Vec<PathBuf>,
    /// The programs and shared libraries, by their real paths.
    pub(super) binaries: Vec<PathBuf>,
    pub(super) directives: BTreeSet<WrittenDirective>,
    pub(super) missing_flags: BTreeSet<String>,
    /// Whether a source has `requires unified_shared_memory`.
    pub(super) shares_memory: bool,
    /// Whether code that was not rebuilt may read the program's arrays.
    pub(super) has_unseen_readers: bool,
}

impl Built {
    /// Tidies up after a build. It is `None` if the build failed for a reason of its own.
    pub(super) fn after(build: &BuildFacts, has_succeeded: bool, program: &Path) -> Result<Option<Built>> {
        let steps = &build.steps;
        // A build may move what the compiler has made, so the link and the command are asked too.
        let named = steps.iter().flat_map(|step| step.outputs.iter().chain(&step.static_inputs));
        let real_paths: BTreeSet<PathBuf> =
            named.map(PathBuf::as_path).chain([program]).flat_map(|it| it.canonicalize()).collect();
        let products = real_paths.iter().filter(|path| path.is_file());
        let is_new = |path: &Path| modified(path).is_some_and(|time| time >= build.started);
        let (ours, others): (Vec<&PathBuf>, _) =
            products.partition(|path| is_new(path) && calls_verifier(path));
        let (binaries, objects): (Vec<&PathBuf>, _) = ours.into_iter().partition(|path| is_linked(path));
        for object in objects {
            fs::remove_file(object).with_context(|| format!("cannot remove {}", object.display()))?;
        }
        binaries.iter().try_for_each(|binary| make_outdated(binary))?;

        let refusal = steps.iter().find_map(|step| step.refusal.as_deref());
        match refusal {
            Some(refusal) if !has_succeeded || binaries.is_empty() => bail!("{refusal}"),
            _ if !has_succeeded => return Ok(None),
            _ if binaries.is_empty() => {
                bail!(
                    "the build compiled and linked no program, so there is nothing to verify; {}",
                    rebuild_advice(build.script)
                )
            }
            _ => {}
        }
        let sources = BTreeSet::from_iter(steps.iter().flat_map(|step| step.sources.iter().cloned()));
        let has_plain_code = refusal.is_some()
            || steps.iter().any(|step| !step.plain_objects.is_empty())
            || others.iter().any(|path| path.extension().is_some_and(|it| it == "a"));
        let workspace = accinst_project::Workspace::default();
        let built = Built {
            shares_memory: sources.iter().any(|it| workspace.requires_shared_memory(it).unwrap_or(false)),
            sources: sources.into_iter().collect(),
            has_unseen_readers: has_plain_code || binaries.iter().any(|it| may_read_unseen(it, &binaries)),
            binaries: binaries.iter().copied().cloned().collect(),
            directives: steps.iter().flat_map(|step| step.directives.iter().cloned()).collect(),
            missing_flags: steps.iter().flat_map(|step| step.missing_flags.iter().cloned()).collect(),
        };
        built.keep();
        Ok(Some(built))
    }

    /// A program from an earlier verifying build has the same date as this one's, which is no sign of a failure.
    pub(super) fn excuse_old_dates(&self, build: &mut BuildFacts) {
        let is_ours = |path: &Path| path.canonicalize().is_ok_and(|it| self.binaries.contains(&it));
        build.steps.iter_mut().for_each(|step| step.old_outputs.retain(|(path, _)| !is_ours(path)));
    }

    /// A later run without a build needs it. This run does not.
    fn keep(&self) -> Option<()> {
        let text = serde_json::to_string(self).ok()?;
        for path in self.binaries.iter().filter_map(|it| path_in_cache(it)) {
            accinst_project::cache::keep(&path, &text)?;
        }
        Some(())
    }

    /// The build that made a program.
    pub(super) fn earlier(program: &Path) -> Result<Built> {
        let read = || serde_json::from_slice(&fs::read(path_in_cache(program)?).ok()?).ok();
        read().with_context(|| {
            format!(
                "{} is not from a verifying build; add --build, as in --build 'make -B'",
                program.display()
            )
        })
    }
}

pub(super) fn mapped(path: &Path) -> Option<Mmap> {
    // SAFETY: the build has ended, and nothing else writes its products.
    File::open(path).and_then(|file| unsafe { Mmap::map(&file) }).ok()
}

fn path_in_cache(binary: &Path) -> Option<PathBuf> {
    let place = xxhash_rust::xxh3::xxh3_64(binary.canonicalize().ok()?.as_os_str().as_bytes());
    let hash = xxhash_rust::xxh3::xxh3_64_with_seed(&mapped(binary)?, place);
    Some(cache::root().ok()?.join(format!("verifying-builds-1/{hash:016x}.json")))
}

fn is_linked(path: &Path) -> bool {
    let kind = mapped(path).and_then(|bytes| Some(object::File::parse(&*bytes).ok()?.kind()));
    matches!(kind, Some(ObjectKind::Executable | ObjectKind::Dynamic))
}

/// It still runs, and the next `make` or `ninja` makes it again.
fn make_outdated(binary: &Path) -> Result<()> {
    const A_DAY: Duration = Duration::from_secs(24 * 60 * 60);
    File::open(binary)
        .and_then(|file| file.set_modified(SystemTime::UNIX_EPOCH + A_DAY))
        .with_context(|| format!("cannot change the time of {}", binary.display()))
}

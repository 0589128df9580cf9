//! Decides whether a link needs the timers' libraries, and lets Fortran objects link without them.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use memmap2::Mmap;

use crate::toolchain::unwrapped;
use accinst_project::arguments::Invocation;
use accinst_project::options::Meaning;

pub(crate) fn contains_any(path: &Path, needles: &[&str]) -> bool {
    // SAFETY: a build does not change the inputs of a link while the link runs.
    let mapping = File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
    mapping.is_ok_and(|bytes| needles.iter().any(|needle| bytes.contains_str(needle)))
}

/// A thin archive only names its members, so it counts.
pub(crate) fn calls_timers(path: &Path) -> bool {
    contains_any(path, &["accinst_", "ACCINST_START", "ACCINST_RUN", "!<thin>\n"])
}

/// A dynamic program names its loader in its first page.
pub(crate) fn is_static_program(path: &Path) -> bool {
    let mut start = [0; 4096];
    let was_read = File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    was_read && start.starts_with(b"\x7fELF") && !start.contains_str("/ld")
}

/// The objects and libraries that a link names, apart from those in the system's folders.
pub(super) fn inputs(invocation: &Invocation) -> impl Iterator<Item = PathBuf> {
    let in_folders = invocation.values(Meaning::LibraryFolder).flat_map(|folder| {
        let names = invocation.values(Meaning::Library).map(|name| name.to_string_lossy());
        names.flat_map(move |name| {
            [format!("lib{name}.a"), format!("lib{name}.so"), name.replacen(':', "", 1)]
                .map(|it| folder.join(it))
        })
    });
    let passed_on = invocation
        .values(Meaning::ListForLinker)
        .filter_map(Path::to_str)
        .flat_map(|list| list.split(','))
        .map(PathBuf::from);
    let inputs = invocation
        .other_inputs
        .iter()
        .cloned()
        .chain(in_folders)
        .chain(passed_on)
        .chain(invocation.values(Meaning::ForLinker).map(Path::to_owned));
    inputs.filter(|path| path.is_file())
}

/// The objects that start parallel regions and time none.
pub(super) fn plain_objects(invocation: &Invocation) -> Vec<PathBuf> {
    let starts_regions = |path: &Path| {
        contains_any(path, &["GOMP_parallel", "GOMP_target", "GOACC_parallel", "__kmpc_fork_call"])
    };
    let objects = invocation.other_inputs.iter().filter(|path| path.extension().is_some_and(|it| it == "o"));
    objects
        .filter(|path| starts_regions(path) && !calls_timers(path))
        .filter_map(|path| path.canonicalize().ok())
        .collect()
}

/// Fortran has no weak references, so weak subroutines that do nothing are merged into the object. A later
/// link without the wrapper uses those, and a wrapped one replaces them.
pub(super) fn make_self_sufficient(object: &Path, libraries: &Path) -> Result<()> {
    if !object.is_file() {
        return Ok(());
    }
    let merged = object.with_extension("accinst-merged");
    let mut linker = unwrapped(libraries.join("ld"));
    linker.arg("-r").arg(object).arg(libraries.join("absent.o")).arg("-o").arg(&merged);
    let output = linker.output().context("cannot run the C compiler's linker, `ld`")?;
    ensure!(
        output.status.success(),
        "`ld -r` cannot add to {}, which may hold no machine code; leave out the option for link-time or \
         whole-program optimisation. It said: {}",
        object.display(),
        output.stderr.trim().as_bstr()
    );
    Ok(fs::rename(merged, object)?)
}

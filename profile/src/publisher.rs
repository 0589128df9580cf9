//! Keeps the processes' files on this host's own storage when the run's folder is shared, and copies them
//! there.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::sys::statfs::statfs;
use tempfile::TempDir;

use crate::{Error, io_error, process, replace_file};

/// Names a folder on this host's own storage, and asks for snapshots whatever the run's folder is on.
const LOCAL_VARIABLE: &str = "ACCVIEW_LOCAL";

pub(crate) struct Publisher {
    local: TempDir,
    run: PathBuf,
    published: Instant,
}

/// Whether a folder is on none of the usual file systems of one host, by the numbers in `linux/magic.h`.
fn may_be_shared(folder: &Path) -> bool {
    const EXT4: u32 = 0xef53;
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683e;
    const F2FS: u32 = 0xf2f5_2010;
    const ZFS: u32 = 0x2fc1_2fc1;
    const TMPFS: u32 = 0x0102_1994;
    const OVERLAY: u32 = 0x794c_7630;
    statfs(folder).is_ok_and(|it| {
        ![EXT4, XFS, BTRFS, F2FS, ZFS, TMPFS, OVERLAY].contains(&(it.filesystem_type().0 as u32))
    })
}

impl Publisher {
    /// Returns `None` if the processes can map their files in the run's folder itself.
    pub(crate) fn for_run(run: &Path) -> Result<Option<Publisher>, Error> {
        let make = |parent: &Path| tempfile::Builder::new().prefix("accview-").tempdir_in(parent);
        let local = match std::env::var_os(LOCAL_VARIABLE).filter(|value| !value.is_empty()) {
            Some(parent) => {
                Some(std::path::absolute(&parent).and_then(|it| make(&it)).map_err(io_error(&parent))?)
            }
            None if may_be_shared(run) => ["/dev/shm", "/tmp"].iter().find_map(|it| make(Path::new(it)).ok()),
            None => None,
        };
        let Some(local) = local else { return Ok(None) };
        // A process that cannot make its file says so in `loss`.
        std::os::unix::fs::symlink(run.join("loss"), local.path().join("loss"))
            .map_err(io_error(local.path()))?;
        Ok(Some(Publisher { local, run: run.to_owned(), published: Instant::now() }))
    }

    pub(crate) fn local_folder(&self) -> &Path {
        self.local.path()
    }

    /// Whether it is time for snapshots of this many processes. The more there are, the less often they are
    /// written.
    pub(crate) fn is_due(&mut self, processes: u64) -> bool {
        let is_due = self.published.elapsed() >= Duration::from_millis(180 * processes.clamp(1, 10));
        if is_due {
            self.published = Instant::now();
        }
        is_due
    }

    pub(crate) fn publish(&self, path: &Path, has_gone: bool) -> Result<(), Error> {
        let copy = process::copy_for_publishing(path, has_gone).map_err(io_error(path))?;
        copy.zip(path.file_name()).map_or(Ok(()), |(bytes, name)| replace_file(&self.run.join(name), bytes))
    }
}

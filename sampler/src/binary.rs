//! A program or a library that some process has loaded.

use std::fs::File;
use std::io::Read;
use std::ops::{Deref, Range};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use framehop::{ExplicitModuleSectionInfo, Module};
use memmap2::Mmap;
use nix::libc;
use object::{Object, ObjectSection, ObjectSegment};

use crate::kernel::Mapping;

/// The library that the kernel lends every process, which has `clock_gettime`.
pub(crate) const VDSO: &str = "[vdso]";

pub(crate) struct Binary {
    pub(crate) path: PathBuf,
    pub(crate) built: Option<SystemTime>,
    /// Empty if it cannot be read.
    bytes: Bytes,
}

type Bytes = Box<dyn Deref<Target = [u8]> + Send + Sync>;

/// A script may copy one program over another, which keeps the file's path and inode.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Version {
    From(Option<SystemTime>),
    /// The file is no longer what was mapped.
    Overwritten,
}

impl Version {
    pub(crate) fn of(mapping: &Mapping) -> Version {
        let modified = mapping.path.metadata().and_then(|it| it.modified()).ok();
        // A file server's clock may be ahead.
        let is_newer = modified.is_some_and(|time| mapping.made < time && time <= SystemTime::now());
        if is_newer { Version::Overwritten } else { Version::From(modified) }
    }
}

/// A file that is cut short ends whoever has it mapped, so what a user may well copy over is read.
fn contents(mut file: File, path: &Path) -> std::io::Result<Bytes> {
    const LARGEST_COPY: u64 = 64 << 20;
    let is_installed = ["/usr", "/lib", "/lib64"].iter().any(|folder| path.starts_with(folder));
    if is_installed || file.metadata()?.len() > LARGEST_COPY {
        // SAFETY: package managers and linkers replace a file, and do not write into the old one.
        return Ok(Box::new(unsafe { Mmap::map(&file) }?));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(Box::new(bytes))
}

/// Bytes that keep their file mapped.
#[derive(Clone)]
pub(crate) struct Section(Arc<Binary>, Range<usize>);

impl Deref for Section {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0.bytes().get(self.1.clone()).unwrap_or_default()
    }
}

impl Binary {
    pub(crate) fn open(path: &Path) -> Binary {
        let file = Some(path).filter(|path| path.is_file()).and_then(|path| File::open(path).ok());
        let built = file.as_ref().and_then(|file| file.metadata().ok()?.modified().ok());
        let bytes = file.and_then(|file| contents(file, path).ok());
        Binary { path: path.to_owned(), built, bytes: bytes.unwrap_or(Box::new(Vec::new())) }
    }

    pub(crate) fn of(mapping: &Mapping, version: Version) -> Binary {
        if version == Version::Overwritten {
            return Binary { path: mapping.path.clone(), built: None, bytes: Box::new(Vec::new()) };
        }
        if mapping.path != Path::new(VDSO) {
            return Binary::open(&mapping.path);
        }
        let mut bytes = vec![0; (mapping.addresses.end - mapping.addresses.start) as usize];
        // SAFETY: the call only reads what the kernel gave this process at its start.
        let own_copy = unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) };
        let _ = File::open("/proc/self/mem").and_then(|memory| memory.read_at(&mut bytes, own_copy));
        Binary { path: mapping.path.clone(), built: None, bytes: Box::new(bytes) }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// How far a mapping has moved the file's addresses, and what an unwinder needs for the code in it.
    pub(crate) fn load(self: &Arc<Binary>, mapping: &Mapping) -> Option<(u64, Module<Section>)> {
        let file = object::File::parse(self.bytes()).ok()?;
        let mapped = mapping.offset..mapping.offset + (mapping.addresses.end - mapping.addresses.start);
        let is_mapped_code = |segment: &object::Segment| {
            let (offset, size) = segment.file_range();
            segment.permissions().executable() && offset < mapped.end && mapped.start < offset + size
        };
        let code = file.segments().find(is_mapped_code)?;
        let start_in_memory =
            mapping.addresses.start.wrapping_sub(mapping.offset).wrapping_add(code.file_range().0);
        let shift = start_in_memory.wrapping_sub(code.address());

        let addresses = |name| file.section_by_name(name).map(|it| it.address()..it.address() + it.size());
        let bytes = |name| {
            let (offset, size) = file.section_by_name(name)?.file_range()?;
            Some(Section(self.clone(), offset as usize..(offset + size) as usize))
        };
        let sections = ExplicitModuleSectionInfo {
            base_svma: 0,
            text_svma: addresses(".text"),
            text: None,
            stubs_svma: None,
            stub_helper_svma: None,
            got_svma: addresses(".got"),
            unwind_info: None,
            eh_frame_svma: addresses(".eh_frame"),
            eh_frame: bytes(".eh_frame"),
            eh_frame_hdr_svma: addresses(".eh_frame_hdr"),
            eh_frame_hdr: bytes(".eh_frame_hdr"),
            debug_frame: None,
            text_segment_svma: None,
            text_segment: None,
        };
        Some((shift, Module::new(String::new(), mapping.addresses.clone(), shift, sections)))
    }
}

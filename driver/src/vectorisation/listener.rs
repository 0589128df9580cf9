//! Has a compiler write its remarks into a pipe of their own, so that a build prints what it always did.
//!
//! A file would not do. Clang starts it afresh for each source, and GCC copies its name into the debug
//! information, which would then differ from build to build.

use std::io::{BufRead, BufReader, PipeWriter, Write};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::thread::JoinHandle;
use std::time::SystemTime;

use accinst_profile::Remark;
use accinst_project::arguments::Invocation;
use accinst_project::units::Units;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};

use super::formats::Format;
use super::{Stored, keep};

/// Ends the remarks. The end of the pipe would not come while a server that the compiler has started lives.
const END: u8 = 0;

pub(crate) struct Listener {
    started: SystemTime,
    /// `None` if the compiler is not asked.
    pipe: Option<Pipe>,
}

struct Pipe {
    format: Format,
    writer: PipeWriter,
    reader: JoinHandle<Vec<u8>>,
}

impl Pipe {
    fn open(format: Format) -> Option<Pipe> {
        let (reader, writer) = std::io::pipe().ok()?;
        fcntl(&writer, FcntlArg::F_SETFD(FdFlag::empty())).ok()?;
        let read = move || {
            let mut text = Vec::new();
            let _ = BufReader::new(reader).read_until(END, &mut text);
            text
        };
        Some(Pipe { format, writer, reader: std::thread::Builder::new().spawn(read).ok()? })
    }

    fn remarks(mut self) -> Option<Vec<(String, Remark)>> {
        self.writer.write_all(&[END]).ok()?;
        let text = self.reader.join().ok()?;
        Some(self.format.parse(&String::from_utf8_lossy(text.strip_suffix(&[END])?)))
    }
}

impl Listener {
    pub(crate) fn start(invocation: &Invocation) -> Listener {
        Listener { pipe: Format::of(invocation).and_then(Pipe::open), ..Listener::deaf() }
    }

    /// One that asks the compiler for nothing, and only marks earlier remarks as out of date.
    pub(crate) fn deaf() -> Listener {
        Listener { started: SystemTime::now(), pipe: None }
    }

    pub(crate) fn flags(&self) -> Vec<String> {
        let flags = |pipe: &Pipe| pipe.format.flags(&format!("/proc/self/fd/{}", pipe.writer.as_raw_fd()));
        self.pipe.as_ref().map(flags).unwrap_or_default()
    }

    /// Keeps the remarks on some files of a command that has succeeded.
    pub(crate) fn keep(self, project: &Units, files: impl Iterator<Item = usize>, invocation: &Invocation) {
        let all = self.pipe.and_then(Pipe::remarks);
        for index in files {
            let (file, path) = (&project.files[index], &project.paths[index]);
            // Clang leaves out the folders that a path shares with the working directory.
            let is_named = |name: &str| Path::new(name) == path || Path::new(&file.name).ends_with(name);
            let remarks = all.as_ref().map(|all| {
                let mut own: Vec<Remark> =
                    all.iter().filter(|it| is_named(&it.0)).map(|it| it.1.clone()).collect();
                own.sort();
                own.dedup();
                own
            });
            // Of the sources that include a header, few may use its loops.
            let is_header = !invocation.units.iter().any(|unit| unit.path == *path);
            if !is_header || remarks.as_ref().is_some_and(|it| !it.is_empty()) {
                let text = String::from_utf8_lossy(file.source.text());
                keep(&file.name, &text, &Stored { compiled: self.started, remarks });
            }
        }
    }
}

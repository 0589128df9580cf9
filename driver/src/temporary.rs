//! Temporary files and folders that Ctrl-C does not leave behind.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use nix::sys::signal::Signal;
use signal_hook::iterator::Signals;

static PATHS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn paths() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file or a folder of the `tempfile` crate, which is also removed when a signal ends the process.
pub(crate) struct Temporary<T: AsRef<Path>>(T);

impl<T: AsRef<Path>> Temporary<T> {
    pub(crate) fn new(make: impl FnOnce() -> std::io::Result<T>) -> std::io::Result<Temporary<T>> {
        let mut paths = paths();
        let made = make()?;
        paths.insert(made.as_ref().to_owned());
        Ok(Temporary(made))
    }
}

impl<T: AsRef<Path>> Deref for Temporary<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: AsRef<Path>> Drop for Temporary<T> {
    fn drop(&mut self) {
        remove(self.0.as_ref());
        paths().remove(self.0.as_ref());
    }
}

fn remove(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// For a command that does not handle signals in any other way. They still end it.
pub fn remove_temporary_files_on_signals() -> std::io::Result<()> {
    let deadly = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGQUIT];
    let mut signals = Signals::new(deadly.into_iter().filter(|&it| !is_ignored(it)).map(|it| it as i32))?;
    std::thread::spawn(move || {
        for number in signals.forever() {
            // The lock is kept to the end, so that no new file is made.
            let paths = paths();
            paths.iter().for_each(|path| remove(path));
            let _ = signal_hook::low_level::emulate_default_handler(number);
        }
    });
    Ok(())
}

/// A signal that `nohup` ignores must stay so, for the program to inherit that.
pub(crate) fn is_ignored(signal: Signal) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal as u32 - 1) & 1 == 1)
}

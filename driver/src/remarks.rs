//! What a command has to say about the files that it was given.

use std::path::Path;

/// What went wrong, and what is merely worth knowing. Each is one line that names its file.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Remarks {
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

impl Remarks {
    pub(crate) fn problem(&mut self, path: &Path, cause: impl std::fmt::Display) {
        self.problems.push(format!("{}: {cause:#}", path.display()));
    }
}

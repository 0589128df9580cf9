//! Writes a run in the formats of other tools. Each format is one file here, with one entry point.

mod apex;
mod cube;
mod folded;
mod html;
mod otf2;
#[doc(hidden)]
pub mod scaling;
mod spreadsheet;
mod tau;
mod timeline;

use std::fs;
use std::io::Write;
use std::path::Path;

pub use otf2::find_otf2;

use crate::{Error, Profile, io_error};

/// The formats that are one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileFormat {
    Csv,
    Folded,
    Html,
    Trace,
    #[doc(hidden)]
    Cube,
}

/// The formats that are a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FolderFormat {
    Apex,
    Otf2,
    Tau,
}

impl FileFormat {
    /// `profile` is that of the run in `run`. `open` is called only once the run is known to suit the format,
    /// and `name` is what errors call the output.
    pub fn write<W: Write>(
        self,
        run: &Path,
        profile: &Profile,
        name: &Path,
        open: impl FnOnce() -> std::io::Result<W>,
    ) -> Result<(), Error> {
        if self != FileFormat::Html {
            profile.refuse_if_simulated(run)?;
        }
        let text = match self {
            FileFormat::Csv => spreadsheet::regions(profile),
            FileFormat::Cube => return cube::write(run, profile, name, open),
            FileFormat::Folded => folded::stacks(profile).into(),
            FileFormat::Html if profile.is_simulated() => html::verification_page(run, profile).into(),
            FileFormat::Html => html::profile_page(run, profile).into(),
            FileFormat::Trace => return timeline::write(run, profile, name, open),
        };
        open()
            .and_then(|mut output| output.write_all(&text).and_then(|()| output.flush()))
            .map_err(io_error(name))
    }
}

impl FolderFormat {
    /// It replaces an earlier export in `output`, and leaves all other files alone.
    pub fn write(self, run: &Path, profile: &Profile, output: &Path) -> Result<(), Error> {
        profile.refuse_if_simulated(run)?;
        match self {
            FolderFormat::Apex => apex::write(run, profile, output),
            FolderFormat::Otf2 => otf2::write(run, profile, output),
            FolderFormat::Tau => tau::write(run, profile, output),
        }
    }
}

fn write_file(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    let path = folder.join(name);
    fs::create_dir_all(folder).map_err(io_error(folder))?;
    fs::write(&path, bytes).map_err(io_error(path))
}

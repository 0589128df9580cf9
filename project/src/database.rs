//! `compile_commands.json`, which says how each file is compiled.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use accinst_checker::Compiler;
use anyhow::{Context, Result};
use serde::Deserialize;

use crate::arguments::Invocation;
use crate::compilers::{Toolchain, Vendor};

pub(crate) const FILE_NAME: &str = "compile_commands.json";

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

pub(crate) struct Command {
    pub(crate) directory: PathBuf,
    pub(crate) toolchain: Option<Toolchain>,
    pub(crate) arguments: Vec<String>,
}

impl Command {
    pub(crate) fn invocation(&self) -> Invocation {
        Invocation::parse(&Vec::from_iter(self.arguments.iter().map(Into::into)), self.toolchain)
    }

    pub(crate) fn compiler(&self) -> Option<Compiler> {
        Some(match self.toolchain?.vendor {
            Vendor::Gnu => Compiler::Gcc,
            Vendor::Llvm | Vendor::Amd => Compiler::Clang,
            Vendor::Nvhpc | Vendor::Pgi => Compiler::Nvhpc,
            Vendor::Intel | Vendor::IntelClassic => Compiler::Intel,
            Vendor::Cray => Compiler::Cray,
        })
    }
}

/// The first command for each file, by the file's real path.
pub(crate) struct Database(HashMap<PathBuf, Entry>);

impl Database {
    pub(crate) fn read(path: &Path) -> Result<Database> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let entries: Vec<Entry> =
            serde_json::from_str(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'))
                .with_context(|| {
                    format!(
                        "{} is not a compilation database; generate it again, or remove it",
                        path.display()
                    )
                })?;
        let keyed = entries.into_iter().rev().filter_map(|entry| {
            let directory = path.parent()?.join(&entry.directory);
            Some((directory.join(&entry.file).canonicalize().ok()?, Entry { directory, ..entry }))
        });
        Ok(Database(keyed.collect()))
    }

    pub(crate) fn has(&self, real_path: &Path) -> bool {
        self.0.contains_key(real_path)
    }

    pub(crate) fn command(&self, file: &Path) -> Option<Command> {
        let entry = self.0.get(&file.canonicalize().ok()?)?;
        let arguments = entry.arguments.clone().or_else(|| shlex::split(entry.command.as_deref()?))?;
        // The compiler may come after a launcher such as ccache.
        let programs = arguments.iter().take_while(|argument| !argument.starts_with('-')).take(3);
        let toolchain = programs.filter_map(|program| toolchain(Path::new(program))).next();
        Some(Command { directory: entry.directory.clone(), toolchain, arguments })
    }
}

/// By name alone, because an editor's server must not run what a project's files name.
fn toolchain(program: &Path) -> Option<Toolchain> {
    let by_name = |path: &Path| Toolchain::named(path.file_name()?.to_str()?);
    by_name(program).or_else(|| by_name(&program.canonicalize().ok()?))
}

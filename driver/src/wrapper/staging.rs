//! Puts instrumented copies of a command's sources in a temporary folder, such that the compiler finds the
//! same headers and reports the same paths as it would for the originals.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use accinst_instrumentor::{File, Include, Plan, Target, rewrite};
use accinst_profile::copies;
use anyhow::{Context, Result};
use bstr::ByteSlice;
use tempfile::TempDir;

use crate::cache::joined;
use crate::notes::OVERLAY_VARIABLE;
use crate::temporary::Temporary;
use crate::toolchain::Family;
use accinst_project::arguments::{Invocation, Unit};
use accinst_project::options::Meaning;
use accinst_project::units::{self, Locator, Units};

pub(super) struct IncludePath<'a> {
    pub(super) invocation: &'a Invocation,
}

impl IncludePath<'_> {
    pub(super) fn is_replaced(&self, path: &Path) -> bool {
        self.origin(path) != path
    }

    /// Intel's compiler looks there second, after the includer's folder. For a copy it would come first.
    fn looks_in_working_directory(&self) -> bool {
        self.invocation.family == Family::IntelFortran
    }

    /// The INCLUDE files of a source for which a copy of it would find a namesake in the working directory.
    fn shadowed_includes<'a>(&'a self, file: &'a File, paths: &'a [PathBuf]) -> impl Iterator<Item = usize> {
        let found = file.source.includes().iter().zip(&file.includes);
        found.filter_map(move |(include, &target)| {
            let namesake = Path::new(&include.name).canonicalize().ok()?;
            let is_other_file = paths[target?].canonicalize().ok()? != namesake;
            target.filter(|_| self.looks_in_working_directory() && include.is_fortran_line && is_other_file)
        })
    }

    /// Clang puts `./` before the name of a header beside a source that has no folder in its path.
    fn beside(&self, includer: &Path, include: &Include) -> Option<PathBuf> {
        let is_bare = self.invocation.family.is_clang() && includer.parent() == Some(Path::new(""));
        units::beside(&Path::new(if is_bare { "." } else { "" }).join(includer), include)
    }
}

impl Locator for IncludePath<'_> {
    /// System headers are not followed, so they are never instrumented.
    fn resolve(&self, includer: &Path, include: &Include) -> Option<PathBuf> {
        let quoted_only = self.invocation.values(Meaning::QuotedIncludeFolder).filter(|_| !include.angled);
        let unit_folders = self
            .invocation
            .units
            .iter()
            .filter(|_| include.is_fortran_line)
            .filter_map(|unit| unit.path.parent());
        let here = self.looks_in_working_directory().then_some(Path::new(""));
        let folders = here.into_iter().chain(unit_folders).chain(quoted_only);
        let folders = folders.chain(self.invocation.values(Meaning::IncludeFolder));
        let on_path = || {
            folders.map(|folder| folder.join(&include.name)).find(|path| path.is_file() && path != includer)
        };
        self.beside(includer, include)
            .or_else(on_path)
            .filter(|path| !path.starts_with("/usr/include") && !path.starts_with("/usr/lib"))
    }

    /// A build changes its directory as it likes, so only an absolute path tells its files apart.
    fn name(&self, path: &Path) -> String {
        let folder = Path::new(".").join(path.parent().unwrap_or(path)).canonicalize().unwrap_or_default();
        folder.join(path.file_name().unwrap_or_default()).display().to_string()
    }

    fn strips(&self) -> bool {
        false
    }

    fn origin(&self, path: &Path) -> PathBuf {
        let replaced = || {
            let mut overlay: BTreeMap<PathBuf, PathBuf> =
                serde_json::from_str(&std::env::var(OVERLAY_VARIABLE).ok()?).ok()?;
            overlay.remove(&path.canonicalize().ok()?)
        };
        replaced().unwrap_or(path.to_owned())
    }
}

pub(super) struct Staging<'a> {
    project: &'a Units,
    plans: &'a [Plan],
    path: &'a IncludePath<'a>,
    folder: Temporary<TempDir>,
    /// The files that have timers or are replaced, and those that include one of them.
    moved: BTreeSet<usize>,
    /// Put before a relative path, it gives an absolute one that can be told from the user's own.
    anchor: String,
}

impl<'a> Staging<'a> {
    pub(super) fn new(project: &'a Units, plans: &'a [Plan], path: &'a IncludePath) -> Result<Staging<'a>> {
        let mut moved: BTreeSet<usize> = (0..plans.len())
            .filter(|&index| !plans[index].is_empty() || path.is_replaced(&project.paths[index]))
            .collect();
        moved.extend(project.files.iter().flat_map(|file| path.shadowed_includes(file, &project.paths)));
        let includes_moved = |moved: &BTreeSet<usize>, index: &usize| {
            !moved.contains(index)
                && project.files[*index].includes.iter().flatten().any(|header| moved.contains(header))
        };
        while let more @ [_, ..] =
            &(0..plans.len()).filter(|index| includes_moved(&moved, index)).collect::<Vec<_>>()[..]
        {
            moved.extend(more);
        }
        let folder = Temporary::new(|| TempDir::with_prefix("accinst-"))
            .context("cannot make a temporary folder (check TMPDIR)")?;
        let anchor = format!("{}/./", std::env::current_dir()?.display());
        let staging = Staging { project, plans, path, folder, moved, anchor };
        for &index in &staging.moved {
            fs::create_dir_all(staging.folder_of(index))?;
        }
        staging.moved.iter().try_for_each(|&index| staging.write(index, &plans[index]))?;
        Ok(staging)
    }

    fn write(&self, index: usize, plan: &Plan) -> Result<()> {
        let (file, original) = (&self.project.files[index], &self.project.paths[index]);
        let redirect = |(include, &target): (&Include, &Option<usize>)| self.redirect(index, include, target);
        let includes: Vec<_> =
            file.source.includes().iter().zip(&file.includes).map(redirect).collect::<Result<_>>()?;
        let spelt = match self.is_for_intels_preprocessor(index) {
            true => Path::new(original.file_name().unwrap_or_default()),
            false => original,
        };
        let target = Target::Temporary { original: &spelt.to_string_lossy(), includes: &includes };
        write_copy(&self.copy_of(index), &rewrite(&file.source, plan, &target), original)
            .context("cannot write a temporary file (check TMPDIR)")
    }

    /// Writes the copies again with timers alone. Returns whether any had the costs of loops.
    pub(super) fn remove_costs(&self) -> Result<bool> {
        for (index, plan) in self.plans.iter().enumerate().filter(|(_, plan)| plan.has_costs()) {
            self.write(index, &plan.without_costs())?;
        }
        Ok(self.plans.iter().any(Plan::has_costs))
    }

    pub(super) fn timed_files(&self) -> impl Iterator<Item = usize> {
        (0..self.plans.len()).filter(|&index| !self.plans[index].is_empty())
    }

    /// Its `__FILE__` has no folder, and it puts the copy's folder before the name in a line marker.
    fn is_for_intels_preprocessor(&self, index: usize) -> bool {
        self.path.invocation.family == Family::IntelFortran
            && self.project.files[index].source.dialect().preprocessed
    }

    fn folder_of(&self, index: usize) -> PathBuf {
        let own = self.folder.path().join(format!("file-{index}"));
        if !self.is_for_intels_preprocessor(index) {
            return own;
        }
        let original = Path::new(&self.project.files[index].name).parent().unwrap_or(Path::new("/"));
        own.join(copies::FOLDER).join(original.strip_prefix("/").unwrap_or(original))
    }

    /// A copy keeps its file name, from which the compiler derives its language and the names of its outputs.
    fn copy_of(&self, index: usize) -> PathBuf {
        self.folder_of(index).join(self.project.paths[index].file_name().unwrap_or_default())
    }

    fn redirect(&self, includer: usize, include: &Include, target: Option<usize>) -> Result<Option<String>> {
        let moved = target.filter(|target| self.moved.contains(target));
        if include.is_fortran_line {
            // The new name is as long as the old, so that the line keeps within its columns.
            let Some(target) = moved else { return Ok(None) };
            let name = format!("{target:0>width$}", width = include.name.len());
            let link = self.folder.path().join(&name);
            if !link.is_symlink() {
                std::os::unix::fs::symlink(self.copy_of(target), link)?;
            }
            return Ok(Some(name));
        }
        Ok(match (moved, self.path.beside(&self.project.paths[includer], include)) {
            (Some(target), _) => Some(self.copy_of(target).display().to_string()),
            (None, Some(path)) if path.is_relative() => Some(format!("{}{}", self.anchor, path.display())),
            (None, path) => path.map(|path| path.display().to_string()),
        })
    }

    pub(super) fn has_moved(&self, unit: &Unit) -> bool {
        self.project.index_of(&unit.path).is_some_and(|index| self.moved.contains(&index))
    }

    /// The command's arguments, with the copies of `units` in place of the originals.
    pub(super) fn arguments(&self, units: &[&Unit]) -> Vec<OsString> {
        let invocation = self.path.invocation;
        let has_gccs_options = invocation.family.has_gccs_file_options();
        let mut arguments = invocation.arguments.clone();
        let mut before: Vec<OsString> = Vec::new();
        let mut add = |flag: OsString| before.extend((!before.contains(&flag)).then_some(flag));
        let folder_of = |path: &Path| Path::new(".").join(path.parent().unwrap_or(path));
        for unit in units {
            let Some(index) = self.project.index_of(&unit.path) else { continue };
            arguments[unit.position] = invocation.argument_with(unit, &self.copy_of(index));
            let spelt_folder = unit.path.parent().map(|folder| folder.join("")).unwrap_or_default();
            if has_gccs_options {
                add(format!(
                    "-ffile-prefix-map={}/={}",
                    self.folder_of(index).display(),
                    spelt_folder.display()
                )
                .into());
            }
            if unit.dialect.language.is_fortran() {
                // The compiler looks beside the source for modules and INCLUDE files.
                add(joined("-I", &folder_of(&unit.path)));
                add(joined("-I", self.folder.path()));
            }
        }
        let has_c = units.iter().any(|unit| !unit.dialect.language.is_fortran());
        if has_c && has_gccs_options {
            add(format!("-ffile-prefix-map={}=", self.anchor).into());
        }
        for &index in self
            .moved
            .iter()
            .filter(|&&index| has_c && self.project.files[index].source.has_computed_includes())
        {
            add(joined(
                if has_gccs_options { "-iquote" } else { "-I" },
                &folder_of(&self.project.paths[index]),
            ));
        }
        before.into_iter().chain(arguments).collect()
    }

    /// Makes a compiler's message name the originals.
    pub(super) fn restore_paths(&self, text: &[u8], escape: impl Fn(&str) -> String) -> Vec<u8> {
        let mut text = text.replace(escape(&self.anchor), "");
        for &index in &self.moved {
            text = text.replace(
                escape(&self.copy_of(index).to_string_lossy()),
                escape(&self.project.paths[index].to_string_lossy()),
            );
        }
        for (name, index) in self.fortran_links() {
            text = text.replace(
                escape(&name.to_string_lossy()),
                escape(&self.project.paths[index].to_string_lossy()),
            );
        }
        text
    }

    /// The links that stand for INCLUDE files, the longest name first, each with its file.
    fn fortran_links(&self) -> Vec<(PathBuf, usize)> {
        let entries = fs::read_dir(self.folder.path())
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.path().is_symlink());
        let mut links: Vec<_> = entries
            .filter_map(|entry| Some((entry.path(), entry.file_name().to_str()?.parse().ok()?)))
            .collect();
        links.sort_by_key(|(path, _)| std::cmp::Reverse(path.as_os_str().len()));
        links
    }

    /// Makes a list of dependencies name the originals, and none of the files in `ours`.
    pub(super) fn restore_dependencies(&self, old: &[u8], ours: &Path) -> Vec<u8> {
        let escape = |path: &str| match self.path.invocation.family {
            Family::IntelFortran => path.to_owned(),
            _ => path.replace('$', "$$").replace('#', "\\#").replace(' ', "\\ "),
        };
        let mut text = self.restore_paths(old, escape);
        for name in ["accinst.h", "accinst_depend.inc", "accinst_depend_on.inc", "accinst_verify.h"]
            .map(|name| escape(&ours.join(name).to_string_lossy()))
        {
            text = text.replace(format!("{name}:"), "").replace(name, "");
        }
        text
    }
}

/// The copy gets its original's time, which `__TIMESTAMP__` gives.
fn write_copy(path: &Path, text: &[u8], original: &Path) -> std::io::Result<()> {
    let mut copy = fs::File::create(path)?;
    copy.write_all(text)?;
    copy.set_modified(original.metadata()?.modified()?)
}

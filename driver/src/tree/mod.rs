//! Works on files and folders of source: lists their directives, and instruments them as a copy, in place or
//! as a patch. A file that cannot be handled becomes a problem in the result, and the others are still done.

mod copy;
mod in_place;
mod patch;

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::walk::{Item, Listing};
use accinst_instrumentor::{Dialect, Entry, Include, Language, Plan, Target, rewrite};
use accinst_project::files::tidy;
use anyhow::Result;
pub(crate) use in_place::replace;
pub use in_place::strip;
pub(crate) use patch::write_patch;

use crate::Settings;
pub use crate::remarks::Remarks;
use accinst_project::files;
use accinst_project::units::{self, Locator, Units};

/// Hears how far a long job has come. It is called from several threads.
pub trait Progress: Sync {
    fn begin(&self, stage: &'static str, steps: usize);
    fn advance(&self);
}

/// Sources that have been read and planned.
pub struct Tree {
    pub remarks: Remarks,
    listing: Listing,
    project: Units,
    plans: Vec<Plan>,
    /// For each item of the listing, its index in the project, if it is a source.
    sources: Vec<Option<usize>>,
}

struct TreeLocator<'a> {
    by_file_name: HashMap<&'a OsStr, Vec<&'a Path>>,
    progress: &'a dyn Progress,
}

impl Locator for TreeLocator<'_> {
    /// The include path is unknown, so the nearest file of that name stands in.
    fn resolve(&self, includer: &Path, include: &Include) -> Option<PathBuf> {
        units::beside(includer, include).or_else(|| {
            let candidates = self.by_file_name.get(Path::new(&include.name).file_name()?)?.iter();
            let nearness = |path: &&&Path| {
                path.components().zip(includer.components()).take_while(|(a, b)| a == b).count()
            };
            candidates
                .filter(|path| path.ends_with(&include.name))
                .max_by_key(nearness)
                .map(|path| path.to_path_buf())
        })
    }

    fn name(&self, path: &Path) -> String {
        tidy(path).display().to_string()
    }

    fn strips(&self) -> bool {
        true
    }

    fn has_read_one(&self) {
        self.progress.advance();
    }
}

impl Tree {
    /// `output` is a folder that the walk must not enter.
    pub fn read(
        paths: &[PathBuf],
        output: Option<&Path>,
        settings: &Settings,
        progress: &dyn Progress,
    ) -> Result<Tree> {
        let options = settings.options()?;
        let mut remarks = Remarks::default();
        let listing = Listing::new(paths, output, &mut remarks)?;
        let mut locator = TreeLocator { by_file_name: HashMap::new(), progress };
        for path in listing.files() {
            locator.by_file_name.entry(path.file_name().unwrap_or_default()).or_default().push(path);
        }

        let dialect = |path: &Path| Dialect::of_source(path, || files::read(path).unwrap_or_default());
        let mut units: Vec<_> =
            listing.files().filter_map(|path| Some((path.to_owned(), dialect(path)?))).collect();
        // A header takes the language of the first file to include it, and C++ reads C's headers well enough.
        units.sort_by_key(|(_, dialect)| (dialect.language.is_fortran(), dialect.language != Language::Cpp));
        progress.begin("reading", units.len());
        let mut project = Units::default();
        project.load(units, &locator);
        let is_stray_header =
            |path: &&Path| Dialect::of_header(path, b"").is_some() && project.index_of(path).is_none();
        let guess = |path: &Path| {
            Some((path.to_owned(), Dialect::of_header(path, &files::read(path).unwrap_or_default())?))
        };
        project.load(listing.files().filter(is_stray_header).filter_map(guess).collect(), &locator);

        progress.begin("parsing", 0);
        let plans = project.plan(&options);
        project.problems.iter().for_each(|(path, cause)| remarks.problem(path, cause));
        let sources: Vec<_> = listing
            .items
            .iter()
            .map(|item| item.link.is_none().then(|| project.index_of(&item.path)).flatten())
            .collect();
        let named: HashSet<&PathBuf> = paths.iter().collect();
        for (item, _) in listing
            .items
            .iter()
            .zip(&sources)
            .filter(|(item, source)| source.is_none() && named.contains(&item.path))
        {
            if item.path.is_file()
                && Dialect::of_unit(&item.path).or(Dialect::of_header(&item.path, b"")).is_none()
            {
                remarks.problem(
                    &item.path,
                    "its name is not that of a C, C++ or Fortran file; build it \
                    with `accinst cc COMPILER -x LANGUAGE`",
                );
            }
        }
        let tree = Tree { remarks, listing, project, plans, sources };
        Ok(tree.with_notes_on_other_headers())
    }

    fn with_notes_on_other_headers(mut self) -> Tree {
        let listed: HashSet<&usize> = self.sources.iter().flatten().collect();
        let others = self
            .project
            .files
            .iter()
            .zip(&self.plans)
            .enumerate()
            .filter(|(index, (_, plan))| !listed.contains(index) && !plan.is_empty());
        let notes = others.map(|(_, (file, _))| {
            format!(
                "{} holds regions, but is not under the given paths; name it too, to time them",
                file.name
            )
        });
        self.remarks.notes.extend(notes);
        self
    }

    /// The sources under the given paths, once each. Headers from elsewhere are read, but not changed or
    /// listed.
    fn listed_sources(&self) -> Vec<(&Item, usize)> {
        let mut seen = HashSet::new();
        let pairs =
            self.listing.items.iter().zip(&self.sources).filter_map(|(item, &source)| Some((item, source?)));
        pairs.filter(|&(_, index)| seen.insert(index)).collect()
    }

    /// Every directive, by file and line.
    pub fn entries(&self) -> Vec<&Entry> {
        self.listed_sources().into_iter().flat_map(|(_, index)| &self.plans[index].entries).collect()
    }

    /// The text that a source should have, or `None` if that is the original.
    fn instrumented(&self, index: usize) -> Option<Vec<u8>> {
        let (source, plan) = (&self.project.files[index].source, &self.plans[index]);
        match plan.is_empty() {
            false => Some(rewrite(source, plan, &Target::Lasting)),
            true => self.project.was_instrumented[index].then(|| source.text().to_vec()),
        }
    }

    /// A unified diff from the files as they are to their instrumented form.
    pub fn diff(&self) -> Result<Vec<u8>> {
        let mut patch = Vec::new();
        for (item, index) in self.listed_sources() {
            let Some(new) = self.instrumented(index) else { continue };
            write_patch(&mut patch, &tidy(&item.path), &files::read(&item.path)?, &new)?;
        }
        Ok(patch)
    }
}

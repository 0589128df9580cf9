//! Finds what a file needs to be checked: its settings, its flags, its headers and its modules. Each is read
//! once.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use accinst_checker::Options;
use accinst_grammars::program::{Name, Surroundings};
use accinst_grammars::summary::Module;
use accinst_grammars::{Dialect, Include, Language, Source};
use accinst_instrumentor::Patterns;
use anyhow::{Context, Result, anyhow};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::check_settings::CheckSettings;
use crate::config::{self, Config};
use crate::database::{self, Database};
use crate::modules::{Area, Declarations, Index, modules_defined_by};
use crate::options::Meaning;
use crate::{Prepared, Store, Unsaved, files, original, summaries};

/// Past this many headers, the rest count as not found.
const MOST_HEADERS: usize = 500;

/// `None` if it cannot be read.
type Header = Option<Arc<Source>>;

/// The modules of one file, each on its own.
type Defined = Arc<[Declarations]>;

#[derive(Default)]
pub struct Workspace {
    /// `-D` flags that come after those of the project.
    defines: Vec<String>,
    /// The folders that the user named, or has open in the editor.
    roots: Mutex<Vec<PathBuf>>,
    unsaved: Unsaved,
    pub(crate) store: Store,
    indices: Mutex<HashMap<Area, Arc<Index>>>,
    /// The modules that each file defines.
    modules: Mutex<HashMap<PathBuf, Defined>>,
    /// What each header declares, by the digest of its text.
    header_declarations: Mutex<HashMap<(u64, Dialect), Defined>>,
    projects: Mutex<HashMap<PathBuf, Result<Arc<Project>, String>>>,
    databases: Mutex<HashMap<PathBuf, Arc<Database>>>,
    headers: Mutex<HashMap<(PathBuf, Dialect), Header>>,
    /// Every file that was read or looked for, with the time of its last change.
    stamps: Mutex<HashMap<PathBuf, Option<SystemTime>>>,
}

/// What holds for the files of one folder.
struct Project {
    /// The folder of its `accinst.toml`.
    root: PathBuf,
    folder: PathBuf,
    settings: CheckSettings,
    options: Options,
    files: Patterns,
    database: Option<Arc<Database>>,
    is_configured: bool,
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Makes a value if the map lacks it. No lock is held meanwhile: the work is parallel, and a thread that
/// waits for it takes on other tasks, which may want the same value.
fn remembered<K: Eq + Hash + Clone, V: Clone>(
    map: &Mutex<HashMap<K, V>>,
    key: &K,
    make: impl FnOnce() -> V,
) -> V {
    let known = locked(map).get(key).cloned();
    known.unwrap_or_else(|| {
        let value = make();
        locked(map).entry(key.clone()).or_insert(value).clone()
    })
}

fn stamp(path: &Path) -> Option<SystemTime> {
    path.metadata().ok().filter(|it| it.is_file())?.modified().ok()
}

impl Workspace {
    /// `defines` are `NAME` or `NAME=VALUE`.
    pub fn new(defines: Vec<String>) -> Workspace {
        Workspace { defines, ..Workspace::default() }
    }

    /// An editor's, in which some texts stand in for their files.
    pub fn of_editor(roots: &[PathBuf], unsaved: Unsaved, store: Store) -> Workspace {
        let workspace = Workspace { unsaved, store, ..Workspace::default() };
        workspace.add_roots(roots);
        workspace
    }

    /// The same with other such texts. It searches for modules again only if some have come or gone.
    pub fn with_unsaved(&self, unsaved: Unsaved) -> Workspace {
        let defines_the_same =
            |path: &Path| modules_defined_by(path, &self.unsaved) == modules_defined_by(path, &unsaved);
        let has_same_modules = self.unsaved.paths().chain(unsaved.paths()).all(defines_the_same);
        let workspace = Workspace::of_editor(&locked(&self.roots).clone(), unsaved, Store::in_memory());
        if has_same_modules {
            locked(&workspace.indices).clone_from(&locked(&self.indices));
        }
        locked(&workspace.databases).clone_from(&locked(&self.databases));
        locked(&workspace.stamps).clone_from(&locked(&self.stamps));
        workspace
    }

    pub fn unsaved(&self) -> &Unsaved {
        &self.unsaved
    }

    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.unsaved.read(path)
    }

    /// Makes these folders the project of the files in them that have no configuration.
    pub fn add_roots<'a>(&self, folders: impl IntoIterator<Item = &'a PathBuf>) {
        locked(&self.roots)
            .extend(folders.into_iter().filter(|it| it.is_dir()).filter_map(|it| it.canonicalize().ok()));
    }

    /// Whether a file that it has read, or looked for, has changed since.
    pub fn is_outdated(&self) -> bool {
        let stamps = locked(&self.stamps).clone();
        stamps.iter().any(|(path, earlier)| stamp(path) != *earlier)
    }

    fn exists(&self, path: &Path) -> bool {
        locked(&self.stamps).entry(path.to_owned()).or_insert_with(|| stamp(path)).is_some()
    }

    fn project(&self, file: &Path) -> Result<Arc<Project>> {
        let folder = file.parent().unwrap_or(file);
        let mut projects = locked(&self.projects);
        let read = || self.read_project(folder).map(Arc::new).map_err(|error| format!("{error:#}"));
        projects.entry(folder.to_owned()).or_insert_with(read).clone().map_err(|message| anyhow!(message))
    }

    fn read_project(&self, folder: &Path) -> Result<Project> {
        let folder = Path::new(".").join(folder).canonicalize().unwrap_or_else(|_| folder.to_owned());
        let path = config::candidates(&folder).into_iter().find(|path| self.exists(path));
        let settings = path.as_deref().map(<Config>::read).transpose()?.unwrap_or_default().check;
        let root = path.as_deref().and_then(Path::parent).unwrap_or(&folder).to_owned();
        let named = settings
            .compile_commands
            .as_ref()
            .map(|it| root.join(it))
            .map(|it| if it.is_dir() { it.join(database::FILE_NAME) } else { it });
        let nearby = || {
            let places = folder.ancestors().flat_map(|above| [above.to_owned(), above.join("build")]);
            places.map(|place| place.join(database::FILE_NAME)).find(|path| self.exists(path))
        };
        let database = named.or_else(nearby).map(|path| self.database(path)).transpose()?;
        Ok(Project {
            options: settings.options()?,
            files: settings.files()?,
            root,
            folder,
            settings,
            database,
            is_configured: path.is_some(),
        })
    }

    fn database(&self, path: PathBuf) -> Result<Arc<Database>> {
        self.exists(&path);
        let mut databases = locked(&self.databases);
        if !databases.contains_key(&path) {
            databases.insert(path.clone(), Arc::new(Database::read(&path)?));
        }
        Ok(databases[&path].clone())
    }

    pub fn denies_warnings_in(&self, folder: &Path) -> Result<bool> {
        Ok(self.project(&folder.join("any file"))?.settings.deny_warnings)
    }

    pub fn excludes(&self, file: &Path) -> Result<bool> {
        let project = self.project(file)?;
        let real = project.folder.join(file.file_name().unwrap_or_default());
        Ok(!project.files.admit(real.strip_prefix(&project.root).unwrap_or(&real)))
    }

    /// `fallback` is the dialect to use if the file's name and flags give none.
    pub fn prepare(&self, path: &Path, text: Vec<u8>, fallback: Option<Dialect>) -> Result<Prepared> {
        let project = self.project(path)?;
        let mut prepared = self.prepare_in(&project, path, text, fallback)?;
        if prepared.has_regions() {
            prepared.declarations =
                self.declarations_for(&project, &prepared.source, &prepared.surroundings().headers);
        }
        Ok(prepared)
    }

    /// What other files declare for a file: its Fortran modules, or the top levels and classes of its
    /// headers.
    fn declarations_for(&self, project: &Project, source: &Source, headers: &[&Source]) -> Declarations {
        if source.dialect().language.is_fortran() {
            return self.modules_for(project, source);
        }
        let declared_by = |header: &&Source| {
            let summarise = || summaries::summary(&self.store, header, &Surroundings::default()).modules;
            let key = (xxh3_64(header.text()), header.dialect());
            remembered(&self.header_declarations, &key, || {
                summarise().into_iter().map(Declarations::of).collect()
            })
        };
        let mut all = Declarations::default();
        headers
            .par_iter()
            .map(declared_by)
            .collect::<Vec<_>>()
            .iter()
            .flat_map(|it| &**it)
            .for_each(|it| all.add(it));
        all
    }

    /// The same for a file whose headers a compiler's command line has found.
    pub(crate) fn declarations_at(&self, path: &Path, source: &Source, headers: &[&Source]) -> Declarations {
        self.project(path).map(|project| self.declarations_for(&project, source, headers)).unwrap_or_default()
    }

    /// Prepares a file with default settings, for when the project's own are broken.
    pub fn prepare_alone(&self, path: &Path, text: Vec<u8>, fallback: Option<Dialect>) -> Result<Prepared> {
        let (root, folder, settings, options, files) = Default::default();
        self.prepare_in(
            &Project { root, folder, settings, options, files, database: None, is_configured: false },
            path,
            text,
            fallback,
        )
    }

    fn prepare_in(
        &self,
        project: &Project,
        path: &Path,
        text: Vec<u8>,
        fallback: Option<Dialect>,
    ) -> Result<Prepared> {
        let command = project.database.as_ref().and_then(|database| database.command(path));
        let built = command.as_ref().map(|command| (command.invocation(), command.directory.as_path()));
        let configured =
            project.settings.invocations().map(|invocation| (invocation, project.root.as_path()));
        let invocations: Vec<_> = built.into_iter().chain(configured).collect();

        let of_unit = Dialect::of_source(path, || &text);
        let named = of_unit
            .or_else(|| Dialect::of_header(path, &text))
            .or(fallback)
            .context("it is not C, C++ or Fortran")?;
        let dialect =
            invocations.iter().fold(named, |dialect, (invocation, _)| invocation.adjusted(path, dialect));
        let source = Source::scan(text, dialect)?;

        let values = |option| {
            invocations.iter().flat_map(move |(invocation, base)| {
                invocation.values(option).map(move |value| (value, *base))
            })
        };
        let folders: Vec<PathBuf> = [Meaning::QuotedIncludeFolder, Meaning::IncludeFolder]
            .into_iter()
            .flat_map(values)
            .map(|(folder, base)| base.join(folder))
            .collect();
        let (found, mut missing) = self.headers_of(path, &source, &folders);
        let (header_paths, mut headers): (_, Vec<_>) = found.into_iter().unzip();
        missing.extend(values(Meaning::ForcedInclude).map(|(name, _)| Include {
            span: 0..0,
            name: name.display().to_string(),
            angled: false,
            is_fortran_line: false,
        }));
        let flagged = values(Meaning::Define).map(|(define, _)| define.to_string_lossy().into_owned());
        let defines: Vec<String> =
            flagged.chain(project.settings.defines.iter().chain(&self.defines).cloned()).collect();
        if !defines.is_empty() && source.dialect().preprocessed {
            headers.insert(0, Arc::new(definitions(&defines)?));
        }

        let mut options = project.options.clone();
        options.compiler = options.compiler.or(command.as_ref().and_then(|command| command.compiler()));
        options.flags =
            command.iter().flat_map(|it| &it.arguments).chain(&project.settings.flags).cloned().collect();
        let is_included = of_unit.is_none() && Dialect::of_header(path, b"").is_some();
        Ok(Prepared {
            source,
            headers,
            header_paths,
            missing,
            declarations: Declarations::default(),
            is_included,
            options,
            denies_warnings: project.settings.deny_warnings,
            store: self.store.clone(),
        })
    }

    /// What the preprocessor includes, at any depth, and what it would look for elsewhere.
    fn headers_of(
        &self,
        path: &Path,
        source: &Source,
        folders: &[PathBuf],
    ) -> (Vec<(PathBuf, Arc<Source>)>, Vec<Include>) {
        let (mut headers, mut missing, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        let wanted_by = |path: &Path, source: &Source| {
            let folder = path.parent().unwrap_or(path).to_owned();
            source
                .includes()
                .iter()
                .filter(|it| !it.is_fortran_line)
                .rev()
                .map(|it| (folder.clone(), it.clone()))
                .collect::<Vec<_>>()
        };
        let mut wanted = wanted_by(path, source);
        while let Some((folder, include)) = wanted.pop() {
            let places = (!include.angled).then_some(&folder).into_iter().chain(folders);
            let found =
                places.map(|place| files::tidy(&place.join(&include.name))).find(|path| self.exists(path));
            match found
                .filter(|_| seen.len() < MOST_HEADERS)
                .and_then(|path| Some((self.header(&path, source.dialect())?, path)))
            {
                Some((header, path)) if seen.insert(path.clone()) => {
                    wanted.extend(wanted_by(&path, &header));
                    headers.push((path, header));
                }
                Some(_) => {}
                None => missing.push(include),
            }
        }
        (headers, missing)
    }

    fn header(&self, path: &Path, dialect: Dialect) -> Option<Arc<Source>> {
        let read = || Some(Arc::new(Source::scan(self.read(path).ok()?, dialect).ok()?));
        remembered(&self.headers, &(path.to_owned(), dialect), read)
    }

    /// Where a file's modules are looked for, in turn.
    fn areas(&self, project: &Project) -> Vec<Area> {
        self.own_area(project).map_or_else(|| Area::around(&project.folder), |area| vec![area])
    }

    /// The folders of a file's project, if a configuration or the user has named them.
    pub(crate) fn area_of(&self, file: &Path) -> Option<Area> {
        self.own_area(&*self.project(file).ok()?)
    }

    /// Whether a file belongs to the build, as far as a compile database tells.
    pub(crate) fn may_be_built(&self, file: &Path) -> bool {
        let database = self.project(file).ok().and_then(|project| project.database.clone());
        Dialect::of_unit(file).is_none() || database.is_none_or(|it| it.has(file))
    }

    /// Gives a file its declarations, though it has no directive.
    pub fn add_declarations(&self, path: &Path, file: &mut Prepared) {
        if let Some(project) = self.project(path).ok().filter(|_| !file.has_regions()) {
            file.declarations = self.declarations_for(&project, &file.source, &file.surroundings().headers);
        }
    }

    fn own_area(&self, project: &Project) -> Option<Area> {
        let roots = locked(&self.roots).clone();
        // A configuration may be that of the working directory, and so of another project.
        if project.is_configured && project.folder.starts_with(&project.root) {
            return Some(Area::project(vec![project.root.clone()]));
        }
        roots.iter().any(|root| project.folder.starts_with(root)).then(|| Area::project(roots))
    }

    /// The modules that a file uses, and those that they use in turn.
    fn modules_for(&self, project: &Project, source: &Source) -> Declarations {
        let areas = self.areas(project);
        self.modules_from(source, |module| self.file_with(project, &areas, module))
    }

    /// The same, given a way to find the file of each.
    pub(crate) fn modules_from(
        &self,
        source: &Source,
        find: impl Fn(&str) -> Option<PathBuf>,
    ) -> Declarations {
        let names = source.module_names();
        let mut wanted: Vec<Name> = names.used.difference(&names.defined).cloned().collect();
        let (mut seen, mut found): (BTreeSet<Name>, _) =
            (&names.used | &names.defined, Declarations::default());
        while !wanted.is_empty() {
            let files: Vec<_> = wanted.into_iter().filter_map(|name| Some((find(&name)?, name))).collect();
            let distinct: BTreeSet<&PathBuf> = files.iter().map(|(path, _)| path).collect();
            let summarised: HashMap<_, _> =
                distinct.into_par_iter().map(|path| (path, self.modules_in(path))).collect();
            let first_new = found.modules.len();
            for (path, name) in &files {
                summarised[path]
                    .iter()
                    .find(|it| it.modules[0].name == *name)
                    .into_iter()
                    .for_each(|it| found.add(it));
            }
            let used =
                found.modules[first_new..].iter().flat_map(|module| &module.uses).map(|it| it.module.clone());
            wanted = used.filter(|name| seen.insert(name.clone())).collect();
        }
        found
    }

    /// The file of a module that `user` can reach.
    pub fn file_of_module(&self, user: &Path, module: &str) -> Option<PathBuf> {
        let project = self.project(user).ok()?;
        self.file_with(&project, &self.areas(&project), module)
    }

    /// The one file that defines a module. Of several, the build's own counts. Otherwise the module stays
    /// unknown.
    fn file_with(&self, project: &Project, areas: &[Area], module: &str) -> Option<PathBuf> {
        if Module::is_the_compilers(module) {
            return None;
        }
        let mut indices = areas
            .iter()
            .map(|area| remembered(&self.indices, area, || Arc::new(Index::of(area, &self.unsaved))));
        let index = indices.find(|index| !index.files_with(module).is_empty())?;
        let mut candidates = index.files_with(module).to_vec();
        if let Some(database) = project.database.as_ref().filter(|_| candidates.len() > 1) {
            candidates.retain(|path| database.has(path));
        }
        candidates.pop().filter(|_| candidates.is_empty())
    }

    fn modules_in(&self, path: &PathBuf) -> Defined {
        let summarise = || {
            let text = original(self.read(path).ok().filter(|_| self.exists(path))?).ok()?;
            let file = self.prepare_in(&*self.project(path).ok()?, path, text, None).ok()?;
            Some(
                summaries::summary(&self.store, file.source(), &file.surroundings())
                    .modules
                    .into_iter()
                    .map(Declarations::of)
                    .collect(),
            )
        };
        remembered(&self.modules, path, || summarise().unwrap_or_default())
    }
}

/// `-D` flags as a header.
pub(crate) fn definitions(defines: &[String]) -> Result<Source> {
    let line = |define: &String| {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        format!("#define {name} {value}").replace(['\n', '\0'], " ") + "\n"
    };
    let text: String = defines.iter().map(line).collect();
    Ok(Source::scan(text.into_bytes(), Dialect { language: Language::C, preprocessed: true })?)
}

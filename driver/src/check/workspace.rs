//! Finds what a file needs to be checked: its settings, its flags and its headers. Each is read once.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use accinst_checker::{Checked, Options};
use accinst_grammars::program::Surroundings;
use accinst_grammars::{Dialect, Include, Language, Source};
use accinst_instrumentor::{File, Patterns, Target, plan, rewrite};
use anyhow::{Context, Result, anyhow};

use super::CheckSettings;
use super::database::{self, Database};
use crate::arguments::Invocation;
use crate::config::Config;
use crate::{Settings, project};

/// Past this many headers, the rest count as not found.
const MOST_HEADERS: usize = 500;

/// `None` if it cannot be read.
type Header = Option<Arc<Source>>;

#[derive(Default)]
pub struct Workspace {
    /// `-D` flags that come after those of the project.
    defines: Vec<String>,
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
}

/// A file with all that bears on its findings.
pub struct Prepared {
    source: Source,
    headers: Vec<Arc<Source>>,
    missing: Vec<Include>,
    is_included: bool,
    options: Options,
    denies_warnings: bool,
}

fn locked<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

fn stamp(path: &Path) -> Option<SystemTime> {
    path.metadata().ok().filter(|it| it.is_file())?.modified().ok()
}

impl Workspace {
    /// `defines` are `NAME` or `NAME=VALUE`.
    pub fn new(defines: Vec<String>) -> Workspace {
        Workspace { defines, ..Workspace::default() }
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
        let path = Config::candidates(&folder).into_iter().find(|path| self.exists(path));
        let settings = path.as_deref().map(Config::read).transpose()?.unwrap_or_default().check;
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

    pub(super) fn denies_warnings_in(&self, folder: &Path) -> Result<bool> {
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
        self.prepare_in(&project, path, text, fallback)
    }

    /// The same with default settings, for when the project's own are broken.
    pub fn prepare_alone(&self, path: &Path, text: Vec<u8>, fallback: Option<Dialect>) -> Result<Prepared> {
        let (root, folder, settings, options, files) = Default::default();
        self.prepare_in(
            &Project { root, folder, settings, options, files, database: None },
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
        let parse = |arguments: &[String]| {
            Invocation::parse(&arguments.iter().map(OsString::from).collect::<Vec<_>>(), false)
        };
        let built = command.as_ref().map(|command| (parse(&command.arguments), command.directory.as_path()));
        let invocations: Vec<_> =
            built.into_iter().chain([(parse(&project.settings.flags), project.root.as_path())]).collect();

        let of_unit = Dialect::of_source(path, || &text);
        let named = of_unit
            .or_else(|| Dialect::of_header(path, &text))
            .or(fallback)
            .context("it is not C, C++ or Fortran")?;
        let dialect = invocations.iter().fold(named, |dialect, (invocation, _)| invocation.adjusted(dialect));
        let source = Source::scan(text, dialect)?;

        let values = |option| {
            invocations.iter().flat_map(move |(invocation, base)| {
                invocation.values(option).map(move |value| (value, *base))
            })
        };
        let folders: Vec<PathBuf> =
            ["-iquote", "-I"].into_iter().flat_map(values).map(|(folder, base)| base.join(folder)).collect();
        let (mut headers, mut missing) = self.headers_of(path, &source, &folders);
        missing.extend(values("-include").map(|(name, _)| Include {
            span: 0..0,
            name: name.display().to_string(),
            angled: false,
            is_fortran_line: false,
        }));
        let flagged = values("-D").map(|(define, _)| define.to_string_lossy().into_owned());
        let defines: Vec<String> =
            flagged.chain(project.settings.defines.iter().chain(&self.defines).cloned()).collect();
        if !defines.is_empty() && source.dialect().preprocessed {
            headers.insert(0, Arc::new(definitions(&defines)?));
        }

        let mut options = project.options.clone();
        options.compiler = options.compiler.or(command.as_ref().and_then(|command| command.compiler));
        options.flags =
            command.iter().flat_map(|it| &it.arguments).chain(&project.settings.flags).cloned().collect();
        let is_included = of_unit.is_none() && Dialect::of_header(path, b"").is_some();
        Ok(Prepared {
            source,
            headers,
            missing,
            is_included,
            options,
            denies_warnings: project.settings.deny_warnings,
        })
    }

    /// What the preprocessor includes, at any depth, and what it would look for elsewhere.
    fn headers_of(
        &self,
        path: &Path,
        source: &Source,
        folders: &[PathBuf],
    ) -> (Vec<Arc<Source>>, Vec<Include>) {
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
            let found = places
                .map(|place| crate::tree::tidy(&place.join(&include.name)))
                .find(|path| self.exists(path));
            match found
                .filter(|_| seen.len() < MOST_HEADERS)
                .and_then(|path| Some((self.header(&path, source.dialect())?, path)))
            {
                Some((header, path)) if seen.insert(path.clone()) => {
                    wanted.extend(wanted_by(&path, &header));
                    headers.push(header);
                }
                Some(_) => {}
                None => missing.push(include),
            }
        }
        (headers, missing)
    }

    fn header(&self, path: &Path, dialect: Dialect) -> Option<Arc<Source>> {
        let key = (path.to_owned(), dialect);
        let known = locked(&self.headers).get(&key).cloned();
        known.unwrap_or_else(|| {
            let header =
                project::read(path).ok().and_then(|text| Source::scan(text, dialect).ok()).map(Arc::new);
            locked(&self.headers).insert(key, header.clone());
            header
        })
    }
}

/// `-D` flags as a header.
fn definitions(defines: &[String]) -> Result<Source> {
    let line = |define: &String| {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        format!("#define {name} {value}").replace(['\n', '\0'], " ") + "\n"
    };
    let text: String = defines.iter().map(line).collect();
    Ok(Source::scan(text.into_bytes(), Dialect { language: Language::C, preprocessed: true })?)
}

impl Prepared {
    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn surroundings(&self) -> Surroundings<'_> {
        let mut surroundings = Surroundings::default();
        surroundings.headers = self.headers.iter().map(|header| &**header).collect();
        surroundings.missing = self.missing.iter().collect();
        surroundings.is_included = self.is_included;
        surroundings
    }

    pub fn checked(&self) -> Checked {
        accinst_checker::check(&self.source, &self.surroundings(), &self.options)
    }

    /// The text with timers, as `accinst` would write it.
    pub fn instrumented(&self, path: &Path) -> Result<Vec<u8>> {
        let file = |source: &Source, others: std::ops::Range<usize>| {
            let includes = source.includes().iter().map(|_| None).chain(others.map(Some)).collect();
            let (name, source) =
                (path.display().to_string(), Source::scan(source.text().to_vec(), source.dialect())?);
            anyhow::Ok(File { name, source, includes })
        };
        let headers = self.headers.iter().map(|header| file(header, 0..0));
        let files: Vec<File> = [file(&self.source, 1..self.headers.len() + 1)]
            .into_iter()
            .chain(headers)
            .collect::<Result<_>>()?;
        let plan = plan(&files, &Settings::discover(path)?.options()?).swap_remove(0)?;
        Ok(if plan.is_empty() {
            self.source.text().to_vec()
        } else {
            rewrite(&self.source, &plan, &Target::Lasting)
        })
    }

    /// The same file with a clause of the directive at an offset set to an argument, or with `None` removed.
    pub fn with_clause(&self, offset: usize, keyword: &str, argument: Option<&str>) -> Option<Prepared> {
        let edit =
            accinst_checker::set_clause(&self.source, &self.surroundings(), offset, keyword, argument)?;
        self.with_text(accinst_checker::apply(self.source.text(), [&edit]).0).ok()
    }

    /// The same file after an edit that leaves its includes alone.
    pub fn with_text(&self, text: Vec<u8>) -> Result<Prepared> {
        let (headers, missing, options) = (self.headers.clone(), self.missing.clone(), self.options.clone());
        Ok(Prepared {
            source: Source::scan(text, self.source.dialect())?,
            headers,
            missing,
            options,
            ..*self
        })
    }

    pub(super) fn denies_warnings(&self) -> bool {
        self.denies_warnings
    }

    pub(super) fn into_source(self) -> Source {
        self.source
    }
}

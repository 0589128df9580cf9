//! Turns the addresses in records into lines, directives and the names of static variables.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use accinst_project::files::tidy;
use addr2line::Loader;

use super::build::Built;
use super::declared::{Declared, users_name};
use super::findings::Spot;
use super::records::{Action, Address, Process, Site};
use crate::notes::WrittenDirective;

/// What a site is in the source. Several sites may be one, as in a template or in each rank.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Origin {
    /// `None` in code that has no debug information.
    pub(super) line: Option<(PathBuf, usize)>,
    /// Such as `acc parallel loop` or `acc_copyin`.
    pub(super) name: String,
    pub(super) is_routine: bool,
}

impl Origin {
    pub(super) fn of(directive: &WrittenDirective) -> Origin {
        Origin {
            line: Some((directive.file.clone(), directive.line)),
            name: directive.name.clone(),
            is_routine: false,
        }
    }

    pub(super) fn spot(&self, word: Option<&str>) -> Option<Spot> {
        let (file, line) = self.line.clone()?;
        Some(Spot { file, line, column: None, word: word.map(str::to_owned) })
    }

    pub(super) fn is_openmp(&self) -> bool {
        self.name.starts_with("omp")
    }
}

pub(super) struct Places<'a> {
    built: &'a Built,
    declared: &'a [Declared],
    sources: HashSet<&'a Path>,
    binaries: HashMap<&'a Path, Loader>,
}

impl<'a> Places<'a> {
    pub(super) fn new(built: &'a Built, declared: &'a [Declared], processes: &'a [Process]) -> Places<'a> {
        let of_sites = processes.iter().flat_map(|it| &it.sites).flat_map(|it| &it.code);
        let of_faults =
            processes.iter().flat_map(|it| &it.faults).flat_map(|it| [&it.code, &it.other_code, &it.data]);
        let paths: HashSet<&Path> = of_sites.chain(of_faults.flatten()).map(|it| &*it.binary).collect();
        let binaries = paths.into_iter().filter_map(|path| Some((path, Loader::new(path).ok()?))).collect();
        Places { built, declared, sources: built.sources.iter().map(PathBuf::as_path).collect(), binaries }
    }

    /// Where a call is, from its return address. Within inlined code it is the innermost line of the user's.
    pub(super) fn spot_of(&self, code: &Address) -> Option<Spot> {
        let mut frames = self.binaries.get(&*code.binary)?.find_frames(code.address.checked_sub(1)?).ok()?;
        let mut spots = Vec::new();
        while let Ok(Some(frame)) = frames.next() {
            let Some(location) = frame.location else { continue };
            let (Some(file), Some(line)) = (location.file, location.line) else { continue };
            let column = location.column.map(|it| it as usize);
            spots.push(Spot {
                file: as_the_build_names(file.as_ref()),
                line: line as usize,
                column,
                word: None,
            });
        }
        spots.iter().find(|spot| self.sources.contains(&*spot.file)).or(spots.last()).cloned()
    }

    /// The variable at an address, unless it is the compiler's or a function's own.
    pub(super) fn global_at(&self, data: &Address) -> Option<String> {
        users_name(self.binaries.get(&*data.binary)?.find_symbol(data.address)?)
    }

    pub(super) fn origin_of(&self, site: &Site) -> Origin {
        if let Some(variable) = site.declared.and_then(|number| self.declared.get(number)) {
            let name = if variable.is_openacc { "acc declare" } else { "omp declare target" };
            return Origin {
                line: Some((variable.file.clone(), variable.line)),
                name: name.to_owned(),
                is_routine: false,
            };
        }
        let line = site.code.as_ref().and_then(|code| self.spot_of(code)).map(|spot| (spot.file, spot.line));
        let written = line.as_ref().and_then(|(file, line)| self.directive_before(file, *line, site.action));
        written.map(Origin::of).unwrap_or_else(|| Origin {
            line,
            name: site.routine.clone().unwrap_or_else(|| usual_name(site.action).to_owned()),
            is_routine: site.routine.is_some(),
        })
    }

    /// GCC gives a call the line of any part of its directive, or that of the loop after it.
    fn directive_before(&self, file: &Path, line: usize, action: Action) -> Option<&WrittenDirective> {
        let key =
            |line| WrittenDirective { file: file.to_owned(), line, name: String::new(), function: None };
        self.built.directives.range(key(0)..key(line + 1)).rfind(|it| action_of(&it.name) == action)
    }
}

/// The wrapper resolves the links among a file's folders.
fn as_the_build_names(file: &Path) -> PathBuf {
    let folder = file.parent().and_then(|it| it.canonicalize().ok());
    folder.zip(file.file_name()).map_or_else(|| tidy(file), |(folder, name)| folder.join(name))
}

const ACTIONS_BY_WORD: [(&str, Action); 7] = [
    ("enter", Action::Enter),
    ("exit", Action::Exit),
    ("update", Action::Update),
    ("wait", Action::Wait),
    ("declare", Action::Declare),
    ("host_data", Action::HostData),
    ("data", Action::Data),
];

fn action_of(directive: &str) -> Action {
    let has = |wanted: &str| directive.split(' ').any(|word| word == wanted);
    ACTIONS_BY_WORD.iter().find(|(word, _)| has(word)).map_or(Action::Launch, |(_, action)| *action)
}

fn usual_name(action: Action) -> &'static str {
    ACTIONS_BY_WORD.iter().find(|(_, it)| *it == action).map_or("kernel", |(word, _)| word)
}

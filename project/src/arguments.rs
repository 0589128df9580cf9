//! Reads a compiler's command line, with the table of its family.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use accinst_instrumentor::{Dialect, Form, Language, Model};

use crate::compilers::{CompilerLanguage, Toolchain};
use crate::options::{Family, Given, Meaning};

/// How far a command goes. Where it has options for two, the earlier counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    NoCode,
    Assembly,
    Objects,
    Link,
}

#[derive(Debug)]
pub struct Unit {
    /// Its index among the arguments.
    pub position: usize,
    pub path: PathBuf,
    pub dialect: Dialect,
}

#[derive(Debug)]
pub struct Invocation {
    pub toolchain: Option<Toolchain>,
    pub family: Family,
    /// With response files expanded.
    pub arguments: Vec<OsString>,
    /// The options as they are written, with a value in the next argument left out.
    pub flags: Vec<String>,
    pub options: Vec<Given>,
    /// The sources, and the headers that `-include` names.
    pub units: Vec<Unit>,
    /// The inputs that are not sources.
    pub other_inputs: Vec<PathBuf>,
}

/// Response files may name each other in a circle.
const DEEPEST_RESPONSE_FILE: usize = 16;

fn expand_response_files(arguments: &[OsString], depth: usize) -> Vec<OsString> {
    let contents = |argument: &OsString| {
        let name = argument.as_bytes().strip_prefix(b"@").filter(|_| depth < DEEPEST_RESPONSE_FILE)?;
        let text = std::fs::read(OsStr::from_bytes(name)).ok()?;
        let words = shlex::bytes::split(&bstr::ByteSlice::replace(&text[..], "\r\n", "\n"))?;
        Some(expand_response_files(&words.into_iter().map(OsString::from_vec).collect::<Vec<_>>(), depth + 1))
    };
    arguments
        .iter()
        .flat_map(|argument| contents(argument).unwrap_or_else(|| vec![argument.clone()]))
        .collect()
}

/// A file that a command names, with the language that an option gave it.
struct Input {
    position: usize,
    path: PathBuf,
    language: Option<String>,
}

impl Invocation {
    pub fn parse(arguments: &[OsString], toolchain: Option<Toolchain>) -> Invocation {
        let mut parsed = Invocation {
            toolchain,
            family: Family::of(toolchain),
            arguments: expand_response_files(arguments, 0),
            flags: Vec::new(),
            options: Vec::new(),
            units: Vec::new(),
            other_inputs: Vec::new(),
        };
        for Input { position, path, language } in parsed.read_options() {
            match parsed.dialect(&path, language.as_deref()).filter(|_| path.is_file()) {
                Some(dialect) => parsed.units.push(Unit { position, path, dialect }),
                None => parsed.other_inputs.push(path),
            }
        }
        parsed.add_forced_includes();
        parsed
    }

    /// Returns the arguments that are left.
    fn read_options(&mut self) -> Vec<Input> {
        let (mut inputs, mut language, mut position) = (Vec::new(), None, 0);
        while let Some(argument) = self.arguments.get(position) {
            if !argument.as_bytes().starts_with(b"-") || argument == "-" {
                inputs.push(Input { position, path: argument.into(), language: language.clone() });
                position += 1;
                continue;
            }
            self.flags.push(argument.to_string_lossy().into_owned());
            for mut given in self.family.read(&self.arguments, position) {
                position = given.positions.end;
                let value = given.value.to_string_lossy().into_owned();
                match given.meaning {
                    Meaning::Language => language = Some(value),
                    Meaning::FortranSource => {
                        let path = PathBuf::from(&given.value);
                        let language = Dialect::of_unit(&path).is_none().then(|| "f77".to_owned());
                        inputs.push(Input { position: position - 1, path, language });
                    }
                    // Apple's Clang is given OpenMP as `-Xpreprocessor -fopenmp`.
                    Meaning::ForPreprocessor if value == "-fopenmp" => {
                        given.meaning = Meaning::Obeys(Model::OpenMp, true);
                    }
                    _ => {}
                }
                self.options.push(given);
            }
        }
        inputs
    }

    fn add_forced_includes(&mut self) {
        let first = self.units.first().map(|unit| unit.dialect);
        let Some(dialect) = first.filter(|it| !it.language.is_fortran()) else { return };
        let forced = self.options.iter().filter(|given| given.meaning == Meaning::ForcedInclude);
        let unit =
            |given: &Given| Unit { position: given.positions.end - 1, path: (&given.value).into(), dialect };
        self.units.extend(forced.map(unit).filter(|unit| unit.path.is_file()));
    }

    fn dialect(&self, path: &Path, language: Option<&str>) -> Option<Dialect> {
        let by_name = Dialect::of_unit(path);
        let dialect = match language {
            None | Some("none") => by_name?,
            Some("c") => return Some(Dialect { language: Language::C, preprocessed: true }),
            Some("c++") => Dialect { language: Language::Cpp, preprocessed: true },
            Some(name @ ("f77" | "f77-cpp-input")) => fortran(Form::STANDARD_FIXED, name != "f77"),
            Some(name @ ("f95" | "f95-cpp-input")) => match by_name.map(|it| it.language) {
                Some(Language::Fortran(form)) => fortran(form, name != "f95"),
                _ => fortran(Form::Free, name != "f95"),
            },
            Some(_) => return None,
        };
        let is_cpp_driver = self.toolchain.is_some_and(|it| it.language == CompilerLanguage::Cpp);
        let is_cpp = is_cpp_driver && !dialect.language.is_fortran();
        Some(if is_cpp {
            Dialect { language: Language::Cpp, ..dialect }
        } else {
            self.adjusted(path, dialect)
        })
    }

    /// A Fortran file's dialect as the compiler and its options change it.
    pub fn adjusted(&self, path: &Path, dialect: Dialect) -> Dialect {
        let Language::Fortran(form) = dialect.language else { return dialect };
        let (mut is_fixed, mut last_column) = match form {
            Form::Fixed { last_column } => (true, last_column),
            Form::Free => (false, 72),
        };
        is_fixed &= !path.extension().is_some_and(|suffix| self.family.is_free_form_suffix(suffix));
        let mut preprocessed = dialect.preprocessed;
        for given in &self.options {
            match given.meaning {
                Meaning::FreeForm => is_fixed = false,
                Meaning::FixedForm => is_fixed = true,
                Meaning::LastColumn(column) => last_column = column,
                Meaning::LastColumnInValue => {
                    let column = given.value.to_str().and_then(|it| it.parse().ok());
                    last_column = column.filter(|&it| it > 0).unwrap_or(usize::MAX);
                }
                Meaning::Preprocessing(is_on) => preprocessed = is_on,
                _ => {}
            }
        }
        fortran(if is_fixed { Form::Fixed { last_column } } else { Form::Free }, preprocessed)
    }

    /// Whether it has a flag with this very spelling.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|it| it == flag)
    }

    pub fn has(&self, meaning: Meaning) -> bool {
        self.options.iter().any(|given| given.meaning == meaning)
    }

    pub fn values(&self, meaning: Meaning) -> impl DoubleEndedIterator<Item = &Path> {
        self.options.iter().filter(move |given| given.meaning == meaning).map(|given| Path::new(&given.value))
    }

    pub fn last_value(&self, meaning: Meaning) -> Option<&Path> {
        self.values(meaning).next_back()
    }

    /// The argument of a unit, with another file in the unit's place. An option may be joined to it.
    pub fn argument_with(&self, unit: &Unit, path: &Path) -> OsString {
        let argument = self.arguments[unit.position].as_bytes();
        let option = argument.strip_suffix(unit.path.as_os_str().as_bytes()).unwrap_or_default();
        OsString::from_vec([option, path.as_os_str().as_bytes()].concat())
    }

    pub fn goal(&self) -> Goal {
        if self.units.is_empty() && self.other_inputs.is_empty() && !self.has(Meaning::Library) {
            return Goal::NoCode;
        }
        let stops = self.options.iter().filter_map(|given| match given.meaning {
            Meaning::StopsAt(goal) => Some(goal),
            _ => None,
        });
        stops.min().unwrap_or(Goal::Link)
    }

    /// Whether the compiler obeys a model's directives, if the command tells.
    pub fn obeys(&self, model: Model) -> Option<bool> {
        let chosen = self.options.iter().rev().find_map(|given| match given.meaning {
            Meaning::Obeys(named, is_on) if named == model => Some(is_on),
            _ => None,
        });
        chosen.or(self.family.obeys_by_default().filter(|_| !self.has(Meaning::MayObey(model))))
    }

    /// The models whose directives need timers, unless OpenACC is in doubt. OpenMP in doubt does no harm,
    /// since its timers are compiled only where it is on.
    pub fn models(&self) -> Option<Vec<Model>> {
        self.obeys(Model::OpenAcc)?;
        let may_be_on = |&model: &Model| {
            self.obeys(model) != Some(false) || model == Model::OpenMp && self.family.reads_site_settings()
        };
        Some(Model::ALL.into_iter().filter(may_be_on).collect())
    }

    /// The object that `-c` makes of a unit.
    pub fn object_of(&self, unit: &Unit) -> PathBuf {
        self.last_value(Meaning::Output).map_or_else(|| local_name(&unit.path, "o"), Path::to_owned)
    }

    pub fn prints_dependencies(&self) -> bool {
        self.has(Meaning::DependenciesToStdout)
            || self.last_value(Meaning::DependencyFile) == Some(Path::new("-"))
    }

    /// The files in which the compiler may list dependencies. Versions differ in how they name them.
    pub fn dependency_files(&self) -> Vec<PathBuf> {
        let passed_on = self.values(Meaning::ListForPreprocessor).filter_map(|list| {
            let mut items = list.to_str()?.split(',');
            items.find(|item| ["-MD", "-MMD"].contains(item))?;
            items.next().map(PathBuf::from)
        });
        let mut files: Vec<PathBuf> = passed_on.collect();
        files.extend(self.last_value(Meaning::DependencyFile).map(Path::to_owned));
        if files.is_empty() && self.has(Meaning::DependenciesBesideOutput) {
            let output = self.last_value(Meaning::Output).unwrap_or(Path::new("a"));
            files.push(output.with_extension("d"));
            for local in self.units.iter().map(|unit| local_name(&unit.path, "d")) {
                files.extend([format!("{}-{}", output.display(), local.display()).into(), local]);
            }
        }
        files
    }
}

fn fortran(form: Form, preprocessed: bool) -> Dialect {
    Dialect { language: Language::Fortran(form), preprocessed }
}

fn local_name(source: &Path, extension: &str) -> PathBuf {
    Path::new(source.file_name().unwrap_or_default()).with_extension(extension)
}

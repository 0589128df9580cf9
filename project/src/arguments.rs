//! Reads a compiler's command line.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use accinst_instrumentor::{Dialect, Form, Language};

/// The options whose value may be the next argument.
const TAKES_VALUE: &[&str] = &[
    "-o",
    "-x",
    "-I",
    "-D",
    "-U",
    "-L",
    "-l",
    "-J",
    "-B",
    "-T",
    "-u",
    "-z",
    "-e",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-include",
    "-imacros",
    "-iquote",
    "-isystem",
    "-idirafter",
    "-iprefix",
    "-iwithprefix",
    "-iwithprefixbefore",
    "-isysroot",
    "-imultilib",
    "-include-pch",
    "-Xlinker",
    "-Xassembler",
    "-Xpreprocessor",
    "-Xclang",
    "-Xflang",
    "-Xopenmp-target",
    "-Xoffload-linker",
    "-mllvm",
    "-mmlir",
    "--param",
    "--sysroot",
    "-target",
    "-aux-info",
    "-dumpbase",
    "-dumpbase-ext",
    "-dumpdir",
    "-wrapper",
    "-module",
    "-module-dir",
    "-fintrinsic-modules-path",
    "-rpath",
    "-soname",
];

/// The options under which no code is generated.
const MAKES_NO_CODE: &[&str] =
    &["-E", "-M", "-MM", "-fsyntax-only", "-###", "--version", "--help", "-show", "-showme", "--showme"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// With response files expanded.
    pub arguments: Vec<OsString>,
    /// The options, with a value in the next argument left out.
    pub flags: Vec<String>,
    /// The options that have values, and those values.
    values: Vec<(&'static str, OsString)>,
    /// The sources, and the headers that `-include` names.
    pub units: Vec<Unit>,
    /// The inputs that are not sources.
    pub other_inputs: Vec<PathBuf>,
}

fn expand_response_files(arguments: &[OsString], depth: usize) -> Vec<OsString> {
    let contents = |argument: &OsString| {
        let text =
            std::fs::read(OsStr::from_bytes(argument.as_bytes().strip_prefix(b"@").filter(|_| depth < 16)?))
                .ok()?;
        let words = shlex::bytes::split(&bstr::ByteSlice::replace(&text[..], "\r\n", "\n"))?;
        Some(expand_response_files(&words.into_iter().map(OsString::from_vec).collect::<Vec<_>>(), depth + 1))
    };
    arguments
        .iter()
        .flat_map(|argument| contents(argument).unwrap_or_else(|| vec![argument.clone()]))
        .collect()
}

impl Invocation {
    pub fn parse(arguments: &[OsString], is_cpp_driver: bool) -> Invocation {
        let arguments = expand_response_files(arguments, 0);
        let mut parsed = Invocation {
            arguments: Vec::new(),
            flags: Vec::new(),
            values: Vec::new(),
            units: Vec::new(),
            other_inputs: Vec::new(),
        };
        let (mut inputs, mut forced) = (Vec::new(), Vec::new());
        let mut rest = arguments.iter().enumerate();
        while let Some((position, argument)) = rest.next() {
            let bytes = argument.as_bytes();
            if !bytes.starts_with(b"-") || bytes == b"-" {
                inputs.push((
                    position,
                    PathBuf::from(argument),
                    parsed.value("-x").map(|it| it.to_string_lossy().into_owned()),
                ));
            } else if let Some(option) = TAKES_VALUE.iter().find(|option| option.as_bytes() == bytes) {
                let Some((position, value)) = rest.next() else { break };
                forced.extend((*option == "-include").then(|| (position, PathBuf::from(value))));
                parsed
                    .flags
                    .extend((*option == "-Xpreprocessor").then(|| value.to_string_lossy().into_owned()));
                parsed.values.push((option, value.clone()));
            } else {
                let joined = ["-MF", "-iquote", "-I", "-D", "-L", "-l", "-o", "-x"]
                    .into_iter()
                    .find(|option| bytes.starts_with(option.as_bytes()));
                parsed.values.extend(
                    joined.map(|option| (option, OsStr::from_bytes(&bytes[option.len()..]).to_owned())),
                );
                parsed.flags.push(argument.to_string_lossy().into_owned());
            }
        }
        for (position, path, language) in inputs {
            match parsed.dialect(&path, language.as_deref(), is_cpp_driver).filter(|_| path.is_file()) {
                Some(dialect) => parsed.units.push(Unit { position, path, dialect }),
                None => parsed.other_inputs.push(path),
            }
        }
        if let Some(dialect) =
            parsed.units.first().map(|unit| unit.dialect).filter(|it| !it.language.is_fortran())
        {
            let forced = forced.into_iter().filter(|(_, path)| path.is_file());
            parsed.units.extend(forced.map(|(position, path)| Unit { position, path, dialect }));
        }
        Invocation { arguments, ..parsed }
    }

    fn dialect(&self, path: &Path, language: Option<&str>, is_cpp_driver: bool) -> Option<Dialect> {
        let by_name = Dialect::of_unit(path);
        let dialect = match language {
            None | Some("none") => by_name?,
            Some("c") => Dialect { language: Language::C, preprocessed: true },
            Some("c++") => Dialect { language: Language::Cpp, preprocessed: true },
            Some(name @ ("f77" | "f77-cpp-input")) => fortran(Form::STANDARD_FIXED, name != "f77"),
            Some(name @ ("f95" | "f95-cpp-input")) => match by_name.map(|it| it.language) {
                Some(Language::Fortran(form)) => fortran(form, name != "f95"),
                _ => fortran(Form::Free, name != "f95"),
            },
            Some(_) => return None,
        };
        let is_cpp = is_cpp_driver && !dialect.language.is_fortran();
        Some(if is_cpp { Dialect { language: Language::Cpp, ..dialect } } else { self.adjusted(dialect) })
    }

    /// A Fortran dialect as the flags change it.
    pub fn adjusted(&self, mut dialect: Dialect) -> Dialect {
        let Language::Fortran(form) = dialect.language else { return dialect };
        let (mut is_fixed, mut last_column) = match form {
            Form::Fixed { last_column } => (true, last_column),
            Form::Free => (false, 72),
        };
        for flag in &self.flags {
            match flag.as_str() {
                "-ffree-form" | "-free" | "-Mfree" => is_fixed = false,
                "-ffixed-form" | "-fixed" | "-Mfixed" => is_fixed = true,
                "-132" | "-extend-source" | "-Mextend" => last_column = 132,
                "-cpp" | "-fpp" | "-Mpreprocess" => dialect.preprocessed = true,
                "-nocpp" | "-fpreprocessed" => dialect.preprocessed = false,
                _ => {
                    let length = flag.strip_prefix("-ffixed-line-length").and_then(|rest| rest.get(1..));
                    last_column = length
                        .map_or(last_column, |it| it.parse().ok().filter(|&it| it > 0).unwrap_or(usize::MAX));
                }
            }
        }
        fortran(if is_fixed { Form::Fixed { last_column } } else { Form::Free }, dialect.preprocessed)
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|it| it == flag)
    }

    pub fn values<'a>(&'a self, option: &'a str) -> impl DoubleEndedIterator<Item = &'a Path> {
        self.values.iter().filter(move |(name, _)| *name == option).map(|(_, value)| Path::new(value))
    }

    fn value<'a>(&'a self, option: &'a str) -> Option<&'a Path> {
        self.values(option).next_back()
    }

    pub fn goal(&self) -> Goal {
        if MAKES_NO_CODE.iter().any(|flag| self.has(flag))
            || self.units.is_empty() && self.other_inputs.is_empty() && self.value("-l").is_none()
        {
            Goal::NoCode
        } else if self.has("-S") {
            Goal::Assembly
        } else if self.has("-c") || self.has("-r") {
            Goal::Objects
        } else {
            Goal::Link
        }
    }

    /// The object that `-c` makes of a unit.
    pub fn object_of(&self, unit: &Unit) -> PathBuf {
        self.value("-o").map_or_else(|| local_name(&unit.path, "o"), Path::to_owned)
    }

    /// The files in which the compiler may list dependencies. Versions differ in how they name them.
    pub fn dependency_files(&self) -> Vec<PathBuf> {
        let passed_on = self
            .flags
            .iter()
            .filter_map(|flag| flag.strip_prefix("-Wp,-MD,").or(flag.strip_prefix("-Wp,-MMD,")));
        let mut files: Vec<PathBuf> =
            passed_on.filter_map(|rest| rest.split(',').next()).map(PathBuf::from).collect();
        files.extend(self.value("-MF").map(Path::to_owned));
        if files.is_empty() && (self.has("-MD") || self.has("-MMD")) {
            let output = self.value("-o").unwrap_or(Path::new("a"));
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

//! Makes a job of source files that have no build system, or of the demo.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use accinst_instrumentor::{Dialect, Language, Model};
use accinst_profile::report::printable;
use anyhow::{Context, Result, bail};

use super::{Job, history};
use crate::toolchain::{self, Toolchain, Vendor};
use accinst_project::units::{self, Locator, Units};

const DEMO: &str = include_str!("../../demo/jacobi.c");

struct Beside;

impl Locator for Beside {
    fn resolve(&self, includer: &Path, include: &accinst_instrumentor::Include) -> Option<PathBuf> {
        units::beside(includer, include)
    }

    fn name(&self, path: &Path) -> String {
        path.display().to_string()
    }

    fn strips(&self) -> bool {
        true
    }
}

struct Unit<'a> {
    path: &'a Path,
    language: Language,
    /// In lower case.
    text: String,
}

impl Job {
    /// A job that solves Laplace's equation. `arguments` go to the program.
    pub fn demo(arguments: &[OsString]) -> Result<Job> {
        let path = history::home()?.join("jacobi.c");
        // Another accview may be compiling it.
        if !fs::read(&path).is_ok_and(|text| text == DEMO.as_bytes()) {
            let draft = tempfile::NamedTempFile::new_in(history::home()?)?;
            fs::write(&draft, DEMO)?;
            draft.persist(&path).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Job::from_sources(&[path], arguments)
    }

    /// A job that compiles `paths` into one program, with the models that their directives use.
    pub fn from_sources(paths: &[PathBuf], arguments: &[OsString]) -> Result<Job> {
        let (units, models) = read(paths)?;
        let (folder, lock) = history::take_build_folder()?;
        let uses_mpi = units
            .iter()
            .any(|unit| ["mpi.h", "use mpi", "mpif.h"].iter().any(|sign| unit.text.contains(sign)));
        let command_for = |language: Language| -> Result<Vec<String>> {
            let compiler = choose_compiler(language, uses_mpi)?;
            let path = which::which(&compiler[0])
                .with_context(|| format!("there is no compiler `{}`", compiler[0]))?;
            let (toolchain, mut flags) = (crate::toolchain::identify(&path), vec!["-O2".to_owned()]);
            let flag = |&model: &Model| {
                toolchain.and_then(|it| it.flag(model)).unwrap_or(toolchain::usual_flag(model))
            };
            // Only LLVM's compilers accept the flag of a model that they lack.
            let is_accepted = |&&model: &&Model| {
                toolchain.is_none_or(|it| {
                    it.flag(model).is_some() || matches!(it.vendor, Vendor::Llvm | Vendor::Amd)
                })
            };
            flags.extend(models.iter().filter(is_accepted).map(flag).map(str::to_owned));
            if language.is_fortran() {
                flags.extend([
                    toolchain.map_or("-J", Toolchain::module_option).to_owned(),
                    folder.display().to_string(),
                ]);
            }
            // GCC links device code for only one model at a time.
            let offload = if models.len() > 1 { "-foffload=disable" } else { "-foffload=-lm" };
            flags.extend(toolchain.is_some_and(|it| it.vendor == Vendor::Gnu).then(|| offload.to_owned()));
            Ok([compiler, flags].concat())
        };

        let (mut steps, mut objects) = (Vec::new(), Vec::new());
        for (index, unit) in modules_first(&units).into_iter().enumerate() {
            let object = format!("{}/{index}.o", folder.display());
            let path = unit
                .path
                .to_str()
                .with_context(|| format!("rename {}: its name is not UTF-8", unit.path.display()))?;
            let source = format!("{}{path}", if path.starts_with(['-', '@']) { "./" } else { "" });
            steps.push(
                [command_for(unit.language)?, vec!["-c".into(), source, "-o".into(), object.clone()]]
                    .concat(),
            );
            objects.push(object);
        }
        let linker = units
            .iter()
            .map(|unit| unit.language)
            .max_by_key(|it| (it.is_fortran(), *it == Language::Cpp))
            .unwrap_or(Language::C);
        let program = folder.join(paths[0].file_stem().unwrap_or_default());
        let needs_cpp_library =
            linker.is_fortran() && units.iter().any(|unit| unit.language == Language::Cpp);
        let rest = ["-o", &program.to_string_lossy(), "-lm"]
            .into_iter()
            .chain(needs_cpp_library.then_some("-lstdc++"))
            .map(String::from)
            .collect();
        steps.push([command_for(linker)?, objects, rest].concat());

        let command = [program.into()].into_iter().chain(arguments.iter().cloned()).collect();
        Ok(Job {
            build: Some(script(&steps)?),
            command,
            sources: paths.to_vec(),
            _build_lock: Some(lock.into()),
            ..Job::default()
        })
    }
}

/// A shell script that prints each command and runs it.
fn script(steps: &[Vec<String>]) -> Result<String> {
    let commands: Vec<String> = steps
        .iter()
        .map(|step| shlex::try_join(step.iter().map(String::as_str)))
        .collect::<Result<_, _>>()?;
    if !commands.iter().any(|command| command.contains(char::is_control)) {
        return Ok(format!("set -ex\n{}", commands.join("\n")));
    }
    // The shell's own tracing would send a name's control characters to the terminal.
    let announced = |command: &String| {
        Ok(format!("printf '+ %s\\n' {} >&2\n{command}\n", shlex::try_quote(&printable(command))?))
    };
    Ok(format!("set -e\n{}", commands.iter().map(announced).collect::<Result<String>>()?))
}

fn read(paths: &[PathBuf]) -> Result<(Vec<Unit<'_>>, BTreeSet<Model>)> {
    let mut roots = Vec::new();
    for path in paths {
        match Dialect::of_unit(path) {
            Some(_) if path.extension().is_some_and(|it| it == "fypp") => {
                bail!("{} is a template; generate its Fortran with `fypp -n`, and name that", path.display())
            }
            Some(dialect) => roots.push((path.clone(), dialect)),
            None if Dialect::of_header(path, b"").is_some() => {}
            None => bail!(
                "{0} is not a C, C++ or Fortran source; to run a program, write `accview -- {0}`",
                path.display()
            ),
        }
    }
    let mut project = Units::default();
    project.load(roots, &Beside);
    if let Some((path, cause)) = project.problems.first() {
        bail!("cannot use {}: {cause:#}", path.display());
    }
    let mut options = accinst_instrumentor::Options::default();
    options.models = Some(Vec::new());
    let models = accinst_instrumentor::plan(&project.files, &options)
        .into_iter()
        .flatten()
        .flat_map(|plan| plan.ignored_models)
        .collect();
    let unit = |path| {
        let text =
            String::from_utf8_lossy(project.files[project.index_of(path)?].source.text()).to_lowercase();
        Some(Unit { path, language: Dialect::of_unit(path)?.language, text })
    };
    let units: Vec<Unit> = paths.iter().map(PathBuf::as_path).filter_map(unit).collect();
    anyhow::ensure!(!units.is_empty(), "those are all headers; name the source files too");
    Ok((units, models))
}

/// `$CC`, `$CXX` or `$FC`, or else the first usual compiler on the path.
fn choose_compiler(language: Language, uses_mpi: bool) -> Result<Vec<String>> {
    let (variable, mpi, usual): (_, _, &[&str]) = match language {
        Language::C => ("CC", "mpicc", &["gcc", "nvc", "clang", "icx", "amdclang", "cc"]),
        Language::Cpp => ("CXX", "mpicxx", &["g++", "nvc++", "clang++", "icpx", "amdclang++", "c++"]),
        Language::Fortran(_) => {
            ("FC", "mpif90", &["gfortran", "nvfortran", "flang", "flang-new", "ifx", "amdflang", "ftn"])
        }
    };
    if let Some(words) =
        std::env::var(variable).ok().and_then(|value| shlex::split(&value)).filter(|words| !words.is_empty())
    {
        return Ok(words);
    }
    let mut names = uses_mpi.then_some(&mpi).into_iter().chain(usual);
    let name = names.find(|name| toolchain::find(&[name]).is_some());
    Ok(vec![
        (*name.with_context(|| {
            format!("no compiler for these sources is on the path; install {}, or set {variable}", usual[0])
        })?)
        .to_owned(),
    ])
}

/// Orders the units so that each Fortran module is compiled before its users.
fn modules_first<'a>(units: &'a [Unit<'a>]) -> Vec<&'a Unit<'a>> {
    let names_after = |unit: &'a Unit, keywords: &'a [&str]| {
        unit.text.lines().filter(|_| unit.language.is_fortran()).filter_map(|line| {
            let mut words =
                line.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty());
            words
                .next()
                .filter(|word| keywords.contains(word))
                .and(words.find(|&word| word != "non_intrinsic"))
        })
    };
    let needs = |user: &'a Unit, other: &'a Unit| {
        !std::ptr::eq(user, other)
            && names_after(other, &["module"])
                .any(|module| names_after(user, &["use", "submodule"]).any(|it| it == module))
    };
    let (mut pending, mut ordered): (Vec<&Unit>, _) = (units.iter().collect(), Vec::new());
    while !pending.is_empty() {
        let ready = pending.iter().position(|user| !pending.iter().any(|other| needs(user, other)));
        ordered.push(pending.remove(ready.unwrap_or(0)));
    }
    ordered
}

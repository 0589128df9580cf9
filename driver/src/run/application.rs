//! What can be told of a job's application before it is built: its program, its models and its compilers.

use std::path::{Path, PathBuf};

use accinst_instrumentor::{Dialect, Form, Language, Model, Source};
use anyhow::{Result, ensure};
use walkdir::WalkDir;

use super::Job;
use crate::toolchain::{self, CompilerLanguage, Toolchain, Vendor};
use crate::wrapper::{calls_timers, contains_any};

const MPI_LAUNCHERS: [&str; 8] = ["mpirun", "mpiexec", "srun", "aprun", "jsrun", "flux", "ibrun", "orterun"];
const OTHER_LAUNCHERS: [&str; 8] = ["env", "nsys", "ncu", "numactl", "taskset", "timeout", "nice", "time"];

fn stem(word: &std::ffi::OsStr) -> &str {
    Path::new(word).file_stem().and_then(|it| it.to_str()).unwrap_or_default()
}

pub(super) fn is_mpi_launcher(word: &std::ffi::OsStr) -> bool {
    MPI_LAUNCHERS.contains(&stem(word))
}

impl Job {
    /// Which word of the command is the program, behind a launcher and its options.
    pub(crate) fn program_position(&self) -> usize {
        if !MPI_LAUNCHERS.iter().chain(&OTHER_LAUNCHERS).any(|name| *name == stem(&self.command[0])) {
            return 0;
        }
        let find = |is_it: &dyn Fn(&Path) -> bool| {
            (1..self.command.len()).find(|&at| is_it(self.command[at].as_ref()))
        };
        // One that is yet to be built can only be told by its spelling.
        let is_named_as_one = |path: &Path| {
            let is_path =
                path.to_str().is_some_and(|it| it.contains('/') && !it.starts_with('-') && !it.contains('='));
            is_path && (which::which(path).is_ok() || !path.exists())
        };
        find(&|path| which::which(path).is_ok_and(|it| calls_timers(&it)))
            .or_else(|| find(&is_named_as_one))
            .unwrap_or(0)
    }

    pub(crate) fn executable(&self) -> PathBuf {
        let word = &self.command[self.program_position()];
        which::which(word).unwrap_or(word.into())
    }

    pub(super) fn uses_mpi(&self) -> bool {
        self.launch.is_some()
            || self.command.iter().take(self.program_position()).any(|word| is_mpi_launcher(word))
    }
}

pub(super) struct Application {
    /// `None` if neither its sources nor its timers can be seen.
    pub(super) has_openacc: Option<bool>,
    /// Those that the build may call, with their names, the likeliest first.
    compilers: Vec<(String, Toolchain)>,
    pub(super) has_cuda: bool,
}

impl Application {
    pub(super) fn of(job: &Job) -> Application {
        let script = job.build.as_deref().unwrap_or_default();
        let is_set = |flags: &[&str]| flags.iter().any(|flag| script.contains(flag));
        let has_cuda = toolchain::find(&["nvcc", "nvidia-smi"]).is_some()
            || std::env::var_os("CUDA_HOME").is_some()
            || is_set(&["-acc=gpu", "-gpu=", "-cuda", "-ta=tesla"]);
        let has_cuda = has_cuda && !is_set(&["-acc=host", "-acc=multicore", "-ta=host", "-ta=multicore"]);
        if job.build.is_none() {
            let program = job.executable();
            let is_nvhpc = contains_any(&program, &["libacchost", "libnvomp", "libnvc."]);
            let compilers = Vec::from_iter(is_nvhpc.then(|| {
                ("nvc".to_owned(), Toolchain { vendor: Vendor::Nvhpc, language: CompilerLanguage::C })
            }));
            let has_openacc = contains_any(&program, &[": acc ", "libacchost", "GOACC_"]);
            return Application {
                has_openacc: (has_openacc || contains_any(&program, &[": omp "])).then_some(has_openacc),
                compilers,
                has_cuda,
            };
        }
        let read =
            |name: &str| String::from_utf8_lossy(&std::fs::read(name).unwrap_or_default()).into_owned();
        let cache = read("CMakeCache.txt") + &read("build/CMakeCache.txt");
        let cached = |key: &str| {
            cache
                .lines()
                .filter(|line| line.split(':').next().is_some_and(|it| it.ends_with(key)))
                .collect::<Vec<_>>()
                .join("\n")
        };
        let variables = ["CC", "CXX", "FC"].map(|name| std::env::var(name).unwrap_or_default()).join(" ");
        let makefile = ["GNUmakefile", "makefile", "Makefile"].map(read).concat();
        let makefile =
            makefile.lines().filter_map(|line| line.split('#').next()).collect::<Vec<_>>().join("\n");
        let texts = [script.to_owned(), cached("_COMPILER"), makefile + " " + &variables];
        let compilers =
            texts.iter().map(|text| compilers_in(text)).find(|found| !found.is_empty()).unwrap_or_default();
        let home = cached("CMAKE_HOME_DIRECTORY");
        let named = words(script)
            .chain(words(&home))
            .map(PathBuf::from)
            .filter(|path| path.is_dir() || Dialect::of_unit(path).is_some());
        let roots =
            if job.sources.is_empty() { named.chain([".".into()]).collect() } else { job.sources.clone() };
        Application { has_openacc: has_openacc(&roots), compilers, has_cuda }
    }

    pub(super) fn vendor(&self) -> Option<Vendor> {
        Some(self.compilers.first()?.1.vendor)
    }

    pub(super) fn check_openacc(&self) -> Result<()> {
        ensure!(
            self.has_openacc != Some(false),
            "OpenACC cannot be measured, because no source here has an OpenACC directive; leave out \
                --openacc, or run accview in the sources' folder"
        );
        let lacking = self
            .compilers
            .first()
            .filter(|_| self.compilers.iter().all(|(_, it)| it.flag(Model::OpenAcc).is_none()));
        lacking.map_or(Ok(()), |(name, toolchain)| {
            anyhow::bail!(
                "OpenACC cannot be measured, because {name} ({}) lacks it; build with GCC, NVHPC \
                or Cray Fortran",
                toolchain.title()
            )
        })
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| it.is_whitespace() || "='\";&|()".contains(it)).filter(|word| !word.is_empty())
}

/// Those that are installed come first.
fn compilers_in(text: &str) -> Vec<(String, Toolchain)> {
    let mut seen = std::collections::HashSet::new();
    // `CC` in a build file is a variable.
    let is_compiler = |word: &&str| {
        *word != "CC"
            && !word.starts_with('-')
            && Toolchain::is_compiler_name(word.rsplit('/').next().unwrap_or_default())
            && !Path::new(word).is_dir()
            && Dialect::of_unit(Path::new(word)).is_none()
    };
    let known = |word: &str| {
        let path = which::which(word);
        Some((path.is_err(), word.to_owned(), crate::toolchain::identify(&path.unwrap_or(word.into()))?))
    };
    let mut found: Vec<_> =
        words(text).filter(is_compiler).filter(|word| seen.insert(*word)).filter_map(known).collect();
    found.sort_by_key(|&(is_missing, ..)| is_missing);
    found.into_iter().map(|(_, name, toolchain)| (name, toolchain)).collect()
}

/// Anything that may be a directive counts, so that a refusal is never false.
fn has_openacc(roots: &[PathBuf]) -> Option<bool> {
    let is_own = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !(entry.file_name().as_encoded_bytes().starts_with(b".") || entry.file_name() == "CMakeFiles")
    };
    let files = roots.iter().flat_map(|root| WalkDir::new(root).into_iter().filter_entry(is_own).flatten());
    let may_use_openacc = |path: &Path| {
        Dialect::of_unit(path).or(Dialect::of_header(path, b""))?;
        let text = std::fs::read(path).ok()?;
        let dialect = Dialect::of_unit(path).or(Dialect::of_header(path, &text))?;
        // A flag may make a Fortran file free in form, whatever its name says.
        let free = dialect
            .language
            .is_fortran()
            .then_some(Dialect { language: Language::Fortran(Form::Free), ..dialect });
        let scans = [dialect].into_iter().chain(free).map(|dialect| Source::scan(text.clone(), dialect));
        Some(scans.into_iter().any(|scan| scan.map_or(true, |source| source.may_use(Model::OpenAcc))))
    };
    let mut answers = files.filter_map(|file| may_use_openacc(file.path()));
    answers.next().map(|first| first || answers.any(|it| it))
}

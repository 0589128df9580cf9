//! `accinst doctor`: tries what this machine has, by building and running small programs with timers.

mod report;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use accinst_instrumentor::Model;
use accinst_profile::report::printable;
use accinst_profile::{Profile, Region};
use anyhow::Result;
use rayon::prelude::*;
pub use report::bug_report;

use crate::cache::Builder;
use crate::run::{Tool, find_nvtx};
use crate::toolchain::{self, CompilerLanguage, Toolchain, Vendor};

#[derive(PartialEq)]
#[non_exhaustive]
pub struct Finding {
    pub subject: String,
    pub works: bool,
    /// What was seen, or else how to get it.
    pub text: String,
}

#[non_exhaustive]
pub struct Section {
    pub title: String,
    pub findings: Vec<Finding>,
}

fn finding(subject: &str, result: Result<String, String>) -> Finding {
    Finding { subject: subject.to_owned(), works: result.is_ok(), text: result.unwrap_or_else(|text| text) }
}

#[non_exhaustive]
pub struct Examination {
    pub sections: Vec<Section>,
    /// Whether any program could be built, run and profiled.
    pub can_profile: bool,
    compilers: Vec<PathBuf>,
}

impl fmt::Display for Examination {
    fn fmt(&self, output: &mut fmt::Formatter) -> fmt::Result {
        for section in &self.sections {
            writeln!(output, "{}", printable(&section.title))?;
            for Finding { subject, works, text } in &section.findings {
                let verdict = if *works { "yes" } else { "no" };
                writeln!(output, "  {verdict:3}  {subject:15}  {}", printable(&text.replace('\n', " ")))?;
            }
        }
        Ok(())
    }
}

/// Tries `compilers`, or if there are none, those on the path.
pub fn examine(compilers: &[PathBuf]) -> Result<Examination> {
    let runtime = Builder::native().and_then(|builder| builder.libraries().and(builder.collector()));
    let own = finding(
        "timers",
        runtime.map(|_| "they build, and are cached".to_owned()).map_err(|error| format!("{error:#}")),
    );
    let paths = if compilers.is_empty() { compilers_on_path() } else { compilers.to_vec() };
    let mut tried: Vec<Section> = Vec::new();
    for section in paths.par_iter().map(|path| try_compiler(path)).collect::<Result<Vec<_>>>()? {
        let (vendor, name) = section.title.split_once(':').unwrap_or_default();
        match tried.iter_mut().find(|it| it.findings == section.findings && it.title.starts_with(vendor)) {
            Some(alike) => alike.title += &format!(",{name}"),
            None => tried.push(section),
        }
    }
    let can_profile = tried.iter().flat_map(|section| &section.findings).any(|it| it.works);
    let has_fortran = !compilers.is_empty()
        || paths.iter().any(|path| {
            crate::toolchain::identify(path).is_some_and(|it| it.language == CompilerLanguage::Fortran)
        });
    let fortran = (!has_fortran).then(|| {
        finding("Fortran", Err("no compiler is on the path; install gfortran, or load a module".to_owned()))
    });
    let own = Section { title: "accinst".to_owned(), findings: [own].into_iter().chain(fortran).collect() };
    let sections = [own].into_iter().chain(tried).chain([others()]).collect();
    Ok(Examination { sections, can_profile, compilers: paths })
}

/// Each that builds for this machine, once, by the first of its names.
fn compilers_on_path() -> Vec<PathBuf> {
    let mut seen = BTreeSet::new();
    let folders = std::env::var_os("PATH")
        .map(|path| std::env::split_paths(&path).collect::<Vec<_>>())
        .unwrap_or_default();
    let files = folders.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let is_compiler = |name: &String| {
        let bare = name
            .trim_end_matches(|it: char| it.is_ascii_digit() || it == '.')
            .strip_suffix('-')
            .unwrap_or(name);
        (!bare.contains(['-', '.']) || bare == "flang-new")
            && Toolchain::is_compiler_name(bare)
            && !["mpif77", "mpiCC", "mpic++", "mpifort"].contains(&bare)
    };
    let names: BTreeSet<String> =
        files.filter_map(|file| file.file_name().into_string().ok()).filter(is_compiler).collect();
    let mut paths: Vec<PathBuf> = names.iter().filter_map(|name| which::which(name).ok()).collect();
    paths.sort_by_key(|path| {
        Toolchain::named(&path.file_name().unwrap_or_default().to_string_lossy()).is_none()
    });
    paths.retain(|path| {
        seen.insert((path.canonicalize().ok(), crate::toolchain::identify(path).map(|it| it.language as u8)))
    });
    paths
}

fn try_compiler(name: &Path) -> Result<Section> {
    let path =
        which::which(name).map_err(|_| anyhow::anyhow!("there is no compiler `{}`", name.display()))?;
    let title = name.file_name().unwrap_or_default().display().to_string();
    let Some(toolchain) = crate::toolchain::identify(&path) else {
        let unknown = Err(
            "it is not recognised, so give it its flags yourself; `accinst cc` may still work".to_owned()
        );
        return Ok(Section { title: format!("Unknown: {title}"), findings: vec![finding("flags", unknown)] });
    };
    let trial = Trial { compiler: &path, toolchain };
    let lacks = |what: &str| Err(format!("this compiler lacks {what}"));
    let mut findings = Vec::new();
    for (model, name) in [(Model::OpenMp, "OpenMP"), (Model::OpenAcc, "OpenACC")] {
        let Some(flag) = toolchain.flag(model) else {
            findings.push(finding(name, lacks("it; use GCC, NVHPC or Cray Fortran")));
            continue;
        };
        let on_host = trial.on_host(model, flag);
        let on_device = on_host.is_ok().then(|| {
            toolchain.offload_flags(model).map_or(lacks("it"), |flags| trial.on_device(model, &flags))
        });
        findings.push(finding(name, on_host));
        findings.extend(on_device.map(|result| finding(&format!("{name} offload"), result)));
    }
    Ok(Section { title: format!("{}: {title}", toolchain.title()), findings })
}

struct Trial<'a> {
    compiler: &'a Path,
    toolchain: Toolchain,
}

impl Trial<'_> {
    fn on_host(&self, model: Model, flag: &str) -> Result<String, String> {
        let directive = if model == Model::OpenMp { "omp parallel" } else { "acc parallel" };
        let without_devices = (self.toolchain.vendor == Vendor::Gnu).then_some("-foffload=disable");
        let advice = if self.toolchain.vendor == Vendor::Llvm { "; libomp may be missing" } else { "" };
        let region = self
            .profile(directive, &[&[flag], without_devices.as_slice()].concat())
            .map_err(|cause| cause + advice)?;
        Ok(match region.imbalance.is_some() || model == Model::OpenAcc {
            true => format!("timed with {flag}"),
            false if self.toolchain.vendor == Vendor::Nvhpc => {
                format!("timed with {flag}; for threads' waits, compile and link with -mp=ompt")
            }
            false => format!("timed with {flag}, but its runtime does not tell of threads' waits"),
        })
    }

    fn on_device(&self, model: Model, flags: &[&str]) -> Result<String, String> {
        let advice = match self.toolchain.vendor {
            Vendor::Gnu => "it needs a GPU, and GCC's offload compiler for it, such as gcc-offload-nvptx",
            Vendor::Cray => "it needs a GPU, and its craype-accel module",
            _ => "it needs a GPU and its driver",
        };
        let directive = if model == Model::OpenMp { "omp target" } else { "acc parallel" };
        let (device, flags) = (self.profile(directive, flags).map(|region| region.device), flags.join(" "));
        match device {
            Ok(Some(it)) if it.launches > 0 && it.transfers.is_some() => {
                Ok(format!("launches and bytes are measured with {flags}"))
            }
            Ok(Some(it)) if it.launches > 0 => Ok(format!(
                "launches are counted with {flags}; for bytes and device time, put libcupti.so on \
                    LD_LIBRARY_PATH"
            )),
            Ok(_) => Err(format!("with {flags} no launch was seen; {advice}")),
            Err(_) => Err(format!("{flags} does not build or run; {advice}")),
        }
    }

    /// Builds and runs a program whose one region is entered three times, as a user would.
    fn profile(&self, directive: &str, flags: &[&str]) -> Result<Region, String> {
        let end = directive.replacen(' ', " end ", 1);
        let (file, text) = match self.toolchain.language {
            CompilerLanguage::Fortran => (
                "a.f90",
                format!("integer :: a(9), i\ndo i = 1, 3\n!${directive}\na(1) = i\n!${end}\nend do\nend\n"),
            ),
            language => (
                if language == CompilerLanguage::C { "a.c" } else { "a.cpp" },
                format!(
                    "int a[9];\nint main(void) {{\nfor (int i = 0; i < 3; i++)\n#pragma {directive}\n\
                        a[0] = i;\nreturn 0;\n}}\n"
                ),
            ),
        };
        let attempt = || {
            let folder = tempfile::tempdir()?;
            std::fs::write(folder.path().join(file), text)?;
            let (accinst, compiler) = (std::env::current_exe()?, std::path::absolute(self.compiler)?);
            let run = |command: &mut Command, what: &str| {
                let output =
                    command.current_dir(&folder).env("OMP_NUM_THREADS", "2").stdin(Stdio::null()).output()?;
                let said = String::from_utf8_lossy(&output.stderr).into_owned();
                let cause = said
                    .lines()
                    .find(|line| line.contains("rror"))
                    .or(said.lines().next())
                    .unwrap_or_default();
                anyhow::ensure!(
                    output.status.success(),
                    "{what} fails ({}): {}",
                    output.status,
                    cause.trim()
                );
                Ok(())
            };
            run(
                Command::new(&accinst).arg("cc").arg(compiler).args(flags).args([file, "-o", "a"]),
                "the build",
            )?;
            run(
                Command::new(accinst.with_file_name("accview"))
                    .args(["run", "--tool", "accview", "-o", "run", "--", "./a"]),
                "the program",
            )?;
            let region =
                Profile::read(&folder.path().join("run"))?.regions.into_iter().find(|it| it.calls == 3);
            region.ok_or_else(|| anyhow::anyhow!("it builds, but its region was not counted"))
        };
        attempt().map_err(|error: anyhow::Error| format!("{error:#}"))
    }
}

fn others() -> Section {
    let on_path = |names: &[&str], advice: &str| {
        toolchain::find(names)
            .map(|path| format!("{} is on the path", path.display()))
            .ok_or(advice.to_owned())
    };
    let tools = [("TAU", Tool::Tau), ("APEX", Tool::Apex), ("Score-P", Tool::Scorep)].map(|(title, tool)| {
        let (launcher, advice) = tool.launcher().expect("these tools have launchers");
        finding(title, on_path(&[launcher], advice))
    });
    let loads = |name: &std::ffi::OsStr| format!("{} loads", name.display());
    let rest = [
        finding("NVTX", find_nvtx().map(|path| loads(path.as_os_str())).map_err(|error| error.to_string())),
        finding(
            "OTF2",
            accinst_profile::export::find_otf2().map(|name| loads(&name)).map_err(|error| error.to_string()),
        ),
        finding(
            "MPI",
            on_path(
                &["mpirun", "mpiexec", "srun"],
                "no launcher is on the path; install Open MPI or MPICH, or load a module",
            ),
        ),
    ];
    Section { title: "Other tools".to_owned(), findings: tools.into_iter().chain(rest).collect() }
}

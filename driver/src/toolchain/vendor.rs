//! Whose compiler a command is, and the flags that it takes for each model.

use std::path::Path;

use accinst_instrumentor::Model;

use super::{name_of, unwrapped};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vendor {
    Gnu,
    Llvm,
    Nvhpc,
    Pgi,
    Cray,
    Amd,
    Intel,
}

struct Row {
    vendor: Vendor,
    title: &'static str,
    /// For C, C++ and Fortran.
    names: [&'static [&'static str]; 3],
    /// What `PE_ENV` is when Cray's `cc`, `CC` and `ftn` stand for it.
    cray_environments: &'static [&'static str],
    /// What its `--version` says. The first row that matches wins.
    banners: &'static [&'static str],
}

const ROWS: [Row; 7] = [
    Row {
        vendor: Vendor::Nvhpc,
        title: "NVHPC",
        names: [&["nvc"], &["nvc++"], &["nvfortran"]],
        cray_environments: &["NVIDIA", "NVHPC"],
        banners: &["NVIDIA Compilers", "NVIDIA CORPORATION"],
    },
    Row {
        vendor: Vendor::Pgi,
        title: "PGI",
        names: [&["pgcc"], &["pgc++", "pgCC", "pgcxx"], &["pgfortran", "pgf90", "pgf95", "pgf77"]],
        cray_environments: &["PGI"],
        banners: &["The Portland Group"],
    },
    Row {
        vendor: Vendor::Cray,
        title: "Cray",
        names: [&["craycc"], &["crayCC", "craycxx"], &["crayftn"]],
        cray_environments: &["CRAY"],
        banners: &["Cray clang", "Cray Fortran", "Cray C"],
    },
    Row {
        vendor: Vendor::Amd,
        title: "AMD",
        names: [&["amdclang"], &["amdclang++"], &["amdflang"]],
        cray_environments: &["AMD", "AOCC"],
        banners: &["AMD clang", "AMD flang", "AOCC"],
    },
    Row {
        vendor: Vendor::Intel,
        title: "Intel",
        names: [&["icx", "icc"], &["icpx", "icpc"], &["ifx", "ifort"]],
        cray_environments: &["INTEL"],
        banners: &["Intel(R)", "Intel Corporation"],
    },
    Row {
        vendor: Vendor::Llvm,
        title: "LLVM",
        names: [&["clang"], &["clang++"], &["flang"]],
        cray_environments: &[],
        banners: &["clang version", "flang version", "flang-new version"],
    },
    Row {
        vendor: Vendor::Gnu,
        title: "GNU",
        names: [&["gcc"], &["g++"], &["gfortran"]],
        cray_environments: &["GNU"],
        banners: &["Free Software Foundation"],
    },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tongue {
    C,
    Cpp,
    Fortran,
}

const TONGUES: [Tongue; 3] = [Tongue::C, Tongue::Cpp, Tongue::Fortran];
const CRAY_WRAPPERS: [&str; 3] = ["cc", "CC", "ftn"];
const OTHER_NAMES: [&[&str]; 3] = [
    &["cc", "mpicc", "mpiicc", "mpiicx"],
    &["c++", "CC", "mpicxx", "mpic++", "mpiCC", "mpiicpc", "mpiicpx"],
    &["ftn", "f95", "f77", "mpif90", "mpif77", "mpifort", "mpiifort", "mpiifx"],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Toolchain {
    pub(crate) vendor: Vendor,
    pub(crate) tongue: Tongue,
}

/// The language of a command that names no vendor, such as `cc` or `mpif90.mpich`.
fn neutral_tongue(name: &str) -> Option<Tongue> {
    let stem = name.split('.').next()?;
    OTHER_NAMES.iter().zip(TONGUES).find_map(|(names, tongue)| names.contains(&stem).then_some(tongue))
}

impl Toolchain {
    /// By a name, with any target before it and any version after it.
    pub(crate) fn named(name: &str) -> Option<Toolchain> {
        let of_row = |row: &Row, word| {
            let tongue =
                row.names.iter().zip(TONGUES).find_map(|(names, it)| names.contains(&word).then_some(it))?;
            Some(Toolchain { vendor: row.vendor, tongue })
        };
        name.split('-').find_map(|word| ROWS.iter().find_map(|row| of_row(row, word)))
    }

    pub(crate) fn is_compiler_name(name: &str) -> bool {
        Toolchain::named(name).is_some() || neutral_tongue(name).is_some()
    }

    /// Looks through links, and through MPI's and Cray's wrappers. It asks the compiler only if no name tells.
    pub(crate) fn of(compiler: &Path) -> Option<Toolchain> {
        Toolchain::behind(compiler, 3)
    }

    fn behind(compiler: &Path, most_wrappers: usize) -> Option<Toolchain> {
        let name = name_of(compiler);
        let said = |option: &str| {
            let output = unwrapped(compiler).arg(option).stdin(std::process::Stdio::null()).output().ok()?;
            Some(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
        };
        let of_row =
            |row: Option<&Row>| Some(Toolchain { vendor: row?.vendor, tongue: neutral_tongue(&name)? });
        let in_cray_environment = || {
            let environment =
                std::env::var("PE_ENV").ok().filter(|_| CRAY_WRAPPERS.contains(&name.as_str()))?;
            let is_wrapper = compiler.with_file_name("ftn").exists();
            of_row(
                ROWS.iter().find(|row| is_wrapper && row.cray_environments.contains(&environment.as_str())),
            )
        };
        let behind_mpi = || {
            let shown = (name.starts_with("mpi") && most_wrappers > 0).then(|| said("-show"))??;
            let inner = shown.split_whitespace().next()?;
            Toolchain::behind(&which::which(inner).unwrap_or(inner.into()), most_wrappers - 1)
        };
        let by_banner = || {
            let banner = neutral_tongue(&name).and_then(|_| said("--version"))?;
            of_row(ROWS.iter().find(|row| row.banners.iter().any(|text| banner.contains(text))))
        };
        Toolchain::named(&name)
            .or_else(in_cray_environment)
            .or_else(behind_mpi)
            .or_else(|| Toolchain::named(&name_of(&compiler.canonicalize().ok()?)))
            .or_else(by_banner)
    }

    pub(crate) fn title(self) -> &'static str {
        ROWS.iter().find(|row| row.vendor == self.vendor).map_or("", |row| row.title)
    }

    /// The flag that switches a model on, if the compiler has that model. LLVM reads OpenACC but generates no code for it.
    pub(crate) fn flag(self, model: Model) -> Option<&'static str> {
        match (self.vendor, model, self.tongue) {
            (Vendor::Nvhpc | Vendor::Pgi, Model::OpenAcc, _) => Some("-acc"),
            (Vendor::Nvhpc | Vendor::Pgi, Model::OpenMp, _) => Some("-mp"),
            (Vendor::Cray, Model::OpenAcc, Tongue::Fortran) => Some("-hacc"),
            (Vendor::Cray, Model::OpenMp, Tongue::Fortran) => Some("-homp"),
            (Vendor::Gnu, Model::OpenAcc, _) => Some("-fopenacc"),
            (Vendor::Intel, Model::OpenMp, _) => Some("-qopenmp"),
            (_, Model::OpenMp, _) => Some("-fopenmp"),
            (_, Model::OpenAcc, _) => None,
        }
    }

    /// All the flags that put a model's regions on a GPU. Cray's wrappers take the GPU from a `craype-accel` module.
    pub(crate) fn offload_flags(self, model: Model) -> Option<Vec<&'static str>> {
        let flag = self.flag(model)?;
        Some(match (self.vendor, model) {
            (Vendor::Nvhpc, Model::OpenAcc) => vec!["-acc=gpu"],
            (Vendor::Nvhpc, Model::OpenMp) => vec!["-mp=gpu"],
            (Vendor::Pgi, Model::OpenAcc) => vec![flag, "-ta=tesla"],
            (Vendor::Pgi, Model::OpenMp) => return None,
            (Vendor::Gnu, _) => vec![flag, "-foffload=default"],
            (Vendor::Llvm | Vendor::Amd, _) => vec![flag, "--offload-arch=native"],
            (Vendor::Intel, _) => vec![flag, "-fopenmp-targets=spir64"],
            (Vendor::Cray, _) => vec![flag],
        })
    }

    /// The option that names the folder for Fortran's modules.
    pub(crate) fn module_option(self) -> &'static str {
        if matches!(self.vendor, Vendor::Nvhpc | Vendor::Pgi | Vendor::Intel) { "-module" } else { "-J" }
    }
}

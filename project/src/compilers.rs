//! Whose compiler a command is, and the flags that it takes for each model.

use accinst_instrumentor::Model;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Gnu,
    Llvm,
    Nvhpc,
    Pgi,
    Cray,
    Amd,
    Intel,
    /// icc, icpc and ifort, which Intel no longer makes.
    IntelClassic,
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

const ROWS: [Row; 8] = [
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
        vendor: Vendor::IntelClassic,
        title: "Intel",
        names: [&["icc"], &["icpc"], &["ifort"]],
        cray_environments: &[],
        banners: &["(ICC)", "(IFORT)"],
    },
    Row {
        vendor: Vendor::Intel,
        title: "Intel",
        names: [&["icx", "mpiicx"], &["icpx", "mpiicpx"], &["ifx", "mpiifx"]],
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
pub enum CompilerLanguage {
    C,
    Cpp,
    Fortran,
}

const LANGUAGES: [CompilerLanguage; 3] =
    [CompilerLanguage::C, CompilerLanguage::Cpp, CompilerLanguage::Fortran];
const OTHER_NAMES: [&[&str]; 3] = [
    &["cc", "mpicc", "mpiicc"],
    &["c++", "CC", "mpicxx", "mpic++", "mpiCC", "mpiicpc"],
    &["ftn", "f95", "f77", "mpif90", "mpif77", "mpifort", "mpiifort"],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Toolchain {
    pub vendor: Vendor,
    pub language: CompilerLanguage,
}

/// The language of a command that names no vendor, such as `cc` or `mpif90.mpich`.
fn neutral_language(name: &str) -> Option<CompilerLanguage> {
    let stem = name.split('.').next()?;
    OTHER_NAMES.iter().zip(LANGUAGES).find_map(|(names, language)| names.contains(&stem).then_some(language))
}

impl Toolchain {
    /// By a name, with any target before it and any version after it.
    pub fn named(name: &str) -> Option<Toolchain> {
        let of_row = |row: &Row, word| {
            let language = row
                .names
                .iter()
                .zip(LANGUAGES)
                .find_map(|(names, it)| names.contains(&word).then_some(it))?;
            Some(Toolchain { vendor: row.vendor, language })
        };
        name.split('-').find_map(|word| ROWS.iter().find_map(|row| of_row(row, word)))
    }

    pub fn is_compiler_name(name: &str) -> bool {
        Toolchain::named(name).is_some() || neutral_language(name).is_some()
    }

    /// Of a command such as `cc`, when Cray's `PE_ENV` has this value.
    pub fn in_cray_environment(name: &str, environment: &str) -> Option<Toolchain> {
        let row = ROWS.iter().find(|row| row.cray_environments.contains(&environment))?;
        Some(Toolchain { vendor: row.vendor, language: neutral_language(name)? })
    }

    /// Of a command such as `cc`, by what its `--version` says.
    pub fn with_banner(name: &str, banner: impl FnOnce() -> Option<String>) -> Option<Toolchain> {
        let (language, banner) = (neutral_language(name)?, banner()?);
        let row = ROWS.iter().find(|row| row.banners.iter().any(|text| banner.contains(text)))?;
        Some(Toolchain { vendor: row.vendor, language })
    }

    pub fn title(self) -> &'static str {
        ROWS.iter().find(|row| row.vendor == self.vendor).map_or("", |row| row.title)
    }

    /// The flag that switches a model on, if the compiler has that model. LLVM reads OpenACC but generates no
    /// code for it.
    pub fn flag(self, model: Model) -> Option<&'static str> {
        match (self.vendor, model, self.language) {
            (Vendor::Nvhpc | Vendor::Pgi, Model::OpenAcc, _) => Some("-acc"),
            (Vendor::Nvhpc | Vendor::Pgi, Model::OpenMp, _) => Some("-mp"),
            (Vendor::Cray, Model::OpenAcc, CompilerLanguage::Fortran) => Some("-hacc"),
            (Vendor::Cray, Model::OpenMp, CompilerLanguage::Fortran) => Some("-homp"),
            (Vendor::Gnu, Model::OpenAcc, _) => Some("-fopenacc"),
            (Vendor::Intel | Vendor::IntelClassic, Model::OpenMp, _) => Some("-qopenmp"),
            (_, Model::OpenMp, _) => Some("-fopenmp"),
            (_, Model::OpenAcc, _) => None,
        }
    }

    /// All the flags that put a model's regions on a GPU. Cray's wrappers take the GPU from a `craype-accel`
    /// module.
    pub fn offload_flags(self, model: Model) -> Option<Vec<&'static str>> {
        let flag = self.flag(model)?;
        Some(match (self.vendor, model) {
            (Vendor::Nvhpc, Model::OpenAcc) => vec!["-acc=gpu"],
            (Vendor::Nvhpc, Model::OpenMp) => vec!["-mp=gpu"],
            (Vendor::Pgi, Model::OpenAcc) => vec![flag, "-ta=tesla"],
            (Vendor::Pgi, Model::OpenMp) | (Vendor::IntelClassic, _) => return None,
            (Vendor::Gnu, _) => vec![flag, "-foffload=default"],
            (Vendor::Llvm | Vendor::Amd, _) => vec![flag, "--offload-arch=native"],
            (Vendor::Intel, _) => vec![flag, "-fopenmp-targets=spir64"],
            (Vendor::Cray, _) => vec![flag],
        })
    }

    /// The option that names the folder for Fortran's modules.
    pub fn module_option(self) -> &'static str {
        match self.vendor {
            Vendor::Nvhpc | Vendor::Pgi | Vendor::Intel | Vendor::IntelClassic => "-module",
            Vendor::Gnu | Vendor::Llvm | Vendor::Cray | Vendor::Amd => "-J",
        }
    }
}

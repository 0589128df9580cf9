//! The options of each family of compilers, as tables. A table lists only the options that mean something to
//! accinst, and those whose value is a separate argument, which could be taken for an input.
//! docs/compilers.md says what each table was checked against.

mod cray;
mod gnu;
mod intel;
mod llvm;
mod nvhpc;
mod row;

use std::ffi::{OsStr, OsString};

use accinst_instrumentor::Model;
use row::Row;

use crate::arguments::Goal;
use crate::compilers::{CompilerLanguage, Toolchain, Vendor};

/// What an option does, in no compiler's spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// Nothing that matters here.
    Other,
    /// The compiler goes no further than this.
    StopsAt(Goal),
    Output,
    /// The value is a Fortran source, whatever its name.
    FortranSource,
    /// The value names the language of the inputs that follow.
    Language,
    Define,
    IncludeFolder,
    QuotedIncludeFolder,
    ForcedInclude,
    /// Where Fortran modules are written, and looked for.
    ModuleFolder,
    /// Where they are only looked for.
    ModuleSearchFolder,
    LibraryFolder,
    Library,
    /// It concerns only files or folders that are of no interest.
    OtherPlace,
    /// The value goes to the linker, whole or as a list with commas.
    ForLinker,
    ListForLinker,
    ForPreprocessor,
    ListForPreprocessor,
    DependencyFile,
    DependenciesBesideOutput,
    DependenciesToStdout,
    FreeForm,
    FixedForm,
    /// The last column of fixed form.
    LastColumn(usize),
    /// The same from the value, where anything but a positive number means no limit.
    LastColumnInValue,
    Preprocessing(bool),
    Obeys(Model, bool),
    /// It is not known whether the option switches the model on.
    MayObey(Model),
    /// Objects hold an intermediate form in place of machine code.
    LinkTimeOptimisation,
    OptimisationLevel,
    DebugLevel,
    /// The value is `OLD=NEW`, by which the debug information gets other paths than the real ones.
    DebugPrefixMap,
    /// A Fortran standard that has no BLOCK.
    OldStandard,
    /// The program stops when it passes an array that is not allocated.
    ChecksPointers,
    /// Calls through an implicit interface get a warning, which this flag silences.
    WarnsOfOurCalls {
        silenced_by: &'static str,
    },
    /// The OpenMP runtime will tell a tool of its events.
    EnablesOmpt,
}

/// Compilers that take the same options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Gnu,
    /// Also AMD's and Cray's C and C++ compilers.
    Clang,
    /// LLVM's Flang and the classic one, either of which AMD's may be.
    Flang,
    /// icx and icpx, which are built on Clang.
    IntelClang,
    /// icc and icpc.
    IntelClassicC,
    /// ifx and ifort.
    IntelFortran,
    /// Also PGI.
    Nvhpc,
    CrayFortran,
    /// Takes GCC's options, and every vendor's options for Fortran's source form.
    Unknown,
}

/// One option of a command, with one of its meanings.
#[derive(Debug)]
pub struct Given {
    pub meaning: Meaning,
    /// It is empty if the option has none.
    pub value: OsString,
    /// The arguments that it takes up.
    pub positions: std::ops::Range<usize>,
}

impl Family {
    pub fn of(toolchain: Option<Toolchain>) -> Family {
        let Some(Toolchain { vendor, language }) = toolchain else { return Family::Unknown };
        match (vendor, language == CompilerLanguage::Fortran) {
            (Vendor::Gnu, _) => Family::Gnu,
            (Vendor::Llvm | Vendor::Amd | Vendor::Cray, false) => Family::Clang,
            (Vendor::Llvm | Vendor::Amd, true) => Family::Flang,
            (Vendor::Cray, true) => Family::CrayFortran,
            (Vendor::Intel, false) => Family::IntelClang,
            (Vendor::IntelClassic, false) => Family::IntelClassicC,
            (Vendor::Intel | Vendor::IntelClassic, true) => Family::IntelFortran,
            (Vendor::Nvhpc | Vendor::Pgi, _) => Family::Nvhpc,
        }
    }

    /// Where two parts have one name, the first counts.
    fn table(self) -> &'static [&'static [Row]] {
        match self {
            Family::Gnu => &[gnu::OWN, gnu::FORTRAN, gnu::SHARED, gnu::POSIX],
            Family::Clang => &[llvm::CLANG, gnu::FORTRAN, gnu::SHARED, gnu::POSIX],
            Family::Flang => {
                &[llvm::FLANG, nvhpc::SOURCE_FORM, llvm::CLANG, gnu::FORTRAN, gnu::SHARED, gnu::POSIX]
            }
            Family::IntelClang | Family::IntelClassicC => {
                &[intel::C, intel::SHARED, llvm::CLANG, gnu::SHARED, gnu::POSIX]
            }
            Family::IntelFortran => &[intel::FORTRAN, intel::SOURCE_FORM, intel::SHARED, gnu::POSIX],
            Family::Nvhpc => &[nvhpc::OWN, nvhpc::SOURCE_FORM, gnu::POSIX],
            Family::CrayFortran => &[cray::OWN, cray::SOURCE_FORM, gnu::POSIX],
            Family::Unknown => &[
                intel::SOURCE_FORM,
                nvhpc::SOURCE_FORM,
                cray::SOURCE_FORM,
                intel::C,
                llvm::FLANG,
                llvm::CLANG,
                gnu::OWN,
                gnu::FORTRAN,
                gnu::SHARED,
                gnu::POSIX,
            ],
        }
    }

    /// Reads the option at `position`. It gives at least one meaning, and all have the same positions.
    pub(crate) fn read(self, arguments: &[OsString], position: usize) -> Vec<Given> {
        let next = arguments.get(position + 1).map(OsString::as_os_str);
        let Some(found) = row::find(self.table(), &arguments[position], next) else {
            let positions = position..position + 1;
            return vec![Given { meaning: Meaning::Other, value: OsString::new(), positions }];
        };
        let positions = position..position + 1 + usize::from(found.takes_next);
        let given = |meaning| Given { meaning, value: found.value.to_owned(), positions: positions.clone() };
        found.meanings.into_iter().map(given).collect()
    }

    /// Whether it obeys a model's directives when no option says so. Cray's defaults differ between versions.
    pub(crate) fn obeys_by_default(self) -> Option<bool> {
        (!matches!(self, Family::CrayFortran | Family::Unknown)).then_some(false)
    }

    /// Whether centres give it options in files of its own, such as `ifx.cfg` or `siterc`.
    pub(crate) fn reads_site_settings(self) -> bool {
        !matches!(self, Family::Gnu | Family::Clang | Family::Flang)
    }

    /// Cray's is the only compiler that takes `.ftn` for free form.
    pub(crate) fn is_free_form_suffix(self, suffix: &OsStr) -> bool {
        self == Family::CrayFortran && suffix.eq_ignore_ascii_case("ftn")
    }

    pub fn is_clang(self) -> bool {
        matches!(self, Family::Clang | Family::IntelClang)
    }

    /// Whether it has `-iquote`, `-ffile-prefix-map` and `-fdiagnostics-color`.
    pub fn has_gccs_file_options(self) -> bool {
        self == Family::Gnu || self.is_clang()
    }

    /// The flag that gives a Fortran object machine code, in spite of [`Meaning::LinkTimeOptimisation`].
    pub fn flag_for_machine_code(self) -> &'static str {
        if self == Family::IntelFortran { "-no-ipo" } else { "-fno-lto" }
    }
}

#[cfg(test)]
mod tests;

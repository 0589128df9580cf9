//! What a project says about its rules and its toolchain.

use std::collections::BTreeMap;

use accinst_grammars::Model;
use accinst_grammars::tables::Version;
use serde::Deserialize;

use crate::Severity;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The rules whose level the project sets. `None` switches one off.
    pub levels: BTreeMap<&'static str, Option<Severity>>,
    /// The newest version that the project may use. With none, all are allowed.
    pub openacc: Option<Version>,
    pub openmp: Option<Version>,
    pub compiler: Option<Compiler>,
    pub flags: Vec<String>,
    /// Whether a fix is being tried, so that a doubt counts as a fault.
    pub(crate) is_trial: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Compiler {
    Gcc,
    /// Clang, Flang and AMD's builds of them.
    Clang,
    Nvhpc,
    Intel,
    Cray,
}

impl Options {
    pub(crate) fn version(&self, model: Model) -> Option<Version> {
        match model {
            Model::OpenAcc => self.openacc,
            Model::OpenMp => self.openmp,
        }
    }

    /// For trying a fix, which may write only what the project's compiler, or else GCC 12, knows.
    pub(crate) fn for_trial(&self) -> Options {
        let is_gcc = self.compiler.is_none_or(|it| it == Compiler::Gcc);
        let at_most =
            |chosen: Option<Version>, known: Version| chosen.into_iter().chain(is_gcc.then_some(known)).min();
        Options {
            levels: BTreeMap::new(),
            openmp: at_most(self.openmp, Version(51)),
            openacc: at_most(self.openacc, Version(26)),
            is_trial: true,
            ..self.clone()
        }
    }

    pub(crate) fn has_flag(&self, test: impl Fn(&str) -> bool) -> bool {
        self.flags.iter().any(|flag| test(flag))
    }

    /// Whether the flags put the host's and the device's data in one memory.
    pub(crate) fn has_unified_memory(&self) -> bool {
        self.has_flag(|flag| {
            flag == "-fopenmp-force-usm"
                || (flag.starts_with("-gpu=") || flag.starts_with("-ta="))
                    && (flag.contains("managed") || flag.contains("unified"))
                    && !flag.contains("nomanaged")
        })
    }
}

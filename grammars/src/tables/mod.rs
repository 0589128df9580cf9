//! The directive tables. Combined constructs have no rows: they are chains of leaves.

mod openacc;
mod openmp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Model {
    OpenAcc,
    OpenMp,
}

impl Model {
    pub const ALL: [Model; 2] = [Model::OpenAcc, Model::OpenMp];

    /// The word after `#pragma` or `!$`.
    pub fn sentinel(self) -> &'static str {
        match self {
            Model::OpenAcc => "acc",
            Model::OpenMp => "omp",
        }
    }

    /// The macro that a compiler defines when it obeys the model's directives.
    pub fn feature_macro(self) -> &'static str {
        match self {
            Model::OpenAcc => "_OPENACC",
            Model::OpenMp => "_OPENMP",
        }
    }

    pub(crate) fn from_sentinel(word: &[u8]) -> Option<Model> {
        Model::ALL.into_iter().find(|model| model.sentinel().as_bytes() == word)
    }

    pub(crate) fn leaves(self) -> &'static [Leaf] {
        match self {
            Model::OpenAcc => openacc::LEAVES,
            Model::OpenMp => openmp::LEAVES,
        }
    }
}

/// The code that a directive governs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Association {
    /// None, and it is not executed.
    Declaration,
    /// None: the directive is a statement of its own.
    Standalone,
    /// A C statement, or Fortran statements up to the END directive.
    Block,
    Loop,
    /// One statement, in Fortran too (two for an atomic capture).
    Statement,
}

/// What a directive does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Class {
    /// Runs its body on a device.
    Compute,
    Data,
    /// Starts, stops or chooses a device.
    Device,
    /// Starts a team, or a league of teams.
    Parallel,
    Worksharing,
    Synchronisation,
    Task,
    Simd,
    Atomic,
    Flush,
    Cancellation,
    /// Only has a meaning as part of the construct around it.
    Subsidiary,
    /// Chooses among other directives or functions.
    Variant,
    /// Tells the compiler something, and does nothing at run time.
    Information,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Leaf {
    pub(crate) name: &'static str,
    pub(crate) association: Association,
    pub(crate) class: Class,
    /// The leaves that may follow this one in a combined construct.
    pub(crate) combines_with: &'static [&'static str],
}

const fn leaf(name: &'static str, association: Association, class: Class) -> Leaf {
    Leaf { name, association, class, combines_with: &[] }
}

impl Leaf {
    const fn then(self, combines_with: &'static [&'static str]) -> Leaf {
        Leaf { combines_with, ..self }
    }
}

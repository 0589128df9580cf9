//! What a name stands for.

use serde::{Deserialize, Serialize};

use super::Name;
use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolId(u32);

impl SymbolId {
    pub(super) fn new(index: usize) -> SymbolId {
        SymbolId(index as u32)
    }

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Symbol {
    pub name: Name,
    /// Its name in its declaration, or else where it is first used.
    pub span: Span,
    /// Where it can be named.
    pub scope: Span,
    /// The function that declares it.
    pub owner: usize,
    pub kind: SymbolKind,
    /// The type of a scalar, or of the elements.
    pub element: Type,
    pub shape: Shape,
    pub storage: Storage,
    /// `const` in C, `intent(in)` in Fortran.
    pub is_read_only: bool,
    /// Whether it may be another name for other storage: a reference, a Fortran pointer, an equivalence.
    pub is_alias: bool,
    pub is_fortran_pointer: bool,
    pub is_allocatable: bool,
    pub is_assumed_size: bool,
    pub is_thread_private: bool,
    #[doc(hidden)]
    pub is_in_namelist: bool,
    /// Whether text that was not read, or not understood, may declare it or add to its declaration.
    pub may_be_hidden: bool,
    /// Whether anything but a directive mentions it.
    pub is_used: bool,
    pub common_block: Option<Name>,
    /// Whether a statement declares it, as opposed to its first use.
    pub(crate) is_declared: bool,
    /// Whether only a call shows that it is a procedure, as after `real f` with no EXTERNAL.
    pub(crate) is_procedure_by_use: bool,
    /// Whether it belongs to a module of another file. Its span is then where this file first names it.
    pub(crate) is_imported: bool,
    /// Whether another file's directive, or an attribute of CUDA Fortran, puts it on a device.
    pub(crate) is_on_device: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SymbolKind {
    Variable,
    /// A named constant, with its value if that is a known integer.
    Constant(Option<i64>),
    Procedure,
    Type,
    /// The file does not declare it.
    #[default]
    Unseen,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Type {
    Integer,
    Real,
    Complex,
    Logical,
    Character,
    /// A structure, a class or a derived type.
    Record,
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    #[default]
    Scalar,
    Array,
    /// A C pointer, which includes an array parameter.
    Pointer,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    Automatic,
    Parameter,
    /// One for the whole run: static, saved, global, in a module or in a common block.
    Static,
    /// A member of the C++ object that a method works on.
    Member,
}

//! What a name stands for.

use serde::{Deserialize, Serialize};

use super::{ArgumentUse, Expr, Name};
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
    /// Whether a header or another file's module declares it. Its span is then where this file first names
    /// it.
    #[doc(hidden)]
    pub is_imported: bool,
    /// Whether another file's directive, or an attribute of CUDA Fortran, puts it on a device.
    #[doc(hidden)]
    pub is_on_device: bool,
    /// `intent(out)`.
    #[doc(hidden)]
    pub is_output: bool,
    #[doc(hidden)]
    pub is_optional: bool,
    /// `class(...)` in Fortran.
    #[doc(hidden)]
    pub is_polymorphic: bool,
    /// Whether a Fortran type declaration names it, as opposed to its first letter giving its type.
    #[doc(hidden)]
    pub is_typed: bool,
    /// The `x` of `associate (x => a(1))` or of `select type (x => p)`.
    #[doc(hidden)]
    pub is_associate_name: bool,
    #[doc(hidden)]
    pub is_in_equivalence: bool,
    /// The `a` of Cray's `pointer (p, a)`.
    #[doc(hidden)]
    pub is_cray_pointee: bool,
    #[doc(hidden)]
    pub is_coarray: bool,
    /// `static` in C, which at the top level keeps other files from it.
    #[doc(hidden)]
    pub is_internal: bool,
    /// `extern` in C.
    #[doc(hidden)]
    pub is_defined_elsewhere: bool,
    /// The number of a Fortran array's dimensions, or 0 if that is not known.
    #[doc(hidden)]
    pub rank: u8,
    pub(crate) details: Option<Box<Details>>,
}

/// What few symbols have. It is kept apart so that the others stay small.
#[derive(Clone, Debug, Default)]
pub(crate) struct Details {
    pub(crate) extents: Vec<Expr>,
    pub(crate) initial: Option<Expr>,
    pub(crate) type_name: Name,
    pub(crate) origin: Name,
    pub(crate) arguments: Vec<(Name, ArgumentUse)>,
    pub(crate) routine_level: Name,
}

#[doc(hidden)]
impl Symbol {
    pub(crate) fn details_mut(&mut self) -> &mut Details {
        self.details.get_or_insert_default()
    }

    /// The extents that a Fortran array is declared with in this file. `0:n` and `:` are sections.
    pub fn extents(&self) -> &[Expr] {
        self.details.as_ref().map_or(&[], |it| &it.extents)
    }

    /// The value that a Fortran declaration in this file gives it.
    pub fn initial(&self) -> Option<&Expr> {
        self.details.as_ref()?.initial.as_ref()
    }

    /// The name of its C or C++ type, without template arguments, if that is not built in.
    pub fn type_name(&self) -> &str {
        self.details.as_ref().map_or("", |it| &it.type_name)
    }

    /// `module::name`, if another file's module declares it. For a C++ global of this file, its namespace.
    pub fn origin(&self) -> &str {
        self.details.as_ref().map_or("", |it| &it.origin)
    }

    /// `gang`, `worker`, `vector` or `seq`, if it is an `acc routine` of another file's module.
    pub fn routine_level(&self) -> &str {
        self.details.as_ref().map_or("", |it| &it.routine_level)
    }

    /// What a procedure of another file does with each of its arguments.
    pub fn arguments(&self) -> &[(Name, ArgumentUse)] {
        self.details.as_ref().map_or(&[], |it| &it.arguments)
    }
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

//! A file's directives and functions, as they are in all its configurations.

mod agreement;
mod c;
mod concurrent;
mod directive;
mod explore;
mod fortran;
mod functions;
mod macro_bodies;
mod merge;
mod sighting;

pub use directive::{Clause, Directive, split_arguments};

use crate::{Model, Span};

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Outline {
    /// One for each directive other than END directives, in source order.
    pub regions: Vec<Region>,
    pub functions: Vec<Function>,
    /// The functions that directives declare for a device, in lower case for Fortran.
    pub device_names: Vec<(Model, String)>,
    /// In source order.
    #[doc(hidden)]
    pub concurrent_loops: Vec<ConcurrentLoop>,
    /// Names that stand for others, as `w` does after `use m, only: w => work`.
    #[doc(hidden)]
    pub aliases: Vec<(String, String)>,
}

/// Fortran's DO CONCURRENT.
#[doc(hidden)]
#[derive(Debug)]
#[non_exhaustive]
pub struct ConcurrentLoop {
    /// From its DO statement to the end of its last line, or to the latest that can be.
    pub span: Span,
    /// Its DO statement.
    pub header: Span,
    /// Where a statement can go before it.
    pub opening: usize,
    /// Whether that is just after its label, which then needs a statement of its own.
    pub follows_label: bool,
    pub extent: Result<Extent, Obstacle>,
    /// The regions around it, of both models and in any configuration.
    pub parents: Vec<usize>,
    pub function: Option<usize>,
    pub hindrance: Option<Hindrance>,
}

/// Why a call beside a DO CONCURRENT would be illegal or harmful in some configuration.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Hindrance {
    #[error("it is inside another DO CONCURRENT loop")]
    Nested,
    #[error("a directive applies to it, and no call may come between the two")]
    Directed,
    #[error("PURE and ELEMENTAL procedures admit no call to a timer")]
    Pure,
    #[error("its procedure may be PURE: that is said in another file, in an interface or by a macro")]
    MayBePure,
    #[error("a compiler's own directive applies to it or to a loop around it, and a call would defeat that")]
    VendorDirective,
    #[error("an include or an unknown macro above it, or above a loop around it, may hold a directive")]
    HiddenDirective,
    #[error("it is on a conditional (`!$`) line")]
    ConditionalLine,
    #[error("it shares a terminal label with a parallel or recursive outer loop; give it its own label")]
    SharedLabel,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Region {
    pub directive: Directive,
    /// The `#if` expression under which a macro expands to the directive.
    pub condition: Option<String>,
    /// Where a statement can go before the construct. In Fortran that is before the other model's loop
    /// directives, when they share its loop.
    pub opening: usize,
    /// From the directive to the end of its code, or to the latest that can be.
    pub span: Span,
    pub extent: Result<Extent, Obstacle>,
    /// The innermost construct of the same model around it, in each configuration.
    pub parents: Vec<Option<usize>>,
    /// The innermost constructs of the other model around `opening`.
    pub foreign_parents: Vec<usize>,
    pub function: Option<usize>,
    pub in_concurrent_loop: bool,
}

/// The places in and after a construct where a statement can go. Where a list has several offsets, each is
/// in another `#if` branch. Exactly one is compiled, except that in `end` the first that is compiled counts.
#[derive(Debug)]
#[non_exhaustive]
pub struct Extent {
    /// Between the directive and its code.
    pub head: Vec<usize>,
    /// After its code, and before any END directive.
    pub tail: Vec<usize>,
    pub end: Vec<usize>,
    /// When its loop shares a terminal label with outer loops, it has no end of its own. Control then goes on
    /// at `end` or at one of these places, the starts of those loops' bodies.
    pub next_iterations: Vec<usize>,
    /// Whether its code is a Fortran BLOCK construct with no END directive after it.
    pub is_block_construct: bool,
    /// For a Fortran task or target construct, whether a BLOCK around it might change its meaning.
    pub resists_block: bool,
    /// The macro whose definition holds the whole construct. All the offsets above are then in its text.
    pub in_macro: Option<MacroBody>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MacroBody {
    pub name: String,
    /// With their brackets, if it takes any.
    pub parameters: String,
    pub text: String,
    /// Where in the text the construct starts.
    pub opening: usize,
}

/// Why statements cannot be put around a construct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    #[error("no loop follows it")]
    NoLoop,
    #[error("no complete statement follows it")]
    NoStatement,
    #[error("its END directive is missing")]
    MissingEnd,
    #[error("an unknown macro or an include hides where its statement ends")]
    HiddenEnd,
    #[error("it starts or ends inside a macro or attribute that holds other code")]
    InsideMacro,
    #[error("it does not stand where a statement can")]
    NotAStatement,
    #[error("where it ends depends on preprocessor conditions that do not exclude each other")]
    AmbiguousEnd,
    #[error("a RETURN, GOTO, EXIT or CYCLE leaves it")]
    BranchOut,
    #[error("it ends in the middle of a conditional (`!$`) line")]
    InsideConditionalLine,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    /// With its classes and namespaces in C++.
    pub name: String,
    /// The identifiers whose mention may mean a call of it: its own, and for a constructor or an operator its
    /// class. For a lambda, its variable or the function that it is passed to. In lower case for Fortran.
    pub called_as: Vec<String>,
    pub span: Span,
    /// Whether it is PURE, ELEMENTAL or `constexpr`, or CUDA device code, and so cannot call a timer.
    pub is_pure: bool,
    pub is_recursive: bool,
    /// `None` when its start or one of its exits is uncertain.
    pub body: Option<Body>,
    /// Fortran's dummy arguments that are data in every reading. They hide the procedures of their names.
    #[doc(hidden)]
    pub data_arguments: Vec<String>,
    /// Whether it is a C++ template, and so can take a lambda as it is.
    #[doc(hidden)]
    pub is_generic: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Body {
    /// Where a statement can go before all others that run.
    pub entry: usize,
    /// Fortran's RETURN statements, and the statement that ends the executable part.
    pub exits: Vec<Exit>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    /// A statement that starts at this offset.
    Plain(usize),
    /// A statement whose keyword, at this offset, follows a label.
    Labelled(usize),
    /// The RETURN of a one-line IF, from its keyword to the end of the statement.
    Conditional(Span),
}

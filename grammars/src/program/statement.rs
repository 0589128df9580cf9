//! Statements, with directives among them.

use super::{Directive, Expr, Name, SymbolId};
use crate::{Obstacle, Span};

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug)]
#[non_exhaustive]
pub enum StatementKind {
    /// An assignment or a call, or anything else with an effect. It may be `Unknown`.
    Expression(Expr),
    Declare {
        symbol: SymbolId,
        sizes: Vec<Expr>,
        value: Option<Expr>,
    },
    /// With its construct name in Fortran.
    Block(Option<Name>, Vec<Statement>),
    /// IF, SELECT and WHERE, with the construct name. The last arm has no condition if it takes all other
    /// cases.
    If(Option<Name>, Vec<Arm>),
    /// C's `switch`, whose body holds its `Case` labels.
    Switch(Expr, Vec<Statement>),
    Case,
    Label(Name),
    Loop(Box<Loop>),
    Jump(Jump),
    /// Fortran's input and output: the control list, the items, and whether it stores into them.
    Transfer {
        control: Vec<Expr>,
        items: Vec<Expr>,
        is_input: bool,
    },
    /// ALLOCATE: the objects with their bounds, and the options.
    Allocate(Vec<Expr>),
    /// DEALLOCATE and `delete`.
    Free(Vec<Expr>),
    Construct(Box<Construct>),
    /// A Fortran END directive that closes nothing.
    StrayEnd(Box<Directive>),
    /// An include, or an unknown macro with the statement after it. Either may hold directives.
    Hidden(Vec<Statement>),
    /// `;`, CONTINUE, and declarations that name no variable.
    Empty,
}

#[derive(Debug)]
pub struct Arm {
    pub condition: Option<Expr>,
    pub body: Vec<Statement>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Loop {
    pub header: Header,
    pub header_span: Span,
    pub name: Option<Name>,
    pub body: Vec<Statement>,
    /// The locality specs of a DO CONCURRENT.
    #[doc(hidden)]
    pub locality: Vec<Locality>,
}

#[doc(hidden)]
#[derive(Debug)]
pub struct Locality {
    pub kind: LocalityKind,
    pub span: Span,
    /// Bare names.
    pub variables: Vec<Expr>,
}

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocalityKind {
    Local,
    LocalInit,
    Shared,
    Reduce,
    DefaultNone,
}

#[derive(Debug)]
#[non_exhaustive]
pub enum Header {
    For {
        start: Vec<Statement>,
        test: Option<Expr>,
        step: Option<Expr>,
    },
    Do {
        index: Expr,
        first: Expr,
        last: Expr,
        step: Option<Expr>,
    },
    /// C++'s `for (auto x : values)`.
    Range {
        variable: Option<SymbolId>,
        values: Expr,
    },
    /// DO CONCURRENT and FORALL.
    Concurrent {
        indices: Vec<SymbolId>,
        bounds: Vec<Expr>,
        is_forall: bool,
    },
    /// Any loop that counts nothing.
    While(Option<Expr>),
    /// A header that was not understood.
    Unknown(Expr),
}

#[derive(Debug)]
#[non_exhaustive]
pub enum Jump {
    Return(Option<Expr>),
    /// `break` or EXIT, with the construct name.
    Break(Option<Name>),
    /// `continue` or CYCLE.
    Continue(Option<Name>),
    /// With each label that it may go to, and the expression that chooses.
    GoTo(Vec<Name>, Option<Expr>),
    /// STOP and `throw`.
    Stop,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Construct {
    pub directive: Directive,
    /// Empty for a stand-alone directive. For a loop or an atomic directive, whatever statement follows it.
    pub body: Vec<Statement>,
    /// The END directive that stands in its place, which may be the wrong one.
    pub end: Option<Directive>,
    /// Where its block ends, when the END directive that it needs has not come by then.
    pub unclosed_at: Option<Span>,
    /// What it is the whole body of in C, as in `if`, when it has no braces around it.
    pub sole_body_of: Option<&'static str>,
    /// In C, where its code ends in the preprocessed text.
    pub(crate) reach: usize,
    /// Why it is not certain where it starts or ends.
    pub(crate) doubt: Option<Obstacle>,
}

#[doc(hidden)]
impl Loop {
    /// The locality spec that names a variable.
    pub fn locality_of(&self, symbol: SymbolId) -> Option<&Locality> {
        self.locality.iter().find(|spec| spec.variables.iter().any(|it| it.symbol() == Some(symbol)))
    }
}

#[doc(hidden)]
impl Header {
    /// The mask of a DO CONCURRENT or a FORALL, which follows the range of each index.
    pub fn mask(&self) -> Option<&Expr> {
        let Header::Concurrent { indices, bounds, .. } = self else { return None };
        bounds.get(indices.len())
    }

    /// Whether the ranges or the mask of a DO CONCURRENT or a FORALL name a variable.
    pub fn mentions(&self, symbol: SymbolId) -> bool {
        matches!(self, Header::Concurrent { bounds, .. } if bounds.iter().any(|it| it.mentions(symbol)))
    }
}

impl Construct {
    pub(super) fn new(directive: Directive) -> Construct {
        let (body, end, unclosed_at, sole_body_of, reach, doubt) = Default::default();
        Construct { directive, body, end, unclosed_at, sole_body_of, reach, doubt }
    }
}

impl Statement {
    /// The lists of statements directly inside it.
    pub fn bodies(&self) -> impl Iterator<Item = &[Statement]> {
        use StatementKind::*;
        let (body, arms): (Option<&[Statement]>, &[Arm]) = match &self.kind {
            Block(_, body) | Switch(_, body) | Hidden(body) => (Some(body), &[]),
            Loop(it) => (Some(&it.body), &[]),
            Construct(it) => (Some(&it.body), &[]),
            If(_, arms) => (None, arms),
            _ => (None, &[]),
        };
        body.into_iter().chain(arms.iter().map(|arm| arm.body.as_slice()))
    }

    /// The expressions in it, without those of its directive and of the statements inside it.
    #[doc(hidden)]
    pub fn expressions(&self) -> Vec<&Expr> {
        use StatementKind::*;
        match &self.kind {
            Expression(expr) | Switch(expr, _) => vec![expr],
            Declare { sizes, value, .. } => sizes.iter().chain(value).collect(),
            If(_, arms) => arms.iter().filter_map(|arm| arm.condition.as_ref()).collect(),
            Jump(self::Jump::Return(value) | self::Jump::GoTo(_, value)) => value.iter().collect(),
            Transfer { control, items, .. } => control.iter().chain(items).collect(),
            Allocate(objects) | Free(objects) => objects.iter().collect(),
            Loop(repeated) => match &repeated.header {
                Header::For { start, test, step } => {
                    start.iter().flat_map(Statement::expressions).chain(test).chain(step).collect()
                }
                Header::Do { index, first, last, step } => {
                    [index, first, last].into_iter().chain(step).collect()
                }
                Header::Range { values: expr, .. } | Header::Unknown(expr) => vec![expr],
                Header::Concurrent { bounds, .. } => bounds.iter().collect(),
                Header::While(condition) => condition.iter().collect(),
            },
            _ => Vec::new(),
        }
    }

    pub(super) fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Vec<Statement>> {
        use StatementKind::*;
        let (body, arms): (Option<&mut Vec<Statement>>, &mut [Arm]) = match &mut self.kind {
            Block(_, body) | Switch(_, body) | Hidden(body) => (Some(body), &mut []),
            Loop(it) => (Some(&mut it.body), &mut []),
            Construct(it) => (Some(&mut it.body), &mut []),
            If(_, arms) => (None, arms),
            _ => (None, &mut []),
        };
        body.into_iter().chain(arms.iter_mut().map(|arm| &mut arm.body))
    }

    pub(super) fn of(expr: Expr) -> Statement {
        Statement { span: expr.span.clone(), kind: StatementKind::Expression(expr) }
    }

    /// Visits it and every statement inside it, outer ones first.
    #[doc(hidden)]
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Statement)) {
        visitor(self);
        self.bodies().flatten().for_each(|inner| inner.visit(visitor));
    }

    /// Whether it, or a statement anywhere inside it, passes `test`.
    pub fn any(&self, test: &impl Fn(&Statement) -> bool) -> bool {
        test(self) || self.bodies().flatten().any(|inner| inner.any(test))
    }

    /// Whether it is unknown what the statement is.
    pub fn is_opaque(&self) -> bool {
        match &self.kind {
            StatementKind::Hidden(_) => true,
            StatementKind::Expression(expr) => matches!(expr.kind, super::ExprKind::Unknown(_)),
            StatementKind::Construct(construct) => construct.directive.leaves.is_empty(),
            _ => false,
        }
    }
}

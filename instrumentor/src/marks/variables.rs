//! The variables that get a name before a directive: those of its data clauses, and those that a compute
//! construct uses without one.

use std::collections::HashSet;

use accinst_grammars::Model;
use accinst_grammars::program::{
    Clause, Expr, ExprKind, FunctionKind, Shape, Symbol, SymbolId, SymbolKind, Type,
};
use accinst_grammars::tables::{ClauseName, LeafName};

use super::site::{Site, directives_in, expressions_in};

pub(super) struct Variable<'a> {
    /// The item of the clause, or the first use in the construct.
    pub(super) expr: &'a Expr,
    pub(super) root: SymbolId,
    pub(super) role: Role,
    is_set_by_call: bool,
}

/// What a directive says of a variable. The values are the signs of `accinst_verify.h`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Role {
    Listed = b'=',
    Sent = b'>',
    Fetched = b'<',
    Reduced = b'+',
    Firstprivate = b'!',
    OnlyUsed = b'~',
}

impl<'a> Variable<'a> {
    fn new((root, expr): (SymbolId, &'a Expr), role: Role) -> Variable<'a> {
        Variable { expr, root, role, is_set_by_call: false }
    }

    pub(super) fn is_listed(&self) -> bool {
        self.role != Role::OnlyUsed
    }

    pub(super) fn is_updated(&self) -> bool {
        matches!(self.role, Role::Sent | Role::Fetched)
    }

    /// What the runtime is told that the variable is called.
    pub(super) fn label(&self, spelling: &str) -> String {
        let star = if self.is_set_by_call { "*" } else { "" };
        format!("{star}{}{spelling}", char::from(self.role as u8))
    }
}

pub(super) fn of<'a>(site: &Site<'a>) -> Vec<Variable<'a>> {
    if !takes_names(site) {
        return Vec::new();
    }
    let clauses = site.directive().clauses.iter().filter(|clause| moves_data(site, clause));
    let listed = |clause: &'a Clause| clause.variables().map(|item| Variable::new(item, role_of(clause)));
    let mut variables: Vec<_> = clauses.flat_map(listed).collect();
    if site.is_kernel() {
        variables.extend(unlisted(site));
        variables.extend(reduced(site));
        variables.extend(copied_whole(site));
        let targets = set_by_calls(site);
        variables.iter_mut().for_each(|it| it.is_set_by_call = targets.contains(&it.root));
    }
    let has_storage = |symbol: &Symbol| {
        matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Unseen) && !symbol.is_thread_private
    };
    variables.retain(|variable| has_storage(&site.program[variable.root]));
    variables
}

fn takes_names(site: &Site) -> bool {
    use LeafName::*;
    let directive = site.directive();
    let is_data = directive.has_any(&[
        Data,
        EnterData,
        ExitData,
        Update,
        TargetData,
        TargetEnterData,
        TargetExitData,
        TargetUpdate,
    ]);
    // Fortran has `declare` in the specification part, where no call can stand.
    let is_declare_in_function =
        directive.is(Declare) && !site.is_fortran() && site.function.kind != FunctionKind::Declarations;
    site.is_kernel() || site.kernel().is_none() && (is_data || is_declare_in_function)
}

fn moves_data(site: &Site, clause: &Clause) -> bool {
    use ClauseName::*;
    let names: &[ClauseName] = match site.directive().model {
        Model::OpenAcc if site.directive().is(LeafName::Update) => &[Itself, Host, Device],
        Model::OpenAcc => &[Copy, Copyin, Copyout, Create, Present, NoCreate, Delete, Attach, Detach],
        Model::OpenMp => &[Map, To, From],
    };
    // The variables of an iterator exist only inside the clause.
    is_among(clause, names) && !clause.has_modifier("iterator")
}

fn role_of(clause: &Clause) -> Role {
    use ClauseName::{Device, From, Host, Itself, To};
    if is_among(clause, &[Device, To]) {
        Role::Sent
    } else if is_among(clause, &[Itself, Host, From]) {
        Role::Fetched
    } else {
        Role::Listed
    }
}

/// Whether a clause gives the construct a copy of its own.
pub(super) fn privatises(clause: &Clause) -> bool {
    use ClauseName::*;
    is_among(clause, &[Private, Firstprivate, Lastprivate, Reduction, InReduction, Linear])
}

fn is_among(clause: &Clause, names: &[ClauseName]) -> bool {
    names.iter().any(|name| clause.name == name.into_str())
}

/// The arrays, structures and pointers that a compute construct leaves to the compiler.
fn unlisted<'a>(site: &Site<'a>) -> Vec<Variable<'a>> {
    let uses = expressions_in(site.statement);
    let mut settled = listed_whole(site);
    if !site.is_fortran() {
        // A pointer that the construct sets may have no value before it.
        let assigned = uses.iter().filter_map(|expr| match &expr.kind {
            ExprKind::Assign(None, target, _) => target.symbol(),
            _ => None,
        });
        settled.extend(assigned.filter(|&id| site.program[id].shape == Shape::Pointer));
    }
    let is_wanted = |id: SymbolId, expr: &Expr| {
        let symbol = &site.program[id];
        let is_aggregate = symbol.shape != Shape::Scalar || symbol.element == Type::Record;
        // Another file may declare it only for the builds that use it.
        let exists = site.is_sure_of(id) && (!symbol.is_imported || site.always_has(expr.span.start));
        symbol.kind == SymbolKind::Variable
            && is_aggregate
            && exists
            && !site.is_declared_in(site.statement, id)
    };
    let names = uses.iter().filter_map(|&expr| Some((expr.symbol()?, expr)));
    let mut found: Vec<_> = names
        .filter(|&(id, expr)| is_wanted(id, expr) && settled.insert(id))
        .map(|item| Variable::new(item, Role::OnlyUsed))
        .collect();
    found.sort_by_key(|variable| variable.root);
    found
}

/// The results of a compute construct's reductions. In `kernels`, any loop's reduction may give one.
fn reduced<'a>(site: &Site<'a>) -> Vec<Variable<'a>> {
    let has_loops_results = site.directive().has(LeafName::Kernels);
    let directives = if has_loops_results { directives_in(site.statement) } else { vec![site.directive()] };
    let clauses = directives.into_iter().flat_map(|it| &it.clauses);
    let variables = clauses.filter(|it| is_among(it, &[ClauseName::Reduction])).flat_map(Clause::variables);
    variables
        .filter(|&(root, expr)| expr.symbol().is_some() && !site.is_declared_in(site.statement, root))
        .map(|item| Variable::new(item, Role::Reduced))
        .collect()
}

/// OpenACC's firstprivate arrays and structures, which GCC passes as if they were in a `copyin`.
fn copied_whole<'a>(site: &Site<'a>) -> Vec<Variable<'a>> {
    let is_openacc = site.directive().model == Model::OpenAcc;
    let is_aggregate =
        |it: &Symbol| it.shape == Shape::Array || it.shape == Shape::Scalar && it.element == Type::Record;
    let clauses = site.directive().clauses.iter();
    clauses
        .filter(|clause| is_openacc && is_among(clause, &[ClauseName::Firstprivate]))
        .flat_map(Clause::variables)
        .filter(|&(root, _)| site.is_sure_of(root) && is_aggregate(&site.program[root]))
        .map(|item| Variable::new(item, Role::Firstprivate))
        .collect()
}

/// The variables in which a kernel stores a structure that a function or an operator has returned.
fn set_by_calls(site: &Site) -> HashSet<SymbolId> {
    let is_structure = |expr: &Expr| expr.root().is_some_and(|id| site.program[id].element == Type::Record);
    let is_function = |expr: &Expr| expr.symbol().is_some_and(|id| site.program[id].shape == Shape::Scalar);
    let stores_result = |target: &Expr, value: &Expr| match &value.kind {
        ExprKind::Index(base, _) if !is_function(base) => false,
        ExprKind::Call(function, _) | ExprKind::Index(function, _) => {
            !has_member(target) || is_structure(function)
        }
        ExprKind::Binary(..) => !has_member(target),
        _ => false,
    };
    let target = |expr: &Expr| match &expr.kind {
        ExprKind::Assign(None, target, value) if is_structure(target) && stores_result(target, value) => {
            target.root()
        }
        _ => None,
    };
    expressions_in(site.statement).into_iter().filter_map(target).collect()
}

/// The variables that a clause of the construct, or of a loop in it, says what to do with.
fn listed_whole(site: &Site) -> HashSet<SymbolId> {
    use ClauseName::{Deviceptr, HasDeviceAddr, IsDevicePtr};
    let decides = |clause: &&Clause| {
        moves_data(site, clause)
            || privatises(clause)
            || is_among(clause, &[Deviceptr, IsDevicePtr, HasDeviceAddr])
    };
    let clauses = directives_in(site.statement).into_iter().flat_map(|it| &it.clauses).filter(decides);
    clauses.flat_map(Clause::variables).filter(|(_, expr)| !has_member(expr)).map(|(id, _)| id).collect()
}

/// Whether it is `a.b`, `a->b[0:n]` or the like.
pub(super) fn has_member(path: &Expr) -> bool {
    match &path.kind {
        ExprKind::Index(base, _) => has_member(base),
        ExprKind::Name(_) => false,
        _ => true,
    }
}

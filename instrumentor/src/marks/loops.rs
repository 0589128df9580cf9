//! Finds the device loops whose iterations are declared independent.
//!
//! The runtime reports a race when two iterations of a marked loop touch one address outside the kernel's
//! stack, and one of them writes. So a loop in which that can be correct stays unmarked.

use std::collections::HashSet;

use accinst_grammars::program::{
    Clause, Directive, Expr, ExprKind, Header, Loop, Shape, Statement, StatementKind, Symbol, SymbolId,
    SymbolKind, Type,
};
use accinst_grammars::tables::{ClauseName, LeafName};
use accinst_grammars::{Association, Language, Model};

use super::site::{Site, directives_in, expressions_in};
use super::variables::privatises;

/// After a call of one of these, an address may belong to one thread or team, or be guarded by a lock.
const PER_THREAD_ROUTINES: &str = "omp_get_thread_num omp_get_team_num omp_get_ancestor_thread_num \
    omp_set_lock omp_set_nest_lock omp_test_lock omp_test_nest_lock omp_alloc malloc calloc new \
    __pgi_gangidx __pgi_workeridx __pgi_vectoridx __builtin_goacc_parlevel_id";

pub(super) struct ParallelLoop {
    /// Where the body of the innermost of its loops starts.
    pub(super) body_start: usize,
    /// Where that body ends, if it is a C statement with no braces.
    pub(super) bare_body_end: Option<usize>,
    /// Whether the kernel goes on after it.
    pub(super) needs_end: bool,
}

pub(super) fn parallel(site: &Site) -> Option<ParallelLoop> {
    let directive = site.directive();
    let is_declared_parallel = match directive.model {
        _ if directive.association() != Association::Loop || !directive.is_whole() => false,
        Model::OpenAcc => is_independent_in_openacc(site),
        Model::OpenMp => is_independent_in_openmp(site),
    };
    if !is_declared_parallel || may_share_rightly(site) {
        return None;
    }
    let nest = nest_of(directive, &site.construct.body, site)?;
    let (body_start, bare_body_end) = body_of(site, nest.last()?)?;
    // Nothing may follow `teams` in its `target`.
    let needs_end = !site.is_kernel() && !directive.has(LeafName::Teams);
    Some(ParallelLoop { body_start, bare_body_end, needs_end })
}

fn has_any_clause(directive: &Directive, names: &[ClauseName]) -> bool {
    names.iter().any(|name| directive.has_clause(name))
}

fn is_independent_in_openacc(site: &Site) -> bool {
    use ClauseName::{Auto, Gang, Independent, Seq, Vector, Worker};
    let directive = site.directive();
    match site.kernel().map(|(_, kernel)| &kernel.directive) {
        _ if has_any_clause(directive, &[Seq, Auto]) => false,
        Some(kernel) if kernel.has(LeafName::Kernels) => {
            directive.has_clause(Independent) && !stores_to_outer_scalar(site)
        }
        Some(kernel) => kernel.has(LeafName::Parallel),
        // In `routine seq`, a loop with no level is sequential.
        None => has_any_clause(directive, &[Gang, Worker, Vector]),
    }
}

fn is_independent_in_openmp(site: &Site) -> bool {
    use ClauseName::{Lastprivate, Linear, Ordered, Safelen};
    use LeafName::{Distribute, Do, For, Loop, Simd, Taskloop};
    let directive = site.directive();
    site.kernel().is_some()
        && directive.has_any(&[Distribute, For, Do, Loop, Simd])
        && !directive.has(Taskloop)
        && !has_any_clause(directive, &[Ordered, Safelen, Lastprivate, Linear])
        && !directive.clauses.iter().any(|clause| clause.has_modifier("inscan"))
}

/// In `kernels`, GCC shares a scalar that no clause lists, where other compilers make it private.
fn stores_to_outer_scalar(site: &Site) -> bool {
    let mut private: HashSet<SymbolId> = HashSet::new();
    let mut stored: Vec<SymbolId> = Vec::new();
    site.statement.visit(&mut |statement| match &statement.kind {
        StatementKind::Construct(inner) => {
            let clauses = inner.directive.clauses.iter().filter(|clause| privatises(clause));
            private.extend(clauses.flat_map(Clause::variables).map(|(id, _)| id));
            let nest = nest_of(&inner.directive, &inner.body, site).unwrap_or_default();
            private.extend(nest.iter().filter_map(|(_, repeated)| index_of(repeated)));
        }
        StatementKind::Loop(repeated) => stored.extend(index_of(repeated)),
        _ => {}
    });
    stored.extend(expressions_in(site.statement).into_iter().filter_map(assigned_name));
    let kernel = site.kernel().map_or(site.statement, |(statement, _)| statement);
    let is_shared_scalar = |id: &SymbolId| {
        site.program[*id].shape != Shape::Array && !private.contains(id) && !site.is_declared_in(kernel, *id)
    };
    stored.iter().any(is_shared_scalar)
}

fn assigned_name(expr: &Expr) -> Option<SymbolId> {
    if let ExprKind::Assign(_, target, _) = &expr.kind { target.symbol() } else { None }
}

fn index_of(repeated: &Loop) -> Option<SymbolId> {
    match &repeated.header {
        Header::Do { index, .. } => index.symbol(),
        Header::For { step, .. } => assigned_name(step.as_ref()?),
        _ => None,
    }
}

pub(super) fn depends_on_thread(symbol: &Symbol) -> bool {
    symbol.is_thread_private || PER_THREAD_ROUTINES.split_whitespace().any(|name| symbol.name == name)
}

/// Whether two iterations may use one address of the host without being in a race on a device.
fn may_share_rightly(site: &Site) -> bool {
    let kernel = site.kernel().map_or(site.statement, |(statement, _)| statement);
    let is_per_thread = |id: SymbolId| {
        let symbol = &site.program[id];
        depends_on_thread(symbol) || site.declarations.function_depends_on_thread(&symbol.name)
    };
    let inner = directives_in(site.statement);
    let outer = site.enclosing.iter().filter(|(statement, _)| statement.span.start >= kernel.span.start);
    let directives = outer.map(|(_, construct)| &construct.directive).chain(inner.iter().copied());
    let mut private_clauses = directives.flat_map(|it| &it.clauses).filter(|clause| privatises(clause));
    expressions_in(kernel).into_iter().filter_map(Expr::symbol).any(is_per_thread)
        || kernel.any(&|statement| matches!(statement.kind, StatementKind::Allocate(_)))
        || inner.iter().any(|directive| directive.has_any(&[LeafName::Critical, LeafName::Ordered]))
        || private_clauses
            .any(|clause| clause.variables().any(|(id, item)| !is_on_stack(site, clause, id, item)))
}

/// Whether the private copy of a clause's item is certain to lie on the kernel's stack.
fn is_on_stack(site: &Site, clause: &Clause, id: SymbolId, item: &Expr) -> bool {
    let symbol = &site.program[id];
    let is_subscripted = site.declarations.subscripts(id) > 0;
    let is_object = symbol.element == Type::Record && symbol.shape != Shape::Pointer;
    let may_own_memory = match site.program.language {
        Language::C => false,
        Language::Cpp => is_object || symbol.shape == Shape::Scalar && is_subscripted,
        Language::Fortran(_) => {
            let is_unknown_array = symbol.kind != SymbolKind::Variable && is_subscripted;
            is_object || is_unknown_array || symbol.is_allocatable || symbol.is_fortran_pointer
        }
    };
    // The library makes the copy of such a variable, before the kernel starts.
    let is_copied_in =
        clause.name == ClauseName::Firstprivate.into_str() && (symbol.shape == Shape::Array || is_object);
    item.symbol().is_some() && !may_own_memory && !is_copied_in
}

/// The loops that a directive governs, from the outermost.
fn nest_of<'a>(
    directive: &Directive,
    mut body: &'a [Statement],
    site: &Site,
) -> Option<Vec<(&'a Statement, &'a Loop)>> {
    let depth = match (directive.clause(ClauseName::Collapse), directive.clause(ClauseName::Tile)) {
        // The build may give a macro another value.
        (Some(clause), _) if clause.is_expanded && !directive.is_expanded => return None,
        (Some(_), _) => {
            usize::try_from(site.program.constant(directive.value(ClauseName::Collapse)?)?).ok()?
        }
        (None, Some(tile)) => tile.items().len(),
        (None, None) => 1,
    };
    let mut nest = Vec::new();
    while nest.len() < depth {
        let mut statements =
            body.iter().filter(|it| !matches!(it.kind, StatementKind::Empty | StatementKind::Label(_)));
        let only = statements.next().filter(|_| statements.next().is_none())?;
        body = match &only.kind {
            StatementKind::Block(_, inner) => inner,
            StatementKind::Loop(repeated) if site.always_has(only.span.start) => {
                nest.push((only, &**repeated));
                &repeated.body
            }
            _ => return None,
        };
    }
    Some(nest)
}

/// Where a loop's first statement can go, and where a closing brace must then go.
fn body_of(site: &Site, &(statement, repeated): &(&Statement, &Loop)) -> Option<(usize, Option<usize>)> {
    let header = site.text(&repeated.header_span);
    match (&repeated.header, &repeated.body[..]) {
        (Header::Do { index, .. }, _) => {
            let is_from_macro = index.span.start == repeated.header_span.start;
            (!is_from_macro && site.always_has(repeated.header_span.end - 1))
                .then_some((repeated.header_span.end, None))
        }
        _ if site.is_fortran() => None,
        (_, [Statement { kind: StatementKind::Block(..), span }]) if site.text(span).starts_with('{') => {
            site.always_has(span.start).then_some((span.start + 1, None))
        }
        _ => {
            let is_written_out = header.starts_with("for") && header.ends_with(')');
            let has_end =
                site.text(&statement.span).ends_with([';', '}']) && site.always_has(statement.span.end - 1);
            (is_written_out && has_end).then_some((repeated.header_span.end, Some(statement.span.end)))
        }
    }
}

//! The fixes that give a variable of a DO CONCURRENT loop a locality.

use accinst_grammars::program::{LocalityKind, Shape, SymbolId, SymbolKind, Type};

use crate::analysis::ConcurrentLoop;
use crate::{Compiler, Fix};

/// Adds `reduce(operator: name)`.
pub(crate) fn add_reduce(concurrent: ConcurrentLoop, id: SymbolId, operator: &str) -> Option<Fix> {
    let (body, symbol) = (concurrent.body, &concurrent.body.program[id]);
    let is_reducible = symbol.shape == Shape::Scalar
        && matches!(symbol.element, Type::Integer | Type::Real | Type::Logical | Type::Complex);
    (is_reducible && is_accepted(concurrent, LocalityKind::Reduce)).then_some(())?;
    add(concurrent, id, "reduce", &format!("{operator}: {}", body.name(id)))
}

/// Adds `local_init(name)`, which keeps whatever an iteration reads of the value from before the loop.
pub(crate) fn add_local_init(concurrent: ConcurrentLoop, id: SymbolId) -> Option<Fix> {
    let body = concurrent.body;
    // A contained procedure would go on using the original.
    let may_be_used_elsewhere = body.is_needed_after(id, concurrent.id)
        || body.has_unknown_effects(concurrent.id) && (body.function.is_host || !body.is_own_local(id));
    let is_possible = body.is_own_local(id) && body.program[id].element != Type::Record;
    (is_possible && !may_be_used_elsewhere && is_accepted(concurrent, LocalityKind::LocalInit))
        .then_some(())?;
    add(concurrent, id, "local_init", &body.name(id))
}

/// Adds `shared(name)` for a variable that the loop only reads.
pub(crate) fn add_shared(concurrent: ConcurrentLoop, id: SymbolId) -> Option<Fix> {
    let body = concurrent.body;
    let is_only_read = body.changes_of(id, body.extent(concurrent.id)).next().is_none();
    body.unit.file.add_to_statement(concurrent.header(), "shared", &body.name(id)).filter(|_| is_only_read)
}

/// GCC has locality specs only from version 15, so with it the procedure must show that they are accepted.
fn is_accepted(concurrent: ConcurrentLoop, kind: LocalityKind) -> bool {
    let (body, options) = (concurrent.body, concurrent.body.options());
    let is_reduce = kind == LocalityKind::Reduce;
    let is_too_old = |flag: &str| flag == "-std=f2008" || is_reduce && flag == "-std=f2018";
    let mut specs = body.concurrent_loops().flat_map(|it| &it.repeated.locality);
    let is_in_use = specs.any(|spec| !is_reduce || spec.kind == kind);
    is_in_use || options.compiler.is_some_and(|it| it != Compiler::Gcc) && !options.has_flag(is_too_old)
}

fn add(concurrent: ConcurrentLoop, id: SymbolId, keyword: &str, argument: &str) -> Option<Fix> {
    let (body, symbol) = (concurrent.body, &concurrent.body.program[id]);
    let is_refused = symbol.is_allocatable
        || symbol.is_alias
        || symbol.is_optional
        || symbol.is_coarray
        || symbol.is_assumed_size;
    let is_seen = symbol.kind == SymbolKind::Variable && !symbol.may_be_hidden;
    // The bounds and the mask may not use a variable that has a copy.
    let is_in_header = concurrent.repeated.header.mentions(id);
    (is_seen && !is_refused && !is_in_header && concurrent.spec_of(id).is_none()).then_some(())?;
    body.unit.file.add_to_statement(concurrent.header(), keyword, argument)
}

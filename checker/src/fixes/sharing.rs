//! The fixes that give each thread its own copy of a variable.

use accinst_grammars::Language;
use accinst_grammars::program::{Clause, Expr, Shape, Statement, Storage, SymbolId, SymbolKind, Type};
use accinst_grammars::tables::LeafName;
use accinst_grammars::tables::clauses_of;
use rustc_hash::FxHashSet;

use crate::analysis::{Body, Race, Site, movement};
use crate::{Compiler, Fix};

pub(crate) fn add_reduction(body: &Body, race: &Race, operator: &str) -> Option<Fix> {
    let (directive, id) = (race.directive, race.symbol);
    let (site, symbol) = (body.site(race.construct)?, &body.program[id]);
    let has_operator = match symbol.element {
        Type::Integer | Type::Real | Type::Logical => true,
        // C++ has no reduction for its own complex type.
        Type::Complex => body.program.language != Language::Cpp,
        _ => false,
    };
    let is_reducible = match symbol.shape {
        Shape::Scalar => true,
        Shape::Array => !site.is_acc() || has_nvhpc(body),
        Shape::Pointer => false,
    };
    let is_orphaned_gang_loop = site.is_acc() && !body.sites_around(site.id).any(|it| it.is_compute());
    // A data clause only says where the result goes, so it stays.
    let may_stay = |clause: &Clause| movement(directive, clause).is_some_and(|it| !it.is_address);
    let is_possible = has_operator && is_reducible && !is_orphaned_gang_loop && can_be_copied(site, id);
    add(site, id, ("reduction", Some(operator)), may_stay).filter(|_| is_possible)
}

/// The variables that the procedures contained in a function name, or `None` if some of their text is hidden.
pub(crate) fn used_by_contained(body: &Body) -> Option<FxHashSet<SymbolId>> {
    let mut used = FxHashSet::default();
    let later = body.program.functions.iter().skip_while(|it| !std::ptr::eq(*it, body.function)).skip(1);
    let mut is_all_seen = true;
    for contained in later.take_while(|it| body.function.span.contains(&it.span.start)) {
        is_all_seen &= !contained.is_broken;
        let mut note = |statement: &Statement| {
            is_all_seen &= !statement.is_opaque();
            statement.expressions().into_iter().for_each(|expr| add_names(expr, &mut used));
        };
        contained.body.iter().for_each(|statement| statement.visit(&mut note));
    }
    is_all_seen.then_some(used)
}

fn add_names(expr: &Expr, names: &mut FxHashSet<SymbolId>) {
    names.extend(expr.symbol());
    expr.children().for_each(|part| add_names(part, names));
}

/// Adds `private` or `lastprivate`.
pub(crate) fn add_private(
    body: &Body,
    race: &Race,
    keyword: &str,
    used_by_contained: &Option<FxHashSet<SymbolId>>,
) -> Option<Fix> {
    let (directive, id) = (race.directive, race.symbol);
    let (site, symbol) = (body.site(race.construct)?, &body.program[id]);
    let may_lack_constructor = body.program.language == Language::Cpp
        && matches!(symbol.element, Type::Record | Type::Unknown)
        && symbol.shape != Shape::Pointer;
    let is_allocated_array = symbol.is_allocatable && symbol.shape == Shape::Array;
    // A callee would go on using the original.
    let is_hidden_from_callees = matches!(symbol.storage, Storage::Automatic | Storage::Parameter)
        && used_by_contained.as_ref().is_some_and(|used| !used.contains(&id));
    let may_be_used_by_callee = !is_hidden_from_callees && body.has_unknown_effects(site.id);
    let loses_value = match keyword {
        "private" => body.is_needed_after(id, site.id),
        _ => !body.is_stored_in_each_iteration(id, site.id),
    };
    // `loop` takes `lastprivate` for its own index alone.
    let is_refused = keyword == "lastprivate" && directive.has(LeafName::Loop)
        || site.is_acc() && is_allocated_array && !has_nvhpc(body);
    let is_possible = can_be_copied(site, id)
        && !(may_lack_constructor || may_be_used_by_callee || loses_value || is_refused);
    add(site, id, (keyword, None), |_| false).filter(|_| is_possible)
}

fn has_nvhpc(body: &Body) -> bool {
    body.options().compiler == Some(Compiler::Nvhpc)
}

/// Whether compilers accept the variable in a clause that copies it, and the copy then holds what the code
/// uses.
fn can_be_copied(site: Site, id: SymbolId) -> bool {
    let symbol = &site.program()[id];
    // A copy of a Fortran pointer points nowhere, and a copy of an equivalenced variable is parted from its
    // twin.
    let is_other_name = symbol.is_fortran_pointer || symbol.is_alias && site.body.is_fortran();
    symbol.kind == SymbolKind::Variable
        && !(is_other_name || symbol.is_in_namelist || symbol.is_assumed_size)
        && !(site.is_acc() && symbol.storage == Storage::Member)
}

/// Moves the variable out of a `shared` clause, if it is in one. Any other clause that names it must be one
/// that `may_stay`.
fn add(
    site: Site,
    id: SymbolId,
    (keyword, operator): (&str, Option<&str>),
    may_stay: impl Fn(&Clause) -> bool,
) -> Option<Fix> {
    let (directive, file) = (site.directive, site.file());
    let naming: Vec<&Clause> = site.clauses_naming(id).filter(|clause| !may_stay(clause)).collect();
    clauses_of(&directive.leaves).find(|(name, ..)| *name == keyword)?;
    let name = site.body.name(id);
    let fix = file.add_to_list(directive, keyword, operator, &name)?;
    match naming[..] {
        [] => Some(fix),
        [shared] if shared.name == "shared" => {
            let at = shared
                .items()
                .iter()
                .position(|item| item.expr.as_ref().and_then(|it| it.symbol()) == Some(id))?;
            let moved =
                file.remove_item(directive, shared, at).and_then(|removal| file.both(removal, fix.edit));
            let in_its_place = || {
                let argument = operator.map_or(name.to_string(), |operator| format!("{operator}: {name}"));
                let can_stand_alone = shared.items().len() == 1 && !file.has_conditional_lines(directive);
                file.replace_clause(directive, shared, keyword, &argument).filter(|_| can_stand_alone)
            };
            Some(Fix { edit: moved.or_else(in_its_place)?, ..fix })
        }
        _ => None,
    }
}

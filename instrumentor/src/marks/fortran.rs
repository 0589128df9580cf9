//! Describes a Fortran variable: its name, its bounds, and then its address and size.

use accinst_grammars::Model;
use accinst_grammars::program::{Expr, ExprKind, Shape, Storage, Symbol, SymbolKind, Type};
use accinst_grammars::tables::LeafName;

use super::mark::{Mark, only_if};
use super::site::Site;
use super::variables::{Variable, has_member};

pub(super) fn name(site: &Site, variable: &Variable) -> Option<Vec<Mark>> {
    let symbol = &site.program[variable.root];
    if !can_be_mapped(site, variable, symbol) {
        return None;
    }
    let (whole, subscripts) = match &variable.expr.kind {
        ExprKind::Index(array, subscripts) => (&**array, &subscripts[..]),
        _ => (variable.expr, &[][..]),
    };
    let text = site.spell_path(whole)?;
    let is_sure = site.is_sure_of(variable.root) && symbol.kind == SymbolKind::Variable;
    let is_name = whole.symbol().is_some();
    let is_dummy_in_doubt =
        symbol.storage == Storage::Parameter && (!is_sure || symbol.shape != Shape::Array);
    let may_be_assumed_size =
        is_name && !subscripts.is_empty() && (symbol.is_assumed_size || is_dummy_in_doubt);
    let rank = if is_name && is_sure { usize::from(symbol.rank) } else { subscripts.len() };

    // GCC gives no address for a declared variable, so an update finds it by the name that it has there.
    let is_renamed = is_name && !text.eq_ignore_ascii_case(&symbol.name);
    let label = variable.label(if is_renamed && variable.is_updated() { &symbol.name } else { &text });
    let mut marks = vec![Mark::Call("fname", vec![format!("'{label}'")])];
    if rank > 0 && !may_be_assumed_size && has_intrinsics(site, &["lbound", "ubound"]) {
        let bounds = ["lbound", "ubound"].map(|end| format!("{end}({text},kind=8)"));
        marks.push(Mark::Call("fbounds", [format!("{rank}_4")].into_iter().chain(bounds).collect()));
        if variable.is_updated() && subscripts.len() == rank {
            marks.extend(section(site, variable.expr, &text, subscripts).unwrap_or_default());
        }
    }
    let described = if may_be_assumed_size { site.spell_path(variable.expr)? } else { text };
    marks.push(Mark::Describe(site.directive().model, described));

    // Where the condition of `if` is false, a component or a variable that we know nothing of need not exist.
    let mut conditions = if is_name && is_sure { Vec::new() } else { site.spell_conditions()? };
    if is_sure {
        conditions.extend(tests_of_existence(site, symbol, &site.spell_path(root_of(whole))?)?);
    }
    Some(only_if(conditions, marks))
}

/// Tells the first subscript, the step and the extent of each dimension, since the section may have gaps.
fn section(site: &Site, item: &Expr, array: &str, subscripts: &[Expr]) -> Option<Vec<Mark>> {
    let is_range = |subscript: &Expr| matches!(subscript.kind, ExprKind::Section(_));
    if !subscripts.iter().any(is_range) || !has_intrinsics(site, &["shape"]) {
        return None;
    }
    let spell = |value: &Expr| site.spell_value(value, &item.span);
    let first_and_step = |(subscript, dimension): (&Expr, usize)| {
        let ExprKind::Section(parts) = &subscript.kind else {
            return Some((spell(subscript)?, "0".to_owned()));
        };
        let colons = |expr: &Expr| site.text(&expr.span).matches(':').count();
        let has_step = colons(subscript) == 2 + parts.iter().map(colons).sum::<usize>();
        let first = match parts.first().filter(|part| part.span.start == subscript.span.start) {
            Some(first) => spell(first)?,
            None => format!("lbound({array},{dimension})"),
        };
        Some((first, if has_step { spell(parts.last()?)? } else { "1".to_owned() }))
    };
    let (firsts, steps): (Vec<_>, Vec<_>) =
        subscripts.iter().zip(1..).map(first_and_step).collect::<Option<Vec<_>>>()?.into_iter().unzip();
    let list = |values: Vec<String>| format!("[integer(8)::{}]", values.join(","));
    let extents = format!("shape({},kind=8)", site.spell_path(item)?);
    Some(only_if(
        site.spell_conditions()?,
        vec![Mark::Call("fsection", vec![list(firsts), list(steps), extents])],
    ))
}

/// Whether GCC takes the variable in the clause that describes it.
fn can_be_mapped(site: &Site, variable: &Variable, symbol: &Symbol) -> bool {
    let directive = site.directive();
    let is_assumed_rank = symbol.shape == Shape::Array && symbol.rank == 0;
    let is_special = symbol.is_assumed_size || symbol.is_polymorphic || symbol.is_coarray;
    // GCC 12 refuses a variable with allocatable components in `map`, though not elsewhere.
    let may_have_components = symbol.element == Type::Record || has_member(variable.expr);
    let is_in_map = variable.is_listed() && !directive.is(LeafName::TargetUpdate);
    let is_refused_by_map = directive.model == Model::OpenMp && may_have_components && !is_in_map;
    // Only `update` takes a section with gaps, and the subscripts of an assumed-size array are kept.
    let has_stride =
        |part: &Expr| matches!(part.kind, ExprKind::Section(_)) && part.section_parts().is_none();
    let keeps_stride = symbol.is_assumed_size && variable.expr.any(&mut |part| has_stride(part));
    (variable.is_listed() || !is_special) && !is_assumed_rank && !is_refused_by_map && !keeps_stride
}

fn root_of(path: &Expr) -> &Expr {
    match &path.kind {
        ExprKind::Index(owner, _) | ExprKind::Member(owner, _) => root_of(owner),
        _ => path,
    }
}

/// The conditions under which a variable has storage, or `None` if they cannot be written.
fn tests_of_existence(site: &Site, symbol: &Symbol, name: &str) -> Option<Vec<String>> {
    let tests = [
        (symbol.is_optional, "present"),
        (symbol.is_allocatable, "allocated"),
        (symbol.is_fortran_pointer, "associated"),
    ];
    let needed: Vec<&str> = tests.into_iter().filter(|(applies, _)| *applies).map(|(_, test)| test).collect();
    has_intrinsics(site, &needed).then(|| needed.iter().map(|test| format!("{test}({name})")).collect())
}

/// A program may have its own variable called `present` or `ubound`.
fn has_intrinsics(site: &Site, names: &[&str]) -> bool {
    !names.iter().any(|name| site.declarations.is_variable_name(name))
}

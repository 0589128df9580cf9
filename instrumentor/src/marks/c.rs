//! Describes a C or C++ variable to `accinst_verify_name`.

use accinst_grammars::Language;
use accinst_grammars::program::{Expr, ExprKind, Shape, SymbolId, Type};

use super::mark::{Mark, only_if};
use super::site::Site;
use super::variables::Variable;

/// How many strides the call takes.
const STRIDES: usize = 3;

/// What a clause's item says of its first dimension.
struct Section<'a> {
    /// The `a` of `a[1:n][0:m]`.
    array: &'a Expr,
    /// The `1:n`.
    bounds: &'a Expr,
    dimensions: usize,
}

pub(super) fn name(site: &Site, variable: &Variable) -> Option<Vec<Mark>> {
    let section = section_of(variable.expr);
    let path = section.as_ref().map_or(variable.expr, |section| section.array);
    let text = site.spell_path(path)?;
    if text == "this" && section.is_none() {
        // It is a value, and has no address.
        return None;
    }
    let symbol = path.symbol().filter(|&id| site.is_sure_of(id));
    let shape = symbol.map(|id| site.program[id].shape);
    let (origin, start, size, dimensions) = match (&section, shape) {
        (Some(section), _) => {
            let start = format!("({text}) + ({})", first_index(site, section.bounds)?);
            (text.clone(), start, array_size(site, symbol, &text), section.dimensions)
        }
        (None, Some(Shape::Array)) => (text.clone(), text.clone(), array_size(site, symbol, &text), 1),
        (None, Some(Shape::Pointer)) if !variable.is_listed() => {
            // Only a cast converts a pointer to a function.
            let value = format!("(const volatile void *){text}");
            (value.clone(), value, "0".to_owned(), 0)
        }
        (None, _) => {
            let is_cpp = site.program.language == Language::Cpp;
            let address = format!("{}({text})", if is_cpp { "__builtin_addressof" } else { "&" });
            (address.clone(), address, format!("sizeof(__typeof__({text}))"), 0)
        }
    };
    let has_elements = section.is_some() || shape == Some(Shape::Array) || !variable.is_listed();
    let strides = strides(site, symbol.filter(|_| has_elements), &text, dimensions);
    let arguments =
        [format!("\"{}\"", variable.label(&text)), origin, start, size].into_iter().chain(strides);
    // Where the condition of `if` is false, `p->a` and `a[i]` need not exist.
    let reads_memory = path.symbol().is_none() || section.is_some_and(|it| it.bounds.any(&mut is_access));
    let conditions = if reads_memory { site.spell_conditions()? } else { Vec::new() };
    Some(only_if(conditions, vec![Mark::Call("name", arguments.collect())]))
}

fn is_access(part: &Expr) -> bool {
    part.symbol().is_none() && part.root().is_some()
}

fn section_of(item: &Expr) -> Option<Section<'_>> {
    let ExprKind::Index(array, subscripts) = &item.kind else { return None };
    match (section_of(array), &subscripts[..]) {
        (Some(outer), _) => Some(Section { dimensions: outer.dimensions + 1, ..outer }),
        (None, [bounds @ Expr { kind: ExprKind::Section(_), .. }]) => {
            Some(Section { array, bounds, dimensions: 1 })
        }
        (None, _) => None,
    }
}

fn first_index(site: &Site, bounds: &Expr) -> Option<String> {
    match bounds.section_parts()? {
        (None, _) => Some("0".to_owned()),
        // In a macro all parts have one place, so `[:n]` cannot be told from `[n:]`.
        (Some(only), None) if only.span == bounds.span => None,
        (Some(first), _) => site.spell_value(first, &bounds.span),
    }
}

fn array_size(site: &Site, symbol: Option<SymbolId>, text: &str) -> String {
    match symbol.filter(|&id| site.program[id].shape == Shape::Array) {
        Some(id) if site.declarations.sizes(id) > 0 && !site.program[id].is_defined_elsewhere => {
            format!("sizeof({text})")
        }
        // The type of `extern double a[]` has no size, and this is then 0.
        Some(_) => format!("__builtin_object_size((const void *){text}, 2)"),
        None => "0".to_owned(),
    }
}

/// The sizes of `a[0]`, `a[0][0]` and `a[0][0][0]`. `dimensions` are those that the clause shows.
fn strides(site: &Site, symbol: Option<SymbolId>, text: &str, dimensions: usize) -> Vec<String> {
    let declared = symbol.map(|id| &site.program[id]);
    let is_array = declared.is_some_and(|it| it.shape == Shape::Array);
    let is_indexable = declared.is_some_and(|it| it.shape != Shape::Scalar);
    let holds_numbers = declared.is_some_and(|it| matches!(it.element, Type::Integer | Type::Real));
    let sizes = symbol.filter(|_| is_array).map_or(0, |id| site.declarations.sizes(id));
    let subscripts = symbol.filter(|_| is_indexable).map_or(0, |id| site.declarations.subscripts(id));
    let shown = dimensions.max(subscripts);
    // In C++ the second subscript of `a[i][j]` may be a call.
    let shown = if holds_numbers || site.program.language == Language::C { shown } else { shown.min(1) };

    let size_at = |depth: usize| format!("sizeof(({text}){})", "[0]".repeat(depth));
    let stride = |depth: usize| match depth {
        _ if depth <= sizes => size_at(depth),
        _ if depth > shown => "0".to_owned(),
        1 => size_at(1),
        // A row that is larger than a pointer is an array, so its elements are in it.
        _ => format!("{} > sizeof(void *) ? {} : 0", size_at(depth - 1), size_at(depth)),
    };
    (1..=STRIDES).map(stride).collect()
}

//! Gives the text of bounds and of arrays, for use just before their nest.

use accinst_grammars::Language;
use accinst_grammars::program::{Expr, ExprKind, Operator, Shape, Symbol, SymbolId, SymbolKind, Type};

use super::nest::Nest;
use crate::analysis::is_among;

/// The C++ classes whose `[]` is that of an array, and whose `size()` has no effect.
const CONTAINERS: &str = "array span valarray vector";
const FORTRAN_INQUIRIES: &str = "lbound size ubound";
const FORTRAN_FUNCTIONS: &str = "max min";
const CPP_FUNCTIONS: &str = "std::max std::min";

pub(super) fn is_container(symbol: &Symbol) -> bool {
    is_among(CONTAINERS, symbol.type_name().trim_start_matches("std::"))
}

/// A class of the user's may have the same name, and members that do anything.
fn is_standard_container(symbol: &Symbol) -> bool {
    is_container(symbol) && symbol.type_name().starts_with("std::")
}

/// The text of a value that the nest does not change, and that can be evaluated once more with no effect.
/// It is copied as it is written, so its macros have the values of the build.
pub(super) fn fixed_value(nest: &Nest, value: &Expr) -> Option<String> {
    let body = nest.body;
    let is_harmless = has_no_effect(nest, value) && !may_call_operator(nest, value);
    (is_harmless && nest.frame.is_fixed(value, nest.region)).then_some(())?;
    let text = str::from_utf8(body.unit.file.source.text().get(value.span.clone())?).ok()?;
    let may_hold_comment = text.contains("/*") || text.contains("//");
    let is_plain = !text.is_empty() && !text.contains(['\n', '\r', '\'', '"', '\\']) && !may_hold_comment;
    is_plain.then(|| text.to_owned())
}

fn has_no_effect(nest: &Nest, value: &Expr) -> bool {
    let (body, all) = (nest.body, |parts: &[Expr]| parts.iter().all(|it| has_no_effect(nest, it)));
    let symbol_of = |expr: &Expr| expr.symbol().map(|id| &body.program[id]);
    match &value.kind {
        // A name that C's headers do not declare may be a macro for a call.
        ExprKind::Name(id) if body.program[*id].kind == SymbolKind::Unseen => {
            body.is_fortran() && !body.may_be_macro(value)
        }
        ExprKind::Name(id) => is_visible(nest, *id),
        ExprKind::Call(callee, arguments) => match (&callee.kind, symbol_of(callee)) {
            (ExprKind::Member(object, _), _) => {
                symbol_of(object).is_some_and(is_standard_container)
                    && has_no_effect(nest, object)
                    && !is_replaced(nest, object)
            }
            (_, Some(function)) => {
                let known = if body.is_fortran() { FORTRAN_FUNCTIONS } else { CPP_FUNCTIONS };
                let is_own = body.unit.procedures.contains_key(&function.name);
                let is_inquiry = body.is_fortran() && is_among(FORTRAN_INQUIRIES, &function.name);
                let is_known = if is_inquiry {
                    asks_of_fixed_shape(nest, arguments)
                } else {
                    is_among(known, &function.name)
                };
                is_known && !is_own && all(arguments)
            }
            _ => false,
        },
        ExprKind::Index(base, subscripts) => {
            let is_users_class =
                symbol_of(base).is_some_and(|it| is_container(it) && !is_standard_container(it));
            is_array(nest, base) && !is_users_class && has_no_effect(nest, base) && all(subscripts)
        }
        ExprKind::Unary(Operator::Other, _) | ExprKind::Binary(Operator::Other, ..) => false,
        ExprKind::Assign(..) | ExprKind::Unknown(_) => false,
        _ => value.children().all(|part| has_no_effect(nest, part)),
    }
}

/// Whether the nest gives a variable a new value or target as a whole, as opposed to its elements.
fn is_replaced(nest: &Nest, variable: &Expr) -> bool {
    let Some(id) = variable.symbol() else { return true };
    let mut changes = nest.body.changes_of(id, nest.body.extent(nest.region));
    changes.any(|change| change.expr.children().next().is_none())
}

/// As `size(a, 2)` does. In `size(rows(i)%v)` the shape changes with `i`, and for a derived type a module may
/// have a `size` of its own.
fn asks_of_fixed_shape(nest: &Nest, arguments: &[Expr]) -> bool {
    let Some((array, others)) = arguments.split_first() else { return false };
    let symbol = array.symbol().map(|id| &nest.body.program[id]);
    symbol.is_some_and(|it| it.shape == Shape::Array && it.element != Type::Record)
        && !is_replaced(nest, array)
        && others.iter().all(|it| nest.frame.is_fixed(it, nest.region))
}

/// `n + 1` is a call if `n` is an object of a class or of a derived type, and in C++ so is `p->n`.
fn may_call_operator(nest: &Nest, value: &Expr) -> bool {
    let (program, is_cpp) = (nest.body.program, nest.body.program.language == Language::Cpp);
    let is_object = |symbol: &Symbol| {
        let is_of_unseen_type = is_cpp && symbol.element == Type::Unknown && !symbol.type_name().is_empty();
        symbol.shape == Shape::Scalar && (symbol.element == Type::Record || is_of_unseen_type)
    };
    // The compiler refuses the inserted call if a whole bound is an object, but cannot tell of an operand.
    let is_untyped_operand = |part: &Expr| match &part.kind {
        ExprKind::Member(..) => true,
        ExprKind::Name(id) => program[*id].shape == Shape::Scalar && program[*id].element == Type::Unknown,
        _ => false,
    };
    match &value.kind {
        _ if program.language == Language::C => false,
        ExprKind::Name(id) => is_object(&program[*id]),
        ExprKind::Member(owner, _) if owner.symbol().is_some() => false,
        ExprKind::Index(base, subscripts) if base.symbol().is_some() => {
            subscripts.iter().any(|it| may_call_operator(nest, it))
        }
        ExprKind::Call(callee, arguments) => {
            let is_method = matches!(callee.kind, ExprKind::Member(..));
            let may_be_object = |it: &Expr| is_cpp && is_untyped_operand(it) || may_call_operator(nest, it);
            is_method && may_call_operator(nest, callee) || arguments.iter().any(may_be_object)
        }
        ExprKind::Member(owner, _) => may_call_operator(nest, owner),
        _ => value.children().any(|part| is_cpp && is_untyped_operand(part) || may_call_operator(nest, part)),
    }
}

/// Whether a name means the same just before the nest as inside it.
fn is_visible(nest: &Nest, id: SymbolId) -> bool {
    let (body, symbol) = (nest.body, &nest.body.program[id]);
    let is_declared_inside =
        !symbol.is_imported && body.nodes[nest.region].span.contains(&symbol.scope.start);
    !is_declared_inside && !body.is_declared_in(id, nest.region)
}

/// Whether the brackets after `base` surely choose an element, and call no function.
fn is_array(nest: &Nest, base: &Expr) -> bool {
    let program = nest.body.program;
    match &base.kind {
        ExprKind::Name(id) => program[*id].shape != Shape::Scalar || is_container(&program[*id]),
        ExprKind::Member(_, name) if program.language.is_fortran() => {
            !program.bindings.iter().any(|(binding, _)| binding == name)
        }
        // The type of a member is not known, and in C++ it may be any class.
        ExprKind::Member(..) => program.language == Language::C,
        ExprKind::Index(outer, _) => {
            let holds_numbers = |id| program[id].element != Type::Record || is_container(&program[id]);
            is_array(nest, outer)
                && (program.language == Language::C || outer.root().is_some_and(holds_numbers))
        }
        _ => program.language == Language::C,
    }
}

/// An operand whose size is that of the element which `path` reaches: `a[0][0]` for
/// `a[i][j]`, and `grid%u` for `grid%u(i, j)`.
pub(super) fn element(nest: &Nest, path: &Expr) -> Option<String> {
    let body = nest.body;
    Some(match &path.kind {
        ExprKind::Name(id) if is_visible(nest, *id) && body.program[*id].kind == SymbolKind::Variable => {
            // Under `use m, only: local => original`, only the text has the name that works here.
            let (name, written) = (&body.program[*id].name, body.quote(&path.span));
            let is_renamed =
                body.program.aliases.iter().any(|(local, _)| written.eq_ignore_ascii_case(local));
            if is_renamed || written.eq_ignore_ascii_case(name) { written } else { name.to_string() }
        }
        ExprKind::Member(owner, name) if body.is_fortran() => format!("{}%{name}", record(nest, owner)?),
        ExprKind::Member(owner, name) => format!("{}.{name}", element(nest, owner)?),
        ExprKind::Unary(Operator::Dereference, pointer) => format!("(*{})", element(nest, pointer)?),
        ExprKind::Index(base, _) if !is_array(nest, base) => return None,
        ExprKind::Index(base, _) if body.is_fortran() => element(nest, base)?,
        ExprKind::Index(base, subscripts) if subscripts.len() == 1 => format!("{}[0]", element(nest, base)?),
        _ => return None,
    })
}

/// What stands before a `%`. Only one part of a Fortran designator may be a whole array, so the fixed
/// subscripts of `tiles(t)%u(i, j)` stay.
fn record(nest: &Nest, owner: &Expr) -> Option<String> {
    let array = element(nest, owner)?;
    let ExprKind::Index(_, subscripts) = &owner.kind else { return Some(array) };
    let fixed: Option<Vec<String>> = subscripts.iter().map(|it| fixed_value(nest, it)).collect();
    Some(fixed.map_or(array.clone(), |fixed| format!("{array}({})", fixed.join(", "))))
}

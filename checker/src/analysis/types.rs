//! What the declarations prove about a name or an expression.

use accinst_grammars::program::{
    Expr, ExprKind, Function, FunctionKind, Operator, Shape, Storage, SymbolId, SymbolKind, Token, Type,
};

use accinst_grammars::Language;

use super::{Body, is_among};

const SMART_POINTERS: &str = "optional shared_ptr unique_ptr";

impl<'a> Body<'a> {
    /// Whether no text that is not seen can add a type or an attribute to a symbol.
    pub(crate) fn is_fully_declared(&self, id: SymbolId) -> bool {
        let symbol = &self.program[id];
        let may_be_extended = self.is_fortran()
            && !symbol.is_imported
            && self.program.functions[symbol.owner].may_lack_declarations;
        symbol.kind != SymbolKind::Unseen && !symbol.may_be_hidden && !may_be_extended
    }

    /// Whether this function declares a symbol, as opposed to a module or the procedure around it.
    pub(crate) fn declares(&self, id: SymbolId) -> bool {
        self.program[id].owner == self.index && !self.program[id].is_imported
    }

    /// This function's own symbol for a word in a directive whose arguments are no expressions.
    pub(crate) fn own_symbol(&self, word: &Token) -> Option<SymbolId> {
        let is_visible =
            |id: &SymbolId| self.declares(*id) && self.program[*id].scope.contains(&word.span.start);
        let named = self.unit.symbols_named(&word.text).iter().copied();
        named.filter(is_visible).max_by_key(|&id| self.program[id].scope.start)
    }

    /// The functions whose text holds this one: its module or host, or what has its interface block.
    pub(crate) fn hosts(&self) -> impl Iterator<Item = &'a Function> {
        let own = &self.function.span;
        let earlier = self.program.functions[..self.index].iter().rev();
        earlier.filter(|it| it.span.start < own.start && own.end <= it.span.end)
    }

    /// Whether text in other files may give a name its meaning here.
    pub(crate) fn may_import_names(&self) -> bool {
        match self.function.is_interface {
            true => self.hosts().next().is_none_or(|host| host.sees_hidden),
            false => self.function.sees_hidden,
        }
    }

    /// Whether a Fortran name is generic, or is what USE renames something to.
    pub(crate) fn is_alias_name(&self, name: &str) -> bool {
        self.program.aliases.iter().any(|(alias, _)| alias == name)
    }

    /// The Fortran procedure or interface of this file that a name stands for, if it can be no other.
    pub(crate) fn procedure_named(&self, name: &str) -> Option<&'a Function> {
        if !self.is_fortran() || self.may_import_names() || self.is_alias_name(name) {
            return None;
        }
        let index = self.unit.only_procedure(name)?;
        let is_something_else = |&id: &SymbolId| {
            let symbol = &self.program[id];
            let is_data = symbol.shape == Shape::Array || symbol.is_fortran_pointer;
            symbol.owner != index && (is_data || symbol.storage == Storage::Parameter)
        };
        let function = &self.program.functions[index];
        let is_sure = function.kind == FunctionKind::Procedure && !function.is_broken;
        (is_sure && !self.unit.symbols_named(name).iter().any(is_something_else)).then_some(function)
    }

    /// The first member of a common block that this function declares.
    pub(crate) fn own_common_member(&self, block: &str) -> Option<SymbolId> {
        let is_member = |&id: &SymbolId| self.program[id].common_block.as_deref() == Some(block);
        self.program.symbol_ids().filter(is_member).find(|&id| self.declares(id))
    }

    /// Whether a C++ variable is, or owns, an object whose destructor the program may have written.
    pub(super) fn may_have_destructor(&self, id: SymbolId) -> bool {
        let symbol = &self.program[id];
        let is_of_library = |name: &str| !is_among(SMART_POINTERS, name);
        self.program.language == Language::Cpp
            && self.is_own_local(id)
            && symbol.shape != Shape::Pointer
            && matches!(symbol.element, Type::Record | Type::Unknown)
            && !symbol.type_name().strip_prefix("std::").is_some_and(is_of_library)
    }

    /// The type of a variable or a constant, or of its elements.
    pub(crate) fn declared_type(&self, id: SymbolId) -> Type {
        let symbol = &self.program[id];
        let is_data = matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Constant(_));
        // An IMPLICIT statement that is not seen may be in force.
        let may_differ = self.is_fortran() && !symbol.is_imported && self.function.sees_hidden;
        let is_sure = symbol.is_typed && !symbol.may_be_hidden || self.is_fully_declared(id) && !may_differ;
        if is_data && is_sure { symbol.element } else { Type::Unknown }
    }

    /// The type of an expression, or of its elements.
    pub(crate) fn type_of(&self, expr: &Expr) -> Type {
        use Operator::*;
        match &expr.kind {
            ExprKind::Integer(_) => Type::Integer,
            ExprKind::Real(_) => Type::Real,
            ExprKind::Literal => literal_type(&self.quote(&expr.span)),
            ExprKind::Name(id) if self.is_fortran() || self.program[*id].shape == Shape::Scalar => {
                self.declared_type(*id)
            }
            ExprKind::Index(base, _) if self.is_fortran() && self.is_array(base) => self.type_of(base),
            ExprKind::Unary(Add | Subtract, inner) => self.common_number_type(inner, inner),
            ExprKind::Binary(Add | Subtract | Multiply | Divide | Power, left, right) => {
                self.common_number_type(left, right)
            }
            ExprKind::Binary(operator, left, right)
                if operator.is_order() || matches!(operator, Equal | NotEqual) =>
            {
                if self.common_number_type(left, right) == Type::Unknown {
                    Type::Unknown
                } else {
                    Type::Logical
                }
            }
            _ => Type::Unknown,
        }
    }

    /// Operators on other types may be the program's own, with any result.
    fn common_number_type(&self, left: &Expr, right: &Expr) -> Type {
        match (self.type_of(left), self.type_of(right)) {
            (Type::Integer, Type::Integer) => Type::Integer,
            (Type::Integer | Type::Real, Type::Integer | Type::Real) => Type::Real,
            _ => Type::Unknown,
        }
    }

    /// Whether a Fortran expression is certainly an array: `a`, `a(1:n)` or `[1, 2]`.
    pub(crate) fn is_array(&self, expr: &Expr) -> bool {
        self.is_fortran()
            && match &expr.kind {
                ExprKind::Name(id) => {
                    let symbol = &self.program[*id];
                    symbol.shape == Shape::Array
                        && symbol.kind != SymbolKind::Procedure
                        && !symbol.may_be_hidden
                }
                ExprKind::Index(base, subscripts) if base.symbol().is_some() => {
                    self.is_array(base) && subscripts.iter().any(|it| matches!(it.kind, ExprKind::Section(_)))
                }
                ExprKind::List(_) => self.quote(&expr.span).starts_with('['),
                _ => false,
            }
    }
}

fn literal_type(text: &str) -> Type {
    match text.to_ascii_lowercase().as_str() {
        ".true." | ".false." => Type::Logical,
        text if text.starts_with(['"', '\'']) && text.ends_with(['"', '\'']) => Type::Character,
        _ => Type::Unknown,
    }
}

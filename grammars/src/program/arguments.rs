//! What a procedure does with its scalar arguments, by their intent or by its own statements.

use serde::{Deserialize, Serialize};

use super::{
    Expr, ExprKind, Function, Header, Jump, Name, Operator, Program, Shape, Statement, StatementKind,
    SymbolId, SymbolKind, Type,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ArgumentUse {
    /// It takes the value, and leaves the variable alone.
    Reads,
    /// It stores to the variable, whatever that held.
    Sets,
    /// It reads the variable first, and stores to it, as `total = total + x` does.
    Updates,
    /// The same as `Sets`, for a C parameter that is given the variable's address.
    SetsPointee,
    Unknown,
}

impl Program {
    #[doc(hidden)]
    pub fn argument_uses(&self, function: &Function) -> Vec<(Name, ArgumentUse)> {
        function
            .parameters
            .iter()
            .map(|&id| (self[id].name.clone(), self.argument_use(function, id)))
            .collect()
    }

    fn argument_use(&self, function: &Function, id: SymbolId) -> ArgumentUse {
        let (symbol, is_fortran) = (&self[id], self.language.is_fortran());
        let is_number = !matches!(symbol.element, Type::Record | Type::Character | Type::Unknown);
        let is_variable = symbol.kind == SymbolKind::Variable && !symbol.may_be_hidden;
        if !is_number || !is_variable || symbol.shape == Shape::Array || function.is_broken {
            return ArgumentUse::Unknown;
        }
        let is_all_seen = !function.is_host && !function.is_interface;
        match symbol.shape {
            _ if symbol.is_fortran_pointer || symbol.is_allocatable => ArgumentUse::Unknown,
            Shape::Pointer if sets_first(function, id, is_pointee) => ArgumentUse::SetsPointee,
            Shape::Pointer => ArgumentUse::Unknown,
            _ if symbol.is_read_only || !is_fortran && !symbol.is_alias => ArgumentUse::Reads,
            _ if symbol.is_output => ArgumentUse::Sets,
            _ if is_all_seen && sets_first(function, id, is_name) => ArgumentUse::Sets,
            _ if is_all_seen && updates_first(function, id) => ArgumentUse::Updates,
            _ if is_all_seen && is_fortran && only_reads(function, id) => ArgumentUse::Reads,
            _ => ArgumentUse::Unknown,
        }
    }
}

fn is_name(expr: &Expr, id: SymbolId) -> bool {
    expr.symbol() == Some(id)
}

fn is_pointee(expr: &Expr, id: SymbolId) -> bool {
    matches!(&expr.kind, ExprKind::Unary(Operator::Dereference, inner) if is_name(inner, id))
}

/// Whether the first statement that names a parameter always runs, and assigns it a value from elsewhere.
fn sets_first(function: &Function, id: SymbolId, is_target: fn(&Expr, SymbolId) -> bool) -> bool {
    first_assignment(function, id).is_some_and(|(target, is_update)| is_target(target, id) && !is_update)
}

fn updates_first(function: &Function, id: SymbolId) -> bool {
    first_assignment(function, id).is_some_and(|(target, is_update)| is_name(target, id) && is_update)
}

/// The target of the first statement that names a parameter, if that is an assignment which always runs, and
/// whether its value depends on the parameter.
fn first_assignment(function: &Function, id: SymbolId) -> Option<(&Expr, bool)> {
    let decides = |statement: &Statement| {
        let may_leave = matches!(statement.kind, StatementKind::Jump(Jump::Return(_) | Jump::GoTo(..)));
        may_leave || statement.is_opaque() || statement.expressions().iter().any(|expr| expr.mentions(id))
    };
    match &function.body.iter().find(|statement| statement.any(&decides))?.kind {
        StatementKind::Expression(Expr { kind: ExprKind::Assign(operator, target, value), .. }) => {
            Some((target, operator.is_some() || value.mentions(id)))
        }
        _ => None,
    }
}

fn only_reads(function: &Function, id: SymbolId) -> bool {
    let may_change = |expr: &Expr| match &expr.kind {
        ExprKind::Assign(_, target, _) => target.root() == Some(id),
        // What looks like an element may be a call of a function that is not seen.
        ExprKind::Call(_, arguments) | ExprKind::Index(_, arguments) => {
            arguments.iter().any(|it| is_name(it, id))
        }
        ExprKind::Keyword(..) | ExprKind::Associate(..) | ExprKind::Unknown(_) => expr.mentions(id),
        _ => false,
    };
    let names_it = |statement: &Statement| statement.expressions().iter().any(|expr| expr.mentions(id));
    let is_more_than_reading = |statement: &Statement| match &statement.kind {
        StatementKind::Transfer { .. } | StatementKind::Allocate(_) => names_it(statement),
        StatementKind::Construct(_) => true,
        StatementKind::Loop(it) if matches!(&it.header, Header::Do { index, .. } if is_name(index, id)) => {
            true
        }
        _ => {
            statement.is_opaque() || statement.expressions().iter().any(|expr| expr.any(&mut { may_change }))
        }
    };
    function.body.iter().any(|it| it.any(&names_it))
        && !function.body.iter().any(|it| it.any(&is_more_than_reading))
}

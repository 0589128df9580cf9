//! What the statements that declare, allocate and fill an array say of it.

use std::cell::OnceCell;

use accinst_grammars::program::{Expr, ExprKind, Statement, StatementKind, SymbolId};
use rustc_hash::FxHashMap;

use super::Body;

#[derive(Default)]
struct Array<'a> {
    sizes: &'a [Expr],
    allocations: usize,
    is_spelt_out: bool,
}

/// The arrays of one function and of its file's top level, which are looked for when first asked about.
pub(super) struct Arrays<'b, 'a> {
    body: &'b Body<'a>,
    found: OnceCell<FxHashMap<SymbolId, Array<'a>>>,
}

impl<'b, 'a> Arrays<'b, 'a> {
    pub(super) fn of(body: &'b Body<'a>) -> Arrays<'b, 'a> {
        Arrays { body, found: OnceCell::new() }
    }

    /// The size of each dimension as it is written, or none if that is not known.
    pub(super) fn sizes(&self, id: SymbolId) -> &'a [Expr] {
        let symbol = &self.body.program[id];
        if self.body.is_fortran() && !symbol.is_allocatable && !symbol.is_fortran_pointer {
            return symbol.extents();
        }
        self.get(id).filter(|array| array.allocations <= 1).map_or(&[], |array| array.sizes)
    }

    /// `int order[] = {2, 0, 1}`, whose values the author has chosen.
    pub(super) fn is_spelt_out(&self, id: SymbolId) -> bool {
        self.body.program[id].initial().is_some() || self.get(id).is_some_and(|array| array.is_spelt_out)
    }

    fn get(&self, id: SymbolId) -> Option<&Array<'a>> {
        let find = || {
            let mut found = FxHashMap::default();
            let top_level = self.body.program.functions.first().filter(|_| self.body.index > 0);
            for statement in top_level.into_iter().chain([self.body.function]).flat_map(|it| &it.body) {
                statement.visit(&mut |inner| note(inner, &mut found));
            }
            found
        };
        self.found.get_or_init(find).get(&id)
    }
}

fn note<'a>(statement: &'a Statement, found: &mut FxHashMap<SymbolId, Array<'a>>) {
    let is_list = |value: &Expr| matches!(value.kind, ExprKind::List(_));
    match &statement.kind {
        StatementKind::Declare { symbol, sizes, value } if !sizes.is_empty() || value.is_some() => {
            let array = found.entry(*symbol).or_default();
            (array.sizes, array.is_spelt_out) = (sizes, value.as_ref().is_some_and(is_list));
        }
        StatementKind::Allocate(objects) => {
            for object in objects {
                let ExprKind::Index(name, sizes) = &object.kind else { continue };
                let Some(array) = name.symbol().map(|id| found.entry(id).or_default()) else { continue };
                (array.sizes, array.allocations) = (sizes, array.allocations + 1);
            }
        }
        StatementKind::Expression(Expr { kind: ExprKind::Assign(None, target, value), .. }) => {
            if let Some(id) = target.symbol().filter(|_| is_list(value)) {
                found.entry(id).or_default().is_spelt_out = true;
            }
        }
        _ => {}
    }
}

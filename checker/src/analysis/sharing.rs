//! Which copy of a variable a place in the code sees.

use accinst_grammars::Class;
use accinst_grammars::program::{Clause, Header, LocalityKind, Shape, Storage, SymbolId, SymbolKind, Type};
use accinst_grammars::tables::{ClauseName, LeafName};

use super::body::Use;
use super::{Body, NodeId, Site, movement};

/// A copy that a construct makes, or a variable that a region declares.
#[derive(Clone, Copy)]
pub(crate) struct Copy<'a> {
    pub(crate) node: NodeId,
    pub(crate) attribute: Attribute,
    pub(crate) reason: Reason<'a>,
    /// Whether the `target` part of a combined construct makes it, so that the rest share it.
    pub(crate) is_outer: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Attribute {
    Private,
    FirstPrivate,
    LastPrivate,
    Linear,
    Reduction,
}

#[derive(Clone, Copy)]
pub(crate) enum Reason<'a> {
    /// One that names it, or `default`.
    Clause(&'a Clause),
    LoopIndex,
    Declared,
    /// A scalar in a compute construct.
    Scalar,
    /// A task's copy of what the team does not share.
    Unshared,
}

impl Copy<'_> {
    pub(super) fn is_by_clause(&self) -> bool {
        matches!(self.reason, Reason::Clause(_))
    }
}

fn attribute_of(clause: &str) -> Option<Attribute> {
    Some(match clause {
        "private" => Attribute::Private,
        "firstprivate" => Attribute::FirstPrivate,
        "lastprivate" => Attribute::LastPrivate,
        "linear" | "induction" => Attribute::Linear,
        "reduction" | "in_reduction" => Attribute::Reduction,
        _ => return None,
    })
}

impl<'a> Body<'a> {
    /// The innermost copy that `node` sees, or `None` if it sees a variable from outside the function's
    /// regions.
    pub(crate) fn copy_of(&self, node: NodeId, symbol: SymbolId) -> Option<Copy<'a>> {
        let declared =
            self.declarations.get(&symbol).filter(|_| self.program[symbol].storage != Storage::Static);
        // `do concurrent (i = 1:n)` declares its own `i`.
        let is_concurrent_index = |id: NodeId| match self.repeated(id).map(|it| &it.header) {
            Some(Header::Concurrent { indices, .. }) => indices.contains(&symbol),
            _ => false,
        };
        self.around(node).find_map(|id| {
            if declared == Some(&id) || is_concurrent_index(id) {
                let (attribute, reason) = (Attribute::Private, Reason::Declared);
                return Some(Copy { node: id, attribute, reason, is_outer: false });
            }
            let Some(repeated) = self.repeated(id) else { return self.site(id)?.copy(symbol) };
            let attribute = match repeated.locality_of(symbol)?.kind {
                LocalityKind::Local => Attribute::Private,
                LocalityKind::LocalInit => Attribute::FirstPrivate,
                _ => return None,
            };
            Some(Copy { node: id, attribute, reason: Reason::Declared, is_outer: false })
        })
    }

    /// `firstprivate(p[0:n])`, which copies the elements and not just the pointer.
    fn copies_section(&self, copy: &Copy, symbol: SymbolId) -> bool {
        let Reason::Clause(clause) = copy.reason else { return false };
        let mut items = self.list_items(copy.node, symbol).iter();
        items.any(|item| std::ptr::eq(item.clause, clause) && item.expr.symbol().is_none())
    }

    /// The copy that an access reaches. Through a copied pointer, that is the one that the original points
    /// at.
    pub(crate) fn copy_reached(&self, used: &Use) -> Option<Copy<'a>> {
        let mut node = if used.is_result { self.nodes[used.node].parent } else { used.node };
        loop {
            let copy = self.copy_of(node, used.symbol)?;
            let is_through_pointer = self.is_pointer(used.symbol) && used.expr.symbol().is_none();
            if copy.attribute != Attribute::FirstPrivate
                || !is_through_pointer
                || self.copies_section(&copy, used.symbol)
            {
                return Some(copy);
            }
            node = self.nodes[copy.node].parent;
        }
    }

    /// Whether all the threads of the construct at `team` reach one object.
    pub(crate) fn is_shared_in(&self, used: &Use, team: NodeId) -> bool {
        let symbol = &self.program[used.symbol];
        let is_local_alias = symbol.is_alias && symbol.kind == SymbolKind::Unseen;
        !symbol.is_thread_private
            && !is_local_alias
            && self
                .copy_reached(used)
                .is_none_or(|copy| copy.node < team || copy.node == team && copy.is_outer)
    }

    /// Whether only this function's own statements, and procedures that it contains, can change a variable.
    pub(crate) fn is_unshared_local(&self, id: SymbolId) -> bool {
        let symbol = &self.program[id];
        self.is_own_local(id)
            && !symbol.may_be_hidden
            && !symbol.is_in_namelist
            && !self.aliased.contains(&id)
    }

    pub(crate) fn is_plain_scalar(&self, symbol: SymbolId) -> bool {
        let symbol = &self.program[symbol];
        symbol.kind == SymbolKind::Variable
            && symbol.shape == Shape::Scalar
            && !matches!(symbol.element, Type::Record | Type::Character)
            && !symbol.is_alias
            && !symbol.is_allocatable
            && symbol.storage != Storage::Member
    }
}

impl<'a> Site<'_, 'a> {
    pub(crate) fn clauses_naming(self, symbol: SymbolId) -> impl Iterator<Item = &'a Clause> {
        let items = self.body.list_items(self.id, symbol);
        items.chunk_by(|a, b| std::ptr::eq(a.clause, b.clause)).map(|of_clause| of_clause[0].clause)
    }

    /// Whether a data clause here, or in a data region around, names the variable.
    pub(crate) fn sees_mapped(self, symbol: SymbolId) -> bool {
        let maps =
            |site: Site| site.clauses_naming(symbol).any(|clause| movement(site.directive, clause).is_some());
        maps(self)
            || self.is_acc()
                && (self.outer().any(maps) || self.body.unit.declared_on_device.contains(&symbol))
    }

    /// The `i` of its own loop, or in Fortran that of any `do i = 1, n` inside a team, a task or a kernel.
    fn has_own_index(self, symbol: SymbolId) -> bool {
        let (body, directive) = (self.body, self.directive);
        let Some(loops) = body.loops_of.get(&symbol) else { return false };
        let is_acc_work = self.is_acc() && (self.is_compute() || directive.has(LeafName::Loop));
        let owns_all_indices = body.is_fortran()
            && (self.starts_team()
                || directive.has_any(&[LeafName::Task, LeafName::Taskloop])
                || is_acc_work);
        owns_all_indices && body.is_index_in(symbol, self.id)
            || body.nodes[self.id].associated.iter().any(|id| loops.binary_search(id).is_ok())
    }

    fn copy(self, symbol: SymbolId) -> Option<Copy<'a>> {
        let (body, directive) = (self.body, self.directive);
        let copy = |attribute, reason| Some(Copy { node: self.id, attribute, reason, is_outer: false });
        let named =
            self.clauses_naming(symbol).filter_map(|clause| Some((attribute_of(&clause.name)?, clause)));
        if let Some((attribute, clause)) =
            named.min_by_key(|(attribute, _)| *attribute != Attribute::FirstPrivate)
        {
            return copy(attribute, Reason::Clause(clause));
        }
        if self.clauses_naming(symbol).any(|clause| clause.name == ClauseName::Shared) {
            return None;
        }
        let is_task = directive.has_any(&[LeafName::Task, LeafName::Taskloop]);
        if self.has_own_index(symbol) {
            return copy(Attribute::Private, Reason::LoopIndex);
        }
        if body.is_declared_in(symbol, self.id) {
            return None;
        }
        if let Some(clause) = directive.clause(ClauseName::Default).filter(|_| !self.is_acc()) {
            return copy(attribute_of(directive.keyword(ClauseName::Default)?)?, Reason::Clause(clause));
        }
        if is_task && !self.starts_team() {
            let team = self.outer().find(|site| site.starts_team() || site.is_compute());
            let outer = body.copy_of(body.nodes[self.id].parent, symbol);
            let is_unshared = match team {
                Some(team) => outer.is_some_and(|it| it.node > team.id || it.node == team.id && !it.is_outer),
                None => outer.is_some() || body.program[symbol].storage != Storage::Static,
            };
            return copy(Attribute::FirstPrivate, Reason::Unshared).filter(|_| is_unshared);
        }
        let takes_scalars = directive.class() == Some(Class::Compute)
            && !directive.has(LeafName::Kernels)
            && !directive.has_clause(ClauseName::Defaultmap);
        (takes_scalars && body.is_plain_scalar(symbol) && !self.sees_mapped(symbol)).then_some(Copy {
            node: self.id,
            attribute: Attribute::FirstPrivate,
            reason: Reason::Scalar,
            is_outer: !self.is_acc(),
        })
    }
}

//! The values that a thread keeps from one iteration of a shared loop to the next, or takes out of it. What
//! such a loop computes depends on which thread gets which iterations.

use accinst_grammars::Language;
use accinst_grammars::program::{Shape, Storage, SymbolId, Type};
use accinst_grammars::tables::{ClauseName, LeafName};
use rustc_hash::FxHashSet;

use super::body::Use;
use super::liveness::FUNCTION;
use super::{Attribute, EventKind, Mode, NodeId, NodeKind, Site};

impl Site<'_, '_> {
    pub(crate) fn carries_state(self) -> bool {
        let body = self.body;
        let Some(&outermost) = body.nodes[self.id].associated.first() else { return false };
        let changes = body.uses_in(outermost).filter(|used| used.mode.may_write());
        let changed: FxHashSet<(SymbolId, NodeId)> = changes
            .filter_map(|used| Some((used.symbol, self.owner_of(&used).filter(|&owner| owner < outermost)?)))
            .collect();
        changed.into_iter().any(|(id, owner)| self.carries(id, owner, outermost))
    }

    /// The region that gives each thread its own of what is used, if one does.
    fn owner_of(self, used: &Use) -> Option<NodeId> {
        let (body, symbol) = (self.body, &self.program()[used.symbol]);
        let team = body
            .sites_around(self.id)
            .find(|site| site.starts_team() || site.is_compute())
            .map(|site| site.id);
        if let Some(copy) = body.copy_reached(used).filter(|copy| copy.node != FUNCTION) {
            let is_shared = team.is_some_and(|team| copy.node < team || copy.node == team && copy.is_outer);
            return (!is_shared).then_some(copy.node);
        }
        // With no team in this function, each thread has called it, and may have passed a variable of its
        // own.
        let is_argument =
            symbol.storage == Storage::Parameter && !symbol.is_read_only || symbol.storage == Storage::Member;
        let is_local = body.is_own_local(used.symbol)
            && (symbol.storage != Storage::Parameter
                || used.expr.symbol().is_some() && used.mode == Mode::Write);
        let is_whole_scalar = symbol.shape == Shape::Scalar && used.expr.symbol().is_some();
        let has_index =
            used.expr.any(&mut |part| part.symbol().is_some_and(|id| body.loops_of.contains_key(&id)));
        let is_one_place = is_whole_scalar || (used.mode == Mode::Write && !has_index);
        let is_guarded = body
            .sites_around(used.node)
            .any(|site| site.directive.has_any(&[LeafName::Critical, LeafName::Atomic]));
        (team.is_none() && (is_local || is_argument && is_one_place && !is_guarded)).then_some(FUNCTION)
    }

    fn carries(self, id: SymbolId, owner: NodeId, outermost: NodeId) -> bool {
        let body = self.body;
        let attribute =
            body.copy_of(self.id, id).filter(|copy| copy.node != FUNCTION).map(|copy| copy.attribute);
        let is_own = |used: &Use| {
            used.symbol == id
                && !self.is_freed(used)
                && body
                    .copy_of(used.node, id)
                    .is_none_or(|copy| copy.node <= owner || copy.attribute != Attribute::Private)
        };
        let starts_unset = self.starts_unset(id, owner, attribute);
        let in_iteration = |used: &Use| match used.mode {
            _ if !is_own(used) => None,
            // A callee cannot read what has no value at the first iteration.
            Mode::Escape if starts_unset => Some(Mode::Write),
            mode => Some(mode),
        };
        match attribute {
            Some(Attribute::Linear) => return false,
            Some(Attribute::Reduction) => {
                return body.uses_in(outermost).any(|used| is_own(&used) && self.sees_partial_result(&used));
            }
            _ => {}
        }
        let iteration = body.flow(body.iteration_of(outermost), in_iteration);
        // A store to an element after the last read can only be meant for the next iteration.
        let own_uses = || body.uses_in(outermost).filter(|used| is_own(used) && used.mode != Mode::Inquire);
        let is_element_store = |used: Use| used.mode == Mode::Write && !body.is_whole(&used);
        let stores_for_next =
            own_uses().last().is_some_and(is_element_store) && own_uses().any(|used| used.mode == Mode::Read);
        let is_last_private =
            self.clauses_naming(id).any(|it| it.name == ClauseName::Lastprivate && it.modifiers().is_empty());
        let is_read_later = || {
            let later = body.events_after(self.id, owner).into_iter();
            later
                .map(|events| body.flow(events, |used| is_own(used).then_some(used.mode)))
                .any(|it| it.inherited.contains(&id))
        };
        let goes_to_caller = owner == FUNCTION && attribute.is_none() && !body.is_own_local(id);
        let last_may_store_none =
            is_last_private && !iteration.stored.contains(&id) && !body.is_index_in(id, self.id);
        let is_taken_out = || owner < self.id && (goes_to_caller || is_read_later());
        iteration.inherited.contains(&id) || stores_for_next || last_may_store_none || is_taken_out()
    }

    fn is_freed(self, used: &Use) -> bool {
        used.at
            .checked_sub(1)
            .is_some_and(|before| matches!(self.body.events[before].kind, EventKind::Free(_)))
    }

    /// Whether nothing has given the thread's variable a value when the loop starts.
    fn starts_unset(self, id: SymbolId, owner: NodeId, attribute: Option<Attribute>) -> bool {
        let (body, symbol) = (self.body, &self.program()[id]);
        let may_construct_itself =
            matches!(symbol.element, Type::Record | Type::Unknown) && body.program.language != Language::C;
        let is_new = matches!(attribute, Some(Attribute::Private | Attribute::LastPrivate))
            || attribute.is_none() && symbol.storage == Storage::Automatic;
        let mut before = body.uses(body.nodes[owner].events.start..body.nodes[self.id].events.start);
        is_new && !may_construct_itself && !before.any(|used| used.symbol == id && used.mode.may_write())
    }

    /// Whether a reduction's variable is read for anything but its own update, as in `a[i] = sum`.
    fn sees_partial_result(self, used: &Use) -> bool {
        let body = self.body;
        let updates =
            || body.uses_in(self.id).filter(|it| it.symbol == used.symbol && it.mode == Mode::Write);
        let is_in_update =
            updates().any(|it| it.update.is_some_and(|whole| whole.span.contains(&used.expr.span.start)));
        // `if (a[i] > most) most = a[i];` is an update too, unless it stores more.
        let guards_update_alone = updates().any(|update| {
            let is_guard = body
                .conditions(update.node, self.id)
                .next()
                .is_some_and(|it| it.span.contains(&used.expr.span.start));
            let is_arm = matches!(body.nodes[update.node].kind, NodeKind::Arm(_));
            is_guard
                && is_arm
                && body.uses_in(update.node).all(|it| !it.mode.may_write() || it.symbol == used.symbol)
        });
        used.mode == Mode::Read && !is_in_update && !guards_update_alone
    }
}

//! Reads of a private scalar that some path reaches before any store does.

use accinst_grammars::Span;
use accinst_grammars::program::{Expr, SymbolId};
use accinst_grammars::tables::{ClauseName, LeafName};

use super::body::Use;
use super::lost::is_literal;
use super::{Body, EventKind, Mode, NodeId, NodeKind, Site};

/// Each read is weighed against each store, so a variable with more uses in a construct is left alone.
const MOST_USES: usize = 64;
/// How many events after a read are searched for the end of its statement.
const LONGEST_STATEMENT: usize = 64;

/// The region in which a variable starts without a value of its own.
#[derive(Clone, Copy)]
struct Region<'b, 'a> {
    body: &'b Body<'a>,
    id: NodeId,
}

impl Body<'_> {
    /// A read of a variable in a region, with the store before it that may not have run. `is_own` picks the
    /// uses of the one copy that is meant.
    pub(crate) fn read_after_optional_store(
        &self,
        region: NodeId,
        id: SymbolId,
        is_own: impl Fn(&Use) -> bool,
    ) -> Option<(Span, Span)> {
        Region { body: self, id: region }.read_after_optional_store(id, is_own)
    }
}

impl<'a> Region<'_, 'a> {
    fn read_after_optional_store(self, id: SymbolId, is_own: impl Fn(&Use) -> bool) -> Option<(Span, Span)> {
        let body = self.body;
        (body.is_plain_scalar(id) && !body.is_index_in(id, self.id)).then_some(())?;
        let mut uses: Vec<Use> = body.uses_of(id, body.extent(self.id)).take(MOST_USES + 1).collect();
        (uses.len() <= MOST_USES).then_some(())?;
        uses.retain(is_own);
        let stores: Vec<Use> =
            uses.iter().filter(|it| it.mode.may_write() && it.update.is_none()).copied().collect();
        let mut reads = uses.iter().filter(|used| used.mode == Mode::Read);
        let read = reads.find(|read| self.may_miss_all(&stores, read))?;
        Some((read.expr.span.clone(), stores[0].expr.span.clone()))
    }

    fn may_miss_all(self, stores: &[Use<'a>], read: &Use<'a>) -> bool {
        let body = self.body;
        let (earlier, later) = stores.split_at(stores.partition_point(|store| store.at < read.at));
        // A condition may keep the read from the first pass of a loop, in which a later store runs.
        let may_wait_for_later = !later.is_empty() && body.conditions(read.node, self.id).next().is_some();
        let gates: Option<Vec<NodeId>> = earlier.iter().map(|store| self.gate(store, read)).collect();
        let Some(gates) = gates.filter(|gates| !gates.is_empty() && !may_wait_for_later) else {
            return false;
        };
        let is_one_gate = gates.iter().all(|&gate| gate == gates[0]);
        if body.site(gates[0]).is_some() {
            return is_one_gate && self.is_run_by_all(read);
        }
        let choice = body.nodes[gates[0]].parent;
        let last_gate = gates[gates.len() - 1];
        let common = body.around(read.node).find(|&node| body.holds(node, choice)).unwrap_or(self.id);
        if gates.iter().any(|&gate| body.nodes[gate].parent != choice)
            || common == choice
            || self.may_stop_other_paths(choice, &gates, read)
            || self.may_pick_first_pass(last_gate)
            || self.may_be_tested_again(last_gate, common, read)
        {
            return false;
        }
        // The author may know that one of several arms is taken, that a search succeeds, or that one flag
        // implies another.
        let is_always_read = body.conditions(read.node, common).next().is_none();
        let is_plain = is_one_gate && body.nodes[choice].parent == common && is_always_read;
        let has_else =
            matches!(body.nodes[last_gate].kind, NodeKind::Arm([.., it]) if it.condition.is_none());
        is_plain || !has_else && self.is_given_value_just_before(read.symbol)
    }

    /// The outermost region that holds a store and not the read, and that a thread may pass by.
    fn gate(self, store: &Use, read: &Use) -> Option<NodeId> {
        let body = self.body;
        let is_gate = |&node: &NodeId| match body.site(node) {
            Some(site) => is_run_by_one(site) && site.clause(ClauseName::Copyprivate).is_none(),
            None => matches!(body.nodes[node].kind, NodeKind::Arm(_)),
        };
        body.around(store.node).take_while(|&node| !body.holds(node, read.node)).filter(is_gate).last()
    }

    fn is_run_by_all(self, read: &Use) -> bool {
        let mut inner = self.body.sites_around(read.node).take_while(|site| site.id > self.id);
        !inner.any(is_run_by_one) && self.body.conditions(read.node, self.id).next().is_none()
    }

    /// `else call fail()`, or a `continue` before the read.
    fn may_stop_other_paths(self, choice: NodeId, gates: &[NodeId], read: &Use) -> bool {
        let (body, all) = (self.body, self.body.extent(choice));
        let (first, last) = (body.extent(gates[0]), body.extent(gates[gates.len() - 1]));
        let calls = &body.landmarks.calls;
        body.landmarks.jumps.any_in(body.extent(self.id).start..read.at)
            || calls.any_in(all.start..first.start)
            || calls.any_in(last.end..all.end)
    }

    /// `if (k == 0) t = 0;` in a loop over `k`, or `if (key != last) { last = key; t = f(key); }`.
    fn may_pick_first_pass(self, gate: NodeId) -> bool {
        let body = self.body;
        let rest = body.extent(gate).start..body.extent(self.id).end;
        let counts_passes = |id: SymbolId| {
            let is_shared_out =
                |node| body.sites_around(node).any(|site| site.loops().any(|it| it.0 == node));
            let counts =
                |node: &NodeId| body.loops_of.get(&id).is_some_and(|it| it.binary_search(node).is_ok());
            match body.between(gate, self.id).find(counts) {
                Some(node) => !is_shared_out(node),
                None => body.is_plain_scalar(id) && body.changes_of(id, rest.clone()).next().is_some(),
            }
        };
        self.tested_by(gate).into_iter().any(counts_passes)
    }

    /// `if (wet) t = 1; if (wet) x = t;`, `if (c) { t = 1; found = 1; } if (found) x = t;` or `f(wet, t)`.
    fn may_be_tested_again(self, gate: NodeId, common: NodeId, read: &Use) -> bool {
        let (body, tested) = (self.body, self.tested_by(gate));
        let choice = body.extent(body.nodes[gate].parent);
        let is_related = |id: SymbolId| {
            tested.contains(&id) || body.changes_of(id, choice.start..read.at).next().is_some()
        };
        let ends_statement = |&at: &usize| match body.events[at].kind {
            EventKind::Access(access) => access.mode == Mode::Write,
            _ => true,
        };
        let limit = body.events.len().min(read.at + LONGEST_STATEMENT);
        let until_end = choice.end..(read.at..limit).find(ends_statement).unwrap_or(limit);
        let is_flag_used = |&id: &SymbolId| {
            let is_own_index = body.copy_of(self.id, id).is_some_and(|it| body.is_index_in(id, it.node));
            let is_index = body.is_index_in(id, self.id) || body.site(self.id).is_none() && is_own_index;
            let is_flag = body.is_plain_scalar(id) && !is_index;
            is_flag && body.uses_of(id, until_end.clone()).next().is_some()
        };
        let mut own_tests = body.conditions(read.node, common);
        own_tests.any(|test| test.any(&mut |part| part.symbol().is_some_and(is_related)))
            || tested.iter().any(is_flag_used)
    }

    /// The names in the conditions that lead into one arm of a choice.
    fn tested_by(self, arm: NodeId) -> Vec<SymbolId> {
        let mut names = Vec::new();
        let mut note = |part: &Expr| {
            names.extend(part.symbol());
            false
        };
        self.body.conditions(arm, arm - 1).for_each(|test| _ = test.any(&mut note));
        names
    }

    /// `used = n;` with no read before the construct, so that it can only be meant for the copies. A
    /// declaration's `= 0` is a habit, and says nothing.
    fn is_given_value_just_before(self, id: SymbolId) -> bool {
        let body = self.body;
        let earlier: Vec<Use> = body.uses_of(id, 0..body.extent(self.id).start).take(MOST_USES + 1).collect();
        let is_meant = |last: &Use| {
            let is_habit = last.expr.root().is_none() && last.value.is_some_and(is_literal);
            last.mode == Mode::Write && !is_habit && body.holds(last.node, self.id)
        };
        earlier.len() <= MOST_USES && earlier.last().is_some_and(is_meant)
    }
}

fn is_run_by_one(site: Site) -> bool {
    site.directive.has_any(&[LeafName::Single, LeafName::Master, LeafName::Masked])
}

//! The order that `depend` clauses put on sibling tasks.

use accinst_grammars::program::{Expr, SymbolKind};
use accinst_grammars::tables::{ClauseName, LeafName};

use crate::analysis::body::Use;
use crate::analysis::{Body, NodeId, Site};

/// A chain of dependences is followed past this many constructs, and through this many items. A longer one
/// is taken to order the tasks.
const LONGEST_CHAIN: usize = 32;

/// One item of a `depend` clause.
#[derive(Clone, Copy)]
struct Dependence<'a> {
    /// `None` where it may be any storage, as with a `depobj`.
    storage: Option<&'a Expr>,
    is_input: bool,
}

/// The task whose code `node` is, or `None` for the implicit task.
pub(super) fn owner(body: &Body, node: NodeId) -> Option<NodeId> {
    body.sites_around(node).find(|site| site.directive.is(LeafName::Task)).map(|site| site.id)
}

/// The task that makes a construct.
pub(super) fn creator(site: Site) -> Option<NodeId> {
    owner(site.body, site.body.nodes[site.id].parent)
}

/// Whether dependences may put a later access after a task, directly or through other tasks.
pub(super) fn may_order(task: Site, later: &Use) -> bool {
    let body = task.body;
    let mut around_either = body.sites_around(task.id).chain(body.sites_around(later.node));
    if around_either.any(|site| site.directive.has_clause(ClauseName::Transparent)) {
        return true;
    }
    let mut chain = dependences(task);
    if chain.is_empty() {
        return false;
    }
    let follows = |site: Site, chain: &[Dependence]| {
        let conflicts = |&one: &Dependence| chain.iter().any(|&other| may_conflict(body, one, other));
        creator(site) == creator(task) && dependences(site).iter().any(conflicts)
    };
    // Most tasks follow directly, which spares the walk.
    if chain.len() > LONGEST_CHAIN || body.sites_around(later.node).any(|site| follows(site, &chain)) {
        return true;
    }
    let after = &body.constructs[body.constructs.partition_point(|&id| id < body.nodes[task.id].end)..];
    let between = after.iter().take_while(|&&id| body.extent(id).start < later.at);
    for (count, site) in between.filter_map(|&id| body.site(id)).enumerate() {
        if count >= LONGEST_CHAIN || chain.len() > LONGEST_CHAIN {
            return true;
        }
        if follows(site, &chain) {
            if body.holds(site.id, later.node) || may_hold_up_creator(site) {
                return true;
            }
            chain.extend(dependences(site));
        }
    }
    false
}

/// `taskwait depend(in: x)` and `task if(0) depend(in: x)`.
fn may_hold_up_creator(site: Site) -> bool {
    !site.directive.is(LeafName::Task) || site.directive.has_clause(ClauseName::If)
}

fn dependences<'a>(site: Site<'_, 'a>) -> Vec<Dependence<'a>> {
    let mut found = Vec::new();
    for clause in site.directive.clauses.iter().filter(|clause| clause.name == ClauseName::Depend) {
        let (is_input, is_object) = (clause.has_modifier("in"), clause.has_modifier("depobj"));
        found.extend(clause.items().iter().map(|item| {
            let is_plain = !is_object && item.word != "omp_all_memory";
            Dependence { storage: item.expr.as_ref().filter(|_| is_plain), is_input }
        }));
    }
    found
}

fn may_conflict(body: &Body, one: Dependence, other: Dependence) -> bool {
    // `p[0]`, a reference or a macro may stand for what another name does.
    let may_have_other_name = |expr: &Expr| {
        expr.root().is_none_or(|id| {
            let symbol = &body.program[id];
            let is_pointee = body.is_pointer(id) && expr.symbol().is_none();
            is_pointee || symbol.is_alias || symbol.kind != SymbolKind::Variable
        })
    };
    let may_be_same =
        |(a, b): (&Expr, &Expr)| a.root() == b.root() || may_have_other_name(a) || may_have_other_name(b);
    !(one.is_input && other.is_input) && one.storage.zip(other.storage).is_none_or(may_be_same)
}

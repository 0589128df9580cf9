//! Which threads of a team run a place in its region.

use accinst_grammars::program::{Expr, ExprKind, Header, Operator};
use accinst_grammars::tables::{ClauseName, LeafName};

use super::team::Team;
use crate::analysis::affine::Frame;
use crate::analysis::facts::Fact;
use crate::analysis::{NodeId, NodeKind};

pub(super) const WORKSHARING: &[&str] = &["for", "do", "loop", "sections", "single", "workshare", "scope"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Runner {
    All,
    /// The thread of this number, as under `masked` or `if (me == 0)`.
    Thread(i64),
    /// As under `if (me != 0)`.
    AllBut(i64),
    /// Those that the worksharing construct at this node picks, for its section of this number.
    Shared(NodeId, usize),
}

impl Runner {
    /// Whether the two may well be one thread.
    pub(super) fn may_be(self, other: Runner) -> bool {
        match (self, other) {
            (Runner::AllBut(a), Runner::Thread(b)) | (Runner::Thread(b), Runner::AllBut(a)) => a != b,
            (Runner::AllBut(_), Runner::AllBut(_)) => true,
            _ => self == other,
        }
    }
}

impl Frame<'_, '_> {
    /// `omp_get_thread_num()`, or a thread's own variable that holds nothing else.
    pub(super) fn is_thread_number(&self, expr: &Expr, node: NodeId) -> bool {
        let body = self.body;
        let is_own = |&id: &_| body.copy_of(node, id).is_some_and(|copy| copy.node >= self.region);
        let value = expr.symbol().filter(is_own).and_then(|id| self.definition(id)).unwrap_or(expr);
        let ExprKind::Call(callee, _) = &value.kind else { return false };
        callee.symbol().is_some_and(|id| body.program[id].name == "omp_get_thread_num")
    }
}

impl Team<'_, '_> {
    /// `None` when a condition, a task or a nested team makes it hard to say.
    pub(super) fn runner(&self, node: NodeId) -> Option<Runner> {
        self.runner_if(node, |id| self.frame.range(id).is_some())
    }

    /// Whether all threads come here, if only for their own part of a loop such as `for (i = lo; i < hi;
    /// i++)`.
    pub(super) fn is_reached_by_all(&self, node: NodeId) -> bool {
        self.runner_if(node, |_| true) == Some(Runner::All)
    }

    /// `is_for_all` says whether every thread runs a counted loop.
    fn runner_if(&self, node: NodeId, is_for_all: impl Fn(NodeId) -> bool) -> Option<Runner> {
        let body = self.site.body;
        let mut runner = Runner::All;
        for id in body.around(node).take_while(|&id| id >= self.site.id) {
            match body.nodes[id].kind {
                NodeKind::Construct(construct) => match construct.directive.last() {
                    "sections" => runner = Runner::Shared(id, 0),
                    _ if id == self.site.id => {}
                    "critical" | "atomic" | "ordered" | "taskgroup" => {}
                    "simd" if construct.directive.is(LeafName::Simd) => {}
                    "master" | "masked"
                        if !construct.directive.has_clause(ClauseName::Filter)
                            && construct.directive.leaves.len() == 1 =>
                    {
                        runner = Runner::Thread(0)
                    }
                    _ if construct.directive.first() == "distribute" => runner = Runner::Shared(id, 0),
                    _ if WORKSHARING.contains(&construct.directive.first())
                        && !construct.directive.is(LeafName::Scope) =>
                    {
                        runner = Runner::Shared(id, 0)
                    }
                    _ => return None,
                },
                NodeKind::Loop(repeated) if runner == Runner::All && !self.is_shared_out(id) => {
                    match repeated.header {
                        Header::For { .. } | Header::Do { .. } if is_for_all(id) => {}
                        _ => return None,
                    }
                }
                _ => {}
            }
        }
        if runner == Runner::All {
            return self.picked_by_tests(node);
        }
        let outermost = body.sites_around(node).take_while(|site| site.id > self.site.id).last();
        let is_for_all = body
            .conditions(outermost.map_or(node, |site| site.id), self.site.id)
            .all(|it| self.frame.is_fixed(it, node));
        (is_for_all || self.site.directive.has(LeafName::Sections)).then_some(runner)
    }

    /// Whether a region lies in a construct that picks its threads.
    fn is_shared_out(&self, node: NodeId) -> bool {
        let mut around = self.site.body.sites_around(node).take_while(|site| site.id >= self.site.id);
        around.any(|site| {
            site.directive.has_any(WORKSHARING)
                || site.directive.has_any(&[LeafName::Master, LeafName::Masked, LeafName::Distribute])
        })
    }

    /// The threads that pass a test such as `me == 0`.
    fn picked_by(&self, fact: Fact, node: NodeId) -> Option<Runner> {
        let (left, operator, right) = fact.comparison()?;
        let is_me = self.site.directive.has(LeafName::Parallel) && self.frame.is_thread_number(left, node);
        match (operator, self.site.program().constant(right).filter(|_| is_me)?) {
            (Operator::Equal, number) => Some(Runner::Thread(number)),
            (Operator::NotEqual, number) | (Operator::Greater, number @ 0) => Some(Runner::AllBut(number)),
            _ => None,
        }
    }

    /// The threads that pass the tests around `node`, if each is fixed or asks for the thread's number.
    fn picked_by_tests(&self, node: NodeId) -> Option<Runner> {
        let mut runner = Runner::All;
        for fact in self.site.body.facts(node, self.site.id) {
            if !self.frame.is_fixed(fact.test, node) {
                runner = match (runner, self.picked_by(fact, node)?) {
                    (Runner::All, picked) | (Runner::AllBut(_), picked @ Runner::Thread(_)) => picked,
                    (Runner::Thread(_), Runner::AllBut(_)) => runner,
                    _ => return None,
                };
            }
        }
        Some(runner)
    }

    /// `if (a[i] > 0)` around `node`, as opposed to `if (n > 0)` and `if (me == 0)`.
    pub(super) fn is_chosen_by_data(&self, node: NodeId) -> bool {
        self.picked_by_tests(node).is_none()
    }
}

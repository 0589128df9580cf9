//! Chooses a few consistent sets of `#if` branches that together reach everything of interest.

use std::collections::{BTreeSet, HashMap};

use super::condition::{Assignment, Condition};
use super::{BranchId, Conditionals};
use crate::Model;

/// Things that some configuration must have at once.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Goal {
    pub(crate) branches: [BranchId; 2],
    /// The model that must be switched on.
    pub(crate) model: Option<Model>,
    /// An `#if` expression that must hold.
    pub(crate) condition: Option<String>,
}

/// One way to preprocess the file.
pub(crate) struct Configuration<'a> {
    conditionals: &'a Conditionals,
    assignment: Assignment,
    taken: Vec<bool>,
    enabled: [bool; 2],
}

impl Configuration<'_> {
    pub(crate) fn is_active(&self, offset: usize) -> bool {
        self.taken.len() == 1 || self.taken[self.conditionals.branch_at(offset)]
    }

    /// Whether it takes the text around a branch, and not the branch.
    pub(crate) fn skips(&self, branch: BranchId) -> bool {
        !self.taken[branch] && self.taken[self.conditionals.branches[branch].parent]
    }

    pub(crate) fn enables(&self, model: Model) -> bool {
        self.enabled[model as usize]
    }

    pub(crate) fn satisfies(&self, expression: &str) -> bool {
        self.assignment.holds(&Condition::parse(expression, &HashMap::new()))
    }

    fn reaches(&self, goal: &Goal) -> bool {
        goal.branches.iter().all(|&branch| self.taken[branch])
            && goal.model.is_none_or(|model| self.enables(model))
            && goal.condition.as_deref().is_none_or(|expression| self.satisfies(expression))
    }
}

pub(crate) struct Planner<'a> {
    conditionals: &'a Conditionals,
    settled: Assignment,
    pending: BTreeSet<Goal>,
    seen: BTreeSet<Goal>,
}

impl<'a> Planner<'a> {
    /// `settled` holds the tests whose values are known.
    pub(crate) fn new(conditionals: &'a Conditionals, settled: Assignment) -> Planner<'a> {
        Planner { conditionals, settled, pending: BTreeSet::new(), seen: BTreeSet::new() }
    }

    /// Asks for a goal, unless one of the configurations in `done` has reached it already.
    pub(crate) fn want(&mut self, goal: Goal, done: &[Configuration]) {
        let [one, other] = goal.branches;
        let is_open = !done.iter().any(|configuration| configuration.reaches(&goal))
            && !self.conditionals.exclude_each_other(one, other);
        if is_open && self.seen.insert(goal.clone()) {
            self.pending.insert(goal);
        }
    }

    /// Whether some build with the model takes a branch.
    pub(crate) fn can_reach(&self, branch: BranchId, model: Model) -> bool {
        let feature = Condition::defined(model.feature_macro());
        self.settled
            .clone()
            .require(self.conditionals.requirements(branch).chain([(&feature, true)]).collect())
    }

    /// A configuration that reaches as many pending goals as fit together. Goals that none reaches are
    /// dropped.
    pub(crate) fn next(&mut self) -> Option<Configuration<'a>> {
        let features = Model::ALL.map(|model| Condition::defined(model.feature_macro()));
        let mut assignment = self.settled.clone();
        let mut reached_any = false;
        // The arm that is taken of each group, which rules out the others of a long `#elif` chain at a
        // glance.
        let mut chosen: HashMap<usize, BranchId> = HashMap::new();
        self.pending.retain(|goal| {
            let tree = self.conditionals;
            let arms = || {
                goal.branches
                    .iter()
                    .flat_map(|&id| tree.ancestry(id))
                    .map(|id| (tree.branches[id].group.start, id))
            };
            if arms().any(|(group, id)| chosen.get(&group).is_some_and(|&other| other != id)) {
                return true;
            }
            let extra =
                goal.condition.as_deref().map(|expression| Condition::parse(expression, &HashMap::new()));
            let mut wanted: Vec<_> =
                goal.branches.iter().flat_map(|&id| self.conditionals.requirements(id)).collect();
            wanted.extend(
                goal.model
                    .map(|model| &features[model as usize])
                    .into_iter()
                    .chain(&extra)
                    .map(|it| (it, true)),
            );
            let reached = assignment.require(wanted);
            reached_any |= reached;
            chosen.extend(arms().filter(|_| reached));
            !reached && reached_any
        });
        let enabled = features.map(|feature| assignment.require(vec![(&feature, true)]));
        let taken = self.conditionals.taken(&assignment);
        reached_any.then_some(Configuration { conditionals: self.conditionals, assignment, taken, enabled })
    }
}

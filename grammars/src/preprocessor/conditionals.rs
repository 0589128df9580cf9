//! The tree of a file's `#if` groups and their branches.

use std::collections::HashMap;

use super::condition::{Assignment, Condition};
use super::{Command, CommandLine};
use crate::{Span, words};

pub(crate) type BranchId = usize;

/// The text outside every `#if`.
pub(crate) const TOP: BranchId = 0;

#[derive(Debug)]
pub(crate) struct Branch {
    pub(crate) parent: BranchId,
    /// The text between its two preprocessor lines. It is empty for the `#else` that a group lacks.
    pub(crate) span: Span,
    /// From the group's `#if` to past its `#endif`.
    pub(crate) group: Span,
    /// The branch before it in its group.
    previous: Option<BranchId>,
    test: Condition,
    text: String,
    /// Whether it holds an `#error`, so that no build takes it.
    fails: bool,
}

#[derive(Debug)]
pub(crate) struct Conditionals {
    pub(crate) branches: Vec<Branch>,
    /// The offsets at which the innermost branch changes.
    changes: Vec<(usize, BranchId)>,
    /// Where each macro is last defined or undefined.
    last_change: HashMap<String, usize>,
}

impl Conditionals {
    pub(crate) fn new(commands: &[CommandLine], length: usize) -> Conditionals {
        let mut tree =
            Conditionals { branches: Vec::new(), changes: Vec::new(), last_change: HashMap::new() };
        let mut revisions: HashMap<String, usize> = HashMap::new();
        let mut current = tree.open(TOP, None, "1", &(0..0), &revisions);
        for CommandLine { span, command } in commands {
            let parent = tree.branches[current].parent;
            match command {
                Command::If(text) => current = tree.open(current, None, text, span, &revisions),
                Command::Elif(text) if current != TOP => {
                    current = tree.open(parent, Some(current), text, span, &revisions)
                }
                Command::Else if current != TOP => {
                    current = tree.open(parent, Some(current), "1", span, &revisions)
                }
                Command::Endif if current != TOP => {
                    tree.close(current, span);
                    current = parent;
                }
                Command::Error => tree.branches[current].fails = current != TOP,
                Command::Define(super::Definition { name, .. }) | Command::Undefine(name) => {
                    *revisions.entry(name.clone()).or_default() += 1;
                    tree.last_change.insert(name.clone(), span.start);
                }
                _ => {}
            }
        }
        while current != TOP {
            tree.close(current, &(length..length));
            current = tree.branches[current].parent;
        }
        tree
    }

    fn open(
        &mut self,
        parent: BranchId,
        previous: Option<BranchId>,
        text: &str,
        line: &Span,
        revisions: &HashMap<String, usize>,
    ) -> BranchId {
        if let Some(previous) = previous {
            self.branches[previous].span.end = line.start;
        }
        let group = previous.map_or(line.start, |previous| self.branches[previous].group.start)..usize::MAX;
        let (test, text) = (Condition::parse(text, revisions), text.to_owned());
        self.changes.push((line.end, self.branches.len()));
        self.branches.push(Branch {
            parent,
            span: line.end..usize::MAX,
            group,
            previous,
            test,
            text,
            fails: false,
        });
        self.branches.len() - 1
    }

    fn close(&mut self, last: BranchId, line: &Span) {
        let parent = self.branches[last].parent;
        let otherwise = self.open(parent, Some(last), "1", &(line.start..line.start), &HashMap::new());
        self.changes.pop();
        self.branches[otherwise].span.end = line.start;
        let mut next = Some(otherwise);
        while let Some(branch) = next {
            self.branches[branch].group.end = line.end;
            next = self.branches[branch].previous;
        }
        self.changes.push((line.end, parent));
    }

    pub(crate) fn branch_at(&self, offset: usize) -> BranchId {
        self.changes[self.changes.partition_point(|&(from, _)| from <= offset) - 1].1
    }

    /// `branch` and the branches around it, from the inside out and without [`TOP`].
    pub(crate) fn ancestry(&self, branch: BranchId) -> impl Iterator<Item = BranchId> {
        std::iter::successors(Some(branch), |&id| Some(self.branches[id].parent)).take_while(|&id| id != TOP)
    }

    /// Whether `outer` is compiled whenever `inner` is, because it holds it.
    pub(crate) fn encloses(&self, outer: BranchId, inner: BranchId) -> bool {
        outer == TOP || self.ancestry(inner).any(|id| id == outer)
    }

    /// Whether two branches are never compiled together, because they lie in different arms of one group.
    pub(crate) fn exclude_each_other(&self, one: BranchId, other: BranchId) -> bool {
        self.ancestry(one)
            .any(|a| self.ancestry(other).any(|b| a != b && self.branches[a].group == self.branches[b].group))
    }

    /// The tests on the way to `branch`, each with the value that leads there.
    fn tests(&self, branch: BranchId) -> impl Iterator<Item = (&Branch, bool)> {
        self.ancestry(branch).flat_map(move |taken| {
            let arms = std::iter::successors(Some(taken), |&id| self.branches[id].previous);
            arms.map(move |id| (&self.branches[id], id == taken))
        })
    }

    pub(super) fn requirements(&self, branch: BranchId) -> impl Iterator<Item = (&Condition, bool)> {
        const IMPOSSIBLE: &Condition = &Condition::Constant(false);
        self.tests(branch)
            .map(|(arm, taken)| (if taken && arm.fails { IMPOSSIBLE } else { &arm.test }, taken))
    }

    /// Whether a test on the way to `branch` mentions a macro.
    pub(super) fn depends_on(&self, branch: BranchId, name: &[u8]) -> bool {
        self.tests(branch).any(|(arm, _)| words(arm.text.as_bytes()).any(|word| word == name))
    }

    /// An `#if` expression that is true later on if `branch` was taken, or `None` if it always is. Tests of
    /// macros that the file goes on to change, such as include guards, are left out.
    pub(crate) fn expression(&self, branch: BranchId) -> Option<String> {
        let changes_later = |arm: &Branch| {
            words(arm.text.as_bytes())
                .filter_map(|word| self.last_change.get(str::from_utf8(word).ok()?))
                .any(|&at| at > arm.group.start)
        };
        let parts: Vec<String> = self
            .tests(branch)
            .filter(|(arm, _)| arm.text != "1" && !changes_later(arm))
            .map(|(arm, taken)| format!("{}({})", if taken { "" } else { "!" }, arm.text))
            .collect();
        (!parts.is_empty()).then(|| parts.join(" && "))
    }

    /// Each test that is not looked into, with the offset of its group.
    pub(crate) fn atoms(&self) -> impl Iterator<Item = (usize, &str)> {
        self.branches
            .iter()
            .flat_map(|branch| branch.test.atoms().into_iter().map(|atom| (branch.group.start, atom)))
    }

    pub(crate) fn taken_by_default(&self) -> Vec<bool> {
        self.taken(&Assignment::default())
    }

    /// Which branches a compiler would take.
    pub(super) fn taken(&self, assignment: &Assignment) -> Vec<bool> {
        let mut taken = vec![true; self.branches.len()];
        let mut settled = vec![false; self.branches.len()];
        for (id, branch) in self.branches.iter().enumerate().skip(1) {
            let earlier = branch.previous.is_some_and(|previous| settled[previous]);
            taken[id] = taken[branch.parent] && !earlier && !branch.fails && assignment.holds(&branch.test);
            settled[id] = earlier || taken[id];
        }
        taken
    }
}

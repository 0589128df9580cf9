//! Reads a file in as many configurations as it takes to see every directive, and every way that one can end.

use super::Outline;
use super::merge::Merger;
use crate::pass::Found;
use crate::preprocessor::{Assignment, BranchId, Conditionals, Configuration, Goal, Macros, Planner, TOP};
use crate::{Language, Refusal, Source, c, fortran};

/// Real files need fewer than ten. The limit keeps time linear in the size of the file.
const MOST_CONFIGURATIONS: usize = 128;
const DEEPEST_CONDITIONAL: usize = 128;

pub(crate) fn build(source: &Source, macros: &Macros) -> Result<Outline, Refusal> {
    let tree = &source.conditionals;
    if (0..tree.branches.len()).any(|branch| tree.ancestry(branch).nth(DEEPEST_CONDITIONAL).is_some()) {
        return Err(Refusal::TooIntricate);
    }
    let language = source.dialect().language;
    let mut planner = Planner::new(tree, Assignment::default());
    planner.want(Goal { branches: [TOP; 2], model: None, condition: None }, &[]);
    let sites = match language {
        Language::Fortran(form) => fortran::sites(source, form, macros),
        Language::C | Language::Cpp => c::sites(source, macros),
    };
    for (offset, model, name) in sites {
        let alternatives = name.map(|name| macros.alternatives(name)).unwrap_or_default();
        for condition in alternatives.into_iter().map(|it| Some(it.to_owned())).chain([None]) {
            planner.want(Goal { branches: [tree.branch_at(offset), TOP], model, condition }, &[]);
        }
    }

    let mut merged = Merger::default();
    let mut done: Vec<Configuration> = Vec::new();
    while let Some(configuration) = planner.next() {
        if done.len() == MOST_CONFIGURATIONS {
            return Err(Refusal::TooIntricate);
        }
        let pass = match language {
            Language::Fortran(form) => fortran::pass(source, form, macros, &configuration)?,
            Language::C | Language::Cpp => c::pass(source, macros, &configuration)?,
        };
        done.push(configuration);
        for found in &pass.found {
            let own = tree.branch_at(found.directive.span.start);
            for other in branches_that_may_move_the_end(tree, found) {
                let (model, condition) = (Some(found.directive.model), found.condition.clone());
                planner.want(Goal { branches: [own, other], model, condition }, &done);
            }
        }
        merged.add(pass);
    }
    Ok(merged.finish(tree))
}

fn branches_that_may_move_the_end(tree: &Conditionals, found: &Found) -> impl Iterator<Item = BranchId> {
    let reach = found
        .shape
        .as_ref()
        .ok()
        .filter(|shape| shape.in_macro.is_none())
        .map_or(found.limit, |shape| shape.end.to);
    let first = tree.branches.partition_point(|branch| branch.span.start <= found.directive.span.start);
    let within = (first..tree.branches.len()).take_while(move |&id| tree.branches[id].span.start <= reach);
    // The group that holds the end goes on past it.
    let last_group = tree.ancestry(tree.branch_at(reach)).map(|id| tree.branches[id].group.clone());
    let beyond = last_group.filter(|group| group.start > found.directive.span.start).last().unwrap_or(0..0);
    within
        .chain((first..tree.branches.len()).take_while(move |&id| tree.branches[id].span.start < beyond.end))
}

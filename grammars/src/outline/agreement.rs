//! Finds places for statements that are right in every configuration.

use super::sighting::{Gap, Shape};
use crate::preprocessor::{BranchId, Conditionals};
use crate::{Extent, Obstacle};

pub(super) fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<std::collections::BTreeSet<T>>().into_iter().collect()
}

/// The extent that is right in every configuration.
pub(super) fn agree(
    tree: &Conditionals,
    home: BranchId,
    shapes: &[Result<Shape, Obstacle>],
) -> Result<Extent, Obstacle> {
    // The original does not compile in a configuration with one of these faults, so no build uses it.
    let is_invalid =
        |it: &Obstacle| matches!(it, Obstacle::MissingEnd | Obstacle::NoLoop | Obstacle::NoStatement);
    let obstacles = || shapes.iter().filter_map(|shape| shape.as_ref().err().copied());
    let valid: Vec<&Shape> = shapes.iter().flatten().collect();
    if let Some(obstacle) = obstacles().find(|it| valid.is_empty() || !is_invalid(it)) {
        return Err(obstacle);
    }
    let in_macro = valid.iter().find_map(|shape| shape.in_macro.clone());
    if in_macro.is_some() && valid.iter().any(|shape| *shape != valid[0]) {
        return Err(Obstacle::InsideMacro);
    }
    let gaps = |gap: fn(&Shape) -> Gap| distinct(valid.iter().map(|shape| gap(shape)));
    let places = |gap: fn(&Shape) -> Gap| match in_macro {
        Some(_) => Some(vec![gap(valid[0]).from]),
        None => common_places(tree, home, &gaps(gap)),
    };
    let end = places(|shape| shape.end)
        .or_else(|| ordered_places(tree, home, &gaps(|shape| shape.end)))
        .ok_or(Obstacle::AmbiguousEnd)?;
    Ok(Extent {
        head: places(|shape| shape.head).ok_or(Obstacle::AmbiguousEnd)?,
        tail: places(|shape| shape.tail).unwrap_or_default(),
        end,
        next_iterations: distinct(valid.iter().flat_map(|shape| shape.next_iterations.iter().copied())),
        is_block_construct: valid.iter().any(|shape| shape.is_block_construct),
        resists_block: valid.iter().any(|shape| shape.resists_block),
        in_macro,
    })
}

/// The ends of the `#if` groups around an offset that the directive is outside of, from the inside out.
fn group_ends(tree: &Conditionals, home: BranchId, offset: usize) -> impl Iterator<Item = usize> {
    let foreign =
        tree.ancestry(tree.branch_at(offset)).take_while(move |&branch| !tree.encloses(branch, home));
    foreign.map(|branch| tree.branches[branch].group.end)
}

fn are_apart(tree: &Conditionals, a: usize, b: usize) -> bool {
    a == b || tree.exclude_each_other(tree.branch_at(a), tree.branch_at(b))
}

/// Offsets of which exactly one is compiled, inside the gap, in each configuration.
fn common_places(tree: &Conditionals, home: BranchId, gaps: &[Gap]) -> Option<Vec<usize>> {
    let lifted = |gap: &Gap| {
        group_ends(tree, home, gap.from).take_while(|&end| end <= gap.to).last().unwrap_or(gap.from)
    };
    let latest = gaps.iter().map(lifted).max()?;
    if gaps.iter().all(|gap| latest <= gap.to) && tree.encloses(tree.branch_at(latest), home) {
        return Some(vec![latest]);
    }
    let choices = [distinct(gaps.iter().map(lifted)), distinct(gaps.iter().map(|gap| gap.from))];
    choices.into_iter().find(|places| places.iter().all(|&a| places.iter().all(|&b| are_apart(tree, a, b))))
}

/// Offsets of which the first that is compiled is inside the gap, in each configuration. A gap that spans the
/// branch of another takes its place after that branch's group.
fn ordered_places(tree: &Conditionals, home: BranchId, gaps: &[Gap]) -> Option<Vec<usize>> {
    let place = |gap: &Gap| {
        let spanned = gaps.iter().filter(|other| gap.from < other.from && other.from <= gap.to);
        spanned.filter_map(|other| group_ends(tree, home, other.from).last()).max().unwrap_or(gap.from)
    };
    let places = distinct(gaps.iter().map(place));
    let is_served = |gap: &Gap| {
        let own = place(gap);
        own <= gap.to
            && places
                .iter()
                .take_while(|&&other| other < own)
                .all(|&other| other >= gap.from || are_apart(tree, other, own))
    };
    gaps.iter().all(is_served).then_some(places)
}

//! Races between a task and what runs before anything waits for it.

use std::ops::Range;

use accinst_grammars::program::FunctionKind;
use accinst_grammars::tables::{ClauseName, LeafName};
use rustc_hash::FxHashMap;

use super::depend::{creator, may_order, owner};
use super::{MOST_USES, Protection, is_seen_access};
use crate::analysis::affine::Frame;
use crate::analysis::body::Use;
use crate::analysis::dependence::subscripts;
use crate::analysis::{Body, EventKind, Mode, NodeId, Race, RaceKind, Site};

/// All that `may_wait` asks of a task, for the events outside it: a construct around it, and whether
/// the code there is what creates it.
type Context = (NodeId, bool);

/// What the searches for a wait have found, since a task's siblings would find the same.
#[derive(Default)]
pub(super) struct Waits {
    /// The latest stretch that holds no wait. It ends at one, or with the construct.
    free: FxHashMap<Context, Range<usize>>,
    in_loops: FxHashMap<(NodeId, Context), bool>,
}

fn context(task: Site, outer: NodeId) -> Context {
    (outer, owner(task.body, outer) == creator(task))
}

impl Waits {
    /// The first event after a task that may wait for it.
    fn first_after(&mut self, task: Site) -> usize {
        let body = task.body;
        let mut from = body.extent(task.id).end;
        for outer in body.sites_around(task.id).skip(1).map(|site| site.id).chain([0]) {
            let end = body.extent(outer).end;
            let free = self.free.entry(context(task, outer)).or_default();
            if !(free.start..=free.end).contains(&from) {
                *free = from..(from..end).find(|&at| may_wait(task, at)).unwrap_or(end);
            }
            from = free.end;
            if from < end {
                break;
            }
        }
        from
    }

    /// Whether anything in a loop around a task may wait for it.
    fn is_any_in(&mut self, repeated: NodeId, task: Site) -> bool {
        let body = task.body;
        let outer = body.sites_around(task.id).nth(1).map_or(0, |site| site.id);
        let (all, own) = (body.extent(repeated), body.extent(task.id));
        let search = || (all.start..own.start).chain(own.end..all.end).any(|at| may_wait(task, at));
        *self.in_loops.entry((repeated, context(task, outer))).or_insert_with(search)
    }
}

pub(super) fn find<'a>(task: Site<'_, 'a>, waits: &mut Waits, races: &mut Vec<Race<'a>>) {
    let body = task.body;
    let team = task.outer().find(|site| site.starts_team());
    let is_in_main_alone = team.is_none() && body.function.kind == FunctionKind::Main;
    let may_be_included = task.outer().any(|site| site.directive.has_clause(ClauseName::Final));
    if !task.directive.is(LeafName::Task)
        || task.is_single_threaded()
        || team.is_some_and(Site::is_single_threaded)
        || is_in_main_alone
        || may_be_included
    {
        return;
    }
    let region = team.map_or(0, |team| team.id);
    let frame = Frame::new(body, region);
    let is_open = |used: &Use<'a>| {
        // A lock belongs to the task that takes it.
        let holder = owner(body, used.node).unwrap_or(region).max(region);
        is_seen_access(body, used)
            && body.protection(used.node, used.at, holder) == Protection::None
            && subscripts(used.expr).iter().all(|it| frame.is_fixed(it, used.node))
            && !may_point_anywhere(body, used)
    };
    let unordered = body.extent(task.id).end..waits.first_after(task);
    let own: Vec<Use> = body
        .uses_in(task.id)
        .filter(|it| is_open(it) && body.is_shared_in(it, task.id))
        .take(MOST_USES)
        .collect();
    let race = |used: &Use, other: Option<&Use>| {
        let (span, other) = (used.expr.span.clone(), other.map(|it| it.expr.span.clone()));
        Race {
            kind: RaceKind::Tasks,
            symbol: used.symbol,
            span,
            other,
            is_whole: false,
            construct: task.id,
            directive: task.directive,
        }
    };
    let copy = |used: &Use| body.copy_reached(used).map(|copy| copy.node);
    let conflicts = |mine: &Use<'a>, later: &Use<'a>| {
        frame.overlap(mine, later)
            && is_open(later)
            && copy(mine) == copy(later)
            && !body.exclude_each_other(task.id, later.node)
            && !may_order(task, later)
            && !may_wait_by_hand(body, later)
    };
    let first_conflict = |mine: &Use<'a>| match mine.mode {
        Mode::Write => {
            body.uses_of(mine.symbol, unordered.clone()).take(MOST_USES).find(|it| conflicts(mine, it))
        }
        _ => body.changes_of(mine.symbol, unordered.clone()).take(MOST_USES).find(|it| conflicts(mine, it)),
    };
    let pairs = own.iter().filter_map(|mine| Some((mine, first_conflict(mine)?)));
    let with_later = pairs.min_by_key(|(_, later)| later.at).map(|(mine, later)| race(&later, Some(mine)));
    // A loop makes many of the task, unless it waits for each.
    let with_itself = || {
        let repeated = body.between(task.id, region).find(|&id| body.repeated(id).is_some())?;
        let is_made_freely = !task.directive.has_clause(ClauseName::Depend)
            && body.conditions(task.id, repeated).next().is_none();
        let update =
            own.iter().find(|it| it.update.is_some() && copy(it).is_none_or(|node| node < repeated))?;
        (is_made_freely && !waits.is_any_in(repeated, task)).then(|| race(update, None))
    };
    // The tasks of different threads are no siblings, so neither `depend` nor `taskwait` orders them.
    let with_other_threads = || {
        let team = team.filter(|team| team.directive.last() == "parallel")?;
        let update = own.iter().find(|it| it.update.is_some() && body.is_shared_in(it, team.id))?;
        let is_first = !body.landmarks.jumps.any_in(body.extent(team.id).start..update.at);
        (is_first && body.nodes[task.id].parent == team.id && update.node == task.id)
            .then(|| race(update, None))
    };
    races.extend(with_later.or_else(with_itself).or_else(with_other_threads));
}

/// `wait_until_ready(); y = x;` in a task.
fn may_wait_by_hand(body: &Body, used: &Use) -> bool {
    owner(body, used.node).is_some_and(|task| body.has_synchronising_call(body.extent(task).start..used.at))
}

/// `p[0]` after `p = &a[i]`.
fn may_point_anywhere(body: &Body, used: &Use) -> bool {
    used.expr.symbol().is_none() && body.is_pointer(used.symbol) && body.aliased.contains(&used.symbol)
}

fn may_wait(task: Site, at: usize) -> bool {
    let (body, event) = (task.body, &task.body.events[at]);
    let is_in_other_task = body.sites_around(event.node).any(|site| {
        let is_its_start = site.id == event.node && matches!(event.kind, EventKind::Enter);
        site.directive.is(LeafName::Task) && !body.holds(site.id, task.id) && !is_its_start
    });
    match (event.kind, body.site(event.node)) {
        (EventKind::Leave, Some(site)) if body.holds(site.id, task.id) => {
            !site.directive.is(LeafName::Task) || site.is_single_threaded()
        }
        (EventKind::Call { .. } | EventKind::Opaque | EventKind::Label | EventKind::Jump(_), _) => {
            !is_in_other_task
        }
        (EventKind::Enter, Some(site)) if !is_in_other_task => match site.directive.first() {
            // It waits for its task's own children, and not for theirs.
            "taskwait" => creator(site) == creator(task) && !site.directive.has_clause(ClauseName::Depend),
            "task" | "critical" | "atomic" => false,
            _ => true,
        },
        _ => false,
    }
}

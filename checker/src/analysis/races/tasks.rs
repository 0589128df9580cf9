//! Races between a task and what runs before anything waits for it.

use accinst_grammars::program::{Directive, FunctionKind, SymbolKind};

use super::{MOST_USES, Protection};
use crate::analysis::affine::Frame;
use crate::analysis::body::Use;
use crate::analysis::dependence::subscripts;
use crate::analysis::{EventKind, Mode, Race, RaceKind, Site};

pub(super) fn find<'a>(task: Site<'_, 'a>, races: &mut Vec<Race<'a>>) {
    let body = task.body;
    let team = task.outer().find(|site| site.starts_team());
    let is_in_main_alone = team.is_none() && body.function.kind == FunctionKind::Main;
    let may_be_included = task.outer().any(|site| site.directive.has_clause("final"));
    if !task.directive.is("task")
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
        let symbol = &body.program[used.symbol];
        used.mode.is_plain()
            && symbol.kind == SymbolKind::Variable
            && !symbol.may_be_hidden
            && !body.may_be_overloaded(used)
            && body.protection(used.node, used.at, region) == Protection::None
            && subscripts(used.expr).iter().all(|it| frame.is_fixed(it, used.node))
            && (used.expr.symbol().is_some()
                || !body.is_pointer(used.symbol)
                || !body.aliased.contains(&used.symbol))
    };
    let end = body.nodes[task.id].events.end;
    let wait = (end..body.events.len()).find(|&at| may_wait(task, at)).unwrap_or(body.events.len());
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
            directive: task.directive,
        }
    };
    let copy = |used: &Use| body.copy_reached(used).map(|copy| copy.node);
    let conflicts = |mine: &Use<'a>, later: &Use<'a>| {
        mine.symbol == later.symbol
            && (mine.mode == Mode::Write || later.mode == Mode::Write)
            && is_open(later)
            && copy(mine) == copy(later)
            && frame.overlap(mine, later)
            && !body.exclude_each_other(task.id, later.node)
            && !body
                .sites_around(later.node)
                .any(|site| site.id > task.id && may_follow(site.directive, task))
    };
    let later = body
        .uses(end..wait)
        .take(2000)
        .find_map(|later| Some(race(&later, Some(own.iter().find(|mine| conflicts(mine, &later))?))));
    // A loop makes many of the task, unless it waits for each.
    let repeats = body.between(task.id, region).find(|&id| body.repeated(id).is_some()).filter(|&id| {
        !task.directive.has_clause("depend")
            && !body.nodes[id]
                .events
                .clone()
                .any(|at| !body.holds(task.id, body.events[at].node) && may_wait(task, at))
            && body.conditions(task.id, id).next().is_none()
    });
    let with_itself = || {
        own.iter()
            .find(|it| it.update.is_some() && repeats.is_some_and(|id| copy(it).is_none_or(|node| node < id)))
            .map(|it| race(it, None))
    };
    races.extend(later.or_else(with_itself));
}

/// Whether dependences may order a later construct after the task, directly or through others.
fn may_follow(later: &Directive, task: Site) -> bool {
    later.has_clause("depend")
        && std::iter::once(task)
            .chain(task.outer())
            .any(|site| site.directive.has_clause("depend") || site.directive.has_clause("transparent"))
}

fn may_wait(task: Site, at: usize) -> bool {
    let (body, event) = (task.body, &task.body.events[at]);
    let is_in_other_task = body
        .sites_around(event.node)
        .any(|site| site.directive.is("task") && !body.holds(site.id, task.id) && site.id != event.node);
    match (event.kind, body.site(event.node)) {
        (EventKind::Leave, Some(site)) if body.holds(site.id, task.id) => {
            !site.directive.is("task") || site.is_single_threaded()
        }
        (EventKind::Call { .. } | EventKind::Opaque | EventKind::Label | EventKind::Jump(_), _) => {
            !is_in_other_task
        }
        (EventKind::Enter, Some(site)) if !is_in_other_task => match site.directive.first() {
            "taskwait" if site.directive.has_clause("depend") => may_follow(site.directive, task),
            "task" => {
                site.is_single_threaded() && may_follow(site.directive, task)
                    || site.directive.has_clause("if") && may_follow(site.directive, task)
            }
            "critical" | "atomic" => false,
            _ => true,
        },
        _ => false,
    }
}

//! Which clauses of a directive can change without changing what its function does, and the edit that changes
//! one.

use accinst_grammars::program::{
    Expr, ExprKind, Operator, Readings, Shape, Statement, StatementKind, Surroundings, SymbolId, Type,
};
use accinst_grammars::tables::{ClauseName, LeafName};
use accinst_grammars::{Source, Span};
use rustc_hash::FxHashSet;

use crate::analysis::{Attribute, Body, File, NodeId, Site, Unit};
use crate::{Edit, Options};

const SHARING: [&str; 8] = ["for", "do", "single", "master", "masked", "sections", "workshare", "loop"];
const SCHEDULE_KINDS: [&str; 5] = ["static", "dynamic", "guided", "auto", "runtime"];

/// The clauses of a directive that may change without changing the answer. It does not cover what the code's
/// callees do, or whether any of it asks for its thread's number.
pub type TunableClauses = Freedom;

/// The released name of [`TunableClauses`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Freedom {
    /// Each clause that could be tuned, with its present argument if it has one, or else why it must stay.
    pub clauses: Vec<(&'static str, Result<Option<String>, &'static str>)>,
    /// The outermost construct around it in its function, or itself.
    pub outermost: Span,
    /// Whether it is a loop whose team comes from a caller.
    pub is_orphan: bool,
    /// Whether it may sum real numbers, whose rounding depends on the order.
    pub may_round_differently: bool,
}

/// `ask` of the directive that starts at an offset, in each reading that has it.
fn in_each_reading<T>(
    source: &Source,
    surroundings: &Surroundings,
    offset: usize,
    ask: impl Fn(Site) -> T,
) -> Vec<T> {
    // In Fortran a directive's line may be given from its start.
    let inside = source.text().len() - source.text()[offset..].trim_ascii_start().len() + 1;
    let options = Options::default();
    let (file, mut answers) = (File::new(source, &options), Vec::new());
    for program in Readings::new(source, surroundings).flat_map(|reading| reading.programs) {
        let unit = Unit::new(&file, &program);
        for index in
            unit.functions_with_directives().filter(|&it| program.functions[it].span.contains(&offset))
        {
            let body = Body::new(&unit, index);
            answers.extend(body.sites().find(|site| site.directive.span.contains(&inside)).map(&ask));
        }
    }
    answers
}

pub fn freedom(source: &Source, surroundings: &Surroundings, offset: usize) -> Option<TunableClauses> {
    in_each_reading(source, surroundings, offset, of_site).into_iter().reduce(|mut all, other| {
        all.clauses
            .iter_mut()
            .zip(other.clauses)
            .filter(|(_, other)| other.1.is_err())
            .for_each(|(own, other)| *own = other);
        all.outermost =
            all.outermost.start.min(other.outermost.start)..all.outermost.end.max(other.outermost.end);
        TunableClauses { is_orphan: all.is_orphan || other.is_orphan, ..all }
    })
}

/// Gives a directive a clause with this argument, or with `None` removes it.
pub fn set_clause(
    source: &Source,
    surroundings: &Surroundings,
    offset: usize,
    keyword: &str,
    argument: Option<&str>,
) -> Option<Edit> {
    let edit = |site: Site| match (site.directive.clause(keyword), argument) {
        (Some(clause), Some(argument)) => {
            site.file().replace_clause(site.directive, clause, keyword, argument)
        }
        (Some(clause), None) => Some(site.file().remove(site.directive, clause)?.edit),
        (None, Some(argument)) => Some(site.file().add_clause(site.directive, keyword, argument)?.edit),
        (None, None) => Some(Edit { span: offset..offset, text: String::new() }),
    };
    in_each_reading(source, surroundings, offset, edit)
        .into_iter()
        .reduce(|a, b| a.filter(|a| Some(a) == b.as_ref()))?
}

fn is_shared_loop(site: Site) -> bool {
    !site.is_acc() && site.directive.has_any(&[LeafName::For, LeafName::Do])
}

fn of_site(site: Site) -> TunableClauses {
    let (body, directive) = (site.body, site.directive);
    let keywords: Vec<&'static str> = match site.is_compute() {
        true if site.is_acc() && directive.has_any(&[LeafName::Parallel, LeafName::Kernels]) => {
            vec!["num_gangs", "num_workers", "vector_length"]
        }
        true if directive.has(LeafName::Teams) => vec!["num_teams", "thread_limit"],
        true => Vec::new(),
        false => {
            let all = [
                ("schedule", is_shared_loop(site)),
                ("num_threads", !site.is_acc() && directive.has(LeafName::Parallel)),
            ];
            all.into_iter().filter(|it| it.1).map(|it| it.0).collect()
        }
    };
    let outermost =
        body.sites_around(site.id).filter(|it| it.starts_team() || it.id == site.id).last().unwrap_or(site);
    let is_orphan = is_shared_loop(site) && !outermost.starts_team();
    let team = if is_orphan { 0 } else { outermost.id };
    // The reduction may be on the team around a loop, or on the loops of a team.
    let related = body.sites().filter(|it| body.holds(it.id, site.id) || body.holds(site.id, it.id));
    let reductions =
        related.flat_map(|it| &it.directive.clauses).filter(|it| it.name == ClauseName::Reduction);
    let atomic_updates = body.sites().filter(|it| {
        body.holds(site.id, it.id) && it.directive.has_any(&[LeafName::Atomic, LeafName::Critical])
    });
    let updated = atomic_updates.flat_map(|it| body.uses_in(it.id)).filter(|used| used.update.is_some());
    let mut summed =
        reductions.flat_map(|it| it.variables()).map(|(id, _)| id).chain(updated.map(|used| used.symbol));
    TunableClauses {
        clauses: keywords
            .into_iter()
            .map(|keyword| {
                (keyword, obstacle(site, team, keyword).map_or_else(|| written(site, keyword), Err))
            })
            .collect(),
        outermost: body.nodes[team].span.clone(),
        is_orphan,
        may_round_differently: summed
            .any(|id| !matches!(body.program[id].element, Type::Integer | Type::Logical)),
    }
}

/// A value that the program works out is its author's own means of tuning. `schedule(runtime)` is no such
/// value: it says that any schedule will do.
fn written(site: Site, keyword: &str) -> Result<Option<String>, &'static str> {
    let Some(clause) = site.directive.clause(keyword) else { return Ok(None) };
    let (kind, numbers) =
        clause.items().split_at(usize::from(keyword == "schedule").min(clause.items().len()));
    let is_plain =
        clause.modifiers().is_empty() && kind.iter().all(|it| SCHEDULE_KINDS.contains(&it.word.as_str()));
    let numbers = numbers.iter().map(|item| Some(site.program().constant(item.expr.as_ref()?)?.to_string()));
    let words: Option<Vec<String>> = kind.iter().map(|it| Some(it.word.to_string())).chain(numbers).collect();
    words
        .filter(|_| is_plain)
        .map(|it| Some(it.join(", ")))
        .ok_or("it is set at run time, or with a modifier")
}

fn obstacle(site: Site, team: NodeId, keyword: &str) -> Option<&'static str> {
    let (body, directive) = (site.body, site.directive);
    let is_hidden = body.function.is_broken
        || !site.is_known()
        || !directive.is_whole()
        || body.may_hide_directives(body.nodes[team].events.clone());
    let is_expanded = directive.is_expanded || directive.clauses.iter().any(|it| it.is_expanded);
    let changes = |attribute: Attribute| {
        let mut writes = body.uses_in(site.id).filter(|used| used.mode.may_write() && !used.is_control);
        writes.any(|used| {
            body.copy_reached(&used).is_some_and(|copy| copy.attribute == attribute && copy.node <= site.id)
        })
    };
    let is_loop = !body.nodes[site.id].associated.is_empty();
    // A schedule bears on its own loop alone, and the other clauses on every loop that the team shares.
    let is_affected = |it: &Site| it.id == site.id || keyword != "schedule" && body.holds(site.id, it.id);
    let mut loops_of_team =
        body.sites().filter(|it| is_affected(it) && (is_shared_loop(*it) || site.is_compute()));
    let obstacles = [
        (is_hidden, "a macro or an include hides some of its code"),
        (
            is_expanded || directive.has_clause(ClauseName::DeviceType),
            "it comes from a macro, or has device_type",
        ),
        (
            body.uses_in(site.id).any(|used| body.program[used.symbol].is_thread_private),
            "it uses threadprivate data",
        ),
        (
            changes(Attribute::FirstPrivate) && !site.is_compute(),
            "each thread carries a firstprivate value through its iterations",
        ),
        (
            loops_of_team.any(Site::carries_state),
            "each thread carries a private value from one iteration to the next, or out of the loop",
        ),
        (
            keyword == "schedule" && relies_on_matching(site, team),
            "it may rely on another loop giving each thread the same iterations",
        ),
        (
            keyword == "num_threads" && !is_loop && has_work_for_each_thread(site),
            "every thread runs some of its code",
        ),
        (
            site.is_compute() && !is_loop && !directive.has(LeafName::Kernels),
            "every gang or team runs some of its code",
        ),
    ];
    obstacles.into_iter().find(|it| it.0).map(|it| it.1)
}

/// With `nowait`, or through an array that each thread has a copy of, two static loops can depend on their
/// schedules.
fn relies_on_matching(site: Site, team: NodeId) -> bool {
    let body = site.body;
    let has_nowait = |site: Site| site.clause(ClauseName::Nowait).is_some();
    let written = |site: Site| -> FxHashSet<SymbolId> {
        let writes = body.uses_in(site.id).filter(|used| used.mode.may_write() && !used.is_control);
        writes
            .filter(|used| body.program[used.symbol].shape != Shape::Scalar)
            .map(|used| used.symbol)
            .collect()
    };
    let feeds = |from: Site, to: Site| {
        let (arrays, is_unordered) = (written(from), has_nowait(from) || has_nowait(to));
        // Two pointers may be one, and a callee may use anything.
        let may_meet = |id: SymbolId| {
            !arrays.is_empty() && (body.program[id].shape == Shape::Pointer || body.program[id].is_alias)
        };
        let indices: Vec<SymbolId> = body
            .uses_in(to.id)
            .filter(|it| {
                it.is_control
                    && it.mode.may_write()
                    && body.nodes[to.id].associated.iter().any(|&own| it.node <= own)
            })
            .map(|it| it.symbol)
            .collect();
        (is_unordered && body.has_unknown_effects(from.id))
            || body.uses_in(to.id).any(|used| match body.copy_reached(&used) {
                Some(copy) => {
                    copy.node < to.id.min(from.id)
                        && from.id != to.id
                        && arrays.contains(&used.symbol)
                        && indices.iter().any(|&index| used.expr.mentions(index))
                }
                None => is_unordered && (arrays.contains(&used.symbol) || may_meet(used.symbol)),
            })
    };
    let is_repeated = body.between(site.id, team).any(|id| body.repeated(id).is_some());
    let mut loops = body.sites().filter(|&other| {
        is_shared_loop(other) && body.holds(team, other.id) && (other.id != site.id || is_repeated)
    });
    loops.any(|other| feeds(site, other) || feeds(other, site))
}

/// Whether a team does anything, outside the constructs that share out work, that another number of threads
/// would do more or less often.
fn has_work_for_each_thread(site: Site) -> bool {
    let body = site.body;
    let is_shared_out = |node: NodeId| {
        let mut inner = body.sites_around(node).take_while(|it| it.id > site.id);
        inner.any(|it| it.directive.has_any(&SHARING))
    };
    let mut writes = body
        .uses_in(site.id)
        .filter(|used| used.mode.may_write() && !used.is_result && !is_shared_out(used.node));
    writes.any(|used| body.copy_reached(&used).is_none_or(|copy| copy.attribute == Attribute::Reduction))
        || site.construct.body.iter().any(acts)
}

/// Whether a statement calls anything, or reads or writes a file, outside the constructs that share out work.
fn acts(statement: &Statement) -> bool {
    let calls = |expr: &Expr| {
        expr.any(&mut |part| {
            matches!(
                part.kind,
                ExprKind::Call(..) | ExprKind::Unknown(_) | ExprKind::Binary(Operator::ShiftLeft, ..)
            )
        })
    };
    match &statement.kind {
        StatementKind::Construct(it) if it.directive.has_any(&SHARING) => false,
        StatementKind::Transfer { .. } | StatementKind::Hidden(_) => true,
        StatementKind::Expression(expr) | StatementKind::Declare { value: Some(expr), .. } => calls(expr),
        _ => statement.bodies().flatten().any(acts),
    }
}

//! Races between the threads of a team that no barrier parts, other than within one worksharing loop.

use std::cell::OnceCell;

use accinst_grammars::program::{Directive, Expr, Header, StatementKind};
use accinst_grammars::tables::{ClauseName, LeafName};

use super::runners::{Runner, WORKSHARING};
use super::{MOST_USES, Protection, containers, is_seen_access};
use crate::analysis::affine::Frame;
use crate::analysis::body::Use;
use crate::analysis::{Attribute, EventKind, Mode, NodeId, Race, RaceKind, Site, flattened};

pub(super) struct Team<'b, 'a> {
    pub(super) site: Site<'b, 'a>,
    pub(super) frame: Frame<'b, 'a>,
    /// The events at which the threads may wait for each other.
    barriers: Vec<usize>,
    /// The events at which a `section` starts.
    sections: Vec<usize>,
    is_ordered_by_hand: bool,
    is_bare_loop: OnceCell<bool>,
}

pub(super) fn find<'a>(site: Site<'_, 'a>, races: &mut Vec<Race<'a>>) {
    let body = site.body;
    if !site.starts_team()
        || !matches!(site.directive.last(), "parallel" | "teams" | "sections")
        || site.is_single_threaded()
    {
        return;
    }
    let sections = body.sites_in(site.id).filter(|it| it.directive.is(LeafName::Section));
    let mut team = Team {
        site,
        frame: Frame::new(body, site.id),
        barriers: Vec::new(),
        sections: sections.map(|it| body.extent(it.id).start).collect(),
        is_ordered_by_hand: may_pass_flag(site),
        is_bare_loop: OnceCell::new(),
    };
    team.barriers = body.nodes[site.id].events.clone().filter(|&at| team.may_be_barrier(at)).collect();
    let is_wanted = |used: &Use<'a>| is_seen_access(body, used) && body.is_shared_in(used, site.id);
    for uses in body.written_in(site.id, is_wanted) {
        let run: Vec<(Use, Runner)> =
            uses.iter().take(MOST_USES).filter_map(|used| Some((*used, team.runner(used.node)?))).collect();
        let replicated = || {
            run.iter()
                .find_map(|(used, runner)| (*runner == Runner::All).then(|| team.replicated(used, &uses))?)
        };
        let pair = || {
            run.iter()
                .enumerate()
                .find_map(|(at, later)| run[..at].iter().rev().find_map(|earlier| team.pair(earlier, later)))
        };
        let in_own_share = || {
            let mut scalars = uses.iter().take(MOST_USES).filter(|used| body.is_plain_scalar(used.symbol));
            scalars
                .find_map(|used| team.is_reached_by_all(used.node).then(|| team.replicated(used, &uses))?)
        };
        races.extend(replicated().or_else(pair).or_else(in_own_share));
    }
    let is_made_by_all = |used: &Use<'a>| {
        let is_shared = body.is_seen_variable(used) && body.is_shared_in(used, site.id);
        is_shared && team.runner(used.node) == Some(Runner::All) && !team.may_be_skipped(used)
    };
    containers::find(site, is_made_by_all, races);
    body.races_in_callees(site, site.id, |node| team.runner(node) == Some(Runner::All), races);
}

/// Whether one thread may tell another that data is ready: with a `flush`, a `critical` in sections or in a
/// loop that may spin, or an `atomic read` or the like that has an atomic store to read from.
fn may_pass_flag(team: Site) -> bool {
    let body = team.body;
    let directives = |leaf| body.sites_in(team.id).map(|site| site.directive).filter(move |it| it.is(leaf));
    let is_more_than_update = |it: &Directive| it.clauses.iter().any(|it| it.name != ClauseName::Update);
    let may_store_flag = || {
        directives(LeafName::Atomic).any(|it| !it.has_clause("read"))
            || body.has_synchronising_call(body.extent(team.id))
    };
    let mut criticals = body.sites_in(team.id).filter(|site| site.directive.is(LeafName::Critical));
    let may_spin = |site: Site| {
        let mut loops = body.between(site.id, team.id).filter_map(|id| body.repeated(id));
        loops.any(|it| matches!(it.header, Header::While(_) | Header::For { step: None, .. }))
    };
    directives(LeafName::Flush).next().is_some()
        || directives(LeafName::Atomic).any(is_more_than_update) && may_store_flag()
        || criticals.any(|site| team.directive.has(LeafName::Sections) || may_spin(site))
}

impl<'a> Team<'_, 'a> {
    fn may_be_barrier(&self, at: usize) -> bool {
        let (body, event) = (self.site.body, &self.site.body.events[at]);
        let inner = || body.sites_around(event.node).take_while(|site| site.id > self.site.id);
        match event.kind {
            EventKind::Leave => body.site(event.node).is_some_and(|site| {
                site.directive.is(LeafName::Barrier)
                    || WORKSHARING.contains(&site.directive.first())
                        && site.clause(ClauseName::Nowait).is_none()
                    || !site.directive.is_whole()
            }),
            EventKind::Call { .. } | EventKind::Opaque => {
                inner().next().is_none() && !self.site.directive.has(LeafName::Sections)
            }
            EventKind::Label | EventKind::Jump(_) => inner().next().is_none(),
            _ => false,
        }
    }

    fn race(&self, kind: RaceKind, used: &Use, other: Option<&Use>) -> Option<Race<'a>> {
        let (span, other) = (used.expr.span.clone(), other.map(|it| it.expr.span.clone()));
        Some(Race {
            kind,
            symbol: used.symbol,
            span,
            other,
            is_whole: used.expr.symbol().is_some(),
            construct: self.site.id,
            directive: self.site.directive,
        })
    }

    /// `if (me > 0) continue;` before an access.
    fn may_be_skipped(&self, used: &Use) -> bool {
        let body = self.site.body;
        body.landmarks.jumps.any_in(body.extent(self.site.id).start..used.at)
    }

    /// A store that every thread makes.
    fn replicated(&self, write: &Use<'a>, uses: &[Use<'a>]) -> Option<Race<'a>> {
        let body = self.site.body;
        let is_open = write.mode == Mode::Write
            && !self.may_be_skipped(write)
            && body.protection(write.node, write.at, self.site.id) == Protection::None;
        (is_open
            && self.frame.has_seen_subscripts(write)
            && self.frame.overlap(write, write)
            && !self.is_bare_loop.get_or_init(|| self.site.bare_loop().is_some()))
        .then_some(())?;
        let is_uniform =
            |used: &Use<'a>| used.value.is_some_and(|value| self.frame.is_fixed(value, used.node));
        match uses.iter().find(|it| it.mode == Mode::Read && it.at > write.at) {
            _ if write.is_control => self.race(RaceKind::InnerIndex, write, None),
            _ if write.update.is_some() => {
                self.race(RaceKind::Accumulation(body.reduction_operator(write)), write, None)
            }
            Some(read) if !is_uniform(write) => self.race(RaceKind::Temporary, write, Some(read)),
            _ => None,
        }
    }

    fn pair(
        &self,
        (earlier, first): &(Use<'a>, Runner),
        (later, second): &(Use<'a>, Runner),
    ) -> Option<Race<'a>> {
        let body = self.site.body;
        let phase = |used: &Use| self.barriers.partition_point(|&at| at < used.at);
        let section = |used: &Use, runner: &Runner| match *runner {
            Runner::Shared(id, _)
                if body.site(id).is_some_and(|site| site.directive.has(LeafName::Sections)) =>
            {
                Runner::Shared(id, self.sections.partition_point(|&start| start < used.at))
            }
            other => other,
        };
        let (first, second) = (section(earlier, first), section(later, second));
        let is_conflict = earlier.mode == Mode::Write || later.mode == Mode::Write;
        let is_own_result = later.is_result && (earlier.is_result || body.holds(later.node, earlier.node));
        if !is_conflict || phase(earlier) != phase(later) || is_own_result {
            return None;
        }
        let protection = |used: &Use| body.protection(used.node, used.at, self.site.id);
        let is_plain_update = |used: &Use| used.update.is_some() && !self.is_chosen_by_data(used.node);
        let are_two_threads = !first.may_be(second);
        let are_many_threads = are_two_threads || first == Runner::All;
        let is_free = match (protection(earlier), protection(later)) {
            (Protection::Critical(a), Protection::Critical(b)) => a != b && are_two_threads,
            _ if self.is_ordered_by_hand => false,
            (Protection::None, Protection::None) => are_two_threads,
            // A sum is used before all have added to it.
            (Protection::Critical(_) | Protection::Atomic, Protection::None) => {
                are_many_threads && is_plain_update(earlier)
            }
            // A sum is cleared while some already add to it.
            (Protection::None, Protection::Critical(_) | Protection::Atomic) => {
                are_many_threads && earlier.mode == Mode::Write && is_plain_update(later)
            }
            _ => false,
        };
        let is_chosen = |used: &Use| used.expr.symbol().is_none() && self.is_chosen_by_data(used.node);
        if !is_free
            || !self.frame.overlap(earlier, later)
            || self.are_alternatives(earlier, later)
            || is_chosen(earlier)
            || is_chosen(later)
        {
            return None;
        }
        let kind = match (first, second) {
            (Runner::Shared(a, _), Runner::Shared(b, _)) if a == b => RaceKind::Sections,
            (Runner::Shared(a, _), Runner::Shared(b, _)) if self.keep_iterations(earlier, a, later, b) => {
                return None;
            }
            (Runner::Shared(id, _), _) if body.site(id)?.directive.first() == "distribute" => {
                RaceKind::AfterDistribute
            }
            (Runner::Shared(id, _), _) => {
                RaceKind::AfterNowait(body.site(id)?.clause(ClauseName::Nowait)?.span.clone())
            }
            _ => RaceKind::NoBarrier,
        };
        self.race(kind, later, Some(earlier))
    }

    /// `if (n > 0) x = 1; else y = x;`. With `if (me == 0)` both arms run at once, unless they may wait for
    /// each other.
    fn are_alternatives(&self, one: &Use, other: &Use) -> bool {
        let body = self.site.body;
        let has_fixed_test = |used: &Use| {
            body.facts(used.node, self.site.id).iter().any(|fact| self.frame.is_fixed(fact.test, used.node))
        };
        let is_picked = |used: &Use| !has_fixed_test(used) && !self.is_chosen_by_data(used.node);
        let may_wait = || {
            let choice = body.around(one.node).find(|&id| body.holds(id, other.node)).unwrap_or(self.site.id);
            let events = body.extent(choice);
            let next = self.barriers.get(self.barriers.partition_point(|&at| at < events.start));
            next.is_some_and(|at| events.contains(at))
        };
        body.exclude_each_other(one.node, other.node) && (!is_picked(one) || !is_picked(other) || may_wait())
    }

    /// Whether two loops give each thread the same iterations, and those reach the same elements.
    fn keep_iterations(&self, earlier: &Use<'a>, first: NodeId, later: &Use<'a>, second: NodeId) -> bool {
        let body = self.site.body;
        let schedule = |id: NodeId| {
            let directive = body.site(id)?.directive;
            // Compilers share out a `distribute` statically.
            if directive.first() == "distribute" {
                return Some(directive.clause(ClauseName::DistSchedule).map(|it| body.quote(&it.span)));
            }
            if directive.clause(ClauseName::Order).is_some_and(|it| !it.has_modifier("unconstrained")) {
                return Some(directive.clause(ClauseName::Schedule).map(|it| body.quote(&it.span)));
            }
            let clause = directive
                .clause(ClauseName::Schedule)
                .filter(|_| directive.keyword(ClauseName::Schedule) == Some("static"))?;
            Some(clause.items().get(1).map(|chunk| body.quote(&chunk.span)))
        };
        schedule(first).is_some()
            && schedule(first) == schedule(second)
            && self.frame.follow_alike(
                earlier,
                &body.nodes[first].associated,
                later,
                &body.nodes[second].associated,
            )
    }
}

impl<'a> Site<'_, 'a> {
    /// The loop that is all of a parallel region, if every thread runs all of it to store the same shared
    /// data.
    pub(crate) fn bare_loop(self) -> Option<NodeId> {
        let (body, directive) = (self.body, self.directive);
        let is_bare_team = if self.is_acc() {
            directive.is(LeafName::Parallel) && self.constant("num_gangs") != Some(1)
        } else {
            matches!(directive.last(), "parallel" | "teams")
        };
        let statements = flattened(&self.construct.body);
        let are_loops = statements
            .iter()
            .all(|it| matches!(it.kind, StatementKind::Loop(_) | StatementKind::Declare { .. }));
        if !is_bare_team
            || !are_loops
            || !directive.is_whole()
            || self.is_single_threaded()
            || body.has_construct(self.id)
            || body.has_unknown_effects(self.id)
            || body.has_long_choice(self.id)
        {
            return None;
        }
        let frame = Frame::new(body, self.id);
        let is_thread_aware = body.landmarks.thread_inquiries.any_in(body.extent(self.id));
        let outermost = (self.id + 1..body.nodes[self.id].end).find(|&id| body.repeated(id).is_some())?;
        if let Header::Range { variable: Some(element), values } = &body.repeated(outermost)?.header {
            let is_common = values
                .root()
                .is_some_and(|id| body.copy_of(outermost, id).is_none_or(|copy| copy.node < self.id));
            let stores =
                body.uses_in(outermost).any(|used| used.symbol == *element && used.mode == Mode::Write);
            return (is_common && stores && body.program[*element].is_alias && !is_thread_aware)
                .then_some(outermost);
        }
        frame.range(outermost).filter(|range| !is_thread_aware && frame.is_seen(&range.first))?;
        // The `me` of `if (i % threads == me)`.
        let may_name_thread = |part: &Expr, used: &Use| {
            let is_other_scalar = |id| body.is_plain_scalar(id) && !body.is_index_in(id, self.id);
            part.symbol().is_some_and(is_other_scalar) && !frame.is_fixed(part, used.node)
        };
        let is_repeated = |used: Use<'a>| {
            let is_common = body.is_shared_in(&used, self.id)
                && frame.overlap(&used, &used)
                && (self.is_acc() || !body.program[used.symbol].may_be_hidden);
            let is_reduced =
                body.copy_reached(&used).is_some_and(|copy| copy.attribute == Attribute::Reduction);
            used.mode == Mode::Write
                && !used.is_control
                && !used.is_result
                && (is_common || is_reduced)
                && !body
                    .conditions(used.node, self.id)
                    .any(|it| it.any(&mut |part| may_name_thread(part, &used)))
        };
        body.uses_in(outermost).any(is_repeated).then_some(outermost)
    }
}

//! Races between the iterations of a loop that is declared parallel.

use accinst_grammars::Span;
use accinst_grammars::program::{FunctionKind, Shape, Storage, SymbolKind};
use accinst_grammars::tables::{ClauseName, LeafName};

use super::iterations::Iterations;
use super::{MOST_USES, Protection, Race, RaceKind, containers, extreme};
use crate::analysis::affine::Frame;
use crate::analysis::body::Use;
use crate::analysis::declared::Arrays;
use crate::analysis::dependence::{Relation, members};
use crate::analysis::{Attribute, EventKind, Mode, NodeId, Reason, Site};

/// A loop whose iterations may run at once.
struct Parallel<'b, 'a> {
    site: Site<'b, 'a>,
    /// The construct whose threads run it, if that is in this function.
    team: Option<Site<'b, 'a>>,
    iterations: Iterations<'b, 'a>,
    is_simd_only: bool,
    spans_teams: bool,
}

/// `#pragma acc loop` that is not `seq`, or under `kernels` one that says `independent`.
fn is_independent_acc_loop(site: Site, compute: Option<Site>) -> bool {
    let directive = site.directive;
    let is_independent = match compute.map(|it| it.directive.first()) {
        Some("serial") => false,
        Some("kernels") => directive.has_clause(ClauseName::Independent),
        _ => !directive.has_clause(ClauseName::Seq) && !directive.has_clause(ClauseName::Auto),
    };
    directive.has(LeafName::Loop) && is_independent
}

/// `#pragma omp for` and its kin, where several threads may meet it.
fn is_shared_omp_loop(site: Site, team: Option<Site>) -> bool {
    let directive = site.directive;
    let shares_out = directive.has_any(&[LeafName::For, LeafName::Do, LeafName::Distribute, LeafName::Loop])
        && directive.keyword(ClauseName::Bind) != Some("thread");
    // A `loop` inside another binds to the thread that meets it.
    let is_nested_loop = || {
        directive.is(LeafName::Loop)
            && site.parent().is_some_and(|it| !matches!(it.directive.last(), "parallel" | "teams"))
    };
    let has_threads = match team {
        // A caller may have started them.
        None => site.body.function.kind != FunctionKind::Main,
        // `parallel num_threads(1)`.
        Some(team)
            if team.is_single_threaded() && (team.id == site.id || !directive.has(LeafName::Parallel)) =>
        {
            false
        }
        // A bare `target` runs on one thread, but a `loop` in it may be spread over the device.
        Some(team) => team.starts_team() || directive.has(LeafName::Loop),
    };
    shares_out && has_threads && !is_nested_loop()
}

fn parallel<'b, 'a>(site: Site<'b, 'a>, arrays: &'b Arrays<'b, 'a>) -> Option<Parallel<'b, 'a>> {
    let (body, directive) = (site.body, site.directive);
    let around = || body.sites_around(site.id);
    let is_simd_only = directive.has(LeafName::Simd)
        && !directive.has_any(&[LeafName::For, LeafName::Do, LeafName::Distribute, LeafName::Taskloop]);
    let team = if site.is_acc() {
        let compute = around().find(|it| it.is_compute());
        is_independent_acc_loop(site, compute).then_some(compute)?
    } else if is_simd_only || directive.has(LeafName::Taskloop) {
        Some(site)
    } else {
        let team = around().find(|it| it.starts_team() || it.is_compute());
        is_shared_omp_loop(site, team).then_some(team)?
    };
    let loops = &body.nodes[site.id].associated[..];
    let loops = &loops[..loops.len().min(if directive.has_clause(ClauseName::Ordered) {
        site.constant("collapse").unwrap_or(1).max(1) as usize
    } else {
        usize::MAX
    })];
    let spans_teams = directive.has(LeafName::Distribute)
        && around()
            .find(|it| it.directive.has(LeafName::Teams))
            .is_some_and(|it| it.constant("num_teams") != Some(1));
    (!loops.is_empty() && site.depth().is_some()).then(|| Parallel {
        site,
        team,
        iterations: Iterations {
            body,
            region: site.id,
            loops: loops.to_vec(),
            frame: Frame::new(body, team.map_or(0, |team| team.id)),
            arrays,
        },
        is_simd_only,
        spans_teams,
    })
}

pub(super) fn find<'b, 'a>(site: Site<'b, 'a>, arrays: &'b Arrays<'b, 'a>, races: &mut Vec<Race<'a>>) {
    let Some(parallel) = parallel(site, arrays) else { return };
    let runs_once =
        |&id: &NodeId| parallel.iterations.frame.range(id).is_some_and(|range| range.first == range.last);
    if parallel.iterations.loops.iter().all(runs_once) {
        return;
    }
    let body = site.body;
    for uses in body.written_in(site.id, |used| parallel.is_shared(used)) {
        // Each component of a record is reported once, as each variable is.
        let mut reported = Vec::new();
        let is_plain_store = |used: &&Use| used.mode == Mode::Write && !body.may_be_overloaded(used);
        for write in uses.iter().take(MOST_USES).filter(is_plain_store) {
            let component = members(write.expr);
            if !reported.contains(&component)
                && let Some(race) = parallel.race(write, &uses)
            {
                races.push(race);
                reported.push(component);
            }
        }
    }
    containers::find(site, |used| parallel.is_made_by_many(used), races);
    if let Some(team) = parallel.team.filter(|_| !site.is_acc() && !parallel.is_simd_only) {
        body.races_in_callees(site, team.id, |node| body.conditions(node, site.id).next().is_none(), races);
    }
}

impl<'a> Parallel<'_, 'a> {
    fn is_shared(&self, used: &Use) -> bool {
        let (site, body) = (self.site, self.site.body);
        if body.sites_around(used.node).take_while(|it| it.id > site.id).any(|it| {
            it.directive.has_clause(ClauseName::Depend)
                || it.directive.has_any(&[LeafName::Single, LeafName::Masked, LeafName::Master])
        }) {
            return false;
        }
        if !site.is_acc() {
            let is_lane_copy = self.is_simd_only
                && body.copy_reached(used).is_some_and(|copy| copy.attribute == Attribute::Reduction);
            let is_local =
                self.team.is_none() && body.is_own_local(used.symbol) && !body.is_pointer(used.symbol);
            return !is_lane_copy
                && !is_local
                && body.is_shared_in(used, self.team.map_or(site.id, |team| team.id));
        }
        let is_fine_grained = site.directive.has_clause(ClauseName::Vector)
            || site.directive.has_clause(ClauseName::Worker)
            || site
                .outer()
                .any(|it| it.directive.has(LeafName::Loop) && !it.directive.has_clause(ClauseName::Seq));
        let is_alias =
            body.program[used.symbol].is_alias && body.program[used.symbol].kind == SymbolKind::Unseen;
        !is_alias
            && body.copy_reached(used).is_none_or(|copy| match copy.reason {
                Reason::Scalar => true,
                _ if copy.node >= site.id || copy.attribute == Attribute::Reduction => false,
                _ => is_fine_grained || self.team.is_some_and(|compute| copy.node < compute.id),
            })
    }

    /// Whether several threads make an access to one object, as opposed to `if (i == 0) v.clear();`.
    fn is_made_by_many(&self, used: &Use<'a>) -> bool {
        let has_threads = self.team.is_some() && !self.is_simd_only;
        let is_seen = self.site.body.is_seen_variable(used);
        has_threads
            && is_seen
            && self.is_shared(used)
            && !self.iterations.guards(used).may_pick_one_iteration()
    }

    fn race(&self, write: &Use<'a>, uses: &[Use<'a>]) -> Option<Race<'a>> {
        let (site, body) = (self.site, self.site.body);
        let is_repointed =
            |it: &Use| body.is_pointer(it.symbol) && it.mode == Mode::Write && it.expr.symbol().is_some();
        if write.expr.symbol().is_none() && uses.iter().any(is_repointed) {
            return None;
        }
        let race = |kind, span: &Span, other: Option<&Use>| {
            let is_whole = members(write.expr).is_empty()
                && (write.expr.symbol().is_some() || !body.is_pointer(write.symbol));
            Some(Race {
                kind,
                symbol: write.symbol,
                span: span.clone(),
                other: other.map(|it| it.expr.span.clone()),
                is_whole,
                construct: site.id,
                directive: site.directive,
            })
        };
        let is_same =
            self.iterations.frame.relate(write, write, &self.iterations.loops) == Some(Relation::Same);
        match body.protection(write.node, write.at, site.id) {
            Protection::None => {}
            _ if !is_same || !self.is_surely_shared(write) => return None,
            protection if self.leaves_out_other_teams(write, protection) => {
                return race(RaceKind::AcrossTeams, &write.expr.span, None);
            }
            Protection::Critical(name) => {
                let other = self.under_other_critical(write, name, uses)?;
                return race(RaceKind::OtherCritical, &other.expr.span, Some(write));
            }
            _ => return None,
        }
        if is_same {
            let (kind, other) = self.on_one_location(write, uses).filter(|_| {
                self.is_surely_shared(write) && !self.iterations.guards(write).may_pick_one_iteration()
            })?;
            return race(kind, &write.expr.span, other);
        }
        if self.iterations.is_histogram(write) {
            let counted = race(RaceKind::Accumulation(None), &write.expr.span, None);
            return counted.filter(|_| self.is_surely_shared(write));
        }
        if self.has_doacross() || self.is_ordered_by_hand() {
            return None;
        }
        let is_safe = |other: &Use<'a>, kind: &RaceKind| match kind {
            RaceKind::Carried(distance) => self.is_safe_in_lanes(write, other, *distance),
            _ => self.is_simd_only,
        };
        let (other, kind) = self.iterations.carried(write, uses, is_safe)?;
        race(kind, &other.expr.span, Some(write))
    }

    /// `s += x` under a `critical` or an OpenMP lock, in a loop that `distribute` shares out.
    fn leaves_out_other_teams(&self, write: &Use, protection: Protection) -> bool {
        let body = self.site.body;
        let is_within_team = match protection {
            Protection::Critical(_) => true,
            Protection::Lock => body.takes_team_lock(body.extent(self.site.id).start..write.at),
            _ => false,
        };
        self.spans_teams && is_within_team && write.update.is_some()
    }

    /// An access to what `write` stores under `critical(name)`, in a `critical` of another name.
    fn under_other_critical<'u>(
        &self,
        write: &Use<'a>,
        name: &str,
        uses: &'u [Use<'a>],
    ) -> Option<&'u Use<'a>> {
        let body = self.site.body;
        let has_one_critical = |used: &Use| {
            body.sites_around(used.node).filter(|site| site.directive.is(LeafName::Critical)).count() == 1
        };
        let is_other = |other: &&Use<'a>| {
            let protection = body.protection(other.node, other.at, self.site.id);
            matches!(protection, Protection::Critical(own) if own != name)
                && other.mode.is_plain()
                && has_one_critical(other)
                && self.iterations.frame.relate(write, other, &self.iterations.loops) == Some(Relation::Same)
                && !self.iterations.are_alternatives(write, other)
        };
        uses.iter().take(MOST_USES).find(is_other).filter(|_| has_one_critical(write))
    }

    /// `ordered(2)`, or `ordered` with a construct inside.
    fn has_doacross(&self) -> bool {
        let site = self.site;
        site.directive.value(ClauseName::Ordered).is_some()
            || site.directive.has_clause(ClauseName::Ordered) && site.body.has_construct(site.id)
    }

    /// Under `simd` alone, `a[i] = a[i + 1]`, or `a[i] = a[i - 8]` with `safelen(8)`.
    fn is_safe_in_lanes(&self, write: &Use, other: &Use, distance: Option<i64>) -> bool {
        // Lanes keep the order of the text, so reading ahead of a later store is safe in them.
        let reads_ahead = distance.is_some_and(|it| (it > 0) == (other.at < write.at));
        let may_be_far_enough = || {
            self.site.directive.has_clause(ClauseName::Safelen)
                && self.site.constant("safelen").zip(distance).is_none_or(|(safe, it)| it.abs() >= safe)
        };
        self.is_simd_only && (reads_ahead || may_be_far_enough())
    }

    /// Whether the threads may form a pipeline with flags of their own, or the tasks have dependences.
    fn is_ordered_by_hand(&self) -> bool {
        let body = self.site.body;
        let (region, has_no_barrier) =
            (self.team.map_or(0, |team| team.id), self.site.clause(ClauseName::Nowait).is_some());
        // With a fixed share of the iterations and no barrier, the caller may run each thread in its turn.
        let is_stage =
            self.team.is_none() && self.site.directive.keyword(ClauseName::Schedule) == Some("static");
        // A thread must wait for its neighbour before its own iterations, or in the round before.
        let rounds = body.between(self.site.id, region).filter(|&id| body.repeated(id).is_some()).last();
        let until_done = body.extent(region).start..body.extent(rounds.unwrap_or(self.site.id)).end;
        body.has_flush(region) || has_no_barrier && (is_stage || body.has_synchronising_call(until_done))
    }

    /// Whether no declaration elsewhere, and no caller, can give each thread its own.
    fn is_surely_shared(&self, write: &Use<'a>) -> bool {
        let symbol = &self.site.program()[write.symbol];
        let is_seen = self.site.body.is_seen_variable(write);
        match (self.site.is_acc(), self.team) {
            (true, _) => is_seen || write.expr.symbol().is_none(),
            (false, None) => is_seen && symbol.storage == Storage::Static && write.expr.symbol().is_some(),
            (false, Some(_)) => {
                is_seen
                    && (self.iterations.frame.has_seen_subscripts(write)
                        || self.iterations.is_histogram(write))
            }
        }
    }

    /// `a[count++] = x`, where the update stands inside the access that follows it.
    fn is_value_used(&self, write: &Use) -> bool {
        let (Some(update), EventKind::Access(next)) =
            (write.update, self.site.body.events[write.at + 1].kind)
        else {
            return false;
        };
        next.expr.span.start < update.span.start && next.expr.span.end > update.span.end
    }

    fn on_one_location<'u>(
        &self,
        write: &'u Use<'a>,
        uses: &'u [Use<'a>],
    ) -> Option<(RaceKind, Option<&'u Use<'a>>)> {
        let (site, body) = (self.site, self.site.body);
        let is_there = |it: &&Use<'a>| {
            members(it.expr) == members(write.expr)
                && (it.expr.symbol().is_some() == write.expr.symbol().is_some()
                    || body.is_fortran()
                    || !it.mode.is_plain())
        };
        let first = uses.iter().find(is_there)?;
        let read = uses.iter().filter(is_there).find(|it| it.mode == Mode::Read && it.at > write.at);
        let is_uniform = write.value.is_some_and(|value| self.iterations.frame.is_fixed(value, write.node));
        let count = |mode: Mode| uses.iter().filter(is_there).filter(|it| it.mode == mode).count();
        if first.mode == Mode::Read {
            let is_also_used = count(Mode::Read) > count(Mode::Write);
            let is_reducible = !is_also_used && !self.is_value_used(write);
            // `if (x > best) best = x`.
            let extreme = || extreme(body.conditions(write.node, site.id).next()?, write.value?, write.expr);
            return match (write.update, extreme()) {
                (None, Some(extreme)) => Some((RaceKind::Accumulation(Some(extreme)), None)),
                (Some(_), _) => Some((
                    RaceKind::Accumulation(body.reduction_operator(write).filter(|_| is_reducible)),
                    None,
                )),
                _ if is_uniform => None,
                _ => self
                    .iterations
                    .frame
                    .overlap(write, first)
                    .then_some((RaceKind::Carried(None), Some(first))),
            };
        }
        // Compilers give each OpenACC thread, and each lane, its own scalars unless a clause says otherwise.
        let is_scalar = write.expr.symbol().is_some() && body.program[write.symbol].shape != Shape::Array;
        let is_copied = || {
            self.team.is_some_and(|compute| {
                compute.clauses_naming(write.symbol).any(|it| {
                    matches!(it.name.as_str(), "copy" | "copyin" | "create" | "copyout" | "present")
                })
            })
        };
        let has_own_copy =
            is_scalar && (self.is_simd_only || site.is_acc() && !(is_copied() && read.is_some()));
        if has_own_copy || first.mode != Mode::Write || write.is_result {
            return None;
        }
        match read {
            _ if write.is_control => Some((RaceKind::InnerIndex, None)),
            Some(_) if is_uniform && count(Mode::Write) == 1 => None,
            Some(read) => Some((RaceKind::Temporary, Some(read))),
            None => (!is_uniform && body.conditions(write.node, site.id).next().is_none())
                .then_some((RaceKind::LastValue, None)),
        }
    }
}

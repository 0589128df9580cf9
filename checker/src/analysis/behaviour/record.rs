//! Turns the regions and events of a function into steps.

use accinst_grammars::program::{Expr, ExprKind, Function, FunctionKind, Jump, Name, StatementKind, Storage};
use accinst_grammars::{Span, words};
use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::variables::Variables;
use super::{Landing, Place, Procedure, Repetition, Step, Term, Touched};
use crate::analysis::body::Use;
use crate::analysis::{Body, EventKind, NodeId, NodeKind, Unit};

/// Where RETURN goes.
const END: Landing = 0;

/// Of the different accesses to one place with nothing else between them, only this many are kept. The later
/// ones could only add findings about bounds.
const MOST_ALIKE: usize = 8;

pub(super) struct Recorder<'r, 'a> {
    pub(super) body: &'r Body<'a>,
    pub(super) variables: &'r mut Variables<'a>,
    /// Where the callee of each call in the file is named.
    pub(super) callees: &'r mut Vec<usize>,
    /// The text that only other builds have, from the next on.
    skipped: &'r [Span],
    /// Where the objects that may have destructors go out of scope, with the next one last.
    scope_ends: Vec<usize>,
    pub(super) kernel: Option<NodeId>,
    /// The expressions that a call, an allocation or a pointer's assignment accounts for.
    pub(super) operands: FxHashSet<*const Expr>,
    /// The `Exit` of each `declare`, which comes at the function's end.
    pub(super) last_steps: Vec<Step>,
    /// The event of each label.
    labels: FxHashMap<&'a Name, usize>,
    /// The events of the labels that a later `goto` comes back to.
    loop_heads: FxHashSet<usize>,
    /// The landings that some jump goes to.
    landings: FxHashSet<Landing>,
    /// The first event that may leave the function, or pass over some of it.
    pub(super) first_exit: usize,
    pub(super) takes_lock: bool,
    has_hidden_text: bool,
}

/// A list of steps that leaves out repeated accesses.
#[derive(Default)]
pub(super) struct Steps {
    pub(super) list: Vec<Step>,
    recent: FxHashMap<Place, Vec<(Touched, bool)>>,
    unknown_values: FxHashSet<Place>,
}

impl Steps {
    pub(super) fn push(&mut self, step: Step) {
        match &step {
            Step::Access(touch) => {
                let alike = self.recent.entry(touch.what.place.clone()).or_default();
                let is_repeated =
                    alike.iter().any(|(it, is_guarded)| *it == touch.what && *is_guarded <= touch.is_guarded);
                if is_repeated
                    || alike.iter().filter(|it| it.0.effect == touch.what.effect).count() >= MOST_ALIKE
                {
                    return;
                }
                alike.push((touch.what.clone(), touch.is_guarded));
            }
            Step::Set(place, Term::Unknown) if !self.unknown_values.insert(place.clone()) => return,
            Step::Set(_, Term::Unknown) => {}
            Step::Set(..) => self.unknown_values = FxHashSet::default(),
            _ => (self.recent, self.unknown_values) = Default::default(),
        }
        self.list.push(step);
    }

    /// Takes in a loop or an arm that only reads and writes.
    fn absorb(&mut self, steps: Vec<Step>, is_guarded: bool) {
        for step in steps {
            self.push(match step {
                Step::Set(place, _) => Step::Set(place, Term::Unknown),
                Step::Access(mut touch) => {
                    touch.is_guarded |= is_guarded;
                    Step::Access(touch)
                }
                other => other,
            });
        }
    }
}

fn are_plain(steps: &[Step]) -> bool {
    steps.iter().all(|step| matches!(step, Step::Access(_) | Step::Set(..) | Step::Lose(_)))
}

/// The `f` of `space::f`.
pub(super) fn last_part(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

pub(super) fn is_special(function: &Function) -> bool {
    let name = last_part(&function.name);
    let is_operator = name.strip_prefix("operator").is_some_and(|rest| !rest.starts_with(['_', 's']));
    name.trim_start_matches('~') == function.class() && !name.is_empty() || is_operator
}

pub(super) fn names_in(unit: &Unit, span: &Span) -> Vec<Name> {
    let text = unit.file.source.text().get(span.clone()).unwrap_or_default();
    let is_fortran = unit.program.language.is_fortran();
    let spelt = |word: &[u8]| {
        let name = Name::from_utf8_lossy(word);
        if is_fortran { name.to_ascii_lowercase() } else { name }
    };
    let mut names: Vec<Name> = words(text).filter(|word| !word[0].is_ascii_digit()).map(spelt).collect();
    names.sort();
    names.dedup();
    names
}

pub(super) fn procedure<'a>(
    body: &Body<'a>,
    skipped: &[Span],
    variables: &mut Variables<'a>,
    callees: &mut Vec<usize>,
) -> Procedure {
    let function = body.function;
    let mut recorder = Recorder {
        body,
        variables,
        callees,
        skipped,
        scope_ends: scope_ends(body),
        kernel: None,
        operands: FxHashSet::default(),
        last_steps: Vec::new(),
        labels: FxHashMap::default(),
        loop_heads: FxHashSet::default(),
        landings: FxHashSet::default(),
        first_exit: body.events.len(),
        takes_lock: body.takes_any_lock(),
        has_hidden_text: function.is_broken || !skipped.is_empty(),
    };
    recorder.survey();
    // A `return` passes over the steps at the ends of the scopes.
    recorder.last_steps.extend((!recorder.scope_ends.is_empty()).then_some(Step::Destroy));
    let mut steps = if function.is_broken || body.has_foreign_device() {
        recorder.has_hidden_text = true;
        vec![Step::Skipped(names_in(body.unit, &function.span))]
    } else {
        recorder.steps_of(0)
    };
    steps.extend(recorder.skipped.iter().map(|span| Step::Skipped(names_in(body.unit, span))));
    steps.push(Step::Landing(END));
    steps.append(&mut recorder.last_steps);
    let mut locals = Vec::new();
    for step in steps.iter().filter(|_| recorder.has_hidden_text) {
        step.visit(None, &mut |inner, _| locals.extend(inner.places().iter().map(|place| place.variable)));
    }
    locals.extend(function.parameters.iter().map(|&id| recorder.variables.id(id)));
    locals.sort_unstable();
    locals.dedup();
    locals.retain(|&id| recorder.variables.is_local(id));
    let first_line = body.unit.file.source.text()[function.span.start..].lines().next().unwrap_or_default();
    Procedure {
        name: last_part(function.likely_name()).into(),
        has_unknown_parameters: function.kind == FunctionKind::Fragment,
        owner: function.class().into(),
        function: body.index,
        heading: function.span.start..function.span.start + first_line.len(),
        end: function.span.end,
        is_main: function.kind == FunctionKind::Main,
        is_special: is_special(function),
        takes_lock: recorder.takes_lock,
        is_internal: false,
        shares_locals: function.is_host,
        has_hidden_text: recorder.has_hidden_text,
        parameters: function.parameters.iter().map(|&id| recorder.variables.id(id)).collect(),
        sees_unread_text: function.sees_unread_text,
        stores: recorder.stores(),
        orphans: recorder.orphans(),
        throw: body.uncaught_throws(0).next().map(|event| event.span.clone()),
        team_sizes: body.serial_team_sizes().map(|(_, span)| span).collect(),
        inputs: recorder.inputs(),
        draw: body.shared_draws(0).next().map(|(name, event)| (name.into(), event.span.clone())),
        locals,
        steps,
    }
}

fn scope_ends(body: &Body) -> Vec<usize> {
    let objects = body.declarations.keys().filter(|&&id| body.may_have_destructor(id));
    let mut ends: Vec<usize> = objects.map(|&id| body.program[id].scope.end).collect();
    ends.sort_unstable_by_key(|&end| std::cmp::Reverse(end));
    ends
}

impl<'a> Recorder<'_, 'a> {
    /// Notes what must be known before the first step.
    fn survey(&mut self) {
        let (body, mut label_events, mut gotos) = (self.body, FxHashMap::default(), Vec::new());
        for (at, event) in body.events.iter().enumerate() {
            match event.kind {
                EventKind::Jump(Jump::Return(_)) => self.first_exit = self.first_exit.min(at),
                EventKind::Jump(Jump::GoTo(labels, _)) => {
                    self.first_exit = self.first_exit.min(at);
                    gotos.extend(labels.iter().map(|label| (label, at)));
                }
                EventKind::Label => _ = label_events.insert(event.span.start, at),
                _ => self.note_operands(&event.kind),
            }
        }
        for statement in &body.function.body {
            statement.visit(&mut |inner| match &inner.kind {
                StatementKind::Declare { symbol, sizes, value }
                    if !sizes.is_empty()
                        || value.is_some() && body.program[*symbol].storage == Storage::Static =>
                {
                    self.variables.describe_c(*symbol, sizes, value.as_ref())
                }
                StatementKind::Label(name) => {
                    self.labels.extend(label_events.get(&inner.span.start).map(|&at| (name, at)))
                }
                _ => {}
            });
        }
        let gone_back_to =
            gotos.into_iter().filter_map(|(label, at)| self.labels.get(label).filter(|&&it| it < at));
        self.loop_heads = gone_back_to.copied().collect();
    }

    pub(super) fn steps_of(&mut self, node: NodeId) -> Vec<Step> {
        let mut steps = Steps::default();
        self.add_events(node, &mut steps);
        steps.list
    }

    pub(super) fn add_events(&mut self, node: NodeId, steps: &mut Steps) {
        let body = self.body;
        let (mut at, mut arms) = (body.nodes[node].events.start + 1, Vec::new());
        while at + 1 < body.nodes[node].events.end {
            let event = &body.events[at];
            let is_arm =
                matches!((event.kind, body.nodes[event.node].kind), (EventKind::Enter, NodeKind::Arm(_)));
            while let Some((span, later)) =
                self.skipped.split_first().filter(|it| it.0.start < event.span.start)
            {
                steps.push(Step::Skipped(names_in(body.unit, span)));
                self.skipped = later;
            }
            self.end_scopes(event.span.start, steps);
            match event.kind {
                EventKind::Enter if is_arm => arms.push((event.node, self.steps_of(event.node))),
                EventKind::Enter => self.region(event.node, steps),
                EventKind::Access(access) => self.access(Use { at, node: event.node, access }, steps),
                EventKind::Call { .. } => self.call(at, steps),
                EventKind::Allocate(objects) => self.allocate(objects, steps),
                EventKind::Free(object) => self.free(object, steps),
                EventKind::Associate { pointer, target } => self.associate(pointer, target, steps),
                EventKind::Jump(jump) => self.jump(jump, event.node, steps),
                EventKind::Label | EventKind::Case => {
                    steps.push(Step::Landing(self.landing_of_event(at)));
                    steps.list.extend(self.loop_heads.contains(&at).then_some(Step::LoopHead));
                }
                EventKind::Opaque => self.opaque(at, steps),
                EventKind::Leave => {}
            }
            at = if let EventKind::Enter = event.kind { body.nodes[event.node].events.end } else { at + 1 };
        }
        if !arms.is_empty() {
            self.choice(arms, steps);
        }
        self.end_scopes(body.nodes[node].span.end, steps);
    }

    fn end_scopes(&mut self, offset: usize, steps: &mut Steps) {
        while self.scope_ends.pop_if(|end| *end <= offset).is_some() {
            steps.push(Step::Destroy);
        }
    }

    /// An INCLUDE before a Fortran procedure's first action is taken to hold declarations.
    fn opaque(&mut self, at: usize, steps: &mut Steps) {
        let body = self.body;
        let text = body.quote(body.events[at].span).to_ascii_lowercase();
        let is_declaration = body.is_fortran()
            && steps.list.is_empty()
            && body.events[at].node == 0
            && text.contains("include");
        self.has_hidden_text |= !text.contains("mpif.h");
        if !is_declaration {
            steps.push(Step::Unknown);
        }
    }

    fn region(&mut self, node: NodeId, steps: &mut Steps) {
        let body = self.body;
        match body.nodes[node].kind {
            NodeKind::Construct(_) => {
                body.site(node).into_iter().for_each(|site| self.construct(site, steps))
            }
            NodeKind::Loop(repeated) if self.may_be_offloaded(repeated) => self.concurrent_loop(node, steps),
            NodeKind::Loop(repeated) => {
                let mut inner = self.steps_of(node);
                inner.extend(self.landing(next_pass(node)));
                if are_plain(&inner) {
                    steps.absorb(inner, false);
                } else {
                    let changes = body.uses_in(node).filter(|used| used.mode.may_write());
                    let mut changed: Vec<_> =
                        changes.filter_map(|used| Some(self.place_of(&used)?.variable)).collect();
                    changed.sort_unstable();
                    changed.dedup();
                    let header = repeated.header_span.clone();
                    steps.push(Step::Loop(Box::new(Repetition { header, changed, steps: inner })));
                }
            }
            NodeKind::Switch(_) => {
                let is_own = |&&at: &&usize| {
                    let is_switch = |&id: &NodeId| matches!(body.nodes[id].kind, NodeKind::Switch(_));
                    body.around(body.events[at].node).find(is_switch) == Some(node)
                };
                let cases = body.landmarks.cases.within(body.extent(node)).iter().filter(is_own);
                let mut arms: Vec<_> =
                    cases.map(|&at| (Term::Unknown, vec![Step::Jump(self.landing_of_event(at))])).collect();
                arms.push((Term::Number(1), vec![self.jump_to(after(node))]));
                steps.push(Step::Choice(arms));
                self.add_events(node, steps);
            }
            NodeKind::Guarded(_) | NodeKind::Masked(_) => self.choice_of_one(node, steps),
            NodeKind::Hidden if body.events_in(node).len() > 2 => {
                // The directive that is not seen may run the code on a device.
                self.lose_all_in(node, steps);
                self.choice_of_one(node, steps);
            }
            _ => self.add_events(node, steps),
        }
        self.landing(after(node)).into_iter().for_each(|landing| steps.push(landing));
    }

    pub(super) fn lose_all_in(&mut self, node: NodeId, steps: &mut Steps) {
        for used in self.body.uses_in(node) {
            self.place_of(&used).into_iter().for_each(|place| steps.push(Step::Lose(place)));
        }
    }

    fn choice_of_one(&mut self, node: NodeId, steps: &mut Steps) {
        let inner = self.steps_of(node);
        match are_plain(&inner) {
            true => steps.absorb(inner, false),
            false => steps.push(Step::Choice(vec![(Term::Unknown, inner)])),
        }
    }

    fn choice(&mut self, arms: Vec<(NodeId, Vec<Step>)>, steps: &mut Steps) {
        let body = self.body;
        let condition = |node: NodeId| match body.nodes[node].kind {
            NodeKind::Arm([.., own]) => own.condition.as_ref(),
            _ => None,
        };
        if arms.iter().all(|(_, inner)| are_plain(inner)) {
            // `if (use_gpu)` may keep code from a whole run, as `if (i > 1)` and `if (a(i) > 0)` do not.
            let varies = |part: &Expr| {
                matches!(part.kind, ExprKind::Index(..))
                    || part.symbol().is_some_and(|id| body.is_index_in(id, 0))
            };
            let mut conditions = arms.iter().filter_map(|(node, _)| condition(*node));
            let has_flag = conditions.any(|it| !it.any(&mut { varies }));
            return arms.into_iter().for_each(|(_, inner)| steps.absorb(inner, has_flag));
        }
        // The arms of SELECT hold its selector, which is no condition.
        let start = body.nodes[body.nodes[arms[0].0].parent].span.clone();
        let is_select = body.is_fortran() && body.quote(&start).to_ascii_lowercase().contains("select");
        let arm = |(node, inner): (NodeId, Vec<Step>)| match condition(node) {
            Some(_) if is_select => (Term::Unknown, inner),
            Some(condition) => (self.variables.term(condition), inner),
            None => (Term::Number(1), inner),
        };
        steps.push(Step::Choice(arms.into_iter().map(arm).collect()));
    }

    fn jump(&mut self, jump: &'a Jump, node: NodeId, steps: &mut Steps) {
        let target = self.body.targets(jump, node).first().copied();
        let step = match (jump, target) {
            (Jump::Return(value), _) => {
                value.iter().for_each(|value| self.give_back(value, steps));
                Step::Jump(END)
            }
            (Jump::Break(_), Some(target)) => self.jump_to(after(target)),
            (Jump::Continue(_), Some(target)) => self.jump_to(next_pass(target)),
            (Jump::GoTo(labels, chooser), _) => {
                let landings = labels.iter().filter_map(|label| self.labels.get(label));
                let mut jumps = landings.map(|&at| Step::Jump(self.landing_of_event(at)));
                match chooser {
                    Some(_) => Step::Choice(jumps.map(|jump| (Term::Unknown, vec![jump])).collect()),
                    None => jumps.next().unwrap_or(Step::Unknown),
                }
            }
            (Jump::Stop, _) => Step::Stop,
            _ => Step::Unknown,
        };
        steps.push(step);
    }

    fn jump_to(&mut self, landing: Landing) -> Step {
        self.landings.insert(landing);
        Step::Jump(landing)
    }

    fn landing(&self, landing: Landing) -> Option<Step> {
        self.landings.contains(&landing).then_some(Step::Landing(landing))
    }

    fn landing_of_event(&self, at: usize) -> Landing {
        after(self.body.nodes.len()) + at
    }
}

fn next_pass(node: NodeId) -> Landing {
    2 * node
}

fn after(node: NodeId) -> Landing {
    2 * node + 1
}

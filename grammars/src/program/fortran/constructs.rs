//! Gives each directive its statements and its END directive.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::fortran::{Role, Row, Rows};
use crate::program::{Construct, Context, Directive, Statement, StatementKind};
use crate::tables::Leaf;
use crate::tables::{ClauseName, LeafName};
use crate::{Association, Class, Model, Obstacle, Span};

/// Constructs that nest deeper are not understood, which bounds the recursion of every walk.
const DEEPEST: usize = 100;

type Chain = Vec<&'static Leaf>;

struct Nester<'a> {
    context: &'a Context<'a>,
    file: &'a Rows,
    model: Model,
    /// The statements of the innermost block that have not been taken, and where the last one taken ends.
    rest: VecDeque<Statement>,
    end: usize,
    /// The constructs that are open in the innermost block. One around a block cannot end inside it.
    open: Vec<Chain>,
    depth: usize,
    is_too_deep: bool,
    is_flat: bool,
    /// Loop directives that cannot take their END directive, which is then no further fault.
    unattached: Vec<Chain>,
    /// For each name, how many more directives than END directives have been passed.
    unclosed: FxHashMap<String, usize>,
    /// For each last part of a name, its directives by their index, each with whether the rest of the unit
    /// from there on has an END directive to spare.
    spare_ends: FxHashMap<&'static str, Vec<(usize, bool)>>,
}

/// Nests the statements of one unit. Returns whether that was possible. `is_flat` says that its blocks are
/// unknown.
pub(super) fn nest(
    context: &Context,
    file: &Rows,
    model: Model,
    body: &mut Vec<Statement>,
    is_flat: bool,
) -> bool {
    let mut directives = Vec::new();
    body.iter().for_each(|outer| outer.visit(&mut |statement| directives.extend(directive_of(statement))));
    if directives.is_empty() {
        return true;
    }
    let (mut spare_ends, mut counts) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, usize>::default());
    for directive in directives.into_iter().rev() {
        let count = counts.entry(directive.last()).or_default();
        *count = if directive.is_end { *count + 1 } else { count.saturating_sub(1) };
        spare_ends.entry(directive.last()).or_default().push((directive.index, *count > 0));
    }
    let (rest, end, open, depth, is_too_deep, unattached, unclosed) = Default::default();
    let mut nester = Nester {
        context,
        file,
        model,
        rest,
        end,
        open,
        depth,
        is_too_deep,
        is_flat,
        unattached,
        unclosed,
        spare_ends,
    };
    nester.block(body);
    !nester.is_too_deep
}

fn directive_of(statement: &Statement) -> Option<&Directive> {
    match &statement.kind {
        StatementKind::Construct(construct) => Some(&construct.directive),
        StatementKind::StrayEnd(directive) => Some(directive),
        _ => None,
    }
}

impl Nester<'_> {
    fn block(&mut self, body: &mut Vec<Statement>) {
        let outer =
            (std::mem::replace(&mut self.rest, std::mem::take(body).into()), std::mem::take(&mut self.open));
        self.statements(body);
        body.shrink_to_fit();
        (self.rest, self.open) = outer;
    }

    /// Takes statements up to the end of the block, or to an END directive for a construct that is open.
    fn statements(&mut self, output: &mut Vec<Statement>) {
        while !self.rest.is_empty() && !self.is_at_awaited_end() {
            self.statement(output);
        }
    }

    fn next_directive(&self) -> Option<&Directive> {
        directive_of(self.rest.front()?)
    }

    fn take(&mut self) -> Option<Statement> {
        let statement = self.rest.pop_front()?;
        if let Some(directive) = directive_of(&statement) {
            let count = self.unclosed.entry(directive.name()).or_default();
            *count = if directive.is_end { count.saturating_sub(1) } else { *count + 1 };
        }
        self.end = statement.span.end;
        Some(statement)
    }

    /// Takes the END directive that stands here, if it passes `test`.
    fn take_end(&mut self, test: impl FnOnce(&Self, &Directive) -> bool) -> Option<Directive> {
        self.next_directive().filter(|next| next.is_end && test(self, next))?;
        let StatementKind::StrayEnd(end) = self.take()?.kind else { return None };
        Some(*end)
    }

    fn statement(&mut self, output: &mut Vec<Statement>) {
        let Some(mut statement) = self.take() else { return };
        match &mut statement.kind {
            StatementKind::StrayEnd(end) => {
                if let Some(excused) = self.unattached.iter().rposition(|chain| *chain == end.leaves) {
                    self.unattached.remove(excused);
                    return;
                }
            }
            StatementKind::Construct(construct) => {
                self.construct(construct);
                statement.span.end = self.end;
            }
            _ => {
                statement.bodies_mut().for_each(|body| self.block(body));
                self.end = statement.span.end;
            }
        }
        output.push(statement);
    }

    fn construct(&mut self, construct: &mut Construct) {
        let association = self.context.association(&construct.directive);
        if matches!(association, Association::Declaration | Association::Standalone) {
            return;
        }
        self.is_too_deep |= self.depth == DEEPEST;
        construct.doubt = (self.is_flat || self.is_too_deep).then_some(Obstacle::HiddenEnd);
        self.depth += 1;
        match association {
            _ if self.depth > DEEPEST => {}
            Association::Block => self.block_construct(construct),
            Association::Loop => self.loop_construct(construct),
            _ => self.statement_construct(construct),
        }
        construct.body.shrink_to_fit();
        self.depth -= 1;
    }

    /// Whether an END directive stands here that is for the innermost open construct, or must be taken as
    /// its.
    fn is_at_awaited_end(&self) -> bool {
        let Some((end, open)) = self.next_directive().filter(|it| it.is_end).zip(self.open.last()) else {
            return false;
        };
        self.is_open(end)
            || !self.unattached.contains(&end.leaves)
                && !self.is_closed_later(open[open.len() - 1].name, end.index + 1)
    }

    fn is_open(&self, end: &Directive) -> bool {
        self.open.iter().any(|open| {
            *open == end.leaves || open[0].name == "begin metadirective" && end.is(LeafName::Metadirective)
        })
    }

    /// Whether the directives from the one at `index` on have an END directive to spare whose name ends in
    /// `leaf`.
    fn is_closed_later(&self, leaf: &str, index: usize) -> bool {
        let from_the_last = self.spare_ends.get(leaf).map_or(&[][..], Vec::as_slice);
        from_the_last[..from_the_last.partition_point(|&(at, _)| at >= index)]
            .last()
            .is_some_and(|&(_, is_spare)| is_spare)
    }

    /// The next statement or directive of this model, which may be the one that closes the block.
    fn next_row(&self) -> Option<&Row> {
        let later = &self.file.rows[self.file.rows.partition_point(|row| row.span.start < self.end)..];
        later.iter().find(|row| match row.role {
            Role::Directive(index) => self.file.directives[index].model == self.model,
            role => role != Role::Orphan,
        })
    }

    fn next_place(&self) -> Span {
        self.next_row().map_or(self.end..self.end, |row| row.span.clone())
    }

    fn block_construct(&mut self, construct: &mut Construct) {
        let Construct { directive, body, end, unclosed_at, .. } = construct;
        // A BLOCK construct is the whole region, and its END directive is then optional.
        if self.next_row().is_some_and(|row| row.role == crate::fortran::roles::BLOCK) && !self.is_flat {
            self.next_statement(body);
            let is_own_end = self.next_directive().is_some_and(|next| directive.is_closed_by(next));
            let later = self.file.directives.partition_point(|it| it.sentinel.start < self.end);
            if !is_own_end
                && (self.open.contains(&directive.leaves) || !self.is_closed_later(directive.last(), later))
            {
                return;
            }
        }
        self.open.push(directive.leaves.clone());
        self.statements(body);
        self.open.pop();
        *end = self.take_end(|it, next| directive.is_closed_by(next) || !it.is_open(next));
        *unclosed_at = end.is_none().then(|| self.next_place());
    }

    /// Takes the next statement, with the label and the directives that stand before it.
    fn next_statement(&mut self, body: &mut Vec<Statement>) {
        let is_prefix = |statement: &Statement| match &statement.kind {
            StatementKind::Construct(it) => {
                let is_variant = it.directive.class() == Some(Class::Variant) && it.body.is_empty();
                it.directive.association() == Association::Declaration || is_variant
            }
            kind => matches!(kind, StatementKind::Label(_)),
        };
        while !self.rest.is_empty() && !self.next_directive().is_some_and(|next| next.is_end) {
            self.statement(body);
            if !body.last().is_none_or(is_prefix) {
                break;
            }
        }
    }

    fn loop_construct(&mut self, construct: &mut Construct) {
        self.next_statement(&mut construct.body);
        let directive = &construct.directive;
        construct.end = self.take_end(|nester, end| {
            // An END that nothing else can take was meant for this, if it has a part in common.
            let shares_loop_part =
                end.association() == Association::Loop && end.leaves.iter().any(|it| directive.has(it.name));
            let both_compute = [directive, end].iter().all(|it| it.class() == Some(Class::Compute));
            let is_related = shares_loop_part
                || end.first() == directive.first()
                || both_compute && nester.model == Model::OpenAcc;
            let is_for_another =
                nester.is_open(end) || nester.unclosed.get(&end.name()).is_some_and(|&count| count > 0);
            !directive.is(LeafName::Metadirective)
                && (directive.is_closed_by(end) || is_related && !is_for_another)
        });
        let has_loop = matches!(
            construct.body.last().map(|it| &it.kind),
            Some(StatementKind::Loop(_) | StatementKind::Construct(_))
        );
        // When the loop around it ends on the same label, its END directive stands after both.
        let ends_outside = || {
            let Some(Row { role: Role::Directive(_), span, .. }) = self.next_row() else { return false };
            self.rest.front().is_none_or(|next| next.span.start != span.start)
        };
        if construct.end.is_none() && (!has_loop || ends_outside()) {
            self.unattached.push(directive.leaves.clone());
        }
    }

    fn statement_construct(&mut self, construct: &mut Construct) {
        let Construct { directive, body, end, unclosed_at, .. } = construct;
        let is_capture = directive.has_clause(ClauseName::Capture);
        self.next_statement(body);
        for _ in 0..if is_capture { 2 } else { 0 } {
            let is_last = self
                .rest
                .get(1)
                .and_then(directive_of)
                .is_some_and(|it| it.is_end && it.is(LeafName::Atomic));
            if self.next_directive().is_none() && (body.len() < 2 || is_last) {
                self.next_statement(body);
            }
        }
        *end = self.take_end(|_, next| directive.is_closed_by(next));
        *unclosed_at =
            (end.is_none() && is_capture && self.model == Model::OpenAcc).then(|| self.next_place());
    }
}

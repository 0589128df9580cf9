//! The places for timers in and around Fortran constructs.

use rustc_hash::FxHashMap;

use super::sighting::{Found, FoundLoop, Gap, Shape};
use crate::fortran::{Role, Row, Rows, roles};
use crate::program::{self, Construct, Header, Jump, Program, Statement, StatementKind};
use crate::tables::{ClauseName, LeafName};
use crate::{Association, Directive, Model, Obstacle, Source, Span};

/// No real loop carries more directives, and the limit keeps a long run of them linear.
const LONGEST_STACK: usize = 32;

/// The rows of a construct.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    /// The last statement of its code.
    tail: usize,
    /// That, or its END directive.
    last: usize,
    is_block_construct: bool,
}

pub(super) struct Places<'a> {
    file: &'a [u8],
    /// The text that the rows have been joined into.
    pub(super) joined: &'a [u8],
    pub(super) rows: &'a [Row],
    /// Those of both models, by their index.
    directives: Vec<Directive>,
    /// The last row of each DO loop by its first, and whether it is concurrent.
    pub(super) loops: FxHashMap<usize, (usize, bool)>,
}

pub(super) fn regions(source: &Source, rows: &Rows, programs: &[Program]) -> (Vec<Found>, Vec<FoundLoop>) {
    let (file, joined) = (source.text(), &rows.text.bytes[..]);
    let (mut constructs, mut parsed) = (FxHashMap::default(), FxHashMap::default());
    let mut places =
        Places { file, joined, rows: &rows.rows, directives: Vec::new(), loops: FxHashMap::default() };
    for program in programs {
        program.visit(&mut |_, statement| match &statement.kind {
            StatementKind::Construct(construct) => {
                constructs.insert(construct.directive.index, (program, &**construct));
                parsed.extend(
                    std::iter::once(&construct.directive).chain(&construct.end).map(|it| (it.index, it)),
                );
            }
            StatementKind::Loop(it) => {
                let (first, last) = places.rows_of(&statement.span);
                let is_concurrent = matches!(it.header, Header::Concurrent { .. });
                places.loops.extend(
                    matches!(places.rows[first].role, Role::Do { .. })
                        .then_some((first, (last, is_concurrent))),
                );
            }
            _ => {}
        });
    }
    let Some(language) = programs.first().map(|it| it.language) else { return Default::default() };
    let view = |(index, raw): (usize, &crate::text::DirectiveText)| match parsed.get(&index) {
        Some(directive) => Directive::of(directive, raw.whole.clone()),
        None => {
            Directive::of(&program::Directive::parse(raw.model, &raw.text.bytes, language), raw.whole.clone())
        }
    };
    places.directives = rows.directives.iter().enumerate().map(view).collect();
    // gfortran crashes on an iterator in the same procedure as one of our BLOCKs.
    let has_iterator = places
        .directives
        .iter()
        .flat_map(|it| &it.clauses)
        .filter_map(|it| it.argument.as_ref())
        .any(|it| crate::words(it.as_bytes()).any(|word| word.eq_ignore_ascii_case(b"iterator")));

    let (mut found, mut open_loops, mut concurrent_until) = (Vec::new(), Vec::<usize>::new(), 0);
    for (at, row) in rows.rows.iter().enumerate() {
        while open_loops.pop_if(|opener| places.loops[opener].0 < at).is_some() {}
        if let Some(&(last, is_concurrent)) = places.loops.get(&at) {
            open_loops.push(at);
            concurrent_until = concurrent_until.max(if is_concurrent { last } else { 0 });
        }
        let Role::Directive(index) = row.role else { continue };
        let Some(&(program, construct)) = constructs.get(&index) else { continue };
        let directive = places.directives[index].clone();
        let reach = places.reach(at, &directive, construct);
        let shape = reach.and_then(|reach| {
            if is_left_by_jump(&construct.body) {
                return Err(Obstacle::BranchOut);
            }
            let hazards = &program.block_hazards;
            let next_hazard = hazards.get(hazards.partition_point(|&offset| offset < row.span.start));
            let has_hazard =
                has_iterator || next_hazard.is_some_and(|&it| it < rows.rows[reach.last].span.end);
            let is_deferred =
                directive.has(LeafName::Task) || directive.model == Model::OpenMp && directive.offloads();
            Ok(Shape { resists_block: is_deferred && has_hazard, ..places.shape(at, reach, &open_loops)? })
        });
        found.push(Found {
            opening: rows.rows[places.top_of_stack(at, directive.model)].lines.start,
            limit: rows.rows[reach.map_or(at, |reach| reach.last)].lines.end,
            holds_at_most: rows.rows.len(),
            in_concurrent_loop: at < concurrent_until,
            condition: rows.directives[index].condition.clone(),
            directive,
            shape,
        });
    }
    (found, super::concurrent::loops(source, &places, &programs[0]))
}

/// Whether a RETURN, GOTO, EXIT or CYCLE goes to a place outside the statements.
pub(super) fn is_left_by_jump(body: &[Statement]) -> bool {
    fn leaves<'a>(
        body: &'a [Statement],
        labels: &[&str],
        is_in_loop: bool,
        names: &mut Vec<&'a str>,
    ) -> bool {
        body.iter().any(|statement| {
            let (name, is_loop) = match &statement.kind {
                StatementKind::Jump(Jump::Return(_)) => return true,
                StatementKind::Jump(Jump::GoTo(targets, _)) => {
                    return targets.iter().any(|target| labels.binary_search(&target.as_str()).is_err());
                }
                StatementKind::Jump(Jump::Break(name) | Jump::Continue(name)) => {
                    return name.as_ref().map_or(!is_in_loop, |name| !names.contains(&name.as_str()));
                }
                StatementKind::Loop(it) => (&it.name, true),
                StatementKind::Block(name, _) | StatementKind::If(name, _) => (name, false),
                _ => (&None, false),
            };
            let depth = names.len();
            names.extend(name.as_deref());
            let is_left = statement.bodies().any(|inner| leaves(inner, labels, is_in_loop || is_loop, names));
            names.truncate(depth);
            is_left
        })
    }
    let mut labels = Vec::new();
    for statement in body {
        statement.visit(&mut |inner| {
            if let StatementKind::Label(label) = &inner.kind {
                labels.push(label.as_str());
            }
        });
    }
    labels.sort_unstable();
    leaves(body, &labels, false, &mut Vec::new())
}

impl Reach {
    pub(super) fn to(tail: usize, last: usize) -> Reach {
        Reach { tail, last, is_block_construct: false }
    }
}

/// The first and the last row of a statement.
pub(super) fn rows_of(rows: &[Row], span: &Span) -> (usize, usize) {
    let first = rows.partition_point(|row| row.span.end <= span.start).min(rows.len().saturating_sub(1));
    (first, rows.partition_point(|row| row.span.start < span.end).saturating_sub(1).max(first))
}

impl Places<'_> {
    pub(super) fn rows_of(&self, span: &Span) -> (usize, usize) {
        rows_of(self.rows, span)
    }

    pub(super) fn directive(&self, at: usize) -> Option<&Directive> {
        let Role::Directive(index) = self.rows.get(at)?.role else { return None };
        Some(&self.directives[index])
    }

    /// The directives from the row `first` up to the next statement, with their rows.
    fn directives_from(&self, first: usize) -> impl Iterator<Item = (usize, &Directive)> {
        (first..first + LONGEST_STACK).map_while(|at| Some((at, self.directive(at)?)))
    }

    fn next_statement(&self, at: usize) -> usize {
        at + 1 + self.directives_from(at + 1).count()
    }

    /// The first of the other model's loop directives that stand directly above the row `at`.
    fn top_of_stack(&self, at: usize, model: Model) -> usize {
        let shares_loop =
            |it: &Directive| it.model != model && !it.is_end && it.association() == Association::Loop;
        let is_unguarded = model == Model::OpenAcc && self.loops.contains_key(&self.next_statement(at));
        let above =
            (0..at).rev().take_while(|&above| is_unguarded && self.directive(above).is_some_and(shares_loop));
        above.last().unwrap_or(at)
    }

    fn reach(&self, at: usize, directive: &Directive, construct: &Construct) -> Result<Reach, Obstacle> {
        construct.doubt.map_or(Ok(()), Err)?;
        let end = construct
            .end
            .as_ref()
            .filter(|end| construct.directive.is_closed_by(end) && end.misspelling.is_none());
        let to_end = end.map(|end| self.rows_of(&end.span).1).map(|last| Reach::to(last - 1, last));
        let tail = construct.body.last().map(|last| self.rows_of(&last.span).1);
        match directive.association() {
            Association::Declaration | Association::Standalone => Ok(Reach::to(at, at)),
            Association::Loop => self.associated_loop(at, directive),
            Association::Block => {
                let is_on_block = construct.end.is_none()
                    && construct.unclosed_at.is_none()
                    && self.rows.get(at + 1).is_some_and(|row| row.role == roles::BLOCK);
                let to_end_block = tail
                    .filter(|_| is_on_block)
                    .map(|last| Reach { is_block_construct: true, ..Reach::to(last, last) });
                to_end.or(to_end_block).ok_or(Obstacle::MissingEnd)
            }
            Association::Statement if end.is_none() && directive.clause(ClauseName::Compare).is_some() => {
                Err(Obstacle::HiddenEnd)
            }
            Association::Statement => {
                to_end.or(tail.map(|last| Reach::to(last, last))).ok_or(Obstacle::NoStatement)
            }
        }
    }

    /// The reach includes the END directives of all loop constructs on the loop, of either model, because no
    /// statement may come before one.
    fn associated_loop(&self, at: usize, directive: &Directive) -> Result<Reach, Obstacle> {
        let opener = self.next_statement(at);
        let tail = match self.rows.get(opener).map(|row| row.role) {
            Some(Role::Do { .. }) => self.loops.get(&opener).ok_or(Obstacle::HiddenEnd)?.0,
            // A statement with no `=` may be a macro that was not found.
            Some(Role::Include | Role::Simple { steers: false }) => return Err(Obstacle::HiddenEnd),
            _ => return Err(Obstacle::NoLoop),
        };
        // Compilers let `end parallel` close `acc parallel loop`.
        let closes_leniently = |end: &Directive| {
            directive.model == Model::OpenAcc
                && end.model == Model::OpenAcc
                && directive.offloads()
                && end.offloads()
        };
        let closes =
            |end: &Directive| end.is_end && (end.association() == Association::Loop || closes_leniently(end));
        let candidates =
            self.directives_from(tail + 1).take_while(|(_, it)| closes(it) || it.model != directive.model);
        Ok(Reach::to(tail, candidates.filter(|(_, it)| closes(it)).last().map_or(tail, |(at, _)| at)))
    }

    pub(super) fn shape(&self, index: usize, reach: Reach, open_loops: &[usize]) -> Result<Shape, Obstacle> {
        let gap = |at: usize| Gap {
            from: self.rows[at].lines.end,
            to: self.rows.get(at + 1).map_or(self.file.len(), |next| next.lines.start),
        };
        let last = &self.rows[reach.last];
        if last.is_conditional && self.file[..last.lines.end].ends_with(b";") {
            return Err(Obstacle::InsideConditionalLine);
        }
        let sharing = open_loops.iter().rev().take_while(|&&opener| self.loops[&opener].0 == reach.tail);
        // What goes before an END directive goes directly before it, in its `#if` branch.
        let before_end = Gap { from: last.lines.start, to: last.lines.start };
        Ok(Shape {
            next_iterations: sharing.map(|&opener| self.rows[opener].lines.end).collect(),
            is_block_construct: reach.is_block_construct,
            ..Shape::new(
                gap(index),
                if reach.last == reach.tail { gap(reach.tail) } else { before_end },
                gap(reach.last),
            )
        })
    }
}

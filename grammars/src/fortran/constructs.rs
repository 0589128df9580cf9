//! Pairs each directive with its loop, its statement or its END directive.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::block_hazards::doubtful_statements;
use super::classify::Kind;
use super::statements::Statement;
use crate::pass::{Found, Gap, Shape};
use crate::{Association, Directive, Form, Model, Obstacle};

/// The statements of a construct, as indices.
#[derive(Clone, Copy)]
struct Reach {
    /// The last statement of its code.
    tail: usize,
    /// That, or its END directive.
    last: usize,
    is_block_construct: bool,
}

struct Pairer<'a> {
    text: &'a [u8],
    statements: &'a [Statement],
    closers: &'a [Option<usize>],
}

pub(super) fn pair(
    text: &[u8],
    form: Form,
    statements: &[Statement],
    closers: &[Option<usize>],
) -> Vec<Found> {
    let pairer = Pairer { text, statements, closers };
    let mut reaches = pairer.blocks();
    let jumps = pairer.jumps();
    let doubtful = LazyCell::new(|| doubtful_statements(text, form, statements));
    let mut found = Vec::new();
    let mut open_loops: Vec<usize> = Vec::new();
    let mut concurrent_until = 0;
    for (index, statement) in statements.iter().enumerate() {
        while open_loops.pop_if(|&mut opener| closers[opener] < Some(index)).is_some() {}
        if let (Kind::Do { is_concurrent, .. }, Some(closer)) = (&statement.kind, closers[index]) {
            open_loops.push(index);
            concurrent_until = concurrent_until.max(if *is_concurrent { closer } else { 0 });
        }
        let Kind::Directive(parsed) = &statement.kind else { continue };
        let (directive, condition) = (**parsed).clone();
        if directive.is_end {
            continue;
        }
        let reach = match directive.association() {
            Association::Declaration | Association::Standalone => Ok(Reach::to(index, index)),
            Association::Block => reaches.remove(&index).ok_or(Obstacle::MissingEnd),
            Association::Loop => pairer.associated_loop(index, &directive),
            Association::Statement => pairer.associated_statements(index, &directive),
        };
        let shape = reach.and_then(|reach| {
            let inside = &jumps[jumps.partition_point(|jump| jump.0 < index)..];
            if inside
                .iter()
                .take_while(|jump| jump.0 <= reach.last)
                .any(|jump| !(index..=reach.last).contains(&jump.1))
            {
                return Err(Obstacle::BranchOut);
            }
            let is_sensitive = || {
                doubtful.get(doubtful.partition_point(|&at| at < index)).is_some_and(|&at| at <= reach.last)
            };
            let is_deferred =
                directive.has("task") || directive.model == Model::OpenMp && directive.offloads();
            Ok(Shape {
                resists_block: is_deferred && is_sensitive(),
                ..pairer.shape(index, reach, &open_loops)?
            })
        });
        found.push(Found {
            opening: statements[pairer.top_of_stack(index, directive.model)].span.start,
            limit: statements[reach.map_or(index, |reach| reach.last)].span.end,
            holds_at_most: statements.len(),
            in_concurrent_loop: index < concurrent_until,
            directive,
            condition,
            shape,
        });
    }
    found
}

impl Reach {
    fn to(tail: usize, last: usize) -> Reach {
        Reach { tail, last, is_block_construct: false }
    }
}

impl Pairer<'_> {
    fn directive(&self, index: usize) -> Option<&Directive> {
        match &self.statements.get(index)?.kind {
            Kind::Directive(parsed) => Some(&parsed.0),
            _ => None,
        }
    }

    /// The directives from `index` up to the next statement, with their indices.
    fn directives_from(&self, index: usize) -> impl Iterator<Item = (usize, &Directive)> {
        // No real loop carries more, and the limit keeps a long run of directives linear.
        (index..index + 32).map_while(|at| Some((at, self.directive(at)?)))
    }

    fn next_statement(&self, index: usize) -> usize {
        index + 1 + self.directives_from(index + 1).count()
    }

    /// The first of the other model's loop directives that stand directly above `index`.
    fn top_of_stack(&self, index: usize, model: Model) -> usize {
        let shares_loop =
            |it: &Directive| it.model != model && !it.is_end && it.association() == Association::Loop;
        let is_loop_next = matches!(
            self.statements.get(self.next_statement(index)),
            Some(Statement { kind: Kind::Do { .. }, .. })
        );
        let is_unguarded = model == Model::OpenAcc && is_loop_next;
        (0..index)
            .rev()
            .take_while(|&at| is_unguarded && self.directive(at).is_some_and(shares_loop))
            .last()
            .unwrap_or(index)
    }

    /// The reach of each block directive that is closed, by its index.
    fn blocks(&self) -> HashMap<usize, Reach> {
        let mut reaches = HashMap::new();
        // Each model's open directives. The two models' constructs may overlap, as only one need be switched on.
        let mut open: [Vec<(usize, &Directive)>; 2] = Default::default();
        for (index, statement) in self.statements.iter().enumerate() {
            if matches!(statement.kind, Kind::Contains) {
                open = Default::default();
            }
            let Some(directive) = self.directive(index) else { continue };
            let stack = &mut open[directive.model as usize];
            if !directive.is_end {
                stack.extend((directive.association() == Association::Block).then_some((index, directive)));
                reaches.extend(self.block_construct(index, directive).map(|reach| (index, reach)));
                continue;
            }
            // A construct on a BLOCK is closed by then, unless its END comes at once or nothing else can take it.
            let takes = |&(opener, it): &(usize, &Directive), leniently: bool| {
                it.is_closed_by(directive)
                    && reaches.get(&opener).is_none_or(|reach| leniently || reach.last + 1 == index)
            };
            let depth = |leniently| stack.iter().rev().take(256).position(|entry| takes(entry, leniently));
            if let Some(depth) = depth(false).or_else(|| depth(true)) {
                let opener =
                    stack.drain(stack.len() - 1 - depth..).next().expect("the depth is inside the stack").0;
                reaches.insert(opener, Reach::to(index - 1, index));
            }
        }
        reaches
    }

    fn block_construct(&self, index: usize, directive: &Directive) -> Option<Reach> {
        let is_block = matches!(self.statements.get(index + 1)?.kind, Kind::Block)
            && directive.association() == Association::Block;
        self.closers[index + 1]
            .filter(|_| is_block)
            .map(|last| Reach { is_block_construct: true, ..Reach::to(last, last) })
    }

    /// The reach includes the END directives of all loop constructs on the loop, of either model, because no
    /// statement may come before one.
    fn associated_loop(&self, index: usize, directive: &Directive) -> Result<Reach, Obstacle> {
        let opener = self.next_statement(index);
        let tail = match self.statements.get(opener).map(|statement| &statement.kind) {
            Some(Kind::Do { .. }) => self.closers[opener].ok_or(Obstacle::HiddenEnd)?,
            Some(Kind::Include | Kind::Other) => return Err(Obstacle::HiddenEnd),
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

    fn associated_statements(&self, index: usize, directive: &Directive) -> Result<Reach, Obstacle> {
        let first = self.next_statement(index);
        let end = (first + 1..first + 8)
            .find_map(|at| self.directive(at).filter(|it| it.model == directive.model).map(|it| (at, it)));
        match end.filter(|(_, end)| directive.is_closed_by(end)) {
            Some((last, _)) => Ok(Reach::to(last - 1, last)),
            None if first >= self.statements.len() => Err(Obstacle::NoStatement),
            None if directive.clause("compare").is_some() => Err(Obstacle::HiddenEnd),
            None if directive.clause("capture").is_some() && first + 1 < self.statements.len() => {
                Ok(Reach::to(first + 1, first + 1))
            }
            None => Ok(Reach::to(first, first)),
        }
    }

    /// Each jump's index, with the index of the statement that it goes to or of the construct that it leaves.
    fn jumps(&self) -> Vec<(usize, usize)> {
        const OUTSIDE: usize = usize::MAX;
        let mut jumps = Vec::new();
        let mut first = 0;
        for unit in self
            .statements
            .split_inclusive(|statement| matches!(statement.kind, Kind::EndUnit | Kind::Contains))
        {
            let indexed = || unit.iter().enumerate().map(|(at, statement)| (first + at, statement));
            let labels: HashMap<u32, usize> =
                indexed().filter_map(|(at, it)| Some((it.label?, at))).collect();
            let mut names: HashMap<&[u8], usize> = HashMap::new();
            let mut loops: Vec<usize> = Vec::new();
            for (index, statement) in indexed() {
                while loops.pop_if(|&mut opener| self.closers[opener] < Some(index)).is_some() {}
                names.extend(statement.name.as_deref().map(|name| (name, index)));
                match &statement.kind {
                    Kind::Do { .. } => loops.push(index),
                    Kind::Return { .. } => jumps.push((index, OUTSIDE)),
                    Kind::GoTo(targets) => {
                        jumps.extend(targets.iter().map(|it| (index, *labels.get(it).unwrap_or(&OUTSIDE))))
                    }
                    Kind::Leave(name) if name.is_empty() => {
                        jumps.push((index, *loops.last().unwrap_or(&OUTSIDE)))
                    }
                    Kind::Leave(name) => jumps.push((index, *names.get(&**name).unwrap_or(&OUTSIDE))),
                    _ => {}
                }
            }
            first += unit.len();
        }
        jumps
    }

    fn shape(&self, index: usize, reach: Reach, open_loops: &[usize]) -> Result<Shape, Obstacle> {
        let gap = |at: usize| Gap {
            from: self.statements[at].span.end,
            to: self.statements.get(at + 1).map_or(self.text.len(), |next| next.span.start),
        };
        let last = &self.statements[reach.last];
        if last.is_conditional && self.text[..last.span.end].ends_with(b";") {
            return Err(Obstacle::InsideConditionalLine);
        }
        let sharing = open_loops.iter().rev().take_while(|&&opener| self.closers[opener] == Some(reach.tail));
        // What goes before an END directive goes directly before it, in its `#if` branch.
        let before_end = Gap { from: last.span.start, to: last.span.start };
        Ok(Shape {
            next_iterations: sharing.map(|&opener| self.statements[opener].span.end).collect(),
            is_block_construct: reach.is_block_construct,
            ..Shape::new(
                gap(index),
                if reach.last == reach.tail { gap(reach.tail) } else { before_end },
                gap(reach.last),
            )
        })
    }
}

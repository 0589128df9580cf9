//! Directives and includes, which the grammar does not see. They are put back by their offsets.

use super::Lowering;
use crate::c::Marker;
use crate::program::{Construct, Directive, Statement, StatementKind};
use crate::syntax::Node;
use crate::tables::LeafName;
use crate::{Association, Obstacle};

impl Lowering<'_> {
    /// The next directive of this model or include, if it stands before `end`. A body on the way that holds
    /// one is in code that was not understood, and is lowered by itself.
    pub(super) fn marker_before(&mut self, end: usize) -> Option<Marker> {
        loop {
            let marker = *self.code.markers.get(self.next_marker).filter(|marker| marker.at < end)?;
            let bodies = &self.pieces.bodies[self.next_body..];
            self.next_body += bodies.iter().take_while(|body| body.range.end <= marker.at).count();
            match self.pieces.bodies.get(self.next_body) {
                Some(body) if body.range.start < marker.at => self.unclaimed_body(),
                _ if marker
                    .directive
                    .is_some_and(|index| self.code.directives[index].model != self.model) =>
                {
                    self.next_marker += 1
                }
                _ => return Some(marker),
            }
        }
    }

    pub(super) fn take_directive(&mut self, index: usize) -> Directive {
        self.next_marker += 1;
        self.builder.directive(index, !self.is_shallow)
    }

    /// Lowers the markers before `start`, and then the statement that starts there, if there is one.
    pub(super) fn statement(&mut self, node: Option<Node>, start: usize, output: &mut Vec<Statement>) {
        // A statement that a mask has added is none.
        let node = node.filter(|node| !node.range().is_empty());
        while let Some(marker) = self.marker_before(start) {
            let Some(index) = marker.directive else {
                self.next_marker += 1;
                self.builder.scope().hides = true;
                let span = self.code.text.origin(marker.at);
                output.push(Statement { kind: StatementKind::Hidden(Vec::new()), span });
                continue;
            };
            let directive = self.take_directive(index);
            if self.construct(directive, marker, node, start, output) {
                return;
            }
        }
        node.into_iter().for_each(|node| self.bare_statement(node, output));
    }

    /// Returns whether the construct has taken the statement.
    pub(super) fn construct(
        &mut self,
        directive: Directive,
        marker: Marker,
        node: Option<Node>,
        start: usize,
        output: &mut Vec<Statement>,
    ) -> bool {
        let association = self.builder.context.association(&directive);
        let governs = !matches!(association, Association::Declaration | Association::Standalone)
            && !directive.is_end
            && !directive.is(LeafName::BeginMetadirective);
        let follows_label = matches!(output.last(), Some(Statement { kind: StatementKind::Label(_), .. }));
        let sole_body_of = (follows_label && !directive.is_expanded).then_some("a label");
        let mut span = directive.span.clone();
        let mut construct = Construct { sole_body_of, reach: marker.at + 1, ..Construct::new(directive) };
        if governs {
            self.expects_loop = association == Association::Loop;
            construct.body = self.body_of("a directive", node, start);
            construct.reach = node.map_or(start, Node::end);
            construct.doubt = match node {
                Some(node) if node.kind() != "function_definition" => {
                    self.is_end_hidden.then_some(Obstacle::HiddenEnd)
                }
                _ => Some(Obstacle::NoStatement),
            };
            span.end = construct.body.last().map_or(span.end, |last| last.span.end.max(span.end));
        }
        output.push(Statement { kind: StatementKind::Construct(Box::new(construct)), span });
        governs
    }

    /// The statement that `keyword` governs.
    pub(super) fn body_of(
        &mut self,
        keyword: &'static str,
        node: Option<Node>,
        start: usize,
    ) -> Vec<Statement> {
        let mut body = Vec::with_capacity(1);
        if self.builder.descend() {
            self.statement(node, start, &mut body);
            self.builder.ascend();
        } else {
            body.extend(node.map(|node| self.too_deep(node)));
        }
        self.is_end_hidden |= node.is_some_and(|node| node.range().is_empty());
        let first = body.iter_mut().find(|it| !is_prefix(it));
        match first.map(|statement| &mut statement.kind) {
            Some(StatementKind::Construct(construct))
                if construct.directive.association() == Association::Standalone =>
            {
                construct.sole_body_of = (!construct.directive.is_expanded).then_some(keyword);
                let stands_for_statement = keyword != "a macro" && construct.body.is_empty();
                construct.doubt = construct.doubt.or(stands_for_statement.then_some(Obstacle::NotAStatement));
            }
            Some(StatementKind::Hidden(inside)) => self.is_end_hidden |= inside.is_empty(),
            _ => {}
        }
        body
    }

    /// Takes the directives before `end`, which stand in the middle of something.
    pub(super) fn misplaced_before(&mut self, end: usize) {
        while let Some(marker) = self.marker_before(end) {
            let Some(index) = marker.directive else {
                self.next_marker += 1;
                continue;
            };
            let directive = self.take_directive(index);
            let span = directive.span.clone();
            let construct = Construct {
                reach: marker.at + 1,
                doubt: Some(Obstacle::NotAStatement),
                ..Construct::new(directive)
            };
            let statement =
                Statement { kind: StatementKind::Construct(Box::new(construct)), span: span.clone() };
            self.loose(span, |_, body| body.push(statement));
        }
    }
}

/// Whether it may stand between a keyword and the statement that the keyword governs.
fn is_prefix(statement: &Statement) -> bool {
    match &statement.kind {
        StatementKind::Label(_) | StatementKind::Case => true,
        StatementKind::Construct(construct) => construct.directive.association() == Association::Declaration,
        _ => false,
    }
}

//! Gives each directive its statements and its END directive.

use super::{Parser, Role, Row};
use crate::program::directive_name::{self, ReadName};
use crate::program::{Construct, Directive, Statement, StatementKind};
use crate::{Association, Class, Model};

impl Parser<'_> {
    fn directive(&mut self) -> Option<&Directive> {
        let Role::Directive(index) = self.role()? else { return None };
        Some(self.peeked.get_or_insert_with(|| self.builder.directive(&self.file.directives[index])))
    }

    fn take_directive(&mut self) -> Option<Directive> {
        self.directive()?;
        let directive = self.peeked.take();
        self.advance();
        directive
    }

    /// Whether an END directive stands here that is for the innermost open construct, or must be taken as its.
    pub(super) fn is_at_awaited_end(&mut self) -> bool {
        if self.open_constructs.is_empty() || !self.directive().is_some_and(|it| it.is_end) {
            return false;
        }
        let end = self.peeked.as_ref().expect("it has just been looked at");
        let open = &self.open_constructs[self.open_constructs.len() - 1];
        self.is_open(end)
            || !self.unattached.contains(&end.leaves) && !self.is_closed_later(open[open.len() - 1].name)
    }

    fn is_open(&self, end: &Directive) -> bool {
        self.open_constructs.iter().any(|open| {
            *open == end.leaves || open[0].name == "begin metadirective" && end.is("metadirective")
        })
    }

    /// Whether the rest of the unit has more END directives than openers whose name ends in `leaf`.
    fn is_closed_later(&self, leaf: &str) -> bool {
        let rest = self
            .rows
            .iter()
            .skip(self.at + 1)
            .take_while(|row| !matches!(row.role, Role::EndUnit | Role::Contains));
        let mut depth = 0;
        rest.take(5000).any(|row| {
            let Some(name) = self.name_on(row) else { return false };
            if name.leaves.last().is_some_and(|last| last.name == leaf) {
                depth += if name.is_end { -1 } else { 1 };
            }
            depth < 0
        })
    }

    /// `None` for an END directive that is left over from a fault already found.
    pub(super) fn construct(&mut self) -> Option<StatementKind> {
        let directive = self.take_directive()?;
        if directive.is_end {
            let excused = self.unattached.iter().position(|leaves| *leaves == directive.leaves);
            return excused
                .map(|at| self.unattached.remove(at))
                .is_none()
                .then(|| StatementKind::StrayEnd(Box::new(directive)));
        }
        let mut construct =
            Construct { directive, body: Vec::new(), end: None, unclosed_at: None, sole_body_of: None };
        match construct.directive.association() {
            Association::Block => self.block_construct(&mut construct),
            Association::Loop => self.loop_construct(&mut construct),
            Association::Statement => self.statement_construct(&mut construct),
            Association::Declaration | Association::Standalone => {}
        }
        Some(StatementKind::Construct(Box::new(construct)))
    }

    fn block_construct(&mut self, construct: &mut Construct) {
        let Construct { directive, body, end, unclosed_at, .. } = construct;
        let is_strict = self.row().is_some_and(|row| self.file.text(row).bytes == b"block");
        if is_strict {
            self.statement(body);
            let is_own_end = self.directive().is_some_and(|next| directive.is_closed_by(next));
            let is_nested = self.open_constructs.contains(&directive.leaves);
            if !is_own_end && (is_nested || !self.is_closed_later(directive.last())) {
                return;
            }
        }
        self.open_constructs.push(directive.leaves.clone());
        body.extend(self.statements());
        self.open_constructs.pop();
        let is_for_outer = self.directive().is_some_and(|next| !directive.is_closed_by(next))
            && self.peeked.as_ref().is_some_and(|next| self.is_open(next));
        *end = (!is_for_outer && self.reached_label.is_none()).then(|| self.take_directive()).flatten();
        if end.is_none() {
            *unclosed_at = Some(self.row().map_or(self.end()..self.end(), |row| row.span.clone()));
        }
    }

    /// Takes the next statement, with the directives that stand before it.
    fn next_statement(&mut self, body: &mut Vec<Statement>) {
        let is_prefix = |statement: &Statement| match &statement.kind {
            StatementKind::Construct(it) => {
                it.directive.association() == Association::Declaration
                    || it.directive.class() == Some(Class::Variant)
            }
            _ => false,
        };
        while !self.is_at_end_of_block() && !self.directive().is_some_and(|next| next.is_end) {
            self.statement(body);
            if !body.last().is_none_or(is_prefix) {
                break;
            }
        }
    }

    fn loop_construct(&mut self, construct: &mut Construct) {
        self.next_statement(&mut construct.body);
        let directive = &construct.directive;
        let has_loop = matches!(
            construct.body.last().map(|it| &it.kind),
            Some(StatementKind::Loop(_) | StatementKind::Construct(_))
        );
        self.directive();
        let is_its_end = |end: &Directive| {
            // An END that nothing else can take was meant for this, if it has a part in common.
            let is_related = end.association() == Association::Loop
                && end.leaves.iter().any(|leaf| directive.has(leaf.name))
                || end.first() == directive.first()
                || directive.model == Model::OpenAcc
                    && end.class() == Some(Class::Compute)
                    && directive.class() == end.class();
            directive.is_closed_by(end)
                || end.is_end && is_related && !self.is_open(end) && !self.is_stacked(end)
        };
        if self.peeked.as_ref().is_some_and(is_its_end) {
            construct.end = self.take_directive();
        } else if !has_loop {
            self.unattached.push(directive.leaves.clone());
        }
    }

    /// Whether `end` may be for a loop directive above this one, or for a construct outside the block.
    fn is_stacked(&self, end: &Directive) -> bool {
        let earlier = self.rows[..self.at]
            .iter()
            .rev()
            .take_while(|row| !matches!(row.role, Role::Procedure | Role::Program));
        let mut depth = 0;
        earlier.take(5000).any(|row| {
            let Some(name) = self.name_on(row) else { return false };
            depth += if name.leaves != end.leaves {
                0
            } else if name.is_end {
                1
            } else {
                -1
            };
            depth < 0
        })
    }

    fn statement_construct(&mut self, construct: &mut Construct) {
        let Construct { directive, body, end, unclosed_at, .. } = construct;
        let is_capture = directive.has_clause("capture");
        self.next_statement(body);
        for _ in 0..if is_capture { 2 } else { 0 } {
            if !matches!(self.role(), Some(Role::Directive(_)))
                && (body.len() < 2 || self.is_end_after_next())
            {
                self.next_statement(body);
            }
        }
        if self.directive().is_some_and(|next| directive.is_closed_by(next)) {
            *end = self.take_directive();
        } else if is_capture && directive.model == Model::OpenAcc {
            *unclosed_at = Some(self.row().map_or(self.end()..self.end(), |row| row.span.clone()));
        }
    }

    /// Whether `end atomic` follows the row here.
    fn is_end_after_next(&self) -> bool {
        let next = self.rows.get(self.at + 1).and_then(|row| self.name_on(row));
        next.is_some_and(|name| name.is_end && name.leaves.first().is_some_and(|leaf| leaf.name == "atomic"))
    }

    /// The name of the directive on a row, which can be read outside its scope.
    fn name_on(&self, row: &Row) -> Option<ReadName> {
        let Role::Directive(index) = row.role else { return None };
        let raw = &self.file.directives[index];
        Some(directive_name::read(raw.model, self.builder.language, &raw.tokens))
    }
}

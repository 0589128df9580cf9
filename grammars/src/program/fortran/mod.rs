//! Lowers the trees of Fortran, and puts each directive in its place among the statements.

mod actions;
mod blocks;
mod constructs;
mod declarations;
mod expressions;
mod records;
mod templates;
mod units;

use bstr::ByteSlice;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::builder::Builder;
use super::{Construct, Context, Expr, ExprKind, Orphan, Program, Purpose, Statement, StatementKind};
use crate::fortran::{Depth, Handling, Role, Row, Rows, Segment};
use crate::syntax::Node;
use crate::text::DirectiveText;
use crate::{Association, Language, Model, Span};

struct Lowering<'a> {
    builder: Builder<'a>,
    model: Model,
    file: &'a Rows,
    segments: &'a [Segment<'a>],
    /// The segment being lowered, and the first row that has not been taken.
    segment: usize,
    next_row: usize,
    /// Where in the file the last row that was taken ends.
    end: usize,
}

pub(super) fn lower(context: &Context, language: Language, file: &Rows) -> Vec<Program> {
    let deferred =
        (0..file.directives.len()).filter(|&index| may_be_deferred(&file.directives[index])).collect();
    let parse = |rows: Span| {
        file.parse(&context.trees, rows.clone(), depth(context.purpose, &file.rows[rows], &deferred))
    };
    let segments: Vec<Segment> = file.segments().into_par_iter().map(parse).collect();
    let lower_model = |model: Model| {
        let builder = Builder::new(context, language, &file.directives);
        let mut lowering =
            Lowering { builder, model, file, segments: &segments, segment: 0, next_row: 0, end: 0 };
        while lowering.segment < segments.len() {
            lowering.segment_unit();
        }
        let own = file.orphans.iter().filter(|(of, ..)| *of == model);
        let orphans =
            own.map(|(_, sentinel, after)| Orphan { sentinel: sentinel.clone(), after: after.clone() });
        let mut program = Program { orphans: orphans.collect(), ..lowering.builder.finish(model) };
        if context.source.is_template() {
            templates::restore_names(context.source, &mut program);
        }
        program
    };
    let models = file.directives.iter().map(|it| it.model).chain(file.orphans.iter().map(|it| it.0));
    context.models(models).into_iter().map(lower_model).collect()
}

/// Whether it may be a task or a target construct, whose timer needs to know every name that is used in it.
fn may_be_deferred(directive: &DirectiveText) -> bool {
    let text = || directive.text.bytes.to_ascii_lowercase();
    directive.model == Model::OpenMp && ["task", "target"].iter().any(|word| text().contains_str(word))
}

/// Parsing takes most of the time, so a segment is parsed no deeper than its purpose needs.
fn depth(purpose: Purpose, rows: &[Row], deferred: &FxHashSet<usize>) -> Depth {
    let has_deferred = |row: &Row| matches!(row.role, Role::Directive(index) if deferred.contains(&index));
    let may_declare_for_one = !deferred.is_empty() && rows[rows.len() - 1].role == Role::Contains;
    let starts_region = |row: &Row| matches!(row.role, Role::Directive(_)) || row.role.is_concurrent_loop();
    match purpose {
        Purpose::Findings | Purpose::Behaviour | Purpose::Summary | Purpose::Outline => Depth::Everything,
        Purpose::Regions if may_declare_for_one || rows.iter().any(has_deferred) => Depth::Everything,
        Purpose::Regions if rows.iter().any(starts_region) => Depth::Structure,
        Purpose::Regions => Depth::Heading,
    }
}

impl<'a> Lowering<'a> {
    fn current(&self) -> &'a Segment<'a> {
        &self.segments[self.segment]
    }

    /// The next row of the segment, if it ends by `end` in the text.
    fn row_before(&self, end: usize) -> Option<&'a Row> {
        let file = self.file;
        file.rows[..self.current().rows.end].get(self.next_row).filter(|row| row.range.end <= end)
    }

    fn take(&mut self, row: &Row, output: &mut Vec<Statement>) {
        let label = row.label.map(|label| StatementKind::Label(label.to_string().into()));
        output.extend(label.map(|kind| Statement { kind, span: row.span.start..row.span.start }));
        (self.next_row, self.end) = (self.next_row + 1, row.span.end);
    }

    /// Takes the row that a node starts, after those before it that the tree lacks.
    fn take_row_of(&mut self, node: Node, output: &mut Vec<Statement>) -> Option<&'a Row> {
        self.rows_before(node.start(), output);
        // An END that a mask has added has no row.
        let row = self
            .row_before(usize::MAX)
            .filter(|row| !node.range().is_empty() && row.range.start <= node.start())?;
        self.take(row, output);
        Some(row)
    }

    /// Lowers the rows before `end` in the text, which are those that the tree lacks.
    fn rows_before(&mut self, end: usize, output: &mut Vec<Statement>) {
        while let Some(row) = self.row_before(end) {
            let handling = self.current().handling[self.next_row - self.current().rows.start];
            let kind = match (row.role, handling) {
                (Role::Directive(index), _) if self.file.directives[index].model == self.model => {
                    self.take(row, output);
                    Some(self.directive(index))
                }
                (Role::Include, _) => {
                    self.take(row, output);
                    self.include(row)
                }
                (Role::Unread, _) if self.builder.context.purpose == Purpose::Behaviour => {
                    self.bindings(row);
                    self.next_row += 1;
                    None
                }
                (Role::Unread, _) if self.builder.keeps_glossary() => {
                    self.add_components(row);
                    self.next_row += 1;
                    None
                }
                (Role::Computed, _) => {
                    self.take(row, output);
                    Some(self.pass_over(row.range.start..row.range.end - 1))
                }
                (_, Handling::Apart) => {
                    self.take(row, output);
                    self.statement_apart(row, output)
                }
                (_, Handling::Skipped) => {
                    self.take(row, output);
                    Some(StatementKind::Expression(Expr {
                        kind: ExprKind::Unknown(Vec::new()),
                        span: row.span.clone(),
                    }))
                }
                // Code between two procedures is the body of one whose heading a template hides.
                (Role::Do { .. } | Role::Assignment, Handling::InTree)
                    if self.builder.context.source.is_template() =>
                {
                    self.builder.function().is_broken = true;
                    self.next_row += 1;
                    None
                }
                _ => {
                    self.next_row += 1;
                    None
                }
            };
            output.extend(kind.map(|kind| Statement { kind, span: row.span.clone() }));
        }
    }

    /// It gets its statements and its END later, when all of its unit has been lowered.
    fn directive(&mut self, index: usize) -> StatementKind {
        let directive = self.builder.directive(index, self.current().depth == Depth::Everything);
        let Some(directive) = self.without_computed_parts(directive) else {
            self.hide();
            return StatementKind::Hidden(Vec::new());
        };
        if directive.association() == Association::Declaration {
            let lists =
                directive.arguments.iter().chain(directive.clauses.iter().flat_map(|it| &it.arguments));
            self.builder
                .named_by_directives
                .extend(lists.flat_map(|it| &it.items).map(|it| it.last_word.clone()));
        }
        match directive.is_end {
            true => StatementKind::StrayEnd(Box::new(directive)),
            false => StatementKind::Construct(Box::new(Construct::new(directive))),
        }
    }

    fn include(&mut self, row: &Row) -> Option<StatementKind> {
        self.builder.block_hazards.push(row.span.start);
        let line = self.builder.context.source.text()[row.span.clone()].to_ascii_lowercase();
        (!line.contains_str("omp_lib.h")).then(|| {
            self.hide();
            StatementKind::Hidden(Vec::new())
        })
    }

    fn statement_apart(&mut self, row: &Row, output: &mut Vec<Statement>) -> Option<StatementKind> {
        let tree = self.file.parse_alone(&self.builder.context.trees, row);
        match tree.as_ref().and_then(|tree| tree.root().child("program")?.first()) {
            Some(node) => self.simple(node, output),
            None => Some(self.pass_over(row.range.start..row.range.end - 1)),
        }
    }

    /// A macro, an extension, or a statement that is half typed.
    fn pass_over(&mut self, range: Span) -> StatementKind {
        let text = &self.file.text.bytes[range.clone()];
        let is_declaration = declarations::starts_declaration(text) || templates::has_computed_type(text);
        let unknown = self.builder.unknown_text(&self.file.text, range);
        if self.file.rows[self.next_row - 1].role != Role::Assignment {
            let declared = unknown.children().filter_map(Expr::symbol).filter(|_| is_declaration);
            declared.for_each(|id| self.builder.symbol(id).may_be_hidden = true);
            self.hide();
        }
        StatementKind::Expression(unknown)
    }

    /// Notes that unread text may declare more names, and add to the declarations so far.
    fn hide(&mut self) {
        self.builder.scope().hides = true;
        if !std::mem::replace(&mut self.builder.scope().is_incomplete, true) {
            let owner = self.builder.owner;
            let own = self.builder.symbols.iter_mut().rev().take_while(|symbol| symbol.owner >= owner);
            own.filter(|symbol| symbol.common_block.is_some()).for_each(|symbol| symbol.may_be_hidden = true);
        }
    }
}

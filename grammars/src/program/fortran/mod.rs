//! Reads Fortran. Keywords are matched on text without blanks, so that both source forms read alike.

mod blocks;
mod constructs;
mod declarations;
mod operands;
mod rows;
mod simple;
mod tokens;
mod units;

use rows::{Role, Row, Rows};

use super::builder::Builder;
use super::readings::Context;
use super::{Directive, Program};
use crate::preprocessor::Configuration;
use crate::tables::Leaf;
use crate::{Form, Language, Model};

struct Parser<'a> {
    builder: Builder<'a>,
    file: &'a Rows,
    /// Without the directives of the other model.
    rows: &'a [&'a Row],
    at: usize,
    /// The directive at `at`, if it has been looked at.
    peeked: Option<Directive>,
    /// The terminal labels of the DO loops that are open, and the one that the last statement had.
    open_labels: Vec<u32>,
    reached_label: Option<u32>,
    /// The blocks that are open in this unit, each as the role that closes it.
    open_blocks: Vec<Role>,
    open_constructs: Vec<Vec<&'static Leaf>>,
    /// Loop directives that found no loop, whose END directives are then no further fault.
    unattached: Vec<Vec<&'static Leaf>>,
}

pub(super) fn read(context: &Context, form: Form, configuration: &Configuration) -> Vec<Program> {
    let file = Rows::read(context, form, configuration);
    let is_wanted = |model: &Model| {
        file.directives.iter().any(|it| it.model == *model) || file.orphans.iter().any(|(of, ..)| of == model)
    };
    let read_model = |model: Model| {
        let is_own =
            |row: &&Row| !matches!(row.role, Role::Directive(index) if file.directives[index].model != model);
        let rows: Vec<&Row> = file.rows.iter().filter(is_own).collect();
        let mut parser = Parser {
            builder: Builder::new(context, Language::Fortran(form), &file.directives),
            file: &file,
            rows: &rows,
            at: 0,
            peeked: None,
            open_labels: Vec::new(),
            reached_label: None,
            open_blocks: Vec::new(),
            open_constructs: Vec::new(),
            unattached: Vec::new(),
        };
        parser.units();
        let foreign = file.directives.iter().filter(|it| it.model != model).map(|it| it.start.clone());
        let mut program = parser.builder.finish(model, foreign.collect());
        let own = file.orphans.iter().filter(|(of, ..)| *of == model);
        program.orphans = own
            .map(|(_, sentinel, after)| super::Orphan { sentinel: sentinel.clone(), after: after.clone() })
            .collect();
        program
    };
    Model::ALL.into_iter().filter(is_wanted).map(read_model).collect()
}

impl<'a> Parser<'a> {
    fn row(&self) -> Option<&'a Row> {
        self.rows.get(self.at).copied()
    }

    fn role(&self) -> Option<Role> {
        self.row().map(|row| row.role)
    }

    fn advance(&mut self) {
        (self.at, self.peeked) = (self.at + 1, None);
    }

    /// The end of the last row that was taken.
    fn end(&self) -> usize {
        self.at.checked_sub(1).and_then(|at| self.rows.get(at)).map_or(0, |row| row.span.end)
    }
}

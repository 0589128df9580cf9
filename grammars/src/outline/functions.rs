//! The functions of a program, with where each starts to run and where it returns.

use rustc_hash::FxHashSet;

use super::fortran::rows_of;
use crate::fortran::{Role, Row, Rows};
use crate::program::{self, Expr, ExprKind, Jump, Layout, Program, Statement, StatementKind, Symbol};
use crate::{Association, Body, Directive, Exit, Function, Span};

/// `programs` are those of one reading. Each lacks the other model's directives, with which a function may
/// start.
pub(super) fn of(file: &[u8], layout: &Layout, programs: &[Program]) -> Vec<Function> {
    let mut all: Vec<Function> =
        programs.iter().flat_map(|program| in_program(file, layout, program)).collect();
    all.sort_by_key(|it| (it.span.start, it.body.as_ref().map_or(usize::MAX, |body| body.entry)));
    all.dedup_by_key(|it| it.span.start);
    all
}

fn in_program(file: &[u8], layout: &Layout, program: &Program) -> Vec<Function> {
    let whole_lines = |span: &Span| match layout {
        Layout::C(_) => span.clone(),
        Layout::Fortran(rows) => {
            let (first, last) = rows_of(&rows.rows, span);
            rows.rows[first].lines.start..rows.rows[last].lines.end
        }
    };
    // A separate module procedure is pure if its interface says so.
    let interfaces = program.functions.iter().filter(|it| it.is_interface && it.heading.is_pure);
    let pure_names: FxHashSet<&str> = interfaces.map(|it| it.name.as_str()).collect();
    let data_arguments = |function: &program::Function| {
        let symbols = function.parameters.iter().map(|&id| &program[id]);
        let is_data = |it: &&Symbol| program.language.is_fortran() && !it.is_procedure_by_use;
        symbols.filter(is_data).map(|it| it.name.to_string()).collect()
    };
    let function = |it: &program::Function| Function {
        name: it.heading.full_name.clone(),
        called_as: it.heading.called_as.clone(),
        span: whole_lines(&it.span),
        is_pure: it.heading.is_pure || it.heading.is_recursive && pure_names.contains(it.name.as_str()),
        is_recursive: it.heading.is_recursive,
        body: it.heading.edge.and_then(|edge| match layout {
            Layout::C(_) => Some(Body { entry: edge, exits: Vec::new() }),
            Layout::Fortran(rows) => fortran_body(file, rows, it, edge),
        }),
        data_arguments: data_arguments(it),
        is_generic: it.heading.is_generic,
    };
    // A generic name leads to the procedures in its interface, as a function does to those it calls.
    let generics = program.generics.iter().map(|it| Function {
        name: it.name.to_string(),
        called_as: vec![it.name.to_string()],
        span: whole_lines(&it.span),
        is_pure: false,
        is_recursive: false,
        body: None,
        data_arguments: Vec::new(),
        is_generic: false,
    });
    program
        .functions
        .iter()
        .filter(|it| !it.heading.full_name.is_empty())
        .map(function)
        .chain(generics)
        .collect()
}

/// `edge` is the row of its CONTAINS or END.
fn fortran_body(file: &[u8], rows: &Rows, function: &program::Function, edge: usize) -> Option<Body> {
    let row_of = |statement: &Statement| &rows.rows[rows_of(&rows.rows, &statement.span).0];
    let first = function.body.iter().find(|it| is_sure_to_run(it, row_of(it)))?;
    let entry = row_of(first).lines.start;
    // A macro may hold a declaration and then a statement, with no place between them.
    let is_declared_later =
        |it: &Statement| matches!(it.kind, StatementKind::Declare { .. }) && it.span.end > entry;
    if function.body.iter().any(is_declared_later) {
        return None;
    }
    let ends_loop = |row: &Row| {
        let own = &rows.rows[rows_of(&rows.rows, &function.span).0..edge];
        row.label.is_some()
            && own.iter().any(|it| matches!(it.role, Role::Do { label, .. } if label == row.label))
    };
    let is_spelt_out = |it: &Statement| {
        file[it.span.clone()].get(..6).is_some_and(|word| word.eq_ignore_ascii_case(b"return"))
    };
    let plain_exit = |row: &Row| {
        if row.label.is_some() { Exit::Labelled(row.span.start) } else { Exit::Plain(row.lines.start) }
    };
    // `None` stands for another way in, or a way out that cannot be timed.
    let mut exits: Vec<Option<Exit>> = Vec::new();
    let mut note_exit = |statement: &Statement| {
        let row = row_of(statement);
        match &statement.kind {
            StatementKind::Jump(Jump::Return(_))
                if row.is_conditional || !is_spelt_out(statement) || ends_loop(row) =>
            {
                exits.push(None)
            }
            StatementKind::Jump(Jump::Return(_)) if statement.span.start == row.span.start => {
                exits.push(Some(plain_exit(row)))
            }
            StatementKind::Jump(Jump::Return(_)) => {
                let condition = file[row.lines.start..statement.span.start].trim_ascii_end();
                let is_in_comment =
                    condition.rsplit(|&byte| byte == b'\n').next().is_some_and(|line| line.contains(&b'!'));
                let follows_bracket = condition.ends_with(b")") && !is_in_comment;
                exits.push(follows_bracket.then_some(Exit::Conditional(statement.span.start..row.lines.end)));
            }
            StatementKind::Hidden(_) if row.lines.start > entry => exits.push(None),
            // ENTRY, or a jump that was not understood.
            StatementKind::Expression(Expr { kind: ExprKind::Unknown(_), .. })
                if row.role == (Role::Simple { steers: true }) =>
            {
                exits.push(None)
            }
            _ => {}
        }
    };
    function.body.iter().for_each(|statement| statement.visit(&mut note_exit));
    exits.push(Some(plain_exit(&rows.rows[edge])));
    Some(Body { entry, exits: exits.into_iter().collect::<Option<_>>()? })
}

/// Whether the statement cannot be part of the declarations.
fn is_sure_to_run(statement: &Statement, row: &Row) -> bool {
    match &statement.kind {
        StatementKind::Declare { .. } | StatementKind::Label(_) | StatementKind::Hidden(_) => false,
        StatementKind::Empty => row.role != Role::Assignment,
        StatementKind::Construct(construct) => {
            Directive::of(&construct.directive, 0..0).association() != Association::Declaration
        }
        StatementKind::Expression(expr) => match &expr.kind {
            ExprKind::Unknown(_) => false,
            // `f(a, b) = ...` may define a statement function.
            ExprKind::Assign(_, target, _) => {
                !matches!(target.kind, ExprKind::Index(..))
                    || target.children().any(|part| part.symbol().is_none())
            }
            _ => true,
        },
        _ => true,
    }
}

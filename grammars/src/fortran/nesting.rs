//! Nests units, interfaces, loops and blocks with tree-sitter.
//!
//! The masked text has one row for each statement that opens or closes one of them, in a plain spelling.
//! Expressions are where macros, extensions and fixed-form spacing defeat the grammar, and where its time
//! goes, and nesting does not depend on them.

use std::fmt::Write;

use super::classify::Kind;
use super::statements::Statement;
use crate::{Refusal, syntax};

/// For each statement that opens something, the index of the one that closes it.
pub(super) fn closers(statements: &[Statement]) -> Result<Vec<Option<usize>>, Refusal> {
    let (text, rows) = mask(statements);
    let tree = syntax::parse(tree_sitter_fortran::LANGUAGE, text.as_bytes())?;
    let mut closers = vec![None; statements.len()];
    syntax::walk(&tree, |node, _| {
        let is_construct = matches!(node.kind(), "do_loop" | "block_construct");
        if is_construct && !node.has_error() || matches!(node.kind(), "subroutine" | "program" | "interface")
        {
            let end = node.end_position();
            let last_row = end.row.saturating_sub(usize::from(end.column == 0));
            if let Some((&opener, &closer)) = rows.get(node.start_position().row).zip(rows.get(last_row)) {
                // A main program with no PROGRAM statement starts where its first construct does.
                let is_own_opener =
                    is_construct || !matches!(statements[opener].kind, Kind::Do { .. } | Kind::Block);
                closers[opener] = is_own_opener.then_some(closer);
            }
        }
        !node.kind().ends_with("_statement")
    });
    Ok(closers)
}

/// The text, and the statement on each of its rows.
fn mask(statements: &[Statement]) -> (String, Vec<usize>) {
    let (mut text, mut rows) = (String::new(), Vec::new());
    let mut open_labels = Vec::new();
    let wanted = units_with_directives(statements);
    for (index, statement) in statements.iter().enumerate() {
        let ends_loop = statement.label.filter(|label| open_labels.last() == Some(label));
        let _ = match (&statement.kind, ends_loop) {
            (_, Some(label)) => {
                while open_labels.pop_if(|open| *open == label).is_some() {}
                writeln!(text, "{label} continue")
            }
            (Kind::Module, _) => writeln!(text, "module m"),
            (Kind::Program(_), _) => writeln!(text, "program p"),
            (Kind::Procedure { .. }, _) => writeln!(text, "subroutine s"),
            (Kind::Contains, _) => writeln!(text, "contains"),
            (Kind::EndUnit, _) => writeln!(text, "end"),
            (Kind::Interface(_), _) => writeln!(text, "interface"),
            (Kind::EndInterface, _) => writeln!(text, "end interface"),
            _ if !wanted[index] => continue,
            (Kind::Do { label: Some(label), .. }, _) => {
                open_labels.push(*label);
                writeln!(text, "do {label}")
            }
            (Kind::Do { .. }, _) => writeln!(text, "do"),
            (Kind::EndDo, _) => writeln!(text, "end do"),
            (Kind::Block, _) => writeln!(text, "block"),
            (Kind::EndBlock, _) => writeln!(text, "end block"),
            _ => continue,
        };
        rows.push(index);
    }
    // With an END, the statements of an included fragment read as a main program.
    text.push_str("end\n");
    (text, rows)
}

/// Whether each statement lies in a unit that holds a directive. The loops of the others do not matter.
fn units_with_directives(statements: &[Statement]) -> Vec<bool> {
    let mut open_interfaces = 0usize;
    let units = statements.split_inclusive(|statement| {
        match statement.kind {
            Kind::Interface(_) => open_interfaces += 1,
            Kind::EndInterface => open_interfaces = open_interfaces.saturating_sub(1),
            _ => {}
        }
        open_interfaces == 0 && matches!(statement.kind, Kind::EndUnit | Kind::Contains)
    });
    let holds_directive =
        |unit: &[Statement]| unit.iter().any(|statement| matches!(statement.kind, Kind::Directive(_)));
    units.flat_map(|unit| std::iter::repeat_n(holds_directive(unit), unit.len())).collect()
}

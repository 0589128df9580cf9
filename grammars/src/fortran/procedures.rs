//! Finds procedures, where each starts to run and where it returns.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::classify::Kind;
use super::statements::Statement;
use crate::pass::Pass;
use crate::{Association, Body, Exit, Function, lossy};

pub(super) fn find(text: &[u8], statements: &[Statement], closers: &[Option<usize>]) -> Pass {
    let mut pass = Pass::default();
    // A separate module procedure is pure if its interface says so.
    let mut pure_names = HashSet::new();
    // The names of the units that are open, and the first statement after the last outermost one.
    let mut open: Vec<Option<String>> = Vec::new();
    let mut unnamed_start = 0;
    let function = |name: &str, first: usize, last: usize| Function {
        name: name.to_owned(),
        called_as: vec![name.to_owned()],
        span: statements[first].span.start..statements[last].span.end,
        is_pure: false,
        is_recursive: false,
        body: None,
    };
    for (index, statement) in statements.iter().enumerate() {
        let last = closers[index].unwrap_or(index);
        let with_body = |name: &str| Function {
            body: body(text, &statements[index + 1..=last]),
            ..function(name, index, last)
        };
        match &statement.kind {
            Kind::Module => open.push(None),
            Kind::Program(name) => {
                pass.functions.push(with_body(&lossy(name)));
                open.push(None);
            }
            Kind::Procedure { name, is_pure, is_recursive } => {
                pure_names.extend(is_pure.then_some(name));
                let is_pure = *is_pure || *is_recursive && pure_names.contains(name);
                pass.functions.push(Function {
                    is_pure,
                    is_recursive: *is_recursive,
                    ..with_body(&lossy(name))
                });
                open.push(Some(lossy(name)));
            }
            // A generic name leads to the procedures in its interface, as a function does to those it calls.
            Kind::Interface(name) if !name.is_empty() => {
                pass.functions.push(function(&lossy(name), index, last))
            }
            Kind::EndUnit => {
                let is_unnamed_program = open.pop().is_none();
                if is_unnamed_program {
                    let body = body(text, &statements[unnamed_start..=index]);
                    pass.functions.push(Function { body, ..function("main", unnamed_start, index) });
                }
                let is_internal = || {
                    statements[unnamed_start..index]
                        .iter()
                        .any(|it| matches!(it.kind, Kind::Contains | Kind::Interface(_)))
                };
                let has_header = matches!(
                    statements[unnamed_start].kind,
                    Kind::Module | Kind::Program(_) | Kind::Procedure { .. }
                );
                if open.is_empty() && (is_unnamed_program || has_header || !is_internal()) {
                    unnamed_start = index + 1;
                }
            }
            Kind::Directive(found) if pass.declare_for_device(&found.0, true) => {
                pass.device_names.extend(open.last().cloned().flatten().map(|name| (found.0.model, name)));
            }
            _ => {}
        }
    }
    pass
}

/// `statements` are those after the procedure's first, up to its END.
fn body(text: &[u8], statements: &[Statement]) -> Option<Body> {
    let (mut entry, mut exits, mut open_interfaces) = (None, Vec::new(), 0usize);
    for statement in statements {
        let plain_exit = match statement.label {
            Some(_) => Exit::Labelled(statement.text_start),
            None => Exit::Plain(statement.span.start),
        };
        match &statement.kind {
            Kind::Interface(_) => open_interfaces += 1,
            Kind::EndInterface => open_interfaces = open_interfaces.saturating_sub(1),
            _ if open_interfaces > 0 => {}
            Kind::Other | Kind::AssignmentOrDefinition => {}
            Kind::Directive(found) if found.0.association() == Association::Declaration => {}
            // Another way in, or a way out that cannot be seen.
            Kind::Entry => return None,
            Kind::Include if entry.is_some() => return None,
            Kind::Include => {}
            Kind::Return { .. } if statement.is_conditional => return None,
            Kind::Contains | Kind::EndUnit => {
                exits.push(plain_exit);
                return Some(Body { entry: entry?, exits });
            }
            kind => {
                entry = entry.or(Some(statement.span.start));
                match kind {
                    Kind::Return { is_conditional: false } => exits.push(plain_exit),
                    Kind::Return { .. } => exits.push(conditional_exit(text, statement)?),
                    _ => {}
                }
            }
        }
    }
    None
}

fn conditional_exit(text: &[u8], statement: &Statement) -> Option<Exit> {
    let spelling = text[statement.span.clone()].to_ascii_lowercase();
    let follows_condition = |&at: &usize| spelling[..at].trim_ascii_end().ends_with(b")");
    let keyword = spelling.find_iter("return").find(follows_condition)?;
    let in_comment = spelling[..keyword].lines().next_back()?.contains(&b'!');
    (!in_comment).then_some(Exit::Conditional(statement.span.start + keyword..statement.span.end))
}

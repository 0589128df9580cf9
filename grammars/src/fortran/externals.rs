//! Finds the names that would change their meaning inside a BLOCK construct.
//!
//! After `real f` with no EXTERNAL, or for a dummy argument, only a call makes the name a procedure. gfortran
//! does not apply that across the edge of a BLOCK.

use std::collections::HashSet;

use super::classify::Kind;
use super::lines::code_of;
use super::statements::Statement;
use crate::{Association, Form, is_word_byte};

/// A declaration with one of these words leaves no doubt about the names in it.
const DECISIVE: [&str; 8] =
    ["external", "intrinsic", "procedure", "dimension", "character", "use", "type", "class"];

/// Each word of some code in lower case, and whether a bracket follows it.
fn words_and_brackets(code: &str) -> impl Iterator<Item = (&str, bool)> {
    let is_word = |character: char| u8::try_from(character).is_ok_and(is_word_byte);
    code.split(move |character| !is_word(character)).filter(|word| !word.is_empty()).map(|word| {
        let end = word.as_ptr() as usize - code.as_ptr() as usize + word.len();
        (word, code[end..].trim_start_matches([' ', '\t', '&']).starts_with('('))
    })
}

/// The indices of the statements that call a name which their unit declares only as a scalar.
pub(super) fn doubtful_calls(text: &[u8], form: Form, statements: &[Statement]) -> Vec<usize> {
    let (mut plain, mut settled, mut calls) = (HashSet::new(), HashSet::new(), Vec::new());
    let mut open_interfaces = 0usize;
    for (index, statement) in statements.iter().enumerate() {
        let code = || code_of(text, statement.span.clone(), form);
        match &statement.kind {
            Kind::Interface(_) => open_interfaces += 1,
            Kind::EndInterface => open_interfaces = open_interfaces.saturating_sub(1),
            Kind::EndUnit | Kind::Contains if open_interfaces == 0 => (plain, settled) = Default::default(),
            Kind::Procedure { name, .. } if open_interfaces > 0 => _ = settled.insert(crate::lossy(name)),
            _ if open_interfaces > 0 => {}
            Kind::Directive(found) if found.0.association() == Association::Declaration => {
                let list = found.0.argument.iter().chain(found.0.clauses.iter().flat_map(|it| &it.argument));
                plain.extend(list.flat_map(|it| words_and_brackets(it)).map(|(word, _)| word.to_lowercase()));
            }
            Kind::Directive(_) => {}
            Kind::Other | Kind::Procedure { .. } => {
                let code = code();
                let is_decisive = words_and_brackets(&code).any(|(word, _)| DECISIVE.contains(&word));
                for (word, has_bracket) in words_and_brackets(&code) {
                    if is_decisive || has_bracket { &mut settled } else { &mut plain }
                        .insert(word.to_owned());
                }
            }
            _ => {
                let code = code();
                let mut after_call = false;
                let mut is_called = |(word, has_bracket): &(&str, bool)| {
                    std::mem::replace(&mut after_call, *word == "call") || *has_bracket
                };
                let is_doubtful = |(word, _): (&str, bool)| plain.contains(word) && !settled.contains(word);
                calls.extend(
                    words_and_brackets(&code).filter(&mut is_called).any(is_doubtful).then_some(index),
                );
            }
        }
    }
    calls
}

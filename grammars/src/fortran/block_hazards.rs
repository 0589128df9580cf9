//! Finds the statements that gfortran would read differently inside a BLOCK construct.
//!
//! It makes an undeclared variable local to the BLOCK. And after `real f` with no EXTERNAL, or for a dummy
//! argument, only a call makes the name a procedure, which does not carry across the edge of a BLOCK.

use std::collections::HashSet;

use super::classify::Kind;
use super::lines::code_of;
use super::statements::Statement;
use crate::{Association, Form, is_word_byte, lossy};

/// A declaration with one of these words leaves no doubt about the names in it.
const DECISIVE: &[&str] =
    &["external", "intrinsic", "procedure", "dimension", "character", "use", "type", "class"];

/// The commonest words that are not variables. Any other counts as one, which errs on the safe side.
const KEYWORDS: &[&str] = &[
    "call", "continue", "do", "else", "end", "enddo", "endif", "if", "then", "print", "and", "or", "not",
    "eq", "ne", "lt", "le", "gt", "ge", "true", "false", "in", "out", "inout", "to", "from", "tofrom",
];

/// Each word of some code in lower case, and whether it is called or subscripted.
fn uses(code: &str) -> impl Iterator<Item = (&str, bool)> {
    let is_word = |character: char| u8::try_from(character).is_ok_and(is_word_byte);
    let words =
        code.split(move |character| !is_word(character)).filter(|word| word.starts_with(char::is_alphabetic));
    words.scan(false, |after_call, word| {
        let end = word.as_ptr() as usize - code.as_ptr() as usize + word.len();
        let has_bracket = code[end..].trim_start_matches([' ', '\t', '&']).starts_with('(');
        Some((word, std::mem::replace(after_call, word == "call") || has_bracket))
    })
}

#[derive(Default)]
struct Scope {
    has_implicit_none: bool,
    /// Names that are declared with nothing to say whether they are variables or procedures.
    plain: HashSet<String>,
    settled: HashSet<String>,
}

impl Scope {
    fn declare(&mut self, code: &str) {
        if code.trim_start().starts_with("implicit") {
            self.has_implicit_none =
                code.contains("none") && (code.contains("type") || !code.contains("external"));
        }
        let is_decisive = uses(code).any(|(word, _)| DECISIVE.contains(&word));
        for (word, has_bracket) in uses(code) {
            if is_decisive || has_bracket { &mut self.settled } else { &mut self.plain }
                .insert(word.to_owned());
        }
    }

    fn is_doubtful(&self, code: &str) -> bool {
        uses(code).filter(|(word, _)| !self.settled.contains(*word)).any(|(word, is_called)| {
            match self.plain.contains(word) {
                true => is_called,
                false => !is_called && !self.has_implicit_none && !KEYWORDS.contains(&word),
            }
        })
    }
}

/// Their indices, in order.
pub(super) fn doubtful_statements(text: &[u8], form: Form, statements: &[Statement]) -> Vec<usize> {
    let (mut scope, mut hosts, mut doubtful) = (Scope::default(), Vec::new(), Vec::new());
    let mut open_interfaces = 0usize;
    for (index, statement) in statements.iter().enumerate() {
        let code = || code_of(text, statement.span.clone(), form);
        match &statement.kind {
            Kind::Interface(_) => open_interfaces += 1,
            Kind::EndInterface => open_interfaces = open_interfaces.saturating_sub(1),
            Kind::Procedure { name, .. } if open_interfaces > 0 => _ = scope.settled.insert(lossy(name)),
            _ if open_interfaces > 0 => {}
            Kind::Module | Kind::Program(_) | Kind::Procedure { .. } => {
                let inner = Scope { has_implicit_none: scope.has_implicit_none, ..Scope::default() };
                hosts.push(std::mem::replace(&mut scope, inner));
                scope.declare(&code());
            }
            Kind::EndUnit => scope = hosts.pop().unwrap_or_default(),
            Kind::Directive(found) => {
                let arguments =
                    found.0.argument.iter().chain(found.0.clauses.iter().flat_map(|it| &it.argument));
                let code = arguments.map(|it| it.to_lowercase() + " ").collect::<String>();
                match found.0.association() {
                    Association::Declaration => scope.declare(&code),
                    // gfortran crashes on an iterator in the same procedure as one of our BLOCKs.
                    _ if uses(&code).any(|found| found == ("iterator", true)) => {
                        return (0..statements.len()).collect();
                    }
                    _ => doubtful.extend(scope.is_doubtful(&code).then_some(index)),
                }
            }
            Kind::Other => scope.declare(&code()),
            // What an included file holds is unknown.
            kind => doubtful
                .extend((matches!(kind, Kind::Include) || scope.is_doubtful(&code())).then_some(index)),
        }
    }
    doubtful
}

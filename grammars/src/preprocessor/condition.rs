//! `#if` conditions as Boolean formulas, so that `#ifdef A` and `#if !defined A` are known to be opposites.

use std::collections::HashMap;

use crate::{leading_word, words};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    Constant(bool),
    /// A test that is not looked into, such as `defined(A)` or `N>2`.
    Atom(String),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

/// Longer conditions are atoms, which bounds the recursion.
const LONGEST_FORMULA: usize = 1000;

impl Condition {
    /// `revisions` counts how often each macro has been defined or undefined so far. The same test before
    /// and after such a line may differ, so it gives two atoms.
    pub(crate) fn parse(text: &str, revisions: &HashMap<String, usize>) -> Condition {
        let text = text.trim();
        if text.len() <= LONGEST_FORMULA {
            let parse_all =
                |parts: Vec<&str>| parts.iter().map(|part| Condition::parse(part, revisions)).collect();
            if let Some(parts) = split(text, "||") {
                return Condition::Any(parse_all(parts));
            }
            if let Some(parts) = split(text, "&&") {
                return Condition::All(parse_all(parts));
            }
            if let Some(operand) = text.strip_prefix('!').filter(|operand| split(operand, "=").is_none()) {
                return Condition::Not(Box::new(Condition::parse(operand, revisions)));
            }
            if let Some(inner) = in_brackets(text) {
                return Condition::parse(inner, revisions);
            }
        }
        if let Ok(number) = text.parse::<i64>() {
            return Condition::Constant(number != 0);
        }
        let mut atom: String = text.split_whitespace().collect();
        if let Some(name) =
            atom.strip_prefix("defined").filter(|name| leading_word(name.as_bytes()).len() == name.len())
        {
            atom = format!("defined({name})");
        }
        let revision: usize =
            words(text.as_bytes()).filter_map(|word| revisions.get(str::from_utf8(word).ok()?)).sum();
        Condition::Atom(if revision == 0 { atom } else { format!("{atom}@{revision}") })
    }

    pub(super) fn atoms(&self) -> Vec<&str> {
        match self {
            Condition::Constant(_) => Vec::new(),
            Condition::Atom(atom) => vec![atom],
            Condition::Not(inner) => inner.atoms(),
            Condition::All(parts) | Condition::Any(parts) => {
                parts.iter().flat_map(Condition::atoms).collect()
            }
        }
    }

    pub(crate) fn defined(name: &str) -> Condition {
        Condition::Atom(format!("defined({name})"))
    }
}

/// The parts between operators outside brackets, if there is more than one.
fn split<'a>(text: &'a str, operator: &str) -> Option<Vec<&'a str>> {
    let (mut depth, mut start, mut parts) = (0, 0, Vec::new());
    for (at, character) in text.char_indices() {
        depth += i32::from(character == '(') - i32::from(character == ')');
        if depth == 0 && at >= start && text[at..].starts_with(operator) {
            parts.push(&text[start..at]);
            start = at + operator.len();
        }
    }
    parts.push(&text[start..]);
    (parts.len() > 1).then_some(parts)
}

fn in_brackets(text: &str) -> Option<&str> {
    let inner = text.strip_prefix('(')?.strip_suffix(')')?;
    let step = |depth: u32, byte| (depth + u32::from(byte == b'(')).checked_sub(u32::from(byte == b')'));
    inner.bytes().try_fold(0, step).map(|_| inner)
}

/// Truth values for some atoms. The others count as false, as in a build with no `-D`.
#[derive(Clone, Default)]
pub(crate) struct Assignment {
    values: HashMap<String, bool>,
    trail: Vec<String>,
}

impl Assignment {
    pub(crate) fn holds(&self, condition: &Condition) -> bool {
        match condition {
            Condition::Constant(value) => *value,
            Condition::Atom(atom) => self.values.get(atom) == Some(&true),
            Condition::Not(inner) => !self.holds(inner),
            Condition::All(parts) => parts.iter().all(|part| self.holds(part)),
            Condition::Any(parts) => parts.iter().any(|part| self.holds(part)),
        }
    }

    /// Assigns atoms so that every condition has its wanted value, or changes nothing and returns false.
    pub(crate) fn require(&mut self, mut wanted: Vec<(&Condition, bool)>) -> bool {
        self.solve(&mut wanted, &mut 10_000)
    }

    fn solve(&mut self, wanted: &mut Vec<(&Condition, bool)>, budget: &mut u32) -> bool {
        let mark = self.trail.len();
        let mut choices = Vec::new();
        let mut consistent = true;
        while let Some((condition, value)) = wanted.pop().filter(|_| consistent) {
            match condition {
                Condition::Constant(constant) => consistent = *constant == value,
                Condition::Atom(atom) => consistent = self.assign(atom, value),
                Condition::Not(inner) => wanted.push((inner, !value)),
                Condition::All(parts) if value => wanted.extend(parts.iter().map(|part| (part, true))),
                Condition::Any(parts) if !value => wanted.extend(parts.iter().map(|part| (part, false))),
                Condition::All(parts) | Condition::Any(parts) => choices.push((condition, parts, value)),
            }
        }
        let solved = consistent
            && choices.pop().is_none_or(|(_, parts, value)| {
                parts.iter().any(|part| {
                    let mut rest: Vec<_> = choices.iter().map(|&(whole, _, value)| (whole, value)).collect();
                    rest.push((part, value));
                    *budget = budget.saturating_sub(rest.len() as u32);
                    *budget > 0 && self.solve(&mut rest, budget)
                })
            });
        if !solved {
            self.trail.drain(mark..).for_each(|atom| _ = self.values.remove(&atom));
        }
        solved
    }

    /// Returns false if the atom has the other value already.
    pub(crate) fn assign(&mut self, atom: &str, value: bool) -> bool {
        if !self.values.contains_key(atom) {
            self.values.insert(atom.to_owned(), value);
            self.trail.push(atom.to_owned());
        }
        self.values[atom] == value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn satisfiable(conditions: &[&str]) -> bool {
        let parsed: Vec<_> = conditions.iter().map(|text| Condition::parse(text, &HashMap::new())).collect();
        Assignment::default().require(parsed.iter().map(|condition| (condition, true)).collect())
    }

    #[test]
    fn spellings_of_one_test_agree() {
        assert!(!satisfiable(&["defined(A)", "! defined A"]));
        assert!(!satisfiable(&["(N > 2) && defined B", "!(N>2)"]));
        assert!(!satisfiable(&["0 && X"]));
    }

    #[test]
    fn a_choice_is_revisited() {
        assert!(satisfiable(&["A || B", "!A || C", "!C || !A"]));
        assert!(!satisfiable(&["A || B", "!A && !B"]));
    }
}

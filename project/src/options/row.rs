//! A row of a table of options, and how an argument is matched with one.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::Meaning;

type Test = fn(&str) -> bool;

/// Where an option has its value.
#[derive(Clone, Copy)]
enum Value {
    Nowhere,
    /// `-std=c11`
    Joined,
    /// `-module mods`
    Next,
    /// `-Idir` or `-I dir`
    Either,
    /// `-warn` alone, or `-warn all`: the next argument is the value only if it looks like one.
    NextIf(Test),
}

/// Several rows may have one name, each for other values. The first says where the value is.
pub(super) struct Row {
    names: &'static [&'static str],
    value: Value,
    applies: Test,
    meaning: Meaning,
}

const fn row(names: &'static [&'static str], value: Value, meaning: Meaning) -> Row {
    Row { names, value, applies: |_| true, meaning }
}

pub(super) const fn flag(names: &'static [&'static str], meaning: Meaning) -> Row {
    row(names, Value::Nowhere, meaning)
}

pub(super) const fn joined(names: &'static [&'static str], meaning: Meaning) -> Row {
    row(names, Value::Joined, meaning)
}

pub(super) const fn next(names: &'static [&'static str], meaning: Meaning) -> Row {
    row(names, Value::Next, meaning)
}

pub(super) const fn either(names: &'static [&'static str], meaning: Meaning) -> Row {
    row(names, Value::Either, meaning)
}

pub(super) const fn next_if(names: &'static [&'static str], is_value: Test, meaning: Meaning) -> Row {
    row(names, Value::NextIf(is_value), meaning)
}

impl Row {
    /// Limits the row's meaning to some values.
    pub(super) const fn when(self, applies: Test) -> Row {
        Row { applies, ..self }
    }
}

/// Whether a list with commas has one of some words.
pub(super) fn lists(list: &str, words: &[&str]) -> bool {
    list.split(',').any(|item| words.iter().any(|word| item.eq_ignore_ascii_case(word)))
}

pub(super) fn is_number(value: &str) -> bool {
    value.parse::<usize>().is_ok()
}

/// Whether an argument is neither an option nor the name of a file.
pub(super) fn is_keyword(argument: &str) -> bool {
    !argument.starts_with('-') && !argument.contains(['.', '/'])
}

pub(super) struct Found<'a> {
    pub(super) meanings: Vec<Meaning>,
    pub(super) value: &'a OsStr,
    pub(super) takes_next: bool,
}

/// The longest name wins, so that Cray's `-dynamic` is not `-d` with the value `ynamic`.
pub(super) fn find<'a>(table: &[&[Row]], argument: &'a OsStr, next: Option<&'a OsStr>) -> Option<Found<'a>> {
    let fits = |row: &Row, name: &str| match row.value {
        Value::Joined | Value::Either => argument.as_bytes().starts_with(name.as_bytes()),
        Value::Nowhere | Value::Next | Value::NextIf(_) => argument == name,
    };
    let rows = table.iter().flat_map(|part| part.iter().map(move |row| (*part, row)));
    let names = rows.flat_map(|(part, row)| row.names.iter().map(move |&name| (part, row, name)));
    let fitting = names.filter(|(_, row, name)| fits(row, name));
    let (part, first, name) = fitting.min_by_key(|(_, _, name)| std::cmp::Reverse(name.len()))?;

    let rest = OsStr::from_bytes(&argument.as_bytes()[name.len()..]);
    let separate = next.filter(|next| match first.value {
        Value::Nowhere | Value::Joined => false,
        Value::Next => true,
        Value::Either => rest.is_empty(),
        Value::NextIf(is_value) => is_value(&next.to_string_lossy()),
    });
    let value = separate.unwrap_or(rest);
    let text = value.to_string_lossy();
    let applying = part.iter().filter(|row| row.names.contains(&name) && (row.applies)(&text));
    let mut meanings: Vec<Meaning> = applying.map(|row| row.meaning).collect();
    meanings.extend(meanings.is_empty().then_some(Meaning::Other));
    Some(Found { meanings, value, takes_next: separate.is_some() })
}

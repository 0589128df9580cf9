//! Tells what a statement is from its text without blanks. Fortran reserves no word, so context counts too.

use bstr::ByteSlice;

use super::joining::leading_number;
use crate::{Directive, leading_word};

#[derive(Debug)]
pub(crate) enum Kind {
    /// With the condition under which a macro expands to it.
    Directive(Box<(Directive, Option<String>)>),
    /// A module, a submodule or a block data unit.
    Module,
    Program(Box<[u8]>),
    Procedure {
        name: Box<[u8]>,
        is_pure: bool,
        is_recursive: bool,
    },
    Contains,
    EndUnit,
    /// With its generic name, which may be empty.
    Interface(Box<[u8]>),
    EndInterface,
    Do {
        label: Option<u32>,
        is_concurrent: bool,
    },
    EndDo,
    Block,
    EndBlock,
    Entry,
    Return {
        is_conditional: bool,
    },
    GoTo(Box<[u32]>),
    /// EXIT or CYCLE, with its construct name, which may be empty.
    Leave(Box<[u8]>),
    Include,
    /// `name(a, b) = ...`, which defines a statement function if it comes before the executable part.
    AssignmentOrDefinition,
    Executable,
    /// A declaration, or anything else that is not known to run.
    Other,
}

#[derive(Default)]
pub(crate) struct Classifier {
    /// Whether a unit has opened since the last place where one could. Until then `real functional(n)`
    /// starts a function, and afterwards it declares an array.
    in_unit: bool,
    in_type: bool,
    open_interfaces: usize,
}

const EXECUTABLE: &[&str] = &[
    "call",
    "if(",
    "else",
    "endif",
    "select",
    "case",
    "endselect",
    "where(",
    "forall(",
    "associate(",
    "allocate(",
    "deallocate(",
    "nullify(",
    "print",
    "read",
    "write(",
    "open(",
    "close(",
    "inquire(",
    "rewind",
    "backspace",
    "flush",
    "continue",
    "stop",
    "errorstop",
    "sync",
    "critical",
];

impl Classifier {
    /// Returns the construct name too.
    pub(crate) fn classify(&mut self, text: &[u8]) -> (Option<Box<[u8]>>, Kind) {
        let word = leading_word(text);
        match &text[word.len()..] {
            [b':', rest @ ..] if !rest.starts_with(b":") => (Some(word.into()), self.kind(rest)),
            _ => (None, self.kind(text)),
        }
    }

    fn kind(&mut self, text: &[u8]) -> Kind {
        if let Some(condition) = text.strip_prefix(b"if(") {
            match action(&condition[closing_bracket(condition)..]) {
                Some(Kind::Return { .. }) => return Kind::Return { is_conditional: true },
                Some(kind) => return kind,
                None => {}
            }
        }
        if let Some(equals) = outside_brackets(text, b'=') {
            let has_comma = |part: &[u8]| outside_brackets(part, b',').is_some();
            return match text.strip_prefix(b"do") {
                Some(rest)
                    if has_comma(&text[equals..])
                        && !text[..equals].contains(&b':')
                        && !rest.starts_with(b"ubleprecision") =>
                {
                    do_loop(rest)
                }
                _ if text[..equals].contains_str("::") && outside_brackets(text, b':').is_some()
                    || has_comma(text) =>
                {
                    Kind::Other
                }
                _ if is_function_shaped(&text[..equals]) => Kind::AssignmentOrDefinition,
                _ => Kind::Executable,
            };
        }
        self.structure(text).or_else(|| action(text)).unwrap_or_else(|| {
            if EXECUTABLE.iter().any(|start| text.starts_with_str(start)) {
                Kind::Executable
            } else {
                Kind::Other
            }
        })
    }

    fn structure(&mut self, text: &[u8]) -> Option<Kind> {
        if let Some(rest) = text.strip_prefix(b"end") {
            return self.end(rest);
        }
        if let Some(kind) = self.unit(text) {
            self.in_unit = true;
            return Some(kind);
        }
        if let Some(name) = text.strip_prefix(b"abstract").unwrap_or(text).strip_prefix(b"interface") {
            self.open_interfaces += 1;
            self.in_unit = false;
            return Some(Kind::Interface(leading_word(name).into()));
        }
        match text {
            b"block" => Some(Kind::Block),
            b"contains" if !self.in_type => {
                self.in_unit = false;
                Some(Kind::Contains)
            }
            [b't', b'y', b'p', b'e', b'a'..=b'z' | b',' | b':', ..]
                if !text.starts_with(b"typeis(") && !text.starts_with(b"typeof(") =>
            {
                self.in_type = true;
                None
            }
            [b'd', b'o'] | [b'd', b'o', b'0'..=b'9' | b',', ..] => Some(do_loop(&text[2..])),
            _ if text.starts_with(b"dowhile(") || text.starts_with(b"doconcurrent(") => {
                Some(do_loop(&text[2..]))
            }
            _ if text.starts_with(b"entry") => Some(Kind::Entry),
            _ if super::is_include(text) => Some(Kind::Include),
            _ => None,
        }
    }

    fn end(&mut self, rest: &[u8]) -> Option<Kind> {
        let units = ["program", "module", "submodule", "subroutine", "function", "procedure", "blockdata"];
        if rest.is_empty() || units.iter().any(|unit| rest.starts_with_str(unit)) {
            (self.in_unit, self.in_type) = (false, false);
            return Some(Kind::EndUnit);
        }
        if rest.starts_with(b"interface") {
            self.open_interfaces = self.open_interfaces.saturating_sub(1);
            self.in_unit = true;
            return Some(Kind::EndInterface);
        }
        self.in_type &= !rest.starts_with(b"type");
        rest.starts_with(b"do")
            .then_some(Kind::EndDo)
            .or(rest.starts_with(b"block").then_some(Kind::EndBlock))
    }

    fn unit(&self, text: &[u8]) -> Option<Kind> {
        if self.in_unit
            || text.starts_with(b"call")
            || outside_brackets(text, b':').is_some() && !text.starts_with(b"submodule(")
        {
            return None;
        }
        if let Some(name) = text.strip_prefix(b"moduleprocedure") {
            return (self.open_interfaces == 0).then(|| Kind::Procedure {
                name: name.into(),
                is_pure: false,
                is_recursive: true,
            });
        }
        if let Some(name) = text.strip_prefix(b"program") {
            return Some(Kind::Program(leading_word(name).into()));
        }
        // A module's name may hold either keyword, but `module subroutine` is the start of a procedure.
        let is_module = text
            .strip_prefix(b"module")
            .is_some_and(|name| leading_word(name) == name && !name.contains_str("subroutine"));
        if is_module || text.starts_with(b"submodule(") || text.starts_with(b"blockdata") {
            return Some(Kind::Module);
        }
        procedure(text)
            .filter(|_| !text.starts_with(b"procedure") && !text.starts_with(b"use"))
            .or(text.starts_with(b"module").then_some(Kind::Module).filter(|_| self.open_interfaces == 0))
    }
}

/// Anything may come before the keyword, because a macro often stands for the type.
fn procedure(text: &[u8]) -> Option<Kind> {
    let (at, keyword) = ["subroutine", "function"]
        .into_iter()
        .flat_map(|keyword| text.find_iter(keyword).map(move |at| (at, keyword)))
        .filter(|&(at, _)| text[..at].find_iter("(").count() == text[..at].find_iter(")").count())
        .min()?;
    let (prefix, rest) = (&text[..at], &text[at + keyword.len()..]);
    let name = leading_word(rest);
    let is_complete = name.first()?.is_ascii_alphabetic()
        && (keyword == "subroutine" || rest[name.len()..].starts_with(b"("));
    let has = |word: &str| prefix.contains_str(word);
    let is_pure = !has("impure") && ["pure", "elemental", "simple", "attributes("].into_iter().any(has);
    is_complete.then(|| Kind::Procedure { name: name.into(), is_pure, is_recursive: has("recursive") })
}

fn do_loop(after_keyword: &[u8]) -> Kind {
    let control = after_keyword.trim_start_with(|it| it.is_ascii_digit() || it == ',');
    Kind::Do {
        label: leading_number(after_keyword.iter().copied()),
        is_concurrent: control.starts_with(b"concurrent("),
    }
}

/// The statements that jump.
fn action(text: &[u8]) -> Option<Kind> {
    if text.contains(&b'=') {
        return None;
    }
    if let Some(targets) = text.strip_prefix(b"goto") {
        let list = targets.strip_prefix(b"(").map_or(targets, |list| &list[..closing_bracket(list)]);
        return Some(Kind::GoTo(
            list.split_str(",").filter_map(|it| leading_number(it.iter().copied())).collect(),
        ));
    }
    let name = text
        .strip_prefix(b"exit")
        .or_else(|| text.strip_prefix(b"cycle"))
        .filter(|&name| leading_word(name) == name);
    name.map(|name| Kind::Leave(name.into()))
        .or(text.starts_with(b"return").then_some(Kind::Return { is_conditional: false }))
}

fn is_function_shaped(target: &[u8]) -> bool {
    let arguments =
        target[leading_word(target).len()..].strip_prefix(b"(").and_then(|it| it.strip_suffix(b")"));
    arguments.is_some_and(|list| {
        list.split_str(",").all(|it| leading_word(it) == it && !it.first().is_some_and(u8::is_ascii_digit))
    })
}

/// The offset after the bracket that closes one that was opened before `text`.
pub(crate) fn closing_bracket(text: &[u8]) -> usize {
    outside_brackets(text, b')').map_or(text.len(), |at| at + 1)
}

pub(crate) fn outside_brackets(text: &[u8], wanted: u8) -> Option<usize> {
    let mut depth = 0;
    text.iter().position(|&byte| {
        let found = depth == 0 && byte == wanted;
        depth += i32::from(matches!(byte, b'(' | b'[')) - i32::from(matches!(byte, b')' | b']'));
        found
    })
}

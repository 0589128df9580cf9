//! The macros of a file and its headers, and their expansion.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::{Command, Configuration, TOP};
use crate::{Source, leading_word, lossy, words};

#[derive(Debug)]
pub(crate) struct Definition {
    pub(crate) name: String,
    parameters: Option<Vec<Vec<u8>>>,
    pub(crate) body: Vec<u8>,
}

impl Definition {
    pub(super) fn parse(text: &[u8]) -> Definition {
        let name = leading_word(text);
        let rest = &text[name.len()..];
        let (parameters, body) = match rest.strip_prefix(b"(").and_then(|rest| rest.split_once_str(")")) {
            Some((list, body)) => {
                (Some(list.split_str(",").map(|it| it.trim_ascii().to_vec()).collect()), body)
            }
            None => (None, rest),
        };
        Definition { name: lossy(name), parameters, body: body.trim_ascii().to_vec() }
    }

    /// The parameters in their brackets, or nothing for a macro that takes none.
    pub(crate) fn parameter_list(&self) -> String {
        self.parameters
            .as_ref()
            .map(|list| format!("({})", lossy(&list.join(&b", "[..]))))
            .unwrap_or_default()
    }

    pub(crate) fn makes_directive(&self) -> bool {
        let is_sentinel = |text: &[u8]| [b"$omp", b"$acc"].iter().any(|it| text.eq_ignore_ascii_case(*it));
        self.body.contains_str("_Pragma") || self.body.get(1..5).is_some_and(is_sentinel)
    }

    fn makes_statement(&self) -> bool {
        self.body.find_byteset(b"{};").is_some()
            || matches!(leading_word(&self.body), b"for" | b"while" | b"if")
    }
}

struct Visible<'a> {
    definition: &'a Definition,
    /// Where the file itself defines it, as opposed to a header.
    offset: Option<usize>,
    /// Where the file undefines it.
    until: usize,
    condition: Option<String>,
    /// Whether it stands under a test of its own name, as a default that the command line may replace.
    is_default: bool,
}

/// The macros of a file and its headers.
pub(crate) struct Macros<'a> {
    by_name: FxHashMap<&'a [u8], Vec<Visible<'a>>>,
    /// The names that may expand to a directive.
    directive_makers: HashSet<&'a [u8]>,
    /// The names that an `#undef` has.
    undefined: HashSet<&'a [u8]>,
}

impl<'a> Macros<'a> {
    pub(crate) fn new(source: &'a Source, headers: &[&'a Source]) -> Macros<'a> {
        let mut macros = Macros {
            by_name: FxHashMap::default(),
            directive_makers: HashSet::new(),
            undefined: HashSet::new(),
        };
        let mut users: HashMap<&[u8], Vec<&[u8]>> = HashMap::new();
        let mut makers = Vec::new();
        for file in headers.iter().copied().chain([source]) {
            for line in &file.commands {
                if let Command::Undefine(name) = &line.command
                    && std::ptr::eq(file, source)
                {
                    let is_certain = |it: &&mut Visible| {
                        it.offset.is_some_and(|at| file.is_compiled_with(line.span.start, at))
                    };
                    let earlier =
                        macros.by_name.get_mut(name.as_bytes()).into_iter().flatten().rev().take(16);
                    earlier.filter(is_certain).for_each(|it| it.until = it.until.min(line.span.start));
                }
                if let Command::Undefine(name) = &line.command {
                    macros.undefined.insert(name.as_bytes());
                }
                let Command::Define(definition) = &line.command else { continue };
                let name = definition.name.as_bytes();
                let branch = file.conditionals.branch_at(line.span.start);
                macros.by_name.entry(name).or_default().push(Visible {
                    definition,
                    until: usize::MAX,
                    is_default: file.conditionals.depends_on(branch, name),
                    offset: std::ptr::eq(file, source).then_some(line.span.start),
                    condition: (branch != TOP).then(|| file.conditionals.expression(branch)).flatten(),
                });
                words(&definition.body).for_each(|word| users.entry(word).or_default().push(name));
                makers.extend(definition.makes_directive().then_some(name));
            }
        }
        while let Some(name) = makers.pop() {
            if macros.directive_makers.insert(name) {
                makers.extend(users.get(name).into_iter().flatten());
            }
        }
        macros
    }

    pub(crate) fn is_known(&self, name: &[u8]) -> bool {
        self.by_name.contains_key(name)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    /// `Some` if every build has the macro defined at `offset`, with its text if they all agree on that too.
    pub(crate) fn settled(&self, name: &[u8], offset: usize) -> Option<Option<&[u8]>> {
        let all = self.by_name.get(name).filter(|_| !self.undefined.contains(name))?;
        let sure = all.iter().find(|it| it.condition.is_none() && it.offset.is_none_or(|at| at < offset))?;
        Some((all.len() == 1 && !sure.is_default).then_some(&sure.definition.body))
    }

    pub(crate) fn may_make_directive(&self, name: &[u8]) -> bool {
        !self.directive_makers.is_empty() && self.directive_makers.contains(name)
    }

    pub(crate) fn may_make_statement(&self, name: &[u8]) -> bool {
        self.by_name.get(name).is_some_and(|all| all.iter().any(|it| it.definition.makes_statement()))
    }

    /// Whether any macro means one thing in one build, and another in another.
    pub(crate) fn has_alternatives(&self) -> bool {
        self.by_name.values().flatten().any(|visible| visible.condition.is_some())
    }

    pub(crate) fn any_makes_directive(&self) -> bool {
        !self.directive_makers.is_empty()
    }

    /// The conditions under which `name`, or a macro that it uses to make a directive, means something else.
    pub(crate) fn alternatives(&self, name: &'a [u8]) -> BTreeSet<&str> {
        let (mut conditions, mut seen, mut pending) = (BTreeSet::new(), HashSet::from([name]), vec![name]);
        while let Some(name) = pending.pop() {
            for visible in self.by_name.get(name).into_iter().flatten() {
                conditions.extend(visible.condition.as_deref());
                let used = words(&visible.definition.body);
                pending.extend(used.filter(|&word| self.may_make_directive(word) && seen.insert(word)));
            }
        }
        conditions
    }
}

/// Which macros to expand in code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Expansion {
    All,
    /// Only those that hide directives or statements. Timers need this, because they copy text from clauses,
    /// which must then mean the same in every build.
    Structural,
}

/// The macros of a file, in one configuration.
#[derive(Clone, Copy)]
pub(crate) struct Preprocessor<'a> {
    pub(crate) macros: &'a Macros<'a>,
    pub(crate) configuration: &'a Configuration<'a>,
    pub(crate) expansion: Expansion,
}

impl<'a> Preprocessor<'a> {
    pub(crate) fn expands(&self, name: &[u8]) -> bool {
        match self.expansion {
            Expansion::All => self.macros.is_known(name),
            Expansion::Structural => {
                self.macros.may_make_directive(name) || self.macros.may_make_statement(name)
            }
        }
    }

    pub(crate) fn at(&self, offset: usize) -> Expander<'a> {
        let Preprocessor { macros, configuration, .. } = *self;
        Expander { macros, configuration, offset, conditions: RefCell::default(), budget: Cell::new(1 << 16) }
    }
}

/// Expands text as one configuration would at one place.
pub(crate) struct Expander<'a> {
    macros: &'a Macros<'a>,
    configuration: &'a Configuration<'a>,
    offset: usize,
    conditions: RefCell<BTreeSet<&'a str>>,
    /// Bounds the work, because macros can grow text exponentially.
    budget: Cell<usize>,
}

impl<'a> Expander<'a> {
    /// The `#if` expression under which the directives expanded so far come out as they did.
    pub(crate) fn condition(&self) -> Option<String> {
        let conditions = self.conditions.borrow();
        (!conditions.is_empty()).then(|| conditions.iter().copied().collect::<Vec<_>>().join(" && "))
    }

    pub(crate) fn expand(&self, text: &[u8]) -> Vec<u8> {
        self.expand_except(text, &mut Vec::new())
    }

    /// Whether the macro in force needs brackets, or `None` if none is.
    pub(crate) fn takes_arguments(&self, name: &[u8]) -> Option<bool> {
        self.definition(name).map(|visible| visible.definition.parameters.is_some())
    }

    /// The definition in force, if [`Expander::condition`] is enough to tell that it is.
    pub(crate) fn certain_definition(&self, name: &[u8]) -> Option<&'a Definition> {
        let visible = self.definition(name).filter(|visible| !visible.is_default)?;
        let is_rival = |other: &&Visible| {
            other.condition.is_none() || visible.condition.is_none() || other.condition == visible.condition
        };
        (self.macros.by_name[name].iter().filter(is_rival).count() == 1).then_some(visible.definition)
    }

    fn definition(&self, name: &[u8]) -> Option<&'a Visible<'a>> {
        self.macros.by_name.get(name)?.iter().rfind(|visible| {
            visible.offset.is_none_or(|offset| offset < self.offset)
                && self.offset < visible.until
                && visible.condition.as_deref().is_none_or(|it| self.configuration.satisfies(it))
        })
    }

    fn expand_except(&self, mut text: &[u8], open: &mut Vec<&'a str>) -> Vec<u8> {
        let mut output = Vec::new();
        while !text.is_empty() {
            let (token, rest) = text.split_at(token_length(text));
            text = rest;
            let usable = |it: &&Visible| open.len() < 32 && !open.contains(&it.definition.name.as_str());
            let call =
                self.definition(token).filter(usable).filter(|_| self.budget.get() > 0).and_then(|visible| {
                    let (arguments, after) = match visible.definition.parameters {
                        Some(_) => read_arguments(rest)?,
                        None => (Vec::new(), rest),
                    };
                    Some((visible, arguments, after))
                });
            let Some((visible, arguments, after)) = call else {
                output.extend(token);
                continue;
            };
            text = after;
            if self.macros.may_make_directive(token) {
                self.conditions.borrow_mut().extend(visible.condition.as_deref());
            }
            open.push("");
            let body = self.substitute(visible.definition, &arguments, open);
            open.pop();
            self.budget.set(self.budget.get().saturating_sub(body.len() + 1));
            open.push(&visible.definition.name);
            output.extend(self.expand_except(&body, open));
            open.pop();
        }
        output
    }

    fn substitute(&self, definition: &Definition, arguments: &[&[u8]], open: &mut Vec<&'a str>) -> Vec<u8> {
        let argument = |word: &[u8]| {
            definition.parameters.iter().flatten().enumerate().find_map(|(at, parameter)| {
                match parameter.strip_suffix(b"...") {
                    Some(name) => (word == name || word == b"__VA_ARGS__")
                        .then(|| arguments.get(at..).unwrap_or_default().join(&b',')),
                    None => {
                        (word == parameter).then(|| arguments.get(at).copied().unwrap_or_default().to_vec())
                    }
                }
            })
        };
        let (mut output, mut text) = (Vec::new(), definition.body.as_slice());
        while !text.is_empty() && output.len() < self.budget.get() {
            if let Some(rest) = text.strip_prefix(b"##") {
                output.truncate(output.trim_ascii_end().len());
                text = rest.trim_ascii_start();
                continue;
            }
            let (token, rest) = text.split_at(token_length(text));
            text = rest;
            match argument(token) {
                None => output.extend(token),
                Some(value) if output.trim_ascii_end().ends_with(b"#") => {
                    output.truncate(output.trim_ascii_end().len() - 1);
                    output.extend(
                        [b"\"", &*value.trim_ascii().replace("\\", "\\\\").replace("\"", "\\\""), b"\""]
                            .concat(),
                    );
                }
                Some(value) => output.extend(self.expand_except(value.trim_ascii(), open)),
            }
        }
        output
    }
}

/// The length of the word, quoted text or single byte that `text` starts with.
fn token_length(text: &[u8]) -> usize {
    match text[0] {
        b'"' | b'\'' => crate::c::quoted_length(text),
        _ => leading_word(text).len().max(1),
    }
}

/// The arguments of a macro call, and the text after its closing bracket.
fn read_arguments(text: &[u8]) -> Option<(Vec<&[u8]>, &[u8])> {
    let text = text.trim_ascii_start().strip_prefix(b"(")?;
    let (mut arguments, mut depth, mut start, mut at) = (Vec::new(), 0, 0, 0);
    loop {
        match *text.get(at)? {
            b'(' => depth += 1,
            b')' if depth > 0 => depth -= 1,
            byte @ (b')' | b',') if depth == 0 => {
                arguments.push(&text[start..at]);
                start = at + 1;
                if byte == b')' {
                    return Some((arguments, &text[start..]));
                }
            }
            _ => {}
        }
        at += token_length(&text[at..]);
    }
}

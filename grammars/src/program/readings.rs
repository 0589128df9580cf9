//! Reads a file in enough choices of `#if` branches to see every directive, and in more when a finding is in doubt.

use bstr::ByteSlice;

use super::token::{Kind, Token};
use super::{Program, c, fortran};
use crate::preprocessor::{Assignment, Configuration, Goal, Macros, Planner, TOP};
use crate::{Include, Language, Model, Source, is_word_byte};

/// Real files need fewer than ten. The limit keeps time linear in the size of the file.
const MOST_READINGS: usize = 48;

/// Past this many `#if` branches, only those of a finding's own function are tried against it.
const FEW_BRANCHES: usize = 64;

/// What is known of the text around a file.
#[derive(Default)]
#[non_exhaustive]
pub struct Surroundings<'a> {
    /// The files that it includes, at any depth, and one that holds the build's `-D` flags as `#define` lines.
    pub headers: Vec<&'a Source>,
    /// The includes whose files were not found.
    pub missing: Vec<&'a Include>,
    /// Whether it is itself included, so that anything may come before it.
    pub is_included: bool,
}

pub(super) struct Context<'a> {
    pub(super) source: &'a Source,
    pub(super) macros: Macros<'a>,
    headers: Vec<&'a Source>,
    /// Whether text that may define any macro or declare any name comes into the file unread.
    pub(super) is_open: bool,
    pub(super) is_included: bool,
    pub(super) headers_have_directives: bool,
}

pub struct Readings<'a> {
    context: Context<'a>,
    planner: Planner<'a>,
    done: Vec<Configuration<'a>>,
}

#[non_exhaustive]
pub struct Reading {
    /// One for each model that the file uses.
    pub programs: Vec<Program>,
}

impl<'a> Readings<'a> {
    pub fn new(source: &'a Source, surroundings: &Surroundings<'a>) -> Readings<'a> {
        let is_unknown =
            |include: &&Include| !include.is_fortran_line && !c::is_standard_header(&include.name);
        let context = Context {
            source,
            macros: Macros::new(source, &surroundings.headers),
            headers: surroundings.headers.clone(),
            is_open: surroundings.is_included
                || surroundings.missing.iter().any(is_unknown)
                || surroundings.headers.iter().chain([&source]).any(|file| file.has_computed_includes()),
            is_included: surroundings.is_included,
            headers_have_directives: surroundings
                .headers
                .iter()
                .any(|header| header.may_hold_directives(&[])),
        };
        let tree = &source.conditionals;
        let mut planner = Planner::new(tree, context.settled_tests());
        planner.want(Goal { branches: [TOP; 2], model: None, condition: None }, &[]);
        let sites = match source.dialect().language {
            _ if tree.branches.len() == 1 && !context.macros.any_makes_directive() => Vec::new(),
            Language::Fortran(form) => crate::fortran::sites(source, form, &context.macros),
            Language::C | Language::Cpp => crate::c::sites(source, &context.macros),
        };
        for (offset, model, name) in sites {
            let name = name.filter(|name| context.macros.may_make_directive(name));
            let alternatives = name.map(|name| context.macros.alternatives(name)).unwrap_or_default();
            for condition in alternatives.into_iter().map(|it| Some(it.to_owned())).chain([None]) {
                planner.want(Goal { branches: [tree.branch_at(offset), TOP], model, condition }, &[]);
            }
        }
        Readings { context, planner, done: Vec::new() }
    }

    /// Asks for readings that have the text at `offset` together with each other branch that may bear on it.
    pub fn doubt(&mut self, offset: usize, program: &Program) {
        let (model, function) =
            (program.model, program.functions.iter().rfind(|it| it.span.contains(&offset)));
        let tree = &self.context.source.conditionals;
        let own = tree.branch_at(offset);
        for (other, branch) in tree.branches.iter().enumerate() {
            if tree.branches.len() <= FEW_BRANCHES
                || function.is_some_and(|it| it.span.contains(&branch.span.start))
            {
                self.planner
                    .want(Goal { branches: [own, other], model: Some(model), condition: None }, &self.done);
            }
        }
    }

    /// Whether the reading with this number has the text at `offset`, and obeys the model.
    pub fn has(&self, reading: usize, offset: usize, model: Model) -> bool {
        self.done[reading].is_active(offset) && self.done[reading].enables(model)
    }
}

impl Iterator for Readings<'_> {
    type Item = Reading;

    fn next(&mut self) -> Option<Reading> {
        let configuration = (self.done.len() < MOST_READINGS).then(|| self.planner.next())??;
        let programs = match self.context.source.dialect().language {
            Language::Fortran(form) => fortran::read(&self.context, form, &configuration),
            Language::C | Language::Cpp => c::read(&self.context, &configuration),
        };
        self.done.push(configuration);
        Some(Reading { programs })
    }
}

impl Context<'_> {
    /// The `#if` tests that the file's own macros and the build's flags decide.
    fn settled_tests(&self) -> Assignment {
        let mut settled = Assignment::default();
        for (offset, atom) in self.source.conditionals.atoms() {
            let test = atom.split('@').next().unwrap_or(atom);
            let value = match test.strip_prefix("defined(").and_then(|name| name.strip_suffix(')')) {
                Some(name) => self.macros.settled(name.as_bytes(), offset).map(|_| true),
                None => c::evaluate(self, test, offset).map(|value| value != 0),
            };
            value.map(|value| settled.assign(atom, value));
        }
        settled
    }

    /// Whether something outside the file may declare a name.
    pub(super) fn may_declare(&self, word: &Token) -> bool {
        let name = word.text.as_bytes();
        let has_word = |header: &&Source| {
            let text = header.text();
            let is_edge = |at: usize| !text.get(at).copied().is_some_and(is_word_byte);
            text.find_iter(name).any(|at| is_edge(at.wrapping_sub(1)) && is_edge(at + name.len()))
        };
        ["omp_", "acc_", "c_", "_"].iter().any(|prefix| word.text.starts_with(prefix))
            || self.may_be_macro(word, false)
            || !self.source.dialect().language.is_fortran()
                && (c::is_standard_variable(&word.text) || self.headers.iter().any(has_word))
    }

    /// Whether a word may be a macro that was not seen. A near miss of a keyword is less likely to be one.
    pub(super) fn may_be_macro(&self, word: &Token, is_near_keyword: bool) -> bool {
        let dialect = self.source.dialect();
        if !dialect.preprocessed || word.kind != Kind::Word {
            return false;
        }
        let spelling =
            if word.is_expanded { word.text.as_bytes() } else { &self.source.text()[word.span.clone()] };
        let is_capitals = spelling.len() > 1 && !spelling.iter().any(u8::is_ascii_lowercase);
        // Much Fortran is all in capitals, and then they say nothing.
        let stands_out = is_capitals
            && (!dialect.language.is_fortran() || {
                let before = &self.source.text()[..word.span.start];
                before[before.rfind_byte(b'\n').map_or(0, |at| at + 1)..].iter().any(u8::is_ascii_lowercase)
            });
        self.macros.is_known(spelling) || stands_out || !is_near_keyword && self.is_open
    }

    /// Whether a header may make a variable of this file threadprivate.
    pub(super) fn may_hide_thread_private(&self) -> bool {
        self.is_open || self.headers.iter().any(|header| header.text().contains_str("threadprivate"))
    }
}

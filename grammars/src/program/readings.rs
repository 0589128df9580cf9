//! Reads a file in enough choices of `#if` branches to see every directive, and in more when a finding is in
//! doubt.

use std::sync::OnceLock;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::{Directive, Name, Program, c, fortran};
use crate::c::{Code, names};
use crate::fortran::Rows;
use crate::preprocessor::{
    Assignment, BranchId, Configuration, Expansion, Goal, Macros, Planner, Preprocessor, TOP,
};
use crate::summary::Modules;
use crate::syntax::Trees;
use crate::tables::LeafName;
use crate::text::Word;
use crate::{Association, Include, Language, Model, Refusal, Source, Span, is_word_byte, words};

/// Real files need fewer than ten. The limit keeps time linear in the size of the file.
const MOST_READINGS: usize = 128;

/// Past this many `#if` branches, only those of a finding's own function are tried against it.
const FEW_BRANCHES: usize = 64;

/// What is known of the text around a file.
#[derive(Default)]
#[non_exhaustive]
pub struct Surroundings<'a> {
    /// The files that it includes, at any depth, and one that holds the build's `-D` flags as `#define`
    /// lines.
    pub headers: Vec<&'a Source>,
    /// The includes whose files were not found.
    pub missing: Vec<&'a Include>,
    /// Whether it is itself included, so that anything may come before it.
    pub is_included: bool,
    #[doc(hidden)]
    pub modules: Modules<'a>,
}

/// What a file is read for, which says how much of it must be parsed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Findings,
    /// The same, for a file with no directive too, since other files call its procedures.
    Behaviour,
    /// What every `#if` branch declares and mentions.
    Summary,
    /// Every region, and the body of every function.
    Outline,
    /// Every region, and where each function lies.
    Regions,
}

impl Purpose {
    /// An instrumented copy may be built with any flags, so timers settle no `#if` test and expand few
    /// macros.
    pub(super) fn is_for_timers(self) -> bool {
        matches!(self, Purpose::Outline | Purpose::Regions)
    }
}

/// The text that a reading was lowered from.
pub(crate) enum Layout {
    C(Code),
    Fortran(Rows),
}

pub(crate) struct Context<'a> {
    pub(crate) source: &'a Source,
    pub(super) purpose: Purpose,
    pub(super) macros: Macros<'a>,
    pub(super) trees: Trees,
    pub(super) modules: Modules<'a>,
    headers: Vec<&'a Source>,
    /// Every word in the headers, once it is needed.
    header_words: OnceLock<FxHashSet<Name>>,
    /// Whether text that may define any macro or declare any name comes into the file unread.
    pub(super) is_open: bool,
    pub(super) is_included: bool,
    pub(super) headers_have_directives: bool,
    /// Set if an editor wants the programs to have a glossary.
    pub(super) cursor: Option<usize>,
}

pub struct Readings<'a> {
    pub(crate) context: Context<'a>,
    planner: Planner<'a>,
    done: Vec<Configuration<'a>>,
}

#[non_exhaustive]
pub struct Reading {
    /// One for each model that the file uses.
    pub programs: Vec<Program>,
    pub(crate) layout: Layout,
}

impl<'a> Readings<'a> {
    pub fn new(source: &'a Source, surroundings: &Surroundings<'a>) -> Readings<'a> {
        Readings::with_purpose(source, surroundings, Purpose::Findings)
    }

    /// Readings that have a program even if the file has no directive.
    #[doc(hidden)]
    pub fn of_any_file(source: &'a Source, surroundings: &Surroundings<'a>) -> Readings<'a> {
        Readings::with_purpose(source, surroundings, Purpose::Behaviour)
    }

    /// Readings whose programs have a glossary, with the names that can be used at an offset.
    #[doc(hidden)]
    pub fn at_cursor(source: &'a Source, surroundings: &Surroundings<'a>, cursor: usize) -> Readings<'a> {
        let mut readings = Readings::new(source, surroundings);
        readings.context.cursor = Some(cursor);
        readings
    }

    /// Readings of every `#if` branch whose programs have a glossary, for a file that another refers to.
    #[doc(hidden)]
    pub fn of_declarations(source: &'a Source, surroundings: &Surroundings<'a>) -> Readings<'a> {
        let mut readings = Readings::with_purpose(source, surroundings, Purpose::Summary);
        readings.context.cursor = Some(usize::MAX);
        readings
    }

    pub(crate) fn with_purpose(
        source: &'a Source,
        surroundings: &Surroundings<'a>,
        purpose: Purpose,
    ) -> Readings<'a> {
        let is_for_timers = purpose.is_for_timers();
        let is_unknown =
            |include: &&Include| !include.is_fortran_line && !names::is_standard_header(&include.name);
        let is_included =
            surroundings.is_included || source.template.as_ref().is_some_and(|it| it.may_be_included);
        let context = Context {
            source,
            purpose,
            trees: Trees::default(),
            modules: surroundings.modules.clone(),
            header_words: OnceLock::new(),
            macros: Macros::new(source, &surroundings.headers),
            headers: surroundings.headers.clone(),
            is_open: surroundings.is_included
                || surroundings.missing.iter().any(is_unknown)
                || surroundings.headers.iter().chain([&source]).any(|file| file.has_computed_includes()),
            is_included,
            cursor: None,
            headers_have_directives: !is_for_timers
                && surroundings.headers.iter().any(|header| header.may_hold_directives(&[])),
        };
        let tree = &source.conditionals;
        let settled = if is_for_timers { Assignment::default() } else { context.settled_tests() };
        let mut planner = Planner::new(tree, settled);
        planner.want(Goal { branches: [TOP; 2], model: None, condition: None }, &[]);
        let sites = match source.dialect().language {
            _ if tree.branches.len() == 1 && !context.macros.has_alternatives() => Vec::new(),
            Language::Fortran(form) => crate::fortran::sites(source, form, &context.macros),
            Language::C | Language::Cpp => crate::c::sites(source, &context.macros),
        };
        for (offset, model, name) in sites {
            let name = name.filter(|name| is_for_timers || context.macros.may_make_directive(name));
            let alternatives = name.map(|name| context.macros.alternatives(name)).unwrap_or_default();
            for condition in alternatives.into_iter().map(|it| Some(it.to_owned())).chain([None]) {
                planner.want(Goal { branches: [tree.branch_at(offset), TOP], model, condition }, &[]);
            }
        }
        for branch in (0..tree.branches.len()).filter(|_| purpose == Purpose::Summary) {
            planner.want(Goal { branches: [branch, TOP], model: None, condition: None }, &[]);
        }
        Readings { context, planner, done: Vec::new() }
    }

    /// Asks for readings that have the text at `offset` together with each other branch that may bear on it.
    pub fn doubt(&mut self, offset: usize, program: &Program) {
        let tree = &self.context.source.conditionals;
        let others = if tree.branches.len() <= FEW_BRANCHES {
            0..tree.branches.len()
        } else {
            let function = program.functions.iter().rfind(|it| it.span.contains(&offset));
            let first_from = |offset: usize| tree.branches.partition_point(|it| it.span.start < offset);
            function.map_or(0..0, |it| first_from(it.span.start)..first_from(it.span.end))
        };
        let own = tree.branch_at(offset);
        others.for_each(|other| self.want([own, other], program.model, None));
    }

    /// Asks for a reading that takes both branches, obeys the model, and satisfies an `#if` expression.
    pub(crate) fn want(&mut self, branches: [BranchId; 2], model: Model, condition: Option<String>) {
        self.planner.want(Goal { branches, model: Some(model), condition }, &self.done);
    }

    /// Asks for a reading that takes both branches, whichever models it obeys.
    pub(crate) fn want_in_any_build(&mut self, branches: [BranchId; 2]) {
        self.planner.want(Goal { branches, model: None, condition: None }, &self.done);
    }

    /// The macros as the latest reading had them.
    pub(crate) fn preprocessor(&self) -> Option<Preprocessor<'_>> {
        let expansion =
            if self.context.purpose.is_for_timers() { Expansion::Structural } else { Expansion::All };
        Some(Preprocessor { macros: &self.context.macros, configuration: self.done.last()?, expansion })
    }

    /// Why the readings so far do not show all of the file.
    pub(crate) fn refusal(&mut self) -> Option<Refusal> {
        let is_cut_short = self.done.len() == MOST_READINGS && self.planner.next().is_some();
        self.context.trees.refusal().or(is_cut_short.then_some(Refusal::TooIntricate))
    }

    /// The text that a reading lacks and that another build with the model may have, in order.
    #[doc(hidden)]
    pub fn skipped(&self, reading: usize, model: Model) -> Vec<Span> {
        let branches = self.context.source.conditionals.branches.iter().enumerate();
        let skipped = branches.filter(|(id, branch)| {
            !branch.span.is_empty() && self.done[reading].skips(*id) && self.planner.can_reach(*id, model)
        });
        skipped.map(|(_, branch)| branch.span.clone()).collect()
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
        self.done.push(configuration);
        let (context, preprocessor) = (&self.context, self.preprocessor()?);
        let text = context.source.text();
        Some(match context.source.dialect().language {
            language @ Language::Fortran(form) => {
                let rows = Rows::join(context.source, form, preprocessor);
                Reading { programs: fortran::lower(context, language, &rows), layout: Layout::Fortran(rows) }
            }
            Language::C | Language::Cpp => {
                let code = Code::of_file(text, preprocessor);
                Reading { programs: c::lower(context, text, &code, false), layout: Layout::C(code) }
            }
        })
    }
}

impl Context<'_> {
    /// The models to make a program for, given those of the directives. Timers want the functions of any
    /// file, and findings those of a file with DO CONCURRENT.
    pub(super) fn models(&self, of_directives: impl Iterator<Item = Model>) -> Vec<Model> {
        let used: std::collections::BTreeSet<Model> = of_directives.collect();
        if used.is_empty() && (self.purpose != Purpose::Findings || self.source.may_hold_concurrent_loops()) {
            vec![Model::OpenMp]
        } else {
            Vec::from_iter(used)
        }
    }

    /// What a directive governs. Findings guess at a misspelt name, and say nothing about what a
    /// `metadirective` governs. Timers do the opposite.
    pub(super) fn association(&self, directive: &Directive) -> Association {
        match self.purpose {
            Purpose::Findings | Purpose::Behaviour | Purpose::Summary => directive.association(),
            _ if directive.misspelling.is_some() => Association::Declaration,
            _ if directive.is(LeafName::Metadirective) => crate::Directive::of(directive, 0..0).association(),
            _ => directive.association(),
        }
    }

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
    pub(super) fn may_declare(&self, word: &Word) -> bool {
        let header_words = || {
            self.header_words.get_or_init(|| {
                self.headers.iter().flat_map(|it| words(it.text())).map(Name::from_utf8_lossy).collect()
            })
        };
        ["omp_", "acc_", "c_", "_"].iter().any(|prefix| word.text.starts_with(prefix))
            || self.may_be_macro(word, false)
            || !self.source.dialect().language.is_fortran()
                && (names::is_standard_variable(&word.text) || header_words().contains(&word.text))
    }

    /// Whether a word may be a macro that was not seen. A near miss of a keyword is less likely to be one.
    pub(super) fn may_be_macro(&self, word: &Word, is_near_keyword: bool) -> bool {
        let dialect = self.source.dialect();
        let is_name =
            word.text.bytes().next().is_some_and(|first| is_word_byte(first) && !first.is_ascii_digit());
        if !dialect.preprocessed || !is_name {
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

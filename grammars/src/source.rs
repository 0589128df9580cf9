//! A file after the first, cheap pass: its includes, its macros and its `#if` tree.

use std::collections::{BTreeSet, HashSet};

use bstr::ByteSlice;

use crate::fortran::Template;
use crate::preprocessor::{Command, CommandLine, Conditionals, Macros};
use crate::program::Name;
use crate::{Dialect, Form, Language, Model, Span, c, fortran, lossy, words};

pub struct Source {
    text: Vec<u8>,
    dialect: Dialect,
    includes: Vec<Include>,
    module_names: ModuleNames,
    /// The models of which the scan saw a directive, or what may be one.
    models: BTreeSet<Model>,
    /// An offset in each word that may be the keyword of a DO CONCURRENT, in order.
    pub(crate) concurrent_keywords: Vec<usize>,
    pub(crate) template: Option<Template>,
    pub(crate) commands: Vec<CommandLine>,
    pub(crate) conditionals: Conditionals,
}

/// An `#include` or a Fortran INCLUDE line that spells out its file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Include {
    /// The name with the quotes or angle brackets around it.
    pub span: Span,
    pub name: String,
    pub angled: bool,
    /// Whether it is a Fortran INCLUDE line, which the preprocessor does not follow.
    pub is_fortran_line: bool,
}

/// Why a file is not read at all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    #[error("it holds a NUL byte, so it is binary or UTF-16; save it as UTF-8, or exclude it")]
    Binary,
    #[error("its lines end in a bare carriage return; save it with LF or CRLF line ends")]
    BareCarriageReturns,
    #[error("it is larger than the limit of {} MB; split it, or exclude it", Source::LARGEST / 1_000_000)]
    TooLarge,
    #[error("its brackets or `#if` lines nest or branch past any real code; check it, or exclude it")]
    TooIntricate,
    #[error("parsing it took over {seconds} s, so it is unlikely to be valid code; check it, or exclude it")]
    TooSlow { seconds: u64 },
}

/// What a language's scanner finds.
#[derive(Default)]
pub(crate) struct Scan {
    pub(crate) commands: Vec<CommandLine>,
    pub(crate) includes: Vec<Include>,
    pub(crate) module_names: ModuleNames,
    pub(crate) models: BTreeSet<Model>,
    pub(crate) concurrent_keywords: Vec<usize>,
}

/// The Fortran modules that a file seems to define and to use, which say where to look for one.
#[doc(hidden)]
#[derive(Default)]
pub struct ModuleNames {
    pub defined: BTreeSet<Name>,
    pub used: BTreeSet<Name>,
}

/// A place that may hold a directive, with its model or with the name of the macro that may hide it.
pub(crate) type Site<'a> = (usize, Option<Model>, Option<&'a [u8]>);

impl Scan {
    /// Records the preprocessor line at `span`, whose text after the `#` is `cleaned`.
    pub(crate) fn add_command(&mut self, text: &[u8], span: Span, cleaned: &[u8]) {
        self.add_line(text, CommandLine { span, command: Command::parse(cleaned) });
    }

    pub(crate) fn add_line(&mut self, text: &[u8], line: CommandLine) {
        if matches!(line.command, Command::Include) {
            self.add_include(text, line.span.clone(), false);
        }
        self.commands.push(line);
    }

    pub(crate) fn add_include(&mut self, text: &[u8], line: Span, is_fortran_line: bool) {
        let Some(open) = text[line.clone()].find_byteset(b"\"<'").map(|at| line.start + at) else { return };
        let angled = text[open] == b'<';
        let Some(length) = text[open + 1..line.end].find_byte(if angled { b'>' } else { text[open] }) else {
            return;
        };
        let close = open + 1 + length;
        self.includes.push(Include {
            span: open..close + 1,
            name: lossy(&text[open + 1..close]),
            angled,
            is_fortran_line,
        });
    }
}

impl Source {
    /// The size limit in bytes.
    pub const LARGEST: usize = 64_000_000;

    pub fn scan(text: Vec<u8>, mut dialect: Dialect) -> Result<Source, Refusal> {
        if text.len() > Source::LARGEST {
            return Err(Refusal::TooLarge);
        }
        if text.find_byte(0).is_some() {
            return Err(Refusal::Binary);
        }
        if text.find_byte(b'\n').is_none() && text.trim_ascii_end().contains(&b'\r') {
            return Err(Refusal::BareCarriageReturns);
        }
        let template = match dialect.language {
            Language::Fortran(form) => Template::of(&text, form),
            Language::C | Language::Cpp => None,
        };
        // No compiler sees a template, so its name need not tell its form.
        if template.is_some() && fortran::lines::looks_free(&text) {
            dialect.language = Language::Fortran(Form::Free);
        }
        let Scan { commands, includes, module_names, models, concurrent_keywords } = match dialect.language {
            Language::Fortran(form) => fortran::scan(template.as_ref().map_or(&text, |it| &it.text), form),
            Language::C | Language::Cpp => c::scan(&text),
        };
        // Compilers accept line markers without the preprocessor, but no other such line.
        dialect.preprocessed |=
            commands.iter().any(|line| !matches!(line.command, Command::Line { .. } | Command::Other));
        let conditionals = Conditionals::new(&commands, text.len());
        Ok(Source {
            text,
            dialect,
            includes,
            module_names,
            models,
            concurrent_keywords,
            template,
            commands,
            conditionals,
        })
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// The text, with names in place of the substitutions of a template.
    pub(crate) fn masked_text(&self) -> &[u8] {
        self.template.as_ref().map_or(&self.text, |template| &template.text)
    }

    /// Whether it is a Fypp template, and so not yet what a compiler is given.
    #[doc(hidden)]
    pub fn is_template(&self) -> bool {
        self.template.is_some()
    }

    /// Whether a template computes any of the text in a span.
    #[doc(hidden)]
    pub fn is_computed(&self, span: Span) -> bool {
        let Some(template) = &self.template else { return false };
        let first = self.commands.partition_point(|line| line.span.end <= span.start);
        let mut lines = self.commands[first..].iter().take_while(|line| line.span.start < span.end);
        self.text[span.clone()] != template.text[span.clone()]
            || lines.any(|line| matches!(line.command, Command::Generate))
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub fn includes(&self) -> &[Include] {
        &self.includes
    }

    #[doc(hidden)]
    pub fn module_names(&self) -> &ModuleNames {
        &self.module_names
    }

    /// The preprocessor lines other than pragmas.
    #[doc(hidden)]
    pub fn preprocessor_lines(&self) -> impl Iterator<Item = &Span> {
        self.commands.iter().filter(|line| !matches!(line.command, Command::Pragma(_))).map(|line| &line.span)
    }

    /// Whether it names a file through a macro, or asks whether one exists.
    pub fn has_computed_includes(&self) -> bool {
        let spelt_out = self.includes.iter().filter(|include| !include.is_fortran_line).count();
        self.commands.iter().filter(|line| matches!(line.command, Command::Include)).count() > spelt_out
            || self.text.contains_str("__has_include")
    }

    /// Where the text starts, after any byte order mark.
    pub fn start(&self) -> usize {
        text_start(&self.text)
    }

    /// Whether this is the output of a preprocessor, so that its line markers name the real source.
    pub fn is_preprocessor_output(&self) -> bool {
        self.text.starts_with(b"#")
            && matches!(
                self.commands.first(),
                Some(CommandLine { command: Command::Line { number: 0 | 1, file: Some(_) }, .. })
            )
    }

    /// Whether [`Source::outline`] could find a directive. `headers` are all the files that this one
    /// includes.
    pub fn may_hold_directives(&self, headers: &[&Source]) -> bool {
        !self.models.is_empty()
            || headers.iter().chain([&self]).any(|file| file.defines_directive_macro()) && {
                let macros = Macros::new(self, headers);
                words(&self.text).any(|word| macros.may_make_directive(word))
            }
    }

    /// Whether it may have a DO CONCURRENT loop.
    #[doc(hidden)]
    pub fn may_hold_concurrent_loops(&self) -> bool {
        !self.concurrent_keywords.is_empty()
    }

    /// Whether it may have anything to time or to check.
    #[doc(hidden)]
    pub fn may_hold_regions(&self, headers: &[&Source]) -> bool {
        self.may_hold_concurrent_loops() || self.may_hold_directives(headers)
    }

    /// Whether the word `concurrent` is written in a span, as opposed to a macro for it.
    pub(crate) fn spells_concurrent(&self, span: &Span) -> bool {
        let keywords = &self.concurrent_keywords;
        keywords.get(keywords.partition_point(|&at| at < span.start)).is_some_and(|at| span.contains(at))
    }

    /// Whether it may have a directive of the model, or a macro that makes one.
    #[doc(hidden)]
    pub fn may_use(&self, model: Model) -> bool {
        self.models.contains(&model) || self.defines_directive_macro()
    }

    fn defines_directive_macro(&self) -> bool {
        self.commands.iter().any(|line| matches!(&line.command, Command::Define(it) if it.makes_directive()))
    }

    /// The identifiers in the code of a span, in lower case for Fortran.
    pub fn identifiers(&self, span: Span) -> HashSet<String> {
        match self.dialect.language {
            Language::Fortran(form) => fortran::identifiers(&self.text, span, form),
            Language::C | Language::Cpp => c::identifiers(&self.text[span]),
        }
    }

    /// The name and the replacement text of each macro that the file defines.
    pub fn macros(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.commands.iter().filter_map(|line| match &line.command {
            Command::Define(definition) => Some((definition.name.as_str(), definition.body.as_slice())),
            _ => None,
        })
    }

    /// Whether the text at `outer` is compiled whenever the text at `inner` is.
    pub fn is_compiled_with(&self, outer: usize, inner: usize) -> bool {
        self.conditionals.encloses(self.conditionals.branch_at(outer), self.conditionals.branch_at(inner))
    }

    /// An `#if` expression for "the text at this offset is compiled", or `None` if it always is.
    pub fn condition_at(&self, offset: usize) -> Option<String> {
        self.conditionals.expression(self.conditionals.branch_at(offset))
    }

    /// The places where a compiler that skipped the text at `offset` may start to read again.
    pub fn places_after_skipping(&self, offset: usize) -> impl Iterator<Item = usize> {
        let tree = &self.conditionals;
        tree.ancestry(tree.branch_at(offset)).map(|id| tree.branches[id].span.end).filter_map(|end| {
            // The lines that end the later arms of a group are found in turn, from the places returned here.
            let line = self.commands.get(self.commands.partition_point(|line| line.span.start < end))?;
            Some(line.span.end)
        })
    }
}

pub(crate) fn text_start(text: &[u8]) -> usize {
    if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 }
}

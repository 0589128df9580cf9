//! The front end for C and C++.
//!
//! Functions come from tree-sitter. The end of a statement comes from its tokens, because a macro can hide
//! syntax from the tree but seldom unbalances a bracket.

mod definitions;
mod functions;
mod lexer;
mod statements;
mod tokens;

use std::collections::HashSet;

use bstr::ByteSlice;
pub(crate) use lexer::{Lexeme, Lexer, quoted_length};
use tokens::{Kind, Stream};
pub(crate) use tokens::{attribute_directives, bracketed_length, joined};

use crate::pass::{Pass, Site};
use crate::preprocessor::{Command, Configuration, Macros};
use crate::source::Scan;
use crate::{Model, Refusal, Source, leading_word, lossy};

pub(crate) fn scan(text: &[u8]) -> Scan {
    let mut scan = Scan::default();
    let mut after_bracket = false;
    for (lexeme, span) in Lexer::new(text) {
        match lexeme {
            Lexeme::Command(cleaned) => scan.add_command(text, span, &cleaned),
            Lexeme::Word => {
                let word = &text[span];
                scan.has_sentinel |= word == b"_Pragma" || after_bracket && matches!(word, b"omp" | b"using");
                after_bracket = false;
            }
            _ => after_bracket = text[span.start] == b'[',
        }
    }
    scan.has_sentinel |= scan.commands.iter().any(|line| pragma_model(&line.command).is_some());
    scan
}

fn pragma_model(command: &Command) -> Option<Model> {
    let Command::Pragma(text) = command else { return None };
    Model::from_sentinel(leading_word(text))
}

pub(crate) fn sites<'a>(source: &'a Source, macros: &Macros) -> Vec<Site<'a>> {
    let pragmas =
        source.commands.iter().filter_map(|line| Some((line.span.start, pragma_model(&line.command)?)));
    let mut sites: Vec<_> = pragmas.map(|(offset, model)| (offset, Some(model), None)).collect();
    let text = source.text();
    for (_, span) in Lexer::new(text).filter(|(lexeme, _)| *lexeme == Lexeme::Word) {
        let word = &text[span.clone()];
        if macros.may_make_directive(word)
            || macros.may_make_statement(word)
            || matches!(word, b"_Pragma" | b"omp")
        {
            sites.push((span.start, None, Some(word)));
        }
    }
    sites
}

pub(crate) fn pass(source: &Source, macros: &Macros, configuration: &Configuration) -> Result<Pass, Refusal> {
    let stream = Stream::read(source, macros, configuration);
    let mut pass = Pass { functions: functions::find(source, &stream)?, ..Pass::default() };
    declare_device_functions(source.text(), &stream, &mut pass);
    let in_brackets = stream.directives_in_round_brackets();
    pass.found = statements::attach(source.text(), stream);
    let finder = definitions::Finder { language: source.dialect().language, macros, configuration };
    for call in pass.found.chunk_by_mut(|a, b| a.directive.span == b.directive.span) {
        // Brackets may be those of another macro's arguments, where a definition cannot be changed.
        if !in_brackets.contains(&call[0].directive.span.start) {
            finder.look_inside(source.text(), call);
        }
    }
    Ok(pass)
}

/// Applies `acc routine` and `declare target` with no list to the declarations that follow them.
fn declare_device_functions(text: &[u8], stream: &Stream, pass: &mut Pass) {
    let mut target_blocks = 0usize;
    let mut routine_is_next = false;
    let mut at = 0;
    while let Some(token) = stream.tokens.get(at) {
        match token.kind {
            Kind::Directive(index) => {
                let directive = &stream.directives[index].0;
                match (pass.declare_for_device(directive, false), directive.model) {
                    (true, Model::OpenAcc) => routine_is_next = true,
                    (true, Model::OpenMp) if directive.is_end => {
                        target_blocks = target_blocks.saturating_sub(1)
                    }
                    (true, Model::OpenMp) => target_blocks += 1,
                    (false, _) => {}
                }
            }
            Kind::Word if stream.kind(at + 1) == Some(Kind::Punctuation(b'(')) => {
                let name = &text[token.span.clone()];
                let models = [(Model::OpenAcc, routine_is_next), (Model::OpenMp, target_blocks > 0)];
                pass.device_names.extend(models.iter().filter(|it| it.1).map(|it| (it.0, lossy(name))));
                routine_is_next &= name.starts_with_str("__");
            }
            Kind::Punctuation(b'=' | b';') => routine_is_next = false,
            // The calls in a body are followed later, from the function that holds them.
            Kind::Punctuation(b'{') if target_blocks > 0 && stream.opens_code(text, at) => {
                at = token.partner.max(at)
            }
            _ => {}
        }
        at += 1;
    }
}

pub(crate) fn identifiers(text: &[u8]) -> HashSet<String> {
    Lexer::new(text)
        .filter(|(lexeme, _)| *lexeme == Lexeme::Word)
        .map(|(_, span)| lossy(&text[span]))
        .collect()
}

/// The text after the `#` of a preprocessor line, joined and free of comments.
pub(crate) fn command_text(line: &[u8]) -> Vec<u8> {
    match Lexer::new(line).next() {
        Some((Lexeme::Command(cleaned), _)) => cleaned,
        _ => Vec::new(),
    }
}

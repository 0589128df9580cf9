//! Turns C and C++ into the text that tree-sitter parses: preprocessed, cut into bodies, and masked where an
//! unknown macro would mislead the grammar.

mod bodies;
mod headings;
mod lexer;
pub(crate) mod names;
mod preprocess;
mod repair;
mod unknown_macros;

use std::collections::HashSet;

pub(crate) use bodies::Pieces;
pub(crate) use lexer::{Lexeme, Lexer, quoted_length};
pub(crate) use preprocess::{Code, MARKER, Marker};
pub(crate) use repair::{name_before_parameters, word_after};
pub(crate) use unknown_macros::is_capitals;

use crate::preprocessor::{Command, Macros};
use crate::source::{Scan, Site};
use crate::{Model, Source, leading_word, lossy};

pub(crate) fn scan(text: &[u8]) -> Scan {
    let mut scan = Scan::default();
    let mut after_bracket = false;
    for (lexeme, span) in Lexer::new(text) {
        match lexeme {
            Lexeme::Command(cleaned) => scan.add_command(text, span, &cleaned),
            Lexeme::Word => {
                match &text[span] {
                    b"_Pragma" => scan.models.extend(Model::ALL),
                    b"omp" | b"using" if after_bracket => _ = scan.models.insert(Model::OpenMp),
                    _ => {}
                }
                after_bracket = false;
            }
            _ => after_bracket = text[span.start] == b'[',
        }
    }
    scan.models.extend(scan.commands.iter().filter_map(|line| pragma_model(&line.command)));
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

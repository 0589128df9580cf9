//! Completes names, clauses, keywords and variables in a directive, and nothing elsewhere.

mod candidates;

use accinst_grammars::program::Directive;
use accinst_grammars::{Form, Language, Model, Span};
use candidates::{Context, open_brackets};
use tower_lsp::lsp_types::{
    Command, CompletionItem, CompletionItemKind as Kind, CompletionList, CompletionResponse,
    CompletionTextEdit, Documentation, InsertTextFormat, TextEdit,
};

use crate::declarations::Finder;
use crate::document::{Snapshot, ask_at};
use crate::hover::markdown;
use crate::outline::directive_before;
use crate::state::Shared;

/// Stands for the word being typed while the text is parsed, so that a directive always reaches the cursor.
const STAND_IN: &str = "zq";

/// What the client can do, and how it came to ask.
pub(crate) struct Manner {
    pub(crate) has_snippets: bool,
    pub(crate) suggest_command: Option<String>,
    /// Whether a blank or a sign has opened the list, and not the user or a letter.
    pub(crate) is_unbidden: bool,
}

struct Candidate {
    label: String,
    kind: Kind,
    detail: Option<String>,
    documentation: Option<String>,
    sequel: Option<Sequel>,
}

/// What must follow a word. The list opens again after it.
#[derive(Clone, Copy)]
enum Sequel {
    Brackets,
    Colon,
}

pub(crate) fn complete(
    shared: &Shared,
    snapshot: &Snapshot,
    cursor: usize,
    manner: &Manner,
) -> Option<CompletionResponse> {
    let is_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let mut text = snapshot.focus(cursor);
    let mut start = cursor - text[..cursor].iter().rev().take_while(is_word).count();
    let line_start = text[..start].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    // In fixed form, a word may follow the mark in column 6 directly.
    if start == line_start + 2 && text[line_start + 1] == b'$' && cursor > line_start + 5 {
        start = line_start + 6;
    }
    let word = start..cursor + text[cursor..].iter().take_while(is_word).count();
    let before = String::from_utf8_lossy(&text[line_start..start]).into_owned();
    // The items of a clause are read only if its brackets are closed.
    let is_last = text[word.end..].iter().take_while(|&&byte| byte != b'\n').all(u8::is_ascii_whitespace);
    let unclosed = open_brackets(&before).into_iter().rev().filter(|_| is_last);
    let closers = unclosed.map(|at| if before.as_bytes()[at] == b'[' { b']' } else { b')' });
    text.splice(word.clone(), STAND_IN.bytes().chain(closers));
    let prepared = snapshot.prepare(text).ok()?;
    let language = prepared.source().dialect().language;
    let text = prepared.source().text();
    let (mut is_capitals, mut is_untimely) = (false, false);
    let candidates = sentinels(&before, language).or_else(|| {
        ask_at(&prepared, start, |program| {
            let directive =
                directive_before(program, start).filter(|it| it.span.end > start && !it.is_expanded)?;
            let written = String::from_utf8_lossy(&text[directive.span.start..start]);
            is_capitals = language.is_fortran()
                && written.get(2..5).is_some_and(|it| it.chars().all(char::is_uppercase));
            let (finder, typed) =
                (Finder::new(shared, snapshot, &prepared, program), typed(directive, language));
            let context = Context { program, directive, options: prepared.options(), finder, offset: start };
            let is_in_number_or_operator =
                before.ends_with(['%', '.', '>']) && program.component_at(start).is_none();
            is_untimely = manner.is_unbidden && (context.may_end_after(&typed) || is_in_number_or_operator);
            Some(context.candidates(&typed))
        })
    })?;
    if is_untimely {
        // Enter must still end the line. This asks the client to come back at the next letter.
        return Some(CompletionList { is_incomplete: true, items: Vec::new() }.into());
    }
    let item = |(rank, candidate)| item(snapshot, candidate, rank, &(start..cursor), is_capitals, manner);
    Some(CompletionResponse::Array(candidates.into_iter().enumerate().map(item).collect()))
}

fn item(
    snapshot: &Snapshot,
    candidate: Candidate,
    rank: usize,
    word: &Span,
    is_capitals: bool,
    manner: &Manner,
) -> CompletionItem {
    let Candidate { label, kind, detail, documentation, sequel } = candidate;
    let label = if is_capitals { label.to_ascii_uppercase() } else { label };
    let next = snapshot.bytes[word.end..].iter().find(|&&byte| byte != b' ');
    let sequel = sequel.filter(|sequel| match sequel {
        Sequel::Brackets => manner.has_snippets && next != Some(&b'('),
        Sequel::Colon => next != Some(&b':'),
    });
    let new_text = match sequel {
        Some(Sequel::Brackets) => format!("{label}($1)"),
        Some(Sequel::Colon) => format!("{label}:"),
        None => label.clone(),
    };
    let suggest = |command: &String| Command::new("Suggest".to_owned(), command.clone(), None);
    CompletionItem {
        label,
        kind: Some(kind),
        detail,
        documentation: documentation.map(|text| Documentation::MarkupContent(markdown(text))),
        sort_text: Some(format!("{rank:05}")),
        insert_text_format: matches!(sequel, Some(Sequel::Brackets)).then_some(InsertTextFormat::SNIPPET),
        text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(snapshot.document.range(word), new_text))),
        command: sequel.and(manner.suggest_command.as_ref()).map(suggest),
        ..CompletionItem::default()
    }
}

fn plain(label: &str, kind: Kind) -> Candidate {
    Candidate { label: label.to_owned(), kind, detail: None, documentation: None, sequel: None }
}

fn sentinels(before: &str, language: Language) -> Option<Vec<Candidate>> {
    let is_due = match language {
        Language::Fortran(Form::Free) => before.trim_start() == "!$",
        Language::Fortran(Form::Fixed { .. }) => matches!(before, "!$" | "c$" | "C$" | "*$"),
        Language::C | Language::Cpp => before.replace([' ', '\t'], "") == "#pragma",
    };
    is_due.then(|| Model::ALL.map(|model| plain(model.sentinel(), Kind::KEYWORD)).into())
}

/// A directive's text from its sentinel to the word being typed.
fn typed(directive: &Directive, language: Language) -> String {
    let text =
        if language.is_fortran() { directive.text.to_ascii_lowercase() } else { directive.text.clone() };
    let is_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let stands_alone = |&(at, word): &(usize, &str)| {
        !text[..at].ends_with(is_word) && !text[at + word.len()..].starts_with(is_word)
    };
    let end = text.match_indices(STAND_IN).find(stands_alone).map_or(text.len(), |(at, _)| at);
    text[..end].to_owned()
}

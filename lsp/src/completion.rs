//! Completes names, clauses, keywords and variables in a directive, and nothing elsewhere.

use accinst_checker::{Options, reduction_operators};
use accinst_grammars::program::{Clause, Directive, Program, SymbolKind};
use accinst_grammars::tables::ClauseName;
use accinst_grammars::tables::{ClauseSpec, Items, Layout, LeafName, Presence, Version, clauses_of, name_of};
use accinst_grammars::{Association, Form, Language, Model, Span};
use tower_lsp::lsp_types::{
    CompletionItem, CompletionItemKind as Kind, CompletionTextEdit, Documentation, InsertTextFormat, TextEdit,
};

use crate::document::{Snapshot, ask_at};
use crate::hover::{markdown, of_clause, of_directive};
use crate::outline::directive_before;

/// Stands for the word being typed while the text is parsed, so that a directive always reaches the cursor.
const STAND_IN: &str = "zq";

struct Candidate {
    label: String,
    kind: Kind,
    documentation: Option<String>,
    needs_brackets: bool,
}

struct Context<'a> {
    program: &'a Program,
    directive: &'a Directive,
    options: &'a Options,
    /// Where the word being typed starts.
    offset: usize,
}

pub(crate) fn complete(
    snapshot: &Snapshot,
    cursor: usize,
    has_snippets: bool,
) -> Option<Vec<CompletionItem>> {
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
    text.splice(word.clone(), STAND_IN.bytes());
    let prepared = snapshot.prepare(text).ok()?;
    let language = prepared.source().dialect().language;
    let text = prepared.source().text();
    let mut is_capitals = false;
    let candidates = sentinels(&before, language).or_else(|| {
        ask_at(&prepared, start, |program| {
            let directive =
                directive_before(program, start).filter(|it| it.span.end > start && !it.is_expanded)?;
            let written = String::from_utf8_lossy(&text[directive.span.start..start]);
            is_capitals = language.is_fortran()
                && written.get(2..5).is_some_and(|it| it.chars().all(char::is_uppercase));
            Some(
                Context { program, directive, options: prepared.options(), offset: start }
                    .candidates(&typed(directive, language)),
            )
        })
    })?;
    let items = candidates
        .into_iter()
        .enumerate()
        .map(|(at, it)| item(snapshot, it, at, &(start..cursor), is_capitals, has_snippets));
    Some(items.collect())
}

fn item(
    snapshot: &Snapshot,
    candidate: Candidate,
    rank: usize,
    word: &Span,
    is_capitals: bool,
    has_snippets: bool,
) -> CompletionItem {
    let Candidate { label, kind, documentation, needs_brackets } = candidate;
    let label = if is_capitals { label.to_ascii_uppercase() } else { label };
    let is_snippet = needs_brackets && has_snippets && snapshot.bytes.get(word.end) != Some(&b'(');
    let new_text = if is_snippet { format!("{label}($1)") } else { label.clone() };
    CompletionItem {
        label,
        kind: Some(kind),
        documentation: documentation.map(|text| Documentation::MarkupContent(markdown(text))),
        sort_text: Some(format!("{rank:04}")),
        insert_text_format: is_snippet.then_some(InsertTextFormat::SNIPPET),
        text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(snapshot.document.range(word), new_text))),
        ..CompletionItem::default()
    }
}

fn plain(label: &str, kind: Kind) -> Candidate {
    Candidate { label: label.to_owned(), kind, documentation: None, needs_brackets: false }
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

impl Context<'_> {
    fn candidates(&self, before: &str) -> Vec<Candidate> {
        let mut open = Vec::new();
        for (at, character) in before.char_indices() {
            match character {
                '(' | '[' => open.push(at),
                ')' | ']' => drop(open.pop()),
                _ => {}
            }
        }
        match open[..] {
            [] => self.names(before).into_iter().chain(self.clauses()).collect(),
            [only] => self.arguments(&before[only + 1..]),
            _ => self.variables(),
        }
    }

    fn admits(&self, since: Version) -> bool {
        let chosen =
            if self.directive.model == Model::OpenAcc { self.options.openacc } else { self.options.openmp };
        chosen.is_none_or(|chosen| since <= chosen)
    }

    /// What is left of each name that starts with the words so far.
    fn names(&self, before: &str) -> Vec<Candidate> {
        let (model, language) = (self.directive.model, self.program.language);
        let typed: String = before.split_whitespace().flat_map(|word| [word, " "]).collect();
        let mut candidates = Vec::new();
        for chain in model
            .chains(language)
            .into_iter()
            .filter(|chain| chain.iter().all(|leaf| self.admits(leaf.since)))
        {
            let name = name_of(&chain);
            let has_end = language.is_fortran()
                && !matches!(chain[0].association, Association::Declaration | Association::Standalone);
            let end = (has_end && !typed.is_empty()).then(|| format!("end {name}"));
            for rest in [Some(name), end].iter().flatten().filter_map(|whole| whole.strip_prefix(&typed)) {
                candidates.push(Candidate {
                    documentation: Some(of_directive(model, &chain)),
                    ..plain(rest, Kind::KEYWORD)
                });
            }
        }
        candidates.extend((typed.is_empty() && language.is_fortran()).then(|| plain("end", Kind::KEYWORD)));
        candidates
    }

    /// The clauses that can still be added here.
    fn clauses(&self) -> Vec<Candidate> {
        let Directive { model, leaves, is_end, .. } = self.directive;
        let has_groups = self.directive.has_device_groups();
        let splits = |clause: &Clause| has_groups && clause.name == ClauseName::DeviceType;
        let (earlier, later) = self
            .directive
            .clauses
            .split_at(self.directive.clauses.partition_point(|it| it.span.start < self.offset));
        let group: Vec<&str> = earlier
            .iter()
            .rev()
            .take_while(|it| !splits(it))
            .chain(later.iter().take_while(|it| !splits(it)))
            .map(|it| it.name.as_str())
            .collect();
        let is_legal = |&(name, since, may_recur): &(&str, Version, bool)| {
            let rules_out = |other: &&str| {
                *other != name
                    && leaves
                        .iter()
                        .flat_map(|leaf| leaf.exclusive)
                        .any(|set| set.contains(name) && set.contains(other))
            };
            let has_one_each = name == "if"
                && *model == Model::OpenMp
                && earlier.iter().all(|it| it.name != ClauseName::If || !it.modifiers().is_empty());
            self.admits(since)
                && (may_recur || has_one_each || !group.contains(&name))
                && !group.iter().any(rules_out)
                && (!earlier.iter().any(splits)
                    || name == "device_type"
                    || leaves.iter().any(|leaf| leaf.per_device.contains(name)))
                && (!is_end || leaves.iter().any(|leaf| leaf.on_end.contains(name)))
                && model.leaf(name).is_none_or(|leaf| leaf.exists_in(self.program.language))
        };
        let mut rows: Vec<&ClauseSpec> =
            clauses_of(leaves).filter(is_legal).filter_map(|(name, ..)| model.clause(name, leaves)).collect();
        rows.retain(|row| self.admits(row.since) && self.directive.misspelling.is_none());
        // OpenMP 6.0 allows `parallel for nowait`, but it does nothing there and compilers reject it.
        let ends_team = self.directive.has(LeafName::Parallel) && !self.directive.has(LeafName::Target);
        rows.retain(|row| !(ends_team && row.name == "nowait"));
        rows.sort_by_key(|row| row.name);
        rows.dedup();
        let candidate = |row: &ClauseSpec| Candidate {
            documentation: Some(of_clause(*model, leaves, row)),
            needs_brackets: row.takes.presence == Presence::Required,
            ..plain(row.name, Kind::PROPERTY)
        };
        rows.into_iter().map(candidate).collect()
    }

    /// `inside` is the text since the clause's opening bracket.
    fn arguments(&self, inside: &str) -> Vec<Candidate> {
        let clause = self.directive.clauses.iter().rfind(|clause| clause.span.start < self.offset);
        let own = self.directive.leaves.last().map(|leaf| leaf.takes);
        let Some(takes) = clause.map_or(own, |clause| Some(clause.spec?.takes)) else { return Vec::new() };
        let name = clause.map_or("", |clause| clause.name.as_str());
        let is_past_colon = accinst_grammars::split_arguments(inside, ':').nth(1).is_some();
        let is_first = accinst_grammars::split_arguments(inside.rsplit(':').next().unwrap_or_default(), ',')
            .nth(1)
            .is_none();
        let keywords = |words: accinst_grammars::tables::Words| {
            let admitted = words.dated().filter(|&(word, since)| word != "*" && self.admits(since));
            admitted.map(|(word, _)| plain(word, Kind::ENUM_MEMBER)).collect::<Vec<_>>()
        };
        let mut candidates = match takes.layout {
            _ if name.ends_with("reduction") && !is_past_colon => reduction_operators(self.program.language)
                .iter()
                .map(|it| plain(it, Kind::OPERATOR))
                .collect(),
            Layout::After if is_past_colon => keywords(takes.modifiers),
            Layout::Before | Layout::AlwaysBefore | Layout::Labels
                if !is_past_colon && (is_first || name == "map") =>
            {
                keywords(takes.modifiers)
            }
            _ => Vec::new(),
        };
        match takes.items {
            _ if takes.layout == Layout::AlwaysBefore && !is_past_colon
                || takes.layout == Layout::After && is_past_colon => {}
            Items::Keyword(words) if is_first => drop(candidates.splice(0..0, keywords(words))),
            Items::Free => {}
            Items::Constants => {
                candidates.extend(self.variables().into_iter().filter(|it| it.kind == Kind::CONSTANT))
            }
            Items::Variables => {
                candidates.extend(self.variables().into_iter().filter(|it| it.kind == Kind::VARIABLE))
            }
            _ => candidates.extend(self.variables()),
        }
        candidates
    }

    fn variables(&self) -> Vec<Candidate> {
        let visible = self.program.variables_at(self.offset).into_iter().map(|id| &self.program[id]);
        let real = visible.filter(|symbol| symbol.name != STAND_IN);
        real.map(|it| {
            plain(&it.name, if it.kind == SymbolKind::Variable { Kind::VARIABLE } else { Kind::CONSTANT })
        })
        .collect()
    }
}

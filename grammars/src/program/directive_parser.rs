//! Lowers the tree of our directive grammar, by the forms in the tables. It always yields a directive.

use super::builder::Builder;
use super::{Arguments, Clause, Directive, Expr, Item, Misspelling, Name, directive_name};
use super::{Token, TokenKind};
use crate::syntax::{Grammar, Mask, Node, Trees};
use crate::tables::LeafName;
use crate::tables::{Items, Layout, Presence, Takes, clauses_of};
use crate::text::{DirectiveText, Placed, Word};
use crate::{Form, Language, Model, Span, is_word_byte};

/// No argument's own grammar nests its brackets deeper.
const DEEPEST_TOKEN: usize = 8;

struct Lowering<'a, 'b> {
    language: Language,
    trees: &'a Trees,
    /// The scopes that give names their meaning. Without them, arguments have no expressions.
    builder: Option<&'a mut Builder<'b>>,
}

impl Builder<'_> {
    /// `resolves` says whether the arguments are wanted as expressions.
    pub(super) fn directive(&mut self, index: usize, resolves: bool) -> Directive {
        let (language, trees, raw) = (self.language, &self.context.trees, &self.directives[index]);
        self.is_in_directive = true;
        let directive = Lowering { language, trees, builder: resolves.then_some(self) }.directive(raw);
        self.is_in_directive = false;
        if directive.is(LeafName::Threadprivate) || directive.is(LeafName::Groupprivate) {
            for (id, _) in directive.arguments.iter().flat_map(|it| &it.items).flat_map(Item::variables) {
                self.symbol(id).is_thread_private = true;
            }
        }
        Directive { index, first_clauses: directive.find_first_clauses(), ..directive }
    }
}

impl Directive {
    /// Parses what follows a sentinel, outside any file. Its spans mean nothing.
    pub(crate) fn parse(model: Model, text: &[u8], language: Language) -> Directive {
        let (sentinel, whole, text) = (0..0, 0..0, Placed::loose(text));
        let raw = DirectiveText {
            model,
            text,
            sentinel,
            whole,
            is_expanded: true,
            cut_off_by: None,
            condition: None,
        };
        Lowering { language, trees: &Trees::default(), builder: None }.directive(&raw)
    }
}

impl Lowering<'_, '_> {
    fn directive(&mut self, raw: &DirectiveText) -> Directive {
        if let Some(text) = without_plus_signs(raw).filter(|_| self.language.is_fortran()) {
            return Directive { has_underscores: true, ..self.lower(raw, &text, false) };
        }
        let directive = self.lower(raw, &raw.text, false);
        let has_unknown_word = |it: &Directive| {
            it.misspelling.is_some() || it.clauses.iter().any(|clause| clause.spec.is_none())
        };
        if !matches!(self.language, Language::Fortran(Form::Fixed { .. })) || !has_unknown_word(&directive) {
            return directive;
        }
        // Blanks mean nothing in fixed form, so they may be anywhere or nowhere.
        let mut squeezed = raw.text.clone();
        squeezed.respace(0, &[]);
        Some(self.lower(raw, &squeezed, true)).filter(|it| !has_unknown_word(it)).unwrap_or(directive)
    }

    fn lower(&mut self, raw: &DirectiveText, text: &Placed, is_squeezed: bool) -> Directive {
        let name = self.name(raw.model, text);
        let mut marks = (0..text.len()).filter(|&at| !text.bytes[at].is_ascii_whitespace());
        let name_end = name.length.checked_sub(1).and_then(|last| marks.nth(last)).map_or(0, |at| at + 1);
        let words: Vec<Word> = text.words_in(0..name_end).map(|range| self.word(text, &range)).collect();
        let first = text.len() - text.bytes.trim_ascii_start().len();
        let name_range = first..if words.is_empty() { text.bytes.trim_ascii_end().len() } else { name_end };
        let misspelling = name.is_misspelt.then(|| Misspelling {
            written: words.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join(" "),
            may_be_macro: words.iter().any(|word| self.may_be_macro(word, !name.leaves.is_empty())),
        });
        let mut directive = Directive {
            model: raw.model,
            span: raw.span(),
            name_span: if name_range.is_empty() { raw.sentinel.clone() } else { text.span(&name_range) },
            leaves: name.leaves,
            misspelling,
            is_end: name.is_end,
            has_underscores: name.has_underscores,
            arguments: None,
            clauses: Vec::new(),
            stray: None,
            cut_off_by: raw.cut_off_by.clone(),
            is_expanded: raw.is_expanded || words.iter().any(|word| word.is_expanded),
            text: Name::from_utf8_lossy(&text.bytes),
            language: self.language,
            index: 0,
            first_clauses: None,
        };
        let has_clauses = !text.bytes[name_end..].trim_ascii().is_empty();
        let Some(leaf) = directive.leaves.last().filter(|_| has_clauses) else { return directive };
        let masks = if is_squeezed { clause_breaks(raw.model, text, name_end) } else { Vec::new() };
        let tree = self.trees.recovering(Grammar::Directive, text, name_end..text.len(), masks);
        let mut nodes = tree.iter().flat_map(|tree| tree.root().children()).peekable();
        let own = nodes.next_if(|node| node.kind() == "arguments");
        directive.arguments = own.map(|node| self.arguments(node, leaf.takes, false));
        for node in nodes.filter(|node| node.bytes() != b",") {
            match node.field("name") {
                Some(name) => directive.clauses.push(self.clause(&directive, name, node)),
                None => _ = directive.stray.get_or_insert_with(|| first_token(node).span),
            }
        }
        // A file may have a great many directives, and most have one clause with one item.
        directive.clauses.shrink_to_fit();
        directive
    }

    /// Compilers let a line end inside a word of the name, even if no `&` starts the next.
    fn name(&self, model: Model, text: &Placed) -> directive_name::ReadName {
        let name = directive_name::read(model, self.language, &text.bytes);
        if !name.is_misspelt || self.language != Language::Fortran(Form::Free) {
            return name;
        }
        let starts_line = |at: usize| text.origin(at).start > text.origin(at - 1).end;
        let is_in_word = |at: usize| is_word_byte(text.bytes[at - 1]) && starts_line(at);
        let Some(at) = (1..text.len()).find(|&at| is_in_word(at)) else { return name };
        let joined = [&text.bytes[..at], text.bytes[at..].trim_ascii_start()].concat();
        Some(directive_name::read(model, self.language, &joined)).filter(|it| !it.is_misspelt).unwrap_or(name)
    }

    fn word(&self, text: &Placed, range: &Span) -> Word {
        self.in_usual_case(text.word(range))
    }

    fn in_usual_case(&self, mut word: Word) -> Word {
        if self.language.is_fortran() {
            word.text.make_ascii_lowercase();
        }
        word
    }

    fn may_be_macro(&self, word: &Word, is_near_keyword: bool) -> bool {
        self.builder.as_ref().is_some_and(|builder| builder.context.may_be_macro(word, is_near_keyword))
    }

    fn clause(&mut self, directive: &Directive, name: Node, clause: Node) -> Clause {
        let word = self.in_usual_case(name.word());
        let spec = directive.model.clause(&word.text, &directive.leaves);
        let brackets = clause.field("arguments");
        // Since OpenMP 6.0 any clause, and not only `if`, may name the part of the construct that it is for.
        let starts_with_leaf = || {
            let mut tokens = brackets.into_iter().flat_map(Node::children);
            let pair = tokens.next().zip(tokens.next());
            pair.is_some_and(|(leaf, colon)| {
                colon.bytes() == b":" && directive.has(&self.in_usual_case(leaf.word()).text)
            })
        };
        let takes_any_modifier = spec.is_none_or(|spec| spec.takes.modifiers.since("*").is_some());
        let names_leaf = directive.model == Model::OpenMp
            && (word.text == "if" || !takes_any_modifier && starts_with_leaf());
        let takes = spec.map_or(Takes::FREE, |spec| spec.takes);
        let is_near_known = || {
            directive_name::nearest(&word.text, clauses_of(&directive.leaves).map(|it| it.0)).is_some()
                || directive.model.other().clause(&word.text, &[]).is_some()
        };
        Clause {
            name: spec.and_then(|spec| spec.stands_for).map_or(word.text.clone(), Name::const_new),
            spec,
            span: clause.span(),
            arguments: brackets.map(|node| self.arguments(node, takes, names_leaf)),
            is_expanded: word.is_expanded,
            may_be_macro: spec.is_none()
                && self.builder.is_some()
                && self.may_be_macro(&word, is_near_known()),
            name_span: word.span,
        }
    }

    /// `names_leaf` admits a directive's name as a modifier.
    fn arguments(&mut self, brackets: Node, takes: Takes, names_leaf: bool) -> Arguments {
        let is_balanced = is_closed(brackets) && brackets.descendants().all(is_closed);
        let inside = &brackets.bytes()[1..];
        let text = Name::from_utf8_lossy(inside.strip_suffix(b")").unwrap_or(inside).trim_ascii());
        let mut arguments = Arguments { span: brackets.span(), is_balanced, text, ..Arguments::default() };
        let tokens = tokens_in(brackets);
        if !is_balanced || tokens.is_empty() {
            return arguments;
        }
        let opener = first_token(brackets).span;
        if takes.items == Items::Free || takes.presence == Presence::Never {
            arguments.items = between_commas(&tokens).map(|item| self.item(item, &opener, false)).collect();
        } else if takes.layout == Layout::Labels {
            arguments.items = self.labelled_items(&tokens, takes, &opener);
        } else {
            self.modified_items(&tokens, takes, names_leaf, &mut arguments);
        }
        arguments.items.shrink_to_fit();
        arguments.modifiers.shrink_to_fit();
        arguments
    }

    fn modified_items(&mut self, inside: &[Node], takes: Takes, names_leaf: bool, arguments: &mut Arguments) {
        let colons = colons(inside);
        let takes_colon = names_leaf || !takes.modifiers.is_empty();
        arguments.extra_colon = colons.get(usize::from(takes_colon)).map(|&at| inside[at].span());
        let (modifiers, items) = match colons.first().filter(|_| takes_colon) {
            Some(&at) if takes.layout == Layout::After && !names_leaf => {
                (Some(&inside[at + 1..]), &inside[..at])
            }
            Some(&at) => (Some(&inside[..at]), &inside[at + 1..]),
            None => (None, inside),
        };
        let place = arguments.span.clone();
        // Commas between keywords are optional.
        let are_keywords = !names_leaf && !takes.modifiers.contains("*");
        for part in modifiers.into_iter().flat_map(between_commas) {
            for tokens in part.chunk_by(|_, next| !are_keywords || next.kind() != "word") {
                let mut item = self.item(tokens, &place, false);
                if names_leaf {
                    let words =
                        tokens.iter().map(|token| self.in_usual_case(token.word()).text.replace('_', ""));
                    item.word = words.collect();
                }
                arguments.modifiers.push(item);
            }
            arguments.modifiers.extend(part.is_empty().then(|| self.item(part, &place, false)));
        }
        for (index, tokens) in between_commas(items).enumerate() {
            let is_keyword = index == 0 && matches!(takes.items, Items::Keyword(_));
            arguments.items.push(self.item(tokens, &place, !is_keyword));
        }
    }

    /// `wait(devnum: 1 : queues: 2, 3)` and `gang(num: 4, static: *)`.
    fn labelled_items(&mut self, inside: &[Node], takes: Takes, place: &Span) -> Vec<Item> {
        let mut items = Vec::new();
        for part in between_commas(inside) {
            let (pieces, mut label) = (between_colons(part), None);
            for (index, tokens) in pieces.iter().enumerate() {
                let word = (tokens.len() == 1 && index + 1 < pieces.len())
                    .then(|| self.in_usual_case(tokens[0].word()));
                match word.filter(|word| {
                    label.is_none() && (pieces.len() == 2 || takes.modifiers.contains(&word.text))
                }) {
                    Some(word) => label = Some((word.text, word.span)),
                    None => items.push(Item { label: label.take(), ..self.item(tokens, place, true) }),
                }
            }
        }
        items
    }

    fn tokens(&self, nodes: &[Node], depth: usize) -> Box<[Token]> {
        let token = |&node: &Node| {
            let kind = match node.kind() {
                "word" => TokenKind::Word,
                "number" => TokenKind::Number,
                "string" => TokenKind::String,
                "operator" => TokenKind::Operator,
                _ => TokenKind::Group,
            };
            let word = self.in_usual_case(first_token(node));
            let is_opened = kind == TokenKind::Group && depth < DEEPEST_TOKEN;
            Token {
                kind,
                span: node.span(),
                may_be_macro: kind == TokenKind::Word && self.may_be_macro(&word, true),
                inside: if is_opened { self.tokens(&tokens_in(node), depth + 1) } else { Box::default() },
                text: word.text,
            }
        };
        nodes.iter().map(token).collect()
    }

    fn item(&mut self, tokens: &[Node], place: &Span, is_expression: bool) -> Item {
        let word = tokens.first().map(|&token| self.in_usual_case(first_token(token)));
        let range =
            tokens.first().zip(tokens.last()).map(|(first, last)| (first.text(), first.start()..last.end()));
        let builder = self.builder.as_mut().filter(|_| is_expression && !tokens.is_empty());
        let expr: Option<Expr> = builder.map(|builder| builder.list_item(tokens));
        let needs_parts = self.builder.is_some() && !expr.as_ref().is_some_and(Expr::is_understood);
        let is_used = |word: &Word| self.builder.as_ref().is_some_and(|it| it.is_used_variable(&word.text));
        let is_used_variable = expr.is_none() && tokens.len() == 1 && word.as_ref().is_some_and(is_used);
        Item {
            is_used_variable,
            parts: if needs_parts { self.tokens(tokens, 0) } else { Box::default() },
            span: range.as_ref().map_or(place.clone(), |(text, range)| text.span(range)),
            last_word: tokens
                .iter()
                .rfind(|it| it.kind() == "word")
                .map(|it| self.in_usual_case(it.word()).text)
                .unwrap_or_default(),
            label: None,
            expr,
            tokens: tokens.iter().map(|token| 1 + token.descendants().count()).sum(),
            is_expanded: range.is_some_and(|(text, mut range)| {
                range.any(|at| text.bytes[at] != b' ' && text.is_expanded(at))
            }),
            may_be_macro: word.as_ref().is_some_and(|word| self.may_be_macro(word, true)),
            word: word.map(|word| word.text).unwrap_or_default(),
        }
    }
}

/// `parallel+do` as `parallel do`, which OpenMP 6.0 takes it for. `None` if the name has no plus sign.
fn without_plus_signs(raw: &DirectiveText) -> Option<Placed> {
    let is_in_name = |byte: &&u8| is_word_byte(**byte) || matches!(byte, b' ' | b'+');
    let name = &raw.text.bytes[..raw.text.bytes.iter().take_while(is_in_name).count()];
    (raw.model == Model::OpenMp && name.contains(&b'+')).then(|| {
        let mut text = raw.text.clone();
        text.bytes[..name.len()].iter_mut().filter(|byte| **byte == b'+').for_each(|byte| *byte = b' ');
        text
    })
}

/// The token itself, or the opening bracket of a group.
fn first_token(node: Node) -> Word {
    let is_group = matches!(node.kind(), "arguments" | "subscript" | "braces");
    if is_group { node.text().word(&(node.start()..node.start() + 1)) } else { node.word() }
}

/// Whether a group ends with its own kind of bracket. A token is closed too.
fn is_closed(node: Node) -> bool {
    let closer: &[u8] = match node.kind() {
        "arguments" => b")",
        "subscript" => b"]",
        "braces" => b"}",
        _ => return true,
    };
    node.child("closer").is_some_and(|found| found.bytes() == closer)
}

/// What is between the brackets of a group.
pub(super) fn tokens_in(group: Node) -> Vec<Node> {
    group.children().filter(|token| token.kind() != "closer").collect()
}

fn between_commas<'s, 'a>(tokens: &'s [Node<'a>]) -> impl Iterator<Item = &'s [Node<'a>]> {
    tokens.split(|token| token.bytes() == b",")
}

/// The colons that belong to no `?`.
fn colons(tokens: &[Node]) -> Vec<usize> {
    let (mut colons, mut open_questions) = (Vec::new(), 0);
    for (at, token) in tokens.iter().enumerate() {
        match token.bytes() {
            b"?" => open_questions += 1,
            b":" if open_questions > 0 => open_questions -= 1,
            b":" => colons.push(at),
            _ => {}
        }
    }
    colons
}

pub(super) fn between_colons<'s, 'a>(tokens: &'s [Node<'a>]) -> Vec<&'s [Node<'a>]> {
    let ends = colons(tokens).into_iter().chain([tokens.len()]);
    ends.scan(0, |start, end| Some(&tokens[std::mem::replace(start, end + 1)..end])).collect()
}

/// The blanks that part clause names which run into each other, as in `NOWAITPRIVATE(I)`.
fn clause_breaks(model: Model, text: &Placed, mut at: usize) -> Vec<Mask> {
    let (lower, mut masks) = (text.bytes.to_ascii_lowercase(), Vec::new());
    while let Some(&byte) = lower.get(at) {
        let known = model
            .clauses()
            .iter()
            .map(|row| row.name)
            .filter(|name| lower[at..].starts_with(name.as_bytes()));
        at += match known.map(str::len).max() {
            Some(length) => length,
            None if byte == b'(' => 1 + crate::fortran::roles::closing_bracket(&lower[at + 1..]),
            None if is_word_byte(byte) => break,
            None => 1,
        };
        masks.push(Mask::insertion(at, " "));
    }
    masks
}

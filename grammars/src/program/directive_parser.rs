//! Parses a directive's tokens by the forms in the tables. It always yields a directive.

use super::builder::Builder;
use super::token::{DirectiveTokens, Kind, Token, pair_brackets, span_of, split, top_level};
use super::{Arguments, Clause, Directive, Expr, ExprKind, Item, Misspelling, Name, directive_name};
use crate::tables::{Items, Layout, Presence, Takes, clauses_of};
use crate::{Form, Language, Model, Span};

impl Builder<'_> {
    pub(super) fn directive(&mut self, raw: &DirectiveTokens) -> Directive {
        self.is_in_directive = true;
        let mut directive = self.directive_of(raw, &raw.tokens);
        let has_unknown_word = |it: &Directive| {
            it.misspelling.is_some() || it.clauses.iter().any(|clause| clause.spec.is_none())
        };
        if matches!(self.language, Language::Fortran(Form::Fixed { .. })) && has_unknown_word(&directive) {
            let squeezed = self.directive_of(raw, &without_blanks(raw.model, self.language, &raw.tokens));
            if !has_unknown_word(&squeezed) {
                directive = squeezed;
            }
        }
        self.is_in_directive = false;
        if directive.is("threadprivate") || directive.is("groupprivate") {
            for (id, _) in directive.arguments.iter().flat_map(|it| &it.items).flat_map(Item::variables) {
                self.symbol(id).is_thread_private = true;
            }
        }
        directive
    }

    fn directive_of(&mut self, raw: &DirectiveTokens, tokens: &[Token]) -> Directive {
        let name = directive_name::read(raw.model, self.language, tokens);
        let (name_tokens, rest) = cut(tokens, name.length);
        let name_span = span_of(&name_tokens).or(span_of(&rest)).unwrap_or(raw.start.clone());
        let misspelling = name.is_misspelt.then(|| Misspelling {
            written: name_tokens.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join(" "),
            may_be_macro: name_tokens.iter().any(|it| self.context.may_be_macro(it, !name.leaves.is_empty())),
        });
        let mut directive = Directive {
            model: raw.model,
            span: raw.start.start..tokens.last().map_or(0, |it| it.span.end).max(raw.start.end),
            name_span,
            leaves: name.leaves,
            misspelling,
            is_end: name.is_end,
            has_underscores: name.has_underscores,
            arguments: None,
            clauses: Vec::new(),
            stray: None,
            cut_off_by: raw.cut_off_by.clone(),
            is_expanded: raw.is_expanded || name_tokens.iter().any(|token| token.is_expanded),
        };
        let Some(leaf) = directive.leaves.last() else { return directive };
        let mut at = 0;
        directive.arguments = self.arguments(&rest, &mut at, leaf.takes, false);
        while let Some(token) = rest.get(at) {
            at += 1;
            match token.kind {
                Kind::Word => {
                    let clause = self.clause(&directive, token, &rest, &mut at);
                    directive.clauses.push(clause);
                }
                _ if token.text == "," => {}
                _ => {
                    directive.stray.get_or_insert(token.span.clone());
                    at += token.reach as usize;
                }
            }
        }
        directive
    }

    fn clause(&mut self, directive: &Directive, word: &Token, tokens: &[Token], at: &mut usize) -> Clause {
        let spec = directive.model.clause(&word.text, &directive.leaves);
        // Since OpenMP 6.0 any clause, and not only `if`, may name the part of the construct that it is for.
        let starts_with_leaf = matches!(tokens.get(*at + 1..*at + 3), Some([leaf, colon]) if colon.text == ":" && directive.has(&leaf.text));
        let names_leaf = directive.model == Model::OpenMp
            && (word.text == "if"
                || starts_with_leaf && spec.is_some_and(|it| it.takes.modifiers.since("*").is_none()));
        let arguments = self.arguments(tokens, at, spec.map_or(Takes::FREE, |spec| spec.takes), names_leaf);
        let is_near_known = || {
            directive_name::nearest(&word.text, clauses_of(&directive.leaves).map(|it| it.0)).is_some()
                || directive.model.other().clause(&word.text, &[]).is_some()
        };
        Clause {
            name: spec.and_then(|spec| spec.stands_for).map_or(word.text.clone(), Name::const_new),
            spec,
            name_span: word.span.clone(),
            span: word.span.start..arguments.as_ref().map_or(0, |it| it.span.end).max(word.span.end),
            arguments,
            is_expanded: word.is_expanded,
            may_be_macro: spec.is_none() && self.context.may_be_macro(word, is_near_known()),
        }
    }

    /// Reads the brackets at `at`, if there are any. `names_leaf` admits a directive's name as a modifier.
    fn arguments(
        &mut self,
        tokens: &[Token],
        at: &mut usize,
        takes: Takes,
        names_leaf: bool,
    ) -> Option<Arguments> {
        let open = tokens.get(*at).filter(|token| token.text == "(")?;
        let close = if open.reach > 0 { *at + open.reach as usize } else { tokens.len() };
        let inside = &tokens[*at + 1..close];
        let span = span_of(&tokens[*at..tokens.len().min(close + 1)])?;
        *at = close + 1;
        let is_loose = |at: usize| {
            matches!(inside[at].text.as_str(), ")" | "]" | "}")
                && !inside[..at].iter().enumerate().any(|(from, it)| from + it.reach as usize == at)
                || inside[at].opens() && inside[at].reach == 0
        };
        let has_brackets = inside.len() < 2000 && inside.iter().any(|it| it.opens() || it.text == "]");
        let is_balanced = open.reach > 0 && !(has_brackets && (0..inside.len()).any(is_loose));
        let mut arguments = Arguments { span, is_balanced, ..Arguments::default() };
        if !is_balanced || inside.is_empty() {
            return Some(arguments);
        }
        let place = open.span.clone();
        if takes.items == Items::Free || takes.presence == Presence::Never {
            arguments.items = split(inside, ",").map(|item| self.item(item, &place, false)).collect();
        } else if takes.layout == Layout::Labels {
            arguments.items = self.labelled_items(inside, takes, &place);
        } else {
            self.modified_items(inside, takes, names_leaf, &mut arguments);
        }
        Some(arguments)
    }

    fn modified_items(
        &mut self,
        inside: &[Token],
        takes: Takes,
        names_leaf: bool,
        arguments: &mut Arguments,
    ) {
        let colons = colons(inside);
        let takes_colon = names_leaf || !takes.modifiers.is_empty();
        arguments.extra_colon = colons.get(usize::from(takes_colon)).map(|&at| inside[at].span.clone());
        let (modifiers, items) = match colons.first().filter(|_| takes_colon) {
            Some(&at) if takes.layout == Layout::After && !names_leaf => {
                (Some(&inside[at + 1..]), &inside[..at])
            }
            Some(&at) => (Some(&inside[..at]), &inside[at + 1..]),
            None => (None, inside),
        };
        let place = arguments.span.clone();
        for part in modifiers.into_iter().flat_map(|all| split(all, ",")) {
            // Commas between keywords are optional.
            let are_keywords = !names_leaf && !takes.modifiers.contains("*") && !part.is_empty();
            let starts: Vec<usize> = top_level(part)
                .filter(|&at| at == 0 || are_keywords && part[at].kind == Kind::Word)
                .collect();
            for (index, &start) in starts.iter().enumerate() {
                let tokens = &part[start..starts.get(index + 1).copied().unwrap_or(part.len())];
                let mut item = self.item(tokens, &place, false);
                if names_leaf {
                    item.word = tokens.iter().flat_map(|it| it.text.split('_')).collect();
                }
                arguments.modifiers.push(item);
            }
            arguments.modifiers.extend(part.is_empty().then(|| self.item(part, &place, false)));
        }
        for (index, tokens) in split(items, ",").enumerate() {
            let is_keyword = index == 0 && matches!(takes.items, Items::Keyword(_));
            arguments.items.push(self.item(tokens, &place, !is_keyword));
        }
    }

    /// `wait(devnum: 1 : queues: 2, 3)` and `gang(num: 4, static: *)`.
    fn labelled_items(&mut self, inside: &[Token], takes: Takes, place: &Span) -> Vec<Item> {
        let mut items = Vec::new();
        for part in split(inside, ",") {
            let (mut start, mut label) = (0, None);
            let cuts = colons(part);
            for &end in cuts.iter().chain([&part.len()]) {
                match &part[std::mem::replace(&mut start, end + 1)..end] {
                    [word]
                        if end < part.len()
                            && label.is_none()
                            && (cuts.len() == 1 || takes.modifiers.contains(&word.text)) =>
                    {
                        label = Some((word.text.clone(), word.span.clone()));
                    }
                    tokens => items.push(Item { label: label.take(), ..self.item(tokens, place, true) }),
                }
            }
        }
        items
    }

    fn item(&mut self, tokens: &[Token], place: &Span, is_expression: bool) -> Item {
        let span = span_of(tokens).unwrap_or(place.clone());
        let expr = match tokens {
            _ if !is_expression => None,
            [] => None,
            [open, block, close] if self.language.is_fortran() && open.text == "/" && close.text == "/" => {
                let member = |id| Expr { kind: ExprKind::Name(id), span: span.clone() };
                let members: Vec<_> = self.common_members(&block.text).into_iter().map(member).collect();
                let kind =
                    if members.is_empty() { ExprKind::Unknown(members) } else { ExprKind::List(members) };
                Some(Expr { kind, span: span.clone() })
            }
            _ => Some(self.cursor(&[]).argument(tokens)),
        };
        Item {
            span,
            word: tokens.first().map(|token| token.text.clone()).unwrap_or_default(),
            label: None,
            expr,
            tokens: tokens.len(),
            is_expanded: tokens.iter().any(|token| token.is_expanded),
            may_be_macro: tokens.first().is_some_and(|word| self.context.may_be_macro(word, true)),
        }
    }
}

/// The colons outside brackets that belong to no `?`.
fn colons(tokens: &[Token]) -> Vec<usize> {
    let mut questions = 0usize;
    let is_free = |&at: &usize| {
        questions += usize::from(tokens[at].text == "?");
        tokens[at].text == ":" && questions.checked_sub(1).map(|fewer| questions = fewer).is_none()
    };
    top_level(tokens).filter(is_free).collect()
}

/// Splits tokens after so many bytes of their text, which in fixed form may be inside a word.
fn cut(tokens: &[Token], mut length: usize) -> (Vec<Token>, Vec<Token>) {
    let (mut before, mut after) = (Vec::new(), Vec::with_capacity(tokens.len()));
    for token in tokens {
        if length == 0 {
            after.push(token.clone());
        } else if length >= token.text.len() {
            length -= token.text.len();
            before.push(token.clone());
        } else {
            let middle = (token.span.start + length).min(token.span.end);
            let (head, tail) = token.text.split_at(std::mem::take(&mut length));
            before.push(Token { text: head.into(), span: token.span.start..middle, ..token.clone() });
            after.push(Token { text: tail.into(), span: middle..token.span.end, ..token.clone() });
        }
    }
    (before, after)
}

/// The tokens as fixed form reads them: words that only blanks part are joined, and then cut into clause names.
fn without_blanks(model: Model, language: Language, tokens: &[Token]) -> Vec<Token> {
    let mut joined: Vec<Token> = Vec::new();
    for token in tokens {
        match joined.last_mut() {
            Some(last) if last.kind == Kind::Word && matches!(token.kind, Kind::Word | Kind::Number) => {
                last.text.push_str(&token.text);
                last.span.end = token.span.end;
            }
            _ => joined.push(Token { reach: 0, ..token.clone() }),
        }
    }
    pair_brackets(&mut joined);
    let (mut output, rest) = cut(&joined, directive_name::read(model, language, &joined).length);
    for at in top_level(&rest) {
        let mut group = rest[at..=at + rest[at].reach as usize].to_vec();
        while let [word] = &group[..]
            && let Some(length) = (model.clauses().iter().map(|row| row.name))
                .filter(|name| word.text.starts_with(name))
                .map(str::len)
                .max()
        {
            let (clause, others) = cut(&group, length);
            output.extend(clause);
            group = others;
        }
        output.extend(group);
    }
    output
}

//! The tokens of one configuration, with directives in all their spellings made into single tokens.

use std::collections::HashSet;

use super::lexer::{Lexeme, Lexer};
use crate::preprocessor::{Command, Configuration, Expander, Macros, unescape};
use crate::{Directive, Language, Model, Source, Span, leading_word, lossy, split_arguments};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Literal,
    Punctuation(u8),
    If,
    Else,
    /// `for`, `while` or `switch`.
    Control,
    Do,
    Try,
    Catch,
    Include,
    /// An index into [`Stream::directives`].
    Directive(usize),
}

#[derive(Debug)]
pub(super) struct Token {
    pub(super) kind: Kind,
    /// All the tokens that one macro call or attribute gives have its whole span.
    pub(super) span: Span,
    pub(super) from_macro: bool,
    /// For a bracket, the index of the other one, or 0 if there is none.
    pub(super) partner: usize,
}

#[derive(Default)]
pub(super) struct Stream {
    pub(super) tokens: Vec<Token>,
    /// Each with the condition under which a macro expands to it.
    pub(super) directives: Vec<(Directive, Option<String>)>,
}

/// How far ahead the end of a macro call or an attribute is looked for.
const LONGEST_CALL: usize = 2000;

struct Reader<'a> {
    stream: Stream,
    language: Language,
    macros: &'a Macros<'a>,
    configuration: &'a Configuration<'a>,
    /// Where in the file the text is used, if it is not the file's own.
    used_at: Option<usize>,
}

/// The macro call that some text is the expansion of.
struct Call<'a> {
    span: &'a Span,
    condition: Option<String>,
}

impl Stream {
    pub(super) fn read(source: &Source, macros: &Macros, configuration: &Configuration) -> Stream {
        let lexemes: Vec<_> =
            Lexer::new(source.text()).filter(|(_, span)| configuration.is_active(span.start)).collect();
        let mut reader = Reader {
            stream: Stream::default(),
            language: source.dialect().language,
            macros,
            configuration,
            used_at: None,
        };
        reader.read(source.text(), &lexemes, None);
        reader.stream.pair_brackets();
        reader.stream
    }

    /// The tokens of a macro's replacement text, for a call at `offset`.
    pub(super) fn of_macro(
        text: &[u8],
        language: Language,
        macros: &Macros,
        configuration: &Configuration,
        offset: usize,
    ) -> Stream {
        let mut reader =
            Reader { stream: Stream::default(), language, macros, configuration, used_at: Some(offset) };
        reader.read(text, &Lexer::new(text).collect::<Vec<_>>(), None);
        reader.stream.pair_brackets();
        reader.stream
    }

    /// The offsets of the directives that stand between round brackets.
    pub(super) fn directives_in_round_brackets(&self) -> HashSet<usize> {
        let mut closed_at = 0;
        let mut offsets = HashSet::new();
        for (at, token) in self.tokens.iter().enumerate() {
            match token.kind {
                Kind::Punctuation(b'(') if !token.from_macro => closed_at = closed_at.max(token.partner),
                Kind::Directive(_) if at < closed_at => _ = offsets.insert(token.span.start),
                _ => {}
            }
        }
        offsets
    }

    pub(super) fn kind(&self, at: usize) -> Option<Kind> {
        self.tokens.get(at).map(|token| token.kind)
    }

    /// Whether the brace at `at` opens statements, as opposed to a class, a namespace or an initializer.
    pub(super) fn opens_code(&self, text: &[u8], at: usize) -> bool {
        let Some(before) = self.tokens[..at].last() else { return false };
        match before.kind {
            Kind::Punctuation(b')') | Kind::Else | Kind::Do | Kind::Try => true,
            Kind::Word => {
                matches!(&text[before.span.clone()], b"const" | b"noexcept" | b"override" | b"mutable")
            }
            _ => false,
        }
    }

    fn pair_brackets(&mut self) {
        let mut open: [Vec<usize>; 3] = Default::default();
        for at in 0..self.tokens.len() {
            let Kind::Punctuation(byte) = self.tokens[at].kind else { continue };
            let Some(which) = b"([{)]}".iter().position(|&bracket| bracket == byte) else { continue };
            if which < 3 {
                open[which].push(at);
            } else if let Some(opener) = open[which - 3].pop() {
                self.tokens[opener].partner = at;
                self.tokens[at].partner = opener;
            }
        }
    }
}

impl<'a> Reader<'a> {
    fn expander(&self, offset: usize) -> Expander<'a> {
        Expander::new(self.macros, self.configuration, self.used_at.unwrap_or(offset))
    }

    fn read(&mut self, text: &[u8], mut lexemes: &[(Lexeme, Span)], call: Option<&Call>) {
        while let Some((lexeme, span)) = lexemes.first() {
            let spelling = &text[span.clone()];
            let several = match (lexeme, spelling) {
                (Lexeme::Word, b"_Pragma") => self.pragma_operator(text, lexemes, call),
                (Lexeme::Word, _) => call.is_none().then(|| self.macro_call(text, lexemes)).flatten(),
                (Lexeme::Punctuation, b"[") => self.attribute(text, lexemes, call),
                _ => None,
            };
            lexemes = &lexemes[several.unwrap_or(1)..];
            match lexeme {
                _ if several.is_some() => {}
                Lexeme::Command(cleaned) => match Command::parse(cleaned) {
                    Command::Pragma(pragma) => self.pragma(&pragma, span, call),
                    Command::Include => self.push(Kind::Include, span, call),
                    _ => {}
                },
                Lexeme::Word => self.push(keyword(spelling), span, call),
                Lexeme::Literal => self.push(Kind::Literal, span, call),
                Lexeme::Punctuation => {
                    let byte = match spelling {
                        b"<%" => b'{',
                        b"%>" => b'}',
                        _ => spelling[0],
                    };
                    self.push(Kind::Punctuation(byte), span, call);
                }
            }
        }
    }

    fn push(&mut self, kind: Kind, span: &Span, call: Option<&Call>) {
        let span = call.map_or(span, |call| call.span).clone();
        self.stream.tokens.push(Token { kind, span, from_macro: call.is_some(), partner: 0 });
    }

    fn pragma(&mut self, text: &[u8], span: &Span, call: Option<&Call>) {
        let word = leading_word(text);
        let Some(model) = Model::from_sentinel(word).filter(|&model| self.configuration.enables(model))
        else {
            return;
        };
        let span = call.map_or(span, |call| call.span);
        let mut directive = Directive::parse(model, &text[word.len()..], self.language, span.clone());
        if directive.class().is_none() {
            let expanded = self.expander(span.start).expand(&text[word.len()..]);
            directive = Directive::parse(model, &expanded, self.language, span.clone());
        }
        self.push(Kind::Directive(self.stream.directives.len()), span, call);
        self.stream.directives.push((directive, call.and_then(|call| call.condition.clone())));
    }

    /// Each of these three returns how many lexemes it took.
    fn pragma_operator(
        &mut self,
        text: &[u8],
        lexemes: &[(Lexeme, Span)],
        call: Option<&Call>,
    ) -> Option<usize> {
        let length = 1 + bracketed_length(text, &lexemes[1..], b'(', b')')?;
        let span = lexemes[0].1.start..lexemes[length - 1].1.end;
        let operand = &text[lexemes[1].1.end..span.end - 1];
        let expanded = self.expander(call.map_or(span.start, |it| it.span.start)).expand(operand);
        if let [b'"', literal @ .., b'"'] = expanded.trim_ascii() {
            self.pragma(unescape(literal).trim_ascii(), &span, call);
        }
        Some(length)
    }

    fn macro_call(&mut self, text: &[u8], lexemes: &[(Lexeme, Span)]) -> Option<usize> {
        let name = &text[lexemes[0].1.clone()];
        if !self.macros.may_make_directive(name) && !self.macros.may_make_statement(name) {
            return None;
        }
        let expander = self.expander(lexemes[0].1.start);
        let takes_arguments = expander.expand(name) == name;
        let length = 1 + if takes_arguments { bracketed_length(text, &lexemes[1..], b'(', b')')? } else { 0 };
        let span = lexemes[0].1.start..lexemes[length - 1].1.end;
        let expansion = expander.expand(&joined(text, &lexemes[..length]));
        let expanded: Vec<_> = Lexer::inside_line(&expansion).collect();
        self.read(&expansion, &expanded, Some(&Call { span: &span, condition: expander.condition() }));
        Some(length)
    }

    fn attribute(&mut self, text: &[u8], lexemes: &[(Lexeme, Span)], call: Option<&Call>) -> Option<usize> {
        let (length, directives) = attribute_directives(text, lexemes)?;
        let span = lexemes[0].1.start..lexemes[length - 1].1.end;
        directives
            .iter()
            .for_each(|directive| self.pragma(format!("omp {directive}").as_bytes(), &span, call));
        Some(length)
    }
}

fn keyword(word: &[u8]) -> Kind {
    match word {
        b"if" => Kind::If,
        b"else" => Kind::Else,
        b"for" | b"while" | b"switch" => Kind::Control,
        b"do" => Kind::Do,
        b"try" => Kind::Try,
        b"catch" => Kind::Catch,
        _ => Kind::Word,
    }
}

/// How many lexemes there are from an opening bracket to its partner, if no preprocessor line is among them.
pub(crate) fn bracketed_length(
    text: &[u8],
    lexemes: &[(Lexeme, Span)],
    open: u8,
    close: u8,
) -> Option<usize> {
    let mut depth = 0;
    let before_commands =
        lexemes.iter().take(LONGEST_CALL).take_while(|(it, _)| !matches!(it, Lexeme::Command(_)));
    for (at, (_, span)) in before_commands.enumerate() {
        depth += i32::from(text[span.start] == open) - i32::from(text[span.start] == close);
        if depth <= 0 {
            return (at > 0).then_some(at + 1);
        }
    }
    None
}

/// The text of some lexemes, with one blank wherever they do not touch.
pub(crate) fn joined(text: &[u8], lexemes: &[(Lexeme, Span)]) -> Vec<u8> {
    let mut output = Vec::new();
    for (at, (_, span)) in lexemes.iter().enumerate() {
        output.extend((at > 0 && lexemes[at - 1].1.end < span.start).then_some(b' '));
        output.extend(&text[span.clone()]);
    }
    output
}

/// How many lexemes the `[[...]]` at the start of `lexemes` has, and the text of the directives in it.
pub(crate) fn attribute_directives(text: &[u8], lexemes: &[(Lexeme, Span)]) -> Option<(usize, Vec<String>)> {
    lexemes.get(1).filter(|(_, span)| &text[span.clone()] == b"[")?;
    let length = bracketed_length(text, lexemes, b'[', b']').filter(|&length| length >= 4)?;
    let inside = lossy(&joined(text, &lexemes[2..length - 2]));
    let mut directives = Vec::new();
    match inside.strip_prefix("using omp").and_then(|rest| rest.trim_start().strip_prefix(':')) {
        Some(list) => collect_directives(list, true, &mut directives),
        None => collect_directives(&inside, false, &mut directives),
    }
    Some((length, directives))
}

/// Collects the text of each `omp::directive(...)` in a list of attributes, through `omp::sequence(...)`.
fn collect_directives(list: &str, in_namespace: bool, directives: &mut Vec<String>) {
    for attribute in split_arguments(list, ',') {
        let Some((name, rest)) = attribute.split_once('(') else { continue };
        let argument = rest.trim_end().strip_suffix(')').unwrap_or(rest);
        match (name.replace(' ', "").as_str(), in_namespace) {
            ("omp::directive", _) | ("directive", true) => directives.push(argument.to_owned()),
            ("omp::sequence", _) | ("sequence", true) => collect_directives(argument, true, directives),
            _ => {}
        }
    }
}

//! The text of one configuration, with macros expanded, and with comments and directives taken out.

use super::lexer::{Lexeme, Lexer};
use crate::preprocessor::{Expander, Preprocessor, unescape};
use crate::text::{DirectiveText, Place, Placed};
use crate::{Model, Span, leading_word, lossy, split_arguments};

/// How far ahead the end of a macro call or an attribute is looked for.
const LONGEST_CALL: usize = 2000;

/// What stands in the text for a directive or an include. Tokens are otherwise parted by blanks alone.
pub(crate) const MARKER: u8 = b'\n';

#[derive(Default)]
pub(crate) struct Code {
    pub(crate) text: Placed,
    pub(crate) markers: Vec<Marker>,
    pub(crate) directives: Vec<DirectiveText>,
}

#[derive(Clone, Copy)]
pub(crate) struct Marker {
    pub(crate) at: usize,
    /// An index into [`Code::directives`], or `None` for an include.
    pub(crate) directive: Option<usize>,
}

struct Reader<'a> {
    preprocessor: Preprocessor<'a>,
    code: Code,
    /// The text of the directive being read.
    directive: Option<Placed>,
    /// Where in the file the text is used, if it is not the file's own.
    used_at: Option<usize>,
}

/// Where some text stands in the file.
#[derive(Clone, Copy)]
enum Origin<'a> {
    /// It is the file's own, from this offset.
    File(usize),
    /// It is made by the macro call, `_Pragma` or attribute at `span`, under an `#if` condition.
    Made { span: &'a Span, condition: Option<&'a str>, is_expanded: bool },
}

impl<'a> Origin<'a> {
    fn place(self, span: Span) -> Span {
        match self {
            Origin::File(offset) => offset + span.start..offset + span.end,
            Origin::Made { span, .. } => span.clone(),
        }
    }

    fn condition(self) -> Option<&'a str> {
        if let Origin::Made { condition, .. } = self { condition } else { None }
    }

    /// The origin of a directive that stands in quotes or in an attribute at `span`.
    fn quoted(self, span: &'a Span) -> Origin<'a> {
        Origin::Made { span, condition: self.condition(), is_expanded: false }
    }
}

impl Code {
    pub(crate) fn of_file(text: &[u8], preprocessor: Preprocessor) -> Code {
        let is_active = |(_, span): &(Lexeme, Span)| preprocessor.configuration.is_active(span.start);
        let lexemes: Vec<_> = Lexer::new(text).filter(is_active).collect();
        let mut reader = Reader { preprocessor, code: Code::default(), directive: None, used_at: None };
        reader.read(text, &lexemes, Origin::File(0));
        reader.code
    }

    /// A macro's replacement text, for a call at `offset`.
    pub(crate) fn of_macro(text: &[u8], preprocessor: Preprocessor, offset: usize) -> Code {
        let mut reader =
            Reader { preprocessor, code: Code::default(), directive: None, used_at: Some(offset) };
        reader.read_text(text, Origin::File(0));
        reader.code
    }

    pub(crate) fn markers_in(&self, range: &Span) -> &[Marker] {
        let before = |end: usize| self.markers.partition_point(|marker| marker.at < end);
        &self.markers[before(range.start)..before(range.end)]
    }

    pub(crate) fn has_directive_in(&self, range: &Span) -> bool {
        self.markers_in(range).iter().any(|marker| marker.directive.is_some())
    }

    /// Whether a `[` starts an argument, as a lambda's does in `each(n, [=](int i) {...})`.
    pub(crate) fn may_pass_lambda_in(&self, range: &Span) -> bool {
        let mut before_brackets = self.text.bytes[range.clone()].split_inclusive(|&byte| byte == b'[');
        let starts_argument = |before: &[u8]| matches!(before.trim_ascii_end().last(), Some(b'(' | b','));
        before_brackets.any(|piece| piece.strip_suffix(b"[").is_some_and(starts_argument))
    }
}

impl<'a> Reader<'a> {
    fn expander(&self, offset: usize) -> Expander<'a> {
        self.preprocessor.at(self.used_at.unwrap_or(offset))
    }

    fn output(&mut self) -> &mut Placed {
        self.directive.as_mut().unwrap_or(&mut self.code.text)
    }

    fn read_text(&mut self, text: &[u8], origin: Origin) {
        self.read(text, &Lexer::inside_line(text).collect::<Vec<_>>(), origin);
    }

    fn read(&mut self, text: &[u8], mut lexemes: &[(Lexeme, Span)], origin: Origin) {
        let is_code = self.directive.is_none();
        let mut touching_at = None;
        while let Some((lexeme, span)) = lexemes.first() {
            let taken = match (lexeme, &text[span.clone()]) {
                (Lexeme::Command(cleaned), line) => {
                    if is_code {
                        self.command(cleaned, line, origin.place(span.clone()));
                    }
                    Some(1)
                }
                (Lexeme::Word, b"_Pragma") if is_code => self.pragma_operator(text, lexemes, origin),
                (Lexeme::Word, _) if !matches!(origin, Origin::Made { is_expanded: true, .. }) => {
                    self.macro_call(text, lexemes, origin)
                }
                (Lexeme::Punctuation, b"[") if is_code => self.attribute(text, lexemes, origin),
                _ => None,
            };
            if taken.is_none() {
                self.push(
                    lexeme,
                    &text[span.clone()],
                    origin.place(span.clone()),
                    origin,
                    touching_at == Some(span.start),
                );
            }
            touching_at = taken.is_none().then_some(span.end);
            lexemes = &lexemes[taken.unwrap_or(1)..];
        }
    }

    fn push(&mut self, lexeme: &Lexeme, spelling: &[u8], span: Span, origin: Origin, touches_previous: bool) {
        let is_code = self.directive.is_none();
        let is_quoted = *lexeme == Lexeme::Literal && !spelling[0].is_ascii_digit();
        // With no text left in quotes, every bracket in the code is a real one.
        let plain: &[u8] = match spelling {
            b"<%" => b"{",
            b"%>" => b"}",
            [b'\'', ..] if is_code => b"'c'",
            _ if is_quoted && is_code => b"\"\"",
            _ => spelling,
        };
        let output = self.output();
        if !touches_previous {
            output.separate(b' ');
        }
        match origin {
            Origin::File(_) if plain.len() == spelling.len() => output.copy(plain, span.start),
            Origin::File(_) => {
                output.extend(&plain[..plain.len() - 1], Place::at(span.start));
                output.push(plain[plain.len() - 1], Place::at(span.end - 1));
            }
            Origin::Made { .. } => {
                let place = output.call(span);
                output.extend(plain, place);
            }
        }
    }

    fn mark(&mut self, span: Span, directive: Option<usize>) {
        self.code.markers.push(Marker { at: self.code.text.len(), directive });
        let place = self.code.text.call(span);
        self.code.text.push(MARKER, place);
    }

    fn command(&mut self, cleaned: &[u8], line: &[u8], span: Span) {
        match leading_word(cleaned.trim_ascii_start()) {
            b"pragma" => {
                let keyword = Lexer::inside_line(line).find(|(lexeme, _)| *lexeme == Lexeme::Word);
                let from = keyword.map_or(0, |(_, keyword)| keyword.end);
                self.pragma(&line[from..], &span, Origin::File(span.start + from));
            }
            b"include" | b"include_next" => self.mark(span, None),
            _ => {}
        }
    }

    /// `text` starts with the sentinel, if it is a directive.
    fn pragma(&mut self, text: &[u8], whole: &Span, origin: Origin) {
        let lexemes: Vec<_> = Lexer::inside_line(text).collect();
        let Some(((_, sentinel), rest)) = lexemes.split_first() else { return };
        let model = Model::from_sentinel(&text[sentinel.clone()]);
        let Some(model) = model.filter(|&model| self.preprocessor.configuration.enables(model)) else {
            return;
        };
        self.directive = Some(Placed::default());
        self.read(text, rest, origin);
        self.mark(whole.clone(), Some(self.code.directives.len()));
        self.code.directives.push(DirectiveText {
            model,
            text: self.directive.take().unwrap_or_default(),
            sentinel: whole.start..origin.place(sentinel.clone()).end,
            whole: whole.clone(),
            is_expanded: matches!(origin, Origin::Made { .. }),
            cut_off_by: None,
            condition: origin.condition().map(str::to_owned),
        });
    }

    /// Each of these three returns how many lexemes it took.
    fn pragma_operator(&mut self, text: &[u8], lexemes: &[(Lexeme, Span)], origin: Origin) -> Option<usize> {
        let length = 1 + bracketed_length(text, &lexemes[1..], b'(', b')')?;
        let span = origin.place(lexemes[0].1.start..lexemes[length - 1].1.end);
        let operand = &text[lexemes[1].1.end..lexemes[length - 1].1.start];
        match self.expander(span.start).expand(operand).trim_ascii() {
            [b'"', literal @ .., b'"'] => self.pragma(&unescape(literal), &span, origin.quoted(&span)),
            _ => self.mark(span, None),
        }
        Some(length)
    }

    fn macro_call(&mut self, text: &[u8], lexemes: &[(Lexeme, Span)], origin: Origin) -> Option<usize> {
        let name = &text[lexemes[0].1.clone()];
        let is_directive_name = self.directive.as_ref().is_some_and(|so_far| so_far.bytes.is_empty());
        let is_wanted = self.preprocessor.expands(name) || is_directive_name;
        let expander = is_wanted.then(|| self.expander(origin.place(lexemes[0].1.clone()).start))?;
        let length = match expander.takes_arguments(name)? {
            true => 1 + bracketed_length(text, &lexemes[1..], b'(', b')')?,
            false => 1,
        };
        let expansion = expander.expand(&joined(text, &lexemes[..length]));
        let span = &origin.place(lexemes[0].1.start..lexemes[length - 1].1.end);
        let condition = expander.condition();
        self.read_text(&expansion, Origin::Made { span, condition: condition.as_deref(), is_expanded: true });
        Some(length)
    }

    fn attribute(&mut self, text: &[u8], lexemes: &[(Lexeme, Span)], origin: Origin) -> Option<usize> {
        let (length, directives) = attribute_directives(text, lexemes)?;
        let span = origin.place(lexemes[0].1.start..lexemes[length - 1].1.end);
        for directive in directives {
            self.pragma(format!("omp {directive}").as_bytes(), &span, origin.quoted(&span));
        }
        Some(length)
    }
}

/// How many lexemes there are from an opening bracket to its partner, if no preprocessor line is among them.
fn bracketed_length(text: &[u8], lexemes: &[(Lexeme, Span)], open: u8, close: u8) -> Option<usize> {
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
fn joined(text: &[u8], lexemes: &[(Lexeme, Span)]) -> Vec<u8> {
    let mut output = Vec::new();
    for (at, (_, span)) in lexemes.iter().enumerate() {
        output.extend((at > 0 && lexemes[at - 1].1.end < span.start).then_some(b' '));
        output.extend(&text[span.clone()]);
    }
    output
}

/// How many lexemes the `[[...]]` at the start of `lexemes` has, and the text of the directives in it.
fn attribute_directives(text: &[u8], lexemes: &[(Lexeme, Span)]) -> Option<(usize, Vec<String>)> {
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

//! A file as a flat list of statements, each with the part that it plays in the nesting.

use bstr::ByteSlice;

use super::tokens::Text;
use crate::fortran::classify::{Classifier, Kind, closing_bracket, outside_brackets};
use crate::fortran::joining::{Code, DirectiveLines, Joined, Joiner, Placed};
use crate::preprocessor::Configuration;
use crate::program::Name;
use crate::program::readings::Context;
use crate::program::token::DirectiveTokens;
use crate::{Form, Model, Span, leading_word};

#[derive(Default)]
pub(super) struct Rows {
    pub(super) rows: Vec<Row>,
    pub(super) directives: Vec<DirectiveTokens>,
    /// The continuation lines that continue nothing: the model, the sentinel, and the foreign directive before.
    pub(super) orphans: Vec<(Model, Span, Option<Span>)>,
    /// The text of all rows, one after another.
    squeezed: Placed,
}

pub(super) struct Row {
    pub(super) role: Role,
    pub(super) span: Span,
    pub(super) label: Option<u32>,
    /// The name of the construct that it opens, or of the unit.
    pub(super) name: Option<Name>,
    text: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Directive(usize),
    Include,
    Assignment,
    /// Any other statement that opens and closes nothing.
    Simple,
    Module,
    Program,
    Procedure,
    Contains,
    EndUnit,
    Interface,
    EndInterface,
    Do,
    EndDo,
    /// `IF (...) THEN`, or the start of a WHERE or a SELECT.
    Choice,
    /// ELSE IF, ELSE, ELSEWHERE, CASE and the like.
    Arm,
    EndChoice,
    /// BLOCK, ASSOCIATE, CRITICAL, CHANGE TEAM and FORALL.
    Block,
    EndBlock,
}

impl Rows {
    pub(super) fn read(context: &Context, form: Form, configuration: &Configuration) -> Rows {
        let (mut file, mut classifier) = (Rows::default(), Classifier::default());
        let joiner = Joiner {
            source: context.source,
            form,
            macros: &context.macros,
            configuration,
            is_detailed: true,
        };
        joiner.join(&mut |joined| match joined {
            Joined::Code(code) => file.add_code(code, &mut classifier),
            Joined::Directive(lines) => file.add_directive(context.source.text(), lines),
            Joined::Include(span) => {
                file.rows.push(Row { role: Role::Include, span, label: None, name: None, text: 0..0 })
            }
        });
        file
    }

    pub(super) fn text(&self, row: &Row) -> Text<'_> {
        Text {
            bytes: &self.squeezed.bytes[row.text.clone()],
            places: &self.squeezed.places[row.text.clone()],
        }
    }

    fn add_code(&mut self, code: &Code, classifier: &mut Classifier) {
        let text = Text::of(&code.squeezed);
        let (mut name, mut skipped, mut role) = (None, 0, Role::Assignment);
        if !is_assignment(text.bytes) {
            let (construct, kind) = classifier.classify(text.bytes);
            skipped = construct.as_ref().map_or(0, |name| name.len() + 1);
            role = role_of(&kind, &text.bytes[skipped..]);
            name = match kind {
                Kind::Program(unit) | Kind::Procedure { name: unit, .. } | Kind::Interface(unit) => {
                    Some(unit)
                }
                _ => construct,
            };
        }
        let start = self.squeezed.bytes.len();
        self.squeezed.bytes.extend_from_slice(&text.bytes[skipped..]);
        self.squeezed.places.extend_from_slice(&text.places[skipped..]);
        let (name, own) = (name.as_deref().map(Name::from_utf8_lossy), start..self.squeezed.bytes.len());
        self.rows.push(Row { role, span: text.span(), label: code.label, name, text: own });
    }

    fn add_directive(&mut self, file: &[u8], lines: DirectiveLines) {
        let trimmed = |span: Span| {
            let line = &file[span.clone()];
            let start = span.end - line.trim_ascii_start().len();
            start..start + line.trim_ascii().len()
        };
        let whole = trimmed(lines.span.clone());
        let start = whole.start..whole.end.min(whole.start + 5);
        if lines.is_orphan {
            let before = match self.rows.last() {
                Some(Row { role: Role::Directive(index), span, .. }) => {
                    Some((&self.directives[*index], span))
                }
                _ => None,
            };
            // A directive that was cut off is reported for that.
            if before.is_none_or(|(directive, _)| directive.cut_off_by.is_none()) {
                let after = before.filter(|(it, _)| it.model != lines.model).map(|(_, span)| span.clone());
                self.orphans.push((lines.model, (start.start + 2).min(start.end)..start.end, after));
            }
            return;
        }
        let tokens = Text::of(&lines.text).tokens();
        let span = start.start..tokens.last().map_or(0, |last| last.span.end).max(start.end);
        self.rows.push(Row {
            role: Role::Directive(self.directives.len()),
            span,
            label: None,
            name: None,
            text: 0..0,
        });
        let is_expanded = !file[start.clone()].contains(&b'$');
        let cut_off_by = lines.cut_off_by.map(trimmed);
        self.directives.push(DirectiveTokens { model: lines.model, start, tokens, is_expanded, cut_off_by });
    }
}

/// Whether the text is a variable, `=` or `=>`, and one expression.
pub(super) fn is_assignment(text: &[u8]) -> bool {
    let mut rest = &text[leading_word(text).len()..];
    loop {
        rest = match rest {
            [b'(', inside @ ..] => &inside[closing_bracket(inside)..],
            [b'[', inside @ ..] => {
                &inside[outside_brackets(inside, b']').map_or(inside.len(), |at| at + 1)..]
            }
            [b'%', member @ ..] => &member[leading_word(member).len()..],
            [b'=', value @ ..] => return !text.starts_with(b"do") || outside_brackets(value, b',').is_none(),
            _ => return false,
        };
    }
}

fn role_of(kind: &Kind, text: &[u8]) -> Role {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with_str(prefix));
    let after_brackets = || text.split_once_str("(").map(|(_, inside)| &inside[closing_bracket(inside)..]);
    match kind {
        Kind::Module => Role::Module,
        Kind::Program(_) => Role::Program,
        Kind::Procedure { .. } => Role::Procedure,
        Kind::Contains => Role::Contains,
        Kind::EndUnit => Role::EndUnit,
        Kind::Interface(_) => Role::Interface,
        Kind::EndInterface => Role::EndInterface,
        Kind::Do { .. } => Role::Do,
        Kind::EndDo => Role::EndDo,
        Kind::Block => Role::Block,
        Kind::EndBlock => Role::EndBlock,
        Kind::Include => Role::Include,
        _ => match text.first() {
            Some(b'i') if starts(&["if("]) && text.ends_with(b")then") => Role::Choice,
            Some(b's') if starts(&["selectcase(", "selecttype(", "selectrank("]) => Role::Choice,
            Some(b'w') if starts(&["where("]) && after_brackets() == Some(b"") => Role::Choice,
            Some(b'f') if starts(&["forall("]) && after_brackets() == Some(b"") => Role::Block,
            Some(b'a' | b'c') if starts(&["associate(", "changeteam("]) || text == b"critical" => Role::Block,
            Some(b'e') if starts(&["endif", "endselect", "endwhere"]) => Role::EndChoice,
            Some(b'e') if starts(&["endforall", "endassociate", "endcritical", "endteam"]) => Role::EndBlock,
            Some(b'e' | b'c' | b't' | b'r')
                if starts(&[
                    "else",
                    "case(",
                    "casedefault",
                    "typeis(",
                    "classis(",
                    "classdefault",
                    "rank(",
                    "rankdefault",
                ]) =>
            {
                Role::Arm
            }
            _ => Role::Simple,
        },
    }
}

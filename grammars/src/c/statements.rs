//! Attaches each directive to the statement after it.

use std::collections::HashMap;

use super::tokens::{Kind, Stream};
use crate::pass::{Found, Gap, Shape};
use crate::{Association, Obstacle};

pub(super) fn attach(text: &[u8], mut stream: Stream) -> Vec<Found> {
    let associations: Vec<_> =
        stream.directives.iter().map(|(directive, _)| directive.association()).collect();
    let mut directives = std::mem::take(&mut stream.directives);
    let mut walker = Walker { text, stream: &stream, associations: &associations, ends: HashMap::new() };
    let mut found = Vec::new();
    let mut positions = Vec::new();
    let mut block_ends = Vec::new();
    // Going backwards, a stack of directives finds the end of its shared statement once.
    for (at, token) in stream.tokens.iter().enumerate().rev() {
        match token.kind {
            Kind::Punctuation(b'}') => block_ends.push(token.span.start),
            Kind::Punctuation(b'{') => drop(block_ends.pop()),
            Kind::Directive(index) => {
                let (directive, condition) = directives.pop().expect("each directive has one token");
                let last = walker.last_token(at, associations[index]);
                walker.ends.insert(at, last);
                let limit =
                    last.map_or(*block_ends.last().unwrap_or(&text.len()), |it| stream.tokens[it].span.end);
                let shape =
                    last.and_then(|last| walker.shape(at, last, associations[index], directive.has("task")));
                if !directive.is_end {
                    let opening = token.span.start;
                    let holds_at_most =
                        positions.len() - last.map_or(0, |last| positions.partition_point(|&it| it > last));
                    positions.push(at);
                    found.push(Found {
                        directive,
                        condition,
                        opening,
                        limit,
                        holds_at_most,
                        shape,
                        in_concurrent_loop: false,
                    });
                }
            }
            _ => {}
        }
    }
    found.reverse();
    found
}

struct Walker<'a> {
    text: &'a [u8],
    stream: &'a Stream,
    associations: &'a [Association],
    /// The last token of the construct at each directive token seen so far.
    ends: HashMap<usize, Result<usize, Obstacle>>,
}

/// A statement whose inner statement is being read.
enum Outer {
    If,
    Do,
}

impl Walker<'_> {
    fn is(&self, at: usize, byte: u8) -> bool {
        self.stream.kind(at) == Some(Kind::Punctuation(byte))
    }

    fn takes_statement(&self, at: usize) -> bool {
        matches!(self.stream.kind(at), Some(Kind::Directive(index))
            if !matches!(self.associations[index], Association::Declaration | Association::Standalone))
    }

    fn last_token(&self, at: usize, association: Association) -> Result<usize, Obstacle> {
        let is_attribute = self.text[self.stream.tokens[at].span.start] == b'[';
        match association {
            Association::Standalone if is_attribute && self.is(at + 1, b';') => Ok(at + 1),
            Association::Declaration | Association::Standalone => Ok(at),
            _ => self.statement(at + 1, association == Association::Loop),
        }
    }

    fn shape(
        &self,
        at: usize,
        last: usize,
        association: Association,
        needs_head: bool,
    ) -> Result<Shape, Obstacle> {
        let tokens = &self.stream.tokens;
        let shares_span_with_next =
            |at: usize| tokens.get(at + 1).is_some_and(|next| next.span == tokens[at].span);
        if at > 0 && shares_span_with_next(at - 1)
            || shares_span_with_next(last)
            || needs_head && shares_span_with_next(at)
        {
            return Err(Obstacle::InsideMacro);
        }
        if !self.is_statement_position(at, association) {
            return Err(Obstacle::NotAStatement);
        }
        let gap = |at: usize| Gap {
            from: tokens[at].span.end,
            to: tokens.get(at + 1).map_or(self.text.len(), |it| it.span.start),
        };
        // Nothing can go inside a macro, so the head of such a construct is its end.
        Ok(Shape::new(gap(if shares_span_with_next(at) { last } else { at }), gap(last), gap(last)))
    }

    /// A stand-alone directive is no statement to a compiler that ignores it, so it cannot be a whole body.
    fn is_statement_position(&self, at: usize, association: Association) -> bool {
        let Some(before) = at.checked_sub(1) else { return true };
        let is_body = match self.stream.tokens[before].kind {
            Kind::Punctuation(b';' | b'{' | b'}' | b':') | Kind::Word | Kind::Include => false,
            Kind::Punctuation(b')') => {
                let keyword =
                    self.stream.tokens[before].partner.checked_sub(1).and_then(|it| self.stream.kind(it));
                matches!(keyword, Some(Kind::If | Kind::Control))
            }
            Kind::Else | Kind::Do => true,
            Kind::Directive(_) => self.takes_statement(before),
            _ => return false,
        };
        !is_body || association != Association::Standalone
    }

    /// The token after the brackets that open at `at`.
    fn past(&self, at: usize, bracket: u8) -> Result<usize, Obstacle> {
        let partner = self.stream.tokens.get(at).filter(|_| self.is(at, bracket)).map(|token| token.partner);
        partner.filter(|&partner| partner > at).map(|partner| partner + 1).ok_or(Obstacle::NoStatement)
    }

    /// The last token of the statement that starts at `at`.
    fn statement(&self, mut at: usize, mut expects_loop: bool) -> Result<usize, Obstacle> {
        let mut outer = Vec::new();
        'statement: loop {
            let mut next = loop {
                at = match self.stream.kind(at).ok_or(Obstacle::NoStatement)? {
                    Kind::Directive(_) if self.takes_statement(at) => break self.ends[&at]? + 1,
                    Kind::Directive(_) => at + 1,
                    Kind::Punctuation(b'{') => break self.past(at, b'{')?,
                    Kind::Try => break self.past_try(at)?,
                    Kind::If => {
                        outer.push(Outer::If);
                        // `if constexpr (...)` has a word before its condition.
                        self.past(at + 1 + usize::from(self.stream.kind(at + 1) == Some(Kind::Word)), b'(')?
                    }
                    Kind::Control => {
                        expects_loop = false;
                        self.past(at + 1, b'(')?
                    }
                    Kind::Do => {
                        outer.push(Outer::Do);
                        at + 1
                    }
                    Kind::Word if self.is(at + 1, b':') && !self.is(at + 2, b':') => at + 2,
                    Kind::Word => match self.past(at + 1, b'(') {
                        // An unknown macro stands for a loop header.
                        Ok(body) if self.is(body, b'{') || expects_loop && !self.is(body, b';') => {
                            expects_loop = false;
                            body
                        }
                        Ok(after) if self.stream.kind(after) == Some(Kind::Word) => {
                            return Err(Obstacle::HiddenEnd);
                        }
                        _ => break self.past_semicolon(at)?,
                    },
                    _ => break self.past_semicolon(at)?,
                };
            };
            while let Some(statement) = outer.pop() {
                match statement {
                    Outer::If if self.stream.kind(next) == Some(Kind::Else) => {
                        at = next + 1;
                        continue 'statement;
                    }
                    Outer::If => {}
                    Outer::Do => next = self.past_semicolon(self.past(next + 1, b'(')?)?,
                }
            }
            return Ok(next - 1);
        }
    }

    fn past_try(&self, at: usize) -> Result<usize, Obstacle> {
        let mut next = self.past(at + 1, b'{')?;
        while self.stream.kind(next) == Some(Kind::Catch) {
            next = self.past(self.past(next + 1, b'(')?, b'{')?;
        }
        Ok(next)
    }

    fn past_semicolon(&self, start: usize) -> Result<usize, Obstacle> {
        let mut at = start;
        loop {
            at = match self.stream.kind(at) {
                Some(Kind::Punctuation(b';')) => return Ok(at + 1),
                Some(Kind::Punctuation(bracket @ (b'(' | b'[' | b'{'))) => self.past(at, bracket)?,
                Some(Kind::Punctuation(b'}')) | None if at == start => return Err(Obstacle::NoStatement),
                Some(Kind::Punctuation(b')' | b']' | b'}')) | None => return Err(Obstacle::HiddenEnd),
                Some(Kind::Punctuation(_) | Kind::Word | Kind::Literal) => at + 1,
                Some(_) => return Err(Obstacle::HiddenEnd),
            };
        }
    }
}

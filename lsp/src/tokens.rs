//! Semantic tokens for the text of directives, which editors otherwise show as one comment or one pragma.

use accinst_grammars::program::{Arguments, Directive, Expr, ExprKind};
use accinst_grammars::{Source, Span};
use tower_lsp::lsp_types::{SemanticToken, SemanticTokenType, SemanticTokensLegend};

use crate::document::Snapshot;

pub(crate) struct Token {
    pub(crate) span: Span,
    kind: Kind,
}

/// In the order of the legend.
#[derive(Clone, Copy)]
enum Kind {
    Sentinel,
    Name,
    Clause,
    Keyword,
    Variable,
    Number,
}

pub(crate) fn legend() -> SemanticTokensLegend {
    use SemanticTokenType as Type;
    let token_types =
        vec![Type::MACRO, Type::KEYWORD, Type::FUNCTION, Type::ENUM_MEMBER, Type::VARIABLE, Type::NUMBER];
    SemanticTokensLegend { token_types, token_modifiers: Vec::new() }
}

pub(crate) fn of(source: &Source, directive: &Directive, tokens: &mut Vec<Token>) {
    if directive.is_expanded {
        return;
    }
    let text = source.text();
    // Clients take no token that spans lines.
    let mut add = |span: &Span, kind| {
        let length = text[span.clone()].iter().take_while(|byte| !b"\r\n&\\".contains(byte)).count();
        tokens.extend((length > 0).then(|| Token { span: span.start..span.start + length, kind }));
    };
    let mut start = directive.span.start;
    for line in text[directive.span.clone()].split_inclusive(|&byte| byte == b'\n') {
        let indent = line.len() - line.trim_ascii_start().len();
        let sentinel =
            line.windows(3).position(|word| word.eq_ignore_ascii_case(directive.model.sentinel().as_bytes()));
        if let Some(at) =
            sentinel.filter(|&at| start == directive.span.start || at == indent + 2 && line[at - 1] == b'$')
        {
            add(&(start + indent..start + at + 3), Kind::Sentinel);
        }
        start += line.len();
    }
    if directive.misspelling.is_none() {
        add(&directive.name_span, Kind::Name);
    }
    directive.arguments.iter().for_each(|it| arguments(it, &mut add));
    for clause in directive.clauses.iter().filter(|clause| clause.spec.is_some() && !clause.is_expanded) {
        add(&clause.name_span, Kind::Clause);
        clause.arguments.iter().for_each(|it| arguments(it, &mut add));
    }
}

fn arguments(arguments: &Arguments, add: &mut impl FnMut(&Span, Kind)) {
    for item in arguments.modifiers.iter().chain(&arguments.items).filter(|item| !item.is_expanded) {
        item.label.iter().for_each(|(_, span)| add(span, Kind::Keyword));
        match &item.expr {
            Some(expr) => expression(expr, add),
            None if item.tokens == 1 => add(&item.span, Kind::Keyword),
            None => {}
        }
    }
}

fn expression(expr: &Expr, add: &mut impl FnMut(&Span, Kind)) {
    match expr.kind {
        ExprKind::Name(_) => add(&expr.span, Kind::Variable),
        ExprKind::Integer(_) | ExprKind::Real(_) => add(&expr.span, Kind::Number),
        _ => expr.children().for_each(|child| expression(child, add)),
    }
}

pub(crate) fn encoded(snapshot: &Snapshot) -> Vec<SemanticToken> {
    let mut previous = tower_lsp::lsp_types::Position::default();
    let encode = |token: &Token| {
        let range = snapshot.document.range(&token.span);
        let last = std::mem::replace(&mut previous, range.start);
        SemanticToken {
            delta_line: range.start.line - last.line,
            delta_start: range.start.character
                - if range.start.line == last.line { last.character } else { 0 },
            length: range.end.character - range.start.character,
            token_type: token.kind as u32,
            token_modifiers_bitset: 0,
        }
    };
    snapshot.outline().tokens.iter().map(encode).collect()
}

//! Reads C and C++.

mod braces;
mod declarations;
mod definitions;
mod names;
mod operands;
mod statements;
mod tokens;

pub(super) use names::{is_standard_header, is_standard_variable};
use rustc_hash::FxHashSet;

use super::builder::Builder;
use super::readings::Context;
use super::token::{Kind, Token, pair_brackets};
use super::{FunctionKind, Name, Program, Storage, SymbolKind};
use crate::preprocessor::Configuration;
use crate::{Language, Model, words};

pub(super) fn read(context: &Context, configuration: &Configuration) -> Vec<Program> {
    let (all, directives) = tokens::read(context, configuration);
    let model_of = |token: &Token| match token.kind {
        Kind::Directive(index) => Some(directives[index as usize].model),
        _ => None,
    };
    let is_wanted = |model: &Model| directives.iter().any(|it| it.model == *model);
    let read_model = |model: Model| {
        let mut tokens: Vec<Token> =
            all.iter().filter(|it| model_of(it) != Some(model.other())).cloned().collect();
        let text = context.source.text();
        let doubtful = braces::pair(text, &mut tokens);
        let mut builder = Builder::new(context, context.source.dialect().language, &directives);
        let outer = builder.open_function(Name::default(), FunctionKind::Declarations, 0);
        let body = builder.cursor(&tokens).definitions();
        builder.close_function(outer, body, text.len() + 1);
        for function in builder.functions.iter_mut().skip(1) {
            function.is_broken |=
                doubtful.iter().any(|at| (function.span.start..=function.span.end).contains(at));
        }
        admit_doubts(&mut builder, &tokens);
        let foreign = directives.iter().filter(|it| it.model != model).map(|it| it.start.clone());
        builder.finish(model, foreign.collect())
    };
    Model::ALL.into_iter().filter(is_wanted).map(read_model).collect()
}

/// Marks the symbols that a declaration which was passed over, or a header, may have more to say about.
fn admit_doubts(builder: &mut Builder, tokens: &[Token]) {
    let may_be_thread_private = builder.context.may_hide_thread_private();
    let is_undeclared =
        |it: &super::Symbol| it.kind == SymbolKind::Unseen && !it.may_be_hidden && !it.is_used;
    let mut undeclared: FxHashSet<&Name> = FxHashSet::default();
    undeclared.extend(builder.symbols.iter().filter(|it| is_undeclared(it)).map(|it| &it.name));
    let is_local_elsewhere = |token: &Token| {
        builder.symbols.iter().any(|it| {
            it.name == token.text
                && it.owner > 0
                && it.kind == SymbolKind::Variable
                && it.scope.contains(&token.span.start)
        })
    };
    let unexplained = tokens.iter().filter(|it| undeclared.contains(&it.text) && !is_local_elsewhere(it));
    let unexplained: FxHashSet<Name> = unexplained.map(|token| token.text.clone()).collect();
    for symbol in &mut builder.symbols {
        symbol.may_be_hidden |= match symbol.kind {
            SymbolKind::Unseen => unexplained.contains(&symbol.name),
            _ => may_be_thread_private && symbol.owner == 0 && symbol.storage == Storage::Static,
        };
    }
}

/// The value of an `#if` test, if the macros in it are settled.
pub(super) fn evaluate(context: &Context, test: &str, offset: usize) -> Option<i64> {
    let mut text = test.to_owned();
    for name in words(test.as_bytes()).filter(|word| !word[0].is_ascii_digit()) {
        let value = context.macros.settled(name, offset)??;
        text = text.replacen(str::from_utf8(name).ok()?, &format!("({})", crate::lossy(value)), 1);
    }
    let mut tokens = tokens::plain(text.as_bytes());
    tokens.iter().all(|token| token.kind != Kind::Word).then_some(())?;
    pair_brackets(&mut tokens);
    Builder::new(context, Language::C, &[]).cursor(&tokens).expression()?.constant(&[])
}

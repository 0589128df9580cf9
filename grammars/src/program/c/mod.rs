//! Lowers the trees of C and C++, and puts each directive in its place among the statements.

mod constructs;
mod declarations;
mod definitions;
mod expressions;
mod records;
mod statements;

pub(super) use expressions::member;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::Builder;
use super::{Context, Expr, FunctionKind, Name, Program, Storage, Symbol, SymbolKind};
use crate::c::{Code, Pieces};
use crate::syntax::{Grammar, Tree};
use crate::text::Placed;
use crate::{Language, Model, Span, words};

struct Lowering<'a> {
    builder: Builder<'a>,
    model: Model,
    code: &'a Code,
    pieces: &'a Pieces,
    /// The tree of each of the pieces' bodies that is needed.
    trees: &'a [Option<Tree<'a>>],
    /// The first marker and the first body that have not been reached.
    next_marker: usize,
    next_body: usize,
    /// Whether only the statements matter, and not the expressions in them.
    is_shallow: bool,
    /// Whether the function being lowered has no directive, and is parsed only for its calls' lambdas.
    seeks_only_arguments: bool,
    is_in_template: bool,
    /// The namespaces, classes and functions around the node being lowered.
    path: Vec<String>,
    /// Whether a directive wants a loop as the next statement.
    expects_loop: bool,
    /// Whether an unknown macro or an include makes it uncertain where the last statement ended.
    is_end_hidden: bool,
}

/// `file` is the text that the code was made from, and `is_macro` says that it is a macro's.
pub(crate) fn lower(context: &Context, file: &[u8], code: &Code, is_macro: bool) -> Vec<Program> {
    let language = context.source.dialect().language;
    let is_shallow = context.purpose.is_for_timers();
    let pieces = Pieces::new(file, code, is_macro);
    let grammar = Grammar::of(language);
    let parse_body = |index: usize| {
        let range = &pieces.bodies[index].range;
        // A lambda may be offloaded, and take the functions that it calls with it.
        let may_pass_lambda = || language == Language::Cpp && code.may_pass_lambda_in(range);
        let is_needed = !is_shallow || code.has_directive_in(range) || may_pass_lambda();
        is_needed.then(|| pieces.parse_body(&context.trees, grammar, code, index)).flatten()
    };
    let (outside, trees): (_, Vec<_>) = rayon::join(
        || pieces.parse_outside(&context.trees, grammar, code),
        || (0..pieces.bodies.len()).into_par_iter().map(parse_body).collect(),
    );
    let lower_model = |model: Model| {
        let mut lowering = Lowering {
            builder: Builder::new(context, language, &code.directives),
            model,
            code,
            pieces: &pieces,
            trees: &trees,
            next_marker: 0,
            next_body: 0,
            is_shallow,
            seeks_only_arguments: false,
            is_in_template: false,
            path: Vec::new(),
            expects_loop: false,
            is_end_hidden: false,
        };
        let outer = lowering.builder.open_function(Name::default(), FunctionKind::Declarations, 0);
        let mut body = Vec::new();
        lowering.definitions(outside.iter().map(Tree::root), code.text.len(), &mut body);
        lowering.builder.close_function(outer, body, file.len() + 1);
        admit_doubts(&mut lowering.builder, &code.text);
        lowering.builder.finish(model)
    };
    context.models(code.directives.iter().map(|it| it.model)).into_iter().map(lower_model).collect()
}

/// Marks the symbols that a declaration which was passed over, or a header, may have more to say about.
fn admit_doubts(builder: &mut Builder, text: &Placed) {
    let is_undeclared = |it: &&Symbol| it.kind == SymbolKind::Unseen && !it.may_be_hidden && !it.is_used;
    let mut local_scopes: FxHashMap<&[u8], Vec<&Span>> =
        builder.symbols.iter().filter(is_undeclared).map(|it| (it.name.as_bytes(), Vec::new())).collect();
    for local in builder.symbols.iter().filter(|it| it.owner > 0 && it.kind == SymbolKind::Variable) {
        local_scopes.entry(local.name.as_bytes()).and_modify(|scopes| scopes.push(&local.scope));
    }
    let mut unexplained: FxHashSet<&[u8]> = FxHashSet::default();
    for word in text.words_in(0..if local_scopes.is_empty() { 0 } else { text.len() }) {
        let (name, offset) = (&text.bytes[word.clone()], text.origin(word.start).start);
        // Scopes are listed as they open, so the innermost one around a word is near the last that starts
        // before it.
        let is_local_elsewhere = |scopes: &Vec<&Span>| {
            let earlier = &scopes[..scopes.partition_point(|scope| scope.start <= offset)];
            earlier.iter().rev().any(|scope| scope.contains(&offset))
        };
        if !unexplained.contains(name) && local_scopes.get(name).is_some_and(|it| !is_local_elsewhere(it)) {
            unexplained.insert(name);
        }
    }
    let may_be_thread_private = builder.context.may_hide_thread_private();
    for symbol in &mut builder.symbols {
        symbol.may_be_hidden |= match symbol.kind {
            SymbolKind::Unseen => unexplained.contains(symbol.name.as_bytes()),
            _ => may_be_thread_private && symbol.owner == 0 && symbol.storage == Storage::Static,
        };
    }
}

/// The value of an `#if` test, if the macros in it are settled.
pub(super) fn evaluate(context: &Context, test: &str, offset: usize) -> Option<i64> {
    let is_name = |word: &&[u8]| !word[0].is_ascii_digit();
    let mut text = test.to_owned();
    for name in words(test.as_bytes()).filter(is_name) {
        let value = context.macros.settled(name, offset)??;
        text = text.replacen(str::from_utf8(name).ok()?, &format!("({})", crate::lossy(value)), 1);
    }
    words(text.as_bytes()).all(|word| !is_name(&word)).then_some(())?;
    let text = Placed::loose(text.as_bytes());
    let kind = Builder::new(context, Language::C, &[]).parsed_expression(&text, 0..text.len())?;
    Expr { kind, span: 0..0 }.constant(&[])
}

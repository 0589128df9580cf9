//! The one way in to tree-sitter: shared parsers, a deadline, and a walk that needs no recursion.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};
use tree_sitter_language::LanguageFn;

use crate::Refusal;

unsafe extern "C" {
    fn tree_sitter_directive() -> *const ();
}

// SAFETY: the function is the entry point that tree-sitter generated from directive/grammar.js.
pub(crate) const DIRECTIVE: LanguageFn = unsafe { LanguageFn::from_raw(tree_sitter_directive) };

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

/// Real code parses at several megabytes a second. Error recovery on text that is not code is super-linear.
fn time_limit(bytes: usize) -> Duration {
    Duration::from_secs(3) + Duration::from_micros(2 * bytes as u64)
}

pub(crate) fn parse(grammar: LanguageFn, text: &[u8]) -> Result<Tree, Refusal> {
    let limit = time_limit(text.len());
    let deadline = Instant::now() + limit;
    let mut check = |_: &ParseState| {
        if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    PARSER.with_borrow_mut(|parser| {
        parser.set_language(&grammar.into()).expect("the grammars are built with this tree-sitter");
        let options = ParseOptions::new().progress_callback(&mut check);
        parser
            .parse_with_options(&mut |offset, _| text.get(offset..).unwrap_or_default(), None, Some(options))
            .ok_or(Refusal::TooSlow { seconds: limit.as_secs() })
    })
}

/// Visits nodes in source order, with their ancestors. `visit` returns whether to descend.
pub(crate) fn walk<'tree>(tree: &'tree Tree, mut visit: impl FnMut(Node<'tree>, &[Node<'tree>]) -> bool) {
    let mut cursor = tree.walk();
    let mut ancestors = Vec::new();
    loop {
        let node = cursor.node();
        if visit(node, &ancestors) && cursor.goto_first_child() {
            ancestors.push(node);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
            ancestors.pop();
        }
    }
}

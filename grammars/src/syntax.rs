//! The one way in to tree-sitter.
//!
//! A file is parsed in pieces, such as one procedure each. An error then spoils only its own piece, pieces
//! are parsed in parallel, and a piece that several readings share is parsed once. Each tree is copied into a
//! flat list, which is a tenth of the size and quicker to walk.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use tree_sitter::{ParseOptions, ParseState, Parser};
use tree_sitter_language::LanguageFn;

use crate::text::{Placed, Word};
use crate::{Language, Refusal, Span};

unsafe extern "C" {
    fn tree_sitter_directive() -> *const ();
}

// SAFETY: the function is the entry point that tree-sitter generated from directive/grammar.js.
const DIRECTIVE: LanguageFn = unsafe { LanguageFn::from_raw(tree_sitter_directive) };

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Grammar {
    C,
    Cpp,
    Fortran,
    Directive,
}

/// A grammar, with the names of its kinds of node and of its fields by their numbers.
struct Vocabulary {
    language: tree_sitter::Language,
    kinds: Vec<String>,
    fields: Vec<String>,
}

static VOCABULARIES: [LazyLock<Vocabulary>; 4] = [
    LazyLock::new(|| Vocabulary::of(tree_sitter_c::LANGUAGE)),
    LazyLock::new(|| Vocabulary::of(tree_sitter_cpp::LANGUAGE)),
    LazyLock::new(|| Vocabulary::of(tree_sitter_fortran::LANGUAGE)),
    LazyLock::new(|| Vocabulary::of(DIRECTIVE)),
];

thread_local! {
    static PARSERS: [RefCell<Option<Parser>>; 4] = Default::default();
}

/// Text that the grammar sees in place of a range.
#[derive(Clone, Debug)]
pub(crate) struct Mask {
    pub(crate) range: Span,
    pub(crate) stand_in: &'static str,
    /// Whether the range is code that the tree then says nothing about.
    pub(crate) is_opaque: bool,
}

/// The trees of one file, by their text.
#[derive(Default)]
pub(crate) struct Trees {
    parsed: Mutex<FxHashMap<Request, Arc<[Entry]>>>,
    /// Once one piece has taken too long, no other is tried.
    refusal: OnceLock<Refusal>,
}

#[derive(PartialEq, Eq, Hash)]
struct Request {
    grammar: Grammar,
    text: Vec<u8>,
    recovers: bool,
}

/// A named node, or a token that fills a field. Its descendants follow it in the list.
struct Entry {
    kind: u16,
    field: u8,
    has_error: bool,
    start: u32,
    end: u32,
    descendants: u32,
}

pub(crate) struct Tree<'a> {
    text: &'a Placed,
    vocabulary: &'static Vocabulary,
    entries: Arc<[Entry]>,
    runs: Vec<Run>,
    opaque: Vec<Span>,
}

/// The range of the text that the parsed bytes from `at` on are a copy of, or stand in for.
struct Run {
    at: usize,
    range: Span,
    is_copy: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    tree: &'a Tree<'a>,
    index: usize,
}

impl Grammar {
    pub(crate) fn of(language: Language) -> Grammar {
        match language {
            Language::C => Grammar::C,
            Language::Cpp => Grammar::Cpp,
            Language::Fortran(_) => Grammar::Fortran,
        }
    }
}

impl Vocabulary {
    fn of(grammar: LanguageFn) -> Vocabulary {
        let language = tree_sitter::Language::from(grammar);
        let owned = |name: Option<&str>| name.unwrap_or_default().to_owned();
        let kinds = (0..language.node_kind_count() as u16).map(|id| owned(language.node_kind_for_id(id)));
        let fields = (0..=language.field_count() as u16).map(|id| owned(language.field_name_for_id(id)));
        Vocabulary { kinds: kinds.collect(), fields: fields.collect(), language }
    }
}

impl Mask {
    /// Another spelling of the range, which the grammar knows.
    pub(crate) fn respelling(range: Span, stand_in: &'static str) -> Mask {
        Mask { range, stand_in, is_opaque: false }
    }

    pub(crate) fn opaque(range: Span, stand_in: &'static str) -> Mask {
        Mask { range, stand_in, is_opaque: true }
    }

    pub(crate) fn insertion(at: usize, text: &'static str) -> Mask {
        Mask::respelling(at..at, text)
    }
}

impl Trees {
    /// The tree of a range, with error nodes where the grammar is lost. `None` if that takes too long.
    pub(crate) fn recovering<'a>(
        &self,
        grammar: Grammar,
        text: &'a Placed,
        range: Span,
        masks: Vec<Mask>,
    ) -> Option<Tree<'a>> {
        self.tree(grammar, text, range, masks, true)
    }

    /// The tree of a range, if it parses without any error.
    pub(crate) fn strict<'a>(
        &self,
        grammar: Grammar,
        text: &'a Placed,
        range: Span,
        masks: Vec<Mask>,
    ) -> Option<Tree<'a>> {
        self.tree(grammar, text, range, masks, false).filter(|tree| !tree.root().has_error())
    }

    pub(crate) fn refusal(&self) -> Option<Refusal> {
        self.refusal.get().cloned()
    }

    fn tree<'a>(
        &self,
        grammar: Grammar,
        text: &'a Placed,
        range: Span,
        masks: Vec<Mask>,
        recovers: bool,
    ) -> Option<Tree<'a>> {
        let (masked, runs, opaque) = apply(masks, &text.bytes, range);
        let request = Request { grammar, text: masked, recovers };
        let parsed = || self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        let known = parsed().get(&request).cloned();
        let entries = known.unwrap_or_else(|| {
            let entries: Arc<[Entry]> = self.parse(&request).map(flatten).unwrap_or_default().into();
            parsed().insert(request, entries.clone());
            entries
        });
        let vocabulary = &*VOCABULARIES[grammar as usize];
        (!entries.is_empty()).then_some(Tree { text, vocabulary, entries, runs, opaque })
    }

    fn parse(&self, Request { grammar, text, recovers }: &Request) -> Option<tree_sitter::Tree> {
        // Real code parses at several megabytes a second. Error recovery on text that is not code is
        // super-linear.
        let limit = Duration::from_secs(3) + Duration::from_micros(4 * text.len() as u64);
        let deadline = Instant::now() + limit;
        let mut watch = |state: &ParseState| {
            if Instant::now() >= deadline {
                self.refusal.get_or_init(|| Refusal::TooSlow { seconds: limit.as_secs() });
            }
            let gives_up = self.refusal.get().is_some() || !recovers && state.has_error();
            if gives_up { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        PARSERS.with(|parsers| {
            let mut parser = parsers[*grammar as usize].borrow_mut();
            let parser = parser.get_or_insert_with(|| {
                let (mut parser, language) = (Parser::new(), &VOCABULARIES[*grammar as usize].language);
                parser.set_language(language).expect("the grammars are built with this tree-sitter");
                parser
            });
            parser.reset();
            let options = ParseOptions::new().progress_callback(&mut watch);
            parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options))
        })
    }
}

/// Returns the text to parse, its runs and the opaque ranges. A mask inside another has no effect.
fn apply(mut masks: Vec<Mask>, text: &[u8], range: Span) -> (Vec<u8>, Vec<Run>, Vec<Span>) {
    masks.sort_by_key(|mask| (mask.range.start, !mask.range.is_empty(), Reverse(mask.range.end)));
    let (mut masked, mut runs, mut opaque, mut done) = (Vec::new(), Vec::new(), Vec::new(), range.start);
    let mut add = |bytes: &[u8], range: Span, is_copy: bool| {
        runs.extend((!bytes.is_empty()).then_some(Run { at: masked.len(), range, is_copy }));
        masked.extend_from_slice(bytes);
    };
    for mask in masks {
        if mask.range.start >= done {
            add(&text[done..mask.range.start], done..mask.range.start, true);
            add(mask.stand_in.as_bytes(), mask.range.clone(), false);
            done = mask.range.end;
            opaque.extend(mask.is_opaque.then_some(mask.range));
        }
    }
    add(&text[done..range.end.max(done)], done..range.end, true);
    // Names may have bytes of any encoding, and are read from the original text.
    masked.iter_mut().filter(|byte| !byte.is_ascii()).for_each(|byte| *byte = b'x');
    (masked, runs, opaque)
}

/// Lists the nodes in source order. It needs no recursion, so no nesting is too deep for it.
fn flatten(tree: tree_sitter::Tree) -> Vec<Entry> {
    let (mut entries, mut open, mut cursor) = (Vec::<Entry>::new(), Vec::new(), tree.walk());
    loop {
        let (node, field) = (cursor.node(), cursor.field_id());
        if node.is_named() || field.is_some() || node.is_missing() {
            let index = entries.len();
            entries.push(Entry {
                kind: node.kind_id(),
                field: field.map_or(0, |id| id.get() as u8),
                has_error: node.has_error(),
                start: node.start_byte() as u32,
                end: node.end_byte() as u32,
                descendants: 0,
            });
            if cursor.goto_first_child() {
                open.push(index);
                continue;
            }
        }
        while !cursor.goto_next_sibling() {
            let Some(parent) = open.pop() else { return entries };
            entries[parent].descendants = (entries.len() - parent - 1) as u32;
            cursor.goto_parent();
        }
    }
}

impl Tree<'_> {
    pub(crate) fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a Entry {
        &self.tree.entries[self.index]
    }

    pub(crate) fn kind(self) -> &'static str {
        self.tree.vocabulary.kinds.get(usize::from(self.entry().kind)).map_or("ERROR", String::as_str)
    }

    /// The field of its parent that it fills, which is empty if there is none.
    pub(crate) fn role(self) -> &'static str {
        &self.tree.vocabulary.fields[usize::from(self.entry().field)]
    }

    pub(crate) fn has_error(self) -> bool {
        self.entry().has_error
    }

    /// Whether the grammar made it up to get past an error.
    pub(crate) fn is_missing(self) -> bool {
        self.has_error() && self.entry().start == self.entry().end
    }

    /// Whether an opaque mask lies in it, or it in one.
    pub(crate) fn is_masked(self) -> bool {
        !self.tree.opaque.is_empty() && self.masks(&self.range())
    }

    /// The same for any range of its tree.
    pub(crate) fn masks(self, range: &Span) -> bool {
        let opaque = &self.tree.opaque;
        opaque
            .get(opaque.partition_point(|mask| mask.end <= range.start))
            .is_some_and(|mask| mask.start < range.end)
    }

    pub(crate) fn children(self) -> impl Iterator<Item = Node<'a>> + Clone {
        let end = self.index + 1 + self.entry().descendants as usize;
        let at = move |index: usize| (index < end).then_some(Node { index, ..self });
        std::iter::successors(at(self.index + 1), move |node| {
            at(node.index + 1 + node.entry().descendants as usize)
        })
    }

    /// All the nodes inside it, in source order.
    pub(crate) fn descendants(self) -> impl Iterator<Item = Node<'a>> {
        (1..=self.entry().descendants as usize).map(move |step| Node { index: self.index + step, ..self })
    }

    pub(crate) fn first(self) -> Option<Node<'a>> {
        self.children().next()
    }

    pub(crate) fn child(self, kind: &str) -> Option<Node<'a>> {
        self.children().find(|child| child.kind() == kind)
    }

    pub(crate) fn field(self, name: &'static str) -> Option<Node<'a>> {
        self.fields(name).next()
    }

    pub(crate) fn fields(self, name: &'static str) -> impl Iterator<Item = Node<'a>> {
        self.children().filter(move |child| child.role() == name)
    }

    /// The text that it is a part of, without masks. Offsets and ranges are in this.
    pub(crate) fn text(self) -> &'a Placed {
        self.tree.text
    }

    pub(crate) fn start(self) -> usize {
        let (at, runs) = (self.entry().start as usize, &self.tree.runs);
        let run = runs.get(runs.partition_point(|run| run.at <= at).saturating_sub(1));
        run.map_or(0, |run| run.range.start + if run.is_copy { at - run.at } else { 0 })
    }

    pub(crate) fn end(self) -> usize {
        let (at, runs) = (self.entry().end as usize, &self.tree.runs);
        let run = runs.get(runs.partition_point(|run| run.at < at).saturating_sub(1));
        run.map_or(0, |run| if run.is_copy { run.range.start + at - run.at } else { run.range.end })
    }

    pub(crate) fn range(self) -> Span {
        let start = self.start();
        start..self.end().max(start)
    }

    pub(crate) fn bytes(self) -> &'a [u8] {
        &self.tree.text.bytes[self.range()]
    }

    /// Its place in the file.
    pub(crate) fn span(self) -> Span {
        self.tree.text.span(&self.range())
    }

    pub(crate) fn word(self) -> Word {
        self.tree.text.word(&self.range())
    }
}

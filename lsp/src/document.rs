//! One version of one document, and the conversion between its byte offsets and the editor's positions.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use accinst_checker::Checked;
use accinst_grammars::program::{Program, Readings};
use accinst_grammars::{Dialect, Form, Language, Span};
use accinst_project::{Prepared, Workspace};
use anyhow::{Result, ensure};
use ropey::{Rope, RopeSlice};
use tower_lsp::lsp_types::{Position, Range, TextDocumentContentChangeEvent, Url};

use crate::outline::Outline;

/// A larger document would keep the server busy for many seconds after each key.
const LARGEST: usize = 8_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    /// How many of the editor's columns a text takes.
    pub(crate) fn length(self, text: RopeSlice) -> usize {
        if self == Encoding::Utf8 { text.len_bytes() } else { text.len_utf16_cu() }
    }
}

#[derive(Clone)]
pub(crate) struct Document {
    pub(crate) uri: Url,
    /// For an untitled document, a name in the workspace's root, whose settings then apply.
    pub(crate) path: PathBuf,
    pub(crate) language_id: String,
    pub(crate) version: i32,
    pub(crate) text: Rope,
    pub(crate) encoding: Encoding,
}

/// A document with the settings of its moment. What is worked out about it is kept.
pub(crate) struct Snapshot {
    pub(crate) document: Document,
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) bytes: Vec<u8>,
    pub(crate) checked: OnceLock<Arc<Checked>>,
    outline: OnceLock<Outline>,
}

impl Document {
    pub(crate) fn apply(&mut self, change: TextDocumentContentChangeEvent) {
        let Some(range) = change.range else { return self.text = Rope::from_str(&change.text) };
        let [start, end] =
            [range.start, range.end].map(|position| self.text.byte_to_char(self.offset(position)));
        self.text.remove(start.min(end)..end.max(start));
        self.text.insert(start.min(end), &change.text);
    }

    /// A position past the end of its line, or of the text, is taken as that end.
    pub(crate) fn offset(&self, position: Position) -> usize {
        let Some(line) = self.text.get_line(position.line as usize) else { return self.text.len_bytes() };
        let line_end =
            line.chars_at(line.len_chars()).reversed().take_while(|it| matches!(it, '\r' | '\n')).count();
        let line = line.slice(..line.len_chars() - line_end);
        let column = position.character as usize;
        let chars = match self.encoding {
            Encoding::Utf8 => line.byte_to_char(column.min(line.len_bytes())),
            Encoding::Utf16 => line.utf16_cu_to_char(column.min(line.len_utf16_cu())),
        };
        self.text.line_to_byte(position.line as usize) + line.char_to_byte(chars)
    }

    pub(crate) fn position(&self, offset: usize) -> Position {
        let at = self.text.byte_to_char(offset.min(self.text.len_bytes()));
        let line = self.text.char_to_line(at);
        let before = self.text.slice(self.text.line_to_char(line)..at);
        Position::new(line as u32, self.encoding.length(before) as u32)
    }

    pub(crate) fn range(&self, span: &Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }

    /// The dialect that the editor's name for the language suggests.
    fn dialect(&self) -> Option<Dialect> {
        let id = self.language_id.to_ascii_lowercase();
        let language = match id.as_str() {
            "c" => Language::C,
            "cpp" | "cuda-cpp" | "cuda" => Language::Cpp,
            _ if id.contains("fixed") || id.ends_with("77") => Language::Fortran(Form::STANDARD_FIXED),
            _ if id.starts_with("fortran") || id == "f90" => Language::Fortran(Form::Free),
            _ => return None,
        };
        Some(Dialect { language, preprocessed: !language.is_fortran() })
    }
}

impl Snapshot {
    pub(crate) fn new(document: Document, workspace: Arc<Workspace>) -> Snapshot {
        let bytes = document.text.to_string().into_bytes();
        Snapshot { document, workspace, bytes, checked: OnceLock::new(), outline: OnceLock::new() }
    }

    /// This document with another text. Broken settings are left out, and `diagnostics` reports them.
    pub(crate) fn prepare(&self, text: Vec<u8>) -> Result<Prepared> {
        ensure!(
            text.len() <= LARGEST,
            "it is larger than {} MB; `accinst check` takes larger files",
            LARGEST / 1_000_000
        );
        let (path, dialect) = (&self.document.path, self.document.dialect());
        match self.workspace.excludes(path) {
            Ok(_) => self.workspace.prepare(path, text, dialect),
            Err(_) => self.workspace.prepare_alone(path, text, dialect),
        }
    }

    pub(crate) fn outline(&self) -> &Outline {
        self.outline
            .get_or_init(|| self.prepare(self.bytes.clone()).map(|it| Outline::new(&it)).unwrap_or_default())
    }

    /// The text with the procedures blanked that do not matter at `offset`, if those are known yet.
    pub(crate) fn focus(&self, offset: usize) -> Vec<u8> {
        self.checked.get().map_or_else(|| self.bytes.clone(), |checked| checked.focus(&self.bytes, offset))
    }
}

/// The first answer that `ask` gets from a reading that has the text at `offset`.
pub(crate) fn ask_at<T>(
    prepared: &Prepared,
    offset: usize,
    mut ask: impl FnMut(&Program) -> Option<T>,
) -> Option<T> {
    let mut readings = Readings::new(prepared.source(), &prepared.surroundings());
    for index in 0.. {
        let programs = readings.next()?.programs;
        if let Some(answer) =
            programs.iter().filter(|it| readings.has(index, offset, it.model)).find_map(&mut ask)
        {
            return Some(answer);
        }
    }
    None
}

//! One version of one document, and the conversion between its byte offsets and the editor's positions.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use accinst_checker::Checked;
use accinst_grammars::program::{Program, Readings};
use accinst_grammars::{Dialect, Form, Language, Span};
use accinst_project::{Prepared, Workspace};
use anyhow::{Result, ensure};
use ropey::{Rope, RopeSlice};
use tower_lsp::lsp_types::{Location, Position, Range, TextDocumentContentChangeEvent, Url};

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
    /// The same without links.
    pub(crate) real_path: PathBuf,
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

/// The text of a file that may not be open, for turning its offsets into the editor's positions.
pub(crate) struct FileText {
    document: Document,
    /// The length of its byte order mark, which an editor leaves out.
    skipped: usize,
}

/// Also of a file that has not been saved yet.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.to_owned())
}

impl FileText {
    pub(crate) fn new(path: &Path, bytes: &[u8], encoding: Encoding) -> Option<FileText> {
        let shown = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        // A letter of Latin-1 stays one byte and one column.
        let text = shown.utf8_chunks().map(|it| it.valid().to_owned() + &"?".repeat(it.invalid().len()));
        let path = accinst_project::files::tidy(&std::path::absolute(path).ok()?);
        let document = Document {
            uri: Url::from_file_path(&path).ok()?,
            real_path: real_path(&path),
            path,
            language_id: String::new(),
            version: 0,
            text: text.collect(),
            encoding,
        };
        Some(FileText { document, skipped: bytes.len() - shown.len() })
    }

    pub(crate) fn uri(&self) -> &Url {
        &self.document.uri
    }

    pub(crate) fn location(&self, span: &Span) -> Location {
        let [start, end] = [span.start, span.end].map(|offset| offset.saturating_sub(self.skipped));
        Location::new(self.uri().clone(), self.document.range(&(start..end)))
    }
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
    pub(crate) fn dialect(&self) -> Option<Dialect> {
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

    /// This document with another text.
    pub(crate) fn prepare(&self, text: Vec<u8>) -> Result<Prepared> {
        prepare(&self.workspace, &self.document.path, text, self.document.dialect())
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

/// Broken settings are left out, and `diagnostics` reports them.
pub(crate) fn prepare(
    workspace: &Workspace,
    path: &Path,
    text: Vec<u8>,
    fallback: Option<Dialect>,
) -> Result<Prepared> {
    ensure!(
        text.len() <= LARGEST,
        "it is larger than {} MB; `accinst check` takes larger files",
        LARGEST / 1_000_000
    );
    match workspace.excludes(path) {
        Ok(_) => workspace.prepare(path, text, fallback),
        Err(_) => workspace.prepare_alone(path, text, fallback),
    }
}

/// The first answer that `ask` gets from a reading that has the text at `offset`.
pub(crate) fn ask_at<T>(
    prepared: &Prepared,
    offset: usize,
    mut ask: impl FnMut(&Program) -> Option<T>,
) -> Option<T> {
    let mut readings = Readings::at_cursor(prepared.source(), &prepared.surroundings(), offset);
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

//! The source files that a page shows, and the links to their lines.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use maud::{Markup, html};

use super::text;
use crate::{Profile, Region, sources};

pub(super) struct Sources<'a> {
    /// Those whose compiled text is known, by their names in the report.
    files: BTreeMap<&'a str, File>,
}

pub(super) struct File {
    number: usize,
    pub(super) lines: Vec<String>,
    /// The lines that links lead to. A listing must not fold those away, so the listings are written last.
    linked: RefCell<BTreeSet<u64>>,
}

impl File {
    pub(super) fn anchor(&self, line: u64) -> String {
        format!("f{}-{line}", self.number)
    }

    pub(super) fn is_linked(&self, line: u64) -> bool {
        self.linked.borrow().contains(&line)
    }
}

impl<'a> Sources<'a> {
    pub(super) fn read(run: &Path, profile: &Profile, names: &BTreeSet<&'a str>) -> Sources<'a> {
        let mut saved = sources::saved(run);
        let read = |(number, &name): (usize, &&'a str)| {
            let text = profile.compiled_text(name, saved.remove(name))?;
            let lines = text.trim_start_matches('\u{feff}').lines().map(text::source_line).collect();
            Some((name, File { number, lines, linked: RefCell::default() }))
        };
        Sources { files: names.iter().enumerate().filter_map(read).collect() }
    }

    pub(super) fn file(&self, name: &str) -> Option<&File> {
        self.files.get(name)
    }

    /// The text of a line.
    pub(super) fn code(&self, file: &str, line: u64) -> Option<&str> {
        Some(self.file(file)?.lines.get(usize::try_from(line).ok()?.checked_sub(1)?)?)
    }

    /// `None` if the page does not have that line.
    pub(super) fn link(&self, at: Option<(&str, u64)>) -> Option<String> {
        let (name, line) = at.filter(|&(name, line)| self.code(name, line).is_some())?;
        let file = self.file(name)?;
        file.linked.borrow_mut().insert(line);
        Some(format!("#{}", file.anchor(line)))
    }

    pub(super) fn place(&self, text: &str, file: Option<&str>, line: Option<u64>) -> Markup {
        text::place(text, self.link(file.zip(line)))
    }

    /// Its place, or its name if it has none.
    pub(super) fn place_of(&self, region: &Region) -> Markup {
        match region.place.is_empty() {
            true => html! { code { (crate::report::printable(&region.title())) } },
            false => self.place(&region.place, region.file.as_deref(), region.line),
        }
    }
}

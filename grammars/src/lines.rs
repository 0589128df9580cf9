//! Line numbers: the physical ones, and the ones that the compiler presumes after `#line`.

use crate::Source;
use crate::preprocessor::Command;

pub struct LineIndex<'a> {
    starts: Vec<usize>,
    /// For each `#line`: the physical line after it, and what that line is presumed to be.
    markers: Vec<(usize, Location<'a>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    /// The file that a `#line` named, if one did.
    pub file: Option<&'a str>,
    pub line: usize,
}

impl<'a> LineIndex<'a> {
    pub fn new(source: &'a Source) -> LineIndex<'a> {
        let after_newlines = memchr::memchr_iter(b'\n', source.text()).map(|at| at + 1);
        let mut index =
            LineIndex { starts: std::iter::once(0).chain(after_newlines).collect(), markers: Vec::new() };
        let mut current = None;
        for line in &source.commands {
            if let Command::Line { number, file } = &line.command {
                current = file.as_deref().or(current);
                index.markers.push((index.line(line.span.end), Location { file: current, line: *number }));
            }
        }
        index
    }

    /// The physical line of an offset, counted from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset)
    }

    pub fn line_start(&self, offset: usize) -> usize {
        self.starts[self.line(offset) - 1]
    }

    /// What `__FILE__` and `__LINE__` are at an offset.
    pub fn presumed(&self, offset: usize) -> Location<'a> {
        let line = self.line(offset);
        match self.markers[..self.markers.partition_point(|(from, _)| *from <= line)].last() {
            Some((from, marked)) => {
                Location { file: marked.file, line: marked.line.saturating_add(line - from) }
            }
            None => Location { file: None, line },
        }
    }
}

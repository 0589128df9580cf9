//! Line numbers: the physical ones, and the ones that the compiler presumes after `#line`.

use crate::Source;
use crate::preprocessor::Command;

pub struct LineIndex<'a> {
    starts: Vec<usize>,
    source: &'a Source,
    markers: Vec<Marker<'a>>,
}

/// A `#line`.
struct Marker<'a> {
    offset: usize,
    /// The physical line after it, and what that line is presumed to be.
    line: usize,
    presumed: Location<'a>,
    /// Whether a build with no `-D` obeys it. Other builds are known to only within its own branch.
    is_usual: bool,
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
        let mut index = LineIndex {
            starts: std::iter::once(0).chain(after_newlines).collect(),
            source,
            markers: Vec::new(),
        };
        let usual = source.conditionals.taken_by_default();
        let mut current = None;
        for line in &source.commands {
            if let Command::Line { number, file } = &line.command {
                current = file.as_deref().or(current);
                let (offset, presumed) = (line.span.start, Location { file: current, line: *number });
                let is_usual = usual[source.conditionals.branch_at(offset)];
                index.markers.push(Marker { offset, line: index.line(line.span.end), presumed, is_usual });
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
        let earlier = &self.markers[..self.markers.partition_point(|marker| marker.line <= line)];
        match earlier
            .iter()
            .rfind(|marker| marker.is_usual || self.source.is_compiled_with(marker.offset, offset))
        {
            Some(marker) => {
                Location { line: marker.presumed.line.saturating_add(line - marker.line), ..marker.presumed }
            }
            None => Location { file: None, line },
        }
    }
}

//! A source file, ready to be shown.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use accinst_checker::Severity;
use accinst_grammars::{Dialect, LineIndex};
use accinst_profile::flame::Subject;
use accinst_profile::{Profile, Region};
use accinst_project::Prepared;
use ratatui::text::Line;
use similar::TextDiff;

use crate::highlight::highlight;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// As the run or the build names it.
    pub(crate) file: String,
    pub(crate) line: usize,
}

impl Place {
    pub(crate) fn of(region: &Region) -> Option<Place> {
        Some(Place { file: region.file.clone()?, line: region.line? as usize })
    }

    pub(crate) fn of_subject(profile: &Profile, subject: Subject) -> Option<Place> {
        profile.line_of(subject).map(Place::at)
    }

    pub(crate) fn at((file, line): (&str, u64)) -> Place {
        Place { file: file.to_owned(), line: line as usize }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

#[derive(Clone, Debug, Hash, PartialEq, Eq)]
pub(crate) struct ListingKey {
    pub(crate) file: String,
    /// Whether it is wanted as it was for the run that is shown. Otherwise it is wanted as it is now.
    pub(crate) is_of_run: bool,
}

#[derive(Clone)]
pub(crate) struct Remark {
    pub(crate) line: usize,
    pub(crate) severity: Severity,
    pub(crate) text: String,
}

#[derive(Clone)]
pub(crate) struct Listing {
    pub(crate) path: PathBuf,
    pub(crate) lines: Vec<Line<'static>>,
    /// Whether the run's line numbers hold for it.
    pub(crate) is_as_run: bool,
    pub(crate) remarks: Vec<Remark>,
    /// The last line of the region that starts on each line.
    pub(crate) ends: BTreeMap<usize, usize>,
    text: String,
}

impl Listing {
    pub(crate) fn new(path: &Path, text: String, is_as_run: bool) -> Listing {
        let dialect =
            Dialect::of_source(path, || &text).or_else(|| Dialect::of_header(path, text.as_bytes()));
        let lines = highlight(&text, dialect.map(|it| it.language));
        Listing { path: path.to_owned(), lines, is_as_run, remarks: Vec::new(), ends: BTreeMap::new(), text }
    }

    /// Adds what `accinst check` finds, and how far the regions reach.
    pub(crate) fn annotate(&mut self, prepared: &Prepared) {
        let (source, index) = (prepared.source(), LineIndex::new(prepared.source()));
        let outline = source.outline(&prepared.surroundings().headers).ok();
        let regions = outline.iter().flat_map(|it| &it.regions).map(|region| &region.span);
        let loops = outline.iter().flat_map(|it| &it.concurrent_loops).map(|found| &found.span);
        let lines =
            |span: &accinst_grammars::Span| (index.line(span.start), index.line(span.end.saturating_sub(1)));
        self.ends = regions.chain(loops).map(lines).collect();
        let remark = |it: accinst_checker::Finding| Remark {
            line: index.line(it.span.start),
            severity: it.severity,
            text: format!("{} ({})", it.message, it.rule),
        };
        self.remarks = prepared.checked().findings.into_iter().map(remark).collect();
    }

    /// Where a line has moved to in a later text of the file.
    pub(crate) fn line_in(&self, later: &str, line: usize) -> usize {
        let (index, difference) = (line.saturating_sub(1), TextDiff::from_lines(self.text.as_str(), later));
        let change = difference.ops().iter().find(|change| change.old_range().contains(&index));
        change.map_or(line, |it| {
            it.new_range().start
                + (index - it.old_range().start).min(it.new_range().len().saturating_sub(1))
                + 1
        })
    }
}

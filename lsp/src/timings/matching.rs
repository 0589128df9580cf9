//! Finds, in the text as it is now, the directives that a run measured.

use std::collections::HashMap;

use accinst_grammars::Span;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::document::Snapshot;
use crate::outline::Outline;

/// A file's regions as they were when a run started, or `None` if its text is no longer known.
pub(super) struct Baseline(Option<Vec<Mark>>);

/// What tells one region from another.
struct Mark {
    line: usize,
    directive: Span,
    title: String,
    function: String,
    /// All its text, without blanks.
    code: Vec<u8>,
}

/// The parts of a mark that must be equal.
type Likeness = fn(&Mark) -> (&str, &[u8]);

fn marks(text: &[u8], outline: &Outline) -> Vec<Mark> {
    let (mut line, mut counted) = (1, 0);
    let mark = |region: &crate::outline::Region| {
        line += text[std::mem::replace(&mut counted, region.directive.start)..region.directive.start]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count();
        // A file in Latin-1 is decoded in one way by the editor and in another by accview.
        let code = text[region.extent.clone()].iter().copied().filter(u8::is_ascii_graphic).collect();
        Mark {
            line,
            directive: region.directive.clone(),
            title: region.title.clone(),
            function: region.function.clone(),
            code,
        }
    };
    outline.regions.iter().map(mark).collect()
}

impl Baseline {
    pub(super) fn new(snapshot: &Snapshot, text: Option<String>) -> Baseline {
        let prepared = text
            .and_then(|text| snapshot.prepare(accinst_driver::check::original(text.into_bytes()).ok()?).ok());
        Baseline(prepared.map(|prepared| marks(prepared.source().text(), &Outline::new(&prepared))))
    }

    /// For the line and the title of each directive of the run, where it is now and whether its region has changed.
    pub(super) fn places(&self, snapshot: &Snapshot) -> HashMap<(usize, String), (Span, bool)> {
        let now = marks(&snapshot.bytes, snapshot.outline());
        let place = |old: &Mark, new: &Mark, is_stale| {
            ((old.line, old.title.clone()), (new.directive.clone(), is_stale))
        };
        let Some(then) = &self.0 else { return now.iter().map(|mark| place(mark, mark, true)).collect() };
        let (mut old, mut new): (Vec<&Mark>, Vec<&Mark>) = (then.iter().collect(), now.iter().collect());
        let mut places = HashMap::new();
        // From the surest likeness to the weakest. Each pass works on what the earlier ones left, and the first is
        // repeated for regions that have changed places.
        let likenesses: [Likeness; 5] = [
            |it| (&it.function, &it.code),
            |it| (&it.function, &it.code),
            |it| (&it.function, it.title.as_bytes()),
            |it| (&it.function, &it.title.as_bytes()[..3]),
            |it| ("", &it.code),
        ];
        for likeness in likenesses {
            let keys = |marks: &[&'_ Mark]| {
                marks
                    .iter()
                    .map(|mark| likeness(mark))
                    .map(|(a, b)| (a.to_owned(), b.to_vec()))
                    .collect::<Vec<_>>()
            };
            let changes = capture_diff_slices(Algorithm::Myers, &keys(&old), &keys(&new));
            for change in changes.into_iter().rev() {
                let DiffOp::Equal { old_index, new_index, len } = change else { continue };
                let pairs = old.drain(old_index..old_index + len).zip(new.drain(new_index..new_index + len));
                places.extend(pairs.map(|(old, new)| place(old, new, old.code != new.code)));
            }
        }
        places
    }
}

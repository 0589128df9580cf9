//! Decides whether two runs are of one program, which may have been edited, renamed or checked out elsewhere
//! since.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::diff::compare;
use crate::{Profile, Region};

/// How many characters make one piece of a text, and how many pieces stand for the whole.
const PIECE_LENGTH: usize = 12;
const PIECES_KEPT: usize = 64;

/// A sample of some texts' pieces, which tells roughly how much they share with others. It keeps the pieces
/// with the least hashes, so that like texts choose like pieces.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sketch(BTreeSet<u32>);

impl Sketch {
    /// Blanks and line ends do not count.
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Option<Sketch> {
        let mut least = BTreeSet::new();
        for text in texts {
            let characters: Vec<u8> = text.bytes().filter(u8::is_ascii_graphic).collect();
            for hash in characters.windows(PIECE_LENGTH).map(|piece| xxhash_rust::xxh3::xxh3_64(piece) as u32)
            {
                let is_among_least = least.len() < PIECES_KEPT || Some(&hash) < least.last();
                if is_among_least && least.insert(hash) && least.len() > PIECES_KEPT {
                    least.pop_last();
                }
            }
        }
        (!least.is_empty()).then_some(Sketch(least))
    }

    /// Whether both have at least half of the pieces that either has.
    fn resembles(&self, other: &Sketch) -> bool {
        let sample: Vec<&u32> = self.0.union(&other.0).take(PIECES_KEPT).collect();
        let shared = sample.iter().filter(|hash| self.0.contains(hash) && other.0.contains(hash));
        2 * shared.count() >= sample.len()
    }
}

impl Profile {
    /// Whether both runs timed regions, and too few of those are the same for the runs to be compared.
    pub fn is_of_other_program(&self, other: &Profile) -> bool {
        let has_nothing_to_judge_by = self.regions.is_empty() || other.regions.is_empty();
        !(has_nothing_to_judge_by || self.is_of_same_program(other))
    }

    fn is_of_same_program(&self, other: &Profile) -> bool {
        let pairs: Vec<(&Region, &Region)> = compare(self, other)
            .iter()
            .filter_map(|change| Some((&self.regions[change.before?], &other.regions[change.after?])))
            .collect();
        let sketches = self.info.sketch.as_ref().zip(other.info.sketch.as_ref());
        let have_same_texts = sketches.is_some_and(|(own, theirs)| own == theirs);
        let have_like_texts = sketches.is_some_and(|(own, theirs)| own.resembles(theirs));
        let share_file_or_code = |&&(own, theirs): &&(&Region, &Region)| {
            self.path_of(own) == other.path_of(theirs)
                || have_same_code(self, own, other, theirs)
                || (sketches.is_none() && file_name(own) == file_name(theirs))
        };
        let (own, theirs): (Vec<&Region>, Vec<&Region>) =
            pairs.iter().filter(share_file_or_code).copied().unzip();
        have_same_texts
            || (have_like_texts && !pairs.is_empty())
            || take_most_time_of(&own, self)
            || take_most_time_of(&theirs, other)
    }
}

fn file_name(region: &Region) -> Option<&std::ffi::OsStr> {
    Path::new(region.file.as_ref()?).file_name()
}

/// A directive with no code under it, such as a barrier, is the same in all programs.
fn have_same_code(run: &Profile, region: &Region, other_run: &Profile, other: &Region) -> bool {
    let directives = run.directive_of(region).zip(other_run.directive_of(other));
    directives.is_some_and(|(own, theirs)| own.mark.has_code() && own.mark.has_same_text(&theirs.mark))
}

/// In a run that has no times, their number decides.
fn take_most_time_of(regions: &[&Region], run: &Profile) -> bool {
    let seconds = |region: &Region| region.times.map_or(0.0, |times| times.exclusive);
    let (own, all): (f64, f64) =
        (regions.iter().copied().map(seconds).sum(), run.regions.iter().map(seconds).sum());
    if all > 0.0 { 2.0 * own > all } else { 2 * regions.len() > run.regions.len() }
}

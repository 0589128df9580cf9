//! Compares two runs, region by region, wherever the lines have moved to.

use std::collections::{BTreeMap, BTreeSet};

use crate::matching::{Mark, pair};
use crate::{Profile, Region};

/// A change below this part of the run is never a regression, since tiny regions vary widely.
pub(crate) const LEAST_SHARE: f64 = 0.01;

/// One region in either run, or in both, as indices into their regions.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    pub before: Option<usize>,
    pub after: Option<usize>,
    /// The exclusive times of its busiest thread.
    pub before_s: Option<f64>,
    pub after_s: Option<f64>,
}

impl Change {
    /// What it has gained, with nothing for a run that lacks it.
    pub fn seconds(&self) -> f64 {
        self.after_s.unwrap_or(0.0) - self.before_s.unwrap_or(0.0)
    }

    /// What it has gained, as a part of its earlier time.
    pub fn ratio(&self) -> Option<f64> {
        Some(self.after_s? / self.before_s.filter(|&seconds| seconds > 0.0)? - 1.0)
    }

    /// Whether it is slower by more than `threshold` of its own time, and by enough to matter to the run.
    pub(crate) fn regresses(&self, before: &Profile, threshold: f64) -> bool {
        self.ratio().is_some_and(|ratio| ratio > threshold)
            && self.seconds() >= LEAST_SHARE * before.measured_s()
    }
}

/// The greatest change comes first.
pub fn compare(before: &Profile, after: &Profile) -> Vec<Change> {
    let have_text =
        |file: &str| [before, after].iter().all(|run| run.directives.iter().any(|it| it.file == file));
    let (mut old, mut new) = (places(before, have_text), places(after, have_text));
    let mut pairs = Vec::new();
    // The files that keep their names come first, and then what is left, which may have moved or be in
    // another checkout.
    let names: BTreeSet<&str> = old.keys().chain(new.keys()).copied().collect();
    let (mut old_left, mut new_left) = (Vec::new(), Vec::new());
    for name in names {
        let (old, new) = (old.remove(name).unwrap_or_default(), new.remove(name).unwrap_or_default());
        let (old, new) = pair_up(old, new, &mut pairs);
        old_left.extend(old);
        new_left.extend(new);
    }
    let (old_left, new_left) = pair_up(old_left, new_left, &mut pairs);
    pairs.extend(old_left.iter().map(|place| (place.region, None)));
    pairs.extend(new_left.iter().map(|place| (None, place.region)));

    let cost = |run: &Profile, region: Option<usize>| Some(run.regions[region?].times?.busiest_exclusive);
    let mut changes: Vec<Change> = (pairs.into_iter().filter(|&pair| pair != (None, None)))
        .map(|(old, new)| Change {
            before: old,
            after: new,
            before_s: cost(before, old),
            after_s: cost(after, new),
        })
        .collect();
    changes.sort_by(|a, b| b.seconds().abs().total_cmp(&a.seconds().abs()));
    changes
}

/// A directive, which has no region if it did not run.
struct Place {
    mark: Mark,
    region: Option<usize>,
}

/// By file, in the order of their lines. Where either run lacks a file's text, names alone must do.
fn places(profile: &Profile, have_text: impl Fn(&str) -> bool) -> BTreeMap<&str, Vec<Place>> {
    let mut places: BTreeMap<(&str, u64, &str), Vec<Place>> = BTreeMap::new();
    for directives in profile.directives.chunk_by(|a, b| a.file == b.file).filter(|it| have_text(&it[0].file))
    {
        for it in directives {
            places.insert(
                (&it.file, it.line, &it.mark.title),
                vec![Place { mark: it.mark.clone(), region: None }],
            );
        }
    }
    let unread =
        |it: &Region| Mark::new(&it.directive, it.function.as_deref().unwrap_or(&it.directive), b"", b"");
    for (index, it) in profile.regions.iter().enumerate() {
        let key = (it.file.as_deref().unwrap_or_default(), it.line.unwrap_or(0), it.directive.as_str());
        // One line of a template may give a region in each of several functions.
        let on_line = places.entry(key).or_default();
        let mut mark = on_line.first().map_or_else(|| unread(it), |place| place.mark.clone());
        if let Some(function) = it.function.as_ref().filter(|_| !mark.function.is_empty()) {
            mark.function.clone_from(function);
        }
        on_line.retain(|place| place.region.is_some());
        on_line.push(Place { mark, region: Some(index) });
        on_line.sort_by(|a, b| a.mark.function.cmp(&b.mark.function));
    }
    let mut files: BTreeMap<&str, Vec<Place>> = BTreeMap::new();
    places.into_iter().for_each(|((file, ..), on_line)| files.entry(file).or_default().extend(on_line));
    files
}

type Pair = (Option<usize>, Option<usize>);

/// Returns those that found no partner.
fn pair_up(old: Vec<Place>, new: Vec<Place>, pairs: &mut Vec<Pair>) -> (Vec<Place>, Vec<Place>) {
    fn marks(places: &[Place]) -> Vec<&Mark> {
        places.iter().map(|place| &place.mark).collect()
    }
    let found = pair(&marks(&old), &marks(&new));
    pairs.extend(found.iter().map(|&(a, b)| (old[a].region, new[b].region)));
    let rest = |places: Vec<Place>, taken: BTreeSet<usize>| {
        places.into_iter().enumerate().filter(|(at, _)| !taken.contains(at)).map(|(_, place)| place).collect()
    };
    let (old_taken, new_taken) = found.into_iter().unzip();
    (rest(old, old_taken), rest(new, new_taken))
}

//! Finds the runs that may concern the open documents.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use accinst_project::history::newest_first;

/// The search is repeated several times a second, so it goes back no further than this in one `.accview`.
const MOST_RUNS_TRIED: usize = 200;

/// The newest wanted run of each place. accview keeps runs where it is started, which is above the source or
/// in a build folder beside it.
pub(crate) fn newest_runs(
    paths: &[PathBuf],
    roots: &[PathBuf],
    is_wanted: impl Fn(&Path) -> bool,
) -> BTreeSet<PathBuf> {
    let above: BTreeSet<&Path> = paths.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    let below = roots
        .iter()
        .flat_map(|root| root.read_dir().into_iter().flatten().take(200).flatten().map(|entry| entry.path()));
    let places = above.into_iter().flat_map(|folder| [folder.to_owned(), folder.join("build")]).chain(below);
    places.filter_map(|place| newest_first(&place).take(MOST_RUNS_TRIED).find(|run| is_wanted(run))).collect()
}

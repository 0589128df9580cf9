//! The flame graph of one reading, with what tells its tiles apart in later ones.

use std::hash::BuildHasher;

use accinst_profile::Profile;
use accinst_profile::flame::{Flame, Subject};
use rustc_hash::FxBuildHasher;

use super::{Id, id_of};

/// A tile is an index into the flame's.
pub(crate) struct Tiles {
    pub(crate) flame: Flame,
    /// Each comes from the path that leads to the tile.
    pub(crate) ids: Vec<Id>,
    pub(crate) parents: Vec<Option<usize>>,
}

impl Tiles {
    pub(super) fn of(profile: &Profile) -> Tiles {
        let flame = profile.flame();
        let (mut ids, mut parents, mut path) = (Vec::new(), Vec::new(), Vec::new());
        for (at, tile) in flame.tiles.iter().enumerate() {
            path.truncate(tile.depth);
            let parent: Option<usize> = path.last().copied();
            let parent_id: Option<Id> = parent.map(|parent| ids[parent]);
            ids.push(FxBuildHasher.hash_one((parent_id, id_of(profile, tile.subject))));
            parents.push(parent);
            path.push(at);
        }
        Tiles { flame, ids, parents }
    }

    /// Of the tiles of one function, region or call site, the one with most time.
    pub(crate) fn widest_of(&self, subject: Subject) -> Option<usize> {
        let tiles = &self.flame.tiles;
        let own = (0..tiles.len()).filter(|&at| tiles[at].subject == subject);
        own.max_by(|&a, &b| tiles[a].seconds.total_cmp(&tiles[b].seconds))
    }
}

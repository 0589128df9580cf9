//! Finds the same directives in two versions of a file.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffOp, capture_diff_slices};

/// What tells one region from another, wherever its lines are.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mark {
    pub(crate) title: String,
    pub(crate) function: String,
    /// Digests of the directive's own text, and of the code under it.
    head: u64,
    body: u64,
}

impl Mark {
    pub fn new(title: &str, function: &str, directive: &[u8], code: &[u8]) -> Mark {
        Mark {
            title: title.to_owned(),
            function: function.to_owned(),
            head: digest(directive),
            body: digest(code),
        }
    }

    pub(crate) fn has_code(&self) -> bool {
        self.body != 0
    }

    pub fn has_same_text(&self, other: &Mark) -> bool {
        (self.head, self.body) == (other.head, other.body)
    }
}

/// FNV-1a, which stays the same between releases. Blanks are left out, and so is all that is not ASCII,
/// because an editor and accview decode Latin-1 differently.
fn digest(text: &[u8]) -> u64 {
    let bytes = text.iter().filter(|byte| byte.is_ascii_graphic());
    bytes.fold(0, |digest, &byte| (digest ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// An edit may make `parallel loop` of `kernels`, but a new `data` region is not a loop that has gone.
fn purpose(title: &str) -> Option<usize> {
    let purposes = [
        &["data", "update", "host_data"][..],
        &["barrier", "wait", "taskwait", "critical", "atomic", "ordered"],
    ];
    purposes.iter().position(|words| title.split(' ').any(|word| words.contains(&word)))
}

/// The index in `old` and in `new` of each region that both have. Each list is in the order of its file.
pub fn pair(old: &[&Mark], new: &[&Mark]) -> Vec<(usize, usize)> {
    fn key(parts: impl Hash) -> u64 {
        FxBuildHasher.hash_one(parts)
    }
    // From the surest likeness to the weakest. Each pass works on what the earlier ones left, and the first
    // is repeated for regions that have changed places.
    let likenesses: [fn(&Mark) -> u64; 6] = [
        |it| key((&it.function, &it.title, it.head, it.body)),
        |it| key((&it.function, &it.title, it.head, it.body)),
        |it| key((&it.function, if it.body == 0 { key(&it.title) } else { it.body })),
        |it| key((&it.function, &it.title)),
        |it| key((&it.function, it.title.get(..3), purpose(&it.title))),
        |it| key(if it.head == 0 { key(&it.function) } else { key((it.head, it.body)) }),
    ];
    let (mut old_left, mut new_left) = (Vec::from_iter(0..old.len()), Vec::from_iter(0..new.len()));
    let mut pairs = Vec::new();
    for likeness in likenesses {
        let keys =
            |left: &[usize], marks: &[&Mark]| left.iter().map(|&at| likeness(marks[at])).collect::<Vec<_>>();
        let changes = capture_diff_slices(Algorithm::Myers, &keys(&old_left, old), &keys(&new_left, new));
        for change in changes.into_iter().rev() {
            let DiffOp::Equal { old_index, new_index, len } = change else { continue };
            pairs.extend(
                old_left.drain(old_index..old_index + len).zip(new_left.drain(new_index..new_index + len)),
            );
        }
    }
    pairs
}

//! Folded stacks for flame graphs: each path, with its own microseconds summed over threads and ranks.

use crate::Profile;
use crate::flame::Subject;
use crate::report::printable;

pub(super) fn stacks(profile: &Profile) -> String {
    let (mut path, mut text) = (Vec::new(), String::new());
    for tile in profile.flame().tiles {
        path.truncate(tile.depth);
        // The format cannot escape its separator, so a full-width semicolon stands for one in a name.
        path.push(printable(&profile.label_of(tile.subject)).replace(';', "；"));
        let has_line = match tile.subject {
            Subject::Region(index) => profile.regions[index].times.is_some(),
            Subject::Mpi(_) | Subject::Function(_) => tile.own_sum_s > 0.0,
        };
        if has_line {
            text += &format!("{} {:.0}\n", path.join(";"), tile.own_sum_s * 1e6);
        }
    }
    text
}

//! Folded stacks for flame graphs: each call path, with its exclusive microseconds summed over threads.

use crate::Profile;
use crate::report::printable;

pub(super) fn stacks(profile: &Profile) -> String {
    let (mut path, mut text) = (Vec::new(), String::new());
    for call in &profile.calls {
        let region = &profile.regions[call.region];
        path.truncate(call.depth);
        // The format cannot escape its separator, so a full-width semicolon stands for one in a name.
        path.push(printable(&region.label()).replace(';', "；"));
        if region.times.is_some() {
            text += &format!("{} {:.0}\n", path.join(";"), call.exclusive_sum * 1e6);
        }
    }
    text
}

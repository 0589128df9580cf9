//! The report for scripts. A figure that was not measured is null.

use serde_json::json;

use crate::{Profile, Region, State};

pub fn json(profile: &Profile) -> String {
    let region = |region: &Region| {
        json!({
            "file": region.file,
            "line": region.line,
            "directive": region.directive,
            "function": region.function,
            "calls": region.calls,
            "threads": region.threads,
            "inclusive_s": region.times.map(|times| times.inclusive),
            "exclusive_s": region.times.map(|times| times.exclusive),
            "min_s": region.times.and_then(|times| times.range).map(|(shortest, _)| shortest),
            "max_s": region.times.and_then(|times| times.range).map(|(_, longest)| longest),
            "share": profile.share(region),
            "open_for_s": region.open_for_s,
            "imbalance": null,
            "bytes_to_device": null,
            "bytes_from_device": null,
        })
    };
    let report = json!({
        "version": 1,
        "command": profile.info.command,
        "complete": profile.is_complete(),
        "state": match profile.state {
            State::Running => "running",
            State::Finished => "finished",
            State::Interrupted => "interrupted",
        },
        "ending": profile.info.ending,
        "loss": profile.loss,
        "wall_s": profile.wall_s,
        "ranks": profile.ranks,
        "threads": profile.threads,
        "regions": profile.regions.iter().map(region).collect::<Vec<_>>(),
        "tasks": { "count": profile.tasks.count, "work_s": profile.tasks.work_s, "span_s": null },
        "skipped": profile.info.skipped,
        "warnings": profile.info.warnings,
    });
    format!("{report:#}\n")
}

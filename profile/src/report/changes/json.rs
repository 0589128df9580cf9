//! A comparison for scripts.

use serde_json::{Value, json};

use super::Comparison;
use crate::Region;
use crate::diff::Change;
use crate::interval::RISK;
use crate::limits::Checked;
use crate::provenance::differences;

impl Comparison<'_> {
    pub fn json(&self) -> String {
        let row = |(position, it): (usize, &Change)| {
            let [old, new] = self.regions(it);
            json!({
                "before": old.map(|region| side(region, it.before_s)),
                "after": new.map(|region| side(region, it.after_s)),
                "change": it.ratio(),
                "interval": self.interval(position),
            })
        };
        let repeats = self.repeated.as_ref().map(|it| {
            json!({
                "before": self.before.repeats().len(),
                "after": self.after.repeats().len(),
                "clock": it.clock,
                "confidence": 1.0 - RISK,
                "queued": it.queued,
            })
        });
        let if_timed = |figure: Option<f64>| figure.filter(|_| !self.after.is_simulated());
        let [before_s, after_s] = self.seconds().map(|seconds| if_timed(Some(seconds)));
        let report = json!({
            "version": 1,
            "differences": differences(self.before, self.after),
            "before_s": before_s,
            "after_s": after_s,
            "change": if_timed(self.ratio()),
            "repeats": repeats,
            "interval": self.repeated.as_ref().and_then(|it| it.whole.interval),
            "regions": self.changes.iter().enumerate().map(row).collect::<Value>(),
            "limits": self.checked.iter().map(limit).collect::<Value>(),
            "failures": self.failures(),
        });
        format!("{report:#}\n")
    }
}

fn side(region: &Region, seconds: Option<f64>) -> Value {
    json!({
        "file": region.file,
        "line": region.line,
        "directive": region.directive,
        "calls": region.calls,
        "time_s": seconds,
    })
}

fn limit(it: &Checked) -> Value {
    let place =
        |region: &Region| json!({"file": region.file, "line": region.line, "directive": region.directive});
    json!({
        "figure": it.limit.figure.name(),
        "limit": it.limit.growth,
        "region": it.region.map(place),
        "before": it.before,
        "after": it.after,
        "passed": !it.fails(),
    })
}

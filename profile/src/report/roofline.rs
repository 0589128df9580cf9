//! The estimates of loops, as a table, as a sentence and as JSON.

use serde_json::{Value, json};

use super::table::table;
use super::{bytes, percent, plural, title};
use crate::roofline::{Bound, Estimate};
use crate::{Profile, Region};

pub(crate) fn bandwidth(bytes_per_s: f64) -> String {
    format!("{}/s", bytes(bytes_per_s as u64))
}

pub(crate) fn flop_rate(flops_per_s: f64) -> String {
    let gigaflops = flops_per_s / 1e9;
    format!("{gigaflops:.0$} Gflop/s", usize::from(gigaflops < 99.95) + usize::from(gigaflops < 9.995))
}

pub(crate) fn verdict(bound: Bound) -> &'static str {
    match bound {
        Bound::Memory => "bound by memory",
        Bound::Cache => "fits in cache",
        Bound::Arithmetic => "bound by arithmetic",
        Bound::Neither => "below both roofs",
    }
}

/// Its bandwidth and its rate of operations, each after `~`, or after `>` if it is a lower bound.
pub(crate) fn rates(estimate: &Estimate) -> [String; 2] {
    let mark = |is_lower_bound| if is_lower_bound { '>' } else { '~' };
    [
        format!("{}{}", mark(estimate.bytes_are_lower_bound), bandwidth(estimate.bytes_per_s())),
        format!("{}{}", mark(estimate.flops_are_lower_bound), flop_rate(estimate.flops_per_s())),
    ]
}

/// A heading, a row for each hot loop that has an estimate, and the roofs. With no such loop it is empty.
pub(crate) fn section(profile: &Profile) -> Vec<String> {
    let estimates = profile.hot_estimates();
    if estimates.is_empty() {
        return Vec::new();
    }
    let known = |text: Option<String>| text.unwrap_or("-".to_owned());
    let row = |(number, (region, it)): (usize, &(&Region, Estimate))| {
        let [bandwidth, flop_rate] = rates(it);
        vec![
            (number + 1).to_string(),
            bandwidth,
            known(it.part_of_bandwidth().map(percent)),
            flop_rate,
            known(it.flops_per_byte().map(|intensity| format!("{intensity:.2}"))),
            bytes(it.data_bytes as u64),
            known(it.bound().map(|bound| verdict(bound).to_owned())),
            title(region),
            region.place(),
        ]
    };
    let headings =
        ["", "bandwidth", "of triad", "arithmetic", "flop/B", "data", "verdict", "directive", "place"];
    let mut lines = vec!["Roofline (estimated from the source)".to_owned()];
    lines.extend(table(&headings, 6, estimates.iter().enumerate().map(row).collect()));
    let each = if profile.ranks > 1 { "Each rank's " } else { "" };
    for roof in roofs(&estimates) {
        let cache = roof.cache_bytes.map(|size| format!(", with {} of cache", bytes(size)));
        let doubt = if roof.disturbed { " The machine was busy then, and can do more." } else { "" };
        lines.push(format!(
            "{each}{} reached {} in a triad and {}{}.{doubt}",
            plural(roof.threads, "thread"),
            bandwidth(roof.bytes_per_s),
            flop_rate(roof.flops_per_s),
            cache.unwrap_or_default()
        ));
    }
    if estimates.iter().any(|(_, it)| it.bytes_are_lower_bound || it.flops_are_lower_bound) {
        lines.push("> marks a lower bound, as for a loop with work under an if.".to_owned());
    }
    lines
}

/// The different roofs that some loops are under, the one for most threads first.
pub(crate) fn roofs(estimates: &[(&Region, Estimate)]) -> Vec<crate::roofline::Roof> {
    let mut roofs: Vec<_> = estimates.iter().filter_map(|(_, estimate)| estimate.roof).collect();
    roofs.sort_by_key(|roof| std::cmp::Reverse(roof.threads));
    roofs.dedup();
    roofs
}

pub(super) fn describe(profile: &Profile, region: &Region) -> Option<String> {
    let estimate = profile.estimate(region)?;
    let [bandwidth, flop_rate] = rates(&estimate);
    let part = estimate.part_of_bandwidth().map(|part| format!(" ({} of a triad's)", percent(part)));
    let verdict = estimate.bound().map(|bound| format!(", {}", verdict(bound)));
    Some(format!(
        "estimate: {bandwidth}{}, {flop_rate}{}",
        part.unwrap_or_default(),
        verdict.unwrap_or_default()
    ))
}

pub(super) fn json(profile: &Profile, region: &Region) -> Option<Value> {
    let estimate = profile.estimate(region)?;
    Some(json!({
        "estimated": true,
        "bytes": estimate.bytes,
        "flops": estimate.flops,
        "bytes_are_lower_bound": estimate.bytes_are_lower_bound,
        "flops_are_lower_bound": estimate.flops_are_lower_bound,
        "data_bytes": estimate.data_bytes,
        "bytes_per_s": estimate.bytes_per_s(),
        "flops_per_s": estimate.flops_per_s(),
        "flops_per_byte": estimate.flops_per_byte(),
        "roof": estimate.roof,
        "bound": estimate.bound(),
    }))
}

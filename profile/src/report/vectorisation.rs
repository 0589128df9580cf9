//! What the compiler said about vectorising a region's loops.

use serde_json::{Value, json};

use crate::directives::Remark;
use crate::{Profile, Region};

/// A region shows so many remarks, and the JSON has all.
const MOST_SHOWN: usize = 4;

fn remarks<'a>(profile: &'a Profile, region: &Region) -> Option<&'a [Remark]> {
    profile.directive_of(region)?.vectorisation.as_deref()
}

/// The loops that were vectorised come first, since each of them has an outer loop or two that were not.
fn sentences(profile: &Profile, region: &Region) -> Vec<String> {
    let mut all: Vec<&Remark> = remarks(profile, region).unwrap_or_default().iter().collect();
    all.sort_by_key(|remark| !remark.vectorised);
    let shown = all.iter().take(MOST_SHOWN).map(|it| format!("line {}: {}", it.line, it.message));
    shown.chain((all.len() > MOST_SHOWN).then(|| format!("and {} more", all.len() - MOST_SHOWN))).collect()
}

pub(super) fn describe(profile: &Profile, region: &Region) -> impl Iterator<Item = String> {
    sentences(profile, region).into_iter().map(|sentence| format!("compiler: {sentence}"))
}

/// A heading, and the remarks on each hot loop. It is empty if there are none.
pub(crate) fn section(profile: &Profile) -> Vec<String> {
    let mut lines = Vec::new();
    for region in profile.regions.iter().filter(|region| profile.is_hot(region)) {
        let sentences = sentences(profile, region);
        lines.extend((!sentences.is_empty()).then(|| region.label()));
        lines.extend(sentences.iter().map(|sentence| format!("  {sentence}")));
    }
    if lines.is_empty() {
        lines
    } else {
        [vec!["Vectorisation (as the compiler tells)".to_owned()], lines].concat()
    }
}

pub(super) fn json(profile: &Profile, region: &Region) -> Value {
    json!(remarks(profile, region))
}

//! How a run was built and launched, for people and for scripts.

use serde_json::{Value, json};

use crate::Profile;
use crate::provenance::{Commit, Compiler, cores_of_team, threads_of};

/// A section with its heading, or nothing for a run that has no provenance.
pub(crate) fn lines(profile: &Profile) -> Vec<String> {
    let Some(provenance) = &profile.info.provenance else { return Vec::new() };
    let compilers = provenance.compilers();
    let mut facts = Vec::from_iter(compilers.iter().map(|it| fact_of(it, compilers)));
    facts
        .extend(provenance.settings.iter().map(|(name, value)| ("setting", Some(format!("{name}={value}")))));
    facts.extend([
        ("threads", threads_of(profile).map(|threads| threads.to_string())),
        ("allowed cores", provenance.allowed_cores.clone()),
        ("cores of a team", cores_of_team(profile).map(|cores| cores.to_string())),
        ("processor", provenance.processor.clone()),
        ("commit", provenance.commit.as_ref().map(Commit::title)),
    ]);
    let known = facts.into_iter().filter_map(|(name, value)| Some(format!("  {name:15}  {}", value?)));
    ["Provenance".to_owned()].into_iter().chain(known).collect()
}

/// A link often repeats the flags of a call that compiles. Only what it adds is then shown.
fn fact_of(compiler: &Compiler, all: &[Compiler]) -> (&'static str, Option<String>) {
    let title = compiler.title();
    let Some(flags) = &compiler.flags else {
        return ("compiler", Some(format!("{title}, whose flags are not known")));
    };
    let compiling = Vec::from_iter(all.iter().filter(|it| !it.only_links && it.title() == title));
    if !compiler.only_links || compiling.is_empty() {
        return ("compiler", Some(format!("{title}: {}", flags.join(" "))));
    }
    let is_new = |flag: &&String| !compiling.iter().any(|it| it.flags.iter().flatten().any(|it| it == *flag));
    let added = Vec::from_iter(flags.iter().filter(is_new).map(String::as_str));
    ("linked with", (!added.is_empty()).then(|| added.join(" ")))
}

pub(super) fn json(profile: &Profile) -> Value {
    let Some(provenance) = &profile.info.provenance else { return Value::Null };
    let source = if provenance.compilers_of_build.is_empty() { "program" } else { "build" };
    json!({
        "compilers": provenance.compilers(),
        "compilers_from": (!provenance.compilers().is_empty()).then_some(source),
        "settings": provenance.settings,
        "threads": threads_of(profile),
        "binding": {
            "allowed_cores": provenance.allowed_cores,
            "cores_of_team": cores_of_team(profile),
            "proc_bind": provenance.settings.get("OMP_PROC_BIND"),
            "places": provenance.settings.get("OMP_PLACES"),
        },
        "processor": provenance.processor,
        "commit": provenance.commit,
    })
}

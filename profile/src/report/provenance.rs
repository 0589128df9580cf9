//! How a run was built and launched, for people and for scripts.

use serde_json::{Value, json};

use crate::Profile;
use crate::provenance::{Commit, Compiler, cores_of_team, threads_of};

/// A section with its heading, or nothing for a run that has no provenance.
pub(crate) fn lines(profile: &Profile) -> Vec<String> {
    let Some(provenance) = &profile.info.provenance else { return Vec::new() };
    let compiler = |it: &Compiler| match &it.flags {
        Some(flags) => format!("{}: {}", it.title(), flags.join(" ")),
        None => format!("{}, whose flags are not known", it.title()),
    };
    let mut facts = Vec::from_iter(provenance.compilers().iter().map(|it| ("compiler", Some(compiler(it)))));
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

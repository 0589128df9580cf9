//! The page of a profile: its sections, in the order in which a reader wants them.

use std::path::Path;

use super::document::{Section, document};
use super::sources::Sources;
use super::text::preformatted;
use super::{advice, flame, profile_source, region_tables, resource_tables, roofline, run_tables, summary};
use crate::{Profile, report};

pub(crate) fn page(run: &Path, profile: &Profile) -> String {
    let mut files = profile.files_with_hot_lines();
    files.extend(profile.regions.iter().filter_map(|region| region.file.as_deref()));
    let sources = &Sources::read(run, profile, &files);
    let [.., tasks, values] = report::sections(profile);
    let sections = [
        Some(summary::of_profile(profile, sources)),
        advice::section(profile, sources),
        region_tables::regions(profile, sources),
        flame::section(profile, sources),
        run_tables::hot_lines(profile, sources),
        run_tables::functions(profile, sources),
        run_tables::call_sites(profile, sources),
        roofline::section(profile, sources),
        region_tables::vectorisation(profile, sources),
        region_tables::devices(profile, sources),
        region_tables::threads(profile, sources),
        run_tables::ranks(profile),
        region_tables::over_ranks(profile, sources),
        (!tasks.is_empty()).then(|| Section::new("Tasks", preformatted(&tasks))),
        run_tables::gaps(profile, sources),
        resource_tables::events(profile, sources),
        resource_tables::memory(profile, sources),
        (!values.is_empty()).then(|| Section::new("From the program", preformatted(&values))),
        summary::skipped(profile, sources),
        summary::provenance(profile),
        profile_source::section(profile, sources, &files),
    ];
    let sections: Vec<Section> = sections.into_iter().flatten().collect();
    document("Profile", &profile.info.command, &report::headline(profile), &sections)
}

//! Any bytes, as any file of a run's folder, must be read or refused without a panic, and so must be
//! reported.
#![no_main]

use std::path::Path;

use accinst_profile::{Profile, report};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/samples/run-2/before");
    let folder = std::env::temp_dir().join(format!("accview-fuzz-{}", std::process::id()));
    let name = match bytes {
        [b'{', b'\n', ..] => "run.json",
        [b'{', ..] => "directives.json",
        _ => "a.profile",
    };
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::copy(sample.join("run.json"), folder.join("run.json")).unwrap();
    std::fs::write(folder.join(name), bytes).unwrap();
    if let Ok(profile) = Profile::read(&folder) {
        let difference = report::Comparison::new(&profile, &profile, Some(0.1)).text();
        let text = [report::text(&profile), difference, report::json(&profile)].concat();
        assert!(!text.contains('\x1b'));
    }
});

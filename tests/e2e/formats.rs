//! What users stored with earlier releases. The files in `tests/samples` never change.

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::support::{Sandbox, assert_contains, calls, expect, region};

fn samples() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("cp -r \"$ROOT\"/tests/samples/* .");
    sandbox
}

#[test]
fn a_run_of_format_1_opens_whole() {
    let report = samples().json("accview report run-1 --format json");
    assert_eq!(
        calls(&report),
        expect(&[("sample.c", 4, 1), ("sample.c", 5, 2), ("sample.c", 8, 3), ("sample.c", 11, 1)])
    );
    assert_eq!((&report["state"], &report["tasks"]["count"]), (&"interrupted".into(), &3.into()));
    let milliseconds = |line, figure: &str| (region(&report, line)[figure].as_f64().unwrap() * 1e3) as u64;
    assert_eq!((milliseconds(8, "exclusive_s"), milliseconds(11, "open_for_s")), (60, 100));
}

#[test]
fn runs_of_format_2_open_whole_and_compare() {
    let sandbox = samples();
    let report = sandbox.json("accview report run-2/after --format json");
    let thousandths = |figure: &serde_json::Value| (figure.as_f64().unwrap() * 1e3).round() as u64;
    assert_eq!(
        (calls(&report).into_values().sum::<u64>(), &region(&report, 42)["bytes_to_device"]),
        (19, &16000.into())
    );
    assert_eq!(
        (thousandths(&region(&report, 12)["imbalance"]), thousandths(&report["tasks"]["span_s"])),
        (353, 50)
    );
    let difference = sandbox.json("accview diff run-2/before run-2/after --format json");
    let first = &difference["regions"][0];
    assert_eq!((&first["before"]["line"], &first["after"]["line"]), (&10.into(), &12.into()));
}

#[test]
fn a_run_of_format_4_opens_whole_with_its_samples() {
    let report = samples().json("accview report run-4 --format json");
    let thousandths = |figure: &serde_json::Value| (figure.as_f64().unwrap() * 1e3).round() as u64;
    let (hottest, reduction) = (&report["functions"][0], &report["mpi"][1]);
    assert_eq!((&hottest["name"], thousandths(&hottest["self_s"])), (&"__sin_fma".into(), 685));
    assert_eq!([&reduction["line"], &reduction["calls"], &reduction["bytes"]], [16, 10, 80]);
    assert_eq!(thousandths(&report["efficiency"]["parallel"]), 513);
    assert_eq!(report["memory"]["page_faults"], 2614);
}

#[test]
fn a_run_of_format_4_keeps_its_events_allocations_loops_repeats_and_provenance() {
    let report = samples().json("accview report run-4-resources --format json");
    let (triad, site) = (region(&report, 13), &report["allocation_sites"][0]);
    assert_eq!(triad["events"]["page-faults"], 15623);
    assert_eq!([&triad["roofline"]["bytes"], &triad["roofline"]["flops"]], [768e6, 64e6]);
    assert_eq!(triad["roofline"]["roof"]["bytes_per_s"], 34362180108.0);
    assert_eq!(triad["vectorisation"][0]["message"], "loop vectorized using 16 byte vectors");
    assert_eq!(region(&report, 10)["allocated_bytes"], 8 << 20);
    assert_eq!([&site["line"], &site["calls"], &site["bytes"]], [12, 8, 256_000_000]);
    assert_eq!(report["repeats"]["median_s"], 0.10942158);
    assert_eq!(report["provenance"]["compilers"][0]["flags"][0], "-O3");
}

#[test]
fn damaged_samples_leave_the_rest_of_a_run() {
    let ran = samples().run("truncate -s 500 run-4/accview.samples; accview report run-4");
    assert_contains(&ran.stdout, "accview.samples is damaged");
    assert_contains(&ran.stdout, "MPI_Allreduce");
    let newer = "printf '\\2' | dd of=run-4/accview.samples bs=1 seek=16 conv=notrunc; accview report run-4";
    assert_contains(&samples().try_run(newer).stderr, "a newer accview wrote");
}

#[test]
fn a_run_table_of_version_1_applies() {
    let sandbox = samples();
    sandbox.write("a.c", crate::support::SMALL_C);
    assert_eq!(sandbox.run("cp config-1-run.toml accinst.toml; accview").stdout, "6\n");
    assert_eq!(sandbox.report()["control"]["duration_s"], 600.0);
}

#[test]
fn sources_of_format_1_strip_and_build() {
    let sandbox = samples();
    sandbox.run(
        "cd in-place-1; gfortran -fopenmp timed/* $(accinst flags --cflags --libs); accview run -- ./a.out",
    );
    assert_eq!(
        calls(&sandbox.json("cd in-place-1; accview report --format json")).into_values().sum::<u64>(),
        10
    );
    sandbox.run("cd in-place-1; accinst strip timed; diff -r timed original");
}

#[test]
fn fortran_tasks_of_formats_1_and_2_link_keep_their_order_and_strip() {
    for sample in ["in-place-1-tasks", "in-place-2"] {
        let sandbox = samples();
        let compile = format!("gfortran -fopenmp -c {sample}/timed/tasks.f90 $(accinst flags --cflags)");
        let ran =
            sandbox.run(&format!("{compile}; accinst cc gfortran -fopenmp tasks.o; accview run -- ./a.out"));
        let (report, lines) = (sandbox.report(), [(4, 1), (5, 2), (6, 1), (9, 1), (12, 1)]);
        assert_eq!(
            calls(&report),
            expect(&lines.map(|(line, calls)| ("tasks.f90", line, calls))),
            "{sample}"
        );
        assert_eq!((ran.stdout.as_str(), report["tasks"]["edges"].as_array().unwrap().len()), ("3\n", 1));
        sandbox.run(&format!("cd {sample}; accinst strip timed; diff -r timed original"));
    }
}

#[test]
fn a_config_of_version_1_applies() {
    let listing =
        samples().run("cp config-1.toml accinst.toml; accinst list in-place-1/original | grep -c ': timed'");
    assert_eq!(listing.stdout, "2\n");
}

#[test]
fn newer_and_damaged_files_get_a_clear_message() {
    for (damage, cause) in [
        ("truncate -s 300 run-1/*.profile", "is damaged (it is cut short)"),
        ("printf '\\5' | dd of=$(echo run-1/*.profile) bs=1 seek=8 conv=notrunc", "a newer accview wrote"),
        ("sed -i 's/\"version\": 1/\"version\": 2/' run-1/run.json", "a newer accview wrote"),
        ("truncate -s 20 run-1/run.json", "run.json is damaged"),
    ] {
        let ran = samples().try_run(&format!("{damage}; accview report run-1"));
        assert_eq!(ran.code, Some(2));
        assert_contains(&ran.stderr, cause);
    }
    assert_contains(
        &samples().try_run("sed -i 's/format 1/format 3/' in-place-1/timed/*; accinst strip .").stderr,
        "a newer accinst",
    );
}

#[test]
fn no_damage_makes_the_reader_panic() {
    use accinst_profile::{Profile, report};
    let sandbox = samples();
    let runs = [
        ("run-1", "./sample"),
        ("run-2/after", "./solver"),
        ("run-3", "./turns"),
        ("run-4-resources", "./stream"),
    ];
    for (run, command) in runs {
        let name = sandbox.run(&format!("echo -n {run}/*.profile")).stdout;
        let whole = std::fs::read(sandbox.path(&name)).unwrap();
        let byte = prop_oneof![any::<u8>(), 0..12u8, Just(0xff), Just(0x80)];
        let check = |changes: Vec<(usize, u8)>| {
            let mut bytes = whole.clone();
            changes.into_iter().for_each(|(at, byte)| bytes[at] = byte);
            sandbox.write(&name, bytes);
            match Profile::read(&sandbox.path(run)) {
                Ok(profile) => prop_assert!(report::text(&profile).starts_with(command)),
                Err(error) => prop_assert!(error.to_string().contains(".profile")),
            }
            Ok(())
        };
        let changes = prop::collection::vec((0..whole.len().min(12000), byte), 1..200);
        TestRunner::deterministic().run(&changes, check).unwrap();
    }
}

#[test]
fn a_run_of_format_3_opens_whole() {
    let sandbox = samples();
    let report = sandbox.json("accview report run-3 --format json");
    let hundredths = |figure: &serde_json::Value| (figure.as_f64().unwrap() * 1e2).round() as u64;
    assert_eq!(calls(&report), expect(&[("turns.c", 4, 1), ("turns.c", 6, 8)]));
    let figures = ["imbalance", "imbalance_by_barrier", "imbalance_lost_s"]
        .map(|name| hundredths(&region(&report, 6)[name]));
    assert_eq!((figures, &report["cores"]["threads"]), ([0, 50, 20], &2.into()));
    assert_contains(&sandbox.run("accview report run-3 --format html").stdout, "step % 2");
    let edited =
        sandbox.run("sed -i 's/step % 2/step % 3/' run-3/sources.json; accview report run-3 --format html");
    assert_contains(&edited.stdout, "the text that was compiled is not at hand");
}

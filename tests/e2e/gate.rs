//! `accview diff` as a gate. The times of repeats are written by the tests, so no noise reaches a verdict.

use serde_json::{Value, json};

use crate::support::{SMALL_C, Sandbox, assert_contains};

/// The figures of a typical repeat, in seconds. Its one region has a tenth of the run, times `region`.
#[derive(Clone, Copy)]
struct Typical {
    wall: f64,
    work: Option<f64>,
    processor: f64,
    queued: f64,
    region: f64,
    /// How far the slowest and the fastest of the repeats are from it, as a part of it.
    spread: f64,
}

const QUIET: Typical =
    Typical { wall: 10.0, work: Some(20.0), processor: 20.0, queued: 0.0, region: 1.0, spread: 0.01 };
const BUSY: Typical = Typical { wall: 30.0, processor: 26.0, queued: 18.0, ..QUIET };

/// With two copies of one real run, `before` and `after`.
fn recorded() -> Sandbox {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C)]);
    sandbox.run("accview run --repeat 2 -o before a.c; cp -r before after");
    sandbox
}

fn write_repeats(sandbox: &Sandbox, run: &str, typical: Typical) {
    let path = format!("{run}/run.json");
    let mut info: Value = serde_json::from_str(&sandbox.read(&path)).unwrap();
    let repeat = |step: i32| {
        let mut it = info["repeats"]["finished"][0].clone();
        let factor = 1.0 + typical.spread * f64::from(step) / 4.0;
        let set_times = |figures: &mut Value, part: f64| {
            figures["wall_s"] = json!(typical.wall * factor * part);
            figures["work_s"] = json!(typical.work.map(|work| work * factor * part));
        };
        set_times(&mut it, 1.0);
        it["regions"]
            .as_object_mut()
            .unwrap()
            .values_mut()
            .for_each(|it| set_times(it, 0.1 * typical.region));
        it["processor_s"] = json!(typical.processor * factor);
        (it["queued_s"], it["machine_queued_s"]) = (json!(typical.queued), json!(typical.queued));
        it
    };
    info["repeats"] = json!({"asked": 9, "finished": (-4..=4).map(repeat).collect::<Value>()});
    sandbox.write(&path, info.to_string());
}

#[test]
fn a_threshold_fails_only_with_confidence_and_by_a_clock_that_suits_the_machine() {
    let sandbox = recorded();
    let (whole, region) = ("the whole run", "omp parallel at a.c:4");
    let unsampled = Typical { work: None, ..BUSY };
    let cases: [(&str, Typical, Typical, &str, &[&str]); 10] = [
        ("unchanged", QUIET, QUIET, "wall", &[]),
        ("slower", QUIET, Typical { wall: 12.0, ..QUIET }, "wall", &[whole, region]),
        ("lost in noise", QUIET, Typical { wall: 11.0, spread: 0.3, ..QUIET }, "wall", &[]),
        ("within drift", QUIET, Typical { wall: 10.6, spread: 0.0, ..QUIET }, "wall", &[]),
        ("one region", QUIET, Typical { region: 1.5, ..QUIET }, "wall", &[region]),
        ("a tiny region", Typical { region: 0.01, ..QUIET }, Typical { region: 0.05, ..QUIET }, "wall", &[]),
        ("a machine that got busy", QUIET, BUSY, "work", &[]),
        ("one that got quiet", BUSY, Typical { work: Some(24.0), ..QUIET }, "work", &[whole, region]),
        ("lost parallelism", QUIET, Typical { wall: 20.0, queued: 1.0, ..QUIET }, "work", &[whole]),
        ("no samples", unsampled, Typical { processor: 32.0, ..unsampled }, "processor", &[whole]),
    ];
    for (case, before, after, clock, failing) in cases {
        write_repeats(&sandbox, "before", before);
        write_repeats(&sandbox, "after", after);
        let ran = sandbox.try_run("accview diff before after --threshold 5 --format json");
        let diff: Value = serde_json::from_str(&ran.stdout).unwrap();
        let subject = |failure: &Value| failure.as_str().unwrap().split(": ").next().unwrap().to_owned();
        assert_eq!(
            Vec::from_iter(diff["failures"].as_array().unwrap().iter().map(subject)),
            failing,
            "{case}"
        );
        let code = Some(i32::from(!failing.is_empty()));
        assert_eq!((ran.code, &diff["repeats"]["clock"]), (code, &json!(clock)), "{case}");
    }

    write_repeats(&sandbox, "before", QUIET);
    write_repeats(&sandbox, "after", BUSY);
    let text = sandbox.run("accview diff before after").stdout;
    assert_contains(&text, "Of 9 and 9 repeats, a typical one took 10.0 s before and 30.0 s after (x3.0).");
    assert_contains(&text, "(+0.0%). With 95% confidence the change is -3.0% to +3.0%.");
    assert_contains(&text, "for 60.0% of the time, this or another program on the machine was waiting");
    let by_wall = sandbox.try_run("accview diff before after --threshold 5 --clock wall --format markdown");
    assert!(by_wall.code == Some(1) && by_wall.stdout.starts_with("### Performance: failed\n"));
    assert_contains(&by_wall.stdout, "| +2.00 s | 1.00 s | 3.00 s | 3 | `omp parallel` | `a.c:4` |");
}

#[test]
fn limits_hold_calls_and_the_bytes_that_a_device_would_move() {
    let source = "int main(int count, char **words) {\n  static double a[100];\n\
        for (int i = 0; i < 3 + count; i++)\n#pragma acc parallel loop copyin(a)\n\
        for (int j = 0; j < 100; j++) a[j] = j;\n}\n";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.try_run("accview verify -o four --build 'gcc -fopenacc a.c -o a' -- ./a; true");
    sandbox.try_run("accview verify -o five -- ./a more");
    sandbox.run(
        "accview diff four five --limit calls=25%,bytes-from-device; accview diff five four --limit calls",
    );
    let failed = sandbox.try_run("accview diff four five --limit calls=24 --limit bytes-to-device");
    assert_eq!(failed.code, Some(1));
    assert_contains(&failed.stdout, "the whole run: bytes-to-device rose from 3,200 to 4,000");
    assert_contains(&failed.stdout, "acc parallel loop at a.c:4: calls rose from 4 to 5");
    let unseen = sandbox.try_run("accview diff four five --limit mpi-calls");
    assert_eq!(unseen.code, Some(1));
    assert_contains(&unseen.stdout, "mpi-calls was not measured in the first run");
    for (options, cause) in [
        ("--limit bytes", "choose a figure from calls, bytes-to-device"),
        ("--limit calls=-1", "as in calls=10%"),
        ("--limit calls --threshold 5", "whose times say nothing"),
        ("--limit calls --clock work", "needs repeats"),
    ] {
        let refused = sandbox.try_run(&format!("accview diff four five {options}"));
        assert_eq!(refused.code, Some(2));
        assert_contains(&refused.stderr, cause);
    }
}

#[test]
fn limits_hold_the_calls_and_bytes_of_mpi() {
    let source = "#include <mpi.h>\nint main(int count, char **words) {\n  double a[9] = {0};\n\
        MPI_Init(0, 0);\n  MPI_Bcast(a, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);\n  MPI_Finalize();\n}\n";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.run("mpicc.mpich a.c -o a; accview run --repeat 2 -o one -- ./a; accview run -o two -- ./a more");
    let ran = sandbox.try_run("accview diff one two --limit mpi-calls,mpi-bytes --format json");
    let diff: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    assert_eq!(diff["failures"], json!(["the whole run: mpi-bytes rose from 8 to 16"]));
    assert_eq!((&diff["limits"][0]["after"], &diff["limits"][0]["passed"]), (&json!(3), &json!(true)));
}

#[test]
fn work_that_no_sample_measured_is_not_shown_as_zero() {
    let sandbox = recorded();
    let unsampled = Typical { region: 0.0, ..BUSY };
    let diff = |before, after| {
        write_repeats(&sandbox, "before", before);
        write_repeats(&sandbox, "after", after);
        sandbox.run("accview diff before after --format markdown").stdout
    };
    let in_neither = diff(unsampled, unsampled);
    assert!(!in_neither.contains("a.c:4"), "{in_neither}");
    assert_contains(&in_neither, "too few samples to judge 1 region;");
    assert_contains(&diff(unsampled, BUSY), "| by | after | calls |");
    let only_before = diff(BUSY, unsampled);
    assert_contains(&only_before, "| -2.00 s | 2.00 s | 3 |");
    assert!(!only_before.contains("| -100.0% |"), "{only_before}");
}

#[test]
fn repeats_of_a_program_with_no_directive_are_judged_as_a_whole() {
    let source = "int main(void) { for (volatile long i = 0; i < 50000000; i++) {} }";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.run("accview run --repeat 2 -o before a.c; cp -r before after");
    write_repeats(&sandbox, "before", QUIET);
    let failures = |after| {
        write_repeats(&sandbox, "after", after);
        let ran = sandbox.try_run("accview diff before after --threshold 5 --format json");
        serde_json::from_str::<Value>(&ran.stdout).unwrap()["failures"].to_string()
    };
    assert_eq!(failures(QUIET), "[]");
    assert_contains(&failures(Typical { wall: 12.0, work: Some(24.0), ..QUIET }), "the whole run: +20");
}

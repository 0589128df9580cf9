//! `accview run --repeat`.

use serde_json::json;

use crate::support::{SMALL_C, Sandbox, assert_contains};

#[test]
fn repeats_share_one_build_one_folder_and_one_input_and_stop_at_a_failure() {
    let sandbox = Sandbox::with(&[("a.c", SMALL_C), ("input", "skipped\nread\n")]);
    let ran = sandbox.run(
        "{ read -r; accview run --repeat 3 --build 'echo >> builds; gcc -fopenmp a.c -o a' \
         -- sh -c 'cat; ./a'; } < input; ls .accview | grep run-",
    );
    assert_eq!((ran.stdout, sandbox.read("builds")), ("read\n6\n".repeat(3) + "run-0001\n", "\n".to_owned()));
    assert_contains(&ran.stderr, "the last of 3 repeats");
    assert_contains(&ran.stderr, "with a median of");
    let report = sandbox.report();
    assert_eq!((&report["regions"][0]["calls"], &report["repeats"]["asked"]), (&json!(3), &json!(3)));
    assert_eq!(report["repeats"]["runs"][2]["measured_s"], report["measured_s"]);

    let failed = sandbox.try_run("accview run --repeat 5 -- sh -c './a; test -e ran && exit 7; touch ran'");
    assert_eq!((failed.code, failed.stdout.as_str()), (Some(7), "6\n6\n"));
    assert_contains(&failed.stderr, "only 1 of the 5 repeats succeeded");
    assert_eq!(sandbox.try_run("accview diff 1 2 --threshold 100000").code, Some(1));

    // The program succeeds although accview has been asked to stop.
    let stopped =
        sandbox.try_run("accview run --repeat 5 -- sh -c 'trap \"\" TERM; kill $PPID; ./a'; echo went on");
    assert_eq!(stopped.stdout, "6\n");
    let gate = sandbox.try_run("accview diff 1 3 --threshold 100000");
    assert_contains(&gate.stdout, "the second run stopped after 1 of 5 repeats");

    sandbox.run("accview run -o .accview/run-0001 -- ./a");
    assert_eq!(sandbox.json("accview report 1 --format json")["repeats"], json!(null));
}

#[test]
fn building_the_collector_is_not_counted_as_the_first_repeats_processor_time() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .run("TIMEFORMAT='%U'; time XDG_CACHE_HOME=$PWD/empty accview run --repeat 2 -- true 2> /dev/null");
    let with_building: f64 = ran.stderr.trim().parse().unwrap();
    let first = sandbox.report()["repeats"]["runs"][0]["processor_s"].as_f64().unwrap();
    assert!(first > 0.0 && first < with_building / 10.0, "{first} of {with_building}");
}

#[test]
fn what_cannot_be_repeated_is_refused_before_the_build() {
    let sandbox = Sandbox::new();
    for (start, cause) in [
        ("accview run --repeat 0", "not in 1.."),
        ("accview run --repeat 2 --tool nvtx", "drop --repeat or --tool"),
        ("PMI_RANK=0 PMI_SIZE=2 accview run --repeat 2 -o out", "one accview for all ranks"),
        ("mkfifo pipe; exec <> pipe; echo input > pipe; accview run --repeat 2", "save it in a file"),
    ] {
        let ran = sandbox.try_run(&format!("{start} --build 'touch built' -- true"));
        assert_eq!((ran.code, sandbox.path("built").exists()), (Some(2), false), "{start}");
        assert_contains(&ran.stderr, cause);
    }
}

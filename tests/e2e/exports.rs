//! The exports of a profile, read by other programs.

use serde_json::{Value, json};

use crate::by_hand::{NASTY, OUR_STUBS, built, named};
use crate::support::{DIAMOND_C, Sandbox, assert_contains};

pub(crate) fn read_csv(sandbox: &Sandbox, path: &str) -> Value {
    sandbox.json(&format!(
        "python3 -c 'import csv, json, sys; \
        print(json.dumps(list(csv.DictReader(sys.stdin, strict=True))))' < {path}"
    ))
}

fn with_nasty_names() -> Sandbox {
    let sandbox = built(OUR_STUBS);
    sandbox.run(". ./name; accview run -- ./hand \"$NAME\"");
    sandbox
}

#[test]
fn names_stay_text_in_csv_and_folded_stacks() {
    let sandbox = with_nasty_names();
    sandbox.run("accview report --format csv -o a.csv; accview report --format apex -o apex");
    let guarded = format!("'{NASTY}");
    let row = named(&read_csv(&sandbox, "a.csv"), "directive", &guarded).clone();
    assert_eq!(json!([row["calls"], row["file"], row["imbalance"]]), json!(["2", "", ""]));
    assert_eq!(
        named(&read_csv(&sandbox, "apex/apex_profiles.csv"), "name", &guarded)["num samples/calls"],
        "2"
    );
    assert_eq!(named(&read_csv(&sandbox, "apex/apex_profiles.csv"), "name", "residual")["stddev"], "0.5");
    let folded = sandbox.run("accview report --format folded").stdout;
    assert_contains(&folded, &format!("\nouter hand.c:3;step [1];{} ", NASTY.replace(';', "；")));
    let microseconds: u64 =
        folded.lines().map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum();
    assert!((microseconds as f64 - 1e6 * sandbox.report()["in_regions_s"].as_f64().unwrap()).abs() < 20.0);
}

#[test]
fn apexs_task_tree_has_several_parents_and_each_before_its_child() {
    let sandbox = Sandbox::with(&[("a.c", DIAMOND_C)]);
    sandbox.run("accview run a.c; accview report --format apex");
    let tree = read_csv(&sandbox, ".accview/run-0001/apex/apex_tasktree.csv");
    let rows = tree.as_array().unwrap();
    let at = |line: u32| {
        rows.iter().position(|it| it["name"].as_str().unwrap().ends_with(&format!("{{{line}}}]"))).unwrap()
    };
    let mut middle =
        [9, 11].map(|line| rows[at(line)]["node index"].as_str().unwrap().parse::<u32>().unwrap());
    middle.sort();
    assert_eq!(
        json!([rows[at(13)]["parent index"], rows[at(13)]["depth"]]),
        json!([json!(middle).to_string(), "3"])
    );
    assert!(at(7) < at(9).min(at(11)) && at(9).max(at(11)) < at(13));
}

#[test]
fn taus_files_add_up_and_replace_only_our_own() {
    let sandbox = Sandbox::with(&[("a.c", DIAMOND_C), ("theirs/profile.0.0.0", "kept")]);
    sandbox.run(
        "accview run a.c; accview report --format tau -o tau; cp tau/profile.0.0.{1,2}; accview \
        report --format tau -o tau",
    );
    assert_eq!(sandbox.run("ls tau").stdout, "profile.0.0.0\nprofile.0.0.1\n");
    let total = "grep -hv '=>' tau/* | awk -F '\" ' '/^\"main/ { split($2, figures, \" \"); calls += \
        figures[1] } END { print calls }'";
    assert_eq!(sandbox.run(total).stdout, "12\n");
    assert_contains(
        &sandbox.try_run("accview report --format tau -o theirs").stderr,
        "will not be overwritten",
    );
    assert_eq!(sandbox.read("theirs/profile.0.0.0"), "kept");
}

#[test]
#[ignore = "needs TAU on the path"]
fn pprof_reads_the_export() {
    let sandbox = with_nasty_names();
    sandbox.run("which pprof tau_exec");
    let ran = sandbox.run("accview report --format tau -o tau 2> /dev/null; cd tau; pprof -a");
    let row = |end: &str| {
        Vec::from_iter(
            ran.stdout
                .lines()
                .find(|line| line.trim_end().ends_with(end) && !line.contains("=>"))
                .unwrap()
                .split_whitespace(),
        )
    };
    assert_eq!((row("d & \\e")[3], row("d & \\e")[6], ran.stderr.as_str()), ("2", "=1+1,", ""));
    assert_eq!(row("residual"), ["2", "2.5", "1.5", "2", "0.5", "residual"]);
}

//! `--trace`, and its exports as other programs read them.

use serde_json::{Value, json};

use crate::by_hand::{NASTY, OUR_STUBS, built, named};
use crate::support::{DIAMOND_C, Sandbox, assert_contains, assert_near, region};

const READER: &str = "node \"$ROOT/editors/vscode/test/trace.mjs\"";

fn events(sandbox: &Sandbox, phase: &str) -> Vec<Value> {
    let trace = sandbox.json("accview report --format trace");
    trace["traceEvents"].as_array().unwrap().iter().filter(|it| it["ph"] == phase).cloned().collect()
}

/// Has `otf2-print` check the archive, and counts the entries and exits of the regions with this text.
fn otf2_counts(sandbox: &Sandbox, text: &str) -> [usize; 2] {
    let printed = sandbox
        .run("accview report --format otf2 -o otf2 2> /dev/null; otf2-print -Werror -A otf2/traces.otf2");
    assert_eq!(printed.stderr, "");
    ["ENTER", "LEAVE"].map(|kind| {
        printed.stdout.lines().filter(|line| line.starts_with(kind) && line.contains(text)).count()
    })
}

/// A reader's rounding may take slices that touch for slices that overlap.
fn assert_no_slices_touch(slices: &[Value]) {
    let nanoseconds = |time: &Value| (time.as_f64().unwrap() * 1e3).round() as u64;
    let mut edges = std::collections::HashSet::new();
    for slice in slices {
        let start = nanoseconds(&slice["ts"]);
        for edge in [start, start + nanoseconds(&slice["dur"])] {
            assert!(edges.insert((slice["tid"].as_u64(), edge)), "{slice} touches another");
        }
    }
}

#[test]
fn devtools_reads_the_nesting_and_the_arrows_of_a_diamond() {
    for compiler in ["gcc", "clang-19"] {
        let sandbox = Sandbox::with(&[("a.c", DIAMOND_C)]);
        let read = sandbox.json(&format!(
            "CC={compiler} accview run --trace a.c; accview report --format trace -o a.json; {READER} a.json"
        ));
        let task = |line: u32| format!("omp task a.c:{line}");
        let flows = [(11, 13), (7, 11), (7, 9), (9, 13)].map(|(from, to)| [task(from), task(to)]);
        assert_eq!(read["flows"], json!(flows));
        let count =
            |slice: Value| read["slices"].as_array().unwrap().iter().filter(|it| **it == slice).count();
        let nested = [
            json!(["omp critical a.c:17", null]),
            json!(["omp single a.c:5", "omp parallel a.c:4"]),
            json!(["omp single a.c:5", "worker"]),
        ];
        assert_eq!(nested.map(count), [5, 1, 1]);
        assert_eq!([otf2_counts(&sandbox, "a.c:17"), otf2_counts(&sandbox, "omp task")], [[5, 5], [4, 4]]);
    }
}

#[test]
fn arguments_counters_transfers_and_odd_names_are_in_the_trace() {
    let sandbox = built(OUR_STUBS);
    let read = sandbox.json(&format!(
        ". ./name; accview run --trace -- ./hand \"$NAME\" >&2; accview report \
        --format trace -o a.json; {READER} a.json"
    ));
    assert_eq!(read["flows"], json!([["first", "last"], ["second", "last"]]));
    let slices = json!(events(&sandbox, "X"));
    assert_eq!(read["slices"].as_array().unwrap().len(), slices.as_array().unwrap().len());
    assert_no_slices_touch(slices.as_array().unwrap());
    let wanted =
        json!({"GUID": "13", "Parent GUID": ["11", "12"], "rows": -7, "label": NASTY, "argument 3": 0.5});
    assert_eq!(named(&slices, "name", "last")["args"], wanted);
    assert_eq!(["C", "b", "e", "i"].map(|phase| events(&sandbox, phase).len()), [4, 2, 2, 1]);
    assert_eq!([otf2_counts(&sandbox, NASTY), otf2_counts(&sandbox, "paused")], [[2, 2], [0, 0]]);
}

const LOOP: &str = "#include <signal.h>\n#include <stdlib.h>\n#include <unistd.h>\n\
    int main(int n, char **words) {\n#pragma omp single\n  for (int i = 0; i < 100000; i++)\n\
    #pragma omp critical\n    if (n > 1 && i == atoi(words[1])) usleep(300000), raise(SIGKILL);\n}\n";

#[test]
fn a_kill_loses_no_event() {
    let sandbox = Sandbox::with(&[("a.c", LOOP)]);
    assert_ne!(sandbox.try_run("accview run --trace a.c -- 49999").code, Some(0));
    let slices = events(&sandbox, "X");
    let unfinished: Vec<_> = slices.iter().filter(|it| it["args"]["unfinished"] == true).collect();
    assert_eq!((slices.len(), unfinished.len()), (50001, 2));
    assert_near(&region(&sandbox.report(), 7)["open_for_s"], unfinished[0]["dur"].as_f64().unwrap() / 1e6);
    assert_eq!(otf2_counts(&sandbox, "a.c:7"), [50000; 2]);
}

#[test]
fn the_limit_says_exactly_what_it_dropped() {
    let sandbox = Sandbox::with(&[("a.c", LOOP)]);
    let said = sandbox.run("accview run --trace-limit 0.5 a.c").stderr;
    assert_eq!(sandbox.run("cat .accview/run-0001/*.trace | wc -c").stdout, "524288\n");
    let dropped: usize = said
        .split("the trace dropped ")
        .nth(1)
        .unwrap()
        .split(' ')
        .next()
        .unwrap()
        .replace(',', "")
        .parse()
        .unwrap();
    let kept: usize =
        events(&sandbox, "X").iter().map(|it| if it["args"]["unfinished"] == true { 1 } else { 2 }).sum();
    assert_eq!((kept + dropped, &region(&sandbox.report(), 7)["calls"]), (200_002, &100_000.into()));
    assert_contains(&said, "raise --trace-limit");
}

#[test]
fn ranks_share_one_axis_and_a_window_cuts_it() {
    let source = "#include <stdio.h>\n#include <time.h>\n#include <unistd.h>\n\
        int main(void) {\n  struct timespec now;\n#pragma omp single\n  usleep(400000);\n\
        #pragma omp critical\n  clock_gettime(CLOCK_REALTIME, &now);\n  printf(\"%f \", now.tv_sec + \
        now.tv_nsec * 1e-9);\n}\n";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    let ranks =
        "accinst cc gcc -fopenmp a.c; accview run --trace -- sh -c 'PMI_RANK=1 ./a.out; PMI_RANK=0 ./a.out'";
    let truth = crate::collector::numbers(&sandbox.run(ranks).stdout);
    let slices = events(&sandbox, "X");
    let start = |rank: u32| {
        slices.iter().find(|it| it["pid"] == rank && it["args"]["line"] == 8).unwrap()["ts"].as_f64().unwrap()
            / 1e6
    };
    assert_near(&(start(0) - start(1)).into(), truth[1] - truth[0]);
    assert_eq!(otf2_counts(&sandbox, "a.c:8"), [2, 2]);

    sandbox.run("accview run --trace --delay 200ms -- ./a.out");
    let cut = named(&json!(events(&sandbox, "X")), "name", "omp single a.c:6")["dur"].as_f64().unwrap() / 1e6;
    assert_near(&region(&sandbox.report(), 6)["inclusive_s"], cut);
}

#[test]
fn a_run_without_a_trace_and_a_missing_library_get_a_next_step() {
    let sandbox = Sandbox::with(&[("a.c", DIAMOND_C), ("kept.json", "kept")]);
    assert_contains(
        &sandbox.try_run("accview run a.c; accview report --format trace -o kept.json").stderr,
        "accview run --trace",
    );
    assert_eq!(sandbox.read("kept.json"), "kept");
    let ran = sandbox.try_run("accview run --trace a.c; ACCVIEW_OTF2=none.so accview report --format otf2");
    assert_contains(&ran.stderr, "install otf2-tools");
}

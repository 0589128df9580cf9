//! `accview scale`. The programs sleep, which needs no core, and time their own sleeps, so that a busy
//! machine changes the truth and the figure alike.

use serde_json::{Value, json};

use crate::by_hand::{NASTY, OUR_STUBS, built, named};
use crate::collector::{NAP, numbers};
use crate::exports::read_csv;
use crate::support::{Sandbox, assert_contains, assert_near, region};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn sizes(study: &Value) -> Value {
    study["points"].as_array().unwrap().iter().map(|it| json!([it["ranks"], it["threads"]])).collect()
}

#[test]
fn a_known_serial_share_is_found_and_named_as_the_limit() {
    let source = format!(
        "{NAP}int main(void) {{
  double serial = nap(800), start = omp_get_wtime();
#pragma omp parallel for
  for (int i = 0; i < 4; i++) nap(300);
  double middle = omp_get_wtime();
#pragma omp parallel for
  for (int i = 0; i < 4; i++) nap(i ? 0 : 300);
  printf(\"%f %f %f\\n\", serial, middle - start, omp_get_wtime() - middle);
}}
"
    );
    let sandbox = Sandbox::with(&[("a.c", &source)]);
    let study = sandbox.json(
        "taskset -c $(taskset -cp $$ | grep -o '[0-9]*$') accview scale --threads 4,1 \
        --repeat 1 --format json a.c",
    );
    let [one, four] = [1, 4].map(|it| numbers(&sandbox.read(&format!(".accview/scale-0001/1x{it}-1.log"))));
    let assert_close = |found: &Value, truth: f64| {
        assert!((number(found) / truth - 1.0).abs() < 0.05, "{found} is not within 5% of {truth}: {study:#}");
    };
    assert_eq!(json!([sizes(&study), study["base"]]), json!([[[1, 1], [1, 4]], {"threads": 1, "ranks": 1}]));
    assert_close(&study["serial_share"], one[0] / one.iter().sum::<f64>());

    let [base, point] = [0, 1].map(|at| &study["points"][at]);
    assert_close(&point["efficiency"], number(&base["wall_s"]) / number(&point["wall_s"]) / 4.0);
    assert_near(&json!(one[1] / number(&region(point, 8)["speedup"])), four[1]);
    assert_near(&json!(one[2] / 4.0 / number(&region(point, 11)["efficiency"])), four[2]);
    assert_eq!(study["limits"][0]["kind"], "serial");
    assert_near(
        &named(&study["limits"], "name", "omp parallel for a.c:11")["lost_s"],
        four[2] - one[2] / 4.0,
    );
    assert_eq!(json!([base["oversubscribed"], point["oversubscribed"]]), json!([false, true]));
    assert_contains(&study["notes"].to_string(), "more threads than cores with 4 threads");
}

#[test]
fn ranks_come_from_the_configured_command_and_their_waits_are_a_row() {
    let source = format!(
        "{NAP}#include <mpi.h>
int main(void) {{
  int rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel
  nap(rank ? 0 : 600);
  double start = omp_get_wtime();
  MPI_Barrier(MPI_COMM_WORLD);
  printf(\"%f\\n\", omp_get_wtime() - start);
  MPI_Finalize();
}}
"
    );
    let settings = "[run]\nbuild = 'echo >> builds; mpicc.mpich -fopenmp a.c'\n\
        command = 'mpirun.mpich -n {ranks} ./a.out'\n";
    let sandbox = Sandbox::with(&[("a.c", &source), ("accinst.toml", settings), ("below/empty", "")]);
    let study = sandbox.json("cd below; accview scale --ranks 1,2 --repeat 1 --format json -o out; cat out");
    assert_eq!((sizes(&study), sandbox.read("builds")), (json!([[1, 2], [2, 2]]), "\n".to_owned()));
    let waited: f64 = numbers(&sandbox.read(".accview/scale-0001/2x2-1.log")).iter().sum();
    let mpi = named(&study["limits"], "kind", "mpi");
    // The row also has the wait of the rank that reaches MPI_Finalize first, which is far shorter.
    assert!((0.9..1.8).contains(&(number(&mpi["exclusive_s"]) / (waited / 2.0))), "{waited}: {mpi}");
}

#[test]
fn repeats_take_turns_and_a_failing_point_loses_no_other() {
    let script = "echo $OMP_NUM_THREADS $1 >> order; echo chatter; [ $1 != 2 ] || { echo no luck; exit 7; }";
    let sandbox = Sandbox::with(&[("app", script)]);
    let ran = sandbox.try_run("accview scale --threads 1,2,3 --repeat 2 --format json -- sh app {threads}");
    assert_eq!((ran.code, sandbox.read("order").as_str()), (Some(1), "1 1\n2 2\n3 3\n1 1\n3 3\n"));
    assert_contains(
        &ran.stderr,
        "error: with 2 threads, the program failed (exit status: 7); its output is in",
    );
    assert_contains(&ran.stderr, "  no luck");
    let study: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(json!([sizes(&study), study["failures"][0]["threads"]]), json!([[[1, 1], [1, 3]], 2]));
    assert_eq!(study["points"][1]["all_wall_s"].as_array().unwrap().len(), 2);
    assert_contains(&study["notes"].to_string(), "no instrumented code ran");
}

#[test]
fn an_interrupted_study_reports_the_runs_that_ended() {
    let sandbox = Sandbox::with(&[("app", "[ $1 = 1 ] || { kill $PPID; sleep 100; }")]);
    let ran = sandbox.try_run("accview scale --threads 1,2 -- sh app {threads}");
    assert_eq!(ran.code, Some(1), "{}", ran.stderr);
    ["The base point is 1 thread", "was interrupted"].iter().for_each(|it| assert_contains(&ran.stdout, it));
}

#[test]
fn what_cannot_work_is_refused_before_the_build() {
    let sandbox = Sandbox::new();
    for (arguments, advice) in [
        ("--ranks 1,2 -- ./app", "--ranks needs {ranks} in the command"),
        ("-- mpirun -n {ranks} ./app", "as in --ranks 1,2,4"),
        ("--threads 2,2 -- ./app", "two points or more"),
        ("--threads 0,1 -- ./app", "from 1 up"),
        ("-o nowhere/out -- ./app", "does not exist"),
    ] {
        let ran = sandbox.try_run(&format!("accview scale --build 'touch built' {arguments}"));
        assert_contains(&ran.stderr, advice);
        assert!(ran.code == Some(2) && !sandbox.path("built").exists(), "{arguments}");
    }
}

#[test]
fn names_stay_text_in_the_terminal_the_csv_and_the_page() {
    let sandbox = built(OUR_STUBS);
    let scale = |options: &str| {
        let command = "./hand $'\\e[2J' \"$NAME\"";
        sandbox
            .run(&format!(". ./name; accview scale --threads 1,2 --repeat 1 {options} -- {command}"))
            .stdout
    };
    let text = scale("");
    ["2 threads  █", NASTY, "the program used 1 thread"].iter().for_each(|it| assert_contains(&text, it));
    assert!(!text.contains('\x1b'));
    scale("--format csv -o a.csv");
    assert_eq!(named(&read_csv(&sandbox, "a.csv"), "name", &format!("'{NASTY}"))["kind"], "region");
    let page = scale("--format html");
    ["<svg", "&lt;u&gt;b&lt;/u&gt;"].iter().for_each(|it| assert_contains(&page, it));
    assert!(!page.contains("<u>") && page.matches("<script").count() == 1);
}

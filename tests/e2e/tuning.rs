//! `accview tune`. The programs sleep, so that a busy machine does not change which setting is best.

use serde_json::Value;

use crate::devices::CLANG_OFFLOAD;
use crate::lsp_client::Client;
use crate::support::{Sandbox, assert_contains, eventually};

/// A static schedule gives the second of two threads all the work.
const UNEVEN_C: &str = "#include <stdio.h>
#include <unistd.h>
int main(void) {
  int sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 8; i++) sum += i + usleep(i < 4 ? 0 : 50000);
  printf(\"%d\\n\", sum);
}
";
const FEW: &str = "--space schedule=static,dynamic --space chunk=default";

#[test]
fn an_incremental_build_gets_a_patch_that_the_editor_and_the_report_offer_too() {
    let makefile = "app: a.o\n\tgcc -fopenmp a.o -o app\n\
        a.o: my\\ src/a.c\n\techo >> builds; gcc -fopenmp -c 'my src/a.c'\n";
    let text = UNEVEN_C.replace('\n', "\r\n");
    let sandbox = Sandbox::with(&[("my src/a.c", &text), ("Makefile", makefile)]);
    let said = sandbox
        .run(&format!("accview tune {FEW} --verify 'grep -x 28' --patch found --build make -- ./app"))
        .stdout;
    ["  schedule(dynamic) saves", "99% interval", "patch -p1 < found"]
        .iter()
        .for_each(|text| assert_contains(&said, text));
    assert_eq!((sandbox.read("my src/a.c"), sandbox.read("builds").len()), (text.clone(), 4));
    assert_eq!(sandbox.run("ls -A . .accview | grep -E 'accview-|trial|a[.]o' || ./app").stdout, "28\n");
    assert_eq!(sandbox.report()["advice"][0]["remedy"], "Write schedule(dynamic)");

    let wanted = text.replace("sum)\r\n  for", "sum) schedule(dynamic)\r\n  for");
    let mut client = Client::start(&sandbox, "utf-16");
    client.open("my src/a.c", &text);
    let actions = eventually("the action", || {
        Some(client.ask("codeAction", "my src/a.c", 4, 3)).filter(Value::is_array)
    });
    assert_contains(actions[0]["title"].as_str().unwrap(), "Use schedule(dynamic), which took");
    let edits: &Value = actions[0]["edit"]["changes"].as_object().unwrap().values().next().unwrap();
    assert_eq!(edits[0]["newText"], wanted.split_inclusive('\n').nth(4).unwrap());

    sandbox.run(
        "git init -q; git apply --check found; patch --binary -p1 < found; accview run --build make -- ./app",
    );
    assert_eq!(
        (sandbox.read("my src/a.c"), sandbox.report()["advice"].to_string().contains("tuned")),
        (wanted, false)
    );
}

#[test]
fn a_schedule_that_is_left_to_run_time_is_compared_with_the_one_that_it_gets() {
    let sandbox =
        Sandbox::with(&[("a.c", &UNEVEN_C.replace("sum)\n  for", "sum) schedule(runtime)\n  for"))]);
    // The two threads sleep for 0.2 s under this schedule, and for 0.1 s under libgomp's default.
    let said =
        sandbox.run(&format!("OMP_SCHEDULE=static accview tune {FEW} --space num_threads= a.c")).stdout;
    assert_contains(&said, "  schedule(dynamic) saves");
    assert_contains(&said, "OMP_SCHEDULE and omp_set_schedule no longer apply to a.c:5");
    sandbox.run("patch -p1 < .accview/tune.patch");
    assert_eq!(sandbox.read("a.c"), UNEVEN_C.replace("sum)\n  for", "sum) schedule(dynamic)\n  for"));
}

#[test]
fn fortran_patches_keep_within_their_columns() {
    let body = "      use iso_c_binding\n      interface\n      subroutine usleep(n) bind(c)\n      \
        integer, value :: n\n      end\n      end interface\n\
        DIRECTIVE\n      do i = 1, 8\n      call usleep(i / 5 * 50000)\n      end do\n      end\n";
    let padded = |start: &str, end: &str, columns: usize| format!("{start}{end:>0$}", columns - start.len());
    for (file, directive, last_line) in [
        ("a.f", padded("C$OMP PARALLEL DO", "PRIVATE(I)", 70), "C$OMP& SCHEDULE(dynamic)"),
        ("b.f", padded("c$omp parallel do", "schedule(static)", 72), "c$omp& schedule(dynamic)"),
        ("a.f90", padded("!$omp parallel do &\n", "!$omp private(i)", 149), "!$omp schedule(dynamic)"),
        ("b.f90", padded("  !$omp parallel do", "schedule(static)", 132), "  !$omp schedule(dynamic)"),
    ] {
        let sandbox = Sandbox::with(&[(file, &body.replace("DIRECTIVE", &directive))]);
        sandbox.run(&format!(
            "accview tune {FEW} {file}; patch -p1 < .accview/tune.patch; gfortran -fopenmp \
            -Werror=line-truncation {file}"
        ));
        let patched = sandbox.read(file);
        assert_eq!(
            patched.lines().take_while(|line| !line.contains("do i =")).last().map(str::to_lowercase),
            Some(last_line.to_lowercase()),
            "{patched}"
        );
    }
}

#[test]
fn a_class_that_only_sizes_things_by_the_threads_stops_no_tuning() {
    let source = "#include <omp.h>\n#include <unistd.h>\n\
        struct Grid { int n; Grid() { n = omp_get_max_threads() + omp_get_thread_num(); } };\n\
        int main() {\n  Grid grid;\n#pragma omp parallel for\n  for (int i = 0; i < 8; i++) usleep(grid.n + \
        i / 4 * 50000);\n}\n";
    assert_contains(
        &Sandbox::with(&[("a.cpp", source)]).run(&format!("accview tune {FEW} a.cpp")).stdout,
        "  schedule(dynamic) saves",
    );
}

#[test]
fn a_balanced_loop_gets_no_patch() {
    let sandbox = Sandbox::with(&[("a.c", &UNEVEN_C.replace("i < 4 ? 0 : 50000", "30000"))]);
    assert_contains(
        &sandbox.run(&format!("accview tune {FEW} --patch found a.c")).stdout,
        "Nothing is proposed",
    );
    assert!(!sandbox.path("found").exists());
}

/// It has a second uneven loop, and at line 8 one that goes wrong under some schedules.
const FRAGILE_C: &str = "#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) {
  omp_sched_t kind;
  int chunk, wrong = 0;
#pragma omp parallel for private(kind, chunk) reduction(+ : wrong)
  for (int i = 0; i < 8; i++) {
    omp_get_schedule(&kind, &chunk);
    if (chunk == 2) abort();
    if (chunk == 3) pause();
    wrong += chunk == 4, usleep(i < 4 ? 0 : 40000);
  }
#pragma omp parallel
#pragma omp for
  for (int i = 0; i < 16; i++) usleep(i < 8 ? 0 : 20000);
  printf(\"%d\\n\", wrong);
}
";

#[test]
fn regions_share_runs_and_a_bad_candidate_is_dropped_for_its_own_region_alone() {
    let sandbox = Sandbox::with(&[("a.c", FRAGILE_C)]);
    let said = sandbox
        .run(
            "accview tune --space schedule=dynamic --space chunk=1,2,3,4 --space \
        num_threads= --verify 'grep -x 0' a.c",
        )
        .stdout;
    let (fragile, other) = said.split_at(said.find("a.c:8").unwrap()).1.split_once("saves").unwrap();
    assert_contains(fragile, "4 settings tried\n  schedule(dynamic)");
    ["2) fails (signal: 6", "3) times out", "4) fails `grep -x 0`"]
        .iter()
        .for_each(|text| assert_contains(other, text));
    assert_eq!((said.matches("dropped:").count(), said.matches(" saves ").count()), (3, 3), "{said}");
}

#[test]
fn an_interrupted_search_cleans_up_and_resumes() {
    let sandbox = Sandbox::with(&[("a.c", UNEVEN_C)]);
    let tune =
        format!("accview tune {FEW} --verify 'echo >> runs; test $(wc -l < runs) != 4 || kill $PPID' a.c");
    assert_contains(&sandbox.try_run(&tune).stderr, "interrupted");
    assert_eq!(sandbox.run("ls -A .accview/build").stdout, "a\n");
    let budget = sandbox.run(&format!("{tune} --runs 1")).stdout;
    assert_contains(&budget, "took 2 results from an earlier one");
}

#[test]
fn what_could_change_its_meaning_is_left_alone() {
    let source = "#include <omp.h>
double a[64], b[64], sums[64];
int seed;
#pragma omp threadprivate(seed)
int slot(void);
void orphan(void) {
#pragma omp for /* same iterations */
  for (int i = 0; i < 64; i++) b[i] = a[i];
}
int main(int n, char **words) {
  int count = 0;
#pragma omp parallel /* every thread runs */
  {
#pragma omp for schedule(static) nowait /* same iterations */
    for (int i = 0; i < 64; i++) a[i] = i;
#pragma omp for schedule(static) /* same iterations */
    for (int i = 0; i < 64; i++) b[i] = a[i];
    orphan();
  }
#pragma omp parallel
  {
    double mine[64];
#pragma omp for /* out of the loop */
    for (int i = 0; i < 64; i++) mine[i] = i;
#pragma omp for /* same iterations */
    for (int i = 0; i < 64; i++) a[i] = mine[i];
  }
#pragma omp parallel for /* through `slot` */
  for (int i = 0; i < 64; i++) sums[slot()] += i;
#pragma omp parallel for /* through `seed` */
  for (int i = 0; i < 64; i++) a[i] = seed++;
#pragma omp parallel for firstprivate(count) /* firstprivate */
  for (int i = 0; i < 64; i++) a[i] = count++;
#pragma omp parallel for schedule(dynamic, n) num_threads(n + 1) /* set at run time */
  for (int i = 0; i < 64; i++) a[i] = 1;
#pragma omp parallel for /* accinst check finds */
  for (int i = 1; i < 64; i++) a[i] = a[i - 1];
#pragma omp parallel reduction(+ : count) /* every thread runs */
  count++;
#pragma omp target teams distribute /* did not run on a device */
  for (int i = 0; i < 64; i++) a[i] = 1;
}
";
    let other = "#include <omp.h>\n#define ME omp_get_thread_num()\nint slot(void) { return ME; }\n";
    let sandbox = Sandbox::with(&[("a.c", source), ("b.c", other)]);
    let reasons: Vec<(usize, &str)> = (1..)
        .zip(source.lines())
        .filter_map(|(line, text)| Some((line, text.split_once("/* ")?.1.trim_end_matches(" */"))))
        .collect();
    let regions: String = reasons.iter().map(|(line, _)| format!(" --region a.c:{line}")).collect();
    let said = sandbox.run(&format!("OMP_TARGET_OFFLOAD=disabled accview tune {regions} a.c b.c")).stdout;
    for (line, reason) in reasons {
        let verdict = said.split(&format!("a.c:{line}: ")).nth(1).unwrap().lines().nth(1).unwrap();
        assert!(verdict.starts_with("  left alone") && verdict.contains(reason), "line {line}: {verdict}");
    }
}

#[test]
fn a_devices_clauses_are_read_at_run_time() {
    let source = "int usleep(unsigned);\nint main(void) {\n  if (1)\n\
        #pragma omp target teams distribute num_teams(1)\n    for (int i = 0; i < 4; i++) usleep(50000);\n  \
        else return 1;\n}\n";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    let space = "--space num_teams=1,2 --space thread_limit=";
    assert_contains(
        &sandbox.run(&format!("accview tune {space} --build '{CLANG_OFFLOAD} a.c' -- ./a.out")).stdout,
        "  num_teams(2) saves",
    );
}

#[test]
fn a_winner_that_changes_the_output_is_dropped_unless_verify_accepts_it() {
    // Which thread runs an iteration shows in the address of a local, which no reading of the source can
    // know.
    let source = UNEVEN_C
        .replace("  int sum = 0;", "  int sum = 0;\n  char top;")
        .replace("sum += i +", "sum += (&top - (char *)&i < 1 << 20) * i +");
    let sandbox = Sandbox::with(&[(
        "a.c",
        &source.replace("  printf(", "  printf(\"%ld ns\\n\", (long)getpid()), printf("),
    )]);
    let said = sandbox.run(&format!("accview tune {FEW} a.c")).stdout;
    ["where the original prints `6`", "Nothing is proposed"]
        .iter()
        .for_each(|text| assert_contains(&said, text));
    let said = sandbox.run(&format!("accview tune {FEW} --verify true a.c")).stdout;
    ["--verify accepts that", "schedule(dynamic) saves"].iter().for_each(|text| assert_contains(&said, text));
}

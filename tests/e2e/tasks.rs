//! Tasks: their graph as a TaskStubs tool sees it, and their times.

use serde_json::Value;

use crate::collector::{NAP, numbers};
use crate::support::{Sandbox, assert_contains, assert_near, calls, expect, region};

/// Each task's line, with its parents' lines.
fn graph(sandbox: &Sandbox, build: &str) -> Vec<(u32, Vec<u32>)> {
    sandbox.run(&format!("accinst cc {build}"));
    let task = |row: &str| {
        let mut lines = row.split(" {").filter_map(|part| part.split('}').next()?.parse().ok());
        let (own, mut parents) = (lines.next().unwrap(), lines.collect::<Vec<u32>>());
        parents.sort_unstable();
        (own, parents)
    };
    let mut tasks: Vec<_> = sandbox
        .run_strictly("./a.out", "")
        .1
        .lines()
        .filter(|row| row.starts_with("task "))
        .map(task)
        .collect();
    tasks.sort();
    tasks
}

#[test]
fn depend_clauses_make_a_diamond_in_c() {
    let sandbox = Sandbox::with(&[(
        "a.c",
        "int a, b[2];
int main(void) {
#pragma omp parallel
#pragma omp single
  {
#pragma omp task depend(out : a)
    {
#pragma omp task depend(in : a)
      ;
    }
#pragma omp task depend(in : a) depend(out : b[0 : 1])
    ;
#pragma omp target nowait depend(in : a) depend(out : b[1])
    ;
#pragma omp task depend(in : b[0], b[1]) depend(inout : a)
    {
#pragma omp taskloop
      for (int i = 0; i < 2; i++) b[i] = i;
    }
  }
}",
    )]);
    for compiler in ["gcc -foffload=disable", "clang-19"] {
        let expected =
            [(6, vec![]), (8, vec![6]), (11, vec![6]), (13, vec![6]), (15, vec![11, 13]), (17, vec![15])];
        assert_eq!(graph(&sandbox, &format!("{compiler} -fopenmp a.c")), expected);
    }
}

#[test]
fn depend_clauses_follow_storage_and_not_names_in_fortran() {
    let sandbox = Sandbox::with(&[(
        "a.f90",
        "real :: x, y
character(4) :: word
!$omp parallel
!$omp single
call produce(x)
call produce(y)
!$omp task depend(out: word)
!$omp end task
!$omp task depend(in: x, y, word)
!$omp end task
!$omp end single
!$omp end parallel
end
subroutine produce(cell)
!$omp task depend(out: cell) shared(cell)
cell = 1
!$omp end task
end
",
    )]);
    assert_eq!(
        graph(&sandbox, "gfortran -fopenmp a.f90"),
        [(7, vec![]), (9, vec![7, 15, 15]), (15, vec![]), (15, vec![])]
    );
    // Flang cannot pass the handle on, so its tasks are whole but have no edges.
    assert_eq!(
        graph(&sandbox, "flang-new-19 -L/usr/lib/llvm-19/lib -fopenmp a.f90"),
        [7, 9, 15, 15].map(|line| (line, vec![]))
    );
}

#[test]
fn queues_and_waits_give_parents() {
    let directives = [
        "update self(n) async(q)",
        "update self(n) async(q + 1)",
        "update self(n) async(1)",
        "wait(2) async(3)",
        "update self(n) async",
        "wait",
    ];
    let lines = |sentinel: &str| directives.map(|directive| format!("{sentinel} {directive}\n")).concat();
    let c = format!("int main(void) {{\nint n = 0, q = 1;\n{}}}", lines("#pragma acc"));
    let fortran = format!("integer(8) :: n, q\nn = 0; q = 1\n{}end\n", lines("!$acc"));
    let sandbox = Sandbox::with(&[("a.c", &c), ("a.f90", &fortran)]);
    for build in ["gcc a.c", "gfortran a.f90"] {
        let expected =
            [(3, vec![]), (4, vec![]), (5, vec![3]), (6, vec![4]), (7, vec![]), (8, vec![4, 5, 6, 7])];
        assert_eq!(graph(&sandbox, &format!("{build} -fopenacc -foffload=disable")), expected);
    }
}

#[test]
fn exclusive_time_and_work_leave_out_waiting() {
    let body = "int main(void) {
  double parent = 0, child = 0;
#pragma omp parallel
#pragma omp single
#pragma omp task
  {
#pragma omp task
    child = nap(300);
    parent = nap(100);
#pragma omp taskwait
    parent += nap(50);
  }
  printf(\"%f %f\\n\", parent, child);
}";
    let sandbox = Sandbox::with(&[("a.c", &format!("{NAP}{body}"))]);
    for setting in ["CC=gcc OMP_NUM_THREADS=1", "CC=gcc", "CC=clang-19 OMP_NUM_THREADS=1", "CC=clang-19"] {
        let [parent, child] = numbers(&sandbox.run(&format!("{setting} accview a.c")).stdout)[..] else {
            panic!()
        };
        let report = sandbox.report();
        assert_near(&region(&report, 10)["exclusive_s"], parent);
        assert_near(&region(&report, 12)["exclusive_s"], child);
        assert_near(&report["tasks"]["work_s"], parent + child);
        assert_eq!(report["tasks"]["count"], 2);
    }
}

#[test]
fn untied_tasks_move_between_threads_and_stay_exact() {
    let sandbox = Sandbox::with(&[(
        "a.c",
        "#include <stdio.h>
int done[2][1000], sum;
int main(void) {
#pragma omp parallel num_threads(4)
#pragma omp single
  for (int i = 0; i < 1000; i++)
#pragma omp task untied
  {
#pragma omp task untied
    done[0][i] = 1;
#pragma omp taskwait
    done[1][i] = done[0][i];
#pragma omp taskyield
  }
  for (int i = 0; i < 1000; i++) sum += done[1][i];
  printf(\"%d\\n\", sum);
}",
    )]);
    for (compiler, can_time_the_wait) in [("gcc", true), ("clang-19", false)] {
        assert_eq!(sandbox.run(&format!("CC={compiler} accview a.c")).stdout, "1000\n");
        let report = sandbox.report();
        let rows = [7, 9, 11, 13].map(|line| ("a.c", line, 1000));
        assert_eq!(calls(&report), expect(&[&rows[..], &[("a.c", 4, 1), ("a.c", 5, 4)]].concat()));
        assert_eq!(region(&report, 11)["inclusive_s"] != Value::Null, can_time_the_wait);
        assert!(region(&report, 7)["exclusive_s"].as_f64().unwrap() > 0.0);
        ["", "-DTIMERS_ONLY"]
            .iter()
            .for_each(|flags| assert_eq!(sandbox.run_strictly(".accview/build/a", flags).0, "1000\n"));
    }
    assert_contains(&sandbox.run("accview report").stdout, "only counted");
}

#[test]
fn a_cancelled_fortran_task_is_counted_and_not_timed() {
    let source = "!$omp parallel\n!$omp single\n!$omp taskgroup\n!$omp task\n!$omp cancel taskgroup\n\
        !$omp end task\n!$omp end taskgroup\n!$omp end single\n!$omp end parallel\nend\n";
    let sandbox = Sandbox::with(&[("a.f90", source)]);
    for (setting, is_timed) in [("false", true), ("true", false)] {
        sandbox.run(&format!("OMP_CANCELLATION={setting} accview a.f90"));
        let report = sandbox.report();
        assert_eq!(
            (&region(&report, 4)["calls"], !region(&report, 4)["inclusive_s"].is_null()),
            (&1.into(), is_timed)
        );
    }
    sandbox.run_strictly("OMP_CANCELLATION=true .accview/build/a", "");
}

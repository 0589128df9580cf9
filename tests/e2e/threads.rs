//! Each thread's busy and waiting time, and the span of tasks, against what programs measure themselves.

use serde_json::Value;

use crate::collector::{NAP, numbers};
use crate::support::{Sandbox, assert_contains, assert_near, region};

/// One for each of libgomp and libomp.
const COMPILERS: [&str; 2] = ["gcc", "clang-19"];

/// Runs C code that starts at line 6, and returns the numbers that it prints.
fn profile(compiler: &str, body: &str) -> (Sandbox, Vec<f64>) {
    let sandbox = Sandbox::with(&[("a.c", &format!("{NAP}{body}"))]);
    let printed =
        sandbox.run(&format!("accinst cc {compiler} -O1 -fopenmp a.c; accview run -- ./a.out")).stdout;
    (sandbox, numbers(&printed))
}

#[track_caller]
fn assert_team(region: &Value, busy: &[f64]) {
    let most = busy.iter().copied().fold(0.0, f64::max);
    assert_eq!(region["by_thread"].as_array().unwrap().len(), busy.len(), "{region}");
    for (number, &seconds) in busy.iter().enumerate() {
        assert_near(&region["by_thread"][number]["busy_s"], seconds);
    }
    assert_near(&region["imbalance"], 1.0 - busy.iter().sum::<f64>() / busy.len() as f64 / most);
}

#[test]
fn a_combined_loop_has_each_threads_share_under_any_schedule() {
    for compiler in COMPILERS {
        for schedule in ["static", "dynamic", "runtime"] {
            let body = format!(
                "int main(void) {{
  double busy[3] = {{0}};
  for (int step = 0; step < 2; step++)
#pragma omp parallel for num_threads(3) schedule({schedule})
    for (int i = 0; i < 3; i++) busy[omp_get_thread_num()] += nap(50 + 100 * i);
  nap(200);
  printf(\"%f %f %f\", busy[0], busy[1], busy[2]);
}}"
            );
            let (sandbox, busy) = profile(compiler, &body);
            let report = sandbox.report();
            let team = region(&report, 9);
            assert_team(team, &busy);
            let elapsed = team["inclusive_s"].as_f64().unwrap();
            assert_near(&team["barrier_wait_s"], 3.0 * elapsed - busy.iter().sum::<f64>());
            assert_eq!((&report["threads"], &report["working_threads"]), (&1.into(), &3.into()));
        }
    }
}

#[test]
fn a_fortran_loop_inside_a_team_has_its_own_imbalance() {
    let source = "use omp_lib
double precision :: busy(0:1) = 0, start
!$omp parallel num_threads(2) private(start)
!$omp do
do i = 0, 1
  start = omp_get_wtime()
  do while (omp_get_wtime() < start + 0.1 + 0.3 * i)
  end do
  busy(i) = omp_get_wtime() - start
end do
!$omp end parallel
print *, busy
end
";
    for compiler in ["gfortran", "flang-new-19 -L/usr/lib/llvm-19/lib"] {
        let sandbox = Sandbox::with(&[("a.f90", source)]);
        let run = format!("accinst cc {compiler} -fopenmp a.f90 2> /dev/null; accview run -- ./a.out");
        let busy = numbers(&sandbox.run(&run).stdout);
        let report = sandbox.report();
        assert_team(region(&report, 3), &busy);
        assert_team(region(&report, 4), &busy);
    }
}

#[test]
fn waits_at_barriers_and_for_locks_are_told_apart_from_work() {
    let body = "int main(void) {
  double barrier = 0, queued = 0, locked = 0, busy[2] = {0};
  omp_lock_t lock;
  omp_init_lock(&lock);
#pragma omp parallel num_threads(2) reduction(+ : barrier, queued, locked)
  {
    double *own = &busy[omp_get_thread_num()], t;
    *own += nap(300 * omp_get_thread_num());
    t = omp_get_wtime();
#pragma omp barrier
    barrier += omp_get_wtime() - t, t = omp_get_wtime();
#pragma omp critical
    queued += omp_get_wtime() - t, *own += nap(200);
    t = omp_get_wtime(), omp_set_lock(&lock), locked += omp_get_wtime() - t;
    *own += nap(400), omp_unset_lock(&lock);
  }
  printf(\"%f %f %f %f %f\", barrier, queued, locked, busy[0], busy[1]);
}";
    for compiler in COMPILERS {
        let (sandbox, truth) = profile(compiler, body);
        let report = sandbox.report();
        assert_near(&region(&report, 15)["barrier_wait_s"], truth[0]);
        assert_near(&region(&report, 17)["lock_wait_s"], truth[1]);
        assert_near(&region(&report, 10)["lock_wait_s"], truth[1] + truth[2]);
        assert_team(region(&report, 10), &truth[3..]);
    }
}

#[test]
fn a_library_that_is_loaded_late_brings_its_own_runtime() {
    let library = "double work(void) {\n  double t = 0;\n\
        #pragma omp parallel num_threads(2) reduction(+ : t)\n  t += nap(200 * omp_get_thread_num());\n  \
        return t;\n}";
    let main = "#include <dlfcn.h>\n#include <stdio.h>\n\
        int main(void) { printf(\"%f\", ((double (*)(void))dlsym(dlopen(\"./a.so\", \
        RTLD_NOW), \"work\"))()); }";
    for compiler in COMPILERS {
        let sandbox = Sandbox::with(&[("a.c", &format!("{NAP}{library}")), ("main.c", main)]);
        sandbox.run(&format!("accinst cc {compiler} -fopenmp -shared -fPIC a.c -o a.so; gcc main.c"));
        let busy = numbers(&sandbox.run("accview run -- ./a.out").stdout);
        assert_team(region(&sandbox.report(), 8), &[0.0, busy[0]]);
    }
}

#[test]
fn a_diamond_has_its_work_span_and_critical_path_whatever_the_team() {
    let body = "int main(void) {
  double a, b, c, d;
#pragma omp parallel num_threads(THREADS)
#pragma omp single
  {
#pragma omp task depend(out : a)
    a = nap(100);
#pragma omp task depend(in : a) depend(out : b)
    b = nap(100);
#pragma omp task depend(in : a) depend(out : c)
    c = nap(400);
#pragma omp task depend(in : b, c)
    d = nap(100);
  }
  printf(\"%f %f %f %f\", a, b, c, d);
}";
    for compiler in COMPILERS {
        for threads in [1, 3] {
            let (sandbox, times) = profile(&format!("{compiler} -DTHREADS={threads}"), body);
            let (tasks, span) = (&sandbox.report()["tasks"], times[0] + times[2] + times[3]);
            assert_near(&tasks["work_s"], times.iter().sum());
            assert_near(&tasks["span_s"], span);
            assert_near(&tasks["parallelism"], times.iter().sum::<f64>() / span);
            let path: Vec<&Value> =
                tasks["critical_path"].as_array().unwrap().iter().map(|it| &it["line"]).collect();
            assert_eq!(
                (path, &tasks["span_is_lower_bound"]),
                (vec![&11.into(), &15.into(), &17.into()], &false.into())
            );
            assert_contains(&sandbox.run("accview report").stdout, "1 x omp task a.c:17, after a.c:1");
        }
    }
}

#[test]
fn waits_barriers_and_groups_put_tasks_in_series() {
    let body = "static double tree(int depth) {
  double own = nap(40), left = 0, right = 0;
  if (!depth) return own;
#pragma omp task shared(left)
  left = tree(depth - 1);
#pragma omp task shared(right)
  right = tree(depth - 1);
#pragma omp taskwait
  return own + (left > right ? left : right) + nap(20);
}
int main(void) {
  double t[4];
#pragma omp parallel num_threads(2)
  {
#pragma omp single
#pragma omp task
    t[0] = tree(2);
#pragma omp single
    {
#pragma omp taskgroup
#pragma omp task
      t[1] = nap(100);
#pragma omp task if (0)
      t[2] = nap(100);
#pragma omp task
      t[3] = nap(100);
    }
  }
  printf(\"%f\", t[0] + t[1] + t[2] + t[3]);
}";
    for compiler in COMPILERS {
        let (sandbox, span) = profile(compiler, body);
        assert_near(&sandbox.report()["tasks"]["span_s"], span[0]);
    }
}

#[test]
fn a_chain_of_a_million_tasks_is_followed_in_bounded_memory() {
    let body = "#include <sys/resource.h>
int main(void) {
  long x = 0, kilobytes[2];
  struct rusage usage;
#pragma omp parallel num_threads(1)
  for (int half = 0; half < 2; half++) {
    for (int i = 0; i < 500000; i++) {
#pragma omp task depend(inout : x) shared(x)
      x++;
      if (i % 50 == 49) {
#pragma omp taskwait
      }
    }
    getrusage(RUSAGE_SELF, &usage), kilobytes[half] = usage.ru_maxrss;
  }
  printf(\"%ld\", kilobytes[1] - kilobytes[0]);
}";
    let (sandbox, growth) = profile("gcc", body);
    let tasks = &sandbox.report()["tasks"];
    assert!(growth[0] < 2000.0, "it grew by {} kB", growth[0]);
    assert_eq!((&tasks["count"], &tasks["span_is_lower_bound"]), (&1_000_000.into(), &false.into()));
    assert_near(&tasks["parallelism"], 1.0);
}

#[test]
fn imbalance_by_barrier_is_what_each_phase_lost() {
    let body = "int main(void) {
  double busy[4][3];
#pragma omp parallel num_threads(3)
  {
    for (int step = 0; step < 3; step++)
#pragma omp for
      for (int i = 0; i < 3; i++) busy[step][i] = nap(i == step ? 150 : 30);
    busy[3][omp_get_thread_num()] = nap(100 * omp_get_thread_num());
  }
  for (int step = 0; step < 4; step++) printf(\"%f %f %f \", busy[step][0], busy[step][1], busy[step][2]);
}";
    for compiler in COMPILERS {
        let (sandbox, busy) = profile(compiler, body);
        let slowest = |phase: &[f64]| phase.iter().copied().fold(0.0, f64::max);
        let report = sandbox.report();
        for (line, busy) in [(8, &busy[..]), (11, &busy[..9])] {
            let paced: f64 = busy.chunks(3).map(slowest).sum();
            let lost = paced - busy.iter().sum::<f64>() / 3.0;
            assert_near(&region(&report, line)["imbalance_lost_s"], lost);
            assert_near(&region(&report, line)["imbalance_by_barrier"], lost / paced);
        }
    }
}

//! The estimates of loops, and the compilers' remarks on them. `checker/src/analysis/cost` has the tests of
//! what is understood.

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains, region};

const LOOPS_C: &str = include_str!("../roofline/loops.c");
const LOOPS_FORTRAN: &str = include_str!("../roofline/loops.f90");
const STRICT: &str = "-O2 -fopenmp -Wall -Wextra -Wconversion -pedantic -Werror";

/// The region whose line has a comment with this word.
fn marked<'a>(report: &'a Value, text: &str, word: &str) -> &'a Value {
    let has_mark =
        |line: &str| line.ends_with(&format!("/* {word} */")) || line.ends_with(&format!("! {word}"));
    region(report, text.lines().position(has_mark).unwrap() as u64 + 1)
}

fn bytes_and_flops(region: &Value) -> [u64; 2] {
    ["bytes", "flops"].map(|key| region["roofline"][key].as_f64().expect("an estimate") as u64)
}

#[test]
fn c_and_cpp_loops_have_their_real_trip_counts_and_sizes() {
    let sandbox = Sandbox::with(&[("a.c", LOOPS_C)]);
    let results = |printed: &str| printed.split_once(' ').unwrap().1.to_owned();
    let plain = results(&sandbox.run("gcc -O2 -fopenmp a.c; ./a.out").stdout);
    for (compiler, size) in [("gcc", 8), ("g++ -DREAL=float", 4), ("clang-19 -DREAL=float", 4)] {
        let ran = sandbox.run(&format!("accview run --build '{compiler} {STRICT} a.c' -- ./a.out"));
        assert_eq!(results(&ran.stdout), plain, "{compiler}");
        let report = sandbox.report();
        let of = |word| marked(&report, LOOPS_C, word);
        assert_eq!(bytes_and_flops(of("triad")), [20 * 1000 * 3 * size, 20 * 1000 * 2], "{compiler}");
        if compiler.starts_with("g++") {
            // In C++ its bound, `shape->columns - 1`, may be a call.
            assert_eq!(of("stencil")["roofline"], Value::Null);
        } else {
            assert_eq!(bytes_and_flops(of("stencil")), [110 * 50 * 16, 110 * 50 * 4], "{compiler}");
        }
        assert_eq!(bytes_and_flops(of("arithmetic")), [15 * 8, 15 * 2_000_001], "{compiler}");
        assert_eq!(of("unknown")["roofline"], Value::Null);
    }
}

#[test]
fn fortran_loops_count_once_for_each_team() {
    let sandbox = Sandbox::with(&[("a.f90", LOOPS_FORTRAN)]);
    let ran = sandbox.run(&format!("accview run --build 'gfortran {STRICT} a.f90' -- ./a.out one"));
    assert_eq!(ran.stdout, "25\n");
    let report = sandbox.report();
    let of = |word| bytes_and_flops(marked(&report, LOOPS_FORTRAN, word));
    assert_eq!(of("triad"), [3001 * 24, 3001 * 2]);
    assert_eq!(of("orphaned"), [600 * 8, 600]);
    assert_eq!(of("concurrent"), [30 * 6 * 8 + 6 * 8, 30 * 6]);
    // An object links and runs without the timers' libraries, as it always has.
    let alone = sandbox.run("accinst cc gfortran -fopenmp -c a.f90; gfortran -fopenmp a.o; ./a.out");
    assert_eq!(alone.stdout, "25\n");
}

#[test]
fn an_array_of_another_files_module_is_known_by_the_name_that_its_user_gives_it() {
    let fields = "module fields\n  real(8) :: u(50)\n  integer :: n = 40\nend\n";
    let main =
        "use fields, only: v => u, n\n!$omp parallel do\ndo i = 1, n\n  v(i) = v(i) + 1\nend do\nend\n";
    let sandbox = Sandbox::with(&[("lib/fields.f90", fields), ("main.f90", main)]);
    let build =
        "(cd lib; gfortran -c -J ../modules fields.f90); gfortran -fopenmp -I modules main.f90 lib/*.o";
    sandbox.run(&format!("mkdir modules; accview run --build '{build}' -- ./a.out"));
    assert_eq!(bytes_and_flops(region(&sandbox.report(), 2)), [40 * 16, 40]);
}

#[test]
fn a_triad_has_its_own_bandwidth_and_is_bound_by_memory_only_beyond_the_cache() {
    let sandbox = Sandbox::with(&[("a.c", LOOPS_C)]);
    let ran = sandbox.run("accview run -o run --build 'gcc -O2 -fopenmp -DLENGTH=4000000 a.c' -- ./a.out");
    let own: f64 = ran.stdout.split(' ').next().unwrap().parse().unwrap();
    let report = sandbox.json("accview report run --format json");
    let estimate = &marked(&report, LOOPS_C, "triad")["roofline"];
    let ratio = estimate["bytes_per_s"].as_f64().unwrap() / own;
    assert!((0.85..1.15).contains(&ratio), "{estimate} against {own}");
    assert_eq!((&estimate["data_bytes"], &estimate["roof"]["threads"]), (&json!(96e6), &json!(2)));
    assert!((1e7..1e13).contains(&estimate["roof"]["bytes_per_s"].as_f64().unwrap()), "{estimate}");
    assert_eq!(marked(&report, LOOPS_C, "arithmetic")["roofline"]["bound"], "arithmetic");

    // The verdicts are tried against roofs that a busy machine cannot move.
    let mut info: Value = serde_json::from_str(&sandbox.read("run/run.json")).unwrap();
    for (cache_bytes, bound) in [(100_000_000, "cache"), (10_000_000, "memory")] {
        let roof = info["roofs"].as_array_mut().unwrap().iter_mut().find(|it| it["threads"] == 2).unwrap();
        (roof["bytes_per_s"], roof["flops_per_s"]) = (json!(own), json!(5.0 * own));
        roof["cache_bytes"] = json!(cache_bytes);
        sandbox.write("run/run.json", info.to_string());
        let report = sandbox.json("accview report run --format json");
        let triad = marked(&report, LOOPS_C, "triad");
        assert_eq!(triad["roofline"]["bound"], bound);
        let advice = report["advice"].as_array().unwrap().iter().filter(|it| it["rule"] == "memory-bound");
        let lines = Vec::from_iter(advice.map(|it| &it["line"]));
        assert_eq!(lines, Vec::from_iter((bound == "memory").then_some(&triad["line"])));
    }
    assert_contains(&sandbox.run("accview report run").stdout, "96.0 MB  bound by memory");
    sandbox.run("accview report run --format html -o page.html");
    assert_contains(&sandbox.read("page.html"), "<g class=\"memory-bound\"><circle");
}

#[test]
fn a_file_that_does_not_compile_with_estimates_keeps_its_timers() {
    let text = "program old\n  real :: a(9)\n  !$omp parallel do\n  do i = 1, 9\n    a(i) = i\n  end do\n  \
        print '(i1)', int(a(9))\nend program\n";
    let sandbox = Sandbox::with(&[("a.f90", text)]);
    // Fortran 2003 has no STORAGE_SIZE.
    for (standard, has_estimate) in [("f2008", true), ("f2003", false)] {
        let ran =
            sandbox.run(&format!("accview run --build 'gfortran -std={standard} -fopenmp a.f90' -- ./a.out"));
        assert!(ran.stdout == "9\n" && !ran.stderr.contains("storage_size"), "{}", ran.stderr);
        assert_eq!(region(&sandbox.report(), 3)["roofline"].is_object(), has_estimate);
    }
}

#[test]
fn remarks_reach_their_loops_and_not_the_builds_output() {
    let kernels = "int rand(void);\nvoid run(int n, float *restrict a) {\n#pragma omp parallel for\n\
        for (int i = 0; i < n; i++) a[i] *= 2;\n#pragma omp parallel for\n\
        for (int i = 0; i < n; i++) a[i] = rand();\n}\n";
    let main = "void run(int, float *);\nfloat a[99];\nint main(void) { run(99, a); }\n";
    let sandbox = Sandbox::with(&[("src/kernels.c", kernels), ("main.c", main)]);
    let verdicts = |line| {
        let remarks = region(&sandbox.report(), line)["vectorisation"].as_array().cloned();
        remarks.map(|all| all.iter().map(|it| it["vectorised"] == true).max())
    };
    for compiler in ["gcc", "clang-19"] {
        let built = sandbox
            .run(&format!("accinst cc {compiler} -O3 -fopenmp src/kernels.c main.c -o {compiler}.out"));
        assert_eq!(built.stdout + &built.stderr, "");
        sandbox.run(&format!("accview run -- ./{compiler}.out"));
        assert_eq!([verdicts(3), verdicts(5)], [Some(Some(true)), Some(Some(false))], "{compiler}");
    }
    // Clang's remarks say nothing of the program that GCC has built.
    sandbox.run("accview run -- ./gcc.out");
    assert_eq!(verdicts(3), None);
    let own = sandbox.run("accinst cc gcc -O3 -fopenmp -fopt-info-vec -c src/kernels.c");
    assert_contains(&own.stderr, "src/kernels.c:4:");
}

#[test]
fn no_bound_is_evaluated_where_that_could_fail_or_call_the_programs_code() {
    let c = "#include <stddef.h>
struct grid { int n; } *grid;
double a[99];
volatile long low = __LONG_MAX__, high = -__LONG_MAX__ - 1;
int main(int count, char **words) {
  size_t none = count - 1;
  long first = low, last = high;
#pragma omp parallel for
  for (size_t i = none - 1; i < none; i++)
    for (int j = 0; j < grid->n; j++) a[i] += 1.0;
#pragma omp parallel for
  for (int i = 0; i < 2; i++)
    for (long j = first; j < last; j++) a[i] += 1.0;
}";
    let cpp = "#include <cstdio>
static int calls;
struct Count { operator int() const { return ++calls, 4; } };
struct { Count n; } holder;
double a[9];
int main() {
#pragma omp parallel for num_threads(1)
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < holder.n; j++) a[j] += 1.0;
#pragma omp parallel for num_threads(1)
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < holder.n + 1; j++) a[j] += 1.0;
  std::printf(\"%d\", calls);
}";
    let fortran = "program ragged
  type row
    real, allocatable :: v(:)
  end type
  type(row) :: rows(2)
  real :: a(9) = 0
  do i = 1, 2
    allocate(rows(i)%v(i))
  end do
  !$omp parallel do num_threads(1)
  do i = 1, 2
    do j = 1, size(rows(i)%v)
      a(j) = a(j) + 1
    end do
  end do
  print *, sum(a)
end
";
    let sandbox = Sandbox::with(&[("a.c", c), ("a.cpp", cpp), ("a.f90", fortran)]);
    for build in ["gcc -ftrapv a.c", "g++ a.cpp", "gfortran -fcheck=bounds a.f90"] {
        let plain = sandbox.run(&format!("{build} -fopenmp; ./a.out")).stdout;
        assert_eq!(sandbox.run(&format!("accview run --build '{build} -fopenmp' -- ./a.out")).stdout, plain);
    }
}

#[test]
fn a_window_that_moves_in_strides_has_no_estimate() {
    let source = "double x[3000], y[1000];
int main(int width, char **words) {
#pragma omp parallel for
  for (int i = 0; i < 1000; i++)
    for (int j = 0; j < 500 * width; j++) y[i] += x[2 * i + j];
#pragma omp parallel for
  for (int i = 0; i < 1000; i++)
    for (int j = 0; j < 2; j++) y[i] += x[2 * i + j];
}";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.run("accview run a.c");
    let report = sandbox.report();
    assert!(region(&report, 3)["roofline"].is_null());
    assert_eq!(region(&report, 6)["roofline"]["bytes"].as_f64(), Some(32000.0));
}

//! Launches, transfers and fallbacks, by the directive that caused them.

use serde_json::{Value, json};

use crate::collector::{NAP, numbers};
use crate::support::{Sandbox, assert_contains, assert_near, region};

/// The host's processor as a device with memory of its own.
pub(crate) const CLANG_OFFLOAD: &str =
    "clang-19 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -Wl,-rpath,/usr/lib/llvm-19/lib";

/// Launches, and bytes each way.
fn traffic(report: &Value, line: u64) -> Value {
    let it = region(report, line);
    json!([it["device"]["launches"], it["bytes_to_device"], it["bytes_from_device"]])
}

#[test]
fn maps_of_known_size_are_charged_exactly_implicit_ones_too() {
    let source = "double a[1000], b[500];
int main(void) {
  for (int step = 0; step < 3; step++)
#pragma omp target map(to : a) map(from : b[0 : 100])
    b[0] = a[0];
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 500; i++) b[i] = i;
#pragma omp target data map(tofrom : a)
  {
#pragma omp target
    a[1] = 1;
#pragma omp target update from(a[0 : 10])
  }
#pragma omp target enter data map(to : b)
#pragma omp target exit data map(delete : b)
}
";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.run(&format!("accinst cc {CLANG_OFFLOAD} a.c; accview run -- ./a.out"));
    let report = sandbox.report();
    assert_eq!(
        json!([4, 6, 8, 10, 12, 14, 15].map(|line| traffic(&report, line))),
        json!([
            [3, 24000, 2400],
            [1, 4000, 4000],
            [0, 8000, 8000],
            [1, 0, 0],
            [0, 0, 80],
            [0, 4000, 0],
            [0, 0, 0]
        ])
    );
    assert_eq!(report["warnings"], json!([]));
}

#[test]
fn a_deferred_kernel_is_told_apart_from_its_launch_and_its_wait() {
    let body = "int main(void) {
  double a[100], ran, start;
#pragma omp target
  ;
#pragma omp target nowait map(to : a) map(from : ran)
  ran = nap(600) + 0 * a[0];
  start = omp_get_wtime();
#pragma omp taskwait
  printf(\"%f %f\", ran, omp_get_wtime() - start);
}";
    let sandbox = Sandbox::with(&[("a.c", &format!("{NAP}{body}"))]);
    let truth =
        numbers(&sandbox.run(&format!("accinst cc {CLANG_OFFLOAD} a.c; accview run -- ./a.out")).stdout);
    let report = sandbox.report();
    let launch = region(&report, 10);
    assert_eq!((traffic(&report, 10), &launch["device"]["asynchronous"]), (json!([1, 800, 8]), &true.into()));
    assert_near(&launch["device"]["kernel_s"], truth[0]);
    assert_near(&region(&report, 13)["inclusive_s"], truth[1]);
    assert_contains(&sandbox.run("accview report").stdout, "omp target (launch)");
}

#[test]
fn a_run_that_fell_back_to_the_host_says_so() {
    for (directive, build) in [
        ("acc parallel", "gcc -fopenacc -foffload=disable"),
        ("omp target", "gcc -fopenmp -foffload=disable"),
        ("omp target", "clang-19 -fopenmp"),
        ("omp target", CLANG_OFFLOAD),
    ] {
        let source = format!(
            "int a[9];\nint main(void) {{\n  for (int i = 0; i < 2; i++)\n#pragma {directive}\n    a[0]++;\n\
                }}"
        );
        let sandbox = Sandbox::with(&[("a.c", &source)]);
        let run = format!("accinst cc {build} a.c; OMP_TARGET_OFFLOAD=disabled accview run -- ./a.out");
        assert_contains(&sandbox.run(&run).stderr, "fell back to the host");
        let report = sandbox.report();
        assert_eq!(traffic(&report, 4), json!([0, null, null]), "{build}");
        assert_eq!(region(&report, 4)["device"]["calls_on_host"], 2, "{build}");
    }
}

#[test]
fn what_cupti_tells_later_goes_to_the_directive_that_asked() {
    let source =
        "void mock_launch(void), mock_upload(void *, unsigned long), mock_strided_download(unsigned long);
int main(void) {
  for (int i = 0; i < 3; i++)
#pragma acc data
    {
      mock_upload(&i, 4000);
#pragma acc data
      mock_launch(), mock_launch(), mock_strided_download(50);
    }
}";
    let sandbox = Sandbox::with(&[("a.c", &source.replace("acc data", "acc data create(i)"))]);
    sandbox.run(
        "gcc -shared -fPIC \"$ROOT/tests/tools/mock_gpu.c\" -o gpu.so; accinst cc gcc -fopenacc \
        -foffload=disable a.c ./gpu.so",
    );
    sandbox.run("ACCVIEW_CUPTI=./gpu.so accview run -- ./a.out");
    let report = sandbox.report();
    assert_eq!(json!([traffic(&report, 4), traffic(&report, 7)]), json!([[0, 12000, 0], [6, 0, 150]]));
    let milliseconds = |figure: &str| (region(&report, 7)["device"][figure].as_f64().unwrap() * 1e3).round();
    assert_eq!((milliseconds("kernel_s"), milliseconds("transfer_s")), (6.0, 3.0));
}

#[test]
fn a_transfer_before_the_first_directive_is_counted() {
    let source = "void mock_upload(void *, unsigned long);\nint main(int count, char **words) {\n  \
        mock_upload(words, 4000);\n#pragma acc parallel if(0)\n  count++;\n}";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.run("gcc -shared -fPIC \"$ROOT/tests/tools/mock_gpu.c\" -o gpu.so");
    sandbox.run("accinst cc gcc -fopenacc -foffload=nvptx-none -no-pie a.c ./gpu.so");
    sandbox.run("ACCVIEW_CUPTI=./gpu.so accview run -- ./a.out");
    let report = sandbox.report();
    let outside = report["regions"].as_array().unwrap().iter().find(|it| it["line"].is_null()).unwrap();
    assert_eq!(outside["bytes_to_device"], 4000);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_gpu_has_exact_bytes_and_asynchronous_kernels() {
    let sandbox = Sandbox::new();
    sandbox.run("nvidia-smi -L");
    sandbox.run(
        "accinst cc gcc -O2 -fopenacc -foffload=nvptx-none -no-pie \"$ROOT/tests/tools/queues.c\"; \
        accview run -- ./a.out",
    );
    let report = sandbox.report();
    assert_eq!(
        json!([traffic(&report, 6), traffic(&report, 13)]),
        json!([[0, 8 << 20, 8 << 20], [0, 0, 8000]])
    );
    let kernel = &region(&report, 8)["device"];
    assert!(kernel["asynchronous"] == true && kernel["kernel_s"].as_f64() > Some(1e-3), "{kernel}");
}

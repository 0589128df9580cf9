//! What the runtimes of GPUs tell, which cannot be installed here. Stand-ins play them by their headers.

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains, region};

/// It captures a graph at line 3, and launches that three times at line 6.
const GRAPH_C: &str = "void capture_graph(void), launch_graph(void);
int main(int count, char **words) {
#pragma acc data create(count)
  capture_graph();
  for (int i = 0; i < 3; i++)
#pragma acc data create(count)
    launch_graph();
}";

/// The directives run on the host, so all that is told of a device comes from the stand-ins.
fn report_with_stand_ins(source: &str, cupti: &str) -> Value {
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.run("gcc -shared -fPIC \"$ROOT\"/tests/tools/mock_{gpu,offload}.c -o mock.so");
    sandbox.run(&format!(
        "accinst cc gcc -w -fopenacc -foffload=disable a.c ./mock.so
         ACCVIEW_CUPTI={cupti} accview run -- ./a.out"
    ));
    sandbox.report()
}

fn assert_graph_counts_where_it_runs(report: &Value) {
    let traffic = |line| {
        let it = region(report, line);
        json!([it["device"]["launches"], it["bytes_to_device"]])
    };
    assert_eq!(json!([traffic(3), traffic(6)]), json!([[0, 0], [6, 12000]]));
    assert!(region(report, 6)["device"]["kernel_s"].as_f64() > Some(0.0));
}

#[test]
fn a_graph_counts_where_it_is_launched_and_not_where_it_is_captured() {
    assert_graph_counts_where_it_runs(&report_with_stand_ins(GRAPH_C, "./mock.so"));
}

#[test]
#[ignore = "needs an NVIDIA GPU, nvcc and CUPTI"]
fn a_gpu_has_a_graph_counted_where_it_is_launched() {
    let sandbox = Sandbox::with(&[("a.c", GRAPH_C)]);
    sandbox.run("nvcc -shared -Xcompiler -fPIC -arch=native \"$ROOT/tests/tools/graph.cu\" -o graph.so");
    sandbox.run("accinst cc gcc -fopenacc -foffload=disable a.c ./graph.so; accview run -- ./a.out");
    assert_graph_counts_where_it_runs(&sandbox.report());
}

#[test]
fn records_that_cupti_dropped_are_told_of_and_leave_no_partial_time() {
    let source = "int main(int count) {
#pragma acc data create(count)
  mock_launch(), mock_launch_with_no_record();
}";
    let report = report_with_stand_ins(source, "./mock.so");
    let device = &region(&report, 2)["device"];
    assert_eq!(json!([device["launches"], device["kernel_s"]]), json!([2, null]));
    assert_contains(&report["warnings"].to_string(), "some of the GPU's records were lost");
}

#[test]
fn copies_through_one_pinned_buffer_are_repeats_only_if_the_data_is_the_same() {
    let source = "#include <unistd.h>
char data[100][4000], pinned[4000];
int main(int count) {
  mock_start_openacc();
  for (int i = 0; i < 100; i++)
#pragma acc data create(count)
    mock_enqueue_upload(data[ROW], 4000L), mock_upload(pinned, 4000L), usleep(1000);
}";
    for (row, repeats) in [("i", false), ("0", true)] {
        let report = report_with_stand_ins(&source.replace("ROW", row), "./mock.so");
        assert_eq!(region(&report, 6)["bytes_to_device"], 400_000);
        assert_eq!(report["advice"].to_string().contains("repeated-transfers"), repeats, "{row}");
    }
}

#[test]
fn neither_vendors_value_of_acc_async_sync_is_taken_for_a_queue() {
    let queues = [(-2, false), (-1, false), (-4, true), (0, true), (7, true)];
    let construct = |(queue, _)| format!("#pragma acc parallel\nmock_compute_construct({queue});\n");
    let source = format!("int main(void) {{ mock_start_openacc();\n{}}}", queues.map(construct).concat());
    let report = report_with_stand_ins(&source, "");
    for (line, (queue, is_queued)) in (2..).step_by(2).zip(queues) {
        assert_eq!(region(&report, line)["device"]["asynchronous"], is_queued, "{queue}");
    }
}

#[test]
fn the_transfers_of_openmp_6_have_their_direction_from_the_devices() {
    // The host is -1 or the number of devices. The last three calls cross no bus between it and a device.
    let source = "int main(int count) {
  mock_start_openmp();
#pragma acc data create(count)
  {
    mock_transfer(7, -1, 0, &count, 1000L), mock_transfer(23, 2, 1, &count, 2000L);
    mock_transfer(7, 1, 2, &count, 10000L), mock_transfer(23, 0, -1, &count, 20000L);
    mock_rectangle(9, -1, 0, 8L), mock_rectangle(25, 0, 2, 4L);
    mock_transfer(7, 0, 1, &count, 1L), mock_transfer(7, 2, -1, &count, 1L);
    mock_transfer(8, 2, 0, &count, 1L);
  }
}";
    let report = report_with_stand_ins(source, "");
    let it = region(&report, 3);
    assert_eq!(json!([it["bytes_to_device"], it["bytes_from_device"]]), json!([3120, 30060]));
}

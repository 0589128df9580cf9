//! `--tool nvtx` under Nsight Systems, which needs no GPU for that.

use serde_json::json;

use super::installed;
use crate::support::Sandbox;

const PROGRAM: &str = "int main(void) {
  int n = 0;
  for (int step = 0; step < 3; step++)
#pragma omp parallel num_threads(2)
  {
#pragma omp critical
    n++;
#pragma omp single
    for (int i = 0; i < 4; i++)
#pragma omp task
      ;
  }
}";

/// For the line in each name, how many ranges began and how many ended.
const COUNT_RANGES: &str = "import json, sqlite3
rows = sqlite3.connect('out.sqlite').execute('select text, count(*), count(end) from NVTX_EVENTS group by 1')
print(json.dumps({text.split('{')[-1].rstrip('}]'): counts for text, *counts in rows}))";

#[test]
#[ignore = "needs Nsight Systems, which scripts/test-toolchains installs"]
fn nsight_has_a_range_for_each_call() {
    let folder = installed("NSIGHT_FOLDER");
    let sandbox = Sandbox::with(&[("a.c", PROGRAM), ("count.py", COUNT_RANGES)]);
    sandbox.run(&format!(
        "accinst cc gcc -fopenmp a.c
         HOME=$PWD ACCVIEW_NVTX={folder}/lib/libnvtx3interop.so.1 accview run --tool nvtx -- \
           {folder}/nsight-compute-*/host/target-linux-*/nsys profile --trace nvtx --sample none \
           --cpuctxsw none --export sqlite -o out ./a.out"
    ));
    assert_eq!(
        sandbox.json("python3 count.py"),
        json!({"4": [3, 3], "6": [6, 6], "8": [6, 6], "10": [12, 12]})
    );
}

#!/usr/bin/env python3
"""Show that `accinst` takes time and memory in proportion to a file's size. Needs accinst on the path."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

C = """static double helper{n}(double x) {{ return x * {n}; }}
void step{n}(int n, double *a) {{
#ifdef USE_GPU
#pragma omp target teams distribute parallel for map(a[0:n])
#else
#pragma omp parallel for
#endif
  for (int i = 0; i < n; i++) a[i] = helper{n}(a[i]) + 1.0; /* one step */
}}
"""
FORTRAN = """subroutine step{n}(n, a)
  real :: a(n)
  !$acc data copy(a)
  !$omp parallel do
  do i = 1, n
    a(i) = a(i) * {n} + 1.0 ! one step
  end do
  !$acc end data
end subroutine
"""


def main() -> None:
    for name, text in [("a.c", C), ("a.f90", FORTRAN), ("open-comments.c", "#pragma omp barrier\n/* {n}\n")]:
        for megabytes in (2.5, 25):
            with tempfile.TemporaryDirectory() as folder:
                count = int(megabytes * 1e6 / len(text.format(n=99999)))
                with Path(folder, name).open("w") as file:
                    file.writelines(text.format(n=n) for n in range(count))
                start = time.perf_counter()
                child = subprocess.Popen(["accinst", name], cwd=folder, stderr=subprocess.DEVNULL)
                _, status, usage = os.wait4(child.pid, 0)
                seconds = time.perf_counter() - start
                print(f"{name} {megabytes} MB: {seconds:.2f} s, {usage.ru_maxrss // 1024} MB, status {status}", flush=True)


if __name__ == "__main__":
    main()

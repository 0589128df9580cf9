#!/usr/bin/env python3
"""Measure the dashboard's frames on 5,000 regions and 128 threads, and a merge of 1,024 ranks.

With a command as arguments, measure what the dashboard costs while it shows that. Needs accinst and accview on the path.
"""

import os
import pty
import select
import shlex
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

FRAME_END = b"\x1b[?25l"


class Dashboard:
    def __init__(self, run: str, command: list[str]) -> None:
        self.terminal, other_end = pty.openpty()
        termios.tcsetwinsize(self.terminal, (50, 160))
        self.process = subprocess.Popen(["accview", "-o", run, "--", *command], stdin=other_end, stdout=other_end, stderr=other_end)

    def read(self, seconds: float, until: bytes | None = None) -> bytes:
        text, end = b"", time.perf_counter() + seconds
        while not (until and until in text) and select.select([self.terminal], [], [], max(0, end - time.perf_counter()))[0]:
            text += os.read(self.terminal, 1 << 20)
        return text

    def processor_seconds(self, thread_name: str = "*") -> float:
        threads = Path(f"/proc/{self.process.pid}/task").glob(thread_name)
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9

    def cost(self) -> str:
        before = self.processor_seconds()
        frames = self.read(10).count(FRAME_END)
        return f"{(self.processor_seconds() - before) * 10:.2f}% of a core at {frames / 10:.1f} frames a second"

    def answer(self, key: bytes) -> tuple[float, float]:
        """The milliseconds from a key to the end of its frame, and those that the drawing thread ran for."""
        self.read(0.03)
        start, before = time.perf_counter(), self.processor_seconds(str(self.process.pid))
        os.write(self.terminal, key)
        self.read(5, FRAME_END)
        waited = time.perf_counter() - start
        self.read(0.005)
        return waited * 1e3, (self.processor_seconds(str(self.process.pid)) - before) * 1e3

    def quit(self) -> None:
        os.write(self.terminal, b"q")
        while self.process.poll() is None:
            self.read(0.1)


def frames(scratch: str) -> None:
    dashboard = Dashboard(f"{scratch}/large", ["env", "OMP_NUM_THREADS=128", "OMP_WAIT_POLICY=passive", f"{scratch}/regions", "5000", "600"])
    dashboard.read(8)
    dashboard.answer(b"8")
    os.write(dashboard.terminal, b"1")
    assert b"5,000" in dashboard.read(1)
    print(f"5,000 regions on 128 threads: {dashboard.cost()}")
    for name, view, key in [("table", b"1", b"j"), ("sort", b"1", b"s"), ("tree", b"3", b"j"), ("flame", b"4", b"l"), ("threads", b"5", b"j")]:
        waits, costs = zip(*[dashboard.answer(key) for key in [view] + [key] * 40])
        print(f"  {name}: a key is answered in {statistics.median(waits):.1f} ms (median); the dearest frame takes {max(costs):.1f} ms")
    dashboard.quit()


def merge(scratch: str) -> None:
    """Each rank has an accview of its own, and so a file of samples, as under a launcher on many hosts."""
    for rank in reversed(range(1024)):
        variables = {**os.environ, "PMI_RANK": str(rank), "PMI_SIZE": "1024", "OMP_NUM_THREADS": "4"}
        command = ["accview", "run", "--sample", "10000", "-o", f"{scratch}/ranks", "--", f"{scratch}/regions", "200", "0"]
        subprocess.run(command, env=variables, check=True, capture_output=True)
    start = time.perf_counter()
    size = sum(len(path.read_bytes()) for path in Path(scratch, "ranks").rglob("*") if path.is_file())
    print(f"1,024 ranks of 200 regions on 4 threads: reading their {size >> 20} MB takes {time.perf_counter() - start:.2f} s")
    for form, proof in ("text", "1024 ranks"), ("json", '"ranks": 1024'):
        start = time.perf_counter()
        child = subprocess.Popen(["accview", "report", f"{scratch}/ranks", "--format", form, "-o", f"{scratch}/report"])
        memory = os.wait4(child.pid, 0)[2].ru_maxrss // 1024
        print(f"  {form}: {time.perf_counter() - start:.2f} s and {memory} MB")
        assert proof in Path(scratch, "report").read_text()


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:]:
            dashboard = Dashboard(f"{scratch}/run", sys.argv[1:])
            dashboard.read(2)
            print(dashboard.cost())
            return dashboard.quit()
        flags = shlex.split(subprocess.check_output(["accinst", "flags", "--libs"], text=True))
        subprocess.run(["gcc", "-O2", "-fopenmp", Path(__file__).with_name("regions.c"), *flags, "-o", f"{scratch}/regions"], check=True)
        frames(scratch)
        merge(scratch)


if __name__ == "__main__":
    main()

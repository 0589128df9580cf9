#!/usr/bin/env python3
"""Measure what samples, the timing of MPI, events and --memory cost. Needs accinst, accview, Open MPI and MPICH on the path."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

SOURCES = Path(__file__).resolve().with_name("whole-run")
SECONDS = 10


def output(command: list[str]) -> list[float]:
    return [float(word) for word in subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True).split()]


def own_seconds(pid: int) -> float:
    return sum(int((task / "schedstat").read_text().split()[0]) for task in Path(f"/proc/{pid}/task").iterdir()) / 1e9


def costs(options: list[str]) -> tuple[float, float]:
    """The parts of a program's processor time that interrupts take, and that accview takes beside it."""
    command = ["accview", "run", *options, "-o", "run", "--", "./interrupted", str(SECONDS)]
    accview = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    time.sleep(SECONDS - 0.1)
    beside = own_seconds(accview.pid) / (SECONDS - 0.1)
    return float(accview.communicate()[0]), beside


def sampling() -> None:
    pairs = [(costs(["--no-sample"]), costs([])) for _ in range(5)]
    inside, beside = (statistics.median(sampled[at] - plain[at] for plain, sampled in pairs) for at in (0, 1))
    print(f"sampling: {inside:.2%} in interrupts and {beside:.2%} in accview, {inside + beside:.2%} in all")


def memory() -> None:
    accview = subprocess.Popen(["accview", "run", "-o", "run", "--", "./interrupted", "61"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    for pause, age in (5, 5), (55, 60):
        time.sleep(pause)
        pages = int(Path(f"/proc/{accview.pid}/statm").read_text().split()[1])
        stored = Path("run/accview.samples").stat().st_size
        print(f"after {age} s: accview has {pages * os.sysconf('SC_PAGESIZE') >> 10} kB, and its samples {stored} bytes")
    accview.wait()


def mpi(name: str) -> None:
    subprocess.run([f"mpicc.{name}", "-O2", "-c", SOURCES / "mpi.c"], check=True)
    subprocess.run([f"mpif90.{name}", "-O2", "mpi.o", SOURCES / "mpi.f90", "-o", "mpi"], check=True)
    pairs = [(output(["./mpi"]), output(["accview", "run", "--no-sample", "-o", "run", "--", "./mpi"])) for _ in range(7)]
    plain, timed = ([min(kind) for kind in zip(*side)] for side in zip(*pairs))
    kinds = ["MPI_Send", "MPI_Allreduce", "each of MPI_Irecv, MPI_Send and MPI_Wait", "Fortran's MPI_Send"]
    for kind, before, after in zip(kinds, plain, timed):
        print(f"{name}: {kind}: {after - before:.0f} ns added to {before:.0f} ns")


def events_and_memory() -> None:
    subprocess.run(["accinst", "cc", "gcc", "-O2", "-fopenmp", SOURCES / "allocating.c", "-o", "allocating"], check=True)
    choices = ["", "--memory", "--events page-faults", "--events page-faults,task-clock,cs,migrations", "--events perf::PAGE-FAULTS"]
    rounds = [[output(["accview", "run", *it.split(), "-o", "run", "--", "./allocating"]) for it in choices] for _ in range(5)]
    for choice, runs in zip(choices, zip(*rounds)):
        small, large, region = (min(kind) for kind in zip(*runs))
        print(f"{choice or 'neither'}: a small block {small:.0f} ns, a large one {large:.0f} ns, a region {region:.0f} ns")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        subprocess.run(["accinst", "cc", "gcc", "-O2", SOURCES / "interrupted.c", "-o", "interrupted"], check=True)
        mpi("openmpi")
        mpi("mpich")
        events_and_memory()
        sampling()
        memory()


if __name__ == "__main__":
    main()

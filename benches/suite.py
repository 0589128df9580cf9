#!/usr/bin/env python3
"""Check that every program in a folder that passes as it is also passes instrumented.

Each source file is one program. It is built plainly and, if that works, through `accinst cc`; unless
--compile-only is given, both are run and must exit with 0. A build that falls back to the original fails.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FORTRAN = {".f", ".f90"}


def attempt(command: list[str], folder: str) -> str | None:
    """Return why the command failed, or None."""
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=30, encoding="latin1", check=False)
    except subprocess.TimeoutExpired:
        return "timed out"
    if done.returncode or "accinst: warning" in done.stderr:
        return f"status {done.returncode}: {done.stderr.strip()[-300:]}"
    return None


def judge(source: Path, arguments: argparse.Namespace) -> str:
    suffix = source.suffix.lower()
    compiler = arguments.fc if suffix in FORTRAN else arguments.cc if suffix == ".c" else arguments.cxx
    build = [*shlex.split(compiler), str(source), *shlex.split(arguments.flags)]
    build += ["-c"] if arguments.compile_only else ["-o", "program"]

    def passes(compile_prefix: list[str], run_prefix: list[str]) -> str | None:
        with tempfile.TemporaryDirectory() as folder:
            failure = attempt([*compile_prefix, *build], folder)
            return failure if failure or arguments.compile_only else attempt([*run_prefix, "./program"], folder)

    if passes([], []):
        return "unfit"
    failure = passes(["accinst", "cc"], ["accview", "run", "--"])
    if failure is None:
        return "passed"
    # A program with a race proves nothing either way.
    if not arguments.compile_only and any(passes([], []) for _ in range(10)):
        return "flaky"
    print(f"{source}: {failure}", flush=True)
    return "failed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--flags", default="", help="for every compiler; write --flags='-fopenmp -lm'")
    parser.add_argument("--cc", default="gcc")
    parser.add_argument("--cxx", default="g++")
    parser.add_argument("--fc", default="gfortran -ffree-line-length-none")
    parser.add_argument("--compile-only", action="store_true")
    arguments = parser.parse_args()
    suffixes = FORTRAN | {".c", ".cpp"}
    sources = sorted(path for path in arguments.folder.resolve().rglob("*") if path.suffix.lower() in suffixes)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(lambda source: judge(source, arguments), sources))
    print(", ".join(f"{verdicts.count(word)} {word}" for word in ("passed", "failed", "flaky", "unfit")))
    sys.exit("failed" in verdicts)


if __name__ == "__main__":
    main()

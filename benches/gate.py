#!/usr/bin/env python3
"""Count how often `accview diff --threshold 5` is wrong about runs with nine repeats. Needs accview on the path.

A trial is three separate runs: the program, the same again, and the program with 20% more work. They are kept in
FOLDER, and a trial that is there already is only judged again, so another rule can be tried on the same runs.
"""

import argparse
import json
import os
import statistics
import subprocess
from collections import Counter
from pathlib import Path

SOURCE = Path(__file__).resolve().with_name("gate") / "relax.c"
PERCENT_OF_WORK = {"before": 100, "same": 100, "slower": 120}


def record(trial: Path, number: int) -> None:
    # The order turns, so that each pair of runs is as often next to each other as apart.
    names = list(PERCENT_OF_WORK)
    for name in names[number % 3 :] + names[: number % 3]:
        command = ["accview", "run", "--repeat", "9", "-o", str(trial / name), "--", "./relax", str(PERCENT_OF_WORK[name])]
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    (trial / "load").write_text(str(os.getloadavg()[0]))


def judge(trial: Path, name: str, clock: str) -> tuple[bool, str]:
    """Whether the run fails the gate, and the clock that it was judged by."""
    command = ["accview", "diff", str(trial / "before"), str(trial / name), "--threshold", "5", "--clock", clock]
    ran = subprocess.run([*command, "--format", "json"], capture_output=True, text=True, check=False)
    if ran.returncode > 1:
        raise SystemExit(ran.stderr)
    return ran.returncode == 1, json.loads(ran.stdout)["repeats"]["clock"]


def summarise(trials: list[Path]) -> None:
    loads = [float((trial / "load").read_text()) for trial in trials]
    print(f"{len(trials)} trials, at a load of {min(loads):.1f} to {max(loads):.1f}, median {statistics.median(loads):.1f}")
    for clock in "auto", "wall":
        same, slower = ([judge(trial, name, clock) for trial in trials] for name in ("same", "slower"))
        alarms, misses = sum(fails for fails, _ in same), sum(not fails for fails, _ in slower)
        used = dict(Counter(used for _, used in same + slower))
        print(f"--clock {clock}: the unchanged program failed {alarms} times, and the slower one passed {misses} times {used}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--trials", type=int, default=100)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.folder)
    subprocess.run(["accinst", "cc", "gcc", "-O2", "-fopenmp", SOURCE, "-o", "relax"], check=True)
    trials = [Path(f"trial-{number:03}") for number in range(arguments.trials)]
    for number, trial in enumerate(trials):
        if not (trial / "load").exists():
            record(trial, number)
    summarise(trials)


if __name__ == "__main__":
    main()

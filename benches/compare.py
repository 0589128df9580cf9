#!/usr/bin/env python3
"""Time two shell commands in alternation, and print the second's time over the first's."""

import argparse
import statistics
import subprocess
import time


def seconds(command: str, prepare: str) -> float:
    subprocess.run(prepare, shell=True, check=True)
    start = time.perf_counter()
    subprocess.run(command, shell=True, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first")
    parser.add_argument("second")
    parser.add_argument("--pairs", type=int, default=10)
    parser.add_argument("--prepare", default=":", help="a command to run, untimed, before each of them")
    arguments = parser.parse_args()
    commands = [arguments.first, arguments.second]
    times: list[list[float]] = [[], []]
    for pair in range(arguments.pairs):
        for which in (0, 1) if pair % 2 else (1, 0):
            times[which].append(seconds(commands[which], arguments.prepare))
    ratios = [second / first for first, second in zip(*times)]
    error = statistics.stdev(ratios) / len(ratios) ** 0.5 if len(ratios) > 1 else float("nan")
    print(
        f"medians {statistics.median(times[0]):.3f} s and {statistics.median(times[1]):.3f} s; ratio: "
        f"median {statistics.median(ratios):.3f}, mean {statistics.mean(ratios):.3f} +- {error:.3f}, "
        f"of the quickest {min(times[1]) / min(times[0]):.3f}"
    )


if __name__ == "__main__":
    main()

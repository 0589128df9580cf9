#!/usr/bin/env bash
# Builds the release, and measures every figure of docs/performance.md beside its peer or its floor.
# Usage: benches/all.sh [FOLDER [-- PROGRAM ARG...]]. The figures on other people's code need a FOLDER of C and Fortran
# sources, and a PROGRAM that has been built with timers.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cargo build --quiet --locked --release --manifest-path "$here/../Cargo.toml"
PATH=$here/../target/release:$PATH

measure() {
    printf '\n== %s\n' "$1"
    "${@:2}"
}

measure 'A region and a task' "$here/probe.sh"
measure 'Samples, MPI, events and memory' "$here/whole_run.py"
measure 'The dashboard, and many ranks' "$here/large.py"
measure 'Instrumenting large files' "$here/scale.py"
measure 'Growth with the size of one function' "$here/growth.py"
measure 'The editor' "$here/editor.py"
measure 'Strategies' cargo run --quiet --release --manifest-path "$here/../Cargo.toml" -p accinst-tuner --example runs
measure 'Tuning' "$here/tune.sh"
measure 'Verifying' "$here/verify.sh"
if (($# > 0)); then
    measure 'Instrumenting a tree' "$here/tree.sh" "$1"
    measure 'Checking Fortran' "$here/check.sh" "$1" '*.[fF]90' gfortran -fopenmp -fopenacc
    measure 'Checking C' "$here/check.sh" "$1" '*.c' gcc -fopenmp -fopenacc
    # shellcheck disable=SC2016
    measure 'Findings' sh -c 'accinst check "$0" > /dev/null || :' "$1"
    # shellcheck disable=SC2016
    measure 'Regions' sh -c 'accinst list "$0" > /dev/null || :' "$1"
fi
if (($# > 2)); then
    measure 'The dashboard on a program' "$here/large.py" "${@:3}"
    program=$(printf '%q ' "${@:3}")
    measure 'The program with no tool, and under the collector' "$here/compare.py" "$program" "accview run -- $program"
fi

#!/usr/bin/env bash
# Prints the time and the peak memory of programs under `accview verify` and under ThreadSanitizer, over a plain run's.
# Usage: benches/verify.sh [FILE...]. Needs accview, GCC and GNU time. Each program runs on one thread.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
(($# > 0)) || set -- "$here"/verify/*
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export OMP_NUM_THREADS=1

# Usage: measure NAME [PREFIX...]. It runs the program NAME, and keeps the processor's seconds and the kilobytes.
measure() {
    "${@:2}" /usr/bin/time -o "$scratch/$1.used" -f '%U %S %M' "$scratch/$1" > /dev/null 2>&1
}

for file in "$@"; do
    compiler=gcc
    [[ $file == *.c ]] || compiler=gfortran
    build=("$compiler" -O2 -fopenacc -fopenmp -foffload=disable "$file" -lm -o)
    "${build[@]}" "$scratch/plain"
    "${build[@]}" "$scratch/sanitized" -fsanitize=thread
    measure plain
    # ThreadSanitizer cannot start under every layout of memory.
    measure sanitized setarch -R
    measure verified accview verify -o "$scratch/run" --build "$(printf '%q ' "${build[@]}" "$scratch/verified")" --
    cat "$scratch"/{plain,sanitized,verified}.used | awk -v name="$(basename "$file")" '
        { seconds[NR] = $1 + $2; memory[NR] = $3 }
        END { printf "%s: plain %.2f s, %d MB; ThreadSanitizer %.1f and %.2f times that; verify %.1f and %.2f\n",
              name, seconds[1], memory[1] / 1000, seconds[2] / seconds[1], memory[2] / memory[1],
              seconds[3] / seconds[1], memory[3] / memory[1] }'
done

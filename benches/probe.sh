#!/usr/bin/env bash
# Measures the cost of a timed region and of a task, with the collector, with a trace and with no tool.
# Needs accinst and accview on the path.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

eval "flags=($(accinst flags --cflags --libs))"
# shellcheck disable=SC2154
gfortran -O2 -fopenmp "$here/probe.c" "$here/probe.f90" "${flags[@]}" -o probe
for threads in 1 2; do
    echo "collector, $(OMP_NUM_THREADS=$threads accview run -o run -- ./probe 2>/dev/null)"
done
for threads in 1 2; do
    echo "tracing,   $(OMP_NUM_THREADS=$threads accview run --trace-limit 2000 -o traced -- ./probe 15 2>/dev/null)"
    if accview report traced | grep dropped; then exit 1; fi
done
echo "no tool,   $(OMP_NUM_THREADS=1 ./probe)"
gcc -O2 -fopenmp "$here/tasks.c" -o plain
accinst cc gcc -O2 -fopenmp "$here/tasks.c" -o timed
echo "what timers add to a real task, in ns: independent, inside a task, one chain, 1,000 chains, 100,000 chains"
for threads in 1 2; do
    for _ in {1..9}; do
        OMP_NUM_THREADS=$threads ./plain
        OMP_NUM_THREADS=$threads accview run -o tasks -- ./timed 2>/dev/null
    done | awk -v threads=$threads '
        { for (i = 1; i <= NF; i++) if (NR <= 2 || $i < least[NR % 2, i]) least[NR % 2, i] = $i }
        END { printf "%d thread(s):", threads; for (i = 1; i <= NF; i++) printf " %+d", least[0, i] - least[1, i]; print "" }'
done
echo "profile after 120 million regions and tasks: $(cat run/*.profile | wc -c) bytes"

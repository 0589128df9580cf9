#!/usr/bin/env bash
# Counts the page faults and the instructions of a program, built plainly and under accview. Neither depends on noise.
# Usage: benches/footprint.sh PLAIN TIMED [ARGUMENT...]. Needs accview, valgrind and GNU time.
set -euo pipefail
plain=$1 timed=$2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# A thread that spins would count instructions for as long as it waits.
export OMP_WAIT_POLICY=passive

# Usage: count NAME PROGRAM [PREFIX...]
count() {
    "${@:3}" /usr/bin/time -o "$scratch/faults" -f %R "$2" "${arguments[@]}" &> /dev/null
    "${@:3}" valgrind --tool=callgrind --callgrind-out-file="$scratch/calls" "$2" "${arguments[@]}" &> /dev/null
    echo "$1: $(cat "$scratch/faults") page faults, $(sed -n 's/^summary: //p' "$scratch/calls") instructions"
}
arguments=("$@")
count plain "$plain"
count 'under accview' "$timed" accview run -o "$scratch/run" --

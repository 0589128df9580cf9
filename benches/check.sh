#!/usr/bin/env bash
# Times `accinst check` on the files of a folder that compile alone, against the compiler's -fsyntax-only on each.
# Both get one core, and the cache starts empty.
# Usage: benches/check.sh FOLDER GLOB COMPILER [FLAG...]. Needs accinst on the path.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
folder=$(realpath "$1") glob=$2
shift 2
cd "$scratch"
: > files
# The second round takes the files whose modules the first has made.
for _ in 1 2; do
    find "$folder" -name "$glob" -type f | sort | while read -r file; do
        grep -qxF "$file" files || ! "$@" -fsyntax-only "$file" 2> /dev/null || echo "$file" >> files
    done
done
echo "$(wc -l < files) files; accinst first, the compiler second"
"$here/compare.py" --pairs 3 --prepare 'rm -rf cache' \
    "XDG_CACHE_HOME=$scratch/cache RAYON_NUM_THREADS=1 xargs -d '\n' -a files accinst check --format json || :" \
    "xargs -d '\n' -a files -n 1 ${*@Q} -fsyntax-only"

#!/usr/bin/env bash
# Times `accinst` on a tree's .f90 files against opari2 on each, for all of them and for those with directives. Then
# times `accinst check` on all of them, with an empty cache and with a full one.
# Usage: benches/tree.sh FOLDER. Needs accinst and opari2 on the path.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/all" "$scratch/directives"
(cd "$1" && find . -name '*.f90' -type f -exec cp --parents -t "$scratch/all" {} +)
cd "$scratch"
(cd all && grep -rliZE '^\s*![$](omp|acc)' . | xargs -0 cp --parents -t ../directives)

for set in all directives; do
    echo "$set: $(find "$set" -type f | wc -l) files; accinst first, opari2 second"
    find "$set" -type f -printf "opari2 '%p' 'out/%f' || :\n" > each.sh
    "$here/compare.py" --pairs 5 --prepare 'rm -rf out; mkdir out; sync' "accinst $set -o out" 'sh each.sh'
done

export XDG_CACHE_HOME=$scratch/cache
find all -type f -printf "opari2 '%p' 'out/%f' || :\n" > each.sh
for emptied in cache nothing; do
    echo "check, with $emptied emptied; accinst first, opari2 second"
    "$here/compare.py" --pairs 3 --prepare "rm -rf out $emptied; mkdir out; sync" 'accinst check all || :' 'sh each.sh'
done

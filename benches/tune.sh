#!/usr/bin/env bash
# Tunes each loop in benches/loops with the default strategy and with an exhaustive search of a finer space, and
# compares the plain builds of the two patches. Needs accview on the path.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Tunes a copy of the source in a folder of that name, applies the patch, and builds it plainly.
tuned() {
    mkdir "$scratch/$1" && cp "$source" "$scratch/$1" && cd "$scratch/$1"
    accview tune "${@:2}" --patch found "$name" 2> /dev/null | sed -n 2p
    if [[ -e found ]]; then patch --silent -p1 < found; fi
    gfortran -O2 -fopenmp "$name" -o plain
}

for source in "$here"/loops/*; do
    name=${source##*/}
    echo "$name"
    tuned "usual-$name"
    if [[ -e found ]]; then
        tuned "all-$name" --strategy exhaustive --space chunk=default,1,2,4,8,16,32,64,128,256,512,1024,2048,4096,8192
        "$here/compare.py" --pairs 15 ./plain "../usual-$name/plain"
    fi
done

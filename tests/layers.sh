#!/usr/bin/env bash
# usage: tests/layers.sh
#
# Checks the layout that docs/architecture.md describes: sources sit in folders named after
# subjects, a subject includes only those before it, and no folder grows too wide.
set -euo pipefail
cd -- "$(dirname -- "$0")/.."

subjects=(base plot raw backend timing series rfi dedisp spectrum search orbit accel ffa single_pulse
  fold candidates beam survey simulate inspect)
product=(libcore/include/stretto libcore/src cpu gpu formats/include/stretto/formats formats/src)
suites=(tests/unit tests/conformance tests/reference)
max_files=26

declare -A rank
for i in "${!subjects[@]}"; do
  rank[${subjects[i]}]=$i
done

faults=0
fault() {
  echo "$*" >&2
  faults=$((faults + 1))
}

while read -r folder; do
  [[ -v rank[${folder##*/}] ]] || fault "$folder is not named after a subject"
done < <(find "${product[@]}" "${suites[@]}" -mindepth 1 -maxdepth 1 -type d ! -path cpu/include)

includes=0
for top in "${product[@]}"; do
  while IFS=: read -r file line text; do
    own=${file#"$top"/}
    own=${own%%/*}
    [[ $text =~ \"(stretto/)?(formats/)?([a-z_]+)/ ]] || continue
    other=${BASH_REMATCH[3]}
    [[ -v rank[$own] && -v rank[$other] ]] || continue
    includes=$((includes + 1))
    ((rank[$other] <= rank[$own])) || fault "$file:$line: $own comes before $other, and includes it"
  done < <(grep -rn '^#include "' "$top")
done
((includes > 0)) || fault "no includes were found"

while read -r count folder; do
  ((count <= max_files)) || fault "$folder has $count files; split it"
done < <(find "${product[@]}" "${suites[@]}" apps -type f -printf '%h\n' | sort | uniq -c)

echo "$includes includes checked, $faults faults"
((faults == 0))

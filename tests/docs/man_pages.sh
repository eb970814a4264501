#!/usr/bin/env bash
# usage: tests/docs/man_pages.sh BIN_FOLDER
#
# Each option in a tool's --help must be in its man page, or in one to which that page leaves its
# options. Each that the page lists must be known to the tool, which may refuse it by name.
set -euo pipefail

man=$(dirname -- "$(realpath -- "$0")")/../../man
status=0

complain() {
  echo "$*" >&2
  status=1
}

# The options on the lines of standard input that hold the macro Fl, without their dashes.
options_in() {
  awk '/^\.(.* )?Fl / {
    for (i = 1; i <= NF; i++) {
      if ($i ~ /^\.?Fl$/) in_flags = 1
      else if ($i ~ /^\.?(Ar|Cm|Li|Ns|Pa|No|Op|Oo|Oc|Xr)$/) in_flags = 0
      else if (in_flags && sub(/^-?/, "", $i) && $i ~ /^[a-zA-Z]/) print $i
    }
    in_flags = 0
  }'
}

for program in "$1"/*; do
  tool=${program##*/} page=$man/${program##*/}.1
  [[ ! -L $program ]] || continue
  for section in EXAMPLES FILES 'EXIT STATUS'; do
    grep -qx ".Sh $section" "$page" || complain "$tool.1 has no section $section"
  done
  mapfile -t referred < <(sed '/^\.Sh SEE ALSO/q' "$page" |
    sed -nE 's/^\.(It )?Xr ([a-z_]+) ([17]).*/\2.\3/p' | sort -u)
  described=$(cd -- "$man" && for name in "$tool.1" stretto.7 "${referred[@]}"; do
    [[ ! -f $name ]] || options_in <"$name"
  done)
  offered=$("$program" --help | awk '/^ +--[a-zA-Z]/ { print substr($1, 3) }')
  for option in $offered; do
    grep -qxF -e "$option" <<<"$described" || complain "$tool.1 lacks --$option"
  done
  for option in $(grep '^\.It ' "$page" | options_in); do
    if ! grep -qxF -e "$option" <<<"$offered" &&
      [[ $("$program" "-$option" 2>&1 || true) == *'unknown option'* ]]; then
      complain "$tool.1 lists -$option, which $tool does not know"
    fi
  done
done
exit "$status"

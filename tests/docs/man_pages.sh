#!/usr/bin/env bash
# usage: tests/docs/man_pages.sh BIN_FOLDER
#
# Each option in a tool's --help must have an entry in its man page or in stretto.7. The entry may be
# in another tool's page that this one refers to, if the two tools' help for it is the same or if this
# page names the option. One that has no effect need only be named. Each option that the page lists,
# or has in its synopsis, must be known to the tool, which may refuse it by name.
set -euo pipefail

bin=$(realpath -- "$1")
cd -- "$(dirname -- "$(realpath -- "$0")")/../../man"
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

# A line for each option of a tool: its name and its help.
help_of() {
  "$bin/$1" --help | awk '
    /^ +--[a-zA-Z]/ { printf "\n%s", substr($1, 3); $1 = ""; printf "%s", $0; in_option = 1; next }
    /^   +[^ ]/ && in_option { $1 = $1; printf " %s", $0; next }
    { in_option = 0 }
    END { print "" }' | sed 1d
}

# Each has keys of the form "TOOL OPTION".
declare -A help has_entry is_named

read_page() {
  local name=${1%.*} option
  for option in $(grep '^\.It ' "$1" | options_in); do has_entry["$name $option"]=1; done
  for option in $(options_in <"$1"); do is_named["$name $option"]=1; done
}

# is_described TOOL OPTION REFERRED_TOOL...
is_described() {
  local key="$1 $2" other
  [[ ! -v has_entry[$key] && ! -v has_entry["stretto $2"] ]] || return 0
  for other in "$1" "${@:3}"; do
    [[ ${help[$key]} != *'No effect'* || ! -v is_named["$other $2"] ]] || return 0
    [[ ! -v has_entry["$other $2"] || ${help[$key]} != "${help["$other $2"]:-}" ]] || return 0
    # psrsearch has the options of single_pulse_search and ffasearch with these prefixes.
    [[ ! -v has_entry["$other ${2#pulse-}"] || ! -v is_named[$key] ]] || return 0
    [[ ! -v has_entry["$other ${2#slow-}"] || ! -v is_named[$key] ]] || return 0
  done
  return 1
}

# is_unknown TOOL OPTION. A tool with getopt's options would read -name as -n ame.
is_unknown() {
  local option=--$2
  ((${#2} > 1)) || option=-$2
  [[ $("$bin/$1" "$option" 2>&1 || true) == *'unknown option'* ]]
}

# is_cluster TOOL OPTION: whether it is one-letter options run together, as in a synopsis.
is_cluster() {
  local i
  for ((i = 0; i < ${#2}; i++)); do
    [[ -v has_entry["$1 ${2:i:1}"] ]] || return 1
  done
  ((i > 1))
}

check_tool() {
  local tool=$1 page=$1.1 section referred key option
  for section in EXAMPLES FILES 'EXIT STATUS'; do
    grep -qx ".Sh $section" "$page" || complain "$page has no section $section"
  done
  if [[ ! -v help["$tool version"] ]] || ! is_unknown "$tool" nonsense; then
    complain "$tool's help or its refusal of an option is not what this test reads"
  fi
  mapfile -t referred < <(sed -nE -e '/^\.Sh SEE ALSO/q' -e 's/^\.(It )?Xr ([a-z_]+) 1.*/\2/p' "$page")
  for key in "${!help[@]}"; do
    if [[ $key == "$tool "* ]] && ! is_described "$tool" "${key#* }" "${referred[@]}"; then
      complain "$page lacks --${key#* }"
    fi
  done
  for option in $(sed -n -e '/^\.It /p' -e '/^\.Sh SYNOPSIS/,/^\.Sh /p' "$page" | options_in); do
    if [[ ! -v help["$tool $option"] ]] && ! is_cluster "$tool" "$option" &&
      is_unknown "$tool" "$option"; then
      complain "$page lists -$option, which $tool does not know"
    fi
  done
}

tools=()
read_page stretto.7
for program in "$bin"/*; do
  [[ ! -L $program ]] || continue
  tools+=("${program##*/}")
  read_page "${tools[-1]}.1"
  while read -r option text; do help["${tools[-1]} $option"]=$text; done < <(help_of "${tools[-1]}")
done
for tool in "${tools[@]}"; do
  check_tool "$tool"
done
for page in *.1; do
  [[ -x $bin/${page%.1} ]] || complain "$page has no tool"
done
for option in $(grep '^\.It ' stretto.7 | options_in); do
  [[ " ${!help[*]} " == *" $option "* ]] || complain "stretto.7 lists -$option, which no tool offers"
done
exit "$status"

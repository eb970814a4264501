# shellcheck shell=bash
# Bash completion for Stretto. It reads each tool's --help, so it is never out of date.

_stretto_complete() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local tool=${COMP_WORDS[0]} launcher=stretto tools choices
  [[ $tool != */* ]] || launcher=${tool%/*}/stretto
  COMPREPLY=()
  tools=$("$launcher" --bin 2>/dev/null) || return 0
  if [[ ${tool##*/} == stretto ]]; then
    if ((COMP_CWORD == 1)); then
      mapfile -t COMPREPLY < <(cd -- "$tools" && compgen -f -- "$word")
      return 0
    fi
    tool=${COMP_WORDS[1]}
  fi
  tool=$tools/${tool##*/}
  [[ -x $tool ]] || return 0

  if [[ $word == -* ]]; then
    choices=$("$tool" --help | awk '/^ +--[a-zA-Z]/ { print $1 }')
    # Offer the options with as many dashes as the user typed.
    [[ $word == --* ]] || choices=${choices//--/-}
  elif [[ $previous == -* ]]; then
    choices=$("$tool" --help |
      awk -v name="--${previous#"${previous%%[!-]*}"}" '$1 == name && $2 ~ /\|/ { print $2 }' | tr '|' ' ')
  fi
  mapfile -t COMPREPLY < <(compgen -W "${choices:-}" -- "$word")
}

complete -o default -F _stretto_complete stretto ddplan dedisp fakepsr ffasearch psrbench psrdiff \
  psrsearch sift single_pulse_search

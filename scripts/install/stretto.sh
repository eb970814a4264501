#!/bin/sh
# Some of Stretto's tools have PRESTO's names, so they are installed in a folder of their own.
set -eu

tools=$(dirname -- "$(dirname -- "$(readlink -f -- "$0")")")/lib/stretto/bin
case ${1:---help} in
  -h | --help)
    cat <<'END'
usage: stretto COMMAND [ARGUMENT...]   run a tool, or a script, with Stretto's tools first on PATH
       stretto --bin                   print their folder, as in PATH=$(stretto --bin):$PATH
       stretto --version

The tools:
END
    cd -- "$tools" && printf '  %s\n' *
    ;;
  --bin) printf '%s\n' "$tools" ;;
  --version) "$tools/psrsearch" --version | sed 's/^psrsearch/stretto/' ;;
  -*)
    echo "stretto: unknown option $1; see --help" >&2
    exit 2
    ;;
  *) PATH=$tools:$PATH exec "$@" ;;
esac

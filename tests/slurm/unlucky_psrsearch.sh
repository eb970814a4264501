#!/usr/bin/env bash
# psrsearch, but for the first attempts at two shards of the first beam: the second is killed as soon
# as it has saved a pass, and the third stalls.
set -euo pipefail

if [[ ${SLURM_RESTART_COUNT:-0} != 0 || ${*: -1} != first.fil ]]; then
  exec psrsearch "$@"
fi
folder=${*: -3:1}
case " $* " in
  *" --shard 2/3 -o "*)
    psrsearch "$@" &
    until [[ -n $(find "$folder" -name '000020-*.pass' 2>/dev/null) ]]; do
      kill -0 $!
      sleep 0.01
    done
    kill -KILL $! $$
    ;;
  *" --shard 3/3 -o "*)
    mkdir -p -- "$folder"
    touch -- "$folder/stalled"
    exec sleep 600
    ;;
  *) exec psrsearch "$@" ;;
esac

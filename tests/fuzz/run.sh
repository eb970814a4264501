#!/usr/bin/env bash
# usage: run.sh [SECONDS [LIBFUZZER_OPTION...]]
#
# In a folder that scripts/fuzz.sh made: runs each target for SECONDS [300], as many at once as
# there are processors. Logs, and the inputs that fail, go into findings/.
set -euo pipefail
cd -- "$(dirname -- "$0")"
mkdir -p findings

run_target() {
  local name=$1 seconds=$2 verdict=passed
  "bundle/bin/fuzz_$name" -max_total_time="$seconds" -timeout=10 -max_len=16384 \
    -print_final_stats=1 -artifact_prefix="findings/$name-" "${@:3}" "corpus/$name" \
    >"findings/$name.log" 2>&1 || verdict="FAILED, see findings/$name.log"
  echo "$name: $(awk '/number_of_executed_units/ { print $2 }' "findings/$name.log") inputs, $verdict"
  [[ $verdict == passed ]] || { tail -n 60 "findings/$name.log" && false; }
}
export -f run_target

basename -a bundle/bin/fuzz_* | sed 's/^fuzz_//' |
  xargs -P "${STRETTO_JOBS:-$(nproc)}" -I {} bash -c 'run_target "$@"' - {} "${1:-300}" "${@:2}"

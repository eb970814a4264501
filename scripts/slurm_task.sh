#!/usr/bin/env bash
# Runs one task of an array from slurm_submit.sh. Slurm runs a copy, so it cannot source other
# files.
#
# usage: slurm_task.sh JOBS search|merge|survey FIRST SHARDS REQUEUES
set -euo pipefail

jobs=$1 step=$2 number=$(($3 + SLURM_ARRAY_TASK_ID)) shards=$4 requeues=$5
readonly device_fault=3 killed=$((128 + 9))

mapfile -d '' -t command <"$jobs/$step"
if [[ $step == merge ]]; then
  command+=(--merge)
elif [[ $step == search ]] && ((shards > 1)); then
  command+=(--shard "$((number % shards + 1))/$shards")
  number=$((number / shards))
fi
[[ $step == survey ]] || mapfile -d '' -t -O "${#command[@]}" command <"$jobs/$number"

echo "attempt $((${SLURM_RESTART_COUNT:-0} + 1)) on $HOSTNAME: ${command[*]@Q}"
"${command[@]}" &
search=$!
# Slurm sends this shortly before the time limit. Finished passes are on disk, so none is lost.
out_of_time=false
trap 'out_of_time=true; kill "$search" 2>/dev/null || true' USR1
status=0
wait "$search" || status=$?
if $out_of_time; then
  status=0
  wait "$search" || status=$?
fi

# SLURM_RESTART_COUNT includes preemptions and lost nodes, so a task counts its own requeues.
task=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
tally=$jobs/requeues-$task
used=0
[[ ! -e $tally ]] || used=$(wc -l <"$tally")
# Bad input would fail again.
if ((status != 0 && used < requeues)) &&
  { $out_of_time || ((status == killed || status == device_fault)); }; then
  echo "ended with status $status; requeueing, unless it was cancelled"
  echo "$status" >>"$tally"
  scontrol requeue Incomplete "$task"
fi
exit "$status"

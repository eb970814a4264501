#!/usr/bin/env bash
# usage: tests/slurm/run.sh BIN_FOLDER
#
# Starts a Slurm of one node on 127.0.0.1, with a configuration and a key of its own, and submits
# sharded searches to it. One task is killed and one runs out of time. The lists must be those of
# plain runs. Slurm must also accept the jobs however the user words a request.
set -euo pipefail

here=$(dirname -- "$(realpath -- "$0")")
submit=$here/../../scripts/slurm_submit.sh
PATH=$(realpath -- "$1"):$PATH:/usr/sbin
export STRETTO_BACKEND=cpu
scratch=$(mktemp -d)
daemons=()

fail() {
  echo "slurm test: $*" >&2
  tail -n 20 -- "$scratch"/slurm/*.log "$scratch"/*/logs/*.log >&2 || true
  exit 1
}

clean_up() {
  ((${#daemons[@]} < 3)) || timeout 10 scancel --me || true
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf -- "$scratch"
}
trap clean_up EXIT

# eventually SECONDS COMMAND...
eventually() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || fail "gave up waiting for: ${*:2}"
    sleep 0.2
  done
}

node_is_idle() { [[ $(sinfo --noheader --partition=test --format=%t 2>/dev/null) == idle ]]; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }

start_slurm() {
  local folder=$scratch/slurm port=$((20000 + $$ % 5000 * 2))
  mkdir -- "$folder"
  chmod 755 -- "$scratch" "$folder"
  export SLURM_CONF=$folder/slurm.conf
  sed -e "s|@FOLDER@|$folder|g" -e "s|@USER@|$(id -un)|g" -e "s|@PORT@|$port|" \
    -e "s|@NODE_PORT@|$((port + 1))|" "$here/slurm.conf" >"$SLURM_CONF"
  # Any two devices can stand for GPUs, since nothing opens them.
  printf 'Name=gpu File=/dev/%s\n' zero full >"$folder/gres.conf"
  echo 'Name=scratch Count=1 Flags=CountOnly' >>"$folder/gres.conf"
  mungekey --create --keyfile="$folder/munge.key"
  munged --foreground --force --socket="$folder/munge.socket" --key-file="$folder/munge.key" \
    --pid-file="$folder/munge.pid" --seed-file="$folder/munge.seed" 2>"$folder/munged.log" &
  daemons+=($!)
  eventually 20 test -S "$folder/munge.socket"
  slurmctld -D -i >/dev/null 2>&1 &
  daemons+=($!)
  slurmd -D -N localhost >/dev/null 2>&1 &
  daemons+=($!)
  eventually 60 node_is_idle
}

# check_request PATTERNS OPTION...: submits a held job. Each of the words in PATTERNS must match
# what Slurm records of it, or its psrsearch command with = for the spaces.
check_request() {
  local job record pattern patterns
  rm -rf held
  job=$("$submit" --sbatch --hold "${@:2}" <(echo first.fil) held -- -numdms 4 -dmstep 1 -nobary |
    awk '{ print $3 + 0 }') || fail "not submitted with: ${*:2}"
  record="$(scontrol show job "$job") $(tr '\0' = <"$(echo held/jobs/*/search)")"
  scancel "$job"
  read -r -a patterns <<<"$1"
  for pattern in "${patterns[@]}"; do
    [[ $record =~ $pattern ]] || fail "no $pattern with ${*:2}: $record"
  done
}

check_requests() {
  check_request 'TresPerNode=gres.gpu:1 =cuda= CPUs/Task=1' --cpus 1
  check_request 'TresPerNode=gres.gpu:2 =cuda=' --cpus 1 --sbatch --gpus-per-node=2
  check_request 'TresPerNode=gres.gpu:2' --cpus 1 --gpus 1 --sbatch --gres --sbatch gpu:2
  check_request 'TresPerJob=gres.gpu:2' --cpus 1 --sbatch -G2
  check_request 'TresPerTask=gres.gpu:1' --cpus 1 --sbatch --gpus-per-t=1
  check_request 'gres.gpu:1 gres.scratch:1 =cuda=' --cpus 1 --sbatch --gres=scratch:1
  check_request '=cpu=' --cpus 1 --sbatch --gres=none
  check_request 'CpusPerTres=gres.gpu:1 -ncpus=2=' --gpus 2 --sbatch --cpus-per-gpu=1
  check_request 'CPUs/Task=2 -ncpus=2='
  check_request 'CPUs/Task=2 -ncpus=2=' --sbatch -c --sbatch 2
  check_request 'MemPerTres=gres.gpu:4096' --cpus 1 --sbatch --mem-per-gpu=4G
  check_request 'TimeLimit=00:03:00' --cpus 1 --sbatch -t3
  SBATCH_GPUS_PER_NODE=2 SBATCH_CPUS_PER_GPU=1 SBATCH_MEM_PER_CPU=1G \
    check_request 'TresPerNode=gres.gpu:2 -ncpus=2= MinMemoryCPU=1G'
  SBATCH_GRES=gpu:2 check_request 'TresPerJob=gres.gpu:1' --cpus 1 --sbatch --gpus=1
  SBATCH_GPUS=2 SBATCH_CPUS_PER_GPU=1 SBATCH_MEM_PER_GPU=1G \
    check_request '=cpu= CPUs/Task=1 MinMemoryNode=[1-9]' --gpus 0 --cpus 1
}

asks_for_gpu() {
  local command
  command=$("$submit" --dry-run "$@" <(echo first.fil) held -- -numdms 4 -dmstep 1 -nobary) ||
    fail "no dry run with: $*"
  [[ $command == *--gres=gpu* ]]
}

# Only the GPUs of the partition that will run the job count.
check_partitions() {
  ! SBATCH_PARTITION=cpu asks_for_gpu || fail "the named partition has no GPU"
  scontrol update PartitionName=cpu Default=YES
  ! asks_for_gpu || fail "the default partition has no GPU"
  asks_for_gpu --sbatch --partition=test || fail "the named partition's GPUs were not counted"
  scontrol update PartitionName=test Default=YES
}

start_slurm
cd -- "$scratch"
# shellcheck disable=SC2016 # The name must stay text.
second='second $(touch oops) beam'
shape=(-nsamp 131072 -dt 250e-6 -nchan 64)
fakepsr -o first.fil "${shape[@]}" -period 0.00731 -dm 21 -snr 30 -accel 10000 >/dev/null
fakepsr -o "$second.fil" "${shape[@]}" -period 0.0523 -dm 40 -snr 30 -seed 2 >/dev/null
printf '%s\r\n' '# Two beams' first.fil "$second.fil" >list.txt
options=(-dmstep 1 -numdms 60 -zmax 20 --fold 1 --backend cpu --max-memory 12M)

check_requests
check_partitions

out=$scratch/100%a
# A user's own settings for squeue reach the tasks, and must not hide them.
SQUEUE_STATES=PENDING "$submit" --shards 3 --cpus 1 --psrsearch "$here/unlucky_psrsearch.sh" \
  --survey "$out/all.db" list.txt "$out" -- "${options[@]}" | tee submitted.txt
search=$(awk '/^search/ { print $3 + 0; exit }' submitted.txt)
[[ $(grep -c '^merge' submitted.txt) == 2 ]] || fail "the list was not split among arrays"
scontrol show job "${search}_2" >job.txt
grep -qE 'TresPerNode=gres.gpu:1' job.txt || fail "no GPU was asked for"
grep -qE 'MinMemoryNode=3[0-9]{3}M' job.txt || fail "the dry run's memory was not asked for"

eventually 120 test -e "$out/first/stalled"
scancel --batch --signal=USR1 "${search}_2"
eventually 300 queue_is_empty

for task in 1 2; do
  grep -q '^attempt 2' "$out/logs/search-${search}_$task.log" || fail "task $task was not requeued"
done
grep -q 'resuming: ' "$out/logs/search-${search}_1.log" || fail "the killed task did not resume"
for name in first "$second"; do
  psrsearch --quiet "${options[@]}" --max-memory 1G -o "plain/$name" "$name.fil"
  grep -q _ACCEL_ "plain/$name/candidates.txt" || fail "$name: the pulsar was not found"
  for file in candidates.txt candidates.csv; do
    cmp -- "plain/$name/$file" "$out/$name/$file" || fail "$name: the shards' $file differs"
  done
  [[ -s $out/$name/report.html ]] || fail "$name: there is no report"
done
[[ $(psrsurvey status "$out/all.db") == *"2 finished, 0 failed"* ]] || fail "the survey lacks a beam"
[[ ! -e oops ]] || fail "a file's name was run as a command"

# A task that was cancelled stays so, even if it sees its search killed and asks to go again.
mkdir cancelled
printf '%s\0' sh -c 'kill -KILL $$' | tee cancelled/search >cancelled/0
job=$(sbatch --parsable --hold --array=0 --mem=10M --output=/dev/null --wrap=true)
scancel "$job"
SLURM_ARRAY_JOB_ID=$job SLURM_ARRAY_TASK_ID=0 \
  "$here/../../scripts/slurm_task.sh" cancelled search 0 1 3 || true
[[ -s cancelled/requeues-${job}_0 ]] || fail "the killed task did not ask to go again"
queue_is_empty || fail "a cancelled task was requeued"

# Without shards or GPUs there is one array. It fits a partition's time limit, and the user's own
# kind of request for memory.
"$submit" --gpus 0 --cpus 1 --sbatch -pshort --sbatch --mem-per-cpu=5G list.txt whole \
  -- "${options[@]}"
eventually 300 queue_is_empty
cmp plain/first/candidates.txt whole/first/candidates.txt || fail "the whole beam's list differs"

# A bad observation stops all before it starts.
echo absent.fil >>list.txt
if "$submit" list.txt none -- "${options[@]}" || [[ -e none ]]; then
  fail "a list with a missing file was submitted"
fi
echo "slurm test: passed"

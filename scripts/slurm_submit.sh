#!/usr/bin/env bash
# usage: scripts/slurm_submit.sh [OPTION...] LIST FOLDER [-- PSRSEARCH_OPTION...]
#
# Submits a psrsearch of each observation in LIST to Slurm. A line of LIST is one observation: its
# file, or its files with tabs between them. The results go into FOLDER/NAME, after the first file,
# and the jobs' messages into FOLDER/logs. Submitting again takes up whatever is unfinished.
#
#   --shards N         split each observation among N tasks, and merge them in a later job [1]
#   --gpus N           for each task; 0 uses the CPU [enough for real time, if the partition has them]
#   --cpus N           for each task [8, or all that the partition's largest node has]
#   --at-once N        the most tasks of an array that run together
#   --requeues N       how often a task that is killed or runs out of time goes again [3]
#   --sbatch OPTION    passed on, as in --sbatch --partition=gpu; may be repeated. A request for
#                      GPUs, processors, memory or time replaces the script's own
#   --survey DB        end with a job that adds every beam to this database of psrsurvey
#   --psrsearch FILE   the program [the one on PATH]
#   --dry-run          print the sbatch commands, and submit nothing
# shellcheck shell=bash
set -euo pipefail

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 2
}

shards=1 gpus=auto cpus=auto at_once=0 requeues=3 program=psrsearch survey='' dry_run=false
sbatch_options=() search_options=() operands=()

# The sbatch options that affect the script's requests, and their environment variables.
declare -rA long_names=([-c]=cpus-per-task [-G]=gpus [-p]=partition [-t]=time)
declare -rA variable_of=(
  [gres]=SBATCH_GRES [gpus]=SBATCH_GPUS [gpus-per-node]=SBATCH_GPUS_PER_NODE
  [gpus-per-socket]=SBATCH_GPUS_PER_SOCKET [gpus-per-task]=SBATCH_GPUS_PER_TASK
  [tres-per-task]=SBATCH_TRES_PER_TASK [cpus-per-task]='' [cpus-per-gpu]=SBATCH_CPUS_PER_GPU
  [mem]=SBATCH_MEM_PER_NODE [mem-per-cpu]=SBATCH_MEM_PER_CPU [mem-per-gpu]=SBATCH_MEM_PER_GPU
  [partition]=SBATCH_PARTITION [time]=SBATCH_TIMELIMIT
)
declare -A asked=() # The user's values for those options.

read_options() {
  while (($# > 0)); do
    case $1 in
      -h | --help) sed -n -e '/^# shellcheck/q' -e '2,$s/^# \{0,1\}//p' "$0" && exit ;;
      --dry-run) dry_run=true ;;
      --shards | --gpus | --cpus | --at-once | --requeues)
        [[ ${2:-} =~ ^(0|[1-9][0-9]{0,5})$ ]] || die "$1 needs a whole number"
        local name=${1#--}
        printf -v "${name//-/_}" %s "$2" && shift
        ;;
      --sbatch) sbatch_options+=("${2:?--sbatch needs an option}") && shift ;;
      --survey) survey=${2:?--survey needs a file} && shift ;;
      --psrsearch) program=${2:?--psrsearch needs a file} && shift ;;
      --) search_options=("${@:2}") && break ;;
      -*) die "unknown option $1; options for psrsearch go after --" ;;
      *) operands+=("$1") ;;
    esac
    shift
  done
  ((${#operands[@]} == 2)) || die "give a list and a folder; see --help"
  [[ $shards != 0 && $cpus != 0 ]] || die "--shards and --cpus cannot be 0"
  program=$(command -v -- "$program") || die "psrsearch was not found; name it with --psrsearch"
  program=$(realpath -s -- "$program")
  [[ -n $survey ]] || return 0
  survey=$(realpath -m -s -- "$survey")
  surveyor=$(PATH=${program%/*}:$PATH command -v psrsurvey) || die "psrsurvey was not found"
}

# Fills `observations` with the lines of a list, and `names` with their folders.
read_list() {
  local line name
  local -A seen=()
  observations=() names=()
  [[ -r $1 && ! -d $1 ]] || die "$1: cannot be read"
  while IFS= read -r line || [[ -n $line ]]; do
    line=${line#$'\xef\xbb\xbf'}
    line=${line#"${line%%[![:space:]]*}"}
    line=${line%"${line##*[![:space:]]}"}
    [[ -n $line && $line != \#* ]] || continue
    name=${line%%$'\t'*} name=${name##*/} name=${name%.*}
    [[ $name != logs && $name != jobs && $name =~ [^.] ]] || die "$1: '$name' cannot name a folder"
    [[ -z ${seen[$name]:-} ]] || die "$1: two observations are called '$name'"
    seen[$name]=1 observations+=("$line") names+=("$name")
  done < <(tr '\r' '\n' <"$1")
  ((${#observations[@]} > 0)) || die "$1: lists no observations"
}

# option_name WORD: prints the key of `variable_of` that WORD names, in full or abbreviated.
option_name() {
  local given=${1%%=*} name matches=()
  [[ $1 != -[cGpt]* ]] || given=--${long_names[${1:0:2}]}
  for name in "${!variable_of[@]}"; do
    [[ --$name != "$given" ]] || { echo "$name" && return; }
    [[ $given != --?* || --$name != "$given"* ]] || matches+=("$name")
  done
  ((${#matches[@]} != 1)) || echo "${matches[0]}"
}

# Moves the user's requests out of `sbatch_options` and into `asked`.
read_sbatch_options() {
  local name
  set -- "${sbatch_options[@]}"
  sbatch_options=()
  while (($# > 0)); do
    name=$(option_name "$1")
    if [[ -z $name ]]; then
      sbatch_options+=("$1")
    elif [[ $1 == --*=* ]]; then
      asked[$name]=${1#*=}
    elif [[ $1 == -[!-]?* ]]; then
      asked[$name]=${1:2}
    else
      (($# > 1)) || die "--sbatch $1 needs a value, as in --sbatch --$name=VALUE"
      asked[$name]=$2 && shift
    fi
    shift
  done
}

# resource_of NAME VALUE: prints the resource that an option requests. sbatch allows one request for
# each resource.
resource_of() {
  case $1=,$2 in
    gpus* | gres=,none | gres=*,gpu* | gres=*,gres[:/]gpu* | tres-*,gres[:/]gpu*) echo gpus ;;
    cpus-* | tres-*,cpu[:=]*) echo cpus ;;
    mem*) echo memory ;;
    *) echo "$1" ;;
  esac
}

# request_for RESOURCE: the name of the user's request for it, if there is one.
request_for() {
  local name
  for name in "${!asked[@]}"; do
    [[ $(resource_of "$name" "${asked[$name]}") != "$1" ]] || { echo "$name" && return; }
  done
}

# Moves requests from the SBATCH_ variables into `asked`, unless an option covers that resource.
read_sbatch_variables() {
  local name variable resource
  for name in "${!variable_of[@]}"; do
    variable=${variable_of[$name]}
    [[ -n $variable && -n ${!variable:-} ]] || continue
    resource=$(resource_of "$name" "${!variable}")
    case $resource=$gpus,$cpus in
      gpus=[0-9]* | cpus=*,[0-9]*) ;;
      *) [[ -v asked[$name] || -n $(request_for "$resource") ]] || asked[$name]=${!variable} ;;
    esac
    unset "$variable"
  done
}

# The number of GPUs that the user's request gives a task, or nothing if there is no such request.
gpus_asked() {
  local name
  name=$(request_for gpus)
  [[ -n $name ]] || return 0
  # It is a list of [TYPE:]COUNT or, for --gres and --tres-per-task, of NAME[:TYPE][:COUNT].
  tr , '\n' <<<"${asked[$name]}" | awk -F '[:=]' -v name="$name" '
    name ~ /^gpus/ || /^(gres[:\/])?gpu([:=]|$)/ { count += ($NF ~ /^[0-9]+$/ ? $NF : 1) }
    END { print count + 0 }'
}

# cpus_asked GPUS: the number of processors that the user's request gives a task, if any.
cpus_asked() {
  local count
  if [[ ,${asked[tres-per-task]:-} =~ ,cpu[:=]([0-9]+) ]]; then
    echo "${BASH_REMATCH[1]}"
  elif [[ -v asked[cpus-per-task] ]]; then
    echo "${asked[cpus-per-task]}"
  elif [[ -v asked[cpus-per-gpu] ]] && (($1 > 0)); then
    count=${asked[cpus-per-gpu]}
    [[ $count =~ ^[0-9]+$ ]] || die "--cpus-per-gpu needs a whole number"
    echo $((10#$count * $1))
  fi
}

# estimate PSRSEARCH_OPTION...: makes a dry run of every observation, and saves the output in
# `plans`.
estimate() {
  local line files
  plans=
  for line in "${observations[@]}"; do
    IFS=$'\t' read -r -a files <<<"$line"
    plans+=$("$program" "${search_options[@]}" --dry-run --quiet --backend cpu "$@" -- "${files[@]}")$'\n' ||
      die "nothing is submitted"
  done
}

# most LABEL [LEAST]: prints the largest value of LABEL in the dry runs.
most() {
  awk -F ' += ' -v label="  $1" -v most="${2:-1}" \
    '$1 == label && $2 + 0 > most { most = $2 + 0 } END { printf "%.0f\n", most }' <<<"$plans"
}

# partitions FORMAT: sinfo's lines for the partitions that the user named, or else for the default.
partitions() {
  local named=${asked[partition]:-}
  env -u SINFO_PARTITION sinfo --all --noheader --format="%P $1" |
    awk -v named="$named" '{ is_default = sub(/\*$/, "", $1) }
      named == "" ? is_default : index("," named ",", "," $1 ",") { print $2 }'
}

most_gpus_in_a_node() {
  partitions %G | tr , '\n' | sed 's/(.*//' |
    awk -F: '$1 == "gpu" && $NF + 0 > most { most = $NF + 0 } END { print most + 0 }'
}

# A job that asks for more processors than any node has would wait for ever. A dry run may have
# no Slurm to ask.
usual_cpus() {
  { partitions %c 2>/dev/null || true; } |
    awk '$1 + 0 > most { most = $1 + 0 } END { print (most > 0 && most < 8 ? most : 8) }'
}

# within_limit MINUTES: caps MINUTES at the partition's time limit. A job that asks for more may
# never start, whereas one that runs out of time resumes from its last pass.
within_limit() {
  local limit
  limit=$(partitions %l | awk '
    {
      n = split($1, part, /[-:]/)  # [[days-]hours:]minutes:seconds, or "infinite"
      minutes = n < 2 ? 1e9 : part[n - 1] + 60 * part[n - 2] + 1440 * part[n - 3]
      if (minutes > most) most = minutes
    }
    END { printf "%d\n", most }') || limit=0
  if ((limit == 0 || $1 <= limit)); then
    echo "$1"
  else
    echo "${0##*/}: asking for the partition's limit of $limit minutes, not for $1" >&2
    echo "$limit"
  fi
}

# set_requests GPUS THREADS MEMORY_MIB MINUTES: fills `requests` with the user's requests, and uses
# the arguments for any resource that the user did not request.
set_requests() {
  local name
  requests=()
  for name in "${!asked[@]}"; do
    # Per-GPU requests make no sense for a task without GPUs.
    [[ $name == *-per-gpu && $1 == 0 ]] || requests+=("--$name=${asked[$name]}")
  done
  if [[ -n $(request_for gpus) ]]; then
    requests+=(--nodes=1 --ntasks=1) # --gpus could span nodes, and --gpus-per-task needs a count.
  elif (($1 > 0)); then
    requests+=(--gres="${asked[gres]:+${asked[gres]},}gpu:$1") # Only the last --gres counts.
  fi
  [[ -n $(cpus_asked "$1") ]] || requests+=(--cpus-per-task="$2")
  [[ " ${requests[*]}" == *" --mem"* ]] || requests+=(--mem="${3}M")
  [[ -v asked[time] ]] || requests+=(--time="$(within_limit "$4")")
}

# plan MOST_GPUS PSRSEARCH_OPTION...: sets `requests` for sbatch and `resources` for psrsearch.
plan() {
  local count threads=$cpus granted wanted memory seconds working
  [[ $threads != auto ]] || threads=$(usual_cpus)
  estimate -ncpus "$threads" "${@:2}"
  count=$(gpus_asked)
  if [[ -z $count ]]; then
    count=$gpus
    if [[ $count == auto ]]; then
      count=$(most_gpus_in_a_node) || die "Slurm does not answer"
      wanted=$(most 'H100s for real time')
      count=$((count < wanted ? count : wanted))
    fi
    count=$((count < $1 ? count : $1))
  fi
  granted=$(cpus_asked "$count")
  if [[ -n $granted && $granted != "$threads" ]]; then
    threads=$granted
    estimate -ncpus "$threads" "${@:2}"
  fi
  memory=$(most 'Other host memory (MiB)')
  if ((count > 0)) && [[ $gpus != 0 ]]; then
    # Most GPUs are slower than an H100, and a disk is slower than the page cache.
    seconds=$((10 * $(most 'Time on one H100 (s)') / count))
    resources=(--backend cuda -ncpus "$threads")
  else
    seconds=$((3 * $(most 'Time on the CPU (s)'))) working=$(most 'Ample working memory (MiB)' 1024)
    memory=$((memory + working))
    resources=(--backend cpu --max-memory "${working}M" -ncpus "$threads")
  fi
  set_requests "$count" "$threads" "$memory" $((seconds / 60 + 15))
}

# Slurm limits both the highest index and the number of tasks.
largest_array() {
  scontrol show config | awk -v size=1001 '
    $1 == "MaxArraySize" { size = $3 + 0 }
    $1 == "SchedulerParameters" && sub(/.*max_array_tasks=/, "") { tasks = $0 + 0 }
    END { print (tasks > 0 && tasks < size ? tasks : size) }'
}

# write_words FILE WORD...: saves the words so that no shell parses them again.
write_words() { $dry_run || printf '%s\0' "${@:2}" >"$1"; }

# submit STEP FIRST TASKS SBATCH_OPTION...: submits an array whose task 0 is task FIRST of STEP.
submit() {
  local limit=$((at_once > 0 ? at_once : $3))
  local command=(sbatch --parsable --job-name="psrsearch-$1" --array="0-$(($3 - 1))%$limit"
    --requeue --open-mode=append --signal=B:USR1@60 --kill-on-invalid-dep=yes
    --output="${folder//%/%%}/logs/$1-%A_%a.log" "${sbatch_options[@]}" "${@:4}"
    "$task_script" "$jobs" "$1" "$2" "$shards" "$requeues")
  if $dry_run; then
    echo "${command[*]@Q}" >&3
    echo JOB
  else
    local id
    id=$("${command[@]}") || die "sbatch failed"
    echo "$1: job ${id%%;*}, with $3 tasks" >&3
    echo "${id%%;*}"
  fi
}

read_options "$@"
read_list "${operands[0]}"
read_sbatch_options
read_sbatch_variables
folder=$(realpath -m -s -- "${operands[1]}")
[[ $folder != *\\* ]] || die "Slurm cannot write logs into a folder with a backslash in its name"
task_script=$(dirname -- "$(realpath -- "$0")")/slurm_task.sh
jobs=$folder/jobs/XXXXXX

if ((shards > 1)); then
  plan 1 --merge
  merge_requests=("${requests[@]}") merge_resources=("${resources[@]}")
  plan 1024 --shard "1/$shards"
else
  plan 1024
fi

if ! $dry_run; then
  mkdir -p -- "$folder/logs" "$folder/jobs"
  jobs=$(mktemp -d -- "$jobs")
fi
write_words "$jobs/search" "$program" "${resources[@]}" "${search_options[@]}"
((shards == 1)) || write_words "$jobs/merge" "$program" "${merge_resources[@]}" "${search_options[@]}"
for i in "${!observations[@]}"; do
  IFS=$'\t' read -r -a files <<<"${observations[i]}"
  write_words "$jobs/$i" -o "$folder/${names[i]}" -- "${files[@]}"
done

# Slurm limits an array's size, so a long list is split into arrays of whole observations.
largest=$(largest_array) || die "Slurm does not answer"
batch=$((largest / shards))
((batch > 0)) || die "this Slurm's arrays cannot hold $shards shards"
exec 3>&1
last_jobs=
for ((first = 0; first < ${#observations[@]}; first += batch)); do
  count=$((${#observations[@]} - first < batch ? ${#observations[@]} - first : batch))
  job=$(submit search $((first * shards)) $((count * shards)) "${requests[@]}")
  if ((shards > 1)); then
    # Merge however the searches end, so that a bad observation fails only its own merge.
    job=$(submit merge "$first" "$count" --dependency="afterany:$job" "${merge_requests[@]}")
  fi
  last_jobs+=:$job
done

if [[ -n $survey ]]; then
  write_words "$jobs/survey" "$surveyor" add "$survey" --list "$jobs/folders"
  $dry_run || printf '%s\n' "${names[@]/#/"$folder/"}" >"$jobs/folders"
  # It needs no GPU. As a singleton, it waits for the like job of an earlier submission.
  for name in "${!asked[@]}"; do
    [[ $name == partition ]] || unset "asked[$name]"
  done
  set_requests 0 1 1024 $((${#names[@]} / 100 + 15))
  submit survey 0 1 --dependency="afterany$last_jobs,singleton" "${requests[@]}" >/dev/null
fi

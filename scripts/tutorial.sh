#!/usr/bin/env bash
# usage: scripts/tutorial.sh FOLDER
#
# A search in PRESTO's usual order, on simulated data, with whatever tools are first on PATH. It works
# in FOLDER, which it makes, and fails unless it finds the pulsar and the burst.
#
#   SIFT     the command that prints the sifted list: the one step that differs between the suites
#   SAMPLES  the length of the observation [262144]
# shellcheck shell=bash
set -euo pipefail

if [[ $# != 1 || $1 == -* ]]; then
  sed -n -e '/^# shellcheck/q' -e '2,$s/^# \{0,1\}//p' "$0"
  [[ ${1:-} == --help ]] && exit 0 || exit 2
fi
mkdir -- "$1"
cd -- "$1"
samples=${SAMPLES:-262144}

# Shows a command, runs it with its output in TOOL.log, and notes the seconds in times.txt.
step() {
  local tool=${1#each } TIMEFORMAT
  tool=${tool#\'} tool=${tool%% *}
  [[ $1 != "${SIFT:-}" ]] || tool=sift
  TIMEFORMAT="$tool %R"
  echo "\$ $1"
  { time eval "$1" >"$tool.log" 2>"$tool.err"; } 2>>times.txt || {
    tail -n 5 -- "$tool.log" "$tool.err" >&2
    exit 1
  }
}

# each COMMAND FILE...: runs COMMAND once per file, because most of PRESTO's tools take only one.
# Stretto's tools can take all the files at once, which is much faster on a GPU.
each() { for file in "${@:2}"; do eval "$1 $file"; done; }

# A 4.62 ms pulsar at DM 57 in a binary, one burst, mains hum and a bad band.
step "fakepsr -o obs.fil -nsamp $samples -dt 128e-6 -nchan 128 \\
    -period 0.00462 -dm 57 -duty 0.1 -snr 25 -accel 300 \\
    --pulse time=20,dm=63,width=0.001,snr=14 --hum freq=60,snr=40 --badband low=1300,high=1310"

# Look at the data, mask their interference, and see which steps in DM they call for.
step 'readfile obs.fil'
step 'rfifind -time 2 -o obs obs.fil'
step 'DDplan.py -l 45 -d 70 -f 1400 -b 300 -n 128 -t 128e-6 -s 32 -o plan.eps'

# Periodic interference shows best in a topocentric series at DM 0. Here it is the mains.
step 'prepdata -nobary -dm 0 -mask obs_rfifind.mask -o topo obs.fil'
printf '%s 0.2\n' 60 120 180 >obs.zaplist
step 'prepdata -dm 0 -numout 1000 -o bary obs.fil'
velocity=$(awk '/Average topocentric velocity/ { print $NF }' prepdata.log)

# Dedisperse and transform. Then whiten the spectra, and take the mains out of them.
step "prepsubband -lodm 45 -dmstep 0.5 -numdms 48 -nsub 32 -numout $samples \\
    -mask obs_rfifind.mask -o obs obs.fil"
step 'realfft obs_DM*.dat'
step 'each rednoise obs_DM*.fft'
for file in obs_DM*_red.fft; do
  mv -- "$file" "${file%_red.fft}.fft"
  rm -f -- "${file%.fft}.inf"
done
step "each 'zapbirds -zap -zapfile obs.zaplist -baryv $velocity' obs_DM*.fft"

# Search each DM, and sift the candidates.
step "each 'accelsearch -zmax 50 -numharm 8' obs_DM*.fft"
step "${SIFT:-sift obs_DM*_ACCEL_50}"
read -r candidate dm _ _ _ _ _ period_ms _ < <(grep -E '^obs_DM.*:[0-9]+ ' sift.log)

# Fold the best candidate from the raw data, and look for single pulses.
step "prepfold -accelcand ${candidate#*:} -accelfile ${candidate%:*}.cand -dm $dm -nsub 32 -n 32 \\
    -mask obs_rfifind.mask -noxwin -o best obs.fil"
step 'single_pulse_search.py -t 6 obs_DM*.dat'

fold_dm=$(awk '/^# Best DM/ { print $NF }' best_*.bestprof)
read -r burst_dm _ burst_s _ < <(grep -hv '^#' obs_DM*.singlepulse | sort -k2,2gr)
echo "Pulsar: $period_ms ms at DM $dm, folded at DM $fold_dm. Burst: $burst_s s at DM $burst_dm."
awk "BEGIN { exit !(($period_ms - 4.62) ^ 2 < 0.001 ^ 2 && ($dm - 57) ^ 2 <= 1 &&
  ($fold_dm - 57) ^ 2 <= 1 && ($burst_s - 20) ^ 2 < 0.01 ^ 2 && ($burst_dm - 63) ^ 2 <= 2 ^ 2) }" || {
  echo "Those are not what was simulated." >&2
  exit 1
}

#!/usr/bin/env bash
# usage: scripts/survey_tutorial.sh [--search] FOLDER
#
# Simulates the survey of docs/tutorial.md in FOLDER, which it makes: 13 beams at three epochs, their
# list in beams.txt, and a catalogue in known.txt. It uses the tools on PATH.
#
#   --search  also search each beam here, one after another, and add them to results/survey.db.
#             That is for a machine without Slurm
# shellcheck shell=bash
set -euo pipefail

search=false
[[ ${1:-} != --search ]] || { search=true && shift; }
if [[ $# != 1 || $1 == -* ]]; then
  sed -n -e '/^# shellcheck/q' -e '2,$s/^# \{0,1\}//p' "$0"
  [[ ${1:-} == --help ]] && exit 0 || exit 2
fi
mkdir -- "$1"
cd -- "$1"
mkdir raw

# The Parkes multibeam receiver: a central beam, and rings of six at 29 and 51 arcminutes.
positions=('17:30:00 -30:00:00'
  '17:32:14 -30:00:00' '17:31:07 -29:34:48' '17:28:53 -29:34:48'
  '17:27:46 -30:00:00' '17:28:53 -30:25:12' '17:31:07 -30:25:12'
  '17:33:23 -29:34:36' '17:30:00 -29:09:12' '17:26:37 -29:34:36'
  '17:26:37 -30:25:24' '17:30:00 -30:50:48' '17:33:23 -30:25:24')
known_snr=(150 60 35) # The bright pulsar lies between the first three beams.

for epoch in 0 1 2; do
  for beam in "${!positions[@]}"; do
    read -r ra dec <<<"${positions[beam]}"
    name=$(printf 'raw/day%d_beam%02d.fil' $((epoch + 1)) $((beam + 1)))
    # The radar sweeps down the band, as a pulsar of DM 85 would.
    signals=(--pulsar "period=0.0123456,dm=85,snr=$((22 + (7 * beam + 3 * epoch) % 9))")
    ((beam > 2)) || signals+=(--pulsar "period=0.0893,dm=68,duty=0.04,snr=${known_snr[beam]}")
    ((beam != 9)) || signals+=(--pulsar 'period=0.004567,dm=112,duty=0.12,snr=12')
    fakepsr -o "$name" -nsamp 32768 -dt 250e-6 -nchan 32 -bw 100 -seed $((100 * epoch + beam + 1)) \
      -mjd "$((60000 + epoch)).8" -source G357.7+2.3 --telescope Parkes --ra "$ra" --dec "$dec" \
      "${signals[@]}" >/dev/null
    echo "$name"
  done
done >beams.txt

cat >known.txt <<END
# NAME       P0      DM   RAJ       DECJ
J1730-2955   0.0893  68   17:30:40  -29:55:00
J1733-3025   1.2345  140  17:33:20  -30:25:00
END

if $search; then
  while read -r file; do
    psrsearch --quiet -hidm 150 -zmax 0 -o "results/$(basename "$file" .fil)" "$file" >/dev/null
  done <beams.txt
  psrsurvey add results/survey.db results/day*
fi

#!/usr/bin/env bash
# usage: tests/docs/examples.sh BIN_FOLDER [PAGE...]
#
# Runs the opening example and the EXAMPLES of each man page, as they stand, in a folder of small
# simulated files that have the names which the page uses. Every command must succeed.
set -euo pipefail

man=$(dirname -- "$(realpath -- "$0")")/../../man
PATH=$(realpath -- "$1"):$PATH
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
export TMPDIR=$scratch

# A page's first display and those of its EXAMPLES, as a shell script.
examples_in() {
  sed -nE -e '/^\.Sh DESCRIPTION/,/^\.(Dl|Ed)/p' -e '/^\.Sh EXAMPLES/,/^\.Sh SEE ALSO/p' "$1" |
    sed -n -e '/^\.Bd/,/^\.Ed/{/^\./!p;}' -e 's/^\.Dl //p' | sed 's/\\e/\\/g'
}

# simulate FILE [FAKEPSR_OPTION...]: 16 s, with a pulsar at DM 55.
simulate() {
  fakepsr -nsamp 16384 -dt 1e-3 -nchan 64 -bw 100 -period 0.03339 -dm 55 -snr 40 -o "$@"
}

# in_two_files ROOT. Tools tell a format from the content, so filterbanks can stand for PSRFITS.
in_two_files() {
  simulate part.fil -nsamp 21600 && mv part.fil "$1_0001.fits"
  simulate part.fil -nsamp 21600 -mjd 60000.00025 && mv part.fil "$1_0002.fits"
}

# series ROOT: at DMs 53, 55 and 57.
series() { dedisp -lodm 53 -dmstep 2 -numdms 3 -o "$1" "$1.fil"; }

# Makes what a page's examples take for granted, besides beam.fil and obs.fil.
prepare() {
  case $1 in
    accelsearch)
      series beam && simulate ter5_DM238.00.dat && simulate events.dat && realfft events.dat
      ;;
    dedisp | prepsubband | readfile) rfifind -time 2 -o beam beam.fil && in_two_files crab ;;
    fakepsr) in_two_files beam ;;
    ffasearch) series beam && simulate beam_DM150.00.dat -nsamp 65536 -period 6.1 ;;
    prepdata) series beam ;;
    prepfold | sift)
      rfifind -time 2 -o beam beam.fil && series beam && accelsearch beam_DM*.dat &&
        simulate parkes.fil --telescope Parkes --ra 05:34:32 --dec 22:00:52 &&
        printf '%s\n' 'PSRJ J0534+2200' 'P0 0.03339' 'DM 55' >pulsar.par
      ;;
    psrdiff)
      mkdir on_cpu && simulate on_cpu/x.dat && accelsearch -zmax 0 on_cpu/x.dat &&
        cp -r on_cpu on_gpu && cp -r on_cpu presto && cp -r on_cpu stretto
      ;;
    psrsearch) echo 'J0000+0000 0.03339 55' >pulsars.txt ;;
    psrsurvey)
      echo 'J0000+0000 0.03339 55' >pulsars.txt && echo png,classification >survey_labels.csv &&
        psrsearch -zmax 0 -lodm 50 -hidm 60 -o results/beam beam.fil
      ;;
    realfft) series obs && simulate long.dat ;;
    rednoise | zapbirds) series obs && realfft obs_DM*.dat ;;
  esac
}

run_page() {
  mkdir -- "$scratch/$1" && cd -- "$scratch/$1" &&
    simulate beam.fil && cp beam.fil obs.fil && prepare "$1" &&
    examples_in "$man/$1".[17] >examples.sh && [[ -s examples.sh ]] &&
    bash -euxo pipefail examples.sh
}

if ! command -v jq >/dev/null; then
  echo "jq is missing, so its part of the examples is skipped"
  mkdir -- "$scratch/bin"
  printf '#!/bin/sh\ncat >/dev/null\n' >"$scratch/bin/jq"
  chmod +x -- "$scratch/bin/jq"
  PATH=$PATH:$scratch/bin
fi

pages=("${@:2}")
((${#pages[@]} > 0)) || mapfile -t pages < <(basename -s .1 -- "$man"/*.1 && echo stretto)
status=0
for page in "${pages[@]}"; do
  [[ $page != psrbench ]] || continue # Its examples need a GPU and PRESTO.
  if ! (run_page "$page") </dev/null >"$scratch/log" 2>&1; then
    echo "$page: an example fails" >&2
    tail -n 20 -- "$scratch/log" >&2
    status=1
  fi
done
exit "$status"

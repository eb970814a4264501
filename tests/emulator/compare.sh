#!/usr/bin/env bash
# usage: scripts/emulate.sh tests/emulator/compare.sh BIN_FOLDER
#
# Runs small searches on the CPU, and on the GPU with each method of correlation. psrdiff must find
# that they give the same series, spectra and candidates. Without emulate.sh, it uses a real GPU.
set -euo pipefail

PATH=$(realpath -- "$1"):$PATH
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
cd -- "$scratch"

fail() {
  echo "comparison of backends: $*" >&2
  exit 1
}

# search FOLDER BACKEND [ACCELSEARCH_OPTION...]: from raw data through each kind of search.
search() (
  export STRETTO_BACKEND=$2
  mkdir -- "$1"
  cd -- "$1"
  dedisp --quiet -lodm 19 -dmstep 2 -numdms 2 -nobary -o beam ../beam.fil
  realfft --quiet beam_DM*.dat
  accelsearch --quiet "${@:3}" -zmax 20 -numharm 8 beam_DM*.fft
  accelsearch --quiet "${@:3}" -zmax 8 -wmax 20 -numharm 2 beam_DM21.00.fft
  accelsearch --quiet "${@:3}" -zmax 4 -numharm 4 -sigma 5 --coherent beam_DM21.00.fft
  ffasearch --quiet --min-period 0.5 --bins 64 -sigma 5 beam_DM21.00.dat
  for list in beam_DM21.00_{ACCEL_{20,8_JERK_20,4},FFA}; do
    [[ -s $list.cand ]] || fail "$1/$list has no candidates to compare"
    grep -q "\"backend\": \"$2\"" "$list.json" || fail "$1/$list was not searched on $2"
  done
)

fakepsr --quiet -o beam.fil -nsamp 32768 -dt 500e-6 -nchan 32 -period 0.00731 -dm 21 -snr 30 \
  -accel 30000 --pulsar period=0.813,dm=21,snr=12,duty=0.03 >/dev/null
search cpu cpu >/dev/null
for method in fused cufft tensor; do
  search "$method" cuda --method "$method" >/dev/null
  psrdiff --standard backends cpu "$method" || fail "the $method method differs from the CPU"
done
echo "comparison of backends: passed"

#!/usr/bin/env bash
# usage: scripts/demo.sh [FOLDER]
#
# Installs what is missing, builds the tools, simulates a millisecond pulsar in a tight orbit, and
# finds it again: with the separate tools, and then with psrsearch, which writes a report. Its files,
# about 100 MB, go into FOLDER [demo].
#
# The search is small enough for the CPU, so it comes first. The other tools and the CUDA module,
# which takes longest, are built after it.
# shellcheck source=common.sh
source "$(dirname -- "$0")/common.sh"

if [[ ${1:-} == -* ]]; then
  print_help
  exit 0
fi
folder=${1:-$root/demo}

# shellcheck disable=SC2119 # The arguments are not for CMake.
configure >&2
if [[ ${STRETTO_BACKEND:-} == cuda ]]; then
  build_product >&2
else
  build fakepsr dedisp realfft accelsearch sift psrsearch >&2
fi
PATH=$build_dir/bin:$PATH
mkdir -p -- "$folder"
cd -- "$folder"

# Shows a command as one would type it, and runs it.
step() {
  printf '\n$ %s\n' "$1"
  eval "$1"
}

step 'fakepsr -nsamp 1048576 -dt 128e-6 -nchan 128 -nbits 2 -o binary.fil \
    -period 0.0031 -dm 42 -duty 0.15 -snr 30 -pb 5760 -asini 1.5 -orbphase 0.25 > truth.txt'
step 'dedisp -lodm 38 -dmstep 0.5 -numdms 16 -nobary -noclip -o binary binary.fil'
step 'realfft -del binary_DM*.dat'
step 'accelsearch -zmax 100 -numharm 4 binary_DM*.fft > search.txt'
step 'sift binary_DM*_ACCEL_100 > candidates.txt'

# The truth's columns are: pulsar period_ms freq_hz dm snr r z.
# The candidates' are: file:number DM SNR sigma harmonics power coherent_power period_ms r z.
awk '
  /^#/ || NF == 0 { next }
  FILENAME == "truth.txt" { period = $2; dm = $4; r = $6; z = $7; next }
  {
    printf "\n%-16s %12s %8s %12s %8s %8s\n", "", "period (ms)", "DM", "r (bins)", "z", "sigma"
    printf "%-16s %12.6f %8.2f %12.2f %8.2f\n", "simulated", period, dm, r, z
    printf "%-16s %12.6f %8.2f %12.2f %8.2f %8.1f\n", "first candidate", $8, $2, $9, $10, $4
    found = ($2 - dm) ^ 2 <= 0.5 ^ 2 && ($9 - r) ^ 2 <= 0.5 ^ 2 && ($10 - z) ^ 2 <= 2 ^ 2
    exit
  }
  END { exit !found }
' truth.txt candidates.txt || die "the first candidate is not the pulsar; see $PWD"

printf '\nFound it. One command does all that, with cleaning, barycentring and folding too:\n'
rm -rf -- search
step 'psrsearch -lodm 38 -dmstep 0.5 -numdms 16 -zmax 100 -numharm 4 -o search binary.fil'
awk -F, 'NR == 2 { found = ($3 - 0.0031) ^ 2 < 1e-6 ^ 2 && ($7 - 42) ^ 2 <= 0.5 ^ 2 } END { exit !found }' \
  search/candidates.csv || die "psrsearch's first candidate is not the pulsar; see $PWD/search"
printf '\nOpen %s in a browser.\n\n' "$PWD/search/report.html"

say "meanwhile, building the other tools and, if nvcc was found, the CUDA module"
build_product >&2
say "all is built, in $build_dir/bin; the report is $PWD/search/report.html"

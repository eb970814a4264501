#!/usr/bin/env bash
# usage: scripts/fuzz.sh [SECONDS [FOLDER]]
#
# Builds the libFuzzer targets with clang, ASan and UBSan, bundles them with seeds into FOLDER
# [stretto-fuzz], and runs each for SECONDS [300]. With 0 it only builds. The folder is
# self-contained: on any machine, FOLDER/run.sh SECONDS runs the targets again.
export STRETTO_BUILD_DIR=${STRETTO_BUILD_DIR:-$(dirname -- "$0")/../build-fuzz}
# shellcheck source=common.sh
source "$(dirname -- "$0")/common.sh"

if [[ ${1:-} == -h || ${1:-} == --help ]]; then
  print_help
  exit 0
fi
seconds=${1:-300}
folder=${2:-stretto-fuzz}
[[ $seconds =~ ^[0-9]+$ ]] || die "'$seconds' is not a number of seconds; see --help"

use_clang
configure -DSTRETTO_FUZZ=ON -DCMAKE_CXX_COMPILER="$CXX"
build fuzzers

# The bundle is rebuilt each time, so the corpus and findings of earlier runs are kept outside it.
"$root/scripts/bundle.sh" --no-build "$folder/bundle"
"$folder/bundle/bin/make_seeds" "$folder/corpus"
cp -- "$root/tests/fuzz/run.sh" "$folder/"
((10#$seconds == 0)) || "$folder/run.sh" "$seconds"

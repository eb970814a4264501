#!/usr/bin/env bash
# usage: scripts/emulate.sh [OPTION...] COMMAND [ARGUMENT...]
#
# Builds the CUDA backend for the emulator in tests/emulator, and runs a test or a tool on it. The
# build folder must have been configured. This needs no GPU, and does not replace a run on one.
#
#   --reverse         run blocks and threads last to first, and guard the starts of allocations
#   --method=NAME     how the conformance suite correlates: fused, cufft or tensor [fused]
#   --shared-kib=N    a block's shared memory [64, as on Turing; Hopper has 227]
#   --memory-mib=N    the device's memory [2048]
#   --no-build        take the emulator as it was last built
# shellcheck source=common.sh
source "$(dirname -- "$0")/common.sh"

with_build=true
while [[ ${1:-} == -* ]]; do
  case $1 in
    --reverse) export STRETTO_EMULATOR_REVERSE=1 ;;
    --method=?*) export STRETTO_TEST_METHOD=${1#*=} ;;
    --shared-kib=[1-9]*) export STRETTO_EMULATOR_SHARED_KIB=${1#*=} ;;
    --memory-mib=[1-9]*) export STRETTO_EMULATOR_MEMORY_MIB=${1#*=} ;;
    --no-build) with_build=false ;;
    -h | --help) print_help && exit 0 ;;
    *) die "unknown option '$1'; see --help" ;;
  esac
  shift
done
(($# > 0)) || die "give a command; see --help"

if $with_build; then
  build emulator >&2
fi
export STRETTO_CUDA_MODULE=$build_dir/emulator/libstretto_cuda.so
export STRETTO_BACKEND=cuda STRETTO_REQUIRE_GPU=1
exec "$@"

#!/usr/bin/env bash
# usage: scripts/test.sh [--slurm] [CMAKE_OPTION...]
#
# Installs what is missing, builds everything and runs the tests. The CUDA backend is built if
# nvcc is found, and tested if there is a GPU. --slurm also installs Slurm, starts a private one
# on this machine, and tests the submitter on it.
# shellcheck source=common.sh
source "$(dirname -- "$0")/common.sh"

if [[ ${1:-} == -h || ${1:-} == --help ]]; then
  print_help
  exit 0
fi

with_slurm=false
if [[ ${1:-} == --slurm ]]; then
  with_slurm=true
  shift
fi

configure -DSTRETTO_TESTS=ON "$@"
build all
# Verbose, because each suite lists the cases that it skipped and counts the rest.
ctest --test-dir "$build_dir" --parallel "$(job_count)" --verbose --no-tests=error
if $with_slurm; then
  test_slurm
else
  say "Slurm test: skipped; --slurm runs it"
fi

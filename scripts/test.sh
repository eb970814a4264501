#!/usr/bin/env bash
# usage: scripts/test.sh [CMAKE_OPTION...]
#
# Installs what is missing, builds everything and runs the tests. The CUDA backend is built if
# nvcc is found, and tested if there is a GPU.
# shellcheck source=common.sh
source "$(dirname -- "$0")/common.sh"

if [[ ${1:-} == -h || ${1:-} == --help ]]; then
  print_help
  exit 0
fi

configure -DSTRETTO_TESTS=ON "$@"
build all
# Verbose, because each suite lists the cases that it skipped and counts the rest.
ctest --test-dir "$build_dir" --verbose --no-tests=error

#!/usr/bin/env bash
# usage: tests/configure.sh [CMAKE_OPTION...]
#
# Configures the project with an nvcc that refuses its default host compiler, as one does when the
# system's GCC is too new. Naming another must give the CUDA backend, and CMake must say what it builds.
set -euo pipefail

root=$(dirname -- "$(realpath -- "$0")")/..
options=("$@")
nvcc=$(command -v nvcc) || exit 77
host=$(command -v "${CUDAHOSTCXX:-g++}") || exit 77
"$nvcc" -ccbin "$host" -std=c++20 -x cu -E /dev/null >/dev/null || exit 77
unset CUDAHOSTCXX CUDACXX CUDAFLAGS
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT

mkdir -- "$scratch/bin"
cat >"$scratch/bin/nvcc" <<END
#!/bin/sh
case "\$*" in
  *-ccbin*) ;;
  *"-x cu"* | *.cu*) echo "unsupported GNU version" >&2 && exit 1 ;;
esac
exec "$nvcc" "\$@"
END
chmod +x -- "$scratch/bin/nvcc"
PATH=$scratch/bin:$PATH

# expect STATUS PATTERN [CMAKE_OPTION...]: each call starts with no knowledge of CUDA.
expect() {
  local output status=0
  rm -f -- "$scratch"/build/CMakeFiles/*/CMakeCUDACompiler.cmake
  output=$(cmake -S "$root" -B "$scratch/build" -U '*CUDA*' "${options[@]}" -DSTRETTO_TESTS=OFF \
    -DCMAKE_CUDA_ARCHITECTURES=75-real "${@:3}" 2>&1) || status=$?
  if ((status != $1)) || [[ $output != *$2* ]]; then
    printf '%s\n' "$output" "expected status $1 and '$2' with: ${*:3}" >&2
    exit 1
  fi
}

expect 0 'CUDA backend: no*unsupported GNU version*Plots: no*Tests: no' -DSTRETTO_PLOTS=OFF
expect 0 'CUDA backend: no (STRETTO_CUDA is off)' -DSTRETTO_CUDA=OFF
expect 1 'STRETTO_CUDA is on*unsupported GNU version' -DSTRETTO_CUDA=ON
expect 0 'CUDA backend: yes*75-real' -DCMAKE_CUDA_HOST_COMPILER="$host"
CUDAHOSTCXX=$host expect 0 'CUDA backend: yes'
echo "configure test: passed"

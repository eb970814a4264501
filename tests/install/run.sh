#!/usr/bin/env bash
# usage: tests/install/run.sh BUILD_FOLDER
#
# Installs a build over a stand-in for PRESTO, and makes its Debian package. Each is then moved, and
# must search in an empty environment with no reference to the source or the build.
set -euo pipefail

here=$(dirname -- "$(realpath -- "$0")")
source_folder=$(realpath -- "$here/../..")
build=$(realpath -- "$1")
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
cd -- "$scratch"

fail() {
  echo "install test: $*" >&2
  exit 1
}

# check_search PREFIX
check_search() {
  local bare=(env -i "PATH=$1/bin:/usr/bin:/bin") binary
  rm -rf work
  mkdir work
  "${bare[@]}" fakepsr -o work/s.fil -nsamp 65536 -dt 250e-6 -nchan 32 -period 0.00731 -dm 21 >/dev/null
  "${bare[@]}" psrsearch --quiet work/s.fil -o work/out -hidm 40 -zmax 10 --fold 1 -nobary |
    grep -E '^ +1 +7\.3[01]' || fail "$1: the pulsar was not found"
  "${bare[@]}" stretto sh -c 'accelsearch --version' | grep -F Stretto || fail "$1: no accelsearch"
  if [[ -f $build/lib/stretto/libstretto_cuda.so ]]; then
    ! grep -F 'no CUDA module' <<<"$("${bare[@]}" dedisp --backend cuda -o work/x work/s.fil 2>&1)" ||
      fail "$1: the CUDA module is not found"
  fi
  for binary in $(find "$1" -type f -exec file -- {} + | awk -F: '/ELF/ { print $1 }'); do
    ! grep -F -e "$build" -e "$source_folder" <<<"$(readelf -d -- "$binary")" ||
      fail "$binary looks for libraries in the source or the build"
  done
}

# completions WORD...: what the last of the words completes to.
completions() {
  PATH=$scratch/moved/bin:$PATH bash -c 'source "$1"; COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2))
    _stretto_complete; echo "${COMPREPLY[*]}"' - moved/share/bash-completion/completions/stretto "$@"
}

mkdir -p prefix/bin prefix/share/man/man1
for name in accelsearch prepfold rfifind DDplan.py single_pulse_search.py; do
  echo PRESTO | tee "prefix/bin/$name" >"prefix/share/man/man1/$name.1"
done
cmake --install "$build" --prefix "$scratch/prefix" >/dev/null
[[ $(grep -rlx PRESTO prefix | wc -l) == 10 ]] || fail "a file of PRESTO's was replaced"
mv prefix moved
check_search "$scratch/moved"
for file in share/man/man1/{psrsearch,stretto-accelsearch}.1 share/man/man7/stretto.7 \
  lib/stretto/man/man1/accelsearch.1 share/stretto/sites.txt; do
  [[ -s moved/$file ]] || fail "$file is not installed"
done
[[ $(completions psrsearch -zm) == -zmax && $(completions stretto acc) == accelsearch &&
$(completions stretto realfft --backend c) == 'cpu cuda' ]] || fail "completion is wrong"

cp -r -- "$here/consumer" .
cmake -S consumer -B consumer/build -DCMAKE_PREFIX_PATH="$scratch/moved" >/dev/null
cmake --build consumer/build >/dev/null
env -i consumer/build/consumer || fail "the outside project did not find its signal"
! nm -DC --defined-only moved/lib/libstretto.so | grep -vF 'stretto::SeriesSearch::' ||
  fail "the library shows more than its header"

cpack --config "$build/CPackConfig.cmake" -B package >cpack.log 2>&1 || fail "$(<cpack.log)"
depends=$(dpkg-deb --field package/*.deb Depends)
for package in libcfitsio liberfa libfftw3 libgomp libhwy; do
  [[ $depends == *$package* ]] || fail "the package does not depend on $package: $depends"
done
[[ $depends != *cuda* && $depends != *cufft* ]] || fail "the package needs CUDA: $depends"
dpkg-deb --extract package/*.deb root
check_search "$scratch/root/usr"
echo "install test: passed"

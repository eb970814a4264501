#!/usr/bin/env bash
# usage: tests/install/check.sh FOLDER
#
# Checks what pack.sh made of a build with CUDA and plots, and uses FOLDER up. The source and the
# build must have been deleted in between. Each product is moved, and searches in an empty environment.
# shellcheck source=common.sh
source "$(dirname -- "$0")/common.sh"

# check_paths PREFIX: whoever made those folders again could have their own libraries loaded.
check_paths() {
  local program
  while read -r program; do
    if grep -F -f origin.txt <<<"$(readelf -d -- "$program")"; then
      die "$program looks for libraries in the source or the build"
    fi
  done < <(programs_in "$1")
}

# check_layout PREFIX
check_layout() {
  local file
  for file in share/man/man1/{psrsearch,stretto-accelsearch}.1 share/man/man7/stretto.7 \
    lib/stretto/man/man1/accelsearch.1 share/stretto/sites.txt \
    share/bash-completion/completions/psrsearch; do
    [[ -s $1/$file ]] || die "$1: $file is not installed"
  done
  [[ $(bare "$1" stretto sh -c 'accelsearch --version') == *Stretto* ]] || die "$1: no accelsearch"
  check_cuda_module "$1/lib/stretto"
  check_paths "$1"
}

# completions PREFIX WORD...: what the last of the words completes to.
completions() {
  # shellcheck disable=SC2016
  bare "$1" bash -c 'source "$1"; COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2))
    _stretto_complete; echo "${COMPREPLY[*]}"' - "$1/share/bash-completion/completions/stretto" "${@:2}"
}

check_installation() {
  local prefix=$PWD/prefix
  [[ $(grep -rlx PRESTO prefix | wc -l) == 10 ]] || die "a file of PRESTO's was replaced"
  check_search "$prefix"
  check_layout "$prefix"
  [[ $(completions "$prefix" psrsearch -zm) == -zmax &&
  $(completions "$prefix" stretto acc) == accelsearch &&
  $(completions "$prefix" stretto realfft --backend c) == 'cpu cuda' ]] || die "completion is wrong"
}

check_library() {
  cp -r -- "$root/tests/install/consumer" .
  cmake -S consumer -B consumer/build -DCMAKE_PREFIX_PATH="$PWD/prefix" >/dev/null
  cmake --build consumer/build >/dev/null
  env -i consumer/build/consumer || die "the outside project did not find its signal"
  if nm -DC --defined-only prefix/lib/libstretto.so | grep -vE 'stretto::(SeriesSearch::|search_raw_data)'; then
    die "the library shows more than its header"
  fi
}

check_package() {
  local depends package
  depends=$(dpkg-deb --field stretto.deb Depends)
  for package in libcairo libcfitsio liberfa libfftw3 libfmt libgomp libhwy; do
    [[ $depends == *$package* ]] || die "the package does not depend on $package: $depends"
  done
  [[ $depends != *cuda* && $depends != *cufft* ]] || die "the package needs CUDA: $depends"
  apt-get -qq --simulate install ./stretto.deb >/dev/null || die "apt would not install the package"
  dpkg-deb --extract stretto.deb root
  check_search "$PWD/root/usr"
  check_layout "$PWD/root/usr"
}

check_bundle() {
  local bundle=$PWD/bundle tool
  check_search "$bundle"
  check_cuda_module "$bundle"
  check_paths "$bundle"
  check_libraries "$bundle/bin" "$bundle"
  while read -r tool; do
    env -i "$tool" --version >/dev/null
  done < <(programs_in "$bundle/bin")
  [[ -s $bundle/man/man1/realfft.1 ]] || die "the bundle lacks the man pages"
  grep -q '^Package: libfftw3' "$bundle"/licences/* || die "the bundle lacks FFTW's licence"
  grep -q '^Package: fonts-dejavu' "$bundle"/licences/* || die "the bundle lacks the font's licence"
}

[[ $# == 1 && -f $1/origin.txt ]] || die "give the folder that pack.sh made"
install_packages binutils:readelf
while read -r folder; do
  [[ ! -e $folder ]] || die "$folder is still there"
done <"$1/origin.txt"
mv -- "$1" "$scratch/some where"
cd -- "$scratch/some where"
check_installation
check_library
check_package
check_bundle
say passed

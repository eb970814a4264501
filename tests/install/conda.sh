#!/usr/bin/env bash
# usage: tests/install/conda.sh [CCACHE_FOLDER]
#
# Builds and installs a clone as docs/installing.md says under "Without root", but with micromamba
# and unoptimised, and deletes the clone. The tools must then search, on the environment's libraries.
# With a folder, it compiles through ccache and keeps the cache there.
# shellcheck source=common.sh
source "$(dirname -- "$0")/common.sh"

micromamba=$(command -v micromamba) || die "this needs micromamba"
home=$scratch/home
environment=$home/conda/envs/stretto
prefix=$home/.local

as_user() {
  local drop_root=()
  ((EUID != 0)) || drop_root=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
  HOME=$home MAMBA_ROOT_PREFIX=$home/conda PATH=/usr/bin:/bin "${drop_root[@]}" "$@"
}

activated() { as_user "$micromamba" run --name stretto "$@"; }

clone_checkout "$home/stretto"
# The user may be unable to reach the cache, and so works on a copy. The environment is new each
# time, so ccache makes paths relative and knows the compiler by its content.
cache=${1:+$(realpath -m -- "$1")}
if [[ -n $cache ]]; then
  export CCACHE_DIR=$home/ccache CCACHE_BASEDIR=$home CCACHE_COMPILERCHECK=content CCACHE_MAXSIZE=1G
  export CCACHE_COMPILERTYPE=gcc # It cannot tell from the name c++.
  export CMAKE_{C,CXX}_COMPILER_LAUNCHER=ccache
  [[ ! -d $cache ]] || cp -a -- "$cache" "$CCACHE_DIR"
fi
((EUID != 0)) || chown -R nobody:nogroup -- "$scratch"
cd -- "$home/stretto"
as_user "$micromamba" env create --yes --quiet --file scripts/install/environment.yml
activated pip download --quiet --no-deps -r scripts/install/erfa.txt -d build
activated cmake -S . -B build -G Ninja -DSTRETTO_TESTS=OFF -DSTRETTO_CUDA=OFF \
  -DSTRETTO_ERFA_ARCHIVE="$(echo build/pyerfa-*.tar.gz)" -DCMAKE_{C,CXX}_FLAGS_RELEASE=-O0
if grep -E '^(CMAKE_C(XX)?_COMPILER|[A-Za-z0-9_]+_(DIR|INCLUDEDIR|LIBDIR)):[A-Z]+=/usr/' build/CMakeCache.txt; then
  die "the environment lacks those, so they were taken from the system"
fi
activated cmake --build build --parallel "$(job_count)"
if [[ -n $cache ]]; then
  rm -rf -- "$cache"
  mv -- "$CCACHE_DIR" "$cache"
fi
activated cmake --install build --prefix "$prefix" >/dev/null

cd -- "$scratch"
rm -rf -- "$home/stretto"
check_search "$prefix"
check_libraries "$prefix" "$environment"
say passed

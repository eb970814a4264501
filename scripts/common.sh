# shellcheck shell=bash
# What the scripts share: installing packages and building. Source it; do not run it.
#
#   STRETTO_BUILD_DIR   where to build [build/ in the source folder]
#   STRETTO_JOBS        compilers to run at once [as many as processors and memory allow]
#   STRETTO_NO_INSTALL  if set, trust that the compiler and libraries are there

set -euo pipefail

root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=$(realpath -m -- "${STRETTO_BUILD_DIR:-$root/build}")

# Debian and Ubuntu packages. PACKAGE:COMMAND is not installed if COMMAND is already available.
build_packages=(
  g++:g++ cmake:cmake ninja-build:ninja pkg-config:pkg-config
  doctest-dev fonts-dejavu-core libcairo2-dev libcfitsio-dev libcli11-dev liberfa-dev libfftw3-dev
  libfmt-dev libhwy-dev libsqlite3-dev rapidjson-dev
)

# The scripts share one clang, because the OpenMP packages of two versions conflict.
clang_version=19

# NVIDIA's installers leave the toolkit off PATH.
if ! command -v nvcc >/dev/null && [[ -x /usr/local/cuda/bin/nvcc ]]; then
  PATH=$PATH:/usr/local/cuda/bin
fi

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  say "$@"
  exit 1
}

# Prints the comment that opens the running script.
print_help() { sed -n -e '/^# shellcheck/q' -e '2,$s/^# \{0,1\}//p' "$0"; }

is_installed() {
  if [[ $1 == *:* ]] && command -v "${1#*:}" >/dev/null; then
    return 0
  fi
  grep -qx installed <<<"$(dpkg-query -W -f '${db:Status-Status}\n' "${1%%:*}" 2>/dev/null)"
}

# install_packages PACKAGE[:COMMAND]...: installs those that are missing or, without root, names them.
install_packages() {
  local entry missing=()
  [[ -z ${STRETTO_NO_INSTALL:-} ]] || return 0
  for entry in "$@"; do
    is_installed "$entry" || missing+=("${entry%%:*}")
  done
  ((${#missing[@]} > 0)) || return 0
  if ! command -v apt-get >/dev/null; then
    say "this is not Debian or Ubuntu; the build needs your system's form of: ${missing[*]}"
    return 0
  fi
  if ((EUID != 0)); then
    say "some packages are missing. Install them with:"
    printf '\n    sudo apt-get update && sudo apt-get install %s\n\n' "${missing[*]}" >&2
    die "or, if you have them from elsewhere, set STRETTO_NO_INSTALL=1"
  fi
  say "installing ${missing[*]}"
  # apt fails if another apt is running, so scripts that run side by side take turns.
  local apt=(flock --close /etc/apt apt-get -qq)
  # Go on if one package source is unreachable, because the others may be enough.
  "${apt[@]}" update || say "apt-get update failed; trying with the lists at hand"
  DEBIAN_FRONTEND=noninteractive "${apt[@]}" -y --no-install-recommends install "${missing[@]}"
}

# A compiler takes up to about 1.5 GiB.
job_count() {
  local processors by_memory
  processors=$(env -u OMP_NUM_THREADS nproc)
  by_memory=$(awk '/^MemAvailable:/ { print int($2 / 1500000) + 1 }' /proc/meminfo)
  echo "${STRETTO_JOBS:-$((${by_memory:-1} < processors ? ${by_memory:-1} : processors))}"
}

# configure [CMAKE_OPTION...]: a folder that is already configured keeps its generator and options.
configure() {
  local generator=()
  install_packages "${build_packages[@]}"
  if [[ ! -f $build_dir/CMakeCache.txt ]] && command -v ninja >/dev/null; then
    generator=(-G Ninja)
  fi
  cmake -S "$root" -B "$build_dir" "${generator[@]}" "$@"
}

# Installs clang with its OpenMP and its sanitizers, and makes it the compiler of new build folders.
use_clang() {
  export CXX=clang++-$clang_version
  install_packages "clang-$clang_version" "libclang-rt-$clang_version-dev" \
    "libomp-$clang_version-dev" "llvm-$clang_version" # The last has the sanitizers' symbolizer.
}

# build TARGET...
build() { cmake --build "$build_dir" --parallel "$(job_count)" --target "$@"; }

# clone_checkout FOLDER: makes or updates a clone, with any uncommitted changes to tracked files.
clone_checkout() {
  local commit
  commit=$(git -C "$root" stash create)
  [[ -d $1/.git ]] || git clone --quiet --no-checkout -- "file://$root" "$1"
  git -C "$1" fetch --quiet -- "file://$root" "${commit:-HEAD}"
  git -C "$1" checkout --quiet --force --detach FETCH_HEAD
}

# Debian's packages of Slurm may start daemons of their own, so this runs only on request.
test_slurm() {
  install_packages munge:mungekey slurm-client:sbatch slurmctld:slurmctld slurmd:slurmd
  "$root/tests/slurm/run.sh" "$build_dir/bin"
}

# Builds what a user runs: the tools, and the CUDA module if this build has one.
build_product() {
  local targets
  targets=$(cmake --build "$build_dir" --target help)
  if grep -qE '^(\.\.\. )?stretto_cuda(:|$)' <<<"$targets"; then
    build tools stretto_cuda
  else
    build tools
  fi
}

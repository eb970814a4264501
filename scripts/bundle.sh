#!/usr/bin/env bash
# usage: scripts/bundle.sh [--no-cufft] [--tests] [--no-build] [FOLDER]
#
# Makes FOLDER [stretto-bundle]: the tools, their man pages and the libraries that they need. It
# runs from wherever it is copied, on any machine whose glibc is at least as new as this one's.
#
#   --no-cufft  leave out cuFFT (280 MB), for machines that have the CUDA Toolkit
#   --tests     add the test executables, in tests/
#   --no-build  take the build folder as it is
# shellcheck source=common.sh
source "$(dirname -- "$0")/common.sh"

readonly marker=BUNDLE.txt
with_cufft=true with_tests=false with_build=true folder=
copied=()

parse_arguments() {
  local argument
  for argument in "$@"; do
    case $argument in
      --no-cufft) with_cufft=false ;;
      --tests) with_tests=true ;;
      --no-build) with_build=false ;;
      -h | --help) print_help && exit 0 ;;
      -* | '') die "unknown option '$argument'; see --help" ;;
      *)
        [[ -z $folder ]] || die "give one folder; see --help"
        folder=$argument
        ;;
    esac
  done
  folder=$(realpath -m -- "${folder:-stretto-bundle}")
  if [[ -e $folder && ! -f $folder/$marker && -n $(ls -A -- "$folder") ]]; then
    die "$folder exists and is not an earlier bundle"
  fi
}

# glibc and the NVIDIA driver must match the kernel and the loader of the machine that runs them.
stays_out() {
  case $1 in
    ld-linux* | lib[cm].so.* | libmvec.so.* | libdl.so.* | libpthread.so.* | librt.so.*) ;;
    libresolv.so.* | libutil.so.* | libanl.so.* | libcuda.so.* | libnvidia-*) ;;
    libcufft.so.* | libnvJitLink.so.*) ! $with_cufft ;;
    *) false ;;
  esac
}

copy_libraries() {
  local name arrow path listing
  listing=$(ldd -- "$1")
  while read -r name arrow path; do
    if [[ $arrow != '=>' || -e $stage/lib/$name ]] || stays_out "${name##*/}"; then
      continue
    fi
    [[ $path != 'not found' ]] || die "$1 needs $name, which is not found"
    cp -L -- "${path% (0x*}" "$stage/lib/$name"
    copied+=("$(realpath -- "${path% (0x*}")")
  done <<<"$listing"
}

# add_binaries SUBFOLDER LIBRARY_PATH FILE...
add_binaries() {
  local target=$stage/$1 library_path=$2 file
  shift 2
  mkdir -p -- "$target"
  for file in "$@"; do
    if [[ -L $file ]]; then
      ln -s -- "$(basename -- "$(readlink -- "$file")")" "$target/${file##*/}"
      continue
    fi
    [[ -f $file ]] || die "$file has not been built"
    copy_libraries "$file"
    strip -o "$target/${file##*/}" -- "$file"
    # Unlike a RUNPATH, an RPATH also applies to the libraries' own dependencies, and it overrides
    # the LD_LIBRARY_PATH that a cluster's modules set.
    patchelf --force-rpath --set-rpath "$library_path" "$target/${file##*/}"
  done
}

add_man_pages() {
  local page
  for page in "$root"/man/*.[1-8]; do
    if [[ -e $page ]]; then
      install -D -m 644 -t "$stage/man/man${page##*.}" -- "$page"
    fi
  done
}

# Records the version and copyright file of the Debian package that supplied each library, and the
# font that is compiled into the tools.
add_licences() {
  local package font
  command -v dpkg-query >/dev/null || return 0
  mkdir -- "$stage/licences"
  font=$(sed -n 's/^STRETTO_FONT_FILE:[A-Z]*=//p' "$build_dir/CMakeCache.txt")
  [[ ! -f $font ]] || copied+=("$(realpath -- "$font")")
  # A package may list a file under /lib that is found under /usr/lib.
  for package in $(dpkg-query --search -- "${copied[@]}" "${copied[@]#/usr}" 2>/dev/null |
    sed -nE 's/^([^ ]+): .*/\1/p' | sort -u); do
    {
      dpkg-query --show -f 'Package: ${Package} ${Version}\n\n' -- "$package"
      cat -- "/usr/share/doc/${package%:*}/copyright" || say "$package has no copyright file here"
    } >"$stage/licences/${package%:*}.txt"
  done
}

parse_arguments "$@"
install_packages patchelf:patchelf binutils:strip
if $with_build && $with_tests; then
  configure -DSTRETTO_TESTS=ON >&2
  build all >&2
elif $with_build; then
  configure >&2
  build_product >&2
fi

mkdir -p -- "$(dirname -- "$folder")"
stage=$(mktemp -d -- "$folder.XXXXXX")
trap 'rm -rf -- "$stage"' EXIT
chmod -- "$(umask -S)" "$stage"
mkdir -- "$stage/lib"

add_binaries bin "\$ORIGIN/../lib" "$build_dir"/bin/*
cuda_module=$build_dir/lib/stretto/libstretto_cuda.so
if [[ -f $cuda_module ]]; then
  add_binaries lib/stretto "\$ORIGIN/..:/usr/local/cuda/lib64" "$cuda_module"
else
  say "this build has no CUDA module, so the bundle runs on the CPU only"
fi
if $with_tests; then
  add_binaries tests "\$ORIGIN/../lib" "$build_dir"/tests/{test_*,search_raw}
fi
install -m 755 -t "$stage/bin" -- "$root"/scripts/{slurm_submit,slurm_task,tutorial,survey_tutorial}.sh
add_man_pages
add_licences
cat >"$stage/$marker" <<END
Stretto for $(uname -m), $(getconf GNU_LIBC_VERSION) or newer. Put bin/ on PATH.
The libraries in lib/, apart from lib/stretto, are other projects' and keep their own licences;
licences/ has those that are known. FFTW's GPL applies to the tools if you pass them on.
END

rm -rf -- "$folder"
mv -- "$stage" "$folder"
say "made $folder ($(du -sh -- "$folder" | cut -f1))"

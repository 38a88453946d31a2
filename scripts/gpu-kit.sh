#!/usr/bin/env bash
# Makes a movable folder for a GPU node that has no network, no Python and no packages: the program, its libraries and
# data, the OpenACC references with their runtime, and the given programs, recording and builds. See docs/gpus.md.
#   STENCILBENCH_BUILD  a finished build folder to use; nothing is then installed or built
set -euo pipefail
chosen_compiler=${STENCILBENCH_ACC_CXX:-}
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

usage="usage: scripts/gpu-kit.sh DIR [SELECT...] [--arch GPU] [--no-openacc] [--grid GRID] [--levels N]
         [--gt4py DIR] [--calls FILE] [--recording DIR] [--against LIST] [--foreign [NAME=]DIR]"
largest_megabytes=40
arch=h100 grid=lam:44528 levels=80 gt4py='' recording='' against='' with_openacc=true
calls=() foreign=() words=()
while (($# > 0)); do
  option=${1%%=*}
  case $option in
    --arch | --grid | --levels | --gt4py | --calls | --recording | --against | --foreign)
      if [[ $1 == *=* ]]; then value=${1#*=}; else value=${2:-} && shift; fi
      [[ -n $value ]] || die "$option needs a value; $usage"
      case $option in
        --calls) calls+=(--calls "$value") ;;
        --foreign) foreign+=("$value") ;;
        --against) against+=${against:+,}$value ;;
        *) printf -v "${option#--}" %s "$value" ;;
      esac
      ;;
    --no-openacc) with_openacc=false ;;
    -* | '') die "cannot take '$1'; $usage" ;;
    *) words+=("$1") ;;
  esac
  shift
done
((${#words[@]} > 0)) || die "$usage"
[[ -z $against || -n $gt4py$recording ]] || die "--against needs --gt4py DIR or --recording DIR"
[[ ${#calls[@]} == 0 || -n $gt4py ]] || die "--calls needs --gt4py DIR"
programs=() references=("${words[@]:1}")
if [[ -n $gt4py ]]; then programs=(--gt4py "$gt4py" "${calls[@]}" "${references[@]}") references=(); fi
destination=$(realpath -m -- "${words[0]}")
if [[ -e $destination && (! -d $destination || -n $(ls -A "$destination")) ]]; then
  die "$destination exists and is not an empty folder; remove it, or name another"
fi

# The kit gets its name only when it is whole.
mkdir -p "$(dirname "$destination")" || exit 2
scratch=$(mktemp -d "$destination.XXXXXX") || exit 2
trap 'rm -rf "$scratch"' EXIT
kit=$scratch/kit

build_folder=${STENCILBENCH_BUILD:-$checkout/build-kit}
if [[ -z ${STENCILBENCH_BUILD:-} ]]; then
  # shellcheck disable=SC2119  # The script's arguments are not further needs.
  set_up
  if $with_openacc; then "$checkout/scripts/gpu-toolkits.sh" openacc || echo "note: going on without it" >&2; fi
  # The libraries that libnetcdf needs are larger than a whole kit may be.
  (cd "$checkout" &&
    cmake --preset default -B "$build_folder" --log-level=WARNING -DSTENCILBENCH_NETCDF=OFF -DSTENCILBENCH_TESTS=OFF &&
    cmake --build "$build_folder" --target stencilbench --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}") >&2 ||
    exit 2
fi

cmake --install "$build_folder" --prefix "$kit" --strip > /dev/null || die "cannot install from $build_folder"
mkdir -p "$kit/libexec" "$kit/lib/c++"
mv "$kit/bin/stencilbench" "$kit/libexec/"
install "$checkout/scripts/gpu-kit-launcher.sh" "$kit/bin/stencilbench"
install "$checkout/scripts/gpu-check.sh" "$kit/bin/"
install -m 644 "$checkout/scripts/gpu-check-stages.sh" "$kit/bin/"

# glibc must be the node's own, since its driver is built on that.
libraries=$(ldd "$kit/libexec/stencilbench")
while read -r library _ file; do
  case $library in
    linux-vdso* | /* | libc.so* | libm.so* | libdl.so* | libpthread.so* | librt.so* | libresolv.so* | libutil.so*) ;;
    libstdc++.so* | libgcc_s.so*) cp -L "${file% (*}" "$kit/lib/c++/$library" ;;
    *) cp -L "${file% (*}" "$kit/lib/$library" || die "cannot find $library, which the program needs" ;;
  esac
done <<< "$libraries"

own_program() { env -u STENCILBENCH_HOME -u STENCILBENCH_ACC_PREBUILT "$kit/libexec/stencilbench" "$@"; }

# What the user gives joins the kit last, since it does not count towards the kit's size.
given=$scratch/given
mkdir "$given"

# CMake's own files are most of a DaCe folder.
copy_folder() {
  [[ -d $1 ]] || die "$1 is not a folder"
  [[ $destination != "$(realpath -- "$1")"/* ]] || die "the kit cannot lie in $1, which it is to hold"
  mkdir -p "$2"
  tar -C "$1" --dereference --exclude=CMakeFiles --exclude=.git -c . | tar -C "$2" -x || die "cannot copy $1"
}

# GT4Py's own flags have -march=native, and the node's CPU may be another.
build_against() {
  local status=0
  CXXFLAGS=${CXXFLAGS--fPIC -O3} CUDAFLAGS=${CUDAFLAGS--O3} HIPFLAGS=${HIPFLAGS--fPIC -O3} \
    own_program run "$@" --against "$against" --arch "$arch" --fusion on --compile-only --db "$given/builds.db" >&2 ||
    status=$?
  ((status == 0 || status == 3)) || exit 2
  if ((status == 3)); then echo "note: the kit lacks the builds that failed" >&2; fi
}

# The defaults of gpu-check.sh.
printf 'grid=%q levels=%q against=%q\n' "$grid" "$levels" "$against" > "$given/defaults.sh"
for i in "${!foreign[@]}"; do
  source=${foreign[i]} label=
  if [[ ! -e $source && ${source%%/*} == ?*=* ]]; then label=${source%%=*}= source=${source#*=}; fi
  # A label that two folders share gives way to their names.
  copy=foreign/$i/$(basename "$(realpath -m -- "$source")")
  copy_folder "$source" "$given/$copy"
  echo "foreign+=(--foreign ${label@Q}\"\$given\"/${copy@Q})" >> "$given/defaults.sh"
done
if [[ -n $recording ]]; then
  [[ -n $(own_program list --recording "$recording") ]] || exit 2
  copy_folder "$recording" "$given/recording"
  if [[ -n $against ]]; then build_against --recording "$recording"; fi
fi
if [[ -n $gt4py ]]; then
  own_program pretranslate "$given/gt4py.programs" "${programs[@]}" || exit 2
  if [[ -n $against ]]; then build_against "${programs[@]}" --grid "$grid" --levels "$levels"; fi
fi

if $with_openacc; then
  # Only GCC's runtime can come along, so GCC is preferred to an nvc++ that a module has brought.
  if [[ -n ${STENCILBENCH_ACC_CXX:-} ]] || is_present nvc++; then export STENCILBENCH_ACC_CXX=${chosen_compiler:-g++}; fi
  own_program prebuild "$arch" "$kit/libexec/openacc" "${references[@]}" || exit 2
fi

# The newest version of one library's symbols that anything but the spare C++ library needs.
newest_needed() {
  find "$kit/libexec" "$kit/lib" -type f ! -name "libstdc++*" ! -name "libgcc_s*" ! -name '*.txt' ! -name '.*' \
    -exec objdump -p {} + |
    grep -o " $1_[0-9.]*$" | cut -d_ -f2 | sort -V | tail -n 1
}
own_glibc=$(getconf GNU_LIBC_VERSION)
cat > "$kit/needs.txt" << END
The kit needs Linux on $(uname -m) with glibc $(newest_needed GLIBC) or later.
If the node's libstdc++ lacks GLIBCXX_$(newest_needed GLIBCXX), the kit uses its own, which may need $own_glibc.
END

megabytes() { echo $((($(du -sb "$kit" | cut -f1) + 999999) / 1000000)); }
if (($(megabytes) >= largest_megabytes)); then
  [[ -n ${STENCILBENCH_BUILD:-} ]] || die "the kit has $(megabytes) MB, but must stay under $largest_megabytes MB"
  echo "note: a build with -DSTENCILBENCH_NETCDF=OFF makes a kit of under $largest_megabytes MB" >&2
fi
mv "$given" "$kit/"
size=$(megabytes)
mv -T "$kit" "$destination" || exit 2
echo "Made $destination, $size MB. On the node, run its bin/gpu-check.sh cuda (or hip)."
cat "$destination/needs.txt"

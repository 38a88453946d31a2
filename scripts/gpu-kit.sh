#!/usr/bin/env bash
# Makes a movable folder for a GPU node that has no network and no packages: the program, its libraries and data, and
# the OpenACC references with their runtime. See docs/gpus.md.
# Usage: scripts/gpu-kit.sh DIR [--arch GPU] [SELECT...]     (default: all references, for every NVIDIA GPU)
#   STENCILBENCH_BUILD  a finished build folder to use; nothing is then installed or built
set -euo pipefail
chosen_compiler=${STENCILBENCH_ACC_CXX:-}
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

usage="usage: scripts/gpu-kit.sh DIR [--arch GPU] [SELECT...]"
largest_megabytes=40
arch=h100
words=()
while (($# > 0)); do
  case $1 in
    --arch) if (($# > 1)); then arch=$2 && shift; else die "--arch needs a value; $usage"; fi ;;
    --arch=*) arch=${1#*=} ;;
    -* | '') die "cannot take '$1'; $usage" ;;
    *) words+=("$1") ;;
  esac
  shift
done
((${#words[@]} > 0)) || die "$usage"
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
  "$checkout/scripts/gpu-toolkits.sh" openacc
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

# glibc must be the node's own, since its driver is built on that.
libraries=$(ldd "$kit/libexec/stencilbench")
while read -r library _ file; do
  case $library in
    linux-vdso* | /* | libc.so* | libm.so* | libdl.so* | libpthread.so* | librt.so* | libresolv.so* | libutil.so*) ;;
    libstdc++.so* | libgcc_s.so*) cp -L "${file% (*}" "$kit/lib/c++/$library" ;;
    *) cp -L "${file% (*}" "$kit/lib/$library" || die "cannot find $library, which the program needs" ;;
  esac
done <<< "$libraries"

# Only GCC's runtime can come along, so GCC is preferred to an nvc++ that a module has brought.
if [[ -n ${STENCILBENCH_ACC_CXX:-} ]] || is_present nvc++; then export STENCILBENCH_ACC_CXX=${chosen_compiler:-g++}; fi
env -u STENCILBENCH_HOME -u STENCILBENCH_ACC_PREBUILT \
  "$kit/libexec/stencilbench" prebuild "$arch" "$kit/libexec/openacc" "${words[@]:1}" || exit 2

# The newest version of one library's symbols that anything but the spare C++ library needs.
newest_needed() {
  find "$kit/libexec" "$kit/lib" -type f ! -name "libstdc++*" ! -name "libgcc_s*" ! -name '*.txt' -exec objdump -p {} + |
    grep -o " $1_[0-9.]*$" | cut -d_ -f2 | sort -V | tail -n 1
}
own_glibc=$(getconf GNU_LIBC_VERSION)
cat > "$kit/needs.txt" << END
The kit needs Linux on $(uname -m) with glibc $(newest_needed GLIBC) or later.
If the node's libstdc++ lacks GLIBCXX_$(newest_needed GLIBCXX), the kit uses its own, which may need $own_glibc.
END

megabytes=$((($(du -sb "$kit" | cut -f1) + 999999) / 1000000))
if ((megabytes >= largest_megabytes)); then
  [[ -n ${STENCILBENCH_BUILD:-} ]] || die "the kit has $megabytes MB, but must stay under $largest_megabytes MB"
  echo "note: a build with -DSTENCILBENCH_NETCDF=OFF makes a kit of under $largest_megabytes MB" >&2
fi
mv -T "$kit" "$destination" || exit 2
echo "Made $destination, $megabytes MB. On the node, run its bin/gpu-check.sh cuda (or hip)."
cat "$destination/needs.txt"

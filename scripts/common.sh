# shellcheck shell=bash
# Set-up and build steps that the other scripts share. Source it; it sets $checkout.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# CXX may hold several words, such as "ccache g++".
read -ra cxx <<< "${CXX:-g++}"

# Each need is "PROGRAM=PACKAGE", "<HEADER>=PACKAGE" or "LIBRARY.so=PACKAGE", with Debian's name for the package.
build_needs=(
  "${cxx[0]}=g++" cmake=cmake make=make pkg-config=pkg-config
  "<fmt/core.h>=libfmt-dev" "<nlohmann/json.hpp>=nlohmann-json3-dev" "<CLI/CLI.hpp>=libcli11-dev"
  "<sqlite3.h>=libsqlite3-dev" "<benchmark/benchmark.h>=libbenchmark-dev" "<hwloc.h>=libhwloc-dev"
  "<boost/math/distributions/students_t.hpp>=libboost-math-dev" "<xxhash.h>=libxxhash-dev"
  "libboost_context.so=libboost-context-dev" "<gtest/gtest.h>=libgtest-dev" "<gmock/gmock.h>=libgmock-dev"
)
# Without these, only grid files, case files, commit ids and plots are lost.
optional_needs=("<netcdf.h>=libnetcdf-dev" git=git gnuplot=gnuplot-nox "<gnuplot-iostream.h>=libgnuplot-iostream-dev")

# Status 2 stands for bad usage, input or environment.
die() {
  echo "error: $*" >&2
  exit 2
}

is_present() {
  local flags
  if [[ $1 == "<"* || $1 == *.so ]] && ! command -v "${cxx[0]}" > /dev/null; then
    # With no compiler to ask, the usual places must do.
    [[ -e /usr/include/${1//[<>]/} ]] || compgen -G "/usr/lib/*/$1" > /dev/null
  elif [[ $1 == "<"* ]]; then
    read -ra flags <<< "${CPPFLAGS:-} ${CXXFLAGS:-}"
    printf '#if !__has_include(%s)\n#error\n#endif\n' "$1" | "${cxx[@]}" "${flags[@]}" -E -x c++ - &> /dev/null
  elif [[ $1 == *.so ]]; then
    read -ra flags <<< "${LDFLAGS:-}"
    "${cxx[@]}" "${flags[@]}" -shared -x c++ /dev/null "-l:$1" -o /dev/null &> /dev/null
  else
    command -v "$1" > /dev/null
  fi
}

missing_packages() {
  local need
  for need in "$@"; do
    is_present "${need%=*}" || echo "${need##*=}"
  done
}

# Fails, having changed nothing, where apt or root is not to be had.
install_with_apt() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  command -v apt-get > /dev/null || return 1
  if ((EUID != 0)); then
    sudo -n true 2> /dev/null || return 1
    as_root=(sudo -n "${as_root[@]}")
  fi
  echo "Installing $*" >&2
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" > /dev/null
}

# Makes sure of what the build needs, and of any further needs given as arguments.
set_up() {
  local missing
  if [[ ${cxx[0]} != g++ ]] && ! is_present "${cxx[0]}"; then
    die "CXX is '$CXX', which is not a program that can be run"
  fi
  mapfile -t missing < <(missing_packages "${build_needs[@]}" "${optional_needs[@]}" "$@")
  if ((${#missing[@]} == 0)); then return; fi
  install_with_apt "${missing[@]}" || true

  mapfile -t missing < <(missing_packages "${build_needs[@]}" "$@")
  if ((${#missing[@]} > 0)); then
    cat >&2 << EOF
error: these are missing, and could not be installed: ${missing[*]}
With root, on Debian or Ubuntu:  sudo apt-get install ${missing[*]}
Without root:                    conda env create -f "$checkout/environment.yml" && conda activate stencilbench
EOF
    exit 2
  fi
  mapfile -t missing < <(missing_packages "${optional_needs[@]}")
  if ((${#missing[@]} > 0)); then
    echo "note: going on without ${missing[*]}; \`stencilbench doctor\` says what is lost" >&2
  fi
}

# Builds one target of the default preset. A failure is status 2, since 1 would mean a regression.
build() {
  (
    cd "$checkout" || exit
    # CMake does not notice by itself that an optional library has been installed.
    lacking=$(missing_packages "${optional_needs[@]}")
    if [[ ! -e build/compile_commands.json || $lacking != "$(cat build/lacking.txt 2> /dev/null)" ]]; then
      cmake --preset default --log-level=WARNING > /dev/null || exit
      echo "$lacking" > build/lacking.txt
    fi
    cmake --build --preset default --target "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" |
      { grep --line-buffered -v 'Built target' || true; }
  ) >&2 || exit 2
}

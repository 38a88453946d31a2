#!/usr/bin/env bash
# Runs clang-format, clang-tidy, shellcheck, actionlint, tsc, ruff and mypy on all code, tests too.
# Usage: scripts/lint.sh [--full]
# Without --full it leaves out each check that has passed on the same files, headers and settings.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=scripts/conda-tools.sh
source "$(dirname "$0")/conda-tools.sh"
# shellcheck source=scripts/checks.sh
source "$(dirname "$0")/checks.sh"

(($# == 0)) || die "usage: scripts/lint.sh [--full]"
set_up clang-format=clang-format shellcheck=shellcheck jq=jq tsc=node-typescript
cd "$checkout"
configure_checked_build
# From version 22 on it leaves system headers alone, and so takes half the time.
tools=$(conda_tools clang-tidy clang-tidy clang-tools=22.1 clang-22)

# on_files COMMAND... -- FILE...
on_files() {
  local command=()
  while [[ $1 != -- ]]; do command+=("$1") && shift; done
  add_check "printf '%s\n' ${*@Q} | tail -n +2" "${command[@]}" "${@:2}"
}

# tidy FILE OPTIONS...
tidy() {
  local sources own_options=()
  mapfile -t sources < <(sources_of "$1")
  if [[ $1 == */Unity/* ]]; then own_options=(--checks=-bugprone-suspicious-include); fi
  add_check "printf '%s\n' ${sources[*]@Q} && headers_of ${tools@Q}/clang-22 --driver-mode=g++ $(printf '%q ' "${@:2}" "$1")" \
    "$tools/clang-tidy" --quiet --config-file=.clang-tidy "${own_options[@]}" "$1" -- "${@:2}"
}

mapfile -t cxx_files < <(find harness references scripts tests -regextype egrep -regex '.*\.(cpp|hpp|h|cu)' | sort)
on_files clang-format --dry-run --Werror -- "${cxx_files[@]}"
on_files shellcheck -x -- scripts/*.sh tests/*/*.sh tests/*/*/*.sh .ci/run
actionlint=$(conda_tools actionlint actionlint actionlint=1.7)/actionlint
on_files "$actionlint" -- .github/workflows/*.yml templates/github/*.yml
on_files tsc --noEmit --allowJs --checkJs --strict --target es2020 --lib es2020,dom,dom.iterable \
  -- harness/report/html/embedded/*.js tests/report/*.js
scripts/lint-python.sh

# The build's units each include many sources, so heavy headers are read once a unit.
while IFS= read -r unit && IFS= read -r words; do eval "tidy ${unit@Q} $words"; done < <(units)

# What is compiled at run time is not among those units.
mapfile -t switches < <(grep -oh 'SB_SWITCH([a-z_]*)\|SB_SWITCH_[a-z_]\+' references/*.cpp |
  sed -E 's/SB_SWITCH[_(]([a-z_]*).*/-DSB_SWITCH_\1=1/' | sort -u)
embedded=(harness/*/embedded)
embedded=("${embedded[@]/#/-I}")
# The preludes include layout.hpp, which the program writes into each bundle.
build stencilbench
emitted=$checked_build/emitted
rm -rf "$emitted"
for backend in cpu emulated; do
  build/stencilbench explain calculate_nabla4 --grid R2B0 --backend "$backend" --emit "$emitted/$backend" > /dev/null
done
mapfile -t for_the_host < <(find harness -path '*/embedded/*.?pp' \( ! -path '*/optimizer/*' -o -name prelude.hpp \
  -o -name call_check.hpp \))
on_the_host=(-x c++ -std=c++20 -fopenmp -DSB_LANES=2 -DSB_LEVELS_CONTIGUOUS "${switches[@]}" -DSB_TYPE_stored=Half
  -DSB_TYPE_wp=double -DSB_TYPE_vp=float -DSB_TYPE_summed=float -DSB_CHAINS=4 "${embedded[@]}" "-I$emitted/cpu"
  -idirafter "$("${cxx[@]}" -print-file-name=include)")
for file in references/*.cpp "${for_the_host[@]}" scripts/*/*.cpp; do tidy "$file" "${on_the_host[@]}"; done
for file in harness/optimizer/embedded/{more_math,whole_numbers}.hpp; do
  tidy "$file" "${on_the_host[@]}" -include prelude.hpp
done
tidy harness/optimizer/embedded/prelude.hpp "${on_the_host[@]}" -USB_LANES -DSB_LANES=16 -DSB_FLOAT_LANES
for file in scripts/*/*.c; do tidy "$file" -x c "${embedded[@]}"; done
for file in harness/*/embedded/*.cu; do
  tidy "$file" -x c++ -std=c++17 -include emulation.hpp "${embedded[@]}" "-I$emitted/emulated" "-Dclock64()=0LL" \
    "-Dwall_clock64()=0LL" "-DatomicAdd(to, value)=(*(to) += (value))"
done

run_checks < <(for tool in "$tools/clang-tidy" clang-format shellcheck tsc; do "$tool" --version; done &&
  cat .clang-tidy .clang-format)

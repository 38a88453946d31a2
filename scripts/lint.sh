#!/usr/bin/env bash
# Runs clang-format, clang-tidy, shellcheck, tsc, ruff and mypy on all code, tests too.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=scripts/conda-tools.sh
source "$(dirname "$0")/conda-tools.sh"

set_up clang-format=clang-format shellcheck=shellcheck jq=jq tsc=node-typescript
cd "$checkout"
cmake --preset default --log-level=WARNING > /dev/null

find harness references scripts tests \( -name '*.cpp' -o -name '*.hpp' -o -name '*.h' -o -name '*.cu' \) -print0 |
  xargs -0 clang-format --dry-run --Werror
shellcheck -x scripts/*.sh tests/stand_ins/*/*.sh tests/arm/*.sh .ci/run
tsc --noEmit --allowJs --checkJs --strict --target es2020 --lib es2020,dom,dom.iterable \
  harness/report/html/embedded/*.js tests/report/*.js
scripts/lint-python.sh

# From version 22 on it leaves system headers alone, and so takes half the time.
tools=$(conda_tools clang-tidy clang-tidy clang-tools=22.1 clang-22)
tidy=("$tools/clang-tidy" --quiet "--config-file=$checkout/.clang-tidy")
# The build's units each include a directory's sources, so heavy headers are read once a directory.
jq -j '.[].file + "\u0000"' build/compile_commands.json |
  xargs -0 -n 1 -P "$(nproc)" "${tidy[@]}" -p build --checks=-bugprone-suspicious-include

# What is compiled at run time is not among those units.
mapfile -t switches < <(grep -oh 'SB_SWITCH([a-z_]*)\|SB_SWITCH_[a-z_]\+' references/*.cpp |
  sed -E 's/SB_SWITCH[_(]([a-z_]*).*/-DSB_SWITCH_\1=1/' | sort -u)
embedded=(harness/*/embedded)
embedded=("${embedded[@]/#/-I}")
# The preludes include layout.hpp, which the program writes into each bundle.
build stencilbench
emitted=$(mktemp -d)
trap 'rm -rf "$emitted"' EXIT
for backend in cpu emulated; do
  build/stencilbench explain calculate_nabla4 --grid R2B0 --backend "$backend" --emit "$emitted/$backend" > /dev/null
done
mapfile -t for_the_host < <(find harness -path '*/embedded/*.?pp' ! -name gpu_prelude.hpp ! -name more_math.hpp \
  ! -name whole_numbers.hpp)
on_the_host=(-x c++ -std=c++20 -fopenmp -DSB_LANES=2 -DSB_LEVELS_CONTIGUOUS "${switches[@]}" -DSB_TYPE_stored=Half
  -DSB_TYPE_wp=double -DSB_TYPE_vp=float -DSB_TYPE_summed=float "${embedded[@]}" "-I$emitted/cpu"
  -idirafter "$("${cxx[@]}" -print-file-name=include)")
"${tidy[@]}" references/*.cpp "${for_the_host[@]}" -- "${on_the_host[@]}"
"${tidy[@]}" harness/optimizer/embedded/{more_math,whole_numbers}.hpp -- "${on_the_host[@]}" -include prelude.hpp
"${tidy[@]}" harness/optimizer/embedded/prelude.hpp -- "${on_the_host[@]}" -USB_LANES -DSB_LANES=16 -DSB_FLOAT_LANES
"${tidy[@]}" scripts/*/*.cpp -- "${on_the_host[@]}"
"${tidy[@]}" scripts/*/*.c -- "${embedded[@]}"
"${tidy[@]}" harness/*/embedded/*.cu -- -x c++ -std=c++17 -include emulation.hpp "${embedded[@]}" \
  "-I$emitted/emulated" "-Dclock64()=0LL" "-Dwall_clock64()=0LL"

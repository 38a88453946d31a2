#!/usr/bin/env bash
# Fuzzes the stencil parser, the optimizer and the code generator with libFuzzer, ASan and UBSan.
# Usage: scripts/fuzz.sh [SECONDS] [libFuzzer options]
# The corpus grows in build-fuzz/corpus. An input that fails is saved in build-fuzz/findings; make it a test.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:-180}
if ! [[ $seconds =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: scripts/fuzz.sh [SECONDS] [libFuzzer options]" >&2
  exit 2
fi
if ! command -v clang++ > /dev/null; then
  echo "fuzz.sh needs clang++ and its sanitizer runtime (Debian 12: clang libclang-rt-14-dev)" >&2
  exit 2
fi

cmake -S . -B build-fuzz -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_UNITY_BUILD=ON \
  -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DSTENCILBENCH_NETCDF=OFF -DSTENCILBENCH_FUZZ=ON
cmake --build build-fuzz --target stencil_fuzzer
mkdir -p build-fuzz/corpus build-fuzz/findings
exec build-fuzz/tests/fuzz/stencil_fuzzer -max_total_time="$seconds" -max_len=4096 -timeout=60 \
  -dict=tests/fuzz/stencil.dict -artifact_prefix=build-fuzz/findings/ "${@:2}" \
  build-fuzz/corpus stencils tests/fuzz/seeds

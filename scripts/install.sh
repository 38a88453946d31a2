#!/usr/bin/env bash
# Installs what is missing, builds stencilbench, and installs it. See docs/install.md.
# Usage: scripts/install.sh [PREFIX]     (default: ~/.local)
# It builds nothing if PREFIX already has this commit, so a CI job can cache that folder.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=scripts/python.sh
source "$(dirname "$0")/python.sh"

if (($# > 1)) || [[ ${1:-} == -* ]]; then
  sed -n '2,4s/^# //p' "$0"
  [[ $1 == -h || $1 == --help ]] || exit 2
  exit
fi
prefix=$(realpath --canonicalize-missing "${1:-$HOME/.local}")

is_up_to_date() {
  local installed
  installed=$(cat "$prefix/share/stencilbench/revision.txt") &&
    [[ $installed == "$(git -C "$checkout" rev-parse HEAD)" ]] &&
    git -C "$checkout" --no-optional-locks diff --quiet HEAD -- &&
    "$prefix/bin/stencilbench" --version
} &> /dev/null

# shellcheck disable=SC2119  # The script's argument is not a further need.
set_up
set_up_python --gt4py
if ! is_up_to_date; then
  build stencilbench
  cmake --install "$checkout/build" --prefix "$prefix" > /dev/null || exit 2
fi
echo "The program is $prefix/bin/stencilbench"

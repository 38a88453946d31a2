#!/bin/sh
# A kit's bin/stencilbench: starts the program with the kit's libraries, references and builds, wherever the kit lies.
kit=$(dirname "$(dirname "$(readlink -f "$0")")")
program=$kit/libexec/stencilbench
case $kit in *[:\;]*)
  echo "error: the kit is in $kit, but the loader cannot take a path with ':' or ';'" >&2
  exit 2
  ;;
esac

# In an empty environment the shell has a PATH, but does not pass it on.
export PATH
export LD_LIBRARY_PATH="$kit/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export STENCILBENCH_ACC_PREBUILT="${STENCILBENCH_ACC_PREBUILT-$kit/libexec/openacc}"
if [ -e "$kit/given/builds.db" ]; then
  export STENCILBENCH_AGAINST_PREBUILT="${STENCILBENCH_AGAINST_PREBUILT-$kit/given/builds.db}"
fi

# The node's compiler and toolkits may need the node's C++ library, so the kit's replaces only one that is too old.
if ! "$program" --version > /dev/null 2>&1; then
  LD_LIBRARY_PATH=$kit/lib/c++:$LD_LIBRARY_PATH
  if ! complaint=$("$program" --version 2>&1); then
    echo "error: this kit does not start here: $complaint" >&2
    cat "$kit/needs.txt" >&2
    exit 2
  fi
fi
exec "$program" "$@"

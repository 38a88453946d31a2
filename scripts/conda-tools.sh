# shellcheck shell=bash
# For the linters that Debian has only in older versions, or not at all. It follows common.sh.

# conda_tools NAME PROGRAM PACKAGE...: prints the folder of programs of an environment with these conda-forge packages,
# and makes the environment unless it has PROGRAM already.
conda_tools() {
  local tools=${XDG_DATA_HOME:-$HOME/.local/share}/stencilbench/toolkits/$1 conda
  if [[ ! -x $tools/bin/$2 ]]; then
    conda=$(command -v micromamba || command -v mamba || command -v conda) ||
      die "installing ${*:3} needs micromamba, mamba or conda"
    echo "Installing ${*:3} into $tools" >&2
    rm -rf "$tools"
    "$conda" create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge "${@:3}" > /dev/null ||
      die "$conda could not install ${*:3}"
  fi
  echo "$tools/bin"
}

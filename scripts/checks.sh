# shellcheck shell=bash
# Runs a check unless it has passed before, on this machine, with the same command, tools and contents of every file
# that it reads, or unless a change to origin's main branch touches none of them. It follows common.sh.

passed=${XDG_CACHE_HOME:-$HOME/.cache}/stencilbench-checks
full=false
if [[ ${1:-} == --full ]]; then full=true && shift; fi

# Configures a build without precompiled headers, which would hide includes. Its commands are those that are checked.
checked_build=$checkout/build/checks
configure_checked_build() {
  cmake --preset default -B "$checked_build" -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON --log-level=WARNING > /dev/null
}

# Prints two lines for each unit of that build: its file, and its options as shell words, but for optimisation.
units() {
  jq -r '.[] | .file, (.command | sub("^.*? (?<first>-[DIO])"; .first) | sub(" -o .*"; " -O0")
    | gsub(" -fno-(math-errno|trapping-math)"; ""))' "$checked_build/compile_commands.json"
}

# A unity unit's file only includes its sources.
sources_of() {
  if [[ $1 == */Unity/* ]]; then sed -n 's/^#include "\(.*\)"$/\1/p' "$1"; else echo "$1"; fi
}

# headers_of COMPILER OPTIONS...: lists all that compiling reads. A unity unit's file differs between clones.
headers_of() {
  "$@" -w -M -MT unit | sed 's/^unit://; s/\\$//' | xargs printf '%s\n' | grep -v /Unity/
}

# check INPUTS COMMAND...: INPUTS is shell text that lists the files which COMMAND reads. They are listed again only
# if one has changed, so a file that is added must change either of the two, or a file that is listed. A shell function
# as COMMAND finds the list in $inputs.
check() {
  local call="$*" record inputs
  record=$passed/$(sha256sum <<< "$tools_digest ${call//"$checkout"/.}" | cut -c 1-32)
  if ! $full && sha256sum --check --status "$record" 2> /dev/null; then
    touch "$record"
    return
  fi
  # Hashed first, so that an edit during the check does not count as checked.
  inputs=$(eval "$1" | xargs -d '\n' realpath --relative-base=.) || return 1
  if [[ -s $scratch/changed ]] && ! grep -qxFf "$scratch/changed" <<< "$inputs"; then return; fi
  xargs -d '\n' sha256sum <<< "$inputs" > "$record.$$" &&
    "${@:2}" && mv "$record.$$" "$record" && echo >> "$scratch/ran" && return
  rm -f "$record" "$record.$$"
  return 1
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Lists the files that differ from where this branch left origin's main. With no such list everything counts as changed:
# on that branch itself, without git, and if the change is to how files are checked or built.
list_changes() {
  local base changed
  if $full || ! base=$(git merge-base HEAD origin/main 2> /dev/null) || [[ $base == "$(git rev-parse HEAD)" ]]; then
    return
  fi
  changed=$(git diff --name-only --no-renames --relative "$base" && git ls-files --others --exclude-standard)
  grep -qE '^(\.clang-|cmake/|scripts/)|CMake' <<< "$changed" || printf %s "$changed" > "$scratch/changed"
}

# Takes the arguments of `check`.
add_check() {
  printf '%q ' check "$@" >> "$scratch/checks"
  printf '\0' >> "$scratch/checks"
}

# Runs what was added, side by side. Reads the tools' versions and settings from standard input.
run_checks() {
  tools_digest=$(cat - "$checkout/scripts/checks.sh" | sha256sum)
  mkdir -p "$passed"
  find "$passed" -type f -mtime +30 -delete
  touch "$scratch/ran"
  list_changes
  export checkout passed full scratch tools_digest
  export -f check headers_of
  xargs -0 -n 1 -P "$(nproc)" bash -o pipefail -c < "$scratch/checks" || exit 1
  echo "$(tr -cd '\0' < "$scratch/checks" | wc -c) checks hold: $(wc -l < "$scratch/ran") ran, and the rest are unchanged."
}

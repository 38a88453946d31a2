# shellcheck shell=bash disable=SC2154,SC2034  # It shares its variables with gpu-check.sh.
# What each stage of gpu-check.sh does, and on which cases. That script sources this one, and keeps the time.

# Why a stage has nothing to do.
declare -A idle=()
# Each holds the words that select its cases. `probed` is what the stages that try many things on each case take.
stencils=() programs=() recorded=() probed=()
checker=()

cuda_tool() { PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v "$1" || true; }

# Prints the names that `list` gives for these words, also if some of its cases are broken.
names_of() { "$program" list "$@" 2> /dev/null || true; }

# Gives each SELECT to the kinds of cases among which it finds one.
sort_selectors() {
  local selector
  for selector in "${selection[@]}"; do
    local before=$((${#stencils[@]} + ${#programs[@]} + ${#recorded[@]}))
    if [[ -n $(names_of "$selector") ]]; then stencils+=("$selector"); fi
    # A path selects the same with --gt4py as without.
    if [[ -n $gt4py && ! -e ${selector%%:*} && $selector != */* ]] &&
      [[ -n $(names_of --gt4py "$gt4py" "${calls[@]}" "$selector") ]]; then programs+=("$selector"); fi
    if [[ -n $recording && -n $(names_of --recording "$recording" "$selector") ]]; then recorded+=("$selector"); fi
    ((${#stencils[@]} + ${#programs[@]} + ${#recorded[@]} > before)) || usage "'$selector' selects nothing"
  done
}

# A visit that is cut short should have every program, so their first variants come before all others.
order_programs() {
  local variant
  local -A seen=()
  if [[ ! -f $gt4py ]]; then
    "$program" pretranslate "$scratch/gt4py.programs" --gt4py "$gt4py" "${calls[@]}" "${programs[@]}" || exit 2
    gt4py=$scratch/gt4py.programs programs=('*')
  fi
  while read -r variant; do
    if [[ -z ${seen[${variant%%.*}]:-} ]]; then probed+=("$variant"); fi
    seen[${variant%%.*}]=1
  done < <(names_of --gt4py "$gt4py" "${programs[@]}")
  probed=(--gt4py "$gt4py" "${probed[@]}")
  programs=("${probed[@]}" "${programs[@]}")
}

make_idle() {
  local stage
  for stage in "${@:2}"; do idle[$stage]=$1; done
}

select_cases() {
  [[ -z $gt4py || -e $gt4py ]] || usage "--gt4py $gt4py: there is no such folder"
  [[ -z $recording || -d $recording ]] || usage "--recording $recording: there is no such folder"
  if ((${#selection[@]} == 0)); then
    stencils=('*') programs=(${gt4py:+'*'}) recorded=(${recording:+'*'})
    # In a folder, that would be more than the benchmarks.
    if [[ -d $gt4py ]]; then programs=() && order_programs; elif [[ -n $gt4py ]]; then order_programs; fi
  elif [[ -z $gt4py$recording ]]; then
    stencils=("${selection[@]}")
  else
    sort_selectors
    if ((${#programs[@]} > 0)); then order_programs; fi
  fi
  if ((${#probed[@]} == 0)); then probed=("${stencils[@]}"); fi
  ((${#programs[@]} > 0)) || make_idle "no program of --gt4py is selected" benchmarks
  ((${#recorded[@]} > 0)) || make_idle "no call of --recording is selected" recording
  ((${#stencils[@]} > 0)) || make_idle "no stencil is selected" times sweeps validation sanitizer pipelines
  ((${#probed[@]} > 0)) || make_idle "no program or stencil is selected" dispatch ncu tune
  [[ $backend == cuda && -n $(cuda_tool ncu) ]] ||
    make_idle "it needs CUDA's ncu on PATH or in \$CUDA_HOME/bin, and the cuda back end" ncu
}

# Stores each case as it ends, and goes on where a cut run stopped.
store_run() { step "$program" run "${common[@]}" --resume "$@"; }

write_report() {
  if ((status != 2)) && [[ -e $STENCILBENCH_DB ]]; then write report --out "$folder/$1"; fi
}

# Times the cases beside other people's code, or without it if that cannot be used. --foreign is for one kind of cases.
race() {
  local rivals=()
  if [[ $1 != times && -n $against ]]; then rivals=(--against "$against"); fi
  if [[ $1 == benchmarks || (-z $gt4py && ($1 == recording || -z $recording)) ]]; then rivals+=("${foreign[@]}"); fi
  local libraries=${LD_LIBRARY_PATH:-} toolkit=${CUDA_HOME:-/usr/local/cuda}/lib64
  if [[ $backend == hip ]]; then toolkit=${ROCM_PATH:-/opt/rocm}/lib; fi
  # Their libraries link to the vendor's runtime, but know only where it lay when they were built.
  if ((${#rivals[@]} + ${#trust[@]} > 0)); then libraries+=${libraries:+:}$toolkit; fi
  LD_LIBRARY_PATH=$libraries store_run "${@:2}" "${samples[@]}" --chiplets auto "${rivals[@]}"
  if ((status != 2 || ${#rivals[@]} == 0)); then return; fi
  echo "Going on without ${rivals[*]}"
  store_run "${@:2}" "${samples[@]}" --chiplets auto
}

stage_benchmarks() {
  race benchmarks "${programs[@]}" "${call[@]}" --fusion on
  write_report "$name-benchmarks"
}

stage_recording() {
  race recording --recording "$recording" "${recorded[@]}" "${trust[@]}" --fusion on
  write_report "$name-recording"
}

stage_times() {
  race times "${stencils[@]}" "${call[@]}"
  local timed=$status
  write_report "$name"
  if ((timed != 0)); then return; fi
  write baseline save "$name"
  write baseline export "$name" "$folder/$name.db"
}

stage_dispatch() {
  store_run "${probed[@]}" "${call[@]}" "${samples[@]}" --fusion on --chiplets auto \
    --levels-per-thread 1,2,5,10 --block-order elements,levels
  write_report "$name-dispatch"
}

stage_sweeps() {
  store_run "${stencils[@]}" "${call[@]}" "${samples[@]}" --fusion on --chiplets 1,auto --block 256x1,128x2,64x4,32x8
  write_report "$name-sweep"
}

# A third of the time is kept for timing what was found.
stage_tune() {
  local count budget
  count=$(names_of "${probed[@]}" | cut -d. -f1 | sort -u | wc -l)
  budget=$(((deadline - SECONDS) * 2 / 3 / (count > 0 ? count : 1)))
  step "$program" tune "${probed[@]}" "${common[@]}" "${call[@]}" --out "$folder/tuned.json" \
    --budget $((budget < 10 ? 10 : budget > 50 ? 50 : budget))
  if [[ ! -e $folder/tuned.json ]]; then return; fi
  store_run "${probed[@]}" "${call[@]}" "${samples[@]}" --fusion on --schedules "$folder/tuned.json"
}

# Prints the first value of the key $1 in the JSON file $2 of `run`.
value_in() { sed -n "s/^ *\"$1\": \"\{0,1\}\([^\",]*\).*/\1/p" "$2" | sed -n 1p; }

# Of ncu's table, prints the rows of each kernel's last launch, since the call was validated before.
last_launches() {
  awk -F '","' '
    /^"ID"/ { for (i = 1; i <= NF; i++) if ($i == "Kernel Name") kernel = i; if (FNR == NR) print; next }
    !kernel || !/^"/ { next }
    FNR == NR { last[$kernel] = $1 "," $2; next }
    last[$kernel] == $1 "," $2' "$1" "$1"
}

# Prints the sum of the metric $1 in ncu's table $2. Its unit and its value follow its name.
sum_of_metric() {
  awk -F '","' -v metric="$1" '
    { for (i = 1; i < NF; i++) if ($i == metric) { gsub(/[",]/, "", $(i + 2)); sum += $(i + 2) } }
    END { printf "%.0f", sum }' "$2"
}

# Has ncu count the bytes of the case that the words after $1 select, and keeps its table as $1.
measure_traffic() {
  rm -f "$1"
  : > "$scratch/ncu.csv"
  # The harness's own kernels start with sb_.
  step "$(cuda_tool ncu)" --metrics dram__bytes_read.sum,dram__bytes_write.sum,gpu__time_duration.sum \
    --clock-control none --target-processes all --kernel-name 'regex:^([^s]|s[^b]|sb[^_])' \
    --csv --print-units base --log-file "$scratch/ncu.csv" \
    "$program" profile "${@:2}" "${common[@]}" --iterations 1
  if ((was_cut)); then return; fi
  if ((status == 0)) && [[ $(last_launches "$scratch/ncu.csv") == *dram__bytes_read* ]]; then
    last_launches "$scratch/ncu.csv" > "$1"
    return
  fi
  grep '^==' "$scratch/ncu.csv" || true
  echo "ncu has measured nothing for ${*:2}"
  status=2 && record_status
}

# Adds a row to traffic.txt. $1 is the case's name, and the other words select it.
compare_traffic() {
  local table=$folder/ncu/$1.csv own=("${@:2}" --levels "${levels%%,*}" --fusion on) real=${grid%%,*} small=R2B2 arch least
  if [[ $real == lam:* ]]; then small=lam:$((10#${real#lam:} < 11250 ? 10#${real#lam:} : 11250)); fi
  step "$program" run "${own[@]}" "${common[@]}" --grid "$real" --compile-only --json "$scratch/real.json" > /dev/null
  if ((status == 0)); then measure_traffic "$table" "${own[@]}" --grid "$real"; fi
  if ((status != 0)); then return; fi
  write import "$table" --grid "$real" --levels "${levels%%,*}"
  arch=$(value_in name "$scratch/real.json") arch=${arch#*/arch=}
  : > "$scratch/model.json"
  step "$program" run "${own[@]}" --backend emulated --arch "${arch%%/*}" --grid "$small" --model-grid "$real" \
    --json "$scratch/model.json" > /dev/null
  least=$(value_in compulsory_bytes "$scratch/real.json")
  # Code that is only compiled for a global grid has no such figure, but those grids differ only in size.
  if [[ $real == [Rr][0-9]*[Bb][0-9]* && $real != *.nc ]]; then
    least=$(awk -v bytes="$(value_in compulsory_bytes "$scratch/model.json")" \
      -v scale="$(value_in modelled_scale "$scratch/model.json")" 'BEGIN { printf "%.0f", bytes * scale }')
  fi
  echo "$1" "$least" \
    "$(sum_of_metric dram__bytes_read.sum "$table")" "$(sum_of_metric dram__bytes_write.sum "$table")" \
    "$(value_in compulsory_bytes "$scratch/model.json")" "$(value_in modelled_bytes "$scratch/model.json")" | awk '
      function ratio(bytes, least) { return bytes != "" && least > 0 ? sprintf("%.2f", bytes / least) : "-" }
      { printf "%13.1f %8.1f %10.1f %8s %8s  %s\n", $2 / 1e6, $3 / 1e6, $4 / 1e6, ratio($3 + $4, $2), ratio($6, $5), $1 }
    ' >> "$folder/traffic.txt"
}

stage_ncu() {
  local word rest variant
  mkdir -p "$folder/ncu"
  printf '== %s\n%s\n' "$name" "compulsory MB  read MB written MB measured modelled" >> "$folder/traffic.txt"
  while read -r word rest; do
    if [[ -z $rest ]]; then variant=$word; fi
    if [[ $word != file ]]; then continue; fi
    if [[ ${probed[0]} == --gt4py ]]; then
      compare_traffic "$variant" --gt4py "$gt4py" "$variant"
    elif [[ $rest == *.py:* ]]; then
      compare_traffic "$variant" "$rest.${variant#*.}"
    else
      compare_traffic "$variant" "$rest:${variant#*.}"
    fi
    if ((was_cut)); then break; fi
  done < <(names_of --details "${probed[@]}")
  cat "$folder/traffic.txt"
}

# `validate` reports only at its end, so it gets one stencil at a time. $checker goes before it.
validate_each() {
  local stencil
  if ((${#selection[@]} > 0)); then
    step "${checker[@]}" "$program" validate "${stencils[@]}" "${common[@]}" "$@"
    return
  fi
  for stencil in $(names_of | cut -d. -f1 | uniq); do
    step "${checker[@]}" "$program" validate "$stencil" "${common[@]}" "$@"
  done
}

stage_validation() { store_run "${stencils[@]}" --grid lam:1200 --levels 13 --processes 1 --rounds 1; }

# Times under the sanitizer would mislead, so its database has the kernels' compiled figures, and the log its findings.
stage_sanitizer() {
  local sanitizer checker cases=(--grid lam:1200 --levels 13)
  store_run "${stencils[@]}" "${cases[@]}" --compile-only
  sanitizer=$(cuda_tool compute-sanitizer)
  if [[ $backend != cuda || -z $sanitizer ]]; then
    skipped="it needs CUDA's compute-sanitizer on PATH or in \$CUDA_HOME/bin, and the cuda back end"
    return
  fi
  # GCC's OpenACC runtime makes calls that it expects to fail.
  checker=("$sanitizer" --tool memcheck --target-processes all --report-api-errors no --launch-timeout 120
    --error-exitcode 3)
  validate_each "${cases[@]}"
}

stage_pipelines() {
  local pipelines=(--levels 13 --fusion "off,on,greedy" --chiplets "1,6" --schedule "tiled,persistent")
  store_run "${stencils[@]}" --grid R2B2 "${pipelines[@]}" --compile-only
  validate_each --grid R2B2,lam:1200 "${pipelines[@]}"
  validate_each --grid R2B2 --levels 65 --streams 3
}

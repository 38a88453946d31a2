#!/usr/bin/env bash
# Tests slurm.sh against a private one-node Slurm on loopback, whose daemons it stops at the end. Needs root.
# Usage: scripts/test-slurm.sh
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

((EUID == 0)) || die "slurmd needs root"
# Slurm listens on the address of the host's name, so the test gets a host name of its own.
if [[ ${1:-} != --inside ]]; then
  set_up slurmctld=slurm-wlm slurmd=slurm-wlm munged=munge
  build stencilbench
  exec unshare --uts "$0" --inside
fi
hostname localhost

folder=$(mktemp -d)
daemons=()
stop() {
  if ((${#daemons[@]} == 3)); then scancel --partition=test --quiet || true; fi
  kill "${daemons[@]}" 2> /dev/null || true
  wait
  rm -rf "$folder"
}
trap stop EXIT
chmod 755 "$folder"
cd "$folder"

port=$((20000 + RANDOM % 10000))
export SLURM_CONF=$folder/slurm.conf STENCILBENCH_PROGRAM=$checkout/build/stencilbench
cat > slurm.conf << EOF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$folder/munge.socket
SlurmUser=root
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=1
PartitionName=test Nodes=localhost Default=YES
EOF
mkdir state spool
(umask 077 && head -c 128 /dev/urandom > munge.key)

eventually() {
  for _ in {1..60}; do
    if "$@" &> /dev/null; then return; fi
    sleep 0.5
  done
  tail ./*.log >&2
  die "timed out waiting for: $*"
}
node_is_idle() { [[ $(sinfo --noheader --format=%t) == idle ]]; }

munged --foreground --socket="$folder/munge.socket" --key-file="$folder/munge.key" --pid-file="$folder/munge.pid" \
  --seed-file="$folder/munge.seed" &> munged.log &
daemons+=($!)
eventually test -S munge.socket
slurmctld -D &> slurmctld.log &
daemons+=($!)
slurmd -D -N localhost &> slurmd.log &
daemons+=($!)
eventually node_is_idle

# Takes the status and the line that the submission must give, then its arguments.
expect() {
  local wanted=$1 line=$2 status=0
  shift 2
  timeout 300 "$checkout/scripts/slurm.sh" 3 --db all.db --wait "$@" > output.txt || status=$?
  if ((status != wanted)) || ! grep -qF -- "$line" output.txt; then
    cat output.txt
    echo "FAILED: wanted status $wanted and '$line', but the status was $status" >&2
    exit 1
  fi
  echo "ok: $line"
}

matrix=(calculate_nabla4 --grid R2B1 --levels "8,16,24,32" --fusion on --threads 1 --cache warm --processes 1 --rounds 3)
expect 3 "Run 1 joins 2 of 3 shards. Missing or unfinished: 2/3." --work "100%a day" --only 1,3 -- "${matrix[@]}"
expect 0 "Run 1 joins 3 of 3 shards." --work "100%a day" --only 2 -- "${matrix[@]}"
[[ -s "100%a day/shard-2.log" && -s "100%a day/report/index.html" ]]
"$STENCILBENCH_PROGRAM" runs --db all.db | grep -F "8 of 8"
"$STENCILBENCH_PROGRAM" baseline save main --db all.db
expect 0 "No regression: 4 unchanged." --baseline main --sbatch --time=5 -- "${matrix[@]}" --trust-baseline
expect 3 "All 3 shards are missing" -- no_such_stencil
echo "The Slurm test passed."

# Sourced by tests/system/slurm/check. Starts a Slurm of this user's own, on loopback, in the current folder.
# shellcheck shell=bash

# Polls a command, and gives up after three minutes.
wait_until() {
  local deadline=$((SECONDS + 180))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || fail "gave up waiting for: $*"
    sleep 0.5
  done
}

fail() {
  tail -n 60 "${SLURM_CONF%/*}"/*.log ./*.out 2>/dev/null || true
  echo "FAILED: $*"
  exit 1
} >&2

nodes_are_idle() { [[ $(sinfo --partition=pair --noheader --format=%T) == idle ]]; }

start_slurm() {
  local folder=$PWD/slurm node
  mkdir -p "$folder"/{state,spool-a,spool-b}
  export SLURM_CONF=$folder/slurm.conf
  # The usual partition has one node. Both are this machine, and claim more than it has so that jobs run at once.
  cat >"$SLURM_CONF" <<EOF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool-%n
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=a NodeHostname=localhost NodeAddr=127.0.0.1 Port=16818 CPUs=32
NodeName=b NodeHostname=localhost NodeAddr=127.0.0.1 Port=16819 CPUs=32
PartitionName=single Nodes=a Default=YES
PartitionName=pair Nodes=a,b
EOF
  mungekey --create --keyfile="$folder/munge.key"
  munged --foreground --key-file="$folder/munge.key" --socket="$folder/munge.socket" --pid-file="$folder/munge.pid" \
    --seed-file="$folder/munge.seed" >"$folder/munged.log" 2>&1 &
  wait_until test -S "$folder/munge.socket"
  slurmctld -D >"$folder/slurmctld.log" 2>&1 &
  for node in a b; do slurmd -D -N "$node" >"$folder/slurmd-$node.log" 2>&1 & done
  wait_until nodes_are_idle
}

# job_has ID FIELD=VALUE...
job_has() {
  local shown field
  shown=$(scontrol --oneliner show job "$1")
  for field in "${@:2}"; do [[ " $shown " == *" $field "* ]] || return 1; done
}

# Slurm keeps a requeued job waiting for two minutes.
restart_now() {
  wait_until job_has "$1" JobState=PENDING Restarts=1
  # slurmd refuses a credential from the second in which it revoked the job's last one.
  sleep 2
  scontrol update JobId="$1" StartTime=now
}

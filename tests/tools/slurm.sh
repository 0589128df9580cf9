#!/usr/bin/env bash
# Runs a command beside a Slurm of one node, from Debian's packages as they are unpacked in $SLURM_FOLDER.
# own_network.sh keeps its ports and /run private, and ends its daemons.
set -euo pipefail
[[ -e /run/own-network ]] || exec "$(dirname "$0")/own_network.sh" "$0" "$@"

state=/run/slurm
mkdir "$state"
plugins=$(echo "${SLURM_FOLDER:?}"/usr/lib/*/slurm-wlm)
export PATH=$SLURM_FOLDER/usr/bin:$SLURM_FOLDER/usr/sbin:$PATH LD_LIBRARY_PATH=$plugins
export SLURM_CONF=$state/slurm.conf
cat > "$SLURM_CONF" << END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$state/munge
PluginDir=$plugins
StateSaveLocation=$state
SlurmdSpoolDir=$state
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
TmpFS=$state
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
KillWait=5
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=ALL Default=YES
END
mungekey --keyfile "$state/key"
munged --force --socket "$state/munge" --key-file "$state/key" --pid-file "$state/munged.pid" \
    --log-file "$state/munged.log" --seed-file "$state/seed"
slurmctld-wlm -D &> slurmctld.log &
slurmd-wlm -D -d "$SLURM_FOLDER/usr/sbin/slurmstepd-wlm" &> slurmd.log &
if ! timeout 60 sh -c 'until sinfo 2>&1 | grep -qw idle; do sleep 0.2; done'; then
    tail slurmctld.log slurmd.log >&2
    exit 1
fi
"$@"

#!/bin/bash
# Run the demo on a one-node Slurm and locally, and compare the results. See docs/cluster.md.
#
# Slurm lives in namespaces of its own. The network is a private loopback, so nothing outside can
# reach its ports; /etc/slurm and /run are private too, so the machine's own are never touched;
# and every daemon ends with this script.
set -euo pipefail

if [[ ${1:-} != --inside ]]; then
    [[ $EUID == 0 ]] || { echo "This test needs root." >&2; exit 1; }
    for program in slurmctld slurmd sbatch munged ip; do
        command -v $program > /dev/null || {
            echo "$program is missing: apt-get install slurmctld slurmd slurm-client munge iproute2" >&2
            exit 1
        }
    done
    exec unshare --net --mount --uts --pid --fork --kill-child --mount-proc "$0" --inside "$@"
fi
shift

tests=$(dirname "$(realpath "$0")")
scratch=$(mktemp -d)
trap 'echo "Failed. The results and logs are in $scratch" >&2' ERR
unset "${!SLURM_@}"

hostname localhost
ip link set lo up
# Slurm resolves no IPv4 name unless an interface has an address other than 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
# The plugin drops SLURM_CONF, so the configuration has to be in Slurm's default place.
mount -t tmpfs -o mode=755 none /etc/slurm
mount -t tmpfs -o mode=755 none /run
mkdir -p /run/munge /run/slurm/{state,spool}
cat > /etc/slurm/slurm.conf << END
ClusterName=boxless
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/spool
SlurmctldLogFile=$scratch/slurmctld.log
SlurmdLogFile=$scratch/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=main Nodes=localhost Default=YES
END

mungekey --create --keyfile /run/munge/key
munged --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
slurmctld
slurmd
timeout 60 srun --mem 100 true

mkdir "$scratch"/{slurm,local}
boxless run "$@" --directory "$scratch/local" --cores 1 &> "$scratch/local.log" &
boxless run "$@" --directory "$scratch/slurm" --profile slurm --retries 0 \
    --slurm-no-account --slurm-status-command squeue \
    --slurm-init-seconds-before-status-checks 1 --seconds-between-status-checks 1
wait $!
PYTHONPATH=$tests/../../support python -m same_results "$scratch"/{slurm,local}/results
rm -r "$scratch"
echo "Slurm's results equal the local run's."

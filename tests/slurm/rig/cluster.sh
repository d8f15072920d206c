# shellcheck shell=bash
# SPDX-License-Identifier: MIT
#
# A Slurm cluster in the current folder, for a shell that has network, mount, UTS and PID
# namespaces of its own. The controller runs there. Each node has its own in turn, on a bridge,
# so a node can be switched off whole.

readonly NET=10.77.0
declare -A node_init

# await SECONDS COMMAND...
await() {
	local end=$((SECONDS + $1))

	shift
	until "$@"; do
		((SECONDS < end)) || fail "gave up waiting for: $*"
		sleep 0.2
	done
}

# write_config NODES [LINE...]
write_config() {
	cat <<-EOF
		ClusterName=test
		SlurmctldHost=head
		SlurmUser=root
		AuthType=auth/none
		CredType=cred/none
		AuthInfo=cred_expire=5
		StateSaveLocation=$PWD/slurm/state
		SlurmdSpoolDir=$PWD/slurm/%n
		SlurmctldPidFile=$PWD/slurm/head.pid
		SlurmdPidFile=$PWD/slurm/%n.pid
		MailProg=/bin/true
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU
		SchedulerParameters=sched_interval=1,batch_sched_delay=0,bf_interval=1
		SlurmdParameters=config_overrides
		PreemptType=preempt/partition_prio
		PreemptMode=REQUEUE
		ReturnToService=2
		NodeName=n[1-$1] CPUs=2
		PartitionName=normal Nodes=ALL Default=YES PriorityTier=1
		PartitionName=grace Nodes=ALL PriorityTier=1 GraceTime=60
		PartitionName=cancel Nodes=ALL PriorityTier=1 PreemptMode=CANCEL
		PartitionName=urgent Nodes=ALL PriorityTier=2 PreemptMode=OFF
	EOF
	shift
	printf '%s\n' "$@"
}

start_node() {
	local number=$1

	mkdir -p "slurm/n$number"
	# shellcheck disable=SC2016 # for the inner shell
	unshare --net --uts --pid --mount-proc --kill-child bash -c '
		hostname "$1"
		touch "slurm/$1.up"
		until ip address add "$2/24" dev eth0 2>/dev/null; do sleep 0.05; done
		ip link set eth0 up
		ip link set lo up
		slurmd -D -N "$1" &
		wait' node "n$number" "$NET.$number" >"slurm/n$number.log" 2>&1 &
	node_init[n$number]=$!
	disown
	await 30 test -e "slurm/n$number.up"
	ip link add "n$number" master lan up type veth peer name eth0 netns "${node_init[n$number]}"
}

idle_nodes_are() {
	[[ $(sinfo --noheader --partition normal --states idle --responding --format %D) == "$1" ]]
}

# start_cluster NODES [LINE OF slurm.conf...]
start_cluster() {
	local number

	mkdir -p slurm/state
	hostname head
	ip link set lo up
	ip link add lan up type bridge
	ip address add "$NET.100/24" dev lan
	{
		echo "127.0.0.1 localhost"
		echo "$NET.100 head"
		for ((number = 1; number <= $1; number++)); do echo "$NET.$number n$number"; done
	} >slurm/hosts
	mount --bind slurm/hosts /etc/hosts
	echo 'hosts: files' >slurm/nsswitch.conf
	mount --bind slurm/nsswitch.conf /etc/nsswitch.conf
	write_config "$@" >slurm/slurm.conf
	export SLURM_CONF=$PWD/slurm/slurm.conf
	slurmctld -D >slurm/head.log 2>&1 &
	await 30 grep -qs 'Running as primary' slurm/head.log
	for ((number = 1; number <= $1; number++)); do start_node "$number"; done
	await 60 idle_nodes_are "$1"
}

# As a power cut does: its peers hear nothing, and slurmd dies with all of its tasks.
switch_off() {
	ip link set "$1" down
	kill -KILL "${node_init[$1]}"
}

# job_field ID FIELD
job_field() {
	squeue --noheader --states all --jobs "$1" --Format "$2:"
}

# job_is ID STATE
job_is() {
	[[ $(job_field "$1" State) == "$2" ]]
}

job_has_ended() {
	[[ $(job_field "$1" State) =~ COMPLETED|FAIL|CANCELLED|TIMEOUT ]]
}

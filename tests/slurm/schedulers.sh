#!/bin/bash
# SPDX-License-Identifier: MIT
#
# schedulers.sh [-v] [TEST...]
#
# Jobs under a real Slurm and Open MPI. Slurm takes its time, so the tests run side by side, each
# with a cluster of its own in its own namespaces.
set -u

readonly SKIP=4 LIMIT=240
PATH=$PATH:/usr/sbin
here=$(dirname "$(realpath "$0")")
filch=${B:-$here/../../build}/bin/filch
naps=${filch%/bin/filch}/tests/slurm/progs/naps
# shellcheck source=tests/slurm/rig/cluster.sh
. "$here/rig/cluster.sh"

fail() {
	echo "$*"
	grep -sv '^nap ' slurm-*.out ./*.log
	tail -n 15 slurm/head.log
	exit 1
}

# same WHAT GOT WANTED
same() {
	[[ $2 == "$3" ]] || fail "$1 is '$2', not '$3'"
}

# What naps prints for these words.
answer() {
	(($# == 0)) || printf '[%s]\n' "$@"
	printf 'nap %d\n' {0..39}
	echo 'sum 780'
}

# The lines of Slurm's log $1 that are the program's.
printed() {
	grep -E '^(\[|nap |sum )' "$1"
}

has_marks() {
	grep -qsE "$1" marks
}

# Until a task on each of these nodes is held, and the first half of the work is saved.
await_held() {
	local node

	for node; do await 60 has_marks "<start [23][0-9] $node>"; done
	sleep 1.5
}

# submit [OPTION...]: a held job of naps. Sets $job.
submit() {
	touch hold
	job=$("$filch" sbatch --parsable -w 2 --lease 3s --job naps.job "$@" -- "$naps" 0) ||
		fail 'the job was not submitted'
}

# await_end ID STATE STATUS
await_end() {
	await 120 job_has_ended "$1"
	same "the state of job $1" "$(job_field "$1" State)" "$2"
	same "the status of job $1" "$(($(job_field "$1" exit_code) >> 8))" "$3"
}

# check_finish RESTARTS: the held job ends well, and has not done its first half again.
check_finish() {
	await_end "$job" COMPLETED 0
	same 'the count of requeues' "$(job_field "$job" RestartCnt)" "$1"
	same "Slurm's log" "$(printed "slurm-$job.out")" "$(answer)"
	same 'filch output' "$("$filch" output naps.job)" "$(answer)"
	same 'the runs of the first task' "$(grep -c '<start 0 ' marks)" 1
}

was_requeued() {
	[[ $(job_field "$job" RestartCnt) == 1 ]]
}

test_srun_and_mpirun_give_the_answer_once() {
	local pid

	start_cluster 3
	touch hold
	srun -N 3 "$filch" run -w 2 --job s.job -- "$naps" 0 >srun.out 2>srun.log &
	pid=$!
	await_held n1 n2 n3
	rm hold
	wait "$pid" || fail "srun exits $?"
	same "srun's output" "$(<srun.out)" "$(answer)"

	FILCH_JOB=bare.job srun -N 2 -n 4 "$naps" 3 >srun.out 2>srun.log
	same "srun's status" $? 3
	same "the bare program's output" "$(<srun.out)" "$(answer)"

	mpirun --allow-run-as-root --oversubscribe --mca plm isolated -n 3 \
		"$filch" run -w 2 --job m.job -- "$naps" 0 >mpirun.out 2>mpirun.log ||
		fail "mpirun exits $?"
	same "mpirun's output" "$(<mpirun.out)" "$(answer)"
	same 'filch output' "$("$filch" output m.job)" "$(answer)"
}

test_exit_statuses_are_true() {
	local mode
	local -A id

	start_cluster 4
	for mode in 0 3 fail crash usage; do
		id[$mode]=$("$filch" sbatch --parsable -N 2 -w 4 --job "$mode.job" -- "$naps" "$mode" word)
	done
	await_end "${id[0]}" COMPLETED 0
	await_end "${id[3]}" FAILED 3
	await_end "${id[fail]}" FAILED 70
	await_end "${id[crash]}" FAILED 134
	await_end "${id[usage]}" FAILED 2
	for mode in 0 3; do
		same "the log of $mode" "$(printed "slurm-${id[$mode]}.out")" "$(answer word)"
	done
	same 'the log of usage' "$(printed "slurm-${id[usage]}.out")" '[word]'
	same 'the requeues' "$(squeue --noheader --states all --Format RestartCnt: | sort -u)" 0

	"$filch" sbatch --wait -N 2 --output refused.log --job 0.job -- "$naps" 0 other
	same "the status of --wait with another job's folder" $? 65
	same 'its output' "$(printed refused.log)" ''
}

test_arguments_stay_text() {
	# shellcheck disable=SC2016,SC1003 # none of it is to be expanded
	local words=('' ' ' "it's" '"' '$(touch made)' '`touch made`' '$HOME' '%j' '--job' '-N' ':'
		'\' '*' '!' $'a\n#SBATCH --hold\ntouch made' $'\r\n' $'\xff\xc3\xa9' ';touch made' '+')
	# shellcheck disable=SC2016
	local odd=$'-it\'s "$(touch made)" %j\n#SBATCH --hold'

	start_cluster 2
	mkdir -- "$odd"
	cp -- "$filch" "$odd/filch"
	ln -s -- "$naps" "$odd/$odd"
	job=$("./$odd/filch" sbatch --parsable -N 2 --export=NONE --comment="$odd" -w 4 \
		--job="$odd/job" --stdout="$odd/out" -- "./$odd/$odd" 0 "${words[@]}")
	await_end "$job" COMPLETED 0
	answer "${words[@]}" | cmp - "./$odd/out" || fail 'the words have changed'
	same "Slurm's log" "$(printed "slurm-$job.out")" ''
	[[ ! -e made ]] || fail 'a word was run'

	"$filch" sbatch --print-script -w 4 --job one.job -- "$naps" 0 "${words[@]}" >script
	job=$(sbatch --parsable --error script.log script)
	await_end "$job" COMPLETED 0
	answer "${words[@]}" | cmp - "slurm-$job.out" || fail 'one node printed something else'
}

# preempt PARTITION
preempt() {
	start_cluster 2
	submit -N 2 -p "$1" --fresh
	await_held n1 n2
	sbatch --quiet -N 2 --exclusive -p urgent --wrap 'touch urgent'
	await 90 test -e urgent
	rm hold
	check_finish 1
}

test_a_job_finishes_across_preemption() {
	preempt normal
}

test_a_job_finishes_across_preemption_with_grace() {
	preempt grace
}

test_a_job_finishes_across_preemption_that_cancels() {
	preempt cancel
}

test_a_job_finishes_across_the_time_limit() {
	start_cluster 2
	submit -N 2 --time 1
	await_held n1 n2
	await 90 was_requeued
	rm hold
	check_finish 1
	grep -q 'the time limit is reached; requeueing' "slurm-$job.out" || fail 'it was not warned'
}

test_a_job_finishes_across_a_dead_node_and_a_dead_step() {
	start_cluster 3 SlurmdTimeout=9 MessageTimeout=5
	submit -N 3
	await_held n1 n2 n3
	switch_off n3
	await 90 grep -q 'Node failure on n3' "slurm-$job.out"
	scancel --signal KILL "$job.0"
	await 60 grep -q 'starting it again on 2' "slurm-$job.out"
	rm hold
	check_finish 0
}

test_a_dead_node_does_not_hide_the_status() {
	start_cluster 3 SlurmdTimeout=9 MessageTimeout=5
	submit -N 3
	await_held n1 n2 n3
	switch_off n2
	rm hold
	check_finish 0
	! grep -q 'starting it again' "slurm-$job.out" || fail 'the others did not finish it'
}

test_a_job_finishes_when_the_scripts_node_dies() {
	start_cluster 3 SlurmdTimeout=9 MessageTimeout=5
	submit -N 2-3
	await_held n1 n2 n3
	switch_off "$(job_field "$job" BatchHost)"
	rm hold
	check_finish 1
}

test_a_cancelled_job_stays_cancelled() {
	start_cluster 2
	submit -N 2
	await_held n1 n2
	scancel "$job"
	await 60 job_is "$job" CANCELLED
	same 'the count of requeues' "$(job_field "$job" RestartCnt)" 0
	rm hold
	job=$("$filch" sbatch --parsable -N 1 -w 4 --job naps.job -- "$naps" 0)
	check_finish 0
}

test_a_requeue_after_the_end_does_not_double_the_output() {
	start_cluster 2
	job=$("$filch" sbatch --parsable -N 2 -w 4 --job naps.job -- "$naps" 0)
	check_finish 0
	scontrol requeue "$job"
	check_finish 1
}

test_a_job_that_gets_nowhere_is_given_up() {
	local bounded

	start_cluster 2
	job=$("$filch" sbatch --parsable --job killed.job -- "$naps" killed)
	touch hold
	bounded=$("$filch" sbatch --parsable --max-requeues 1 --time-limit 2 --job b.job -- "$naps" 0)
	await_end "$bounded" FAILED 75
	same 'the count of requeues' "$(job_field "$bounded" RestartCnt)" 1
	await_end "$job" FAILED 75
	grep -q 'starts in a row saved no work' "slurm-$job.out" || fail 'it does not say why'
}

# In the namespaces.
if [[ ${1-} == --inside ]]; then
	cd "$3" || exit
	unset "${!FILCH_@}" "${!SLURM_@}" "${!SBATCH_@}"
	export XDG_STATE_HOME=$PWD/state TMPDIR=$PWD
	ulimit -c 0
	"test_$2"
	exit
fi

verbose=
[[ ${1-} != -v ]] || { verbose=1 && shift; }
(($#)) || mapfile -t names < <(compgen -A function test_ | cut -d _ -f 2-)
(($# == 0)) || names=("$@")
isolate=(unshare --net --uts --pid --mount-proc --kill-child)

echo 'KTAP version 1'
# slurmd sets the groups of each task, which a user namespace does not allow.
if ! "${isolate[@]}" true 2>/dev/null; then
	echo '1..0 # SKIP a private Slurm cluster needs root'
	exit $SKIP
fi
echo "1..${#names[@]}"
scratch=$(mktemp -d)
pids=()
trap 'kill "${pids[@]}" 2>/dev/null; wait; rm -rf "$scratch"' EXIT
for number in "${!names[@]}"; do
	mkdir "$scratch/$number"
	timeout --kill-after 1 $LIMIT "${isolate[@]}" "$0" --inside "${names[number]}" \
		"$scratch/$number" >"$scratch/$number.log" 2>&1 &
	pids[number]=$!
done
failed=0
for number in "${!names[@]}"; do
	result=ok
	wait "${pids[number]}" || { result='not ok' && failed=1; }
	unset 'pids[number]'
	[[ $result == ok && ! $verbose ]] || sed 's/^/# /' "$scratch/$number.log"
	echo "$result $((number + 1)) ${names[number]}"
done
((failed == 0))

#!/bin/sh
# SPDX-License-Identifier: MIT
#
# demo.sh BUILD
#
# Search a tree of 102 million nodes. Kill its workers, then the whole job, and resume it.
set -eu

filch=$1/bin/filch
uts=$1/examples/uts
published='nodes 102181082, leaves 81746377, depth 13'
scratch=$(mktemp -d)
job=$scratch/uts.job
driver=

trap 'kill -KILL $driver 2>/dev/null || :; rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

say() {
	printf '\n== %s\n' "$*"
}

fail() {
	echo "demo: $*" >&2
	exit 1
}

# Two workers, so that on a large machine too the search outlasts the kills.
search() {
	exec "$filch" run -w 2 --stats --job "$job" -- "$uts" T1L >"$scratch/answer"
}

# The process ids that the jq filter $1 picks from the status, once there are any.
pids() {
	until "$filch" status --json "$job" 2>/dev/null | jq "$1 | select(. > 0)" | grep .; do
		kill -0 "$driver" 2>/dev/null || fail 'the job ended before it could be killed'
		sleep 0.02
	done
}

kill_after_a_while() {
	sleep 0.3
	victims=$(pids "$2" | xargs)
	say "kill -9 $victims: $1"
	# shellcheck disable=SC2086 # one word a process
	kill -KILL $victims 2>/dev/null || [ "$1" = 'the whole job' ] || fail "$1 was not running"
}

say "filch run -w 2 --stats --job uts.job -- uts T1L"
search &
driver=$!

kill_after_a_while 'a worker' '.workers[] | select(.master | not) | .pid'
kill_after_a_while 'the master, which runs the root task' '.workers[] | select(.master) | .pid'
kill_after_a_while 'the whole job' '.nodes[].pid, .nodes[].agent, .workers[].pid'
wait "$driver" 2>/dev/null && fail 'the job ended before it could be killed'
driver=

say 'filch status uts.job'
"$filch" status "$job"

say 'the same command again'
(search)
cat "$scratch/answer"
[ "$(cat "$scratch/answer")" = "$published" ] || fail "the published counts are: $published"
say 'These are the published counts.'

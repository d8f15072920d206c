#!/bin/bash
# SPDX-License-Identifier: MIT
#
# run.sh PROGRAM...
#
# Run programs that print KTAP, nest their output in one report, and count their tests.
set -u

readonly SKIP=4 LIMIT=900
passed=0 skipped=0 number=0
failures=()

# Indent and count the results of program $1.
tally() {
	local line

	while IFS= read -r line; do
		printf '  %s\n' "$line"
		case $line in
		'ok '*'# SKIP'*) skipped=$((skipped + 1)) ;;
		'ok '*) passed=$((passed + 1)) ;;
		'not ok '*) failures+=("$1: ${line#not ok * }") ;;
		esac
	done
}

shopt -s lastpipe
echo 'KTAP version 1'
echo "1..$#"
for program; do
	name=${program##*tests/}
	number=$((number + 1))
	failed_before=${#failures[@]}
	timeout --foreground $LIMIT "$program" </dev/null 2>&1 | tally "$name"
	status=${PIPESTATUS[0]}
	if ((${#failures[@]} > failed_before)); then
		echo "not ok $number $name"
	elif ((status == SKIP)); then
		echo "ok $number $name # SKIP"
	elif ((status == 0)); then
		echo "ok $number $name"
	else
		failures+=("$name: exit status $status")
		echo "not ok $number $name"
	fi
done

for failure in "${failures[@]}"; do
	echo "# failed: $failure"
done
((skipped == 0)) || echo "# $skipped skipped"
echo "$passed passed, ${#failures[@]} failed"
((${#failures[@]} == 0))

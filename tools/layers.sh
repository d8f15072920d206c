#!/bin/sh
# SPDX-License-Identifier: MIT
#
# Check that each folder of lib/ includes only itself and the folders below it.
set -eu

# From the top down. Folders on one line may include each other only if joined by "+".
layers='node
cluster
sched+recovery
job
store pool net
base'

# Succeeds if folder $1 may include folder $2.
allowed() {
	printf '%s\n' "$layers" | awk -v from="$1" -v to="$2" '
		{
			for (i = 1; i <= NF; i++)
				for (n = split($i, names, "+"); n; n--) {
					rank[names[n]] = NR
					group[names[n]] = $i
				}
		}
		END { exit !(from in rank && to in rank && (rank[from] < rank[to] || group[from] == group[to])) }'
}

grep -rn --exclude-dir=include '^#include ".*/' lib | {
	status=0
	while IFS='"' read -r place header _; do
		from=${place#lib/}
		allowed "${from%%/*}" "${header%%/*}" && continue
		echo "${place%:*}: ${from%%/*}/ may not include $header" >&2
		status=1
	done
	exit $status
}

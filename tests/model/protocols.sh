#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Search the spin models exhaustively. Then plant faults, to show that the models can fail.
set -u

readonly SKIP=4
models=$(cd "$(dirname "$0")" && pwd)
number=0 failed=0

echo 'KTAP version 1'
if ! command -v spin >/dev/null; then
	echo '1..0 # SKIP spin is not installed'
	exit $SKIP
fi
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

# search OPTIMISATION MODEL [-DNAME]...
search() {
	spin "${@:3}" -a "$models/$2.pml" &&
		cc "$1" -w -DSAFETY -DCOLLAPSE -DMEMLIM=1024 pan.c -o pan &&
		./pan -n -w22
}

# report STATUS NAME
report() {
	number=$((number + 1))
	if (($1 == 0)); then
		echo "ok $number $2"
	else
		sed 's/^/# /' log
		echo "not ok $number $2"
		failed=1
	fi
}

# holds NAME MODEL [-DNAME]...: pan says "errors: 0" of a search that it cut short, too.
holds() {
	search -O1 "${@:2}" >log 2>&1 &&
		grep -q 'errors: 0$' log &&
		! grep -qE 'not completed|too small|MEMLIM|out of memory' log
	report $? "$1"
}

# breaks SYMPTOM MODEL -DFAULT [-DNAME]...
breaks() {
	search -O0 "${@:2}" >log 2>&1 && grep -qE "^pan:1: ($1)" log
	report $? "$2 fails with ${3#-D}"
}

readonly WRONG='assertion violated' HANG='invalid end state'

echo '1..25'
holds 'owner and keeper, with store buffers' keeper
holds 'stealing, with the death of thief or victim' steal
holds 'stealing, with a ring that moves on' steal -DOVERRUN -DDEATHS=0
holds 'seats and chunks, with late writes' claim
holds 'two jobs that want one volume' claim -DTWO_JOBS

breaks "$WRONG" keeper -DNO_FENCE
breaks "$WRONG" keeper -DRETURN_IGNORES_BARRIER
breaks "$WRONG" keeper -DKEEPER_LOWERS
breaks "$WRONG" keeper -DLINK_FIRST

breaks "$WRONG|$HANG" steal -DTICKET_REUSED -DDEATHS=0
breaks "$WRONG" steal -DRETRACT_LEAVES_TICKET -DDEATHS=0
breaks "$WRONG|$HANG" steal -DRESULT_BY_PLACE -DDEATHS=0
breaks "$HANG" steal -DNO_LAST_LOOK -DDEATHS=0
breaks "$HANG" steal -DOVERRUN_IGNORED -DOVERRUN -DDEATHS=0
breaks "$HANG" steal -DTICKET_UNNAMED
breaks "$HANG" steal -DDEATH_IGNORED
breaks "$HANG" steal -DDEATH_RINGS_NO_BELL
breaks "$HANG" steal -DLEGACY_FORGOTTEN

breaks "$WRONG" claim -DNO_SECOND_CALL
breaks "$WRONG" claim -DANY_HOST_REUSES
breaks "$WRONG" claim -DNO_LOOK_FOR_RIVALS -DTWO_JOBS
breaks "$WRONG" claim -DNO_LOOK_AT_CHUNKS
breaks "$WRONG" claim -DRELEASE_FREES
breaks "$WRONG" claim -DTOMB_IS_A_FENCE
breaks "$WRONG" claim -DEXIT_IS_A_FENCE
exit $failed

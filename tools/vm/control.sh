#!/bin/bash
# SPDX-License-Identifier: MIT
#
# control.sh FOLDER 1|2 pause|freeze|continue|cut|mend|reset|kill
#
# Act on a guest of `vm.sh -d FOLDER`. docs/rig.md says what each action does.
set -euo pipefail

usage() {
	sed -n '4s/# /usage: /p' "$0" >&2
	exit 64
}

[[ $# == 3 && $2 == [12] ]] || usage
folder=$1 guest=$2
if [ ! -e "$folder/$guest.pid" ] || [ -e "$folder/$guest.status" ]; then
	echo "vm: guest $guest of $folder is not running" >&2
	exit 1
fi
pid=$(cat "$folder/$guest.pid")

# qmp COMMAND [ARGUMENTS]: return once QEMU has done it.
qmp() {
	local reply request

	coproc { cd "$folder" && exec socat - "unix-connect:$guest.qmp"; }
	for request in '"qmp_capabilities"' "\"$1\", \"arguments\": {${2-}}"; do
		echo "{\"execute\": $request}" >&"${COPROC[1]}"
		reply=
		until [[ $reply == '{"return"'* ]]; do
			if ! read -rt 30 reply <&"${COPROC[0]}" || [[ $reply == '{"error"'* ]]; then
				echo "vm: guest $guest did not take '$1'. $reply" >&2
				exit 1
			fi
		done
	done
}

case $3 in
pause) kill -STOP "$pid" ;;
freeze) qmp stop ;;
continue) kill -CONT "$pid" && qmp cont ;;
cut) qmp set_link '"name": "wire", "up": false' ;;
mend) qmp set_link '"name": "wire", "up": true' ;;
reset) touch "$folder/$guest.reset" && kill -KILL "$pid" ;;
kill) touch "$folder/$guest.killed" && kill -KILL "$pid" ;;
*) usage ;;
esac

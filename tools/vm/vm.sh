#!/bin/bash
# SPDX-License-Identifier: MIT
#
# vm.sh [-k 6.1|6.12] [-n 1|2] [-b BUILD] [-d FOLDER] [-m MEMORY] [-t SECONDS] [-fir] COMMAND...
#
# Boot one or two guests with filch.ko, and run COMMAND as root in each. docs/rig.md has the rest.
set -euo pipefail

readonly TAINTED=123 TIMED_OUT=124 LOST=125
# What a kernel prints when it is hurt. A panic that a test asked for, or an OOM kill, is not.
readonly HURT='WARNING:|BUG[: ]|Oops|general protection|cut here|Objects remaining|still has objects|detected stall|blocked for more than|waiting for .* to become free|Kernel panic - not syncing: ([^s]|s[^y]|sy[^s])|^rig: '
# A guest that shares its host's cores, or is paused, must not take its clocks for broken.
readonly BOOT='console=ttyS0 loglevel=5 panic=-1 mitigations=off no_timer_check tsc=reliable'

here=$(realpath "$(dirname "$0")")
source=$(realpath "$here/../..")
version=${KERNEL:-6.1} count=1 build=${B:-$source/build} run='' memory=1G limit=600 reboots='' counting=''
clock='' debug='slub_debug=FZP,filch_report,pid,kmalloc-cg-192,kmalloc-cg-256'

usage() {
	sed -n '4s/# /usage: /p' "$0" >&2
	exit 64
}

while getopts k:n:b:d:m:t:fir option; do
	case $option in
	k) version=$OPTARG ;;
	n) count=$OPTARG ;;
	b) build=$OPTARG ;;
	d) run=$OPTARG ;;
	m) memory=$OPTARG ;;
	t) limit=$OPTARG ;;
	f) debug= ;;
	i) counting=yes ;;
	r) reboots=yes ;;
	*) usage ;;
	esac
done
shift $((OPTIND - 1))
[[ $# -gt 0 && $count == [12] && $limit =~ ^[0-9]+$ ]] || usage

# Some nested hosts offer a /dev/kvm whose guests never start, so ask a kernel to speak.
kvm_works() {
	local verdict
	verdict=$kernel/../kvm-$(cat /proc/sys/kernel/random/boot_id)

	[ -w /dev/kvm ] || return 1
	[ -e "$verdict" ] || {
		timeout 5 qemu-system-x86_64 -accel kvm -cpu host -m 256M -nodefaults -display none \
			-no-reboot -serial stdio -kernel "$kernel/vmlinuz" \
			-append 'console=ttyS0 panic=-1' </dev/null >"$verdict.$$" 2>&1 || true
		mv "$verdict.$$" "$verdict"
	}
	grep -q 'Unable to mount root' "$verdict"
}

# On a busy host, an emulated guest that calibrates its own clock can get one several times too fast.
tsc_khz() (
	program=$(mktemp "$build/tsc-XXXXXX")
	trap 'rm -f "$program"' EXIT
	cc -o "$program" "$here/tsc.c" && "$program"
)

# The second half of the initramfs: what changes from run to run.
pack() {
	mkdir -p initrd/rig initrd/etc
	cp "$here/init.sh" initrd/init
	cp "$build/module/$version/"{filch,module/drill/jam}.ko initrd/rig/
	cp -a /etc/alternatives /etc/ld.so.cache /etc/passwd /etc/group initrd/etc/
	printf '%s\n' "$source" >initrd/rig/source
	printf '%s\n' "$build" >initrd/rig/build
	printf '%s\0' "$@" >initrd/rig/command
	(cat "$kernel/boot.cpio" && cd initrd && find . | cpio --quiet -o -H newc -R 0:0) >initrd.cpio
	rm -r initrd
}

# export_folder TAG PATH [OPTIONS]
export_folder() {
	options+=(-virtfs "local,mount_tag=$1,path=${2//,/,,},security_model=none,multidevs=remap${3-}")
}

# relay GUEST STREAM: pass on what the guest writes to it, with the guest's number if there are two.
relay() {
	mkfifo "$1.$2"
	if ((count == 1)); then cat; else sed -u "s/^/$1: /"; fi <"$1.$2"
}

# The hub hides the wire's state from the guest, so that a cut is silent. The wire is UDP on a
# loopback address made from our process id, which no other rig has.
describe() {
	local wire=127.$((1 + ($$ >> 16))).$(($$ >> 8 & 255)).$(($$ & 255))

	options=("${accel[@]}" -machine 'q35,nvdimm=on' -m "$memory,slots=2,maxmem=64G"
		-nodefaults -display none -no-reboot -kernel "$kernel/vmlinuz" -initrd initrd.cpio
		-chardev "file,id=console,path=$1.console,append=on" -serial chardev:console
		-qmp "unix:$1.qmp,server=on,wait=off" -pidfile "$1.pid" -device virtio-serial-pci
		-chardev "file,id=out,path=$1.out" -device 'virtserialport,chardev=out,nr=1'
		-chardev "file,id=err,path=$1.err" -device 'virtserialport,chardev=err,nr=2'
		-object "memory-backend-file,id=pmem,share=on,mem-path=$1.nvdimm,size=256M,align=2M"
		-device 'nvdimm,memdev=pmem'
		-netdev "socket,id=wire,localaddr=$wire:$((20000 + $1)),udp=$wire:$((20003 - $1))"
		-netdev 'hubport,id=far,hubid=0,netdev=wire' -netdev 'hubport,id=near,hubid=0'
		-device "virtio-net-pci,netdev=near,romfile=,mac=52:54:00:00:00:0$1")
	export_folder usr /usr ,readonly=on
	export_folder modules "$kernel/modules/" ,readonly=on
	export_folder source "$source" ,readonly=on
	export_folder build "$build" ,readonly=on
	export_folder shared shared
}

boots_again() {
	[ ! -e "$1.killed" ] && ((SECONDS < limit)) || return 1
	rm "$1.reset" 2>/dev/null ||
		{ [ -n "$reboots" ] && [ -s "$1.console" ] && ! grep -qE "rig-status=|$HURT" "$1.console"; }
}

# Run guest $1, for as many boots as it takes. Its exit status is left in $1.status.
guest() {
	local boot=0 left

	describe "$1"
	relay "$1" out &
	relay "$1" err >&2 &
	until [ -p "$1.out" ] && [ -p "$1.err" ]; do sleep 0.01; done
	exec 3>"$1.out" 4>"$1.err"
	while ((boot++ == 0)) || boots_again "$1"; do
		left=$((limit - SECONDS))
		# QEMU's complaints are shown, but not the shell's that it was killed.
		{
			timeout --foreground -s KILL $((left > 0 ? left : 1)) \
				qemu-system-x86_64 "${options[@]}" \
				-append "$BOOT $clock $debug VM_GUEST=$1 VM_GUESTS=$count VM_BOOT=$boot" 2>&5 || true
		} 5>&2 2>/dev/null
	done
	exec 3>&- 4>&-
	wait
	status_of "$1" >"$1.status"
}

status_of() {
	local status
	status=$(sed -n 's/.*rig-status=\([0-9]*\).*/\1/p' "$1.console" 2>/dev/null | tail -1) || true

	if grep -qE "$HURT" "$1.console"; then
		echo "vm: guest $1's kernel is hurt:" >&2
		grep -E -m 3 -B 2 -A 40 "$HURT" "$1.console" >&2
		echo $TAINTED
	elif [ -n "$status" ]; then
		echo "$status"
	elif ((SECONDS >= limit)); then
		echo "vm: guest $1 was still running after $limit s" >&2
		echo $TIMED_OUT
	else
		echo "vm: guest $1 stopped before its command ended" >&2
		echo $LOST
	fi
}

# QEMU removes its pid file when it ends by itself.
clean_up() {
	local file

	touch {1,2}.killed
	for file in [12].pid; do
		[ -e "${file%.pid}.status" ] || kill -KILL "$(cat "$file" 2>/dev/null)" 2>/dev/null || true
	done
	wait
	rm -f [12].{out,err,qmp,pid,killed} initrd.cpio
	[ -z "$temporary" ] || rm -rf "$run"
}

"$source/tools/packages.sh" install build vm >&2
kernel=$("$here/kernel.sh" "$version")
mkdir -p "$build"
build=$(realpath "$build")
"$here/kbuild.sh" "$kernel/build" "$build/module/$version" FILCH_DRILL=m >&2
if [ -n "$counting" ]; then
	accel=(-accel tcg -icount 'shift=0,sleep=off' -cpu max -smp 1)
elif kvm_works; then
	accel=(-accel kvm -cpu host -smp 2)
else
	accel=(-accel 'tcg,thread=multi' -cpu max -smp 2)
	clock=tsc_early_khz=$(tsc_khz)
fi

temporary=
[ -n "$run" ] || run=$(mktemp -d -t filch-vm-XXXXXX) temporary=yes
mkdir -p "$run/shared"
cd "$run"
rm -f [12].{out,err,qmp,pid,console,status,reset,killed}
trap clean_up EXIT
trap 'exit 130' INT TERM HUP
pack "$@"

SECONDS=0
for ((number = 1; number <= count; number++)); do
	truncate -s 256M $number.nvdimm
	guest $number &
done
wait

# A hurt kernel comes first, then the first guest that failed.
! grep -qx $TAINTED [12].status || exit $TAINTED
for ((number = 1; number <= count; number++)); do
	status=$(cat $number.status)
	((status == 0)) || exit "$status"
done

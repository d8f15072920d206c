#!/rig/busybox sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash
#
# A guest's first process: mount the host's folders, load the module, run the command, power off.
# It writes to the console, where vm.sh takes a line that starts with "rig: " for a failure.

/rig/busybox mkdir -p /rig/bin
/rig/busybox --install -s /rig/bin
PATH=/rig/bin

must() {
	"$@" && return
	echo "rig: failed: $*"
	poweroff -f
}

# share TAG FOLDER OPTIONS
share() {
	mkdir -p "$2"
	must mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"
}

mkdir -p /proc /sys /dev /tmp /run /root /var/tmp /lib
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/shm /dev/pts
mount -t devpts devpts /dev/pts
mount -t tmpfs tmpfs /dev/shm
mount -t tmpfs tmpfs /tmp
mount -t cgroup2 cgroup2 /sys/fs/cgroup
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
chmod 755 /
for driver in /rig/drivers/*; do
	must insmod "$driver"
done

source=$(cat /rig/source)
B=$(cat /rig/build)
share usr /usr ro,cache=loose
share modules /lib/modules ro,cache=loose
share source "$source" ro,cache=loose
share build "$B" ro,cache=loose
share shared /shared cache=none
ln -s usr/bin usr/sbin usr/lib64 /
# All but the host's own modules, if it has any.
ln -s /usr/lib/* /lib 2>/dev/null

hostname "guest$VM_GUEST"
printf '127.0.0.1 localhost\n10.0.0.1 guest1\n10.0.0.2 guest2\n' >/etc/hosts
echo 0 >/proc/sys/net/ipv6/conf/eth0/accept_dad
ip link set lo up
must ip address add "10.0.0.$VM_GUEST/24" dev eth0
must ip address add "fd00::$VM_GUEST/64" dev eth0
must ip link set eth0 up

must insmod /rig/filch.ko last_gasp=1
chmod 666 /dev/filch

# Pipes, since a port can be opened only once.
mkfifo /rig/out /rig/err
cat /rig/out >"$(echo /dev/vport*p1)" &
out=$!
cat /rig/err >"$(echo /dev/vport*p2)" &
err=$!

cd /tmp || exit
# shellcheck disable=SC2016 # for the inner shell
env B="$B" SOURCE="$source" HOME=/root LANG=C PATH="$B/bin:/usr/sbin:/usr/bin:/rig/bin" \
	setsid /usr/bin/bash -c 'mapfile -td "" words </rig/command; exec -- "${words[@]}"' \
	</dev/null >/rig/out 2>/rig/err
status=$?

# Unloading is what shows a leaked reference or object.
for pid in /proc/[0-9]*; do
	pid=${pid#/proc/}
	case $pid in 1 | "$out" | "$err") ;; *) kill -KILL "$pid" 2>/dev/null ;; esac
done
wait "$out" "$err"
tries=100
while [ -d /sys/module/filch ] && ! rmmod filch 2>/dev/null; do
	[ $((tries -= 1)) -gt 0 ] || must rmmod filch
	sleep 0.1
done
echo "rig-status=$status"
poweroff -f

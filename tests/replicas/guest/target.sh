#!/bin/sh
# SPDX-License-Identifier: MIT
#
# In guest 1: export a namespace, and do to it what /shared/order says.
set -eu

test -e /rig/command
root=/sys/kernel/config/nvmet
subsystem=$root/subsystems/replicas
port=$root/ports/1

modprobe brd rd_nr=4 rd_size=65536
modprobe -a nvmet-tcp dm-mod
mount -t configfs none /sys/kernel/config
dmsetup --noudevsync create exported --table '0 131072 linear /dev/ram0 0'
dmsetup mknodes
filch store init /dev/mapper/exported >/dev/null
mkdir $subsystem $subsystem/namespaces/1 $port
echo 1 >$subsystem/attr_allow_any_host
printf /dev/mapper/exported >$subsystem/namespaces/1/device_path
echo 1 >$subsystem/namespaces/1/enable
for setting in trtype=tcp adrfam=ipv4 traddr=10.0.0.1 trsvcid=4420; do
	echo "${setting#*=}" >"$port/addr_${setting%=*}"
done
ln -s $subsystem $port/subsystems/
: >/shared/exported

while sleep 0.1; do
	[ -e /shared/order ] || continue
	case $(cat /shared/order) in
	die) rm $port/subsystems/replicas ;;
	revive) ln -s $subsystem $port/subsystems/ ;;
	hang) dmsetup --noudevsync suspend --nolockfs exported ;;
	wake) dmsetup --noudevsync resume exported ;;
	esac
	rm /shared/order
done

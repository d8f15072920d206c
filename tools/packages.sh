#!/bin/sh
# SPDX-License-Identifier: MIT
#
# packages.sh check|install GROUP...
#
# Name, or install, the Debian packages that the groups need and this machine lacks. What
# counts is that the program or library is there, so other distributions pass the check too.
set -eu

# Each need is PACKAGE=PROBE.
needs() {
	case $1 in
	build)
		echo make=program:make gcc=program:cc libc6-dev=header:stdio.h \
			binutils=program:objcopy pkg-config=program:pkg-config \
			libpmemobj-dev=library:libpmemobj liburing-dev=library:liburing \
			libxxhash-dev=library:libxxhash libjansson-dev=library:jansson \
			libssl-dev=library:libssl libdw-dev=library:libdw nettle-dev=library:nettle \
			libpng-dev=library:libpng libcsv-dev=header:csv.h \
			libpmem-dev=library:libpmem libblkid-dev=library:blkid
		;;
	demo) echo jq=program:jq ;;
	bench) echo gnuplot-nox=program:gnuplot fio=program:fio libsqlite3-dev=library:sqlite3 ;;
	test)
		# A static link takes -lbz2 from libdw.pc, yet libdw-dev does not depend on libbz2-dev.
		echo g++=program:g++ clang=program:clang spin=program:spin \
			lld=program:ld.lld gdb=program:gdb valgrind=program:valgrind \
			libseccomp-dev=library:libseccomp libopenblas-dev=library:openblas \
			libbz2-dev=header:bzlib.h iproute2=program:ip openmpi-bin=program:mpirun \
			slurm-client=program:sbatch slurmctld=daemon:slurmctld slurmd=daemon:slurmd \
			munge=daemon:munged e2fsprogs=daemon:mkfs.ext4
		;;
	vm)
		echo qemu-system-x86=program:qemu-system-x86_64 busybox-static=static:busybox \
			kmod=program:kmod cpio=program:cpio xz-utils=program:xz socat=program:socat \
			iproute2=program:ip ndctl=program:ndctl gcc-12=program:gcc-12 \
			libelf-dev=library:libelf sparse=program:sparse dmsetup=daemon:dmsetup
		;;
	lint)
		echo clang-format=program:clang-format clang-tidy=program:clang-tidy \
			shellcheck=program:shellcheck libomp-dev=clang-header:omp.h
		;;
	*)
		echo "packages.sh: no group called $1" >&2
		exit 64
		;;
	esac
}

present() {
	name=${1#*:}
	case $1 in
	program:*) command -v "$name" ;;
	daemon:*) PATH=$PATH:/usr/sbin command -v "$name" ;;
	static:*) command -v "$name" && ! ldd "$(command -v "$name")" ;;
	library:*) pkg-config --exists "$name" ;;
	header:*) cc -E -include "$name" -x c /dev/null ;;
	clang-header:*) clang -E -include "$name" -x c /dev/null ;;
	esac >/dev/null 2>&1
}

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

action=$1
shift
missing=
for group; do
	list=$(needs "$group")
	for need in $list; do
		present "${need#*=}" || missing="$missing ${need%%=*}"
	done
done
[ -n "$missing" ] || exit 0

if [ "$action" = check ] || ! command -v apt-get >/dev/null; then
	echo "Some packages are missing. On Debian: sudo apt-get install$missing" >&2
	exit 1
fi
echo "Installing$missing"
as_root apt-get -qq update
# shellcheck disable=SC2086 # one word a package
as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $missing

# Debian starts what it installs. The tests run daemons of their own.
for package in $missing; do
	case $package in
	slurmctld | slurmd | munge)
		as_root systemctl --quiet disable --now "$package" 2>/dev/null ||
			as_root service "$package" stop >/dev/null 2>&1 || true
		;;
	esac
done

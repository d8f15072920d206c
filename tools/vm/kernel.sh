#!/bin/bash
# SPDX-License-Identifier: MIT
#
# kernel.sh 6.1|6.12 [checkpatch]
#
# Print the folder that holds that Debian kernel, after fetching it if the cache lacks it:
#
#   vmlinuz   modules/RELEASE/   build/ (the headers)   boot.cpio (busybox and the first drivers)
#
# or the one that holds its scripts/checkpatch.pl, which only the source package has.
# Nothing is installed. Remove a folder to get Debian's newest build.
set -euo pipefail

case ${1-} in
6.1) flavour=amd64 ;;
6.12) flavour=6.12-amd64 ;;
*)
	echo "vm: there is no kernel '${1-}'; choose 6.1 or 6.12" >&2
	exit 64
	;;
esac
PATH=$PATH:/usr/sbin:/sbin
cache=${XDG_CACHE_HOME:-$HOME/.cache}/filch
what=${2:-linux}
folder=$cache/$what-$1

# The packages that $1 depends on and whose names match $2.
depends() {
	apt-cache depends "$1" | awk -v names="$2" '$1 == "Depends:" && $2 ~ names { print $2 }'
}

# Package lists of our own are current, and take no root to update.
update_lists() {
	mkdir -p apt/lists/partial apt/cache
	export APT_CONFIG=$PWD/apt/config
	printf '%s "%s";\n' Dir::State::Lists "$PWD/apt/lists" Dir::Cache "$PWD/apt/cache" \
		APT::Sandbox::User "$(id -un)" >"$APT_CONFIG"
	apt-get -qq update
}

unpack() {
	local image headers parts

	image=$(depends "linux-image-$flavour" ^linux-image-)
	headers=$(depends "linux-headers-$flavour" ^linux-headers-)
	if [[ $image != linux-image-$1.* ]]; then
		echo "vm: apt offers no Linux $1; it takes Debian 12's main and security sources" >&2
		exit 69
	fi
	mapfile -t parts < <(depends "$headers" '^linux-(headers|kbuild)-')
	apt-get -qq download "$image" "$headers" "${parts[@]}"
	for deb in *.deb; do
		dpkg -x "$deb" root
	done
	release=${image#linux-image-}
}

arrange() {
	if [ -d root/usr/lib/modules ]; then
		mkdir -p root/lib
		cp -al root/usr/lib/modules root/lib/
	fi
	depmod -b root "$release"
	sed -i "s|/usr/src/|$folder/root/usr/src/|" "root/usr/src/linux-headers-$release/Makefile"
	ln -s "root/boot/vmlinuz-$release" vmlinuz
	ln -s root/lib/modules modules
	ln -s "root/usr/src/linux-headers-$release" build
}

# The drivers are numbered in the order that they load.
pack_boot() {
	local number=10 file

	mkdir -p boot/rig/drivers
	cp "$(command -v busybox)" boot/rig/
	modprobe -d root -S "$release" --show-depends -a \
		virtio_pci virtio_console virtio_net 9pnet_virtio 9p |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r file; do
			xz -dcf "$file" >"boot/rig/drivers/$number.ko"
			number=$((number + 1))
		done
	(cd boot && find . | cpio --quiet -o -H newc -R 0:0) >boot.cpio
	rm -r boot
}

fetch_linux() {
	unpack "$1"
	arrange
	pack_boot
}

fetch_checkpatch() {
	apt-get -qq download "linux-source-$1"
	dpkg -x ./*.deb root
	xz -dcT0 "root/usr/src/linux-source-$1.tar.xz" |
		tar -x --strip-components=1 "linux-source-$1/scripts"/{checkpatch.pl,spelling.txt,const_structs.checkpatch}
	rm -r root
}

mkdir -p "$cache"
exec 9>"$folder.lock"
flock 9
if [ ! -d "$folder" ]; then
	echo "Fetching Debian's $what $1 into $folder" >&2
	rm -rf "$folder.part"
	mkdir "$folder.part"
	(
		cd "$folder.part"
		update_lists
		"fetch_$what" "$1"
		rm -r apt ./*.deb
	) >&2
	mv "$folder.part" "$folder"
fi
echo "$folder"

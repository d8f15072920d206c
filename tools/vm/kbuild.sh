#!/bin/bash
# SPDX-License-Identifier: MIT
#
# kbuild.sh HEADERS FOLDER [MAKE-ARGUMENT...]
#
# Build FOLDER/filch.ko against a kernel's headers. Kbuild writes beside the sources, so FOLDER
# gets links to them.
set -euo pipefail

source=$(realpath "$(dirname "$0")/../..")
headers=$1
mkdir -p "$2"
folder=$(realpath "$2")
shift 2

exec 9>"$folder/lock"
flock 9
find "$folder" -type l -delete
cp -rs "$source/Kbuild" "$source/module" "$folder"
# Neither the flags nor the variables of a make above are meant for the kernel's.
env -u MAKEFLAGS -u MAKELEVEL -u CFLAGS -u CPPFLAGS -u LDFLAGS -u V \
	make -s -j"$(nproc)" -C "$headers" M="$folder" CONFIG_DEBUG_INFO_BTF_MODULES= "$@" modules

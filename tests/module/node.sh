#!/bin/sh
# SPDX-License-Identifier: MIT
#
# Run the tests of node/ in a guest, on the kernel that KERNEL names.
exec "$(dirname "$0")/../../tools/vm/vm.sh" -b "$B" "$B/tests/module/node-checks" "$@"

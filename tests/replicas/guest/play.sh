#!/bin/sh
# SPDX-License-Identifier: MIT
#
# The command of both guests: who runs which tests, at which boot.
checks=$B/tests/replicas/guest-checks
search=a_search_outlives_the_target_and_a_node

case $VM_GUEST.$VM_BOOT in
1.1)
	"$SOURCE/tests/replicas/guest/target.sh" &
	until [ -e /shared/exported ]; do sleep 0.2; done
	"$checks" -v writes_to_a_device_fail syncs_of_a_file_system_fail a_store_is_full \
		a_device_is_slow && "$checks" -v $search
	;;
2.1) "$checks" -v work_until_the_reset ;;
2.2)
	"$checks" -v resume_from_the_pool
	"$checks" -v the_target_hangs the_target_dies && "$checks" -v $search
	;;
esac

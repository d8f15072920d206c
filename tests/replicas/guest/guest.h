/* SPDX-License-Identifier: MIT */
/* What guests.c has its two guests do. Only the rig has devices to spare. */
#ifndef TESTS_REPLICAS_GUEST_H
#define TESTS_REPLICAS_GUEST_H

#include "module/actors/actor.h"
#include "replicas/watch.h"

/* Better than a folder_store(), and so the primary. */
#define BEST ",p=0.999,cost=0.5,domain=best"
#define NAMESPACE "/dev/nvme0n1"

#define shell(...) CHECK_EXIT(prog_run("sh", "-ec", xformat(__VA_ARGS__)), 0)

/* A mapped device over a new RAM disk, /dev/ram@ram. */
void map_disk(const char *name, int ram);

/* Guest 1 has the target. Either may give it an @order, and waits until that is done. */
void target_order(const char *order);
void target_connect(void);

/* Make the NVDIMM a DAX device, unless it is one, and give its path. */
const char *nvdimm(void);

#endif

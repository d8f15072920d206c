/* SPDX-License-Identifier: MIT */
/* A store's load and closeness. Nothing is written, and no file's times change. */
#ifndef STORE_MEASURE_H
#define STORE_MEASURE_H

#include "store/device.h"

/* All zeros before the first reading. */
struct load_meter {
	uint64_t accesses, at_ns;
};

/*
 * Accesses a second to the disks of @device since the last call. LOAD_UNKNOWN at the first, and
 * where the kernel does not count. It reads only /sys, so it never waits for the store.
 */
double measure_load(struct load_meter *meter, const struct device *device);

/*
 * The time of a small read from the folder or block device @path. Returns 0 or -errno. It hangs
 * if the store does, so it is for a process that serves only that store.
 */
int measure_latency(const char *path, uint64_t *ns);

struct survey {
	int missing; /* what store_path_error() said */
	int err;     /* why it cannot be used, as -errno: -ETIMEDOUT if it did not answer */
};

/*
 * Look at all of @list at once, each from a child process, and fill in an entry of each array,
 * with `holds` as HOLDS_NOTHING. It returns within @limit_ns. The second takes another fifth of a
 * second, to measure their loads.
 */
void survey_stores(const struct store_list *list, uint64_t limit_ns, struct survey *surveys,
		   struct device *devices, struct candidate *stores);
void measure_stores(const struct store_list *list, uint64_t limit_ns, struct survey *surveys,
		    struct device *devices, struct candidate *stores);

#endif

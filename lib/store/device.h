/* SPDX-License-Identifier: MIT */
/* What a path's bytes finally rest on, and so which stores fail together. It only reads. */
#ifndef STORE_DEVICE_H
#define STORE_DEVICE_H

#include "base/store_spec.h"
#include "store/placement.h"

#define DEVICE_PARTS_MAX 32

/* Plain data, to be sent through a pipe. All zeros is a device that is not known. */
struct device {
	char name[128];	    /* for people: "sda+sdb", "server 10.0.0.7", "memory" */
	bool shared;	    /* it outlasts this machine, and others can reach it */
	unsigned int count; /* a volume may span several disks */
	struct device_part {
		uint64_t id;   /* the same on all machines that reach it, and on no other */
		char disk[32]; /* its name in /sys/block, or "" */
	} parts[DEVICE_PARTS_MAX];
};

/* For a folder or a block device. Returns 0 or -errno. It waits as long as stat() does. */
int device_find(const char *path, struct device *device);

/* The same with other files in place of /sys and /proc/self/mounts. */
int device_find_in(const char *sys, const char *mounts, const char *path, struct device *device);

/*
 * Set p, cost, domain and node in @stores, for one node's @count stores. @node is that node's id,
 * or 0 outside a cluster. The domains can be compared with those that other nodes have worked out.
 */
void device_candidates(const struct store_spec *specs, const struct device *devices, size_t count,
		       uint64_t node, struct candidate *stores);

#endif

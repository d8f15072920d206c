/* SPDX-License-Identifier: MIT */
/* The stores that could hold a replica of this node's facts: its own, and some of other nodes. */
#ifndef NODE_SHELTER_H
#define NODE_SHELTER_H

#include "node/saver.h"
#include "store/measure.h"

struct shelter {
	struct candidate store;
	char *name;
	const char *path;
	uint64_t host, index; /* 0 for this node; and its place among that node's own */
	uint64_t place;	      /* a hash of its path */
	struct feed *feed;    /* or NULL */
	bool chosen;
	uint64_t down_at;
};

/* This node's own come first. */
struct shelters {
	struct shelter **all;
	size_t count, room, own;
};

extern struct shelters shelters;

/* Look at this node's stores. It waits for those that hang, for a few seconds. */
void shelters_open(void);
/* Read the disks' counters. */
void shelters_measure(void);
/* Add and remove other nodes' stores, and with @ask have them tell again. Returns whether any did.
 */
bool shelters_follow_members(bool ask);
bool shelters_has(const struct shelter *shelter);
void shelter_close(struct shelter *shelter);

/* A store of this node's, as other nodes are told of it. */
struct vacancy {
	struct candidate store;
	uint64_t place;
	char name[120];
};

#define VACANCIES_MAX 16

/* From the links' thread. Returns how many there are. */
size_t shelters_vacancies(struct vacancy vacancies[VACANCIES_MAX]);
/* How to start an agent for the vacancy at @index. Returns false if there is none. */
bool shelters_host(size_t index, struct agent_setup *setup);

#endif

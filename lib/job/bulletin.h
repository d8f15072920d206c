/* SPDX-License-Identifier: MIT */
/* JOB_BULLETIN: where the members of the folder's cluster were last known to be. Only a hint. */
#ifndef JOB_BULLETIN_H
#define JOB_BULLETIN_H

#include <jansson.h>

#include "base/address.h"

/* The oldest members, whose addresses newcomers try, and which write the file. */
#define BULLETIN_ELDERS 8
#define BULLETIN_SEEDS_MAX 32

/* How a cluster began. It is the same in all its nodes. */
struct origin {
	uint64_t start;	 /* random; 0 without a bulletin */
	uint64_t launch; /* names the scheduler's launch and the command, or is 0 */
	uint64_t rank;	 /* of the first node, in that launch */
};

struct bulletin {
	struct origin origin;
	int exit_status; /* -1 until the job has ended */
	size_t nr_seeds;
	struct address seeds[BULLETIN_SEEDS_MAX];
};

/* The file in the folder at @path. One that is missing or damaged gives an empty bulletin. */
void bulletin_read(const char *path, struct bulletin *bulletin);

/* The file's text, to be freed. */
char *bulletin_text(const struct bulletin *bulletin, const struct endpoint *members, size_t count);

/* Put @text in the folder at @top, by way of our own folder at @own. Returns 0 or -errno. */
int bulletin_write(const char *own, const char *top, const char *text);

#endif

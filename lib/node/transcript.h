/* SPDX-License-Identifier: MIT */
/*
 * In a cluster, and with --stdout, standard output is a private file from before main on. Every
 * node's gets the same bytes. The lead publishes its own, from the first byte.
 */
#ifndef NODE_TRANSCRIPT_H
#define NODE_TRANSCRIPT_H

#include "base/options.h"

/*
 * At main's first call, and then the rest of these do nothing unless there is a transcript.
 * Returns 0, or an exit status after saying why.
 */
int transcript_open(const struct options *opt);

/*
 * Begin to publish: to --stdout or else the real standard output, and to the job folder @folder,
 * which may be NULL. @first is whether the job starts with this lead, and no other came before.
 */
void transcript_lead(const char *folder, bool first);
void transcript_follow(void);

/* Flush main's streams, and return the length. */
uint64_t transcript_length(void);
void transcript_read(uint64_t at, void *text, size_t size);

/* Drop all from @length on, none of which has been published. */
void transcript_cut(uint64_t length);

/* A lead waits until all is published and durable. Returns 0, or a status after saying why. */
int transcript_finish(void);

/* In a worker: close what belongs to the driver. */
void transcript_detach(void);

#endif

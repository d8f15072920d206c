/* SPDX-License-Identifier: MIT */
/*
 * Blobs between nodes. Those in a task's arguments are fetched when a worker reads them. Those in
 * a result are fetched before it counts: so a parent never has a handle that it cannot read.
 */
#ifndef CLUSTER_FETCH_H
#define CLUSTER_FETCH_H

#include "cluster/peer.h"

enum fetched {
	FETCHING,
	FETCHED,
	UNFETCHABLE
};

/* Get all blobs of the @message that heads @from's inbox. Call until it is no longer FETCHING. */
enum fetched fetch_for(struct peer *from, const struct message *message);

/* Get one blob that came with a task. */
enum fetched fetch_argument(struct id blob);
/* The blobs in @args are to be had from @node. */
void fetch_note_origin(uint64_t node, const void *args, size_t size);

void fetch_receive(struct peer *from, const struct message *message);
/* Send @peer the next chunk that it has asked for. */
void fetch_upload(struct peer *peer);
void fetch_unlink(struct peer *peer);
uint64_t fetch_step(void);
/* Let go of the fetched blobs that nothing has needed since the last calls; or of all. */
void fetch_trim(bool all);

#endif

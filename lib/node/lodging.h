/* SPDX-License-Identifier: MIT */
/*
 * Replicas on other nodes. The host starts an agent for its guest, and the stream between feed and
 * agent passes through their link unread. So a store on another node is written like any other.
 */
#ifndef NODE_LODGING_H
#define NODE_LODGING_H

#include "base/address.h"
#include "node/shelter.h"

/* What @host last said of its stores. It is asked again if that was a while ago. */
const struct vacancy *lodging_inquire(const struct endpoint *host, size_t *count);
/* Changes when a node has answered for the first time. */
uint64_t lodging_answers(void);

/* For struct feed. */
int lodging_connect(struct feed *feed);

/* From the links' thread. The first returns false if the frame is not ours. */
bool lodging_receive(const struct endpoint *from, const void *frame, size_t size);
/* The link to @node is gone; with 0, every link. */
void lodging_unlink(uint64_t node);
/* Returns when to call again at the latest. */
uint64_t lodging_step(void);
/* Whether facts of ours are still on their way to a link. */
bool lodging_busy(void);

/* In a worker: close what belongs to the driver. */
void lodging_detach(void);

#endif

/* SPDX-License-Identifier: MIT */
/* Finding or founding the cluster that the options ask for, and this node's job folder in it. */
#ifndef NODE_VENUE_H
#define NODE_VENUE_H

#include "base/options.h"

/*
 * For a node of a cluster, in place of opening node.job: get in, and open and load the folder if
 * there is one (then node.opt.job is set). Returns 0, or an exit status after saying why.
 * Call it before registering an exit handler that ends the saver: its own must run after that.
 */
int venue_open(void);

/* The folder that all of the job's files are under here, or NULL. */
const char *venue_folder(void);

/* From either thread, about once a second and when the members change. Never waits for a disk. */
void venue_step(void);

/*
 * Give abroad_share() the inputs that are new. Call it before facts leave: after reading workers'
 * queues, and when main comes back. Cheap. venue_step() does it too.
 */
void venue_flush(void);

/* A note that another node gave to abroad_share(). Returns 0, or a status after saying why. */
int venue_note(const void *note, size_t size);

#endif

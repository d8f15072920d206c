/* SPDX-License-Identifier: MIT */
/* What the files of venue.h share. An int is 0, or an exit status after saying why. */
#ifndef NODE_VENUE_PARTS_H
#define NODE_VENUE_PARTS_H

#include "job/bulletin.h"
#include "job/folder.h"

/* venue.c: sleep, but not through a signal to stop. */
void venue_pause(uint64_t ns);

/* venue_door.c: the secret, the port, and the addresses that lead to it. */

/* Look for the secret in --secret, or else in the folder @place, which may be NULL. */
int door_find_secret(const char *place, bool *found);

/* The file that was last looked at, for a message. */
const char *door_secret_path(void);

/* Have the secret in the job folder too. */
int door_keep_secret(void);

/* Open the port, unless it is open, with a new secret if none was found. We will dial @seeds. */
int door_open(const struct address *seeds, size_t count);

/* Drop those of @seeds that lead to ourselves: a dead node may have had our port. */
void door_skip_own(struct address *seeds, size_t *count);

/* Add the addresses at which other machines can reach @member. */
void door_add_seeds(struct bulletin *bulletin, const struct address *member);

/* Say where we listen, and how to join. */
void door_announce(void);

/* venue_charter.c: what the first node tells each one that joins. */

/* Found the cluster, for the job in node.job. */
int charter_found(const struct origin *origin);

/* Once admitted: check the inputs, and fill in @origin and the key and the tasks of @guest. */
int charter_accept(struct origin *origin, struct job_guest *guest);

/* venue_room.c: the folder. Each way of getting one opens and loads it as node.job. */

/* The firmest hold on the folder at @path or its annexes. Never ask while holding one. */
enum hold room_hold(const char *path);

/* node.opt.job, which may be NULL. */
int room_as_founder(void);

/* An annex, to found a cluster from while a lock lingers on node.opt.job. */
int room_as_stand_in(bool *got);

/* Once admitted: @folder, which may be NULL, or an annex of it. Fills in @origin. */
int room_as_guest(const char *folder, struct origin *origin);

/* At the end of the process. */
void room_leave(uint64_t start);

/* venue_bulletin.c */

/* From now on keep the bulletin in the folder @top fresh, if there is one and it falls to us. */
void bulletin_begin(const struct origin *origin, const char *top);
void bulletin_step(void);

/* Wait for the last write. @exit_status is the job's, or -1 if it may go on without us. */
void bulletin_end(int exit_status);

#endif

/* SPDX-License-Identifier: MIT */
/*
 * The annexes of a job folder: one complete job folder under JOB_NODES for each node that has
 * joined on a shared file system. Only that node ever writes there.
 */
#ifndef JOB_ANNEX_H
#define JOB_ANNEX_H

#include "job/folder.h"

/*
 * Call @visit with each annex of @top, opened, and its name below @top, until that returns
 * something else than 0, which is then returned. It may remove the annex.
 */
int annexes_visit(int top, int (*visit)(int dir, const char *name, void *arg), void *arg);

/* The firmest hold on any of them. Never ask in the driver of one. */
enum hold annexes_hold(int top);

/* As folder_take(), for all of them; nothing stays taken. */
int annexes_await(int top, const char *path);

/* For the holder of @top. Returns 0, -EBUSY if a node holds the annex, or -errno. */
int annex_remove(int top, const char *name);

/* Whether this is the name of an annex in JOB_NODES. */
bool annex_is_named(const char *name);

/* The path of the annex @id of the folder at @top, to be freed. */
char *annex_path(const char *top, uint64_t id);

#endif

/* SPDX-License-Identifier: MIT */
/* What the bytes of a task's arguments and result mean, as a digest that outlives a build. */
#ifndef NODE_LAYOUT_H
#define NODE_LAYOUT_H

#include <elfutils/libdw.h>
#include <filch/hot.h>

#include "base/id.h"

/*
 * Set @digests[i] for each @tasks[i] that is not NULL, whose names must all differ. It is none
 * if the task has a struct field that the debug information does not describe.
 */
void layouts_digest(const struct filch__task *const *tasks, struct id *digests, size_t count);

/* shape.c: the digest of a type, or none if a part of it is only declared. */
struct id shape_of(Dwarf_Die *type);

#endif

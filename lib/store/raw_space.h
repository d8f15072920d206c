/* SPDX-License-Identifier: MIT */
/*
 * How a writer gets chunks, and gives them up. It names them in its deed and then reads all other
 * deeds: of two who want a chunk, at least one sees the other and withdraws. No sector has two
 * writers, so a late write can only be the seat's own.
 */
#ifndef STORE_RAW_SPACE_H
#define STORE_RAW_SPACE_H

#include "store/raw_seat.h"

/* Make the runs of @use hold @size bytes, and publish that. Returns 0, -ENOSPC or -errno. */
int space_reserve(struct tenant *tenant, enum use use, uint64_t size);

/* These change only the deed in memory. No write to the chunks concerned may be in flight. */
void space_relabel(struct tenant *tenant, enum use from, enum use to);
void space_trim(struct tenant *tenant, enum use use, uint64_t size);
void space_shed_spares(struct tenant *tenant);

#endif

/* SPDX-License-Identifier: MIT */
/* Bytes that must be kept, in memory while they are few, and then in an unnamed file. */
#ifndef BASE_SPOOL_H
#define BASE_SPOOL_H

#include "base/base.h"

#define SPOOL_BLOCK MIB

/* Keep up to SPOOL_BLOCK bytes. Returns where they are. */
uint64_t spool_put(const void *data, size_t size);
void spool_get(uint64_t where, void *data, size_t size);
void spool_clear(void);

#endif

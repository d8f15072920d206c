/* SPDX-License-Identifier: MIT */
/*
 * The memory of blobs: shared memory up to a limit, and past it an unnamed file. Only the
 * driver allocates. A place is an offset, which any process of the node can turn into an address.
 */
#ifndef POOL_HEAP_H
#define POOL_HEAP_H

#include "base/base.h"

#define HEAP_ALIGN 64
#define NOWHERE UINT64_MAX

/* Before any fork. The file is made in @folder, when it is first needed. */
int heap_open(uint64_t memory, const char *folder);

/* Returns NOWHERE, with errno set, if there is no room. */
uint64_t heap_alloc(uint64_t size);
void heap_free(uint64_t place, uint64_t size);

/* Give the system back what has been free for a while. Called about once a second. */
void heap_trim(void);

/* Two views of one place. Returns NULL if the file cannot be mapped. */
void *heap_writable(uint64_t place);
const void *heap_readable(uint64_t place);

/* Fault in memory that is about to be written. From any thread. */
void heap_populate(void *memory, size_t size);

/* The same from a thread of its own, if there is much: fresh pages can cost more than filling them.
 */
void heap_populate_beside(uint64_t place, uint64_t size);

#endif

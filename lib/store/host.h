/* SPDX-License-Identifier: MIT */
/* Where a writer runs, which decides who can tell that it is dead. */
#ifndef STORE_HOST_H
#define STORE_HOST_H

#include "base/base.h"

/* Locks mean something only between processes that agree in all three. */
struct host {
	uint64_t machine, boot;
	uint64_t inode; /* of the file that is locked */
};

/* This process's, without an inode. Allocates nothing. */
struct host host_self(void);

#endif

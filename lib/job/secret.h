/* SPDX-License-Identifier: MIT */
/* The files that hold a cluster's secret. Paths are absolute. */
#ifndef JOB_SECRET_H
#define JOB_SECRET_H

#include "net/net.h"

/*
 * Each returns 0, or an exit status after saying why. A file that is not there is no error:
 * *@found tells.
 */
int secret_read(const char *path, uint8_t secret[SECRET_SIZE], bool *found);

/* Put a random secret at @path, unless someone else is first. */
int secret_make(const char *path);

/* For the holder of the job folder @dir, called @path: have JOB_SECRET hold @secret. */
int secret_keep(int dir, const char *path, const uint8_t secret[SECRET_SIZE]);

#endif

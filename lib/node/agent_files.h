/* SPDX-License-Identifier: MIT */
/* How the agent writes the job folder's two text files. Each call returns 0 or -errno. */
#ifndef NODE_AGENT_FILES_H
#define NODE_AGENT_FILES_H

#include "store/disk.h"

/* Make the manifest that job_open() wrote durable, with its name and the folder's. */
int manifest_secure(struct disk *disk, int dir);

/* Replace the manifest, atomically and durably. */
int manifest_replace(struct disk *disk, int dir, const void *text, size_t size);

/* Replace it with a copy: after a failed sync, a second one would succeed and mean nothing. */
int manifest_renew(struct disk *disk, int dir);

/* Replace the status, atomically. */
int status_replace(struct disk *disk, int dir, const void *text, size_t size);

/* Write over the status, which a full disk still allows. A reader may see a mixture. */
int status_overwrite(struct disk *disk, int dir, const void *text, size_t size);

#endif

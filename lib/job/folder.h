/* SPDX-License-Identifier: MIT */
/*
 * A job folder as files and locks, for the driver and for the command.
 *
 * There are two locks. An flock on the folder is the exclusion; the agent shares it, so it
 * outlasts every write of a killed run. A record lock on JOB_LOCK belongs to the driver's
 * process alone, and tells others who that is without their taking anything.
 */
#ifndef JOB_FOLDER_H
#define JOB_FOLDER_H

#include <dirent.h>

#include "job/job.h"

#define JOB_LOCK "filch.lock"
#define JOB_BULLETIN "cluster.json"
/* A site for other nodes' replicas. */
#define JOB_GUESTS "replicas"
#define JOB_SECRET "cluster.secret"
#define JOB_NODES "nodes"
/* The copy of the output, and how the name of a lead's draft of it starts. */
#define JOB_STDOUT "filch.out"
#define JOB_DRAFT_PREFIX ".filch-out-"
#define JOB_SBATCH "filch.sbatch"

struct folder_survey {
	char *foreign; /* a name that is not a job's, to be freed, or NULL */
	size_t files, segments;
	uint64_t bytes; /* on the disk */
};

/* Those that return an int return 0 or -errno. A survey takes in the annexes. */
int folder_survey(int dir, struct folder_survey *survey);

/*
 * Remove the job's files, annexes and guests, apart from JOB_LOCK and JOB_SECRET, which nodes that
 * are starting may be using. A crash leaves no segment without its manifest.
 */
int folder_wipe(int dir);

/* Remove those two as well. */
int folder_empty(int dir);

/* The folder @name below @dir, or NULL and errno. */
DIR *folder_list(int dir, const char *name);

/* A whole file and a NUL, to be freed, or NULL and errno. */
char *folder_read(int dir, const char *name, size_t *size);

/* To be released, or NULL if the file cannot be read or is not JSON. */
struct json_t *folder_read_json(int dir, const char *name);

/* Replace a file in one step. Unless it is @durable, a power cut may leave it empty. */
int folder_write(int dir, const char *name, const char *text, bool durable);

/*
 * Whether a driver holds the folder; its pid is 0 if it has none here. Never ask in that
 * driver: closing JOB_LOCK would drop its lock.
 */
bool folder_driver(int dir, pid_t *pid);

enum hold {
	UNHELD,
	LINGERING, /* by an earlier launch of our own Slurm job: its machine may be dead */
	HELD
};

/* The same question. */
enum hold folder_hold(int dir);

/* Take the exclusion, waiting for a run that is dying. Returns 0, or a status after saying why. */
int folder_take(int dir, const char *path);

/* A descriptor that stays open while main runs, which may close it and reuse the number. */
struct kept_fd {
	int fd;
	dev_t dev;
	ino_t ino;
};

/* Take @fd over, and move it out of main's way. */
struct kept_fd fd_keep(int fd);
bool fd_still_kept(const struct kept_fd *kept);
void fd_release(struct kept_fd *kept);

/* Be the folder's driver until @lock is released. -EAGAIN means that another is. */
int folder_announce(int dir, struct kept_fd *lock);

/* The folder of links to this user's jobs, to be freed, or NULL if there is no home. */
char *registry_folder(void);

/* Both take a real path, and do their best in silence. */
void registry_add(const char *job);
void registry_forget(const char *job);

#endif

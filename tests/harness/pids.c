// SPDX-License-Identifier: MIT
/* What /proc says about processes. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

/* Returns whether @pid is alive, and fills @fields if so. */
static bool read_stat(pid_t pid, pid_t fields[2])
{
	char *path = xformat("/proc/%d/stat", pid);
	char *stat = test_read(path, NULL);
	/* "PID (COMM) STATE PARENT GROUP", where COMM may hold anything. */
	char *at = stat ? strrchr(stat, ')') : NULL;
	bool alive = at && !strchr("ZX", at[2]);

	if (alive) {
		fields[PID_PARENT] = (pid_t)strtol(at + 3, &at, 10);
		fields[PID_GROUP] = (pid_t)strtol(at, NULL, 10);
	}
	free(stat);
	free(path);
	return alive;
}

bool pid_alive(pid_t pid)
{
	pid_t fields[2];

	return read_stat(pid, fields);
}

struct pids pids_where(enum pid_field field, pid_t value)
{
	struct pids found = { 0 };
	DIR *proc = opendir("/proc");

	CHECK(proc);
	for (struct dirent *entry; (entry = readdir(proc));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10), fields[2];

		if (pid && read_stat(pid, fields) && fields[field] == value &&
		    found.count < ARRAY_SIZE(found.pid))
			found.pid[found.count++] = pid;
	}
	closedir(proc);
	return found;
}

/* SPDX-License-Identifier: MIT */
/* Programs put a label in their data, so that a test can find it in the job folder. */
#ifndef BLOBS_STORED_H
#define BLOBS_STORED_H

#include <glob.h>

#include "harness/jobs.h"

/* Call @visit, unless NULL, for each copy of @label in the segments. Returns their number. */
static inline unsigned int
each_stored(const char *label, void (*visit)(const char *path, off_t offset, const char *text))
{
	unsigned int count = 0;
	glob_t files;

	if (glob(JOB "/*.seg", 0, NULL, &files))
		return 0;
	for (size_t i = 0; i < files.gl_pathc; i++) {
		size_t size;
		char *bytes = test_read(files.gl_pathv[i], &size), *at = bytes;

		while (at && (at = memmem(at, size - (at - bytes), label, strlen(label)))) {
			if (visit)
				visit(files.gl_pathv[i], at - bytes, at);
			count++;
			at++;
		}
		free(bytes);
	}
	globfree(&files);
	return count;
}

static inline unsigned int stored(const char *label)
{
	return each_stored(label, NULL);
}

static inline void spoil(const char *path, off_t offset, const char *text)
{
	char byte = (char)(*text ^ 0x10);
	int fd = open(path, O_WRONLY);

	CHECK_EQ(pwrite(fd, &byte, 1, offset), 1);
	close(fd);
}

static inline void damage_stored(const char *label)
{
	CHECK(each_stored(label, spoil));
}

/* Unlike a kill, this commits all that is finished. */
static inline void stop_job(struct prog *prog)
{
	CHECK(kill(prog->pid, SIGTERM) == 0);
	CHECK_EXIT(prog, EX_TEMPFAIL);
}

#endif

// SPDX-License-Identifier: MIT
/* Printing the copy of its output that a job keeps. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/path.h"
#include "command.h"

#define FOLLOW_NS (100 * MSEC)

int print_output(const char *job, uint64_t *at)
{
	static char text[256 * KIB];
	char *path = xformat("%s/" JOB_STDOUT, job);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK), err;
	ssize_t size = -1;

	while (fd >= 0 && (size = pread(fd, text, sizeof(text), (off_t)*at)) > 0 &&
	       fwrite(text, 1, (size_t)size, stdout) == (size_t)size)
		*at += (uint64_t)size;
	err = size < 0 ? -errno : 0;
	if (fd >= 0)
		close(fd);
	free(path);
	fflush(stdout);
	return err;
}

static int conclude(const char *job, const json_t *view, int err)
{
	if (err == -ENOENT)
		return refuse(
			EX_NOINPUT,
			"%s has kept no output; a cluster keeps it, and so does a run with --stdout FILE",
			quoted(job));
	if (err) {
		errno = -err;
		return refuse(EX_IOERR, "cannot read the output of %s: %m", quoted(job));
	}
	if (view_is(view, JOB_RUNNING) || view_is(view, JOB_STOPPED))
		say("%s is %s; that is its output so far", quoted(job), view_text(view, "state"));
	return 0;
}

int command_output(int argc, char **argv)
{
	bool follow;
	int status = parse_flag(argc, argv, "follow", &follow);
	uint64_t at = 0;

	if (status != GO_ON)
		return status;
	if (argc - optind != 1)
		return refuse(EX_USAGE, "output takes one job folder; filch jobs lists them");
	while (status == GO_ON) {
		/* The state first: what a job printed before it ended is in the file by then. */
		json_t *view = job_view(argv[optind]);
		int err;

		if (!view)
			return refuse_view(argv[optind]);
		/* Opened anew each time, for a new lead puts another file in its place. */
		err = print_output(argv[optind], &at);
		if (follow && view_is(view, JOB_RUNNING) && !ferror(stdout) &&
		    (!err || err == -ENOENT || err == -ESTALE))
			usleep(FOLLOW_NS / USEC);
		else
			status = conclude(argv[optind], view, err);
		json_decref(view);
	}
	return status;
}

// SPDX-License-Identifier: MIT
/* Standard input is open before the program starts, so what counts is a sign that it was read. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio_ext.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "job/folder.h"
#include "job/inputs.h"

#define DEV_NULL makedev(1, 3)

static struct {
	atomic_bool unread; /* and still the file that the process was given */
	bool empty;
	/* For a regular file: */
	struct kept_fd copy;
	uint64_t stamp;
	off_t start;
} in;

void stdin_start(void)
{
	struct stat st;
	bool closed = fstat(STDIN_FILENO, &st);

	in.empty = closed || (S_ISCHR(st.st_mode) && st.st_rdev == DEV_NULL);
	atomic_store(&in.unread, !closed);
	if (closed || !S_ISREG(st.st_mode))
		return;
	in.stamp = content_stamp(&st);
	in.start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	in.copy = fd_keep(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

struct content stdin_content(void)
{
	struct content content = { .kind = in.empty ? CONTENT_FILE : CONTENT_STREAM };

	if (!in.stamp)
		return content;
	/* If main has closed the copy, the stamp tells whether descriptor 0 is still the file. */
	content = content_of(fd_still_kept(&in.copy) ? in.copy.fd : STDIN_FILENO, NULL);
	if (content.stamp != in.stamp)
		return (struct content){ .kind = CONTENT_UNSTEADY };
	if (in.start)
		content.digest = id_derive(content.digest, &in.start, sizeof(in.start));
	return content;
}

void stdin_read(void)
{
	struct sighting seen = { .spelt = SPELT_ABSOLUTE };
	int saved = errno;

	if (!atomic_load_explicit(&in.unread, memory_order_relaxed) ||
	    !atomic_exchange(&in.unread, false))
		return;
	inputs_pause();
	seen.content = stdin_content();
	inputs_add(STDIN_PATH, STDIN_PATH, &seen);
	inputs_resume();
	errno = saved;
}

/* stdio's own calls of read() cannot be interposed, but it gets its buffer at the first. */
void inputs_poll(void)
{
	if (atomic_load_explicit(&in.unread, memory_order_relaxed) && __fbufsize(stdin))
		stdin_read();
}

void stdin_check(void)
{
	int saved = errno;

	inputs_poll();
	if (atomic_load(&in.unread) && fd_still_kept(&in.copy) &&
	    lseek(in.copy.fd, 0, SEEK_CUR) != in.start)
		stdin_read();
	errno = saved;
}

void stdin_replaced(void)
{
	stdin_check();
	atomic_store(&in.unread, false);
}

// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "job/inputs.h"

static atomic_bool started;

/* Initial-exec, because an allocator that opens a file must not be called from here. */
static _Thread_local unsigned int pauses __attribute__((tls_model("initial-exec")));

void inputs_pause(void)
{
	pauses++;
}

void inputs_resume(void)
{
	pauses--;
}

bool watching(void)
{
	return atomic_load_explicit(&started, memory_order_acquire) && !pauses;
}

void watch_start(void)
{
	if (atomic_load(&started))
		return;
	stdin_start();
	atomic_store(&started, true);
}

/* After the options' constructor, and before those of the program. */
static void __attribute__((constructor(102))) watch_from_the_start(void)
{
	if (options_job_named() || options_cluster_named())
		watch_start();
}

/* /dev/shm is where people keep data that they want fast. */
static bool is_kernels(const char *path)
{
	return path_beneath(path, "/proc") || path_beneath(path, "/sys") ||
	       (path_beneath(path, "/dev") && !path_beneath(path, "/dev/shm"));
}

static bool is_stdin(const char *path)
{
	return !strcmp(path, STDIN_PATH) || !strcmp(path, "/dev/fd/0") ||
	       !strcmp(path, "/proc/self/fd/0");
}

static bool base_folder(char base[PATH_MAX], int dir)
{
	char link[32];
	ssize_t size;

	if (dir == AT_FDCWD)
		return getcwd(base, PATH_MAX);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", dir);
	size = readlink(link, base, PATH_MAX - 1);
	base[size < 0 ? 0 : size] = '\0';
	return *base == '/';
}

/* Returns how @name was spelt, or 0 if no path leads to it; @path is then good for messages. */
static unsigned int locate(char path[PATH_MAX], int dir, const char *name)
{
	char base[PATH_MAX];

	if (*name == '/')
		return path_join(path, "/", name) ? SPELT_ABSOLUTE : 0;
	if (!base_folder(base, dir)) {
		path_join(path, path_start(), name);
		return 0;
	}
	if (!path_join(path, base, name))
		return 0;
	/* After a chdir() nobody knows whether the new folder hangs on the old one. */
	return strcmp(base, path_start()) ? SPELT_ABSOLUTE : SPELT_RELATIVE;
}

/* @fd, or -1 if the program has not opened the file, is for reading its content. */
static void report(const char *path, struct sighting *seen, int fd)
{
	char real[PATH_MAX];

	if (inputs_known(path, seen))
		return;
	path_real(real, path);
	/* The pipe of a shell's <(...) has its name in /proc. */
	if (is_kernels(real) && seen->content.kind != CONTENT_STREAM)
		return;
	if (!seen->spelt)
		seen->content = (struct content){ .kind = CONTENT_UNREADABLE };
	else if (seen->use == USE_READ && seen->content.kind == CONTENT_FILE)
		seen->content = fd < 0 ? content_at(path, NULL) : content_of(fd, NULL);
	inputs_add(path, real, seen);
}

static bool is_write(int flags, const struct stat *st)
{
	return (flags & O_ACCMODE) == O_WRONLY || (flags & O_TRUNC) ||
	       ((flags & O_CREAT) && !st->st_size);
}

static void see_open(int dir, const char *name, int flags, int fd, uint64_t before)
{
	struct sighting seen = { .when = NEVER, .content.kind = CONTENT_ABSENT };
	char path[PATH_MAX];
	struct stat st;

	seen.spelt = locate(path, dir, name);
	if (fd < 0) {
		if (seen.spelt)
			report(path, &seen, -1);
		return;
	}
	if (is_stdin(path)) {
		stdin_read();
		return;
	}
	if (fstat(fd, &st) || !(S_ISREG(st.st_mode) || S_ISFIFO(st.st_mode)))
		return;
	seen.use = is_write(flags, &st) ? USE_WRITE : USE_READ;
	seen.when = seen.use == USE_WRITE ? before : now_ns();
	seen.content.kind = S_ISREG(st.st_mode) ? CONTENT_FILE : CONTENT_STREAM;
	seen.content.stamp = S_ISREG(st.st_mode) ? content_stamp(&st) : 0;
	report(path, &seen, fd);
}

void watch_open(int dir, const char *name, int flags, int fd, uint64_t before)
{
	int saved = errno;

	/* O_TMPFILE has O_DIRECTORY in it. */
	if (flags & (O_PATH | O_DIRECTORY))
		return;
	/* That a file is not there can shape a result as much as what is in it. */
	if (fd < 0 && (saved != ENOENT || (flags & (O_WRONLY | O_CREAT | O_TRUNC)) || !*name))
		return;
	inputs_pause();
	if (fd == STDIN_FILENO)
		stdin_replaced();
	see_open(dir, name, flags, fd, before);
	inputs_resume();
	errno = saved;
}

static void see_write(int dir, const char *name, enum use use, uint64_t before)
{
	struct sighting seen = { .use = use, .when = before };
	char path[PATH_MAX];

	seen.spelt = locate(path, dir, name);
	report(path, &seen, -1);
}

void watch_temporary(const char *name, uint64_t before)
{
	int saved = errno;

	inputs_pause();
	see_write(AT_FDCWD, name, USE_TEMPORARY, before);
	inputs_resume();
	errno = saved;
}

void watch_rename(int from_dir, const char *from, int to_dir, const char *to, uint64_t before)
{
	char path[PATH_MAX];
	int saved = errno;

	inputs_pause();
	if (locate(path, from_dir, from) && inputs_is_output(path))
		see_write(to_dir, to, USE_WRITE, before);
	inputs_resume();
	errno = saved;
}

void watch_path(const char *path, unsigned int spelt, uint64_t when)
{
	struct sighting seen = { .spelt = spelt, .when = when };
	struct stat st;

	if (stat(path, &st) || !S_ISREG(st.st_mode) || is_stdin(path))
		return;
	seen.content.stamp = content_stamp(&st);
	report(path, &seen, -1);
}

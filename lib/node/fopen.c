// SPDX-License-Identifier: MIT
/*
 * Files that appear whole or not at all. The stream writes a draft that has no name, so the
 * kernel removes it whatever happens to us, and fclose() gives it one.
 */
#include <errno.h>
#include <fcntl.h>
#include <filch/long.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/path.h"
#include "job/inputs.h"
#include "node/node.h"
#include "node/saver.h"
#include "sched/sched.h"

#define LINKS_MAX 40
#define CHUNK (64 * KIB)
#define CHILD_STACK (64 * KIB)
#define ACL "system.posix_acl_access"

struct draft {
	int fd, folder;
	int err;       /* of the first write that failed */
	bool linkable; /* made by O_TMPFILE */
	bool of_main;
	pid_t owner;
	char name[NAME_MAX + 1];
	char spare[32];		    /* its name on the way to @name */
	char handle[32];	    /* its name in /proc */
	char target[NAME_MAX + 32]; /* @folder and @name, through /proc */
	char asked[PATH_MAX];	    /* the caller's path, made absolute */
};

static int status_of(long result)
{
	return result < 0 ? -errno : 0;
}

/* Move to the folder in @path, which is cut to that, and take the rest as the name. */
static int enter(struct draft *draft, char *path)
{
	char *name = basename(path);
	int from = draft->folder, err;

	if (snprintf(draft->name, sizeof(draft->name), "%s", name) > NAME_MAX)
		return -ENAMETOOLONG;
	*name = '\0';
	draft->folder = openat(from, *path ? path : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	err = status_of(draft->folder);
	if (from >= 0)
		close(from);
	return !err && !*draft->name ? -EISDIR : err;
}

/* Its links lead to open files, such as standard output, and not to names. */
static bool is_proc(int folder)
{
	struct statfs fs;

	return !fstatfs(folder, &fs) && fs.f_type == PROC_SUPER_MAGIC;
}

/* Find where fopen() would write. Unlike realpath(), it follows a link to a file yet to be made. */
static int locate(struct draft *draft, const char *given)
{
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s", given) >= PATH_MAX)
		return -ENAMETOOLONG;
	for (int links = 0; links <= LINKS_MAX; links++) {
		int err = *path ? enter(draft, path) : -ENOENT;
		ssize_t size;

		if (err || is_proc(draft->folder))
			return err;
		size = readlinkat(draft->folder, draft->name, path, sizeof(path) - 1);
		if (size < 0)
			return errno == EINVAL || errno == ENOENT ? 0 : -errno;
		path[size] = '\0';
	}
	return -ELOOP;
}

/* A device or a pipe must not be replaced. */
static bool is_special(const struct draft *draft)
{
	struct stat st;

	return is_proc(draft->folder) ||
	       (!fstatat(draft->folder, draft->name, &st, 0) && !S_ISREG(st.st_mode));
}

static int create_spare(const struct draft *draft)
{
	return openat(draft->folder, draft->spare, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static int create(struct draft *draft)
{
	/* The folder may allow us to replace a file that we may not write. */
	if (faccessat(draft->folder, draft->name, W_OK, AT_EACCESS) && errno != ENOENT)
		return -errno;
	snprintf(draft->spare, sizeof(draft->spare), ".filch-%016" PRIx64, random_u64());
	snprintf(draft->target, sizeof(draft->target), "/proc/self/fd/%d/%s", draft->folder,
		 draft->name);
	draft->fd = openat(draft->folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
	draft->linkable = draft->fd >= 0;
	if (draft->linkable || (errno != EOPNOTSUPP && errno != EISDIR))
		return status_of(draft->fd);
	draft->fd = create_spare(draft);
	return status_of(draft->fd < 0 ? -1 : unlinkat(draft->folder, draft->spare, 0));
}

static bool same_bytes(int one, int other, off_t size)
{
	char *bytes = xalloc(2 * CHUNK);
	off_t at = 0;

	for (ssize_t got; at < size; at += got) {
		got = pread(one, bytes, CHUNK, at);
		if (got <= 0 || pread(other, bytes + CHUNK, got, at) != got ||
		    memcmp(bytes, bytes + CHUNK, got) != 0)
			break;
	}
	free(bytes);
	return at == size;
}

/* Whoever wrote the same bytes before may have died before they were durable. */
static bool is_there(const struct draft *draft)
{
	int old = openat(draft->folder, draft->name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat was, is;
	bool same;

	if (old < 0)
		return false;
	same = !fstat(old, &was) && !fstat(draft->fd, &is) && was.st_size == is.st_size &&
	       same_bytes(old, draft->fd, is.st_size) && !fsync(old);
	close(old);
	return same;
}

static void inherit_acl(int fd, const char *path)
{
	char *acl = xalloc(XATTR_SIZE_MAX);
	ssize_t size = getxattr(path, ACL, acl, XATTR_SIZE_MAX);

	if (size > 0)
		fsetxattr(fd, ACL, acl, size, 0);
	else
		fremovexattr(fd, ACL);
	free(acl);
}

/* Only root may give a file away, and some file systems have no modes. */
static int inherit(int fd, const char *path)
{
	struct stat old;

	if (stat(path, &old))
		return errno == ENOENT ? 0 : -errno;
	if (fchown(fd, old.st_uid, old.st_gid))
		old.st_mode &= fchown(fd, -1, old.st_gid) ? ~(S_ISUID | S_ISGID) : ~S_ISUID;
	inherit_acl(fd, path);
	return fchmod(fd, old.st_mode & ALLPERMS) && errno != EOPNOTSUPP ? -errno : 0;
}

static int link_as(const struct draft *draft, const char *name)
{
	return status_of(linkat(AT_FDCWD, draft->handle, draft->folder, name, AT_SYMLINK_FOLLOW));
}

/* Put the spare in the file's place, unless making it met @err. Either way it is gone. */
static int swap_in(const struct draft *draft, int err)
{
	if (!err)
		err = status_of(renameat(draft->folder, draft->spare, draft->folder, draft->name));
	if (err)
		unlinkat(draft->folder, draft->spare, 0);
	return err;
}

static int relink(const struct draft *draft)
{
	return swap_in(draft, link_as(draft, draft->spare));
}

static int relink_apart(void *draft)
{
	setsid();
	return -relink(draft);
}

/*
 * No one call links a file over another, and a kill between the two would leave the spare name.
 * So a child makes them, outside our process group. It runs no handler and raises no SIGCHLD.
 */
static int replace(struct draft *draft)
{
	char *stack = xalloc(CHILD_STACK);
	sigset_t all, mask;
	int status = 0;
	pid_t child;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);
	child = clone(relink_apart, stack + CHILD_STACK, CLONE_VM | CLONE_VFORK, draft);
	if (child < 0)
		status = relink(draft);
	else if (waitpid(child, &status, __WCLONE) == child && WIFEXITED(status))
		status = -WEXITSTATUS(status);
	else
		status = swap_in(draft, -EINTR);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	free(stack);
	return status;
}

static int place_link(struct draft *draft)
{
	int err = inherit(draft->fd, draft->target);

	if (!err)
		err = status_of(fsync(draft->fd));
	if (err)
		return err;
	snprintf(draft->handle, sizeof(draft->handle), "/proc/self/fd/%d", draft->fd);
	err = link_as(draft, draft->name);
	if (err != -EEXIST)
		return err;
	/* The same task may be running twice, and the other have finished during the sync. */
	return is_there(draft) ? 0 : replace(draft);
}

/* Without O_TMPFILE, a file that has lost its name cannot get another. */
static int place_copy(const struct draft *draft)
{
	int copy = create_spare(draft), err;
	ssize_t sent = 1;
	off_t at = 0;

	if (copy < 0)
		return -errno;
	for (err = inherit(copy, draft->target); !err && sent; err = status_of(sent))
		sent = sendfile(copy, draft->fd, &at, GIB);
	if (!err)
		err = status_of(fsync(copy));
	close(copy);
	return swap_in(draft, err);
}

/* A folder that we may write but not read can only be synced with its whole file system. */
static int sync_folder(const struct draft *draft)
{
	int fd = openat(draft->folder, ".", O_RDONLY | O_CLOEXEC), err;

	if (fd < 0)
		return status_of(syncfs(draft->fd));
	err = fsync(fd) && errno != EINVAL ? -errno : 0;
	close(fd);
	return err;
}

/* Tell the job of its output. What was read before @when is an input all the same. */
static void declare(const struct draft *draft, uint64_t when)
{
	char real[PATH_MAX];

	inputs_pause();
	path_real(real, draft->target);
	inputs_add(draft->asked, real, &(struct sighting){ .use = USE_WRITE, .when = when });
	inputs_resume();
}

static int publish(struct draft *draft)
{
	int err = 0;

	if (watching())
		declare(draft, now_ns());
	inputs_pause();
	if (!is_there(draft))
		err = draft->linkable ? place_link(draft) : place_copy(draft);
	if (!err)
		err = sync_folder(draft);
	inputs_resume();
	return err;
}

/* A fork has a copy of the stream, which must not reach the draft that both share. */
static int check_owner(const struct draft *draft)
{
	if (draft->owner == getpid())
		return 0;
	if (draft->of_main && in_worker())
		fatal("it used the stream for %s that main got from filch_fopen; open it in the "
		      "task, or return the data to main",
		      quoted(path_short(draft->asked)));
	return -EBADF;
}

static ssize_t draft_write(void *cookie, const char *data, size_t size)
{
	struct draft *draft = cookie;

	if (!draft->err)
		draft->err = check_owner(draft);
	for (size_t done = 0; !draft->err && done < size;) {
		ssize_t wrote = write(draft->fd, data + done, size - done);

		if (wrote >= 0)
			done += wrote;
		else if (errno != EINTR)
			draft->err = -errno;
	}
	if (!draft->err)
		return (ssize_t)size;
	errno = -draft->err;
	return 0;
}

static int draft_seek(void *cookie, off64_t *offset, int whence)
{
	const struct draft *draft = cookie;

	if (check_owner(draft)) {
		errno = EBADF;
		return -1;
	}
	*offset = lseek(draft->fd, *offset, whence);
	return *offset < 0 ? -1 : 0;
}

/* Leaves @err in errno. */
static void draft_free(struct draft *draft, int err)
{
	if (draft->fd >= 0)
		close(draft->fd);
	if (draft->folder >= 0)
		close(draft->folder);
	free(draft);
	errno = -err;
}

static int draft_close(void *cookie)
{
	struct draft *draft = cookie;
	int err = draft->err ? draft->err : check_owner(draft);

	if (!err)
		err = publish(draft);
	draft_free(draft, err);
	return err ? EOF : 0;
}

/* A file that an argument names is an input until the job folder says otherwise: start on that. */
static void declare_early(const struct draft *draft)
{
	bool named;

	inputs_lock();
	named = inputs_find(draft->asked);
	inputs_unlock();
	if (!named)
		return;
	declare(draft, NEVER - 1);
	/* No driver's loop runs beside main to pass it on. */
	if (node.driver != getpid())
		return;
	if (!life_enter() && node.saving)
		saver_flush(SEC);
	main_leave();
}

static FILE *stream_of(struct draft *draft, const char *path)
{
	static const cookie_io_functions_t calls = { NULL, draft_write, draft_seek, draft_close };
	FILE *stream = fopencookie(draft, "w", calls);
	char base[PATH_MAX];

	if (!stream) {
		draft_free(draft, -ENOMEM);
		return NULL;
	}
	path_join(draft->asked, getcwd(base, sizeof(base)) ? base : path_start(), path);
	if (watching())
		declare_early(draft);
	return stream;
}

EXPORT FILE *filch_fopen(const char *path, const char *mode)
{
	struct draft *draft;
	bool special;
	int err;

	if (!path || !mode || (strcmp(mode, "w") != 0 && strcmp(mode, "wb") != 0)) {
		errno = EINVAL;
		return NULL;
	}
	if (in_worker())
		worker_effect();
	draft = xalloc(sizeof(*draft));
	draft->fd = -1;
	draft->folder = AT_FDCWD;
	draft->owner = getpid();
	draft->of_main = !in_worker();
	inputs_pause();
	err = locate(draft, path);
	special = !err && is_special(draft);
	if (!err && !special)
		err = create(draft);
	inputs_resume();
	if (!err && !special)
		return stream_of(draft, path);
	draft_free(draft, err);
	/* To append, since /dev/stdout may lead to a file with text in it. */
	return special ? fopen(path, "ae") : NULL;
}

// SPDX-License-Identifier: MIT
/* The driver's side of the transcript: the private file, and orders to the publisher. */
#include "node/transcript.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "job/folder.h"
#include "job/inputs.h"
#include "node/node.h"
#include "node/transcript_publisher.h"

static struct {
	struct publisher_orders *orders; /* NULL without a transcript */
	struct kept_fd file, stream;
	pid_t publisher;
	bool reported; /* transcript_finish() has failed; a publisher may still be at work */
} own;

static const char *scratch_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/var/tmp";
}

static int open_private(void)
{
	int fd = open(scratch_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	if (fd < 0) {
		char *name = xformat("%s/filch-XXXXXX", scratch_folder());

		fd = mkostemp(name, O_CLOEXEC);
		if (fd >= 0)
			unlink(name);
		free(name);
	}
	return fd < 0 ? memfd_create("filch-transcript", MFD_CLOEXEC) : fd;
}

static void keep_stream(int fd)
{
	struct kept_fd copy = fd_keep(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));

	fd_release(&own.stream);
	own.stream = copy;
}

static int start_publisher(void)
{
	own.orders->shown_fd = fd_still_kept(&own.stream) ? own.stream.fd : -1;
	own.publisher = publisher_spawn(own.orders, own.file.fd);
	if (own.publisher > 0)
		return 0;
	return refuse(EX_OSERR, "cannot start the process that writes the output: %s",
		      strerror(-own.publisher));
}

static void end_publisher(void)
{
	if (own.publisher <= 0)
		return;
	kill(own.publisher, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(own.publisher, NULL, __WALL));
	own.publisher = 0;
}

static int revive_publisher(void)
{
	if (own.publisher > 0 && !waitpid(own.publisher, NULL, WNOHANG | __WALL))
		return 0;
	own.publisher = 0;
	if (fd_still_kept(&own.file))
		return start_publisher();
	return refuse(EX_IOERR, "the output is lost: main must leave descriptor %d open",
		      own.file.fd);
}

/* What stdout's buffer holds by now goes to the transcript too. */
static int divert(void)
{
	struct publisher_orders *orders = mmap(NULL, sizeof(*orders), PROT_READ | PROT_WRITE,
					       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	char real[PATH_MAX];

	if (realpath("/proc/self/fd/1", real))
		inputs_add(real, real, &(struct sighting){ .use = USE_TEMPORARY });
	if (isatty(STDOUT_FILENO))
		setvbuf(stdout, NULL, _IOLBF, 0);
	keep_stream(STDOUT_FILENO);
	own.file = fd_keep(open_private());
	if (orders == MAP_FAILED || fcntl(own.file.fd, F_SETFL, O_APPEND) ||
	    dup2(own.file.fd, STDOUT_FILENO) < 0)
		return refuse(EX_IOERR, "cannot keep the output in %s: %m; set TMPDIR to another",
			      quoted(scratch_folder()));
	orders->driver = getpid();
	own.orders = orders;
	return 0;
}

static bool is_open_as(const struct stat *file, int fd)
{
	struct stat st;

	return !fstat(fd, &st) && st.st_dev == file->st_dev && st.st_ino == file->st_ino;
}

/* The descriptor that @path stands for, or -1. Others may write there, so it is not replaced. */
static int descriptor_for(const char *path)
{
	const char *number = path_beneath(path, "/dev/fd");
	struct stat st;

	if (stat(path, &st))
		return -1;
	if (is_open_as(&st, own.file.fd) || is_open_as(&st, own.stream.fd))
		return own.stream.fd;
	if (is_open_as(&st, STDERR_FILENO))
		return STDERR_FILENO;
	if (!number)
		number = path_beneath(path, "/proc/self/fd");
	return number ? (int)strtol(number, NULL, 10) : -1;
}

/* With no publisher running. */
static int aim_at(const char *path)
{
	struct sink_target *shown = &own.orders->shown;
	int fd = path ? descriptor_for(path) : own.stream.fd;
	int err = path && fd < 0 ? sink_aim(shown, path, 0666) : 0;

	if (!path || fd >= 0 || err)
		*shown = (struct sink_target){ 0 };
	if (fd >= 0)
		keep_stream(fd);
	return err;
}

/*
 * Whether a program that never calls filch is to print to @file. That of a cluster may hold what
 * other nodes have computed, and /dev/null with a job stands for a copy that it will not have.
 */
static bool is_only_outlet(const char *file)
{
	return !options_cluster_named() && !(options_job_named() && !strcmp(file, "/dev/null"));
}

/* Until main calls filch nobody leads, yet a program that ends by then must be heard. */
static void __attribute__((constructor(103))) transcript_begin(void)
{
	const char *named = options_stdout_named();
	char *path;
	int status;

	if (!named && !options_cluster_named())
		return;
	inputs_pause();
	status = divert();
	if (status)
		_exit(status);
	path = named && is_only_outlet(named) ? path_absolute(named) : NULL;
	if (path)
		aim_at(path);
	free(path);
	own.orders->first = true;
	own.orders->unclaimed = true;
	status = start_publisher();
	if (status)
		_exit(status);
	inputs_resume();
}

static int aim_at_file(const struct options *opt)
{
	const char *shown = own.orders->shown.path;
	int err = aim_at(opt->stdout_file);
	char job[PATH_MAX];

	if (err)
		return refuse(
			EX_IOERR,
			"cannot write the output to %s: %s; --stdout needs a file and a folder that may be written",
			quoted(path_short(opt->stdout_file)), strerror(-err));
	if (!own.orders->shown.is_file)
		return 0;
	inputs_excuse(opt->stdout_file);
	inputs_excuse(shown);
	if (!opt->job)
		return 0;
	path_real(job, opt->job);
	if (!path_beneath(shown, job))
		return 0;
	return refuse(EX_USAGE, "--stdout %s is in the job folder; name a file outside it",
		      quoted(path_short(opt->stdout_file)));
}

static void name_copy(const char *folder)
{
	struct sink_target *kept = &own.orders->kept;
	char absolute[PATH_MAX];

	kept->mode = 0600;
	kept->is_file = folder && path_join(absolute, path_start(), folder) &&
			path_join(kept->path, absolute, JOB_STDOUT);
	sink_name(kept, kept->path);
}

int transcript_open(const struct options *opt)
{
	bool wanted = (opt->cluster || opt->stdout_file) && !opt->replay;
	int status = wanted && !own.orders ? divert() : 0;

	if (!own.orders)
		return status;
	/* Main may have changed the options. A new publisher gets the right descriptor. */
	end_publisher();
	own.orders->first = false;
	own.orders->unclaimed = false;
	status = wanted ? aim_at_file(opt) : aim_at(NULL);
	if (status)
		return status;
	name_copy(opt->job);
	if (own.orders->kept.is_file)
		stat(own.orders->kept.path, &own.orders->kept.found);
	if (!wanted)
		transcript_lead(NULL, true);
	return start_publisher();
}

void transcript_lead(const char *folder, bool first)
{
	if (!own.orders)
		return;
	name_copy(folder);
	own.orders->first = first;
	own.orders->term = (own.orders->term + 1) | 1;
	publisher_ring(own.orders);
}

void transcript_follow(void)
{
	if (!own.orders || !(own.orders->term % 2))
		return;
	own.orders->term++;
	publisher_ring(own.orders);
}

static void __attribute__((noreturn)) lose(void)
{
	_exit(refuse(EX_IOERR, "cannot use the output that is kept in %s: %m",
		     quoted(scratch_folder())));
}

uint64_t transcript_length(void)
{
	struct stat st;

	if (!own.orders)
		return 0;
	fork_flush();
	if (own.publisher > 0)
		revive_publisher();
	if (fstat(own.file.fd, &st))
		lose();
	return (uint64_t)st.st_size;
}

void transcript_read(uint64_t at, void *text, size_t size)
{
	for (size_t done = 0; own.orders && done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(own.file.fd, (char *)text + done, size - done, (off_t)(at + done)));

		if (!got)
			errno = ENODATA;
		if (got <= 0)
			lose();
		done += (size_t)got;
	}
}

void transcript_cut(uint64_t length)
{
	if (transcript_length() > length && ftruncate(own.file.fd, (off_t)length))
		lose();
}

static int settle(bool whole)
{
	struct publisher_orders *orders = own.orders;
	uint64_t deadline = UINT64_MAX;

	orders->whole = whole;
	orders->asked++;
	publisher_ring(orders);
	for (;;) {
		uint32_t heard = orders->bell;
		int status;

		if (orders->settled == orders->asked)
			return orders->status;
		if (stop_draining() && deadline == UINT64_MAX)
			deadline = now_ns() + stop_time_left();
		status = now_ns() > deadline ? EX_TEMPFAIL : revive_publisher();
		if (status)
			return status;
		publisher_listen(orders, heard, 50 * MSEC);
	}
}

int transcript_finish(void)
{
	struct stat st;
	int status = 0;

	if (!own.orders || own.reported || !(own.orders->term % 2))
		return 0;
	fork_flush();
	/* Main's printf() may have failed unseen, and left a gap. */
	if (ferror(stdout) && !fstat(STDOUT_FILENO, &st) && is_open_as(&st, own.file.fd))
		status = refuse(
			EX_IOERR,
			"some output could not be kept in %s; make room there, or set TMPDIR",
			quoted(scratch_folder()));
	status = settle(!status && !node.failure && !node.closed) ?: status;
	own.reported = status;
	return status;
}

static void at_last(int exit_status, void *unused)
{
	int status;

	(void)unused;
	if (own.orders->unclaimed)
		transcript_lead(NULL, !node.driver);
	status = transcript_finish();
	/* A former lead may have drafts left to remove. */
	if (!own.reported && own.orders->term && !(own.orders->term % 2))
		settle(false);
	if (!own.reported)
		end_publisher();
	if (status && !exit_status)
		_exit(status);
}

/* A handler that is added now runs after all others and all destructors, which may print. */
static void __attribute__((destructor)) transcript_end(void)
{
	if (own.orders && own.orders->driver == getpid())
		on_exit(at_last, NULL);
}

void transcript_detach(void)
{
	if (!own.orders)
		return;
	fd_release(&own.file);
	fd_release(&own.stream);
	munmap(own.orders, sizeof(*own.orders));
	own.orders = NULL;
}

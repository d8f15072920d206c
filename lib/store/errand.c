// SPDX-License-Identifier: MIT
#include "store/errand.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/site.h"

#define REPORTS_FD 3
#define PREFIX "filch: "
/* For a child that was killed to die, unless the kernel holds it. */
#define REAP_NS (100 * MSEC)

struct report {
	int64_t kind;
	uint64_t size;
};

/* One that is left behind must hold no lock of ours, nor the pipe that the caller prints to. */
static void cut_loose(int to)
{
	int moved = fcntl(to, F_DUPFD, REPORTS_FD), words = memfd_create("filch-errand", 0);

	for (int fd = 0; fd < REPORTS_FD; fd++)
		if (dup2(words, fd) < 0)
			close(fd);
	dup2(moved, REPORTS_FD);
	closefrom(REPORTS_FD + 1);
	/* A signal to the whole group is the parent's to act on, and its handlers are not ours. */
	for (int sig = 1; sig < NSIG; sig++)
		signal(sig, SIG_IGN);
	prctl(PR_SET_NAME, "filch-errand");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void errand_start(struct errand *errand, uint64_t limit_ns, void (*run)(const void *arg),
		  const void *arg)
{
	pid_t parent = getpid();
	int ends[2];

	*errand = (struct errand){ .from = -1, .limit_ns = limit_ns };
	if (pipe2(ends, O_CLOEXEC)) {
		errand->err = -errno;
		return;
	}
	fcntl(ends[0], F_SETPIPE_SZ, (int)MIB);
	errand->pid = fork();
	if (!errand->pid) {
		cut_loose(ends[1]);
		if (getppid() == parent)
			run(arg);
		_exit(0);
	}
	errand->err = errand->pid < 0 ? -errno : 0;
	errand->from = ends[0];
	errand->heard_at = now_ns();
	close(ends[1]);
}

/* The silence is counted in short waits, so that our being stopped is not held against it. */
static int await(struct errand *errand)
{
	struct pollfd ready = { .fd = errand->from, .events = POLLIN };
	uint64_t silence = MIN(now_ns() - errand->heard_at, errand->limit_ns - 100 * MSEC);

	for (; silence < errand->limit_ns; silence += 50 * MSEC)
		if (TEMP_FAILURE_RETRY(poll(&ready, 1, 50)) > 0)
			return 0;
	return -ETIMEDOUT;
}

static int receive(struct errand *errand, void *to, size_t size)
{
	for (size_t at = 0; at < size;) {
		int err = await(errand);
		ssize_t got = err ? 0 : read(errand->from, (char *)to + at, size - at);

		if (got <= 0)
			return err ?: -EPIPE;
		at += (size_t)got;
		errand->heard_at = now_ns();
	}
	return 0;
}

int errand_next(struct errand *errand)
{
	struct report report = { 0 };

	errand->err = errand->err ?: receive(errand, &report, sizeof(report));
	if (errand->err)
		return errand->err;
	if (report.size >= errand->room) {
		errand->room = report.size + 1;
		errand->body = xrealloc(errand->body, errand->room);
	}
	errand->size = report.size;
	((char *)errand->body)[report.size] = '\0';
	errand->err = receive(errand, errand->body, report.size);
	return errand->err ?: (int)report.kind;
}

void errand_end(struct errand *errand)
{
	uint64_t end = now_ns() + REAP_NS;

	if (errand->pid > 0 && errand->err == -ETIMEDOUT) {
		kill(errand->pid, SIGKILL);
		while (!waitpid(errand->pid, NULL, WNOHANG) && now_ns() < end)
			usleep(1000);
	} else if (errand->pid > 0) {
		TEMP_FAILURE_RETRY(waitpid(errand->pid, NULL, 0));
	}
	if (errand->from >= 0)
		close(errand->from);
	free(errand->body);
}

const char *errand_strerror(int err)
{
	if (err == -ETIMEDOUT)
		return "It does not answer";
	return err == -EPIPE ? "The process that was using it has died" : site_strerror(err);
}

static void send_all(const void *data, size_t size)
{
	for (size_t at = 0; at < size;) {
		ssize_t sent = write(REPORTS_FD, (const char *)data + at, size - at);

		if (sent < 0 && errno != EINTR)
			_exit(EX_IOERR);
		at += sent < 0 ? 0 : (size_t)sent;
	}
}

void errand_report(int kind, const void *body, size_t size)
{
	send_all(&(struct report){ kind, size }, sizeof(struct report));
	send_all(body, size);
}

const char *errand_last_words(void)
{
	static char tail[8 * KIB];
	off_t end = lseek(STDERR_FILENO, 0, SEEK_CUR);
	ssize_t size = pread(STDERR_FILENO, tail, sizeof(tail), MAX(end - (off_t)sizeof(tail), 0));
	const char *line;

	tail[size > 0 ? size - 1 : 0] = '\0';
	line = strrchr(tail, '\n');
	line = line ? line + 1 : tail;
	return strncmp(line, PREFIX, strlen(PREFIX)) ? line : line + strlen(PREFIX);
}

// SPDX-License-Identifier: MIT
/* The agent as a process: cut loose from what the user set up, and bound to the driver's life. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "node/agent.h"
#include "node/kernel.h"
#include "pool/pool.h"

/* How long the last commit may take, once the driver is gone. */
#define GRACE (700 * MSEC)

/* Room for a burst of facts while the agent waits for the disk. The kernel may grant less. */
#define SOCKET_BUFFER MIB

struct lifeline {
	pid_t driver;
	int pidfd; /* the driver's, or -1 where the kernel has none */
	int socket;
};

/* Signals that reach a whole process group are the driver's to act on. */
static bool is_ignored(int sig)
{
	return sig == SIGINT || sig == SIGTERM || sig == SIGHUP || sig == SIGQUIT ||
	       sig == SIGUSR1 || sig == SIGUSR2 || sig == SIGPIPE || sig == SIGXFSZ;
}

static void reset_signals(void)
{
	sigset_t none;

	for (int sig = 1; sig < NSIG; sig++) {
		struct sigaction action = { .sa_handler = is_ignored(sig) ? SIG_IGN : SIG_DFL };

		sigaction(sig, &action, NULL);
	}
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static void close_others(const int *keep, size_t count)
{
	int last = 0;

	for (size_t i = 0; i < count; i++)
		if (keep[i] > last)
			last = keep[i];
	if (close_range((unsigned int)last + 1, ~0U, 0))
		last = getdtablesize();
	for (int fd = 0; fd <= last; fd++) {
		bool kept = false;

		for (size_t i = 0; i < count; i++)
			kept |= keep[i] == fd;
		if (!kept)
			close(fd);
	}
}

/*
 * A thread, since the agent may be stuck in the kernel when the driver dies. The C library
 * does not know of it, so it makes bare system calls only. The socket alone is not enough
 * to watch: a child that the user forked may hold the other end.
 */
static __attribute__((no_sanitize_address)) int watch_driver(void *arg)
{
	const struct lifeline *line = arg;
	struct pollfd fds[] = { { .fd = line->pidfd, .events = POLLIN }, { .fd = line->socket } };
	struct timespec pause;

	do {
		pause = (struct timespec){ .tv_nsec = 100 * MSEC };
	} while (syscall(SYS_getppid) == line->driver &&
		 syscall(SYS_ppoll, fds, ARRAY_SIZE(fds), line->pidfd < 0 ? &pause : NULL, NULL,
			 0) <= 0);
	/* What was sent can still be read; then the stream ends. */
	syscall(SYS_shutdown, line->socket, SHUT_RD);
	pause = (struct timespec){ .tv_nsec = GRACE };
	syscall(SYS_ppoll, NULL, 0, &pause, NULL, 0);
	return (int)syscall(SYS_exit_group, EX_IOERR);
}

static void follow_driver(struct lifeline *line)
{
	static _Alignas(64) char stack[64 * KIB];
	const int thread = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
	bool watched = clone(watch_driver, stack + sizeof(stack), thread, line) > 0;

	/* SIGCONT, for an agent that was stopped must wake to see the death. */
	prctl(PR_SET_PDEATHSIG, watched ? SIGCONT : SIGKILL);
}

static _Noreturn void become_agent(const struct agent_role *role, const void *setup,
				   struct lifeline *line)
{
	const int keep[] = { STDERR_FILENO, role->keep, line->socket, line->pidfd,
			     role->keeps_kernel ? kernel_fd() : -1 };

	inputs_pause();
	prctl(PR_SET_NAME, role->name);
	reset_signals();
	close_others(keep, ARRAY_SIZE(keep));
	if (role->prepare)
		role->prepare(setup);
	follow_driver(line);
	role->serve(setup, line->socket);
	_exit(0);
}

/* No handler of the user's may run in the child. With no flags, its exit sends no signal. */
pid_t agent_clone(void)
{
	sigset_t all, old;
	pid_t pid;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	pid = (pid_t)syscall(SYS_clone, 0UL, 0UL, 0UL, 0UL, 0UL);
	if (pid < 0)
		pid = -errno;
	if (pid)
		pthread_sigmask(SIG_SETMASK, &old, NULL);
	return pid;
}

pid_t agent_spawn_as(const struct agent_role *role, const void *setup, int *socket)
{
	struct lifeline line = { .driver = getpid() };
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends))
		return -errno;
	setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){ SOCKET_BUFFER }, sizeof(int));
	line.socket = ends[1];
	line.pidfd = (int)syscall(SYS_pidfd_open, line.driver, 0);

	pid = agent_clone();
	if (!pid)
		become_agent(role, setup, &line);

	if (line.pidfd >= 0)
		close(line.pidfd);
	close(ends[1]);
	if (pid < 0)
		close(ends[0]);
	else
		*socket = fd_set_aside(ends[0]);
	return pid;
}

static void serve_job(const void *setup, int socket)
{
	agent_serve(setup, socket);
}

/*
 * A dead device can hold an agent for minutes after the job. Neither a reader of the job's
 * messages nor the next run on its pool must wait for that.
 */
static void hold_nothing(const void *setup)
{
	const struct site *site = &((const struct agent_setup *)setup)->site;
	int null = site->path ? open("/dev/null", O_WRONLY) : -1;

	if (null >= 0 && null != STDERR_FILENO) {
		dup2(null, STDERR_FILENO);
		close(null);
	}
	if (!site->memory)
		pool_let_go();
}

pid_t agent_spawn(const struct agent_setup *setup, int *socket)
{
	const struct agent_role role = { "filch-agent", setup->job.dir, hold_nothing, serve_job,
					 false };

	return agent_spawn_as(&role, setup, socket);
}

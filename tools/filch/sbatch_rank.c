// SPDX-License-Identifier: MIT
/* One node of a job of filch sbatch: run the program, and tell the steward how it ended. */
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sbatch.h"

/* Within the 30 s that Slurm gives by default between SIGTERM and SIGKILL. */
#define ANSWER_MS 15000

/* The lead publishes to a file. What a program prints without ever calling filch is shown once. */
static _Noreturn void become_program(char **marked, const sigset_t *mask)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	bool first = !strcmp(getenv("SLURM_PROCID") ?: "0", "0");
	struct words run = { 0 };

	/* Nobody would report its end. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigprocmask(SIG_SETMASK, mask, NULL);
	dup2(null, STDIN_FILENO);
	dup2(first ? STDERR_FILENO : null, STDOUT_FILENO);
	words_add(&run, "run");
	words_add(&run, "--");
	for (; *marked; marked++)
		words_add(&run, *marked + (**marked == '+'));
	_exit(command_run((int)run.count, (char **)run.word));
}

static bool is_answered(int limit_ms)
{
	char bytes[4 * KIB];

	return poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, limit_ms) > 0 &&
	       read(STDIN_FILENO, bytes, sizeof(bytes)) > 0;
}

static void report(int wait_status, unsigned int most_requeues)
{
	struct allocation allocation;

	/* Every rank gets the answers to all others. */
	while (is_answered(0))
		;
	ending_send(STDOUT_FILENO, wait_status);
	if (!is_answered(ANSWER_MS) && slurm_look(&allocation) &&
	    (allocation.running || allocation.preempted || allocation.timed_out))
		slurm_requeue("the batch script's node does not answer", most_requeues);
}

int command_sbatch_rank(int argc, char **argv)
{
	sigset_t all, old;
	int status;
	pid_t pid;

	if (argc < 3 || !*slurm_job_id())
		return refuse(EX_USAGE, RANK " is a part of filch sbatch; use that");
	/* Slurm signals every process of a step, so the program gets its own. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &old);
	pid = fork();
	if (!pid)
		become_program(argv + 2, &old);
	if (pid < 0 || waitpid(pid, &status, 0) != pid)
		return refuse(EX_OSERR, "cannot start the program: %m");
	report(status, (unsigned int)strtoul(argv[1], NULL, 10));
	/* The steward has the status. From srun, it would only be noise in the log. */
	return WIFEXITED(status) ? 0 : 128 + WTERMSIG(status);
}

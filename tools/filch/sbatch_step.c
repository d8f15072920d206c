// SPDX-License-Identifier: MIT
/* One launch of the program on all nodes that the job has left. */
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sbatch.h"

static struct {
	int signals;
	bool warned;
	uint64_t stop_at; /* once warned */
	char line[4 * KIB];
	size_t used;
} step;

void step_take_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	step.signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	/* The ranks get their own SIGTERM, and the steward has work to do after theirs. */
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGPIPE);
	sigprocmask(SIG_BLOCK, &set, NULL);
}

/* Slurm's warning comes up to a minute early, which may be most of a short job's time. */
bool step_out_of_time(void)
{
	struct signalfd_siginfo info;
	struct allocation allocation;

	if (read(step.signals, &info, sizeof(info)) > 0 && !step.warned) {
		step.warned = true;
		if (slurm_look(&allocation) && !allocation.preempted &&
		    allocation.seconds_left > WARNING_SECONDS &&
		    allocation.seconds_left <= WARNING_SECONDS + 60)
			step.stop_at = now_ns() + (allocation.seconds_left - WARNING_SECONDS) * SEC;
	}
	return step.warned && now_ns() >= step.stop_at;
}

static pid_t start_srun(const struct launch *launch, int in, int out)
{
	/* These describe the allocation as it was asked for, and as it began. */
	static const char *const stale[] = {
		"SLURM_NTASKS",	       "SLURM_NPROCS",	       "SLURM_NNODES",
		"SLURM_JOB_NUM_NODES", "SLURM_TASKS_PER_NODE", "SLURM_NTASKS_PER_NODE",
		"SLURM_LABELIO",
	};
	static const char *const fixed[] = {
		"srun",		"--no-kill",	       "--kill-on-bad-exit=0", "--wait=0",
		"--whole",	"--ntasks-per-node=1", "--cpu-bind=none",      "--mpi=none",
		"--export=ALL", "--input=all",	       "--job-name=filch",     "--quiet",
	};
	struct words srun = { 0 };
	size_t first_own;
	pid_t pid;

	for (size_t i = 0; i < ARRAY_SIZE(stale); i++)
		unsetenv(stale[i]);
	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
		words_add(&srun, fixed[i]);
	first_own = srun.count;
	words_add(&srun, xformat("--nodes=%u", launch->nodes));
	words_add(&srun, xformat("--ntasks=%u", launch->nodes));
	words_add(&srun, xformat("%s", own_path()));
	words_add(&srun, xformat(RANK));
	words_add(&srun, xformat("%u", launch->most_requeues));
	for (char **word = launch->program; *word; word++)
		words_add(&srun, xformat("+%s", *word));
	pid = command_start(srun.word, in, out);
	for (size_t i = first_own; i < srun.count; i++)
		free((char *)srun.word[i]);
	free(srun.word);
	return pid;
}

/* Returns false at the end. */
static bool hear_ranks(int from, int to, struct endings *endings)
{
	ssize_t size = read(from, step.line + step.used, sizeof(step.line) - 1 - step.used);
	char *rest = step.line, *end;

	if (size <= 0)
		return false;
	step.used += (size_t)size;
	while ((end = memchr(rest, '\n', step.used - (size_t)(rest - step.line)))) {
		*end = '\0';
		ending_count(endings, rest);
		rest = end + 1;
	}
	step.used -= (size_t)(rest - step.line);
	memmove(step.line, rest, step.used);
	step.used %= sizeof(step.line) - 1;
	if (write(to, "\n", 1) < 0)
		return true;
	/* srun can hold only so many answers for a dead node, so let each serve many ranks. */
	usleep(20 * MSEC / USEC);
	return true;
}

void step_run(const struct launch *launch, struct endings *endings)
{
	int answers[2], reports[2];
	bool told = false;
	pid_t srun;

	*endings = (struct endings){ .ranks = launch->nodes };
	step.used = 0;
	if (pipe2(answers, O_CLOEXEC) || pipe2(reports, O_CLOEXEC))
		exit(refuse(EX_OSERR, "cannot start srun: %m"));
	srun = start_srun(launch, answers[0], reports[1]);
	close(answers[0]);
	close(reports[1]);
	fcntl(answers[1], F_SETFL, O_NONBLOCK);
	for (;;) {
		struct pollfd fds[] = { { reports[0], POLLIN, 0 }, { step.signals, POLLIN, 0 } };

		if (step_out_of_time() && !told) {
			told = true;
			slurm_signal_steps(launch->stop_signal);
		}
		poll(fds, ARRAY_SIZE(fds), step.warned ? 200 : -1);
		if (fds[0].revents && !hear_ranks(reports[0], answers[1], endings))
			break;
	}
	if (srun > 0)
		waitpid(srun, NULL, 0);
	close(answers[1]);
	close(reports[0]);
}

// SPDX-License-Identifier: MIT
/* Asking and telling Slurm through its commands, which unlike its library fit every version. */
#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sbatch.h"

/* A controller that restarts, or hands over to its backup, is gone for minutes. */
#define TRIES 30
#define RETRY_SECONDS 10

enum field {
	STATE,
	RESTARTS,
	NODES,
	TIME_LEFT,
	PREEMPTED_AT,
	REASON,
	FIELDS
};

#define FORMAT "--Format=State:|,RestartCnt:|,NumNodes:|,TimeLeft:|,PreemptTime:|,Reason:|"

const char *slurm_job_id(void)
{
	return getenv("SLURM_JOB_ID") ?: "";
}

unsigned int slurm_restarts(void)
{
	return (unsigned int)strtoul(getenv("SLURM_RESTART_COUNT") ?: "0", NULL, 10);
}

pid_t command_start(const char *const *argv, int in, int out)
{
	pid_t pid = fork();
	sigset_t none;

	if (pid < 0)
		say("cannot start %s: %m", *argv);
	if (pid)
		return pid;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	dup2(in, STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	execvp(*argv, (char *const *)argv);
	_exit(refuse(EX_UNAVAILABLE, "cannot run %s: %m", *argv));
}

/* Returns whether @argv succeeded. @answer gets the start of what it printed. */
static bool ask(const char *const *argv, char *answer, size_t room)
{
	int ends[2], status = -1;
	size_t size = 0;
	ssize_t got;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return false;
	pid = command_start(argv, STDIN_FILENO, ends[1]);
	close(ends[1]);
	while ((got = read(ends[0], answer + size, room - 1 - size)) > 0)
		size += (size_t)got;
	answer[size] = '\0';
	close(ends[0]);
	return pid > 0 && waitpid(pid, &status, 0) == pid && !status;
}

/* The user's own defaults for these commands could hide the job, or change the answer's form. */
static void drop_defaults(void)
{
	for (char **entry = environ; *entry;) {
		char *name = xformat("%.*s", (int)strcspn(*entry, "="), *entry);

		if (strchr(*entry, '=') && (!strncmp(name, "SQUEUE_", strlen("SQUEUE_")) ||
					    !strncmp(name, "SCANCEL_", strlen("SCANCEL_")) ||
					    !strcmp(name, "SLURM_TIME_FORMAT")))
			unsetenv(name);
		else
			entry++;
		free(name);
	}
}

static bool read_allocation(char *answer, struct allocation *allocation)
{
	char *field[FIELDS], *end;
	unsigned long minutes;
	bool ours;

	for (size_t i = 0; i < FIELDS; i++)
		field[i] = strsep(&answer, "|");
	if (!answer)
		return false;
	ours = strtoul(field[RESTARTS], NULL, 10) == slurm_restarts();
	*allocation = (struct allocation){
		.running = ours && !strcmp(field[STATE], "RUNNING"),
		.preempted = ours && isdigit((unsigned char)*field[PREEMPTED_AT]),
		.timed_out = ours && !strcmp(field[REASON], "TimeLimit"),
		.nodes = (unsigned int)strtoul(field[NODES], NULL, 10),
	};
	minutes = strtoul(field[TIME_LEFT], &end, 10);
	if (*end == ':' && !strchr(end + 1, ':'))
		allocation->seconds_left =
			(unsigned int)(60 * minutes + strtoul(end + 1, NULL, 10));
	return true;
}

bool slurm_look(struct allocation *allocation)
{
	const char *const argv[] = { "squeue",	     "--noheader", "--states=all", FORMAT, "--jobs",
				     slurm_job_id(), NULL };
	char answer[1024];

	drop_defaults();
	for (int tries = 0; tries < TRIES; tries++) {
		if (ask(argv, answer, sizeof(answer)) && read_allocation(answer, allocation))
			return true;
		sleep(RETRY_SECONDS);
	}
	say("Slurm does not tell the state of job %s; submit it again to resume", slurm_job_id());
	return false;
}

void slurm_signal_steps(int number)
{
	char *option = xformat("--signal=%d", number), answer[1024];

	drop_defaults();
	ask((const char *const[]){ "scancel", option, slurm_job_id(), NULL }, answer,
	    sizeof(answer));
	free(option);
}

void slurm_requeue(const char *why, unsigned int most)
{
	char answer[1024];

	if (slurm_restarts() >= most) {
		say("%s, and job %s is at its limit of --max-requeues %u; submit it again to resume",
		    why, slurm_job_id(), most);
		return;
	}
	/* Said first, since a requeue ends this process. */
	say("%s; requeueing job %s", why, slurm_job_id());
	if (!ask((const char *const[]){ "scontrol", "requeue", slurm_job_id(), NULL }, answer,
		 sizeof(answer)))
		say("Slurm did not requeue job %s; unless squeue lists it, submit it again to resume",
		    slurm_job_id());
}

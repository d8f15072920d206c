// SPDX-License-Identifier: MIT
/*
 * The job's status from those of its nodes. srun's is of no use: it is the highest, so one killed
 * node hides the rest. Every node that sees the job end exits with the job's status.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sbatch.h"

#define EXITED "filch-exited "
#define KILLED "filch-killed "

void ending_send(int fd, int wait_status)
{
	if (WIFEXITED(wait_status))
		dprintf(fd, EXITED "%d\n", WEXITSTATUS(wait_status));
	else
		dprintf(fd, KILLED "%d\n", WTERMSIG(wait_status));
}

static bool count(unsigned int *counts, size_t size, const char *line, const char *word)
{
	const char *found = strstr(line, word);
	unsigned long number = found ? strtoul(found + strlen(word), NULL, 10) : size;

	if (number < size)
		counts[number]++;
	return found;
}

void ending_count(struct endings *endings, const char *line)
{
	/* A site's prolog may print there too. */
	if (!count(endings->exited, ARRAY_SIZE(endings->exited), line, EXITED) &&
	    !count(endings->killed, ARRAY_SIZE(endings->killed), line, KILLED))
		dprintf(STDERR_FILENO, "%s\n", line);
}

bool any_stopped(const struct endings *endings)
{
	return endings->exited[EX_TEMPFAIL];
}

/* A node that fails alone has a trouble of its own, so most votes win. */
static int commonest_failure(const struct endings *endings, unsigned int *failures)
{
	int best = 0;

	*failures = 0;
	for (int code = 1; code < (int)ARRAY_SIZE(endings->exited); code++) {
		if (code == EX_TEMPFAIL || !endings->exited[code])
			continue;
		*failures += endings->exited[code];
		if (!best || endings->exited[code] > endings->exited[best])
			best = code;
	}
	return best;
}

int verdict(const struct endings *endings, enum job_state state, bool to_file)
{
	static const int crashes[] = { SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP };
	unsigned int failures;
	int code = commonest_failure(endings, &failures);

	if (endings->exited[0] && state == JOB_FINISHED)
		return to_file && endings->exited[EX_IOERR] ? EX_IOERR : 0;
	if (state == JOB_FAILED && code)
		return code;
	/* The folder knows nothing of a program that was refused, or never called filch. */
	if (failures + endings->exited[0] >= endings->ranks)
		return code;
	for (size_t i = 0; i < ARRAY_SIZE(crashes); i++)
		if (endings->killed[crashes[i]] >= endings->ranks)
			return 128 + crashes[i];
	return GO_ON;
}

// SPDX-License-Identifier: MIT
/*
 * The batch script. quote() makes one line of any text, so nothing of the user's can be a command
 * or begin a #SBATCH line. The user's options for sbatch stay on its command line.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/path.h"
#include "sbatch.h"

void words_add(struct words *words, const char *word)
{
	words->word = xrealloc(words->word, (words->count + 2) * sizeof(*words->word));
	words->word[words->count++] = word;
	words->word[words->count] = NULL;
}

const char *own_path(void)
{
	static char path[PATH_MAX];

	return path[0] || realpath("/proc/self/exe", path) ? path : "filch";
}

uint64_t manifest_digest(const char *job)
{
	int dir = open(job, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	size_t size;
	char *text = folder_read(dir, JOB_MANIFEST, &size);
	uint64_t digest = text ? checksum(text, size, 0) : 0;

	free(text);
	if (dir >= 0)
		close(dir);
	return digest;
}

static void write_words(FILE *to, const char *const *word)
{
	for (; *word; word++)
		fprintf(to, " %s", quoted(*word));
	fputc('\n', to);
}

void script_write(FILE *to, const struct submission *submission, const char *job)
{
	fprintf(to,
		"#!/bin/bash\n"
		"#SBATCH --no-kill\n"
		"#SBATCH --requeue\n"
		"#SBATCH --open-mode=append\n"
		"#SBATCH --signal=B:USR1@%d\n",
		WARNING_SECONDS);
	if (submission->exclusive)
		fputs("#SBATCH --exclusive\n", to);
	fputs("# This script is the standard input of:", to);
	write_words(to, submission->sbatch.word);
	for (const struct option_spec *spec = option_specs; spec->name; spec++) {
		const char *value = getenv(spec->variable);

		if (value)
			fprintf(to, "export %s=%s\n", spec->variable, quoted(value));
		unsetenv(spec->variable);
	}
	fprintf(to, "exec %s " STEWARD " %u %" PRIu64, quoted(own_path()),
		submission->most_requeues, manifest_digest(job));
	write_words(to, (const char *const *)submission->program);
}

// SPDX-License-Identifier: MIT
/* The command line of filch sbatch: sorting it into sbatch's and ours, and submitting. */
#include "sbatch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/path.h"
#include "base/units.h"

#define MOST_REQUEUES 100
#define LETTERS_WITH_VALUE "AaBbCcDdeFGiJLMmNnopqStwx"

/* Those of sbatch's options that matter here. */
static const struct known {
	const char *name;
	char letter;
	const char *refusal;
	bool shares; /* it says how much of a node the job wants */
} known[] = {
	{ "array", 'a', "its jobs would share one job folder; submit each by itself", false },
	{ "wrap", 0, "put the command after --", false },
	{ "signal", 0, "filch sets it; --stop-signal names the signal that the program gets",
	  false },
	{ "", 'i', "the nodes have no standard input; name the file in an argument", false },
	{ "cpus-per-task", 'c', NULL, true },
	{ "cpus-per-gpu", 0, NULL, true },
	{ "ntasks", 'n', NULL, true },
	{ "ntasks-per-node", 0, NULL, true },
	{ "mincpus", 0, NULL, true },
	{ "oversubscribe", 's', NULL, true },
	{ "exclusive", 0, NULL, true },
};

static struct {
	struct submission submission;
	struct words run;
	bool print;
} line = { .submission = { .most_requeues = MOST_REQUEUES, .exclusive = true } };

static bool is_long(const char *word, const char *name)
{
	size_t size = strlen(name);

	return size && !strncmp(word, "--", 2) && !strncmp(word + 2, name, size) &&
	       (!word[2 + size] || word[2 + size] == '=');
}

static bool is_short(const char *word, char letter)
{
	return letter && word[0] == '-' && word[1] == letter;
}

static bool is_number(const char *text)
{
	return *text && !text[strspn(text, DIGITS)];
}

/* Both have -w and --output. A count tells the first apart, and its place the second. */
static const struct option_spec *run_option(char **word)
{
	for (const struct option_spec *spec = option_specs; spec->name; spec++) {
		if (is_short(*word, spec->letter))
			return is_number(word[0][2] ? *word + 2 : word[1]) ? spec : NULL;
		if (is_long(*word, spec->name))
			return is_long(*word, "output") && line.run.count == 1 ? NULL : spec;
	}
	return NULL;
}

static bool lacks_value(const char *word)
{
	return word[1] == '-' ? !strchr(word, '=') : word[1] && !word[2];
}

/* These three return how many words they took, or 0 after saying what is wrong. */
static int take_for_run(char **word, const struct option_spec *spec)
{
	words_add(&line.run, *word);
	if (spec->kind == OPTION_FLAG || !lacks_value(*word) || !strcmp(word[1], "--"))
		return 1;
	words_add(&line.run, word[1]);
	return 2;
}

static int take_most_requeues(char **word)
{
	const char *text = lacks_value(*word) ? word[1] : strchr(*word, '=') + 1;

	if (!is_number(text) || strlen(text) > 6)
		return !refuse(EX_USAGE, "--max-requeues %s: give a whole number from 0 to 999999",
			       quoted(text));
	line.submission.most_requeues = (unsigned int)strtoul(text, NULL, 10);
	return 1 + lacks_value(*word);
}

static int take_for_sbatch(char **word)
{
	bool has_next = lacks_value(*word) && strcmp(word[1], "--") != 0;

	/* sbatch would run it as the script. */
	if (**word != '-' || !word[0][1])
		return !refuse(EX_USAGE, "%s is no option; put the program after --",
			       quoted(*word));
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!is_long(*word, known[i].name) && !is_short(*word, known[i].letter))
			continue;
		if (known[i].refusal)
			return !refuse(EX_USAGE, "filch sbatch does not take %s: %s", quoted(*word),
				       known[i].refusal);
		line.submission.exclusive &= !known[i].shares;
	}
	words_add(&line.submission.sbatch, *word);
	if (!has_next ||
	    (word[0][1] == '-' ? *word[1] == '-' : !strchr(LETTERS_WITH_VALUE, word[0][1])))
		return 1;
	words_add(&line.submission.sbatch, word[1]);
	return 2;
}

/* A "--" is known to follow. */
static int sort_words(char **word)
{
	for (int taken = 1; strcmp(*word, "--") != 0; word += taken) {
		const struct option_spec *spec = run_option(word);

		taken = 1;
		if (spec)
			taken = take_for_run(word, spec);
		else if (!strcmp(*word, "--print-script"))
			line.print = true;
		else if (is_long(*word, "max-requeues"))
			taken = take_most_requeues(word);
		else
			taken = take_for_sbatch(word);
		if (!taken)
			return EX_USAGE;
	}
	return GO_ON;
}

static int submit(const char *job)
{
	int fd = memfd_create("filch-script", 0);
	FILE *script = fd < 0 ? NULL : fdopen(fd, "w");

	if (script)
		script_write(script, &line.submission, job);
	if (!script || fflush(script) || lseek(fd, 0, SEEK_SET) || dup2(fd, STDIN_FILENO) < 0)
		return refuse(EX_OSERR, "cannot write the batch script: %m");
	execvp("sbatch", (char *const *)line.submission.sbatch.word);
	return refuse(EX_UNAVAILABLE,
		      "cannot run sbatch: %m; use a machine that has Slurm, or --print-script");
}

static int read_line(char **argv, struct options *opt)
{
	char **end = argv + 1;
	int status;

	for (; *end && strcmp(*end, "--") != 0; end++)
		if (!strcmp(*end, "--help") || !strcmp(*end, "-h"))
			return print_help();
	if (!*end || !end[1])
		return refuse(
			EX_USAGE,
			"no program was given; use filch sbatch [OPTION]... --job DIR -- PROG");
	line.submission.program = end + 1;
	words_add(&line.run, argv[0]);
	words_add(&line.submission.sbatch, "sbatch");
	words_add(&line.submission.sbatch, xformat("--job-name=%s", basename(end[1])));
	status = sort_words(argv + 1);
	if (status == GO_ON)
		status = parse_run_options((int)line.run.count, (char **)line.run.word, opt);
	return status;
}

int command_sbatch(int argc, char **argv)
{
	static struct options opt;
	int status = read_line(argv, &opt);
	const char *program;

	(void)argc;
	if (status != GO_ON)
		return status;
	if (!opt.job)
		return refuse(
			EX_USAGE,
			"a requeued job would start over; give --job a folder that all nodes share");
	options_export(&opt);
	if (line.print) {
		script_write(stdout, &line.submission, opt.job);
		return 0;
	}
	/* It may be on the nodes alone, or be built before the job starts. */
	program = *line.submission.program;
	if (strchr(program, '/') && access(program, X_OK))
		say("%s cannot be run from here: %m; submitting all the same", quoted(program));
	return submit(opt.job);
}

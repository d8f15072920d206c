// SPDX-License-Identifier: MIT
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/path.h"
#include "command.h"
#include "sbatch.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *usage, *help;
} commands[] = {
	{ "run", command_run, "[OPTION]... -- PROG [ARG]...", "run a filch program, or resume it" },
	{ "sbatch", command_sbatch, "[OPTION]... -- PROG [ARG]...", "run it as a Slurm job" },
	{ "replay", command_replay, "JOB [-- WRAPPER...]", "run the task that crashed, by itself" },
	{ "status", command_status, "[--json] JOB", "show a job, live or afterwards" },
	{ "output", command_output, "[--follow] JOB", "print a job's output" },
	{ "jobs", command_jobs, "[--json]", "list your job folders" },
	{ "check", command_check, "[--repair] [--json] JOB",
	  "verify a job's replicas, or mend them" },
	{ "clean", command_clean, "[--finished | JOB...]", "remove jobs, and free their stores" },
	{ "store", command_store, "init [--force] DEVICE", "format a block device as a store" },
	{ "store", command_store, "plan [--json] --store PATH...", "show where replicas would go" },
	{ STEWARD, command_sbatch_steward, NULL, NULL },
	{ RANK, command_sbatch_rank, NULL, NULL },
};

int print_help(void)
{
	puts("Usage:");
	for (size_t i = 0; i < ARRAY_SIZE(commands) && commands[i].usage; i++)
		printf("  filch %-6s %-29s %s\n", commands[i].name, commands[i].usage,
		       commands[i].help);
	puts("  filch --help | --version\n\nOptions of run, and the variables that do the same:");
	print_run_options();
	puts("\nsbatch takes those, the options of Slurm's sbatch, --max-requeues N and --print-script.");
	puts("check --repair takes --store, --reliability and --forget STORE.");
	puts("\nExit status: the program's own; 75 stopped and resumable; 70 a task has failed;\n"
	     "65 the job folder belongs to another program or input; 74 storage; 64 wrong usage.\n"
	     "See filch(1).");
	return 0;
}

int refuse_option(int code, char **argv)
{
	const char *word = argv[optind - 1];
	char letter[] = { '-', (char)optopt, '\0' };

	if (code == ':')
		return refuse(EX_USAGE, "%s needs a value; see filch --help", quoted(word));
	if (optopt > UCHAR_MAX)
		return refuse(EX_USAGE, "%s: that option takes no value", quoted(word));
	return refuse(EX_USAGE, "%s has no option %s; see filch --help", argv[0],
		      quoted(optopt ? letter : word));
}

int parse_flag(int argc, char **argv, const char *flag, bool *given)
{
	const struct option options[] = { { flag, no_argument, NULL, UCHAR_MAX + 1 },
					  { "help", no_argument, NULL, 'h' },
					  { 0 } };
	int code;

	*given = false;
	while ((code = getopt_long(argc, argv, ":h", options, NULL)) != -1) {
		if (code == 'h')
			return print_help();
		if (code <= UCHAR_MAX)
			return refuse_option(code, argv);
		*given = true;
	}
	return GO_ON;
}

static int dispatch(int argc, char **argv)
{
	if (argc < 1)
		return refuse(EX_USAGE, "no command was given; see filch --help");
	if (!strcmp(*argv, "--help") || !strcmp(*argv, "-h") || !strcmp(*argv, "help"))
		return print_help();
	if (!strcmp(*argv, "--version")) {
		puts("filch " FILCH_VERSION);
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(*argv, commands[i].name))
			return commands[i].run(argc, argv);
	return refuse(EX_USAGE, "there is no %s %s; see filch --help",
		      **argv == '-' ? "option" : "command", quoted(*argv));
}

int main(int argc, char **argv)
{
	int status = dispatch(argc - 1, argv + 1);

	if (fflush(stdout) || ferror(stdout))
		return refuse(EX_IOERR, "cannot write to standard output: %m");
	return status;
}

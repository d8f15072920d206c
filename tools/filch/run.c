// SPDX-License-Identifier: MIT
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "command.h"

/* getopt_long() returns this plus the place in option_specs for a long option. */
#define FIRST_LONG (UCHAR_MAX + 1)

void print_run_options(void)
{
	for (const struct option_spec *spec = option_specs; spec->name; spec++) {
		char *usage =
			xformat("--%s %s", spec->name, spec->value_name ? spec->value_name : "");

		if (spec->letter)
			printf("  -%c, ", spec->letter);
		else
			printf("      ");
		printf("%-20s %-17s %s\n", usage, spec->variable, spec->help);
		free(usage);
	}
}

const struct option_spec *run_option_named(const char *name)
{
	const struct option_spec *spec = option_specs;

	while (strcmp(spec->name, name) != 0)
		spec++;
	return spec;
}

int take_run_option(const struct option_spec *spec, char **argv)
{
	/* In `--job -- prog` and `--job --fresh` the value was forgotten. */
	if (optarg && optarg == argv[optind - 1] && !strncmp(optarg, "--", 2))
		return refuse(EX_USAGE, "%s needs a value; see filch --help",
			      quoted(argv[optind - 2]));
	return options_give(spec, optarg) ? EX_USAGE : GO_ON;
}

static int take_option(int code, char **argv)
{
	if (code == 'h')
		return print_help();
	for (int i = 0; option_specs[i].name; i++) {
		const struct option_spec *spec = &option_specs[i];

		if (code == FIRST_LONG + i || code == spec->letter)
			return take_run_option(spec, argv);
	}
	return refuse_option(code, argv);
}

int parse_run_options(int argc, char **argv, struct options *opt)
{
	int count = 0, status = GO_ON, code;
	struct option *options;
	char *letters, *end;

	while (option_specs[count].name)
		count++;
	options = xalloc(((size_t)count + 2) * sizeof(*options));
	letters = xalloc(2 * (size_t)count + sizeof("+:h"));
	end = stpcpy(letters, "+:h");
	for (int i = 0; i < count; i++) {
		const struct option_spec *spec = &option_specs[i];
		bool has_value = spec->kind != OPTION_FLAG;

		options[i] = (struct option){ spec->name, has_value, NULL, FIRST_LONG + i };
		if (spec->letter)
			end += sprintf(end, "%c%s", spec->letter, has_value ? ":" : "");
	}
	options[count] = (struct option){ "help", no_argument, NULL, 'h' };
	while (status == GO_ON && (code = getopt_long(argc, argv, letters, options, NULL)) != -1)
		status = take_option(code, argv);
	free(letters);
	free(options);
	return status == GO_ON && options_read(opt) ? EX_USAGE : status;
}

/* The program takes this process's place, so that its pid, signals and status are the job's. */
int command_run(int argc, char **argv)
{
	static struct options opt;
	int status = parse_run_options(argc, argv, &opt), err;
	const char *program;

	if (status != GO_ON)
		return status;
	program = argv[optind];
	if (!program)
		return refuse(EX_USAGE, "no program was given; use filch run [OPTION]... -- PROG");
	options_export(&opt);
	execvp(program, argv + optind);
	err = errno;
	if (err == ENOENT && !strchr(program, '/') && !access(program, X_OK))
		return refuse(EX_USAGE, "cannot run %s: it is not in PATH; write ./%s",
			      quoted(program), quoted(program));
	return refuse(EX_USAGE, "cannot run %s: %s", quoted(program), strerror(err));
}

// SPDX-License-Identifier: MIT
/* filch store SUBCOMMAND */
#include <string.h>

#include "base/path.h"
#include "command.h"

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
} subcommands[] = {
	{ "init", command_store_init },
	{ "plan", command_store_plan },
};

int command_store(int argc, char **argv)
{
	if (argc < 2)
		return refuse(EX_USAGE, "store needs a subcommand, init or plan; see filch --help");
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))
		return print_help();
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
		if (!strcmp(argv[1], subcommands[i].name))
			return subcommands[i].run(argc - 1, argv + 1);
	return refuse(EX_USAGE, "store has no subcommand %s; see filch --help", quoted(argv[1]));
}

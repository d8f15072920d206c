// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "command.h"
#include "job/manifest.h"

/* How the job was last started. */
static struct {
	char job[PATH_MAX], *program, *folder;
	char **words; /* the wrapper's, then the command's */
} start;

static void take_words(char **wrapper, const json_t *command)
{
	size_t count = 0;

	while (wrapper[count])
		count++;
	start.words = xalloc((count + json_array_size(command) + 2) * sizeof(*start.words));
	memcpy(start.words, wrapper, count * sizeof(*wrapper));
	for (size_t i = 0; i < json_array_size(command); i++)
		start.words[count + i] = bytes_from_json(json_array_get(command, i));
	/* The stored name may have meant something only in that day's PATH. */
	if (count) {
		free(start.words[count]);
		start.words[count] = start.program;
	}
}

static int read_start(const char *path, char **wrapper)
{
	json_t *view = job_view(path), *manifest;
	int dir;

	if (!view)
		return refuse_view(path);
	json_decref(view);
	dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	manifest_read(dir, &manifest);
	if (dir >= 0)
		close(dir);
	if (!json_object_get(manifest, "program") || !realpath(path, start.job)) {
		json_decref(manifest);
		return refuse(EX_IOERR,
			      "cannot replay %s: its " JOB_MANIFEST " is missing or unusable",
			      quoted(path));
	}
	start.program = bytes_from_json(json_object_get(manifest, "program"));
	start.folder = bytes_from_json(json_object_get(manifest, "folder"));
	take_words(wrapper, json_object_get(manifest, "command"));
	json_decref(manifest);
	return 0;
}

static int execute(const char *path, const char *wrapper)
{
	const char *file = wrapper ? wrapper : start.program;
	char from_here[PATH_MAX];

	if (chdir(start.folder))
		return refuse(EX_USAGE, "cannot enter %s, where %s was started: %m",
			      quoted(start.folder), quoted(path));
	if (access(start.program, X_OK))
		return refuse(EX_USAGE, "cannot run %s, the program of %s: %m; build it there",
			      quoted(start.program), quoted(path));
	if (strchr(file, '/') && path_join(from_here, path_start(), file))
		file = from_here;
	setenv("PWD", start.folder, 1);
	options_export_replay(start.job);
	execvp(file, start.words);
	return refuse(EX_USAGE, "cannot run %s: %m", quoted(wrapper ? wrapper : start.program));
}

int command_replay(int argc, char **argv)
{
	char **wrapper = argv + (argc > 3 ? 3 : argc);
	int status;

	if (argc > 1 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")))
		return print_help();
	if (argc < 2 || *argv[1] == '-' || (argc > 2 && strcmp(argv[2], "--") != 0))
		return refuse(EX_USAGE,
			      "replay takes one job folder, then a wrapper as in -- gdb --args");
	status = read_start(argv[1], wrapper);
	return status ? status : execute(argv[1], *wrapper);
}

// SPDX-License-Identifier: MIT
#include "base/path.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The constructor of the options makes the first call. */
const char *path_start(void)
{
	static char start[PATH_MAX];

	/* A folder that has been removed has no other name. */
	if (!start[0] && !getcwd(start, sizeof(start)))
		strcpy(start, "/proc/self/cwd");
	return start;
}

static bool append_parts(char *to, size_t *used, const char *name)
{
	for (size_t size; *name; name += size + (name[size] == '/')) {
		size = strcspn(name, "/");
		if (!size || (size == 1 && *name == '.'))
			continue;
		if (*used + size + 2 > PATH_MAX)
			return false;
		to[(*used)++] = '/';
		memcpy(to + *used, name, size);
		*used += size;
	}
	return true;
}

bool path_join(char to[PATH_MAX], const char *base, const char *name)
{
	size_t used = 0;
	bool fits =
		(*name == '/' || append_parts(to, &used, base)) && append_parts(to, &used, name);

	if (!used)
		to[used++] = '/';
	to[used] = '\0';
	return fits;
}

char *path_absolute(const char *name)
{
	char path[PATH_MAX];

	return path_join(path, path_start(), name) ? xformat("%s", path) : NULL;
}

void path_real(char to[PATH_MAX], const char *path)
{
	char head[PATH_MAX], real[PATH_MAX];
	char *slash;

	if (realpath(path, to))
		return;
	snprintf(head, sizeof(head), "%s", path);
	while ((slash = strrchr(head, '/')) && slash != head) {
		*slash = '\0';
		if (realpath(head, real) && path_join(to, real, path + (slash - head) + 1))
			return;
	}
	path_join(to, "/", path);
}

const char *path_beneath(const char *path, const char *folder)
{
	size_t size = strcmp(folder, "/") ? strlen(folder) : 0;

	if (strncmp(path, folder, size) != 0 || (path[size] && path[size] != '/'))
		return NULL;
	return path + size + (path[size] == '/');
}

const char *path_short(const char *path)
{
	const char *rest = path_beneath(path, path_start());

	if (!rest || !strcmp(path_start(), "/"))
		return path;
	return *rest ? rest : ".";
}

static int make_folder(const char *path)
{
	return mkdir(path, 0700) && errno != EEXIST ? -errno : 0;
}

int path_make_folders(const char *path)
{
	const char *slash = strrchr(path, '/');
	int err = make_folder(path);
	char *parent;

	if (err != -ENOENT || !slash || slash == path)
		return err;
	parent = xformat("%.*s", (int)(slash - path), path);
	err = path_make_folders(parent);
	free(parent);
	return err ? err : make_folder(path);
}

// SPDX-License-Identifier: MIT
#include "base/cgroup.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"

/* Our group in the hierarchy of version 1 that has the controller, and in version 2. */
struct groups {
	char *v1, *v2;
};

long long cgroup_numbers(const char *folder, const char *name, long long *second)
{
	char path[PATH_MAX], text[64] = "", *end;
	int fd = path_join(path, folder, name) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	long long first;

	if (fd >= 0) {
		if (read(fd, text, sizeof(text) - 1) < 0)
			*text = '\0';
		close(fd);
	}
	first = strtoll(text, &end, 10);
	if (second)
		*second = strtoll(end, NULL, 10);
	return first;
}

static bool lists(char *words, const char *word)
{
	while (words)
		if (!strcmp(strsep(&words, ","), word))
			return true;
	return false;
}

/* From @group up to @root, the group that is mounted at @point. */
static void climb(const struct cgroup_walk *walk, const char *group, const char *root,
		  const char *point, bool v2)
{
	const char *rest = group ? path_beneath(group, root) : NULL;
	char folder[PATH_MAX];

	if (!rest || !path_join(folder, point, rest))
		return;
	while (*folder && path_beneath(folder, point)) {
		walk->visit(folder, v2, walk->data);
		*strrchr(folder, '/') = '\0';
	}
}

/* The next field of a line of mountinfo, where blanks and backslashes are in octal. */
static char *next_field(char **line)
{
	char *field = *line ? strsep(line, " \n") : NULL, *to = field;

	for (const char *from = field; from && *from; from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to++ = (char)((from[1] & 7) << 6 | (from[2] & 7) << 3 | (from[3] & 7));
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	if (to)
		*to = '\0';
	return field;
}

static void walk_mount(const struct cgroup_walk *walk, char *line, const struct groups *groups)
{
	char *tail = strstr(line, " - cgroup"), *root = NULL, *point, *type;

	if (!tail)
		return;
	*tail = '\0';
	tail += strlen(" - ");
	for (int i = 0; i < 4; i++)
		root = next_field(&line);
	point = next_field(&line);
	type = next_field(&tail);
	next_field(&tail);
	if (!point)
		return;
	if (!strcmp(type, "cgroup2"))
		climb(walk, groups->v2, root, point, true);
	else if (lists(next_field(&tail), walk->controller))
		climb(walk, groups->v1, root, point, false);
}

static void note_group(char *line, const char *controller, struct groups *groups)
{
	char *listed, **group;

	strsep(&line, ":");
	listed = strsep(&line, ":");
	if (!line)
		return;
	group = !*listed ? &groups->v2 : lists(listed, controller) ? &groups->v1 : NULL;
	if (group && !*group)
		*group = xformat("%s", strsep(&line, "\n"));
}

void cgroup_walk(const struct cgroup_walk *walk)
{
	FILE *file = fopen(walk->cgroups, "re");
	struct groups groups = { 0 };
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return;
	while (getline(&line, &size, file) > 0)
		note_group(line, walk->controller, &groups);
	fclose(file);
	file = fopen(walk->mounts, "re");
	if (file) {
		while (getline(&line, &size, file) > 0)
			walk_mount(walk, line, &groups);
		fclose(file);
	}
	free(line);
	free(groups.v1);
	free(groups.v2);
}

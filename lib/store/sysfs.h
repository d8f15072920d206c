/* SPDX-License-Identifier: MIT */
#ifndef STORE_SYSFS_H
#define STORE_SYSFS_H

#include <stdio.h>
#include <string.h>

#include "base/path.h"

#define SYSFS "/sys"

/* The first line of the kernel's file @name in @folder, without its end. False if it has none. */
static inline bool sysfs_line(char line[PATH_MAX], const char *folder, const char *name)
{
	char path[PATH_MAX];
	FILE *file = path_join(path, folder, name) ? fopen(path, "re") : NULL;

	if (!file || !fgets(line, PATH_MAX, file))
		*line = '\0';
	if (file)
		fclose(file);
	line[strcspn(line, "\n")] = '\0';
	return *line;
}

#endif

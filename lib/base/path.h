/* SPDX-License-Identifier: MIT */
/* File names: what they meant when the process started, and how to show them. */
#ifndef BASE_PATH_H
#define BASE_PATH_H

#include <limits.h>

#include "base/base.h"

/* The working folder before main ran. */
const char *path_start(void);

/*
 * @name under the absolute @base, or by itself if it is absolute, without "." and repeated
 * slashes. ".." stays, since it may follow a link. Returns false if @to is cut short.
 */
bool path_join(char to[PATH_MAX], const char *base, const char *name);

/* @name as it was meant at the start, to be freed. NULL if that is too long. */
char *path_absolute(const char *name);

/* The absolute @path without links, as far as it exists. */
void path_real(char to[PATH_MAX], const char *path);

/* What follows @folder in @path: "" for the folder itself, NULL for a path outside it. */
const char *path_beneath(const char *path, const char *folder);

/* The end of @path that names it from path_start(). */
const char *path_short(const char *path);

/* Create the folder @path and its parents, for the user alone. Returns 0 or -errno. */
int path_make_folders(const char *path);

/* @text as one word for a shell, without control characters. To be freed. */
char *quote(const char *text);

/* quote() for a message: valid until this thread has made four more calls. */
const char *quoted(const char *text);

#endif

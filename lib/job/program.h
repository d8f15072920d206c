/* SPDX-License-Identifier: MIT */
/* Which program this is: its build and its arguments. */
#ifndef JOB_PROGRAM_H
#define JOB_PROGRAM_H

#include <jansson.h>

/* As they were before main could alter them, ending with NULL. */
char *const *program_arguments(void);

/* An object with "command" and "build". @saved, an earlier one or NULL, can save reading. */
json_t *program_describe(const json_t *saved);

/* Returns 0, or a status after saying how @now differs from what the job at @path has. */
int program_compare(const json_t *saved, const json_t *now, const char *path);

/* If libraries were loaded since the last call or program_describe(), pass all to @found. */
void program_late_libraries(void (*found)(const char *path));

#endif

/* SPDX-License-Identifier: MIT */
/* Which program this is: its build and its arguments. */
#ifndef JOB_PROGRAM_H
#define JOB_PROGRAM_H

#include <jansson.h>
#include <stdbool.h>

/* As they were before main could alter them, ending with NULL. */
char *const *program_arguments(void);
json_t *program_command(void);

/* An object with "command", "program" and "build". @saved, an earlier one, can save reading. */
json_t *program_describe(const json_t *saved);

/* Returns 0, or a status after saying how @now differs from what the job at @path has. */
int program_compare(const json_t *saved, const json_t *now, const char *path, bool any_build);
bool program_rebuilt(const json_t *saved, const json_t *now);
bool program_same_arguments(const json_t *saved);

/* If libraries were loaded since the last call, pass to @found all that the build lacks. */
void program_late_libraries(void (*found)(const char *path));

#endif

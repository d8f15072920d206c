/* SPDX-License-Identifier: MIT */
/* The filch command: one file a subcommand, each listed in main.c. */
#ifndef FILCH_COMMAND_H
#define FILCH_COMMAND_H

#include <jansson.h>

#include "job/folder.h"

/* Each gets its own name as argv[0], and returns the exit status. */
int command_run(int argc, char **argv);
int command_replay(int argc, char **argv);
int command_status(int argc, char **argv);
int command_output(int argc, char **argv);
int command_sbatch(int argc, char **argv);
int command_sbatch_steward(int argc, char **argv);
int command_sbatch_rank(int argc, char **argv);
int command_jobs(int argc, char **argv);
int command_clean(int argc, char **argv);
int command_check(int argc, char **argv);
int command_store(int argc, char **argv);
int command_store_init(int argc, char **argv);
int command_store_plan(int argc, char **argv);

int print_help(void);
void print_run_options(void);

/* What the parsers return when the command is to go on; anything else is its exit status. */
#define GO_ON (-1)

/* Read the options of `filch run` into @opt, leaving optind at the program's name. */
int parse_run_options(int argc, char **argv, struct options *opt);

/* The one of those that is called @name, which must exist. */
const struct option_spec *run_option_named(const char *name);

/* Take the one of those that getopt_long() has just returned. */
int take_run_option(const struct option_spec *spec, char **argv);

/* Read the options of a subcommand whose only one is --@flag, leaving optind after them. */
int parse_flag(int argc, char **argv, const char *flag, bool *given);

/* Say what getopt_long() objected to when it returned @code. */
int refuse_option(int code, char **argv);

/* What `filch status --json` prints for the job at @path, or NULL and errno: 0 if it is no job. */
json_t *job_view(const char *path);

/* Its members that tell of the state, the processes and the counts, for the folder @dir. */
json_t *view_nodes(int dir);

/* Why job_view() has just failed. Returns an exit status. */
int refuse_view(const char *path);

/* Whether job_view() has just failed because the job is no more. */
bool view_vanished(void);

const char *view_text(const json_t *view, const char *member);
bool view_is(const json_t *view, enum job_state state);

/* Print the output that @job has kept, from byte *@at on. Returns 0, or -errno of reading. */
int print_output(const char *job, uint64_t *at);

/* The real paths of the jobs that this user has started, in order. */
struct path_list known_jobs(void);
void known_jobs_free(struct path_list *jobs);

/* Such as "1.5 MiB". Valid until the next call. */
const char *size_text(json_int_t bytes);

void print_json(const json_t *json);

#endif

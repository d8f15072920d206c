/* SPDX-License-Identifier: MIT */
/*
 * The files that results depend on. interpose.c tells watch.c and stdin.c what the program
 * opens and reads; they turn that into sightings; inputs.c keeps the sightings in a table, or
 * passes them from a worker to the driver; resume.c moves the table to and from the manifest.
 */
#ifndef JOB_INPUTS_H
#define JOB_INPUTS_H

#include <limits.h>
#include <stdio.h>

#include "job/content.h"
#include "job/job.h"

#define STDIN_PATH "/dev/stdin"
#define NEVER UINT64_MAX

/* How a name was spelt says where to look when the job resumes from another folder. */
enum {
	SPELT_RELATIVE = 1,
	SPELT_ABSOLUTE = 2
};

enum use {
	USE_READ,
	USE_WRITE,
	USE_TEMPORARY, /* a write under a name that will not come again */
	USE_EXCUSED,   /* by --output; only in a note to another node */
};

struct sighting {
	enum use use;
	unsigned int spelt;
	/*
	 * Notes from several workers come in any order, so this decides whether the program
	 * wrote a file before it read it. NEVER for a file that was only named, or was absent.
	 */
	uint64_t when;
	struct content content;
	bool heard;	/* from another node, and not yet read here */
	bool elsewhere; /* heard, and this node has no such file */
};

/* A sighting on its way to the driver, or to another node. */
struct input_note {
	struct sighting seen;
	char paths[INPUT_NOTE_MAX - sizeof(struct sighting)]; /* the file's, then one more */
};

/* @more is left empty if it does not fit. */
void note_send(void (*send)(const void *note, size_t size), const struct sighting *seen,
	       const char *path, const char *more);

/* Returns the second path, or NULL if the @size bytes at @data are no note. */
const char *note_unpack(struct input_note *note, const void *data, size_t size);

struct input {
	struct sighting first;
	char *path;	/* absolute, through the same links as the program's name for it */
	struct id real; /* of the path without links */
	bool excused;	/* by --output, or as the runtime's own */
	bool saved;	/* an earlier start knew it */
	bool warned;
	char *line; /* of the manifest, or NULL until that is next written */
};

struct output {
	uint64_t when;
	char *line; /* NULL if the manifest leaves it out */
};

/* The table. Calls come between inputs_pause() and inputs_resume(), and take its lock. */

/* Whether a sighting of this sort would add nothing. For its content, the stamp is enough. */
bool inputs_known(const char *path, const struct sighting *seen);
void inputs_add(const char *path, const char *real, const struct sighting *seen);
bool inputs_is_output(const char *path);

/* Nothing at or under @path is an input. */
void inputs_excuse(const char *path);

/* The rest of the table's calls need the lock to be held, which may be done more than once. */
void inputs_lock(void);
void inputs_unlock(void);

struct input_table {
	struct idmap inputs, outputs; /* by path; an output also by its real path */
	bool changed;		      /* since the manifest was last written */
};

extern struct input_table input_table;

struct input *inputs_find(const char *path);
bool input_is_exempt(const struct input *input);

/* The same for a file that is not in the table, if it were read at @when. */
bool inputs_is_exempt(const char *path, const char *real, uint64_t when);

/* Whether two nodes that saw these would compute different things. */
bool contents_clash(const struct content *a, const struct content *b);

/* hearsay.c */

/* The table has learnt something, which the other nodes of a cluster must hear. */
void hearsay_log(const char *path, const struct sighting *seen);

/* Say that the file differs between two nodes, and return the exit status. */
int hearsay_clash(const char *path, const struct content *theirs, const struct content *ours);

/* watch.c */

/* Whether this thread's calls are the program's, in a process that has a job. */
bool watching(void);
void watch_start(void);

/* After an open that began at @before and gave @fd, or -1 and errno. These keep errno. */
void watch_open(int dir, const char *name, int flags, int fd, uint64_t before);
void watch_temporary(const char *name, uint64_t before);
void watch_rename(int from_dir, const char *from, int to_dir, const char *to, uint64_t before);

/* A file that the program did not open itself. @when is as in a sighting. */
void watch_path(const char *path, unsigned int spelt, uint64_t when);

/* stdin.c */

void stdin_start(void);

/* The program reads descriptor 0, or is about to give that number to another file. */
void stdin_read(void);
void stdin_replaced(void);

/* As inputs_poll(), but also notices that the offset has moved. */
void stdin_check(void);
struct content stdin_content(void);

/* resume.c, between inputs_pause() and inputs_resume() */

/* @path for a message. */
const char *input_shown(const char *path);

/* Where the way from the folder @start to @path leads from ours, if that is elsewhere; or NULL. */
const char *input_moved(char to[PATH_MAX], const char *path, const char *start);

/* Exempt what the options and the shell make outputs. Before all else; it may be repeated. */
void inputs_begin(const struct options *opt);

/*
 * These return 0, or a status after saying which input of the job at @path changed.
 *
 * Fill the table from the options, and from the manifest @saved or, without one, from the
 * arguments. A @guest's job is a cluster's, which knows of the arguments and of main's files.
 */
int inputs_open(const struct options *opt, const json_t *saved, const char *path, bool guest);

/* Add the inputs in the manifest of another node of the job, which may have run @abroad. */
int inputs_merge(const struct options *opt, const json_t *saved, const char *path, bool abroad);

/* Write the manifest's members for the table, and warn of what keeps @path, if any, from resuming.
 */
void inputs_save(FILE *to, const char *path);

#endif

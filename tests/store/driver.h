/* SPDX-License-Identifier: MIT */
/* A driver for the saver, whose live facts are the numbers from live_from up to live_to. */
#ifndef TESTS_STORE_DRIVER_H
#define TESTS_STORE_DRIVER_H

#include <errno.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>

#include "facts.h"
#include "node/saver.h"

#define PATIENCE (30 * SEC)
#define MANIFEST FOLDER "/" JOB_MANIFEST
#define STATUS FOLDER "/" JOB_STATUS

static uint64_t live_from, live_to, next_due;
static unsigned int rewinds;
static char *new_manifest;

char *__wrap_job_manifest_update(void);
char *__wrap_job_manifest_update(void)
{
	char *text = new_manifest;

	new_manifest = NULL;
	return text;
}

static size_t source_next(enum fact_sink sink, void *fact)
{
	(void)sink;
	if (next_due < live_from)
		next_due = live_from;
	return next_due < live_to ? make_fact(next_due++, fact) : 0;
}

static void source_rewind(enum fact_sink sink)
{
	(void)sink;
	next_due = 0;
	rewinds++;
}

/* Mixed sizes average a little over 80 bytes. */
static uint64_t source_live_bytes(enum fact_sink sink)
{
	(void)sink;
	return (live_to - live_from) * (fixed_size ?: 82);
}

static struct fact_source source = { source_next, source_rewind, source_live_bytes };

/* What the driver said goes to the test's log. */
static inline char *said(void)
{
	static char *text;

	free(text);
	return text = test_read("/proc/self/fd/2", NULL);
}

/* As job_open() leaves a new folder. */
static inline void make_job(void)
{
	open_folder();
	test_write(MANIFEST, "first");
}

static inline int try_start(void)
{
	struct job job = { .path = FOLDER, .key = KEY, .resumed = segments().gl_pathc };

	if (folder < 0)
		make_job();
	job.dir = folder;
	return saver_start(&job, &source);
}

/* Like a real driver's, the facts that were there at the start are not due. */
static inline void start(void)
{
	if (folder >= 0)
		load();
	next_due = live_to;
	rewinds = 0;
	CHECK_EQ(try_start(), 0);
}

static inline void tick(void)
{
	struct pollfd fds[SAVER_FEEDS_MAX];

	poll(fds, saver_pollfds(fds), 2);
	saver_step(now_ns());
}

#define TICK_UNTIL(cond) WAIT_FOR((tick(), (cond)))

/* Whether the mark vouches for a segment that holds all live facts. The agent may be busy. */
static inline bool is_committed(void)
{
	struct mark mark;
	uint64_t at = sizeof(struct segment_header), n = live_from;
	size_t size, length;
	char path[64], *bytes;

	if (mark_read(folder, KEY, &mark))
		return false;
	snprintf(path, sizeof(path), FOLDER "/%s", segment_name(mark.segment).text);
	bytes = test_read(path, &length);
	while (bytes && at < mark.length) {
		size = record_decode(bytes + at, length - at, segment_salt(KEY, mark.segment), at);
		CHECK(size);
		n += *(uint64_t *)(bytes + at + sizeof(struct record_header)) == n;
		at += record_size(size);
	}
	free(bytes);
	return n >= live_to;
}

static inline bool file_holds(const char *path, const char *want)
{
	char *text = test_read(path, NULL);
	bool same = text && !strcmp(text, want);

	free(text);
	return same;
}

static inline void finish_and_check(void)
{
	CHECK(saver_finish(PATIENCE));
	CHECK_STR(load(), "");
	CHECK(saw_all(live_from, live_to));
	only_segment();
}

#endif

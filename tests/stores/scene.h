/* SPDX-License-Identifier: MIT */
/* Jobs that were killed with work in their stores, and what can befall those before a resume. */
#ifndef TESTS_STORES_SCENE_H
#define TESTS_STORES_SCENE_H

#include <glob.h>

#include "replicas/watch.h"

#define STORE(name) "--store", folder_store(name)
#define ALL_THREE "--reliability", "0.999999", STORE("a"), STORE("b"), STORE("c")
#define SAID_REDONE "done again"
#define SAID_STARTS_OVER "it starts over"

#define filch(...) prog_run(built("bin/filch"), __VA_ARGS__)
#define shell(command) CHECK_EXIT(prog_run("sh", "-ec", command), 0)

/* Kill @job once each of @stores has the same 40 results or more, and give those. */
static inline struct leaf_runs kill_when_saved(struct prog *job, const char *const stores[])
{
	struct leaf_runs saved = await_saved(stores[0], 40), runs;

	for (size_t i = 0; stores[i]; i++)
		AWAIT(holds_all(stores[i], &saved));
	kill_everything(job);
	runs = leaf_runs();
	memcpy(saved.started, runs.started, sizeof(saved.started));
	return saved;
}

#define killed_leaves(stores, ...) \
	(flag_raise(SLOW), kill_when_saved(start_leaves(__VA_ARGS__), stores))

/* Resume with these options, and check that none of the leaves in @saved runs again. */
#define CHECK_REUSES(saved, ...) reuses(HERE, saved, ARGV(__VA_ARGS__, "--", test_prog("leaves")))
#define AS_IT_WAS "--stats"

static inline struct prog *reuses(const char *file, int line, const struct leaf_runs *saved,
				  const char *const words[])
{
	struct leaf_runs before = *saved, runs = leaf_runs();
	struct prog *job;

	memcpy(before.started, runs.started, sizeof(before.started));
	flag_lower(SLOW);
	job = test_prints(file, line, start_with(words), leaves_output());
	if (!saved->ends || leaves_redone(&before))
		test_fail(file, line, "%u of %u saved leaves ran again", leaves_redone(&before),
			  saved->ends);
	return job;
}

/* The names, sizes, times and bytes of all that is at or below @paths. */
static inline char *fingerprint(const char *paths)
{
	return shell(xformat("find %s -printf '%%p %%s %%T@\\n' -type f -exec cksum {} ';' | sort",
			     paths))
		->out;
}

/* The longest file that matches. */
static inline char *longest(const char *pattern)
{
	off_t size = -1;
	char *path = NULL;
	struct stat st;
	glob_t found;

	CHECK(!glob(pattern, 0, NULL, &found));
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (!stat(found.gl_pathv[i], &st) && st.st_size > size) {
			size = st.st_size;
			path = found.gl_pathv[i];
		}
	return path;
}

static inline void overwrite(const char *path, off_t at, const void *bytes, size_t size)
{
	int fd = open(path, O_WRONLY);

	CHECK_EQ(pwrite(fd, bytes, size, at), size);
	close(fd);
}

/* Ruin, in the segments that match, the results of the leaves whose number is @rest modulo 3. */
static inline void ruin_results(const char *pattern, unsigned int rest)
{
	unsigned int ruined = 0, number;
	glob_t found;

	CHECK(!glob(pattern, 0, NULL, &found));
	for (size_t i = 0; i < found.gl_pathc; i++) {
		size_t size;
		char *bytes = test_read(found.gl_pathv[i], &size);

		for (size_t at = 0; at + sizeof(struct fact_result) + 8 <= size; at += 8) {
			const struct fact_result *result = (const void *)(bytes + at);

			memcpy(&number, result->value, sizeof(number));
			if (result->head.kind != FACT_RESULT || number % 3 != rest ||
			    result->head.size != sizeof(*result) + sizeof(number))
				continue;
			overwrite(found.gl_pathv[i], (off_t)at + 8, "ruined", 6);
			ruined++;
		}
	}
	CHECK_GE(ruined, 5);
}

/* Each of a, b and c loses another third of the results. */
static inline void ruin_a_third_of_each(const struct leaf_runs *saved)
{
	for (unsigned int i = 0; i < 3; i++) {
		ruin_results(xformat("%c/*.area/*.seg", 'a' + i), i);
		CHECK(!holds_all(xformat("%c", 'a' + i), saved));
	}
}

/* A segment of @store gets a sound header of the next version. */
static inline void make_segment_newer(const char *store)
{
	char *path = longest(xformat("%s/*.area/*.seg", store));
	uint64_t *header = (void *)test_read(path, NULL);

	header[1]++;
	header[3] = checksum(header, 3 * sizeof(*header), 0);
	overwrite(path, 0, header, 4 * sizeof(*header));
}

static inline bool is_blank(const char *store)
{
	return site_identify(&(struct site){ .path = store }).state == SITE_BLANK;
}

#endif

/* SPDX-License-Identifier: MIT */
/* A job with stores: starting it, what it says of its replicas, and what they really hold. */
#ifndef TESTS_REPLICAS_WATCH_H
#define TESTS_REPLICAS_WATCH_H

#include <jansson.h>

#include "harness/leaves.h"
#include "harness/nodes.h"
#include "job/job.h"
#include "recovery/facts.h"
#include "store/site.h"

#define SAID_GIVEN_UP " is given up: "
#define SAID_SHORT " cannot be reached: "
#define SAID_REACHED "the wanted reliability again"

/* An emulator on a busy host can stand still for a long time. */
#define AWAIT(cond) WAIT_WITHIN(getenv("VM_GUEST") ? 120 * SEC : 30 * SEC, cond)

/* `filch run` of JOB with two workers; @words end with "--" and the program. */
static inline struct prog *start_with(const char *const words[])
{
	const char *all[32] = { built("bin/filch"), "run", "-w", "2", "--stats", "--job", JOB };

	for (size_t count = 7; *words; words++)
		all[count++] = *words;
	return prog_startv(all, NULL);
}

#define start_leaves(...) start_with(ARGV(__VA_ARGS__, "--", test_prog("leaves")))

/* An empty folder as a store, in a domain of its own. */
static inline const char *folder_store(const char *name)
{
	mkdir(name, 0755);
	return xformat("%s,domain=%s", name, name);
}

struct replica_view {
	bool listed, primary, lost, whole;
	pid_t agent;
};

struct stores_view {
	struct replica_view store; /* the one that was asked for */
	unsigned int chosen, whole;
	double reliability;
	long long bytes_stored;
};

/* The status of the job in @folder, and of the store whose name ends in @name. */
static inline struct stores_view stores_in(const char *folder, const char *name)
{
	char path[64];
	json_t *status, *node, *store;
	struct stores_view view = { 0 };
	size_t i;

	snprintf(path, sizeof(path), "%s/" JOB_STATUS, folder);
	status = json_load_file(path, 0, NULL);
	node = json_array_get(json_object_get(status, "nodes"), 0);
	view.reliability = json_number_value(json_object_get(node, "reliability"));
	view.bytes_stored = json_integer_value(
		json_object_get(json_object_get(status, "counts"), "bytes_stored"));
	json_array_foreach(json_object_get(node, "stores"), i, store) {
		const char *role = json_string_value(json_object_get(store, "role"));
		const char *full = json_string_value(json_object_get(store, "name"));
		struct replica_view seen = {
			.listed = true,
			.primary = !strcmp(role, "primary"),
			.lost = !strcmp(role, "lost"),
			.whole = json_is_true(json_object_get(store, "whole")),
			.agent = (pid_t)json_integer_value(json_object_get(store, "agent")),
		};

		view.chosen += !seen.lost;
		view.whole += !seen.lost && seen.whole;
		if (strlen(full) >= strlen(name) &&
		    !strcmp(full + strlen(full) - strlen(name), name))
			view.store = seen;
	}
	json_decref(status);
	return view;
}

static inline struct replica_view replica(const char *name)
{
	return stores_in(JOB, name).store;
}

/* Wait until the job in @folder has just so many replicas, all whole. */
static inline struct stores_view await_replicas(const char *folder, unsigned int count)
{
	struct stores_view view;

	AWAIT((view = stores_in(folder, "")).whole == count && view.chosen == count);
	return view;
}

static inline unsigned int said(const struct prog *prog, const char *text)
{
	char *err = test_read(prog->err_path, NULL);
	unsigned int count = test_count(err, text);

	free(err);
	return count;
}

struct holdings {
	struct leaf_runs leaves; /* .ended has those whose result is there */
	size_t areas, whole, written, results;
};

static struct holdings being_read;

static inline void note_leaf(const void *fact, size_t size)
{
	const struct fact_result *result = fact;
	unsigned int number;

	if (result->head.kind != FACT_RESULT || size < sizeof(*result) + sizeof(number))
		return;
	being_read.results++;
	memcpy(&number, result->value, sizeof(number));
	if (number < LEAVES && !being_read.leaves.ended[number]++)
		being_read.leaves.ends++;
}

/* What is on the medium at @path. An area counts as whole only with its manifest. */
static inline struct holdings holdings_of(const char *path)
{
	struct site site = { .path = path };
	uint64_t key = site_identify(&site).key;
	struct store_summary summary;
	struct site_areas list;

	being_read = (struct holdings){ 0 };
	site_list(&site, key, &list);
	for (size_t i = 0; i < list.count; i++) {
		site_read(&site, key, list.area[i].id, note_leaf, &summary);
		being_read.areas++;
		being_read.whole += summary.whole && list.area[i].manifest;
		being_read.written += list.area[i].writer != WRITER_GONE;
	}
	site_areas_free(&list);
	return being_read;
}

static inline bool holds_all(const char *path, const struct leaf_runs *wanted)
{
	struct holdings held = holdings_of(path);

	for (int i = 0; i < LEAVES; i++)
		if (wanted->ended[i] && !held.leaves.ended[i])
			return false;
	return held.whole;
}

/* Wait until @path has the results of at least @count leaves, and give those. */
static inline struct leaf_runs await_saved(const char *path, unsigned int count)
{
	struct leaf_runs saved, runs;

	AWAIT((saved = holdings_of(path).leaves).ends >= count);
	runs = leaf_runs();
	memcpy(saved.started, runs.started, sizeof(saved.started));
	return saved;
}

/* Wait until the store @to has what @from has now, which is something. */
static inline void await_copy(const char *from, const char *to)
{
	struct leaf_runs saved = await_saved(from, 10);

	AWAIT(holds_all(to, &saved));
}

/* No writer is left at @path, and just so many areas, all whole. */
static inline void check_tidy(const char *path, size_t areas)
{
	struct holdings held = holdings_of(path);

	CHECK_EQ(held.areas, areas);
	CHECK_EQ(held.whole, areas);
	CHECK_EQ(held.written, 0);
}

static inline struct prog *finish_leaves(struct prog *job)
{
	flag_lower(SLOW);
	CHECK_PRINTS(job, leaves_output());
	AWAIT(!pids_where(PID_GROUP, job->pid).count);
	return job;
}

static inline long long resident_bytes(pid_t pid)
{
	return (long long)(stats_figure(test_read(xformat("/proc/%d/status", pid), NULL),
					"RssAnon:") *
			   KIB);
}

/* @job is progs/bulky, and a store takes nothing: what it misses must not pile up. */
static inline void check_memory_is_bounded(const struct prog *job)
{
	long long before = resident_bytes(job->pid), stored = stores_in(JOB, "").bytes_stored;

	AWAIT(stores_in(JOB, "").bytes_stored > stored + 12 * (long long)MIB);
	CHECK_LE(resident_bytes(job->pid) - before, 5 * MIB);
}

#endif

// SPDX-License-Identifier: MIT
/*
 * The manifest lists every task that a build of this job has had, and the list only grows. A
 * task's place in it is its bit in a set of uses, so up to 128 tasks are told apart exactly.
 */
#include "node/redo.h"

#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "job/manifest.h"
#include "node/calls.h"
#include "node/layout.h"
#include "sched/kin.h"

#define BITS 128
#define EVERY_TASK ((struct id){ UINT64_MAX, UINT64_MAX })
#define LAYOUT_CHANGED "the layout of its arguments or result changed"

struct entry {
	char *name;
	size_t place;
	const struct filch__task *task; /* NULL if this build has none of that name */
	bool saved;			/* an earlier start knew it */
	bool twins;			/* this build has several of that name */
	bool had_twins;
	struct id layout, uses;
	uint32_t since; /* results of earlier epochs that may have used it are dropped */
	json_t *drops;	/* a random name for each time that it was dropped, or NULL */
};

static struct {
	struct entry **entries;
	size_t count;
	struct idmap by_name;
	uint32_t epoch, next_epoch;
	uint32_t since[BITS]; /* the entries', by bit */
	bool grew;	      /* a set of uses, in this pass over the calls */
} redo;

static struct entry *find(const char *name)
{
	return idmap_get(&redo.by_name, id_of(name, strlen(name)));
}

static struct entry *add(const char *name)
{
	struct entry *entry = xalloc(sizeof(*entry));

	entry->name = xformat("%s", name);
	entry->place = redo.count++;
	redo.entries = xrealloc(redo.entries, redo.count * sizeof(struct entry *));
	redo.entries[entry->place] = entry;
	idmap_put(&redo.by_name, id_of(name, strlen(name)), entry);
	return entry;
}

static struct id bit_at(size_t place)
{
	uint64_t bit = UINT64_C(1) << place % 64;

	return place % BITS < 64 ? (struct id){ bit, 0 } : (struct id){ 0, bit };
}

/* A loop NAME brings tasks called NAME__PART, which call it and so are dropped with it. */
static bool is_users(const struct entry *entry)
{
	const char *part = strstr(entry->name, "__");

	return !part || !idmap_get(&redo.by_name, id_of(entry->name, (size_t)(part - entry->name)));
}

static void load(const json_t *list)
{
	const json_t *json;
	size_t i;

	json_array_foreach(list, i, json) {
		char *name = bytes_from_json(json_object_get(json, "name"));
		struct entry *entry = add(name);

		entry->saved = true;
		entry->had_twins = json_is_true(json_object_get(json, "twins"));
		entry->layout = id_from_json(json_object_get(json, "layout"));
		entry->uses = id_from_json(json_object_get(json, "uses"));
		entry->since = (uint32_t)json_integer_value(json_object_get(json, "since"));
		entry->drops = json_deep_copy(json_object_get(json, "drops"));
		if (entry->since > redo.epoch)
			redo.epoch = entry->since;
		free(name);
	}
	redo.next_epoch = redo.epoch + 1;
}

static json_t *to_json(void)
{
	json_t *list = json_array();

	for (size_t i = 0; i < redo.count; i++) {
		const struct entry *entry = redo.entries[i];

		json_array_append_new(
			list, json_pack("{so so so sI sb}", "name", bytes_to_json(entry->name),
					"layout", id_to_json(entry->layout), "uses",
					id_to_json(entry->uses), "since", (json_int_t)entry->since,
					"twins", entry->task ? entry->twins : entry->had_twins));
		if (entry->drops)
			json_object_set(json_array_get(list, i), "drops", entry->drops);
	}
	return list;
}

static void add_this_build(void)
{
	for (const struct filch__kin *kin = kin_all(); kin; kin = kin->next) {
		struct entry *entry = find(kin->task->name);

		if (!entry)
			entry = add(kin->task->name);
		entry->twins = entry->task;
		entry->task = kin->task;
	}
}

/* None of the task's results is left, so what earlier builds of it used no longer matters. */
static void drop(struct entry *entry)
{
	entry->since = redo.epoch = redo.next_epoch;
	entry->uses = (struct id){ 0 };
	entry->drops = entry->drops ?: json_array();
	json_array_append_new(entry->drops, u64_to_json(random_u64()));
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static int refuse_name(const char *name)
{
	const char **names = xalloc((redo.count + 1) * sizeof(*names));
	size_t count = 0, size = 1;
	char *list, *end;

	for (size_t i = 0; i < redo.count; i++) {
		if (redo.entries[i]->task && is_users(redo.entries[i]))
			names[count++] = redo.entries[i]->name;
		size += strlen(redo.entries[i]->name) + strlen(", ");
	}
	qsort(names, count, sizeof(*names), by_name);
	end = list = xalloc(size);
	for (size_t i = 0; i < count; i++)
		end = stpcpy(stpcpy(end, i ? ", " : ""), names[i]);
	say("--redo %s: the program has no such task; it has %s", quoted(name), list);
	free(list);
	free(names);
	return EX_USAGE;
}

static int drop_named(const struct path_list *names)
{
	for (size_t i = 0; i < names->count; i++) {
		struct entry *entry = find(names->paths[i]);

		if (!entry)
			return refuse_name(names->paths[i]);
		drop(entry);
	}
	return 0;
}

/* Why the two builds' layouts cannot be compared, or NULL. */
static const char *doubt(const struct entry *entry, struct id layout)
{
	if (entry->twins || entry->had_twins)
		return "several tasks have that name, and a new build may mix them up; rename them";
	if (id_is_none(layout))
		return "this build has no debug information on its structs; build with -g";
	if (id_is_none(entry->layout))
		return "the earlier build had no debug information on its structs; build with -g";
	return NULL;
}

static void take_layout(struct entry *entry, struct id layout, const struct job *job)
{
	const char *why = entry->saved ? doubt(entry, layout) : NULL;

	if (!why && entry->saved && !id_equal(entry->layout, layout))
		why = LAYOUT_CHANGED;
	if (why && is_users(entry) && entry->since != redo.next_epoch)
		say("%s: dropping the results of %s, and all that may have used them: %s",
		    quoted(job->path), entry->name, why);
	/* One that is new to the list may have run from a library that was loaded late. */
	if (why || (job->rebuilt && !entry->saved))
		drop(entry);
	entry->layout = layout;
}

/*
 * A replay cannot do without the stored arguments and the earlier runs, so it drops nothing. It
 * stores nothing either, so a doubt costs only a note: people add -g after the crash.
 */
static int check_for_replay(const struct entry *entry, struct id layout, const struct job *job)
{
	const char *why = doubt(entry, layout);

	if (!entry->saved || !is_users(entry))
		return 0;
	if (why)
		say("assuming that the types of %s are unchanged: %s", entry->name, why);
	else if (!id_equal(entry->layout, layout))
		return refuse(EX_DATAERR,
			      "this build cannot replay %s, because of %s: " LAYOUT_CHANGED
			      "; undo that, or resume the job with --accept-build first",
			      quoted(job->path), entry->name);
	return 0;
}

static bool needs_layout(const struct entry *entry, const struct job *job)
{
	return entry->task && (job->rebuilt || !entry->saved);
}

static int check_layouts(const struct job *job, bool replay)
{
	const struct filch__task **tasks = xalloc((redo.count + 1) * sizeof(struct filch__task *));
	struct id *layouts = xalloc((redo.count + 1) * sizeof(*layouts));
	int status = 0;

	for (size_t i = 0; i < redo.count; i++)
		if (needs_layout(redo.entries[i], job) && !redo.entries[i]->twins)
			tasks[i] = redo.entries[i]->task;
	layouts_digest(tasks, layouts, redo.count);
	for (size_t i = 0; !status && i < redo.count; i++) {
		if (!needs_layout(redo.entries[i], job))
			continue;
		if (replay)
			status = check_for_replay(redo.entries[i], layouts[i], job);
		else
			take_layout(redo.entries[i], layouts[i], job);
	}
	free(layouts);
	free(tasks);
	return status;
}

static void add_uses(struct entry *entry, struct id more)
{
	struct id all = { entry->uses.lo | more.lo, entry->uses.hi | more.hi };

	redo.grew |= !id_equal(all, entry->uses);
	entry->uses = all;
}

static struct id uses_of(const char *name)
{
	const struct entry *entry = find(name);

	return entry && entry->task ? entry->uses : EVERY_TASK;
}

static void follow_call(const char *caller, const char *callee)
{
	struct entry *known = caller ? find(caller) : NULL;
	struct id uses = uses_of(callee);

	if (known)
		add_uses(known, uses);
	for (size_t i = 0; !known && i < redo.count; i++)
		add_uses(redo.entries[i], uses);
}

/* On top of the earlier builds' uses: a new result may rest on an old one. */
static void close_uses(void)
{
	for (size_t i = 0; i < redo.count; i++) {
		struct entry *entry = redo.entries[i];

		add_uses(entry, bit_at(i));
		if (entry->since > redo.since[i % BITS])
			redo.since[i % BITS] = entry->since;
	}
	do {
		redo.grew = false;
		calls_for_each(follow_call);
	} while (redo.grew);
}

int redo_open(const struct job *job, const struct options *opt)
{
	int status;

	load(job_tasks());
	add_this_build();
	status = drop_named(&opt->redo);
	if (status) {
		job_withdraw(job);
		return status;
	}
	inputs_pause();
	status = check_layouts(job, opt->replay);
	inputs_resume();
	if (status)
		return status;
	close_uses();
	return job_set_tasks(to_json(), job->rebuilt || redo.epoch == redo.next_epoch);
}

void redo_adopt(const json_t *tasks)
{
	load(tasks);
	add_this_build();
	close_uses();
}

static bool entry_descends(const json_t *entry, const json_t *older)
{
	const json_t *drops = json_object_get(entry, "drops"), *drop;
	size_t i;

	json_array_foreach(json_object_get(older, "drops"), i, drop)
		if (!json_equal(drop, json_array_get(drops, i)))
			return false;
	return json_equal(json_object_get(entry, "name"), json_object_get(older, "name")) &&
	       json_integer_value(json_object_get(entry, "since")) >=
		       json_integer_value(json_object_get(older, "since"));
}

/* Two folders that were each given --redo count their epochs alike, but name their drops apart. */
bool redo_descends(const json_t *tasks, const json_t *older)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(older, i, entry)
		if (!entry_descends(json_array_get(tasks, i), entry))
			return false;
	return true;
}

struct id redo_uses(const struct filch__task *task)
{
	return uses_of(task->name);
}

uint32_t redo_epoch(void)
{
	return redo.epoch;
}

bool redo_drops(struct id uses, uint32_t epoch)
{
	for (size_t i = 0; epoch < redo.epoch && i < BITS; i++) {
		struct id bit = bit_at(i);

		if (epoch < redo.since[i] && ((uses.lo & bit.lo) | (uses.hi & bit.hi)))
			return true;
	}
	return false;
}

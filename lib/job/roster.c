// SPDX-License-Identifier: MIT
#include "job/roster.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "job/manifest.h"
#include "store/errand.h"

static char *bytes_if_any(const json_t *manifest, const char *member)
{
	const json_t *json = json_object_get(manifest, member);

	return json ? bytes_from_json(json) : NULL;
}

void roster_read(struct roster *roster, const json_t *manifest)
{
	const char *wanted = json_string_value(json_object_get(manifest, "reliability"));
	const json_t *former = json_object_get(manifest, "former"), *store;
	size_t i;

	*roster = (struct roster){
		.pool = bytes_if_any(manifest, "pool"),
		.home = bytes_if_any(manifest, "home"),
		.writer = u64_from_json(json_object_get(manifest, "writer")),
		.lineage.generation = manifest_generation(manifest),
	};
	if (wanted && read_reliability(wanted, &roster->reliability))
		roster->reliability = 0;
	for (i = 0; i < JOB_FORMER_MAX; i++)
		roster->lineage.former[i] = u64_from_json(json_array_get(former, i));
	json_array_foreach(json_object_get(manifest, "stores"), i, store) {
		char *text = bytes_from_json(store);

		store_list_add(&roster->stores, text);
		free(text);
	}
}

void roster_free(struct roster *roster)
{
	store_list_free(&roster->stores);
	free(roster->pool);
	free(roster->home);
	*roster = (struct roster){ 0 };
}

/* Takes @text over. */
static json_t *text_to_json(char *text)
{
	json_t *json = bytes_to_json(text);

	free(text);
	return json;
}

static void set_or_drop(json_t *manifest, const char *member, json_t *value)
{
	if (value && !(json_is_array(value) && !json_array_size(value)))
		json_object_set(manifest, member, value);
	else
		json_object_del(manifest, member);
	json_decref(value);
}

static void write_choices(const struct roster *roster, json_t *manifest)
{
	json_t *stores = json_array();

	for (size_t i = 0; i < roster->stores.count; i++)
		json_array_append_new(stores,
				      text_to_json(store_spec_text(&roster->stores.specs[i])));
	set_or_drop(manifest, "stores", stores);
	set_or_drop(manifest, "reliability",
		    roster->reliability ? text_to_json(number_text(roster->reliability)) : NULL);
	set_or_drop(manifest, "pool", roster->pool ? bytes_to_json(roster->pool) : NULL);
}

void roster_write(const struct roster *roster, json_t *manifest)
{
	json_t *former;

	write_choices(roster, manifest);
	if (!roster->home)
		return;
	json_object_update_new(manifest,
			       json_pack("{so so sI}", "home", bytes_to_json(roster->home),
					 "writer", u64_to_json(roster->writer), "generation",
					 (json_int_t)roster->lineage.generation));
	former = json_array();
	for (size_t i = 0; i < JOB_FORMER_MAX && roster->lineage.former[i]; i++)
		json_array_append_new(former, u64_to_json(roster->lineage.former[i]));
	set_or_drop(manifest, "former", former);
}

void roster_add(struct roster *roster, const struct store_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		char *text = store_spec_text(&list->specs[i]);

		store_list_add(&roster->stores, text);
		free(text);
	}
}

bool roster_forget(struct roster *roster, const char *path)
{
	struct store_list *list = &roster->stores;
	const struct store_spec *spec = store_list_find(list, path);
	size_t at;

	if (roster->pool && !strcmp(roster->pool, path)) {
		free(roster->pool);
		roster->pool = NULL;
		return true;
	}
	if (!spec)
		return false;
	at = (size_t)(spec - list->specs);
	store_spec_free(&list->specs[at]);
	memmove(list->specs + at, spec + 1, (--list->count - at) * sizeof(*spec));
	return true;
}

bool roster_same(const struct roster *a, const struct roster *b)
{
	json_t *first = json_object(), *second = json_object();
	bool same;

	write_choices(a, first);
	write_choices(b, second);
	same = json_equal(first, second);
	json_decref(first);
	json_decref(second);
	return same;
}

static void report_key(const void *path)
{
	uint64_t key = manifest_key(manifest_at(path));

	errand_report(0, &key, sizeof(key));
}

/* That folder may be on the very server whose loss has brought us here. */
bool roster_lives_elsewhere(const json_t *manifest, const char *home)
{
	char *theirs = bytes_from_json(json_object_get(manifest, "home"));
	struct errand errand;
	bool lives = false;

	if (*theirs && strcmp(theirs, home) != 0) {
		errand_start(&errand, ERRAND_LIMIT_NS, report_key, theirs);
		lives = !errand_next(&errand) &&
			*(const uint64_t *)errand.body == manifest_key(manifest);
		errand_end(&errand);
	}
	free(theirs);
	return lives;
}

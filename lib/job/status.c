// SPDX-License-Identifier: MIT
#include "job/status.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/folder.h"
#include "job/manifest.h"

const char *job_state_name(enum job_state state)
{
	static const char *const names[] = {
		[JOB_RUNNING] = "running",
		[JOB_STOPPED] = "stopped",
		[JOB_FAILED] = "failed",
		[JOB_FINISHED] = "finished",
	};

	return names[state];
}

static json_t *counts_json(const struct job_counts *counts)
{
	return json_pack("{sI sI sI sI sI sI sI}", "steals", (json_int_t)counts->steals, "facts",
			 (json_int_t)counts->facts, "bytes_stored",
			 (json_int_t)counts->bytes_stored, "failures", (json_int_t)counts->failures,
			 "reused", (json_int_t)counts->reused, "reused_ns",
			 (json_int_t)counts->reused_ns, "redone_ns", (json_int_t)counts->redone_ns);
}

static json_t *workers_json(const struct job_status *status)
{
	json_t *workers = json_array();

	for (unsigned int id = 0; id < status->nr_workers; id++) {
		const struct worker_status *worker = &status->workers[id];

		/* Readers pass these to kill(), where 0 and -1 mean everyone. */
		if (worker->pid > 0)
			json_array_append_new(workers, json_pack("{si si si sb}", "id", (int)id,
								 "pid", worker->pid, "incarnation",
								 (int)worker->incarnation, "master",
								 worker->master));
	}
	return workers;
}

const char *job_host(void)
{
	static char name[HOST_NAME_MAX + 1];

	if (!*name)
		gethostname(name, sizeof(name) - 1);
	return name;
}

static json_t *pid_json(pid_t pid)
{
	return pid > 0 ? json_integer(pid) : json_null();
}

static json_t *stores_json(const struct job_status *status)
{
	json_t *stores = json_array();

	for (const struct store_status *store = status->stores;
	     store < status->stores + status->nr_stores; store++)
		json_array_append_new(stores,
				      json_pack("{so ss sb so}", "name", bytes_to_json(store->name),
						"role", store->role, "whole", store->whole, "agent",
						pid_json(store->agent)));
	return stores;
}

static json_t *node_json(const struct job_status *status)
{
	const struct member_status *member = status->member;
	json_t *json =
		json_pack("{si so ss}", "pid", status->driver, "agent", pid_json(status->agent),
			  "detector", status->has_module ? "module" : "pidfd");

	if (status->nr_stores)
		json_object_update_new(json, json_pack("{so sf}", "stores", stores_json(status),
						       "reliability", status->reliability));
	if (member)
		json_object_update_new(
			json,
			json_pack("{so so ss so sb}", "lease_agent", pid_json(member->lease_agent),
				  "id", u64_to_json(member->id), "address", member->address, "host",
				  bytes_to_json(job_host()), "lead", member->lead));
	return json;
}

char *job_status_text(const struct job_status *status)
{
	json_t *json = json_pack("{ss ss s[o] so so}", "state", job_state_name(status->state),
				 "protection", status->protected ? "on" : "lost", "nodes",
				 node_json(status), "workers", workers_json(status), "counts",
				 counts_json(&status->counts));
	char *line, *text;

	if (status->member)
		json_object_set_new(json, "start", u64_to_json(status->member->start));
	line = text_of_json(json, 0);
	text = xformat("%s\n", line);
	free(line);
	return text;
}

json_t *status_read(int dir)
{
	json_t *status = folder_read_json(dir, JOB_STATUS);

	if (json_string_length(json_object_get(status, "state")))
		return status;
	json_decref(status);
	return NULL;
}

static bool says(const json_t *status, const char *member, const char *word)
{
	return !strcmp(json_string_value(json_object_get(status, member)) ?: "", word);
}

bool status_is(const json_t *status, enum job_state state)
{
	return says(status, "state", job_state_name(state));
}

bool status_is_protected(const json_t *status)
{
	return says(status, "protection", "on");
}

bool status_has_stores(const json_t *status)
{
	return json_object_get(json_array_get(json_object_get(status, "nodes"), 0), "stores");
}

uint64_t status_start(const json_t *status)
{
	return u64_from_json(json_object_get(status, "start"));
}

void status_add_counts(json_t *counts, const json_t *status)
{
	const json_t *count;
	const char *name;

	json_object_foreach(json_object_get(status, "counts"), name, count)
		json_object_set_new(counts, name,
				    json_integer(json_integer_value(json_object_get(counts, name)) +
						 json_integer_value(count)));
}

// SPDX-License-Identifier: MIT
/* One status from those of all the nodes that store in a job folder, corrected by their locks. */
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "job/annex.h"
#include "job/manifest.h"
#include "job/status.h"

struct sum {
	json_t *bulletin; /* NULL outside a cluster */
	json_t *parts;	  /* the statuses of the latest start */
};

static json_t *blank_status(pid_t driver)
{
	char *text = job_status_text(
		&(struct job_status){ .state = JOB_RUNNING, .driver = driver, .protected = true });
	json_t *status = json_loads(text, 0, NULL);

	free(text);
	return status;
}

static json_t *node_in(const json_t *status)
{
	return json_array_get(json_object_get(status, "nodes"), 0);
}

static pid_t driver_in(const json_t *status)
{
	return (pid_t)json_integer_value(json_object_get(node_in(status), "pid"));
}

static void set_state(json_t *status, enum job_state state)
{
	json_object_set_new(status, "state", json_string(job_state_name(state)));
}

static json_t *read_status(int dir)
{
	pid_t driver;
	/* The lock first: a job that ends in between must not look as if it had been killed. */
	bool held = folder_driver(dir, &driver);
	json_t *status = status_read(dir);
	const char *host = view_text(node_in(status), "host");

	/* What a network file system tells of the holder of a lock is no process id. */
	if (*host && strcmp(host, job_host()) != 0 && status_is(status, JOB_RUNNING))
		driver = 0;
	/* The file is never synced, and until a driver has written it, it is an earlier one's. */
	if (!status || (driver && driver != driver_in(status))) {
		json_decref(status);
		status = blank_status(driver);
	}
	if (!held && status_is(status, JOB_RUNNING))
		set_state(status, JOB_STOPPED);
	/* These numbers may be other processes' by now. */
	if (!held || !driver_in(status)) {
		json_object_set_new(status, "nodes", json_array());
		json_object_set_new(status, "workers", json_array());
	}
	return status;
}

static int add_part(int dir, const char *name, void *arg)
{
	const struct sum *sum = arg;
	json_t *status = read_status(dir);
	uint64_t start = status_start(status);

	(void)name;
	if (start ? start == status_start(sum->bulletin) : status_is(status, JOB_RUNNING))
		json_array_append(sum->parts, status);
	json_decref(status);
	return 0;
}

static bool any_is(const struct sum *sum, enum job_state state)
{
	const json_t *part;
	size_t i;

	json_array_foreach(sum->parts, i, part)
		if (status_is(part, state))
			return true;
	return false;
}

/* A node can fail by itself. The others then write a bulletin without its exit status. */
static enum job_state state_of(const struct sum *sum)
{
	if (any_is(sum, JOB_RUNNING))
		return JOB_RUNNING;
	if (any_is(sum, JOB_FINISHED))
		return JOB_FINISHED;
	return any_is(sum, JOB_FAILED) && json_object_get(sum->bulletin, "exit_status") ?
		       JOB_FAILED :
		       JOB_STOPPED;
}

static void add_processes(json_t *view, const json_t *part, const json_t *member)
{
	json_t *node = node_in(part), *worker;
	size_t i;

	if (!node)
		return;
	json_object_set_new(node, "lead",
			    json_boolean(json_is_true(json_object_get(member, "lead"))));
	json_array_append(json_object_get(view, "nodes"), node);
	json_array_foreach(json_object_get(part, "workers"), i, worker) {
		json_object_set(worker, "node", json_object_get(node, "id") ?: json_null());
		json_array_append(json_object_get(view, "workers"), worker);
	}
}

/* In the order of the members, and then those that are joining or leaving. */
static void list_processes(json_t *view, json_t *parts, const json_t *members)
{
	const json_t *member, *part;
	size_t i, j;

	json_array_foreach(members, i, member)
		json_array_foreach(parts, j, part)
			if (!strcmp(view_text(member, "id"), view_text(node_in(part), "id"))) {
				add_processes(view, part, member);
				json_array_remove(parts, j);
				break;
			}
	json_array_foreach(parts, j, part)
		add_processes(view, part, NULL);
}

static json_t *sum_up(const struct sum *sum)
{
	json_t *view = blank_status(0), *members = json_object_get(sum->bulletin, "members");
	enum job_state state = state_of(sum);
	const json_t *part;
	size_t i;

	set_state(view, state);
	json_array_clear(json_object_get(view, "nodes"));
	json_array_foreach(sum->parts, i, part) {
		status_add_counts(json_object_get(view, "counts"), part);
		if (status_is(part, state) && !status_is_protected(part))
			json_object_set(view, "protection", json_object_get(part, "protection"));
	}
	list_processes(view, sum->parts, members);
	json_object_set_new(view, "members",
			    state == JOB_RUNNING && members ? json_incref(members) : json_array());
	return view;
}

json_t *view_nodes(int dir)
{
	struct sum sum = { folder_read_json(dir, JOB_BULLETIN), json_array() };
	json_t *view;

	/* The annexes first: the last node moves its status out of its own before it removes that.
	 */
	if (sum.bulletin) {
		annexes_visit(dir, add_part, &sum);
		add_part(dir, "", &sum);
		view = sum_up(&sum);
	} else {
		view = read_status(dir);
		json_object_del(view, "start");
		json_object_set_new(view, "members", json_array());
	}
	json_decref(sum.bulletin);
	json_decref(sum.parts);
	return view;
}

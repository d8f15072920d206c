// SPDX-License-Identifier: MIT
/*
 * A charter is a head, the manifest's tasks as JSON, and as many notes of inputs as fit, each after
 * its size. With those, a node whose files differ stops before it has troubled any other.
 */
#include <stdlib.h>
#include <string.h>

#include "job/hearsay.h"
#include "job/manifest.h"
#include "node/abroad.h"
#include "node/node.h"
#include "node/redo.h"
#include "node/venue_parts.h"

struct head {
	struct origin origin;
	uint64_t key;
	struct job_lineage lineage;
	uint64_t founded; /* by the clock that stamps files */
	uint64_t tasks_size;
};

static struct {
	char *bytes;
	size_t size;
	bool full;
} draft;

static void append(const void *data, size_t size)
{
	memcpy(draft.bytes + draft.size, data, size);
	draft.size += size;
}

static void append_note(const void *note, size_t size)
{
	uint32_t length = (uint32_t)size;

	draft.full |= draft.size + sizeof(length) + size > CHARTER_MAX;
	if (draft.full)
		return;
	append(&length, sizeof(length));
	append(note, size);
}

int charter_found(const struct origin *origin)
{
	struct head head = { *origin, node.job.key, node.job.lineage,
			     clock_ns(CLOCK_REALTIME_COARSE), 0 };
	size_t room = CHARTER_MAX - sizeof(head);

	draft.bytes = xalloc(CHARTER_MAX);
	head.tasks_size = json_dumpb(job_tasks(), draft.bytes + sizeof(head), room, JSON_COMPACT);
	if (head.tasks_size > room)
		return refuse(
			EX_USAGE,
			"the list of this job's %zu tasks is over the %zu KiB that a cluster can pass on; run it on one node",
			json_array_size(job_tasks()), CHARTER_MAX / KIB);
	append(&head, sizeof(head));
	draft.size += head.tasks_size;
	job_look_around();
	hearsay_recite(append_note);
	/* Survivors of an earlier start must not merge with us if they missed a --redo. */
	abroad_found(checksum(draft.bytes + sizeof(head), head.tasks_size, node.job.key),
		     draft.bytes, draft.size);
	free(draft.bytes);
	return 0;
}

static int damaged(void)
{
	return refuse(EX_PROTOCOL, "the cluster has sent a damaged description of its job");
}

static int take_notes(const char *at, const char *end, uint64_t founded)
{
	uint32_t length;
	int status = 0;

	for (; !status && (size_t)(end - at) >= sizeof(length); at += length) {
		memcpy(&length, at, sizeof(length));
		at += sizeof(length);
		if (length > (size_t)(end - at))
			return damaged();
		status = hearsay_take(at, length, founded);
	}
	return status;
}

int charter_accept(struct origin *origin, struct job_guest *guest)
{
	size_t size;
	const char *bytes = abroad_charter(&size), *tasks = bytes + sizeof(struct head);
	struct head head;

	if (size < sizeof(head))
		return damaged();
	memcpy(&head, bytes, sizeof(head));
	if (head.tasks_size > size - sizeof(head))
		return damaged();
	*origin = head.origin;
	guest->key = head.key;
	guest->lineage = head.lineage;
	guest->tasks = json_loadb(tasks, head.tasks_size, 0, NULL);
	if (!json_is_array(guest->tasks))
		return damaged();
	job_look_around();
	return take_notes(tasks + head.tasks_size, bytes + size, head.founded);
}
